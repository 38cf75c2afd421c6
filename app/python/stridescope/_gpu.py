"""Gives the running Python the simulated GPU."""

from __future__ import annotations

import os
import sys
from typing import Any

import torch

from ._program import find_program


def simulated_launches() -> Any:
    """The module `stridescope_gpu.launches` if the simulated GPU is this process's `cuda`, or else None."""
    package = sys.modules.get("stridescope_gpu")
    return sys.modules["stridescope_gpu.launches"] if package and package.is_installed() else None


def simulate_gpu() -> None:
    """Makes the simulated GPU this process's `cuda` device for good, so that Triton kernels and CUDA extensions run
    with every access checked. Call it before any code asks whether there is a GPU. It raises NotImplementedError if the
    device cannot be built.
    """
    if simulated_launches():
        return
    program = os.environ["STRIDESCOPE_PROGRAM"] = find_program()
    prefix = os.path.dirname(os.path.dirname(os.path.realpath(program)))
    sys.path.insert(0, os.path.join(prefix, "lib", "stridescope", "python"))
    import stridescope_gpu

    stridescope_gpu.prepare()
    # Autograd starts a thread for each device at its first pass, and after that no forked child can run a pass. So the
    # first pass comes while there is no device, and later ones stay on the calling thread.
    with torch.enable_grad():
        torch.ones((), requires_grad=True, device="cpu").clone().backward()
    torch._C._set_multithreading_enabled(False)
    stridescope_gpu.install()
