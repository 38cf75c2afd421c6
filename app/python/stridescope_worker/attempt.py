"""Passes one child's run on to the program, and notes how it ends."""

from __future__ import annotations

import codecs
import os
import select
import signal
import time

from . import wire
from .child import Child
from .source import Source
from .wire import Channel, Fields, Frame

MOST_PRINTED_BYTES = 1 << 20
# What the script has started may hold its pipes open, so their end does not tell that it has died.
DEATH_CHECK_SECONDS = 0.1


class Attempt:
    def __init__(self, child: Child, program: Channel, request: Frame, **changes: object) -> None:
        self.finished: Frame | None = None
        self.status = wire.OK
        self.failure: Fields | None = None
        self.is_stopped = False
        self.statements: list[Fields] = []
        self.seconds_before_last_statement = 0.0
        self.storages: dict[str, int] = {}
        self.files: list[str] = []
        self.steps: list[Fields] = []
        self.launch_findings: list[Fields] = []
        self.launch_steps: dict[tuple[int, str], int] = {}  # by the launch's number and its kernel
        self.first_step_of_statement = 0
        self.open_step = -1
        self.gpu_demand: Fields | None = None
        self._child = child
        self._program = program
        self._fields = {**request.fields, **changes}
        self._printed = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._start = time.monotonic()
        self._build_start: float | None = None
        child.channel.send(request.amended(**changes))

    def follow(self, seconds: float) -> Attempt:
        child = self._child
        sources = [self._program.incoming, child.channel.incoming, child.output]
        while not self.finished and self.status == wire.OK and not self._is_to_start_again():
            left = self._start + seconds - (self._build_start or time.monotonic())
            ready = select.select(sources, [], [], min(max(left, 0), DEATH_CHECK_SECONDS))[0]
            if child.output in ready and not self._pass_output():
                sources.remove(child.output)
            if self._program.incoming in ready:
                self._program.read_some()
            if child.channel.incoming in ready:
                child.channel.read_some()
                while frame := child.channel.take():
                    self._take(frame)
                if not child.channel.is_open:
                    sources.remove(child.channel.incoming)
                    self._await_end(DEATH_CHECK_SECONDS)
            elif child.has_ended():
                self._fail(wire.CRASH, *cause_of_death(child.wait_status or 0))
            # During a run, the program says nothing but "stop".
            self.is_stopped = not self.finished and (not self._program.is_open or self._program.take() is not None)
            if not self.finished and self.status == wire.OK and (self.is_stopped or left <= 0):
                self._interrupt("the run was stopped" + ("" if self.is_stopped else f" after {seconds:g} s"))
            self._program.send()
        self._pass_output()
        return self

    def _is_to_start_again(self) -> bool:
        return bool(self.gpu_demand and self.gpu_demand["restarts"] and not self.is_stopped)

    def _await_end(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self.finished and not self._child.has_ended() and time.monotonic() < deadline:
            time.sleep(0.001)

    def _interrupt(self, message: str) -> None:
        if not self._child.has_ended():
            self._child.interrupt()
        self._await_end(DEATH_CHECK_SECONDS)
        self._fail(wire.TIMEOUT, "Timeout", message)

    def _fail(self, status: int, kind: str, message: str) -> None:
        source = Source(self._fields["script"], self._fields["python"], self._fields["path"])
        statement = self.statements[-1] if self.statements else {}
        spans = [source.span(line) for line in self._child.last_lines(source.filename)] or [statement]
        self.status = status
        self.failure = dict(type=kind, message=message, statement=statement, span=spans[0], callers=spans[1:])

    def _take(self, frame: Frame) -> None:
        fields = frame.fields
        kind = fields["message"]
        if kind == "finished":
            self.finished, self.status, self.failure = frame, fields["status"], fields.get("failure")
            self.open_step = fields["failed_step"]
            return
        if kind == "storages":
            self.storages.update(fields["numbers"])
            return
        if kind == "launch_finding":
            self.launch_findings.append(fields)
            return
        if kind == "launch_step":
            self.launch_steps[fields["launch"], fields["kernel"]] = fields["step"]
            return
        if kind == "gpu_demand":
            self.gpu_demand = {**fields, "line": self.statements[-1]["line"] if self.statements else 1}
            return
        if kind == "statement":
            self.statements.append(fields["span"])
            self.seconds_before_last_statement = time.monotonic() - self._start
            self.first_step_of_statement = len(self.steps)
        elif kind == "building":  # the clock stands still meanwhile
            self._start += time.monotonic() - (self._build_start or time.monotonic())
            self._build_start = time.monotonic() if fields["what"] else None
        elif kind == "file":
            self.files.append(fields["file"]["path"])
        elif kind == "step":
            self.open_step = len(self.steps)
            self.steps.append({key: fields["step"][key] for key in ("op", "parent", "span")})
        elif kind == "step_end":
            self.open_step = self.steps[fields["step"]]["parent"]
        self._program.post(frame.raw)

    def _pass_output(self) -> bool:
        """False at its end."""
        try:
            chunk = os.read(self._child.output, 1 << 20)
        except BlockingIOError:
            return True
        room = MOST_PRINTED_BYTES - self._printed
        self._printed += len(chunk)
        if chunk and room > 0 and not self._fields["traced"]:
            self._program.post(wire.encode("output", text=self._decoder.decode(chunk[:room])))
            if len(chunk) >= room:
                message = f"the output is cut here, after {MOST_PRINTED_BYTES} bytes"
                line = self.statements[-1]["line"] if self.statements else 1
                self._program.post(wire.finding("limit", wire.NOTE, message, line))
        return bool(chunk)


def cause_of_death(status: int) -> tuple[str, str]:
    if not os.WIFSIGNALED(status):
        return "Exit", f"Python exited with status {os.WEXITSTATUS(status)}"
    number = os.WTERMSIG(status)
    if number == signal.SIGKILL:
        return "SIGKILL", "Python was killed, perhaps for want of memory"
    name = next((each.name for each in signal.Signals if each == number), str(number))
    return name, f"Python died ({signal.strsignal(number)})"
