"""Notices, in a child, that its script has kernels to run: it imports Triton, or loads a CUDA extension.

The child then tells the server, in a `gpu_demand` frame that the program never sees. If it has no GPU, and the
simulated one can be had, it goes no further: the server has the script start again in a child that has it.
"""

from __future__ import annotations

import builtins
import functools
import importlib
import importlib.util
import os
import signal
import sys
import time
import traceback
from importlib.machinery import ExtensionFileLoader
from typing import Any, Callable

import torch

from . import gpu_host, kernel_host, wire
from .wire import Channel, Fields

#: PyTorch imports Triton to see if it is there, in any optimiser's first step for one. Inductor has pkgutil import all
#: of it for a cache key, also when it compiles for the CPU.
NOT_THE_SCRIPT = frozenset(("torch", "triton", "importlib", "pkgutil", gpu_host.PACKAGE, __name__.partition(".")[0]))
EXTENSION_BUILDER = "torch.utils.cpp_extension"
RUNTIME_LIBRARY = "libstridescope-cudart.so"
IMPORTS_TRITON = "imports Triton"
LOADS_EXTENSION = "loads a CUDA extension"
INTERPRETER_NOTE = (
    "TRITON_INTERPRET is set, so Triton's interpreter runs the kernels and their accesses are not checked. "
    "Unset it to run them on the simulated GPU."
)

_refusals: list[str] = []


def _triton_settings() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.startswith("TRITON_")}


def _is_interpreting() -> bool:
    return os.environ.get("TRITON_INTERPRET", "").lower() in ("1", "true", "on", "yes", "y")


def _loads_cuda(name: object = "", sources: Any = (), *_: object, with_cuda: object = None, **__: object) -> bool:
    paths = (
        [sources] if isinstance(sources, (str, os.PathLike)) else sources if isinstance(sources, (list, tuple)) else []
    )
    return bool(with_cuda) or any(str(path).endswith((".cu", ".cuh")) for path in paths)


def _inlines_cuda(
    name: object = "", cpp_sources: object = "", cuda_sources: object = "", *_: object, **others: object
) -> bool:
    return bool(cuda_sources or others.get("with_cuda"))


def _announce_usual_builds(builder: Any) -> None:
    """PyTorch itself builds an extension for the CPU or a real GPU. That does not count against a time limit either."""
    run_ninja = builder._run_ninja_build

    @functools.wraps(run_ninja)
    def announced(build_directory: str, *args: Any, **kwargs: Any) -> None:
        kernel_host.announce_build(f"the extension {os.path.basename(build_directory)}")
        try:
            run_ninja(build_directory, *args, **kwargs)
        finally:
            kernel_host.announce_build("")

    builder._run_ninja_build = announced


def _skipped_by_warnings(function: Any) -> Any:
    """A module may warn about whoever imports it. Python passes over frames from files with these words."""
    function.__code__ = function.__code__.replace(co_filename="<stridescope>/importlib_bootstrap.py")
    return function


