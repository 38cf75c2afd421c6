"""Notices each call of a custom Function, a custom op, an extension's function or a kernel's wrapper.

A *wrapper* is the innermost Python function with tensor arguments that launches a kernel. A launch itself is given its
strides as numbers, so only its wrapper can be called again with other layouts. Only the outermost of these calls
counts: what it passes on may rightly be assumed contiguous. The PyTorch worker carries this file too.
"""

from __future__ import annotations

import contextlib
import enum
import gc
import inspect
import sys
import threading
from types import CodeType, FrameType, FunctionType
from typing import Any, Callable, Dict, Iterator, NamedTuple, Optional, Tuple

import torch

Arguments = Tuple[Tuple[Any, ...], Dict[str, Any]]

PYTORCHS_NAMESPACES = frozenset(
    "aten prim prims profiler quantized c10d _c10d_functional higher_order inductor mkl mkldnn onednn".split()
)
LIBRARIES = frozenset(
    "torch triton numpy sympy stridescope stridescope_gpu _stridescope_worker _pytest pluggy".split()
).union(getattr(sys, "stdlib_module_names", ()))
MAX_ITEMS_SEARCHED = 64


class CustomCall(NamedTuple):
    kind: str  # "Function", "op", "extension function" or "kernel wrapper"
    name: str
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


#: It is told of a call before that has changed its arguments. What it returns is then given the result.
Listener = Callable[[CustomCall], Optional[Callable[[Any], None]]]


class _Role(enum.Enum):
    LIBRARY = enum.auto()
    USER = enum.auto()
    LAUNCH = enum.auto()
    OP = enum.auto()
    EXTENSION = enum.auto()


_ROLES = {
    ("triton.runtime.jit", "run"): _Role.LAUNCH,
    ("triton.runtime.autotuner", "run"): _Role.LAUNCH,
    ("triton.runtime.interpreter", "run"): _Role.LAUNCH,
    ("stridescope._kernel", "ask"): _Role.LAUNCH,
    ("stridescope", "ask"): _Role.LAUNCH,
    ("torch._ops", "__call__"): _Role.OP,
    ("stridescope_gpu.extension_calls", "call"): _Role.OP,
    ("stridescope_gpu.extension_calls", "__call__"): _Role.EXTENSION,
}


def _role_of(frame: FrameType) -> _Role:
    module = str(frame.f_globals.get("__name__"))
    is_resumable = frame.f_code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
    is_users = module.partition(".")[0] not in LIBRARIES and not is_resumable
    return _ROLES.get((module, frame.f_code.co_name), _Role.USER if is_users else _Role.LIBRARY)


def is_extension_function(value: object) -> bool:
    """pybind states a function's parameters only in its docstring."""
    if not inspect.isbuiltin(value) or value.__self__ is None or inspect.ismodule(value.__self__):
        return False  # pybind binds each function to a record of its own
    is_foreign = value.__module__ is not None and value.__module__.partition(".")[0] not in LIBRARIES
    return is_foreign and "torch.Tensor" in (value.__doc__ or "")


def _has_tensor(value: object, depth: int = 3) -> bool:
    if isinstance(value, (tuple, list, dict)) and depth > 0 and len(value) <= MAX_ITEMS_SEARCHED:
        return any(_has_tensor(item, depth - 1) for item in (value.values() if isinstance(value, dict) else value))
    return isinstance(value, torch.Tensor)


def _arguments_of(frame: FrameType) -> Arguments:
    """Of a call that has just begun."""
    code, values = frame.f_code, frame.f_locals
    names = iter(code.co_varnames)
    args = [values[next(names)] for _ in range(code.co_argcount)]
    kwargs = {name: values[name] for _, name in zip(range(code.co_kwonlyargcount), names)}
    if code.co_flags & inspect.CO_VARARGS:
        args += values[next(names)]
    if code.co_flags & inspect.CO_VARKEYWORDS:
        kwargs.update(values[next(names)])
    return tuple(args), kwargs


def _function_of(frame: FrameType) -> FunctionType | None:
    code = frame.f_code

    def is_running(function: object) -> bool:
        if not isinstance(function, FunctionType) or function.__code__ is not code:
            return False
        cells = zip(code.co_freevars, function.__closure__ or ())
        return all(name not in frame.f_locals or cell.cell_contents is frame.f_locals[name] for name, cell in cells)

    named = frame.f_globals.get(code.co_name)
    return named if is_running(named) else next(filter(is_running, gc.get_referrers(code)), None)


