"""Seeds a run, and notes which statements draw random numbers."""

from __future__ import annotations

import contextlib
import random
import sys
from types import CodeType
from typing import Iterator

import torch

from .tensors import values_of


def seed_all(seed: int) -> None:
    random.seed(seed)
    torch.default_generator.manual_seed(seed)
    if torch.version.cuda or torch.version.hip or sys.platform == "darwin" or getattr(torch.version, "xpu", None):
        torch.manual_seed(seed)  # slower, as it goes through every kind of device
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % 2**32)


def _positions() -> dict[str, object]:
    """A CUDA stream stands at offset 0 until its first draw."""
    with torch._C.DisableTorchFunction():
        offsets = [each.get_offset() for each in torch.cuda.default_generators] if torch.cuda.is_initialized() else []
        return {"random_lines": values_of(torch.get_rng_state()).data, "gpu_random_lines": sum(offsets)}


class DrawWatch:
    def __init__(self, is_on: bool) -> None:
        self.lines: dict[str, list[int]] = {"random_lines": [], "gpu_random_lines": []}
        self._is_on = is_on

    @contextlib.contextmanager
    def during(self, line: int, code: CodeType) -> Iterator[None]:
        before = _positions() if self._is_on and "manual_seed" not in code.co_names else None
        yield
        for stream, position in _positions().items() if before else ():
            if before and position != before[stream]:
                self.lines[stream].append(line)
