"""Writes a starting script for `stridescope sweep` from each of PyTorch's own OpInfo samples that suits.

Run it with the PyTorch to be swept, which must also have `expecttest` and `hypothesis`.
"""

from __future__ import annotations

import argparse
import fnmatch
import functools
import math
import pathlib
import re
import warnings
from collections.abc import Iterator
from typing import Any

import torch
from torch.testing._internal.common_methods_invocations import op_db

MOST_ELEMENTS = 400
# These address the storage, or leave their result unwritten, so another layout rightly gives other values.
ABOUT_MEMORY = re.compile(r"as_strided|empty|resize")


class Unwritable(Exception):
    pass


class Script:
    def __init__(self) -> None:
        self.lines = ["import torch", ""]
        self.tensors: list[torch.Tensor] = []

    def literal(self, value: Any, name: str) -> str:
        if isinstance(value, torch.Tensor):
            return self._tensor(value, name)
        if isinstance(value, (list, tuple)):
            items = [self.literal(item, f"{name}{i}") for i, item in enumerate(value)]
            return f"[{', '.join(items)}]" if isinstance(value, list) else f"({''.join(f'{i}, ' for i in items)})"
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        if isinstance(value, (bool, int, float, str, slice, torch.dtype, torch.memory_format, type(None), type(...))):
            return repr(value)
        raise Unwritable

    def _tensor(self, tensor: torch.Tensor, name: str) -> str:
        if tensor.layout != torch.strided or tensor.is_complex() or tensor.numel() > MOST_ELEMENTS:
            raise Unwritable
        self.tensors.append(tensor)
        values = ", ".join(self.literal(value, name) for value in tensor.flatten().tolist())
        leaf = ".requires_grad_()" if tensor.requires_grad else ""
        self.lines.append(
            f"{name} = torch.tensor([{values}], dtype={tensor.dtype}).reshape({tuple(tensor.shape)}){leaf}"
        )
        return name


def callee_of(op: Any) -> str | None:
    """With `{}` where the first argument goes."""
    function = functools.reduce(lambda owner, part: getattr(owner, part, None), op.name.split("."), torch)
    if callable(function) and not op.name.startswith("__"):
        return f"torch.{op.name}({{}}, "
    return f"{{}}.{op.name}(" if callable(getattr(torch.Tensor, op.name, None)) else None


def script_of(callee: str, sample: Any) -> Script:
    script = Script()
    call = callee.format(script.literal(sample.input, "x"))
    arguments = [script.literal(value, "abcdefghijkl"[i]) for i, value in enumerate(sample.args)]
    arguments += [f"{key}={script.literal(value, key)}" for key, value in sample.kwargs.items()]
    script.lines.append(f"y = {(call + ', '.join(arguments)).rstrip(', ')})")
    scope: dict[str, Any] = {}
    exec("\n".join(script.lines), scope)
    is_tuple = isinstance(scope["y"], (tuple, list))
    for i, result in enumerate(scope["y"] if is_tuple else [scope["y"]]):
        if isinstance(result, torch.Tensor) and result.requires_grad and not result.is_complex():
            result.sum().backward()
            script.lines.append(f"y{f'[{i}]' if is_tuple else ''}.sum().backward()")
            break
    return script


def scripts_of(op: Any, count: int) -> Iterator[str]:
    """Those with the most dimensions, which have the most layouts, and no two with tensors of the same ranks."""
    callee = callee_of(op)
    dtype = next((each for each in (torch.float32, torch.int64) if op.supports_dtype(each, "cpu")), None)
    if not callee or not dtype or ABOUT_MEMORY.search(op.name):
        return
    by_ranks: dict[tuple[int, ...], Script] = {}
    torch.manual_seed(0)
    for sample in op.sample_inputs("cpu", dtype, requires_grad=op.supports_autograd and dtype.is_floating_point):
        try:
            script = script_of(callee, sample)
        except Exception:  # it cannot be written down, or the public function takes other arguments
            continue
        if script.tensors and all(tensor.numel() > 0 for tensor in script.tensors):
            by_ranks.setdefault(tuple(sum(size > 1 for size in tensor.shape) for tensor in script.tensors), script)
    for ranks in sorted(by_ranks, key=sum, reverse=True)[:count]:
        yield "\n".join(by_ranks[ranks].lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("--each", type=int, default=1, help="the most scripts for one op (1)")
    parser.add_argument("--only", default="*", help="only the ops that match this glob")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    written = 0
    for op in op_db:
        name = f"{op.name}.{op.variant_test_name}".rstrip(".")
        for number, text in enumerate(scripts_of(op, options.each) if fnmatch.fnmatch(name, options.only) else ()):
            (options.folder / f"{name}-{number + 1}.py").write_text(text)
            written += 1
    print(f"{written} scripts from PyTorch {torch.__version__} are in {options.folder}")


if __name__ == "__main__":
    main()
