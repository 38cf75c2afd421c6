"""The process that has imported torch. It runs no op itself, and hands each request to children."""

from __future__ import annotations

import contextlib
import select
import sys
from typing import Callable

import torch

from . import gpu_host, wire
from .attempt import Attempt
from .child import Child
from .gpu_choice import GpuChoice
from .lazy_imports import PRELOADABLE, preload
from .reconcile import disagreement, failure_with_step, launch_findings
from .trial_relay import TrialRelay
from .wire import Channel, Fields, Frame

IDLE_SECONDS = 0.005
LEAST_TRACING_SECONDS = 2.0


def _configures_triton(request: Frame) -> bool:
    """Triton reads its variables as it is imported, and torch._dynamo imports it."""
    fields = request.fields
    return "TRITON_" in (fields["script"]["prelude"] if fields["message"] == "trials" else fields["python"])


class Server:
    """`new_child` is told whether the child will trace, whether it has the simulated GPU, and whether it has time to
    warm up."""

    def __init__(
        self, program: Channel, new_child: Callable[[bool, bool, bool], Child], prepares_children: bool
    ) -> None:
        self._program = program
        self._new_child = new_child
        self._prepared_kinds = (False, True) if prepares_children else ()
        self._ready: dict[bool, Child] = {}  # by whether it is warmed for tracing
        self._last_shown: Child | None = None
        self._kept: Child | None = None
        self._has_imported_triton = False
        self._has_preloaded_gpu = False
        self._gpu = GpuChoice()
        self._trials = TrialRelay(program, lambda: self._take_child(is_traced=False))

    def serve(self) -> None:
        self._program.send(wire.encode("ready", version=wire.VERSION))
        while frame := self._next_message():
            kind = frame.fields["message"]
            if kind in ("run", "trials") and self._has_imported_triton and _configures_triton(frame):
                self._program.send(wire.encode("stale"))
            elif kind == "run":
                self._run(frame)
            elif kind == "trials":
                self._run_trials(frame)
            elif kind == "keep" and self._last_shown:
                if self._kept:
                    self._kept.dismiss()
                self._kept, self._last_shown = self._last_shown, None
            elif kind == "tile_request":
                self._program.send(self._tile(frame))
        self._trials.dismiss()

    def _next_message(self) -> Frame | None:
        while (frame := self._program.take()) is None and self._program.is_open:
            missing = [is_traced for is_traced in self._prepared_kinds if is_traced not in self._ready]
            if select.select([self._program.incoming], [], [], IDLE_SECONDS if missing else None)[0]:
                self._program.read_some()
            else:
                self._ready[missing[0]] = self._new_child(missing[0], self._gpu.is_on, True)
        return frame

    def _take_child(self, is_traced: bool) -> Child:
        child = self._ready.pop(is_traced, None)
        if child and not child.has_ended() and child.has_simulated_gpu == self._gpu.is_on:
            return child
        if child:
            child.dismiss()
        return self._new_child(is_traced, self._gpu.is_on, False)

    def _run_trials(self, request: Frame) -> None:
        modules = self._trials.relay(request, self._gpu.begin(request.fields))
        if self._take_demand(self._trials.gpu_demand):
            self._program.send(wire.encode("stale", keeps_worker=True))
        elif not _configures_triton(request):
            self._preload(modules)

    def _take_demand(self, demand: Fields | None) -> bool:
        """Whether the script has to start again."""
        if demand and demand["may_preload"] and not demand["refusal"] and not self._has_preloaded_gpu:
            self._has_preloaded_gpu = True
            with contextlib.suppress(Exception):  # a child will meet the same error, and report it
                gpu_host.package().preload()
            self._has_imported_triton |= "triton" in sys.modules
            self._dismiss_ready()
        return self._gpu.take(demand)

    def _run(self, request: Frame) -> None:
        fields = request.fields
        gpu = self._gpu.begin(fields)
        child = self._take_child(is_traced=False)
        plain = Attempt(child, self._program, request, traced=False, preloadable=PRELOADABLE, **gpu)
        plain.follow(fields["time_limit"])
        has_run = plain.statements and plain.status != wire.TIMEOUT
        starts_again = self._take_demand(plain.gpu_demand) or (has_run and self._gpu.forget_if_unused())
        if starts_again and not plain.is_stopped:
            child.dismiss()
            self._program.send(wire.encode("stale", keeps_worker=True))
            return
        is_traced = fields["recording"] >= wire.TRACE and not fields["is_survey"] and not plain.is_stopped
        if not plain.finished or not fields["is_shown"]:
            # It may only have been stopped, and still be at work. The traced run needs its memory on the GPU.
            child.dismiss(waits=is_traced and bool(plain.finished and plain.finished.fields["places"]))
        places = plain.finished.fields["places"] if plain.finished else [fields["device"]] * bool(fields["device"])
        if self._gpu.is_on and plain.statements:
            places = ["the simulated GPU"]
        description = f"PyTorch {torch.__version__}" + (f" on {' and '.join(places)}" if places else "")
        self._program.post(wire.encode("device", description=description))
        if plain.statements:
            self._program.post(self._gpu.finding(plain.status))
        if plain.finished and not _configures_triton(request):
            self._preload(plain.finished.fields["modules"])
        failure, traced = plain.failure, None
        spent = []
        if is_traced and plain.statements:
            spent.append(self._take_child(is_traced=True))
            traced = self._trace(spent[-1], request, plain, {**gpu, "may_switch_gpu": False})
            failure = failure_with_step(plain, traced)
            self._program.post(disagreement(plain, traced))
        self._program.post(launch_findings(plain, traced))
        ending = dict(status=plain.status, failure=failure, sees_inside_ops=False, digest=None)
        self._program.send(plain.finished.amended(**ending) if plain.finished else wire.encode("finished", **ending))
        if fields["is_shown"]:
            spent += [self._last_shown] if self._last_shown else []
            self._last_shown = child if plain.finished else None
        for each in spent:
            each.dismiss()

    def _trace(self, child: Child, request: Frame, plain: Attempt, gpu: Fields) -> Attempt:
        seconds = request.fields["time_limit"]
        if plain.status == wire.TIMEOUT:  # long enough to reach the statement that hangs, and to see it start
            seconds = min(seconds, LEAST_TRACING_SECONDS + 3 * plain.seconds_before_last_statement)
        known = dict(storages=plain.storages, statement_count=len(plain.statements), preloadable=[], **gpu)
        return Attempt(child, self._program, request, traced=True, files=plain.files, **known).follow(seconds)

    def _preload(self, modules: list[str]) -> None:
        imported = [name for name in modules if name not in sys.modules and preload(name)]
        if imported:
            self._has_imported_triton |= "triton" in sys.modules
            self._dismiss_ready()

    def _dismiss_ready(self) -> None:
        """They were forked before an import that the next children should inherit."""
        while self._ready:
            self._ready.popitem()[1].dismiss()

    def _tile(self, request: Frame) -> bytes:
        child = self._kept or self._last_shown
        if child:
            child.channel.send(request.raw)
        answer = child.channel.receive() if child else None
        return answer.raw if answer else wire.encode("tile")
