"""One call of an op, kept so that it can be written as a script."""

from __future__ import annotations

import os
import pathlib
import sys
import traceback
import warnings
from typing import Any, Callable, Dict, Iterator

import torch
from torch.utils._pytree import tree_map

from ._literals import comment
from ._script import Script, cells_of, is_capturable, tensors_in

Arguments = Dict[str, Any]


def has_nan(value: object) -> bool:
    if isinstance(value, float):
        return value != value
    if isinstance(value, (tuple, list, dict)):
        return any(map(has_nan, value.values() if isinstance(value, dict) else value))
    if isinstance(value, torch.Tensor) and is_capturable(value) and (value.is_floating_point() or value.is_complex()):
        return bool(value.isnan().any())
    return False


def copied(arguments: Any, only: list[torch.Tensor] | None = None) -> Any:
    """With storages of their own, shared as before. With `only`, just the storages of those tensors are copied."""
    wanted = list(tensors_in(arguments)) if only is None else only
    storages = {t.untyped_storage()._cdata: cells_of(t, torch.uint8) for t in wanted if is_capturable(t)}
    storages = {key: cells.clone().untyped_storage() for key, cells in storages.items()}
    copies: dict[int, torch.Tensor] = {}

    def copy(value: Any) -> Any:
        if not (
            isinstance(value, torch.Tensor) and is_capturable(value) and value.untyped_storage()._cdata in storages
        ):
            return value
        if id(value) not in copies:
            view = torch.empty(0, dtype=value.dtype, device=value.device)
            view.set_(storages[value.untyped_storage()._cdata], value.storage_offset(), value.shape, value.stride())
            copies[id(value)] = view.conj() if value.is_conj() else view
        return copies[id(value)]

    return tree_map(copy, arguments)


def _library_files() -> list[str]:
    modules = (sys.modules.get(name) for name in ("torch", "triton", "stridescope_gpu"))
    return [__file__, *(module.__file__ for module in modules if module and module.__file__)]


def _users_line() -> str:
    libraries = tuple(os.path.dirname(path) + os.sep for path in _library_files())
    frames = [frame for frame in traceback.extract_stack() if not frame.filename.startswith(libraries)]
    return f"{os.path.basename(frames[-1].filename)}, line {frames[-1].lineno}: {frames[-1].line}" if frames else ""


class Call:
    """`error` is what it raised; without one, it made a NaN."""

    module = ""

    def __init__(self, func: Any, args: Any, kwargs: Arguments, error: Exception | None = None) -> None:
        self.error = error
        self._func = func
        self._args = args
        self._kwargs = kwargs
        self._schema = getattr(func, "_schema", None)
        self.op: str = self._schema.name.split("::")[1] if self._schema else func.__name__
        node = torch._C._current_autograd_node()
        self.place = f" in the backward node {node.name()}" if node else ""
        self._line = _users_line()

    @property
    def reason(self) -> str:
        return f"{self.op}{self.place} " + (
            f"raised {type(self.error).__name__}" if self.error else "made the first NaN"
        )

    @property
    def placed_reason(self) -> str:
        return f"{self.reason}, in the module {self.module}" if self.module else self.reason

    def _spellings(self) -> Iterator[tuple[str, Callable[..., object]]]:
        owners = {"torch": torch, "torch.nn.functional": torch.nn.functional, "torch.linalg": torch.linalg}
        for prefix, owner in {**owners, "torch.special": torch.special, "torch.Tensor": torch.Tensor}.items():
            name = self.op.replace(prefix.split(".")[-1] + "_", "", 1)
            if callable(func := getattr(owner, name, None)):
                yield f"{prefix}.{name}", func

    def _fails_alike(self, func: Callable[..., object]) -> bool:
        try:
            args, kwargs = copied((self._args, self._kwargs))
            with torch.random.fork_rng([]), warnings.catch_warnings(), torch.no_grad():
                warnings.simplefilter("ignore")
                return has_nan(func(*args, **kwargs)) and not self.error
        except Exception as error:
            return type(error) is type(self.error) and str(error) == str(self.error)

    def _callee(self) -> str:
        """The public function if that does the same, since people and stridescope's own engine know it."""
        spellings = list(self._spellings())
        for text, func in spellings:
            if func is self._func or self._fails_alike(func):
                return text
        if self._schema:
            return f"torch.ops.{self._func}"
        raise TypeError(f"{self.op} is no function of torch")

    def _names(self) -> Iterator[str]:
        declared = [argument.name for argument in self._schema.arguments] if self._schema else []
        for i in range(len(self._args)):
            name = declared[i] if i < len(declared) else "self" if i == 0 else f"arg{i}"
            yield {"self": "x", "input": "x", "from": "start", "lambda": "rate"}.get(name, name)

    def write(self, path: str | os.PathLike[str]) -> pathlib.Path:
        named = dict(zip(self._names(), self._args))
        passed = [*named, *(f"{name}={name}" for name in self._kwargs)]
        callee = self._callee()
        if callee.startswith("torch.Tensor."):
            callee = f"{passed.pop(0)}.{self.op}"
        named.update(self._kwargs)
        ending = f"result = {callee}({', '.join(passed)})\n"
        return self._write_script(path, named, ending, keeps_grad=self._schema is None)

    def _write_script(
        self, path: str | os.PathLike[str], named: Arguments, ending: str, keeps_grad: bool = False
    ) -> pathlib.Path:
        # Only the op is replayed, and a leaf that requires grad would refuse to be written.
        detached: dict[int, torch.Tensor] = {}

        def detach(value: Any) -> Any:
            is_tensor = isinstance(value, torch.Tensor) and not keeps_grad
            return detached.setdefault(id(value), value.detach()) if is_tensor else value

        remarks = f"# {self.reason}, at\n{comment(self._line)}"
        remarks += comment(f"in the module {self.module}") if self.module else ""
        remarks += comment(str(self.error)) if self.error else ""
        return Script(path, tree_map(detach, named)).write(remarks, ending)
