"""Compares the results of a call with those of its repetition, and collects the Audit of core/record/audit.h.

Nothing is judged here. A result within a few rounding steps of its repetition is dropped, and of any other the program
gets a sample. core/engine/worker/audit_log.h does the same for the engine.
"""

from __future__ import annotations

import math
from typing import Callable, Dict, Optional, Sequence

import torch

from .large_values import pieces_of
from .shared import Place
from .tensors import DTYPE_NAMES, is_plain, stand_in, values_of
from .wire import Fields

SAMPLED_ELEMENTS = 64
DISTURBED_REPETITIONS = 2
MAX_SUSPECTS = 2000
ERROR_OF_NAN = 1e30

#: By their names in words, such as "its result".
Results = Dict[str, Optional[torch.Tensor]]


def _numbers(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to(torch.float32 if tensor.is_floating_point() and tensor.element_size() <= 4 else torch.float64)


def _gaps(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    gaps = (_numbers(a) - _numbers(b)).abs_()
    if math.isfinite(gaps.sum().item()):
        return gaps
    return gaps.nan_to_num_(ERROR_OF_NAN, ERROR_OF_NAN).masked_fill_((a == b) | (a.isnan() & b.isnan()), 0)


def _magnitudes(tensor: torch.Tensor) -> torch.Tensor:
    return _numbers(tensor).abs().nan_to_num_(0, 0)


def _screen(actual: torch.Tensor, expected: torch.Tensor, precision: torch.dtype) -> tuple[float, bool]:
    """The largest gap as a share of the largest magnitude, and whether every gap is within a few rounding steps."""
    step = torch.finfo(precision).eps
    allowed = 0 if not expected.is_floating_point() else step * (2 if step > 1e-4 else 16)
    flat = expected.reshape(-1)
    typical = _magnitudes(flat[:: (flat.numel() // 4096 + 1) | 1]).median().item()
    gap = magnitude = 0.0
    is_close = True
    for given, wanted in zip(pieces_of(actual), pieces_of(expected)):
        gaps, magnitudes = _gaps(given, wanted), _magnitudes(wanted)
        gap, magnitude = max(gap, gaps.max().item()), max(magnitude, magnitudes.max().item())
        is_close = is_close and bool((gaps <= magnitudes.add_(typical).mul_(allowed)).all())
    return min(gap / max(magnitude, 1e-30), ERROR_OF_NAN), is_close


def _sample(
    actual: torch.Tensor, expected: torch.Tensor, disturbed: Sequence[torch.Tensor], step: float
) -> tuple[list[int], float]:
    """The elements that are furthest off for their sensitivity, and the largest. Also how far the worst is off."""
    tops = [_magnitudes(piece).reshape(-1).max(0) for piece in pieces_of(expected)]
    floor = step * min(max(top.values.item() for top in tops), 1) + 1e-37
    worst: list[tuple[float, int]] = []
    largest, start = (-1.0, 0), 0
    for top, given, wanted, *moved in zip(tops, *map(pieces_of, (actual, expected, *disturbed))):
        noise = _magnitudes(wanted).mul_(step).add_(floor)
        for each in moved:
            noise += _gaps(each, wanted)
        excess = (_gaps(given, wanted) / noise).nan_to_num_(0).reshape(-1).topk(min(SAMPLED_ELEMENTS, wanted.numel()))
        worst += zip(excess.values.tolist(), (excess.indices + start).tolist())
        largest = max(largest, (top.values.item(), start + top.indices.item()))
        start += wanted.numel()
    worst = sorted(worst, reverse=True)[:SAMPLED_ELEMENTS]
    return [*(position for _, position in worst), largest[1]], worst[0][0]


def _comparable(tensor: torch.Tensor | None) -> torch.Tensor | None:
    if tensor is None or tensor.numel() == 0:
        return None
    shown = tensor.detach() if is_plain(tensor) else stand_in(tensor)
    return None if shown.is_meta else shown


def largest_error(actual: Results, expected: Results) -> float:
    """As a share of a result's largest magnitude. It is infinite where only one of the two is finite."""
    errors = [0.0]
    for name in actual:
        given, wanted = _comparable(actual[name]), _comparable(expected[name])
        if given is not None and wanted is not None and wanted.is_floating_point():
            is_finite_alike = torch.equal(given.isfinite(), wanted.isfinite())
            errors.append(_screen(given, wanted, wanted.dtype)[0] if is_finite_alike else math.inf)
    return max(errors)


class AuditLog:
    def __init__(self) -> None:
        self.calls = 0
        self._repeated_calls = 0
        self._unchecked: dict[str, None] = {}
        self._layers: dict[tuple[str, bool], Fields] = {}
        self._suspects: dict[Place, tuple[float, Fields]] = {}

    def fields(self) -> Fields:
        return {
            "calls": self.calls,
            "repeated_calls": self._repeated_calls,
            "unchecked": list(self._unchecked)[:20],
            "layers": list(self._layers.values()),
            "suspects": [fields for _, fields in self._suspects.values()],
        }

    def note_unchecked(self, clause: str) -> None:
        self._unchecked[clause] = None

    def _note_layer(self, place: Place, error: float) -> None:
        known = self._layers.get((place.module, place.is_backward))
        if not known or error > known["error"]:
            self._layers[place.module, place.is_backward] = {**place._asdict(), "error": float(error)}

    def _note_suspect(self, place: Place, excess: float, describe: Callable[[], Fields], result: Fields) -> None:
        if place not in self._suspects and len(self._suspects) >= MAX_SUSPECTS:
            self.note_unchecked(f"results differ at more than {MAX_SUSPECTS} places, and the rest were not judged")
        elif place not in self._suspects or excess > self._suspects[place][0]:
            self._suspects[place] = excess, {**place._asdict(), **describe(), **result}

    def compare(
        self,
        place: Place,
        actual: Results,
        repeat: Callable[[int], Results],
        float_types: Sequence[torch.dtype],
        describe: Callable[[], Fields],
        excuse: str = "",
    ) -> None:
        """`repeat` is given the number of a disturbance, or 0 for none. `describe` gives the call's operands and
        statements. With an `excuse`, a difference proves nothing, and is only noted as unchecked."""
        expected = repeat(0)
        self._repeated_calls += 1
        self._note_layer(place, 0)
        disturbed: list[Results] = []
        for name in actual:
            given, wanted = _comparable(actual[name]), _comparable(expected.get(name))
            if given is None or wanted is None:
                continue
            result: Fields = {"result": name, "sizes": list(given.shape)}
            if given.shape != wanted.shape or given.dtype != wanted.dtype:
                self._note_layer(place, ERROR_OF_NAN)
                self._note_suspect(place, math.inf, describe, result)
                continue
            if torch.equal(given, wanted):
                continue
            known_types = [
                each for each in (*float_types, given.dtype) if each.is_floating_point and each in DTYPE_NAMES
            ]
            precision = max(known_types, key=lambda dtype: torch.finfo(dtype).eps, default=torch.float64)
            error, is_close = _screen(given, wanted, precision)
            if excuse and not is_close:
                self.note_unchecked(excuse)
                return
            self._note_layer(place, error)
            if is_close:
                continue
            disturbed = disturbed or [repeat(number + 1) for number in range(DISTURBED_REPETITIONS)]
            moved = [each for results in disturbed if (each := _comparable(results.get(name))) is not None]
            moved = [each for each in moved if each.shape == wanted.shape]
            positions, excess = _sample(given, wanted, moved, torch.finfo(precision).eps)
            index = torch.tensor(positions, device=given.device)
            picked = [values_of(each.take(index)) for each in (given, wanted, *moved)]
            result.update(precision=DTYPE_NAMES[precision], positions=positions)
            result.update(actual=picked[0], expected=picked[1], disturbed=picked[2:])
            self._note_suspect(place, excess, describe, result)
