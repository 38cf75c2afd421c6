"""Watches the launches of a program's own kernels, which no mode of PyTorch's sees, for one that makes a NaN.

A Triton launch is seen on any GPU. A function of an extension is seen on the simulated one, which wraps them all.
"""

from __future__ import annotations

import contextlib
import functools
import sys
from typing import Any, Callable, Iterator

import torch

from ._call import Arguments, Call, copied
from ._gpu import simulated_launches
from ._kernel_calls import ExtensionCall, TritonCall
from ._script import cells_of, is_capturable, tensors_in, unobserved

#: It gets the call, the tensors in which that has left a NaN, and whether it was given one.
OnNan = Callable[[Callable[[], Call], "list[torch.Tensor]", bool], None]


@contextlib.contextmanager
def only_looking() -> Iterator[None]:
    """The simulated GPU must not take our reads of a partly written tensor for the program's."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(unobserved())
        if launches := simulated_launches():
            launches.count_reads(False)
            stack.callback(launches.count_reads, True)
        yield


def _floats_in(value: object) -> list[torch.Tensor]:
    return [tensor for tensor in tensors_in(value) if is_capturable(tensor) and tensor.is_floating_point()]


def _written_part(tensor: torch.Tensor) -> torch.Tensor:
    """The simulated GPU marks unwritten memory with a NaN of its own."""
    launches = simulated_launches()
    return launches.without_unwritten(tensor) if launches else tensor


class _Launch:
    """Its arguments, with copies from before it ran."""

    def __init__(self, arguments: object) -> None:
        self._arguments = arguments
        with only_looking():
            self.before = copied(arguments)
            for tensor in _floats_in(self.before):
                cells = cells_of(tensor, tensor.dtype)
                cells.copy_(_written_part(cells))

    def report(self, result: object, call: Callable[[], Call], on_nan: OnNan) -> None:
        """A NaN that was overwritten is no input: it may be whatever `empty` had found in that memory."""
        with only_looking():
            given = _floats_in(self._arguments)
            was_given = False
            with_new_nan = []
            for tensor, before in zip(given, _floats_in(self.before)):
                is_nan = _written_part(tensor).isnan()
                was_nan = before.isnan() if before.shape == tensor.shape else torch.zeros_like(is_nan)
                was_given |= bool((is_nan & was_nan).any())
                if (is_nan & ~was_nan).any():
                    with_new_nan.append(tensor)
            with_new_nan += [tensor for tensor in _floats_in(result) if _written_part(tensor).isnan().any()]
            if with_new_nan:
                on_nan(call, with_new_nan, was_given)


class LaunchWatch(contextlib.ExitStack):
    def __init__(self, is_wanted: Callable[[], bool], on_nan: OnNan) -> None:
        super().__init__()
        self._is_wanted = is_wanted
        self._on_nan = on_nan
        self._unwatched: dict[tuple[str, str, str], Callable[..., object]] = {
            ("triton.runtime.jit", "JITFunction", "run"): self._launch,
            ("triton.runtime.interpreter", "InterpretedFunction", "run"): self._launch,
            ("stridescope_gpu.extension_calls", "ExtensionFunction", "__call__"): self._call,
        }

    def catch_up(self) -> None:
        """Watches what has been imported since the last time."""
        for place in list(self._unwatched):
            module, name, method = place
            if kind := getattr(sys.modules.get(module), name, None):
                self._wrap(kind, method, self._unwatched.pop(place))

    def _wrap(self, kind: type, method: str, watch: Callable[..., object]) -> None:
        original = getattr(kind, method)

        @functools.wraps(original)
        def watched(callee: object, /, *args: object, **kwargs: object) -> object:
            if kwargs.get("warmup") or not self._is_wanted():
                return original(callee, *args, **kwargs)
            return watch(lambda: original(callee, *args, **kwargs), callee, args, dict(kwargs))

        setattr(kind, method, watched)
        self.callback(setattr, kind, method, original)

    def _launch(self, run: Callable[[], object], kernel: Any, args: Any, kwargs: Arguments) -> object:
        grid, _ = kwargs.pop("grid"), kwargs.pop("warmup", None)
        launch = _Launch({**dict(zip(kernel.arg_names, args)), **kwargs})
        compiled = run()
        launch.report(None, lambda: TritonCall(kernel, grid, launch.before), self._on_nan)
        return compiled

    def _call(self, run: Callable[[], object], function: Any, args: Any, kwargs: Arguments) -> object:
        launch = _Launch((args, kwargs))
        result = run()
        launch.report(result, lambda: ExtensionCall(function, *launch.before), self._on_nan)
        return result
