"""Passes trials to one child after another, and their results back. The program keeps the time."""

from __future__ import annotations

import contextlib
import os
import select
from typing import Callable

from . import wire
from .attempt import DEATH_CHECK_SECONDS, cause_of_death
from .child import Child
from .wire import Channel, Fields, Frame


class TrialRelay:
    def __init__(self, program: Channel, new_child: Callable[[], Child]) -> None:
        self._program = program
        self._new_child = new_child
        self._child: Child | None = None
        self._prepared_for: object = None
        self._modules: list[str] = []
        self.gpu_demand: Fields | None = None

    def relay(self, request: Frame, gpu: Fields) -> list[str]:
        """Returns the modules that the child has had to import. There is no last answer if it must start again."""
        fields = request.fields
        self.gpu_demand = None
        setting = (
            fields["script"]["prelude"],
            fields["script"]["path"],
            fields["script"]["allows_native"],
            fields["device"],
            gpu["has_simulated_gpu"],
            gpu["may_switch_gpu"],
        )
        if fields["is_fresh"] or setting != self._prepared_for:
            self.dismiss()
        self._child = child = self._child or self._new_child()
        self._prepared_for = setting
        child.channel.send(request.amended(**gpu))
        if ending := self._follow(child):
            self.dismiss()
            self._program.send(wire.encode("finished", **ending))
        return self._modules

    def dismiss(self) -> None:
        if self._child:
            self._child.dismiss()
        self._child = None

    def _follow(self, child: Child) -> Fields | None:
        """Returns how the child ended, unless it has answered every trial."""
        sources = [self._program.incoming, child.channel.incoming, child.output]
        while True:
            ready = select.select(sources, [], [], DEATH_CHECK_SECONDS if child.channel.is_open else 0.001)[0]
            with contextlib.suppress(BlockingIOError):
                if child.output in ready and not os.read(child.output, 1 << 20):
                    sources.remove(child.output)
            if child.channel.incoming in ready:
                child.channel.read_some()
                while frame := child.channel.take():
                    if frame.fields["message"] == "finished":
                        return {key: value for key, value in frame.fields.items() if key != "message"}
                    if frame.fields["message"] == "gpu_demand":
                        self.gpu_demand = frame.fields
                        if frame.fields["restarts"]:
                            self.dismiss()
                            return None
                        continue
                    self._program.send(frame.raw)
                    if frame.fields.get("is_last"):
                        self._modules = frame.fields["modules"]
                        return None
                if not child.channel.is_open:
                    sources.remove(child.channel.incoming)
            elif child.has_ended():
                kind, message = cause_of_death(child.wait_status or 0)
                return {"status": wire.CRASH, "failure": {"type": kind, "message": message}}
            if self._program.incoming in ready:
                self._program.read_some()
            # Meanwhile, the program says nothing but "stop".
            if not self._program.is_open or self._program.take():
                return {"status": wire.TIMEOUT, "failure": {"type": "Timeout", "message": "the run was stopped"}}