class CustomCalls:
    """`on_bare_launch` hears of a launch that has no wrapper. Create this before the user's code is imported, since
    that may keep a Function's `apply` under another name."""

    def __init__(self, listener: Listener, on_bare_launch: Callable[[], None]) -> None:
        self._listener = listener
        self._on_bare_launch = on_bare_launch
        self._thread: int | None = None  # that is being watched
        self._roles: dict[CodeType, _Role] = {}
        self._candidates: dict[FrameType, Arguments] = {}
        self._open: tuple[FrameType, Callable[[Any], None] | None] | None = None
        self._patch_apply()

    @contextlib.contextmanager
    def watching(self, driver: CodeType | None = None) -> Iterator[None]:
        """`driver` is no wrapper, even if it has tensor arguments."""
        if driver:
            self._roles[driver] = _Role.LIBRARY
        earlier = sys.getprofile()
        self._thread = threading.get_ident()
        if earlier is None:  # another profiler could not be put back
            sys.setprofile(self._follow)
        try:
            yield
        finally:
            if earlier is None:
                sys.setprofile(None)
            self._thread, self._open = None, None
            self._candidates.clear()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        thread, self._thread = self._thread, None
        try:
            yield
        finally:
            self._thread = thread

    def _is_listening(self) -> bool:
        if self._thread != threading.get_ident() or self._open or torch._C._current_autograd_node():
            return False
        return not torch._C._are_functorch_transforms_active() and not torch._guards.TracingContext.try_get()

    def _patch_apply(self) -> None:
        original = vars(torch.autograd.Function)["apply"]

        def apply(kind: Any, /, *args: Any, **kwargs: Any) -> Any:
            unwatched = original.__get__(None, kind)
            if kind.__module__.partition(".")[0] == "torch" or not self._is_listening():
                return unwatched(*args, **kwargs)
            with self.paused():
                finish = self._listener(CustomCall("Function", kind.__name__, kind.apply, args, kwargs))
                result = unwatched(*args, **kwargs)
                if finish:
                    finish(result)
            return result

        torch.autograd.Function.apply = classmethod(apply)

    def _follow(self, frame: FrameType, event: str, value: Any) -> None:
        if self._open or self._thread is None:
            if event == "return" and self._open and frame is self._open[0]:
                self._end(value)
        elif event == "call":
            role = self._roles.get(frame.f_code) or self._roles.setdefault(frame.f_code, _role_of(frame))
            if role is not _Role.LIBRARY:
                self._enter(frame, role)
        elif event == "return":
            self._candidates.pop(frame, None)
        elif event == "c_call" and self._roles.get(frame.f_code) is _Role.USER and is_extension_function(value):
            self._launch(frame)  # a profiler is not told a built-in function's arguments

    def _enter(self, frame: FrameType, role: _Role) -> None:
        if role is _Role.LAUNCH:
            self._launch(frame)
            return
        args, kwargs = _arguments_of(frame)
        if role is _Role.USER:
            if _has_tensor((args, kwargs)):
                self._candidates[frame] = args, kwargs
        elif role is _Role.EXTENSION:
            self._begin(frame, CustomCall("extension function", args[0].__name__, args[0], args[1:], kwargs))
        elif isinstance(op := args[0], (torch._ops.OpOverload, torch._ops.OpOverloadPacket)):
            name = op._schema.name if isinstance(op, torch._ops.OpOverload) else op._qualified_op_name
            if name.partition("::")[0] not in PYTORCHS_NAMESPACES:
                self._begin(frame, CustomCall("op", name, op, args[1:], kwargs))

    def _launch(self, launching: FrameType) -> None:
        if not self._is_listening():
            return
        frame: FrameType | None = launching
        while frame and frame not in self._candidates:
            frame = frame.f_back
        if frame and (function := _function_of(frame)):
            self._begin(frame, CustomCall("kernel wrapper", function.__qualname__, function, *self._candidates[frame]))
        else:
            self._on_bare_launch()

    def _begin(self, frame: FrameType, call: CustomCall) -> None:
        if self._is_listening():
            with self.paused():
                self._open = frame, self._listener(call)

    def _end(self, result: Any) -> None:
        assert self._open
        (frame, finish), self._open = self._open, None
        self._candidates.pop(frame, None)
        if finish:
            with self.paused():
                finish(result)


def autocast_now() -> dict[str, torch.dtype]:
    """The dtype for each kind of device on which autocast is on."""
    if hasattr(torch, "get_autocast_dtype"):  # since 2.4
        return {kind: torch.get_autocast_dtype(kind) for kind in ("cpu", "cuda") if torch.is_autocast_enabled(kind)}
    on_cpu = {"cpu": torch.get_autocast_cpu_dtype()} if torch.is_autocast_cpu_enabled() else {}
    return {**on_cpu, **({"cuda": torch.get_autocast_gpu_dtype()} if torch.is_autocast_enabled() else {})}


def parameter_names(function: Any, count: int) -> list[str]:
    """For the first `count` positional arguments of any of these callables, or of a module."""
    owner = getattr(function, "__self__", None)
    names: list[str] = []
    rest = "arg"
    if isinstance(function, torch._ops.OpOverloadPacket):
        function = getattr(function, function.overloads()[0])
    if isinstance(function, torch._ops.OpOverload):
        names = [argument.name for argument in function._schema.arguments]
    elif isinstance(listed := getattr(function, "parameters", None), list):  # an extension's, on the simulated GPU
        names = listed
    else:
        is_function = isinstance(owner, type) and issubclass(owner, torch.autograd.Function)
        takes_context = is_function and owner.setup_context is torch.autograd.Function.setup_context  # type: ignore[union-attr]
        inner = getattr(owner if is_function else function, "forward", function)
        with contextlib.suppress(TypeError, ValueError):
            parameters = list(inspect.signature(inner).parameters.values())[takes_context:]
            names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
            rest = next((each.name for each in parameters if each.kind is each.VAR_POSITIONAL), rest)
    return [names[i] if i < len(names) and names[i] else f"{rest}{i}" for i in range(count)]


class CallableSource(NamedTuple):
    imports: str
    expression: str
    is_registered_op: bool = False


def source_of(function: Any) -> CallableSource | None:
    """None if no module has the callable under its name."""
    if isinstance(function, (torch._ops.OpOverload, torch._ops.OpOverloadPacket)):
        return CallableSource("", f"torch.ops.{function}", is_registered_op=True)
    owner = getattr(function, "__self__", None)
    named, suffix = (owner, f".{function.__name__}") if isinstance(owner, type) else (function, "")
    module, name = getattr(named, "__module__", None), getattr(named, "__name__", "")
    if not isinstance(module, str) or getattr(sys.modules.get(module), name, None) is not named:
        return None
    if not all(part.isidentifier() for part in module.split(".")):
        return None
    return CallableSource("" if module == "__main__" else f"from {module} import {name}\n", name + suffix)
