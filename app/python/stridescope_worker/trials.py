"""Runs the same code on one set of operands after another, in a child process.

The loop here knows the code under test only as a `Subject`. A script is one kind, in script_subject.py.
"""

from __future__ import annotations

import contextlib
import os
import time
import warnings
from typing import Callable, Iterable, Protocol, Sequence

import torch

from . import kernel_host, lazy_imports, wire
from .autotuning import ForcedConfiguration
from .failures import status_of
from .gpu_launches import simulated_launches
from .gradient_guard import guard_gradients
from .randomness import TrialSeeder
from .tensors import grad_of
from .trial_codec import GRADIENT, NUMBER, STORAGE, VALUE, Operand, TrialReader, counted, packed_output
from .untouched_memory import accesses_only
from .wire import Channel, Fields, Frame, Values

SECONDS_BETWEEN_RESULTS = 0.005
NOTHING_TO_SAY = counted(b"")


class Subject(Protocol):
    #: The position of the statement that is running, or of the last one that ran.
    statement: int

    def prepare(self, script: Fields, device: str) -> None:
        """Before each batch."""

    def run(self, operands: Sequence[torch.Tensor | None], announce: Callable[[int], None] | None) -> None:
        """`announce` is told of each statement before it runs."""

    def take_results(self) -> Iterable[tuple[str, torch.Tensor | float]]:
        """By name, all that left the code in the last run, except the operands themselves."""

    def failure_of(self, error: BaseException) -> Fields: ...


class Trials:
    def __init__(self, channel: Channel, make_subject: Callable[[Callable[[Fields], None]], Subject]) -> None:
        self._channel = channel
        self._subject = make_subject(self._note_finding)
        self._seeder = TrialSeeder()
        self._ending: Fields = {}
        self._process = os.getpid()
        self._launches = None
        if simulated_launches():
            from .trial_launches import TrialLaunches

            self._launches = TrialLaunches(self._note_finding)
        torch.set_num_threads(1)  # each core has a worker of its own
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", RuntimeWarning)  # a KernelWarning is one

    def answer(self, request: Frame) -> bool:
        """False if this process can run no more."""
        fields = request.fields
        script = fields["script"]
        kernel_host.serve(self._channel, script)
        try:
            self._subject.prepare(script, fields["device"])
        except BaseException as error:
            failure = self._subject.failure_of(error)
            self._channel.send(wire.encode("finished", status=status_of(error), failure=failure))
            return True
        guard_gradients(fields["gradient_guard"], self._note_finding)
        self._send([])
        devices = [fields["device"] or device for device in script["devices"]]
        reader = TrialReader(request.values(fields["trials"]).data, devices)
        announce = self._announce if fields["announces_each"] else None
        results: list[bytes] = []
        last_sent = start = time.monotonic()
        is_last = False
        while not is_last:
            results += self._run_trial(script, reader, announce)
            if self._ending.get("failure", {}).get("cause") == "device":  # it is sticky, so this process is spent
                self._send(results)
                self._channel.send(wire.encode("finished", status=wire.OK))
                return False
            now = time.monotonic()
            is_last = not reader.has_more() or now - start > fields["seconds"]
            if is_last or announce or now - last_sent > SECONDS_BETWEEN_RESULTS:
                self._send(results, is_last=is_last, modules=lazy_imports.loaded())
                results, last_sent = [], now
        return True

    def _send(self, results: list[bytes], **fields: object) -> None:
        if os.getpid() != self._process:  # the script has forked, and only one process may answer
            os._exit(0)
        self._channel.send(wire.encode("trial_results", results=Values("uint8", b"".join(results)), **fields))

    def _announce(self, statement: int) -> None:
        self._send([], statement=statement)

    def _note_finding(self, finding: Fields) -> None:
        counts = finding["severity"] == wire.FAULT or finding["kind"] == "mutated-gradient"
        if not counts or "findings" in self._ending:
            return
        self._ending.setdefault("statement", self._subject.statement)
        self._ending["findings"] = [finding]
        if self._launches:
            self._ending["operand"] = self._launches.operand_at(finding.get("storage", 0))

    def _note_failure(self, error: BaseException, statement: int) -> None:
        self._ending.update(status=status_of(error), statement=statement, failure=self._subject.failure_of(error))
        torch.set_grad_enabled(True)

    def _run_trial(self, script: Fields, reader: TrialReader, announce: Callable[[int], None] | None) -> list[bytes]:
        self._ending = {}
        seed, operands, refusal = reader.take()
        outputs = b""
        if refusal:
            self._note_failure(refusal, -1)
        else:
            self._seeder.seed(seed)
            outputs = self._run_subject(script, operands, announce)
        ending = counted(wire.encode("trial_ending", **self._ending)) if self._ending else NOTHING_TO_SAY
        return [counted(outputs), ending]

    def _run_subject(
        self, script: Fields, operands: list[Operand | None], announce: Callable[[int], None] | None
    ) -> bytes:
        tensors = [operand and operand.tensor for operand in operands]
        if self._launches:
            self._launches.trial_begins(script["operands"], tensors)
        try:
            if script["configuration"] < 0 and not script["checks_accesses_only"]:
                self._subject.run(tensors, announce)
            else:
                self._run_with_settings(script, tensors, announce)
        except BaseException as error:
            self._note_failure(error, self._subject.statement)
        outputs = b""
        try:
            if script["checks_accesses_only"]:
                self._subject.take_results()  # only to free them
            else:
                outputs = self._outputs(script, operands)  # reading them finds what a kernel has left unwritten
            if self._launches:
                self._launches.trial_ends()
        except RuntimeError as error:  # a GPU reports a fault late
            if "failure" not in self._ending:
                self._note_failure(error, self._subject.statement)
        if self._launches and self._launches.ignored_dtype:
            self._ending = {}
            self._note_failure(TypeError(self._launches.ignored_dtype), self._subject.statement)
        return outputs

    def _run_with_settings(
        self, script: Fields, operands: list[torch.Tensor | None], announce: Callable[[int], None] | None
    ) -> None:
        forced = ForcedConfiguration(script["configuration"])
        try:
            with forced.applied(), accesses_only() if script["checks_accesses_only"] else contextlib.nullcontext():
                self._subject.run(operands, announce)
        finally:
            self._ending["configurations"] = forced.text()
            self._ending["is_cut_off"] = bool(self._launches and self._launches.is_cut_off)

    def _outputs(self, script: Fields, operands: list[Operand | None]) -> bytes:
        limit = script["max_result_elements"]
        parts: list[bytes] = []
        for name, result in self._subject.take_results():
            if isinstance(result, float):
                parts.append(packed_output(NUMBER, name, torch.tensor(result, dtype=torch.float64), limit))
                continue
            if type(result) is not torch.nn.Parameter:  # whose values are those of an operand, or never change
                parts.append(packed_output(VALUE, name, result, limit))
            if result.requires_grad and (grad := grad_of(result)) is not None:
                parts.append(packed_output(GRADIENT, name, grad, limit))
        for name, operand in zip(script["operands"], operands):
            if operand is None:
                continue
            tensor, is_written = operand.tensor, operand.is_written()
            # Any op in place counts as a version, also one that only changes sizes.
            if is_written or operand.cells is None or tensor._version:
                parts.append(packed_output(VALUE, name, tensor, 1 << 62))
            if tensor.requires_grad and (grad := grad_of(tensor)) is not None:
                parts.append(packed_output(GRADIENT, name, grad, limit))
            if is_written:
                parts.append(packed_output(STORAGE, name, operand.cells, limit))
        return b"".join(parts)