class GpuDemand:
    def __init__(self, channel: Channel, fields: Fields) -> None:
        self._channel = channel
        self._may_switch: bool = fields["may_switch_gpu"]
        self._known_refusal: str = fields["gpu_refusal"]
        self._first_settings = _triton_settings()
        self._process = os.getpid()
        self._has_demanded = False
        self._has_imported_triton = False
        self._has_noted_interpreter = False
        self._watches_builder = False

    def watch(self) -> None:
        """No finder would see the import of a module that PyTorch has already loaded."""
        builtins.__import__ = self._watched_import(builtins.__import__)
        importlib.import_module = self._watched_import(importlib.import_module)
        torch.ops.load_library = self._watched_import(torch.ops.load_library)
        torch.ops.load_library = self._watched_library(torch.ops.load_library, os.fspath)
        create = self._watched_import(ExtensionFileLoader.create_module)
        create = self._watched_library(create, lambda loader: loader.path)
        ExtensionFileLoader.create_module = create  # type: ignore[method-assign]

    def _watched_library(self, load: Callable[..., Any], path_of: Callable[[Any], str]) -> Any:
        """A real build may load well enough, but the one beside it that `stridescope exec` has made is needed."""

        @functools.wraps(load)
        @_skipped_by_warnings
        def watched(*args: Any, **kwargs: Any) -> Any:
            if args and os.path.isfile(f"{path_of(args[0])}.simulated"):
                self.demand(LOADS_EXTENSION)
            return load(*args, **kwargs)

        return watched

    def _watched_import(self, load: Callable[..., Any]) -> Any:
        @functools.wraps(load)
        @_skipped_by_warnings
        def watched(*args: Any, **kwargs: Any) -> Any:
            is_relative = len(args) > 4 and args[4]
            if args and not is_relative and isinstance(args[0], str) and args[0].partition(".")[0] == "triton":
                self._before_triton(str(sys._getframe(1).f_globals.get("__name__")))
            try:
                loaded = load(*args, **kwargs)
            except (ImportError, OSError) as error:
                if RUNTIME_LIBRARY in f"{error} {error.__cause__}":  # it was built under `stridescope exec`
                    self.demand(LOADS_EXTENSION)
                raise
            self._after_import()
            return loaded

        return watched

    def _before_triton(self, importer: str) -> None:
        if self._has_imported_triton or importer.partition(".")[0] in NOT_THE_SCRIPT:
            return
        if sys.modules.get("triton") or importlib.util.find_spec("triton"):
            self._has_imported_triton = True
            if not _is_interpreting():
                self.demand(IMPORTS_TRITON)

    def _after_import(self) -> None:
        if self._has_imported_triton and not self._has_noted_interpreter and _is_interpreting():
            self._has_noted_interpreter = True
            gpu_host.host.report({"kind": "device", "severity": "note", "message": INTERPRETER_NOTE})
        if not self._watches_builder and hasattr(builder := sys.modules.get(EXTENSION_BUILDER), "load_inline"):
            self._watches_builder = True
            self._watch_builder(builder, "load", _loads_cuda)
            self._watch_builder(builder, "load_inline", _inlines_cuda)
            self._watch_builder(builder, "CUDAExtension", lambda *_, **__: True)
            _announce_usual_builds(builder)
        if not self._has_demanded and gpu_host.is_simulated() and gpu_host.package().has_loaded_kernels():
            self.demand(LOADS_EXTENSION)

    def _watch_builder(self, builder: object, name: str, has_cuda: Callable[..., bool]) -> None:
        build = getattr(builder, name)

        @functools.wraps(build)
        def watched(*args: Any, **kwargs: Any) -> Any:
            if has_cuda(*args, **kwargs):
                self.demand(LOADS_EXTENSION)
            return build(*args, **kwargs)

        setattr(builder, name, watched)

    def demand(self, reason: str) -> None:
        """`reason` ends the sentence "The script ...". This does not return if the script is to start again."""
        if self._has_demanded or os.getpid() != self._process:
            return
        self._has_demanded = True
        # Triton reads its variables as it is imported, so the server must not import it for a script that sets them.
        may_preload = reason == IMPORTS_TRITON and _triton_settings() == self._first_settings
        facts = {"reason": reason, "may_preload": may_preload, "restarts": False, "refusal": ""}
        if not gpu_host.is_simulated():
            if not self._may_switch or torch.cuda.is_available():
                return
            facts.update(self._prepare())
        self._channel.send(wire.encode("gpu_demand", **facts))
        while facts["restarts"]:
            signal.pause()

    def _prepare(self) -> Fields:
        start = time.monotonic()
        try:
            if not self._known_refusal:
                gpu_host.package().prepare()
                return {"restarts": True}
            _refusals.append(self._known_refusal)
        except (NotImplementedError, OSError) as error:
            _refusals.append(str(error))
        return {"refusal": _refusals[-1], "seconds": time.monotonic() - start}


def refusal_behind(error: BaseException) -> str | None:
    """Why there is no simulated GPU, if `error` is what Triton or an extension's build has made of its absence."""
    if _refusals:
        if RUNTIME_LIBRARY in f"{error} {error.__cause__}":
            return _refusals[-1]
        for frame, _ in traceback.walk_tb(error.__traceback__):
            module = str(frame.f_globals.get("__name__"))
            if module == EXTENSION_BUILDER or module.partition(".")[0] == "triton":
                return _refusals[-1]
    return None


def set_up_gpu(channel: Channel, fields: Fields) -> bool:
    """Before a child's first request. False if that cannot be served, which has then been said."""
    kernel_host.serve(channel, {})
    if fields["has_simulated_gpu"]:
        try:
            gpu_host.package().install()
        except (NotImplementedError, OSError) as error:
            failure = {"type": "Unavailable", "cause": "unavailable", "message": str(error)}
            ending = dict(status=wire.UNSUPPORTED, failure=failure, places=[], modules=[], failed_step=-1)
            channel.send(wire.encode("finished", **ending))
            return False
    demand = GpuDemand(channel, fields)
    demand.watch()
    if fields["message"] == "trials" and any(device.startswith("cuda") for device in fields["script"]["devices"]):
        demand.demand("has operands on cuda")
    return True
