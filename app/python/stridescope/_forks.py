"""Lends this process to the `stridescope` program as its PyTorch worker.

The program starts `stridescope attach` in place of a Python, and that hands us the worker's streams over a socket. We
fork, and the fork serves as any worker does, with this process's objects in it. Where a fork could not run PyTorch, a
thread serves instead.
"""

from __future__ import annotations

import array
import contextlib
import json
import os
import pickle
import select
import signal
import socket
import subprocess
import sys
import threading
import traceback
import warnings
from typing import Any, Callable, Sequence, TypeVar

import torch

from ._gpu import simulated_launches

Result = TypeVar("Result")


def _fork(work: Callable[[], None]) -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about threads, none of which the child needs
        child = os.fork()
    if child:
        return child
    try:
        os.setsid()  # Ctrl+C is for the caller
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM, signal.SIGCHLD):
            signal.signal(number, signal.SIG_DFL)
        sys.settrace(None)
        sys.setprofile(None)
        # OpenMP's threads do not survive a fork, and a parallel op would wait for them for ever.
        torch.set_num_threads(1)
        if launches := simulated_launches():
            launches.listeners.clear()
        work()
    except BaseException:
        os.write(2, traceback.format_exc().encode())
    finally:
        os._exit(0)


def in_fork(work: Callable[[], Result], seconds: float) -> Result | None:
    """None if it raises, crashes or takes too long. What it prints is dropped."""
    reading, writing = os.pipe()

    def answer() -> None:
        nowhere = open(os.devnull, "w")
        for descriptor in (1, 2):
            os.dup2(nowhere.fileno(), descriptor)
        sys.stdout = sys.stderr = nowhere
        import faulthandler

        faulthandler.disable()  # pytest points it at the terminal
        os.write(writing, pickle.dumps(work()))

    child = _fork(answer)
    os.close(writing)
    try:
        with open(reading, "rb") as pipe:
            packed = pipe.read() if select.select([pipe], [], [], seconds)[0] else b""
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    result: Result | None = pickle.loads(packed) if packed else None
    return result


def obstacle_to_forking() -> str:
    """A clause, or an empty text if a fork can run PyTorch."""
    if torch.cuda.is_initialized() and not simulated_launches():
        return "CUDA does not survive a fork"

    def run_backward() -> bool:
        with torch.enable_grad():
            torch.ones((), requires_grad=True, device="cpu").clone().backward()
        return True

    return "" if in_fork(run_backward, 60) else "autograd's threads for the GPU do not survive a fork"


def _serve(stream: int, greeting: bytes, role: str) -> None:
    os.write(stream, greeting)
    with open(stream, "rb", closefd=False) as incoming:
        sources = json.loads(incoming.readline())
    loader: dict[str, Any] = {"__name__": "_stridescope_loader"}
    exec(sources["loader.py"], loader)
    loader["load"](sources, stream, os.dup(stream), role)


class Lender:
    """It listens in `folder`, which only this user may enter."""

    def __init__(self, folder: str, runs_in_place: bool) -> None:
        self._runs_in_place = runs_in_place
        self._children: list[int] = []
        self._threads: list[threading.Thread] = []
        self._folder = os.open(folder, os.O_RDONLY)
        self._address = f"/proc/{os.getpid()}/fd/{self._folder}/socket"  # the folder's own path may be too long
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._listener.bind(self._address)
        self._listener.listen()

    def run(self, words: Sequence[str], folder: str, on_line: Callable[[str], None]) -> tuple[bytes, bool]:
        """Runs the program, and gives each line of its errors to `on_line`. Returns its output, and whether Ctrl+C cut
        it short. A second Ctrl+C raises."""
        environment = {**os.environ, "STRIDESCOPE_CALLER": self._address}
        is_interrupted = False
        with open(os.path.join(folder, "output"), "w+b") as output:
            with subprocess.Popen(
                words,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                start_new_session=True,
            ) as program:
                try:
                    try:
                        self._follow(program, on_line)
                    except KeyboardInterrupt:
                        is_interrupted = True
                        program.send_signal(signal.SIGINT)
                        self._follow(program, on_line)
                except BaseException:
                    program.kill()
                    raise
            output.seek(0)
            return output.read(), is_interrupted

    def _follow(self, program: subprocess.Popen[bytes], on_line: Callable[[str], None]) -> None:
        assert program.stderr
        errors, unfinished = program.stderr.fileno(), b""
        while True:
            ready = select.select([self._listener.fileno(), errors], [], [])[0]
            if self._listener.fileno() in ready:
                self._accept()
            if errors in ready:
                if not (chunk := os.read(errors, 1 << 16)):
                    return
                *lines, unfinished = (unfinished + chunk).split(b"\n")
                for line in lines:
                    on_line(line.decode(errors="replace"))

    def _accept(self) -> None:
        connection = self._listener.accept()[0]
        descriptors = array.array("i")
        greeting, attached, _, _ = connection.recvmsg(1 << 10, socket.CMSG_SPACE(2 * descriptors.itemsize))
        descriptors.frombytes(attached[0][2] if attached else b"")
        if len(descriptors) != 2:  # it was stopped before it could send them
            connection.close()
            return
        stream, errors = descriptors

        def release() -> None:
            connection.close()
            os.close(stream)
            os.close(errors)

        def serve_in_fork() -> None:
            os.dup2(errors, 1)
            os.dup2(errors, 2)
            _serve(stream, greeting, "fork")

        def serve_in_place() -> None:
            try:
                _serve(stream, greeting, "thread")
            finally:
                release()

        if self._runs_in_place:
            self._threads.append(threading.Thread(target=serve_in_place, daemon=True))
            self._threads[-1].start()
        else:
            self._children.append(_fork(serve_in_fork))
            release()

    def close(self) -> None:
        self._listener.close()
        os.close(self._folder)
        for child in self._children:
            with contextlib.suppress(ChildProcessError):  # the caller may collect all children itself
                os.waitpid(child, 0)
        for thread in self._threads:
            thread.join()
