"""Serves on threads of the user's own process, for `stridescope.sweep` where a fork could not use the GPU.

A forked child may change whatever it likes. Here all that a run replaces is put back after it.
"""

from __future__ import annotations

import builtins
import contextlib
import importlib
import os
import socket
import sys
import threading
import warnings
from importlib.machinery import ExtensionFileLoader
from typing import Any, Iterator

import torch

from . import gpu_host, kernel_host
from .child import answer_requests
from .gpu_demand import EXTENSION_BUILDER
from .gpu_launches import simulated_launches
from .server import Server
from .wire import Channel

#: A case that hangs cannot be ended, and goes on beside the next.
SECONDS_TO_END = 10


@contextlib.contextmanager
def _attributes_kept(owner: object) -> Iterator[None]:
    before = dict(vars(owner))
    try:
        yield
    finally:
        for name, value in list(vars(owner).items()):
            if name in before and before[name] is not value:
                setattr(owner, name, before[name])
            elif name not in before and (isinstance(owner, type) or "stridescope" in name):
                delattr(owner, name)


@contextlib.contextmanager
def _process_kept() -> Iterator[None]:
    autograd = torch.autograd
    owners = [builtins, importlib, ExtensionFileLoader, torch, torch.Tensor, torch.nn.Module, autograd]
    owners += [autograd.Function, autograd.function.BackwardCFunction, autograd.Variable]
    owners += [module for name in (EXTENSION_BUILDER, "stridescope_gpu.host") if (module := sys.modules.get(name))]
    launches = simulated_launches()
    with contextlib.ExitStack() as stack:
        for owner in owners:
            stack.enter_context(_attributes_kept(owner))
        lists: list[list[Any]] = [sys.path, sys.meta_path, launches.listeners if launches else []]
        for items in lists:
            stack.callback(items.__setitem__, slice(None), list(items))
        stack.enter_context(warnings.catch_warnings())
        stack.callback(vars(torch.ops).pop, "load_library", None)
        stack.callback(setattr, sys, "argv", sys.argv)
        stack.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
        stack.callback(os.environ.update, dict(os.environ))
        stack.callback(os.environ.clear)
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        stack.callback(kernel_host.stop_serving)
        if launches:
            stack.callback(launches.count_reads, True)
            launches.listeners.clear()
            gpu_host.package().host.current = gpu_host.host
        yield


class ThreadChild:
    """A `Child` that is a thread."""

    def __init__(self, is_traced: bool, has_simulated_gpu: bool, has_time: bool) -> None:
        self.has_simulated_gpu = has_simulated_gpu
        self.wait_status: int | None = None
        self._own, theirs = socket.socketpair()
        self.channel = Channel(self._own.fileno(), self._own.fileno())
        self.output, unused = os.pipe()  # what the user's code prints goes where it always does
        os.close(unused)
        self._thread = threading.Thread(target=self._serve, args=(theirs,), daemon=True)
        self._thread.start()

    @staticmethod
    def _serve(connection: socket.socket) -> None:
        with connection, _process_kept():
            answer_requests(Channel(connection.fileno(), connection.fileno()))

    def has_ended(self) -> bool:
        return not self._thread.is_alive()

    def last_lines(self, filename: str) -> list[int]:
        return []

    def interrupt(self) -> None:
        """A thread cannot be made to stop."""

    def dismiss(self, waits: bool = False) -> None:
        self._own.close()
        os.close(self.output)
        self._thread.join(SECONDS_TO_END)


def serve(incoming: int, outgoing: int) -> None:
    try:
        with _process_kept():
            Server(Channel(incoming, outgoing), ThreadChild, prepares_children=False).serve()
    finally:
        os.close(outgoing)
