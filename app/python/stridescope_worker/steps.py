"""Sends the steps of a traced run, each before it happens."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import threading
from typing import Any, Callable, Iterator, Sequence

import torch

from . import wire
from .aten_facts import ALLOCATES, AtenFacts
from .module_names import is_setting_up
from .non_finite import NonFiniteWatch, Reads
from .source import Source
from .tensors import MOST_INLINE_VALUES, Describer, has_storage, is_plain, is_readable, tensors_in, values_of
from .wire import Channel, Fields

MOST_STEPS = int(_limit) if (_limit := os.environ.get("STRIDESCOPE_TRACE_LIMIT", "")).isdecimal() else 100_000
MOST_VALUES_IN_ALL = 64 << 20
SAMPLE_BITS = 10


@contextlib.contextmanager
def unobserved() -> Iterator[None]:
    with torch._C._DisableTorchDispatch(), torch._C.DisableTorchFunction(), torch._C._DisableFuncTorch():
        yield


@dataclasses.dataclass
class Step:
    op: str
    inputs: Any
    position: Fields
    span: Fields
    phase: int
    is_outer: bool
    extra: Fields
    number: int = -1
    is_sent: bool = False
    reads: Reads | None = None  # only for a step that is blamed for a NaN that it makes
    computes: bool = False  # as opposed to only viewing or allocating
    written: list[torch.Tensor] = dataclasses.field(default_factory=list)


class _OpenSteps(threading.local):
    def __init__(self) -> None:
        self.steps: list[Step] = []


class Steps:
    """Each thread nests its own steps. One lock keeps their numbers in the order in which they are sent."""

    def __init__(self, channel: Channel, source: Source, describer: Describer, recording: int) -> None:
        self._open = _OpenSteps()
        self._numbering = threading.RLock()
        self.statement: Fields = {}
        self.describer = describer
        self.failed: tuple[str, int] = ("", -1)
        self.current_frame: Callable[[], int] = lambda: -1  # which it sends, if that has not been done
        self.catch_up: Callable[[], None] = lambda: None  # adds the steps that native code has taken meanwhile
        self._channel = channel
        self._source = source
        self.count = 0
        self._values_left = MOST_VALUES_IN_ALL if recording >= wire.HISTORY else 0
        self.non_finite = NonFiniteWatch(channel, describer, is_on=recording >= wire.VALUES)

    @property
    def open(self) -> list[Step]:
        return self._open.steps

    def begin(self, op: str, inputs: object, span: Fields | None = None, **extra: object) -> Step:
        """Nothing is sent until `announce`, because many calls turn out to run no op. A `span` makes it a node."""
        self.catch_up()
        parent = self.open[-1] if self.open else None
        position = self._source.position() or (parent.position if parent else self.statement)
        if span:
            step = Step(op, inputs, position, span, wire.BACKWARD, True, extra, computes=True)
        elif parent and parent.position == position:
            step = Step(op, inputs, position, parent.span, parent.phase, False, extra)
        else:
            step = Step(op, inputs, position, position, parent.phase if parent else wire.FORWARD, True, extra)
        self.open.append(step)
        return step

    def announce(self) -> None:
        parent = -1
        for step in self.open:
            with self._numbering:
                if not step.is_sent and self.count < MOST_STEPS:
                    self._send(step, parent)
            step.is_sent = True
            parent = step.number
        self._channel.send()

    def _send(self, step: Step, parent: int) -> None:
        step.number = self.count
        self.count += 1
        with unobserved():
            inputs = [self.describer.describe(tensor) for tensor in tensors_in(step.inputs)]
            if step.is_outer and self.non_finite.is_on:
                name = f"the backward of {step.op}" if "node" in step.extra else step.op
                step.reads = self.non_finite.begin(name, step.span["line"], step.number, step.inputs)
                if step.computes:  # its code may read its inputs without an op
                    self.non_finite.note_reads([step.reads], step.inputs)
        fields = dict(op=step.op, parent=parent, phase=step.phase, span=step.span, inputs=inputs, **step.extra)
        fields["leaves_unwritten"] = step.op in ALLOCATES
        fields.update(self._call_fields(step.span))
        if "options" not in fields and "node" not in fields:
            fields["options"] = _options(*step.inputs)
            fields["integers"] = _integers(*step.inputs)
        self._channel.post(wire.encode("step", step=fields))
        if self.count == MOST_STEPS:
            message = f"recording ends here, at the limit on a trace, {MOST_STEPS} steps (STRIDESCOPE_TRACE_LIMIT)"
            self._channel.post(wire.finding("limit", wire.NOTE, message, step.span["line"]))

    def _call_fields(self, span: Fields) -> Fields:
        place: Fields = {key: span[key] for key in ("file", "file_line") if key in span}
        return {"frame": self.current_frame(), "is_set_up": is_setting_up(), **place}

    def bind(self, name: str, tensor: torch.Tensor) -> None:
        if self.count < MOST_STEPS:
            with unobserved():
                self.non_finite.check_if_loaded(tensor, name, self.statement["line"])

    def before_aten_op(self, facts: AtenFacts, args: Sequence[object], kwargs: Fields) -> None:
        """The innermost open step is the op, or the call that stands for it."""
        if self.open[-1].number < 0:
            return
        with unobserved():
            if written := facts.written_among(args, kwargs):
                self.open[-1].written += written
                storages = {_storage_key(tensor) for tensor in written}
                for step in self.open[:-1]:
                    known = {id(tensor) for tensor in step.written}
                    unknown = (tensor for tensor in tensors_in(step.inputs) if id(tensor) not in known)
                    step.written += [tensor for tensor in unknown if _storage_key(tensor) in storages]
            if facts.computes:
                for step in self.open:
                    step.computes = True
                self.non_finite.note_reads([step.reads for step in self.open if step.reads], (args, kwargs))

    def note_made(self, outputs: object) -> None:
        if self.count < MOST_STEPS:
            with unobserved():
                self.non_finite.note_made(outputs)

    def end(self, step: Step, outputs: object, **extra: object) -> None:
        self.catch_up()
        self._close_above(step)
        if step.number < 0:
            return
        with unobserved():
            tensors = list(tensors_in(outputs))
            described = [self.describer.describe(tensor, "", self._room_for(step, tensor)) for tensor in tensors]
            if step.is_outer and tensors and (sample := self._sample_of(tensors[0])):
                extra["sample"] = sample
            if step.written:
                extra["written"] = [self.describer.describe(tensor) for tensor in step.written]
            if step.reads and step.computes:
                self.non_finite.check_outputs(step.reads, tensors)
        self._channel.post(wire.encode("step_end", step=step.number, outputs=described, **extra))

    def has_room(self) -> bool:
        return self.count < MOST_STEPS - 1

    def takes_values(self, count: int) -> bool:
        """Whether the values of so many elements may still be sent."""
        fits = count <= min(self._values_left, MOST_INLINE_VALUES)
        self._values_left -= count if fits else 0
        return fits and self._values_left > 0

    def add_finished(self, op: str, span: Fields, inputs: list[Fields], outputs: list[Fields], **extra: object) -> None:
        """For an operation that PyTorch has no part in, with its operands already described."""
        if self.open:
            self.announce()
        parent = self.open[-1] if self.open else None
        fields = dict(op=op, span=span, inputs=inputs, parent=parent.number if parent else -1)
        with self._numbering:
            if self.has_room():
                fields.update(self._call_fields(span))
                self._channel.post(
                    wire.encode("step", step={**fields, "phase": parent.phase if parent else wire.FORWARD})
                )
                self._channel.send(wire.encode("step_end", step=self.count, outputs=outputs, **extra))
                self.count += 1

    def fail(self, step: Step, error: BaseException) -> None:
        self.announce()
        if self.failed[0] != repr(error):
            self.failed = (repr(error), self.open[-1].number)
        self._close_above(step)
        self._abandon(step)

    def _close_above(self, step: Step) -> None:
        """A node that raises runs no hook that would close it."""
        while self.open and (inner := self.open.pop()) is not step:
            self._abandon(inner)

    def _abandon(self, step: Step) -> None:
        if step.number >= 0:
            self._channel.post(wire.encode("step_end", step=step.number, has_finished=False))

    def _sample_of(self, tensor: torch.Tensor) -> wire.Values | None:
        """Of a large result, as `sampleOf` in core/record/run.h takes it."""
        is_large = is_plain(tensor) and tensor.numel() > MOST_INLINE_VALUES and tensor.is_floating_point()
        if not is_large or self._values_left <= 0 or not is_readable(tensor):
            return None
        kept = 1 << (SAMPLE_BITS // sum(size > 1 for size in tensor.shape))
        sample = tensor.detach()[tuple(slice(None, None, -(-size // kept)) for size in tensor.shape)]
        self._values_left -= sample.numel()
        return values_of(sample)

    def _room_for(self, step: Step, tensor: torch.Tensor) -> int:
        if not step.is_outer or not is_plain(tensor) or tensor.numel() > min(self._values_left, MOST_INLINE_VALUES):
            return -1
        self._values_left -= tensor.numel()
        return MOST_INLINE_VALUES if self._values_left > 0 else -1


def _storage_key(tensor: torch.Tensor) -> int:
    return int(tensor.untyped_storage()._cdata) if has_storage(tensor) else id(tensor)


def _integers(args: Sequence[object], kwargs: Fields) -> list[int]:
    """The arguments that are integers, or lists of no more integers than a tensor has dimensions."""
    found: list[int] = []
    for value in (*args, *kwargs.values()):
        items = value if isinstance(value, (tuple, list)) and len(value) <= 64 else (value,)
        found += [item for item in items if type(item) is int and abs(item) < 1 << 63]
    return found


def _options(args: Sequence[object], kwargs: Fields) -> str:
    """The arguments that are not tensors."""
    simple = (int, float, str, tuple, list, slice, torch.dtype, torch.memory_format)
    return ", ".join(
        f"{name}{value!r:.60}"
        for name, value in [*(("", value) for value in args), *((f"{k}=", value) for k, value in kwargs.items())]
        if isinstance(value, simple) and next(tensors_in(value), None) is None and name != "pin_memory="
    )
