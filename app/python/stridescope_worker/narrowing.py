"""Finds the op of one module that breaks in a narrower float type, for a reproducer of only that op.

The script runs in its wider type. Each op of the module is repeated on operands that are cast to the narrow one. If
that is far off, the operands are cut down to the part that still is, since a script can list only a few values.
"""

from __future__ import annotations

import contextlib
import math
from typing import Any, Callable, Iterator, Sequence

import torch

from .aten_facts import facts_of
from .audit import Audit, describe, named_results
from .audit_log import Results, largest_error
from .audit_operands import Operands, contiguous_copy
from .modes import DispatchMode
from .shared import Place, parameter_names
from .source import Source
from .tensors import tensors_in
from .wire import Fields

#: As a share of the result's largest magnitude. A smaller error could not be told from rounding by one tolerance.
LEAST_ERROR = 0.1

Tensors = Sequence[torch.Tensor]


def _halves(tensors: Tensors) -> Iterator[Tensors]:
    """Dimensions of one size may have to be cut together: all of them, or those that broadcasting aligns."""
    lengths = {(each.size(dim), dim) for each in tensors for dim in range(-each.dim(), 0) if each.size(dim) > 1}
    for size, aligned in sorted(lengths, reverse=True):
        for cuts_all in (False, True):
            for start, length in ((0, size // 2), (size // 2, size - size // 2)):
                halves = list(tensors)
                for at, each in enumerate(tensors):
                    for dim in range(-each.dim(), 0):
                        if each.size(dim) == size and (cuts_all or dim == aligned):
                            halves[at] = halves[at].narrow(dim, start, length)
                yield halves


def _cut_down(tensors: Tensors, is_far_off: Callable[[Tensors], bool]) -> Tensors:
    while smaller := next(filter(is_far_off, _halves(tensors)), None):
        tensors = smaller
    return tensors


class NarrowedOps(DispatchMode):
    def __init__(self, source: Source, module: str, dtype: torch.dtype) -> None:
        super().__init__()
        self._module, self._dtype = module, dtype
        self._audit = Audit(source, contextlib.nullcontext)
        self._reported: set[Place] = set()
        self.log = self._audit.log

    def __torch_dispatch__(self, func: Any, types: object, args: Any = (), kwargs: Fields | None = None) -> object:
        kwargs = kwargs or {}
        with torch._C.DisableTorchFunction():
            facts, place = facts_of(func), self._audit.place_of(func._schema.name.replace("aten::", ""))
            is_steady = facts.computes and not facts.ignores_values
            is_steady = is_steady and torch.Tag.nondeterministic_seeded not in func.tags
            is_wanted = place.module == self._module and place not in self._reported
            if is_steady and is_wanted and any(each.is_floating_point() for each in tensors_in((args, kwargs))):
                with self._audit.off_the_record(place):
                    self._repeat(place, func, Operands(parameter_names(func, len(args)), args, kwargs, None))
            return func(*args, **kwargs)

    def _repeat(self, place: Place, func: Any, operands: Operands) -> None:
        def results(tensors: Tensors, disturbance: int = 0) -> Results:
            args, kwargs = operands.filled([contiguous_copy(each, disturbance, self._dtype) for each in tensors])
            return named_results(func(*args, **kwargs))

        def both_results(tensors: Tensors) -> tuple[Results, Results]:
            expected = results(tensors)
            narrow = results([each.to(self._dtype) if each.is_floating_point() else each for each in tensors])
            pairs = zip(expected, tensors_in(narrow), tensors_in(expected))
            return {name: given.to(wanted.dtype) for name, given, wanted in pairs}, expected

        def error_of(tensors: Tensors) -> float:
            with contextlib.suppress(RuntimeError, IndexError, ValueError):  # the cut does not fit the other arguments
                return largest_error(*both_results(tensors))
            return 0

        error = error_of(operands.copies(0))
        if error < LEAST_ERROR:
            return
        least = error if math.isinf(error) else max(error / 2, LEAST_ERROR)
        cut = _cut_down(operands.copies(0), lambda tensors: error_of(tensors) >= least)
        args, kwargs = operands.filled([contiguous_copy(each) for each in cut])
        small = Operands(parameter_names(func, len(args)), args, kwargs, None)
        self._reported.add(place)
        self.log.compare(
            place,
            both_results(cut)[0],
            lambda disturbance: results(cut, disturbance),
            [self._dtype],
            lambda: self._described(func, small),
        )

    def _described(self, func: Any, operands: Operands) -> Fields:
        def narrowed(name: str, tensor: torch.Tensor) -> str:
            return f"{name}.to({self._dtype})" if tensor.is_floating_point() else name

        statements = f"actual = torch.ops.{func}({operands.text(narrowed)})\n"
        statements += f"expected = torch.ops.{func}({operands.text()})\n"
        return {**describe(func, operands), "statements": statements, "calls_registered_op": func.namespace != "aten"}
