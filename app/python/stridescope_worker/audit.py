"""What the parts of an audit share: its log, where a call is, and making a repetition that nothing else notices."""

from __future__ import annotations

import contextlib
from typing import Any, Callable, ContextManager, Iterator, Sequence

from .audit_log import AuditLog, Results
from .audit_operands import Operands
from .gpu_launches import simulated_launches
from .shared import Place, RunningModules, source_of
from .source import Source
from .tensors import tensors_in
from .wire import Fields


def named_results(value: object) -> Results:
    tensors = list(tensors_in(value))
    return {"its result": tensors[0]} if len(tensors) == 1 else {f"result {i}": each for i, each in enumerate(tensors)}


def where(place: Place) -> str:
    return f"{'the backward of ' * place.is_backward}{place.op} on line {place.line}"


def random_order(place: Place) -> str:
    return f"{where(place)} differs on contiguous copies, but it draws random numbers, perhaps in stride order"


def describe(function: Any, operands: Operands, gradients: Operands | None = None, roots: Sequence[str] = ()) -> Fields:
    """The fields of a RepeatedCall that say how to make it again."""
    described = [each.described(gradients is not None) for each in operands.all]
    described += [each.described(False) for each in gradients.all] if gradients else []
    fields: Fields = {"operands": described, "terms": operands.terms()}
    with contextlib.suppress(TypeError):  # an argument cannot be written as Python
        if source := source_of(function):
            statements = f"result = {source.expression}({operands.text()})\n"
            if gradients:
                statements += f"torch.autograd.backward([{', '.join(roots)}], [{gradients.text()}])\n"
            fields.update(imports=source.imports, statements=statements, calls_registered_op=source.is_registered_op)
    return fields


class Audit:
    """`unwatched` keeps whatever notices calls from noticing the repetitions."""

    def __init__(self, source: Source, unwatched: Callable[[], ContextManager[None]]) -> None:
        self.log = AuditLog()
        self.modules = RunningModules()
        self.is_repeating = False
        self._source = source
        self._unwatched = unwatched

    def place_of(self, op: str, has_node: bool = True) -> Place:
        return self.modules.place_of(op, (self._source.position() or {}).get("line", 0), has_node)

    @contextlib.contextmanager
    def off_the_record(self, place: Place) -> Iterator[None]:
        """An exception inside it is noted as unchecked, and the script goes on."""
        launches = simulated_launches()
        was_repeating, self.is_repeating = self.is_repeating, True
        if launches:
            launches.count_reads(False)  # of outputs that are still unwritten
        try:
            with self._unwatched():
                yield
        except Exception as error:
            reason = f"{type(error).__name__}: {error}".partition("\n")[0]
            self.log.note_unchecked(f"{where(place)} could not be repeated ({reason:.200})")
        finally:
            self.is_repeating = was_repeating
            if launches:
                launches.count_reads(True)
