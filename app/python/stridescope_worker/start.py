"""Imports torch and serves, or says why it cannot."""

from __future__ import annotations

import functools
import gc
import os
import re
import sys
import warnings

from . import wire
from .reaper import Reaper
from .wire import Channel

OLDEST_TORCH = (2, 1)


def _obstacle() -> tuple[str, str] | None:
    """What keeps this interpreter from serving, and what to do about it."""
    install = f"{sys.executable} -m pip install --upgrade torch"
    try:
        import torch

        version = torch.__version__
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "torch":
            return f"{sys.executable} has no PyTorch", f"run `{install}`, or see `stridescope targets` for one that has"
        reason = f"{type(error).__name__}: {error}".strip()
        return f"importing torch in {sys.executable} fails with {reason}", "reinstall PyTorch there"
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_TORCH:
        return f"{sys.executable} has PyTorch {version}, and 2.1 is the oldest that works", f"run `{install}`"
    return None


def main(incoming: int, outgoing: int, has_users_objects: bool) -> None:
    for descriptor in (incoming, outgoing):
        os.set_inheritable(descriptor, False)
    program = Channel(incoming, outgoing)
    reaper = Reaper(incoming, outgoing)
    gc.disable()
    if obstacle := _obstacle():
        failure = {"type": "Unavailable", "cause": "unavailable", "message": obstacle[0], "hint": obstacle[1]}
        program.send(wire.encode("finished", status=wire.UNSUPPORTED, failure=failure))
    else:
        from .child import ForkedChild
        from .server import Server

        if "numpy" in sys.modules:
            import numpy.random  # noqa: F401  (each child seeds it)
        warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)
        if not has_users_objects:  # among which the collector must be able to find kernels
            gc.freeze()  # or a collection in a child would copy every page that holds an object
        gc.enable()
        Server(program, functools.partial(ForkedChild, reaper), prepares_children=True).serve()
    reaper.end_all()
    os._exit(0)
