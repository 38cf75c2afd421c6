"""Finds the layouts that break your PyTorch code, draws tensors over their storage, and captures failing ops.

Each name is imported on first use. So the command and the pytest plugin, which live here too, never wait for torch.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._failure import CaptureFailure, capture_failure
    from ._gpu import simulate_gpu
    from ._kernel import Kernel, KernelUnsupported, KernelWarning, kernel
    from ._pictures import Explanation, Picture, explain, show
    from ._report import Finding, Report
    from ._script import capture
    from ._sweep import check, sweep
    from ._window import open as open

_MODULES = {
    "CaptureFailure": "_failure",
    "Explanation": "_pictures",
    "Finding": "_report",
    "Kernel": "_kernel",
    "KernelUnsupported": "_kernel",
    "KernelWarning": "_kernel",
    "Picture": "_pictures",
    "Report": "_report",
    "capture": "_script",
    "capture_failure": "_failure",
    "check": "_sweep",
    "explain": "_pictures",
    "kernel": "_kernel",
    "open": "_window",
    "show": "_pictures",
    "simulate_gpu": "_gpu",
    "sweep": "_sweep",
}

# Without `open`, which `import *` must not put in the place of Python's own.
__all__ = [
    "CaptureFailure",
    "Explanation",
    "Finding",
    "Kernel",
    "KernelUnsupported",
    "KernelWarning",
    "Picture",
    "Report",
    "capture",
    "capture_failure",
    "check",
    "explain",
    "kernel",
    "show",
    "simulate_gpu",
    "sweep",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'stridescope' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
        return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
