"""A forked process that waits, warmed, for one script. Only these run ops: libgomp and CUDA do not survive a fork."""

from __future__ import annotations

import contextlib
import ctypes
import faulthandler
import io
import os
import re
import signal
import socket
import sys
import traceback
from typing import Protocol

import torch

from . import gpu_host, wire
from .gpu_demand import set_up_gpu
from .gpu_launches import simulated_launches
from .reaper import Reaper
from .script_run import ScriptRun
from .script_subject import ScriptSubject
from .trials import Trials
from .user_files import UserFiles
from .wire import Channel, Frame

WARM_UP = "import torch\nx = torch.randn(2, 3).t().requires_grad_()\ny = (x.t() @ x * 2 + 1).sum()\nrepr(x)\n"


def _warm_up(is_traced: bool, has_simulated_gpu: bool) -> None:
    """A fresh child copies each page that it first writes to, which takes longer than a small script."""
    if has_simulated_gpu:
        try:
            if not gpu_host.package().is_built():
                return  # only a request can show a build, and keep it off the clock
            gpu_host.package().install()
        except (NotImplementedError, OSError):
            return  # the request meets the same error, and reports it
    # With a GPU, autograd's first pass wakes the driver and starts a thread, after which no fork can run a pass.
    script = WARM_UP if torch.version.cuda or torch.version.hip else WARM_UP + "y.backward()\n"
    fields: wire.Fields = dict.fromkeys(("overrides", "handed_values", "implied_imports", "preloadable"), ())
    fields.update(dict.fromkeys(("allows_native", "dense", "float64", "is_survey", "times_last_statement"), False))
    fields.update(script=script, python=script, path="", device="", seed=0, storages={}, most_changed_values=9)
    search_path = list(sys.path)
    with open(os.devnull, "wb") as nowhere:
        request = Frame({**fields, "recording": wire.HISTORY, "traced": is_traced}, b"")
        ScriptRun(request, Channel(-1, nowhere.fileno())).perform()
    sys.path[:] = search_path
    # That run's watchers would write to its closed channel.
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, UserFiles)]
    if launches := simulated_launches():
        launches.listeners.clear()


def _serve(channel: Channel, output: int, stack: int, is_traced: bool, has_simulated_gpu: bool, has_time: bool) -> None:
    for descriptor in (1, 2):
        os.dup2(output, descriptor)
    # Unbuffered, in C too, so that what is printed just before a crash arrives.
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(io.FileIO(each, "w", False), "utf-8", "replace", write_through=True) for each in (1, 2)
    )
    with contextlib.suppress(ValueError, OSError):
        library = ctypes.CDLL(None)
        library.setbuf(ctypes.c_void_p.in_dll(library, "stdout"), None)
    # If the script uses up the memory, the kernel should pick it and not the user's other programs.
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
    faulthandler.enable(stack)
    faulthandler.register(signal.SIGTERM, stack, chain=True)
    if has_time:
        _warm_up(is_traced, has_simulated_gpu)
    answer_requests(channel)


def answer_requests(channel: Channel) -> None:
    request = channel.receive()
    if request and not set_up_gpu(channel, request.fields):
        channel.receive()  # so that the server reads why before it sees this process end
        return
    if request and request.fields["message"] == "trials":
        trials = Trials(channel, ScriptSubject)
        while request and trials.answer(request):
            request = channel.receive()
    elif request:
        run = ScriptRun(request, channel)
        run.perform()
        while question := channel.receive():
            channel.send(run.tile(question.fields))


class Child(Protocol):
    """The server's end of whatever runs one script."""

    has_simulated_gpu: bool
    channel: Channel
    output: int  # from which what it prints can be read
    wait_status: int | None

    def has_ended(self) -> bool: ...

    def last_lines(self, filename: str) -> list[int]:
        """Where in the script it was when it died, innermost first."""

    def interrupt(self) -> None: ...

    def dismiss(self, waits: bool = False) -> None:
        """With whatever the script has started."""


class ForkedChild:
    def __init__(self, reaper: Reaper, is_traced: bool, has_simulated_gpu: bool, has_time: bool) -> None:
        self.has_simulated_gpu = has_simulated_gpu
        own, theirs = (end.detach() for end in socket.socketpair())
        self.output, output = os.pipe()
        self._stack, stack = os.pipe()
        self._reaper = reaper
        self.process = os.fork()
        if self.process == 0:
            try:
                os.setsid()
                for descriptor in reaper.parents_descriptors | {own, self.output, self._stack}:
                    os.close(descriptor)
                _serve(Channel(theirs, theirs), output, stack, is_traced, has_simulated_gpu, has_time)
                os._exit(0)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        for descriptor in (theirs, output, stack):
            os.close(descriptor)
        os.set_blocking(self.output, False)
        os.set_blocking(self._stack, False)
        self.channel = Channel(own, own)
        self.wait_status: int | None = None
        reaper.adopt(self.process, {own, self.output, self._stack})

    def has_ended(self) -> bool:
        if self.wait_status is None and (waited := os.waitpid(self.process, os.WNOHANG))[0]:
            self.wait_status = waited[1]
        return self.wait_status is not None

    def last_lines(self, filename: str) -> list[int]:
        try:
            dump = os.read(self._stack, 1 << 16).decode(errors="replace")
        except BlockingIOError:
            return []
        # The dump escapes what is not ASCII, and cuts long names.
        escaped = filename.encode("ascii", "backslashreplace").decode()[:100]
        return [int(line) for line in re.findall(rf'File "{re.escape(escaped)}[^"]*", line (\d+)', dump)]

    def interrupt(self) -> None:
        os.kill(self.process, signal.SIGTERM)  # on which it writes out its stack

    def dismiss(self, waits: bool = False) -> None:
        self._reaper.kill(self.process, {self.channel.incoming, self.output, self._stack})
        if waits:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(self.process, 0)
