"""Watches every op and kernel of a program for the first that raises or makes a NaN."""

from __future__ import annotations

import contextlib
import os
import pathlib
import sys
from typing import Any, Callable

import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from ._call import Arguments, Call, copied, has_nan
from ._launches import LaunchWatch
from ._running_modules import RunningModules
from ._script import is_capturable, tensors_in, unobserved

# What these return or overwrite may be memory that nothing has written yet.
IGNORE_OLD_VALUES = ("copy_", "fill_", "zero_", "normal_", "uniform_", "bernoulli_", "random_")
MAKE_NO_VALUES = ("empty", "new_empty", "resize", "set_", "lift_fresh", "_unsafe_view")


class CaptureFailure:
    """After the block, `path` is the script that was written and `reason` says why. `op` is the call that failed,
    and `module` the one that it ran in, as `named_modules` has it. All are None if all went well."""

    def __init__(self, path: str | os.PathLike[str], nan: bool) -> None:
        self.path: pathlib.Path | None = None
        self.reason: str | None = None
        self.module: str | None = None
        self.op: str | None = None
        self._running = RunningModules()
        self._destination = pathlib.Path(path).absolute()
        self._watches_nan = nan
        self._modes = contextlib.ExitStack()
        self._launches = LaunchWatch(lambda: nan and not self.reason, self._note_nan)
        self._raised: Call | None = None
        self._suspect: tuple[Call, object, list[StorageWeakRef]] | None = None

    def __enter__(self) -> CaptureFailure:
        if not self._destination.parent.is_dir():
            raise FileNotFoundError(f"there is no folder {self._destination.parent} to capture into")
        self._modes.enter_context(self._launches).catch_up()
        self._modes.enter_context(_Functions(self))
        self._modes.enter_context(_Ops(self))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._modes.close()
        if self._suspect and not all(storage.expired() for storage in self._suspect[2]):
            self._write(self._suspect[0])
        while error and self._raised:
            if str(self._raised.error) in str(error) and isinstance(error, type(self._raised.error)):
                self._write(self._raised)
                break
            error = error.__cause__ or error.__context__
        self._raised = self._suspect = None

    def _write(self, call: Call) -> None:
        if self.reason:
            return
        self.reason, self.module, self.op = call.reason, call.module, call.op
        self._suspect = None
        try:
            with unobserved():
                self.path = call.write(self._destination)
            print(f"stridescope: {call.placed_reason}; wrote {self.path}", file=sys.stderr)
        except (OSError, TypeError, ValueError, RuntimeError) as error:  # the program's own failure matters more
            print(f"stridescope: {self.reason}, but it could not be captured: {error}", file=sys.stderr)

    def _note_error(self, func: Any, args: Any, kwargs: Arguments, error: Exception) -> None:
        """The innermost call comes first. Nothing is written yet, since the program may catch the error."""
        if not (self._raised and self._raised.error is error):
            self._raised = self._placed(Call(func, args, kwargs, error))

    def _placed(self, call: Call) -> Call:
        call.module = self._running.place_of(call.op).module
        return call

    def _run_op(self, func: Any, args: Any, kwargs: Arguments) -> object:
        self._launches.catch_up()
        schema = func._schema
        name = schema.name.split("::")[1]
        self._running.place_of(name)
        given = {**{argument.name: value for argument, value in zip(schema.arguments, args)}, **kwargs}
        written = [each.name for each in schema.arguments if each.alias_info and each.alias_info.is_write]
        is_view = not written and any(each.alias_info for each in schema.returns)
        outputs = [given.get(each) for each in written]
        ignored = [each for each in written if each in kwargs or name in IGNORE_OLD_VALUES]
        watches_nan = self._watches_nan and not is_view and not name.startswith(MAKE_NO_VALUES)
        before = copied((args, kwargs), list(tensors_in(outputs))) if written else (args, kwargs)
        reads_nan = watches_nan and bool(written) and has_nan([v for k, v in given.items() if k not in ignored])
        try:
            result = func(*args, **kwargs)
        except Exception as error:
            self._note_error(func, before[0], before[1], error)
            raise
        if watches_nan and has_nan([result, outputs]):
            was_given = reads_nan if written else has_nan(given)
            self._note_nan(lambda: Call(func, *copied(before)), [result, outputs], was_given)
        return result

    def _note_nan(self, call: Callable[[], Call], outputs: object, was_given: bool) -> None:
        """A backward formula may make a NaN and mask it again, so there it only counts once it leaves its node."""
        node = torch._C._current_autograd_node()
        storages = [StorageWeakRef(t.untyped_storage()) for t in tensors_in(outputs) if is_capturable(t)]
        if was_given and self._suspect and node is self._suspect[1]:
            self._suspect[2].extend(storages)
        elif was_given and self._suspect:
            self._write(self._suspect[0])
        elif not was_given and node:
            self._suspect = (self._placed(call()), node, storages)
        elif not was_given:
            self._write(self._placed(call()))


class _Ops(TorchDispatchMode):
    def __init__(self, owner: CaptureFailure) -> None:
        super().__init__()
        self._owner = owner

    def __torch_dispatch__(self, func: Any, types: object, args: Any = (), kwargs: Arguments | None = None) -> object:
        with torch._C.DisableTorchFunction():
            if self._owner.reason:
                return func(*args, **(kwargs or {}))
            return self._owner._run_op(func, args, kwargs or {})


class _Functions(TorchFunctionMode):
    """Many checks raise before any op is dispatched."""

    def __init__(self, owner: CaptureFailure) -> None:
        super().__init__()
        self._owner = owner

    def __torch_function__(self, func: Any, types: object, args: Any = (), kwargs: Arguments | None = None) -> object:
        try:
            return func(*args, **(kwargs or {}))
        except Exception as error:
            self._owner._note_error(func, args, kwargs or {}, error)
            raise


def capture_failure(path: str | os.PathLike[str], *, nan: bool = True) -> CaptureFailure:
    """A context manager that writes a script of the first op or kernel, forward or backward, that makes a NaN, or of
    the op whose error leaves the block. The program goes on as it would have. With `nan=False` only errors are watched,
    which is faster.
    """
    return CaptureFailure(path, nan)
