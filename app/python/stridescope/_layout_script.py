"""Writes a script that rebuilds tensors and NumPy arrays for our own engine, to be drawn and explained.

It keeps their layouts, and which of them share memory. It keeps their values only if the storage is small.
"""

from __future__ import annotations

import math
import sys
from typing import Any, Callable, NamedTuple

MAX_CELLS_WITH_VALUES = 4096
DTYPES = frozenset("bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64".split())
#: In place of a dtype that the engine lacks, by its size in bytes.
STAND_INS = {1: "uint8", 2: "int16", 4: "int32", 8: "int64"}


class View(NamedTuple):
    library: str  # "torch" or "np"
    storage: object  # equal for views of one
    cells: int
    read_cells: Callable[[], list[Any]] | None
    dtype: str
    item_size: int
    sizes: tuple[int, ...]
    strides: tuple[int, ...]  # in elements
    offset: int  # of the lowest cell that it reaches


def _dtype_for(name: str, item_size: int) -> str:
    if name not in DTYPES and item_size not in STAND_INS:
        raise TypeError(f"stridescope cannot draw elements of {name}, which take {item_size} bytes")
    return name if name in DTYPES else STAND_INS[item_size]


def _view_of_tensor(tensor: Any) -> View:
    from ._script import cells_of, is_capturable

    if not is_capturable(tensor) and not tensor.is_meta:
        raise TypeError("only a plain, strided tensor has a layout to draw")
    name, size, storage = str(tensor.dtype).partition(".")[2], tensor.element_size(), tensor.untyped_storage()
    read = (lambda: cells_of(tensor, tensor.dtype).tolist()) if name in DTYPES and not tensor.is_meta else None
    layout = tuple(tensor.shape), tuple(tensor.stride()), tensor.storage_offset()
    return View("torch", (storage._cdata, name), storage.nbytes() // size, read, _dtype_for(name, size), size, *layout)


def _view_of_array(array: Any) -> View:
    numpy, size = sys.modules["numpy"], array.itemsize
    if any(stride % size for stride in array.strides):
        raise TypeError(f"stridescope cannot draw strides of {array.strides} bytes over elements of {size} bytes")
    strides = tuple(stride // size for stride in array.strides)
    steps = [(length - 1) * stride for length, stride in zip(array.shape, strides)] if array.size else []
    lowest = array.ctypes.data + size * sum(step for step in steps if step < 0)
    owner = array
    while isinstance(base := _base_of(owner), numpy.ndarray):
        owner = base
    start, cells, read = lowest, 1 + sum(map(abs, steps)) if array.size else 0, None
    if owner.flags.forc and owner.dtype == array.dtype and (lowest - owner.ctypes.data) % size == 0:
        start, cells = owner.ctypes.data, owner.size
        read = owner.ravel(order="K").tolist if array.dtype.name in DTYPES else None
    dtype = _dtype_for(array.dtype.name, size)
    return View("np", (start, cells, dtype), cells, read, dtype, size, array.shape, strides, (lowest - start) // size)


def _base_of(array: Any) -> Any:
    """`as_strided` puts an object of its own between an array and its base."""
    return array.base if isinstance(array.base, type(array)) else getattr(array.base, "base", array.base)


def view_of(value: object) -> View:
    torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
    if torch and isinstance(value, torch.Tensor):
        return _view_of_tensor(value)
    if numpy and isinstance(value, numpy.ndarray):
        return _view_of_array(value)
    raise TypeError(f"expected a tensor or a NumPy array, but got a {type(value).__name__}")


def _storage_text(view: View) -> str:
    dtype = f"dtype={view.library}.{'bool_' if (view.library, view.dtype) == ('np', 'bool') else view.dtype}"
    if not view.read_cells or view.cells > MAX_CELLS_WITH_VALUES:
        return f"{view.library}.empty({view.cells}, {dtype})"
    numbers = ", ".join(repr(each) if math.isfinite(each) else f"float('{each}')" for each in view.read_cells())
    return f"{'torch.tensor' if view.library == 'torch' else 'np.array'}([{numbers}], {dtype})"


def _view_text(view: View, storage: str) -> str:
    if view.library == "torch":
        return f"{storage}.as_strided({view.sizes}, {view.strides}, {view.offset})"
    byte_strides = tuple(abs(stride) * view.item_size for stride in view.strides)
    text = f"np.lib.stride_tricks.as_strided({storage}[{view.offset}:], {view.sizes}, {byte_strides})"
    flips = ", ".join("::-1" if stride < 0 else ":" for stride in view.strides)
    return f"{text}[{flips}]" if min(view.strides, default=0) < 0 else text


def layout_script(views: dict[str, View]) -> str:
    text = "import numpy as np\nimport torch\n\n"
    storages: dict[object, str] = {}
    for name, view in views.items():
        storage = storages.get(view.storage) or _storage_text(view)
        if view.storage not in storages and sum(other.storage == view.storage for other in views.values()) > 1:
            text += f"{name}_storage = {storage}\n"
            storage = storages[view.storage] = f"{name}_storage"
        text += f"{name} = {_view_text(view, storage)}\n"
    return text
