"""`sweep` and `check`: the one sweep of the `stridescope` program, on a live callable."""

from __future__ import annotations

import contextlib
import json
import os
import pathlib
import random
import sys
import tempfile
from typing import Any, Callable, Iterator

import torch

from ._callable_script import Behaviour, CallableScript
from ._forks import Lender, in_fork, obstacle_to_forking
from ._gpu import simulated_launches
from ._program import find_program
from ._progress import ProgressBar
from ._report import Report, report_of

#: For the first call, which may have to compile kernels.
SECONDS_FOR_FIRST_CALL = 600


@contextlib.contextmanager
def _random_state_kept() -> Iterator[None]:
    numpy = sys.modules.get("numpy")
    python_state, numpy_state = random.getstate(), numpy and numpy.random.get_state()
    gpus = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else ()
    try:
        with torch.random.fork_rng(gpus):
            yield
    finally:
        random.setstate(python_state)
        if numpy:
            numpy.random.set_state(numpy_state)


def _behaviour_of(script: CallableScript, runs_in_place: bool) -> Behaviour:
    """If the call fails, the sweep will say how."""
    if not runs_in_place:
        return in_fork(script.observe, SECONDS_FOR_FIRST_CALL) or Behaviour()
    try:
        return script.observe()
    except Exception:
        return Behaviour()


def sweep_script(script: CallableScript, flags: list[str], progress: bool | None, saves: bool) -> Report:
    """`flags` go to `stridescope sweep`."""
    program = find_program()
    obstacle = obstacle_to_forking()
    notes = [f"The cases ran in this process, where a crash would have ended it, because {obstacle}."] * bool(obstacle)
    file = f"{script.name}.sweep.py"  # with a dot, so that it can hide no module
    words = [program, "sweep", "--json", "--progress-lines", "--allow-native", *flags]
    words += ["--on", "torch,gpu=sim" if simulated_launches() else "torch,gpu=none"]
    words += ["--jobs", "1"] * bool(obstacle) + ["--save", "run.stridescope"] * saves + ["--", file]
    bar = ProgressBar(script.name.rpartition(".")[2], progress)
    with contextlib.ExitStack() as stack:
        folder = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="stridescope-")))
        stack.enter_context(script.served())
        if obstacle:
            stack.enter_context(_random_state_kept())
        stack.callback(bar.clear)
        text = script.text(_behaviour_of(script, bool(obstacle)))
        (folder / file).write_text(text, encoding="utf-8")
        lender = stack.enter_context(contextlib.closing(Lender(str(folder), bool(obstacle))))
        output, is_interrupted = lender.run(words, str(folder), bar.take)
        saved = folder / "run.stridescope"
        saved_run = saved.read_bytes() if saved.exists() else b""
    if not output and is_interrupted:
        raise KeyboardInterrupt
    if not output:
        raise RuntimeError("\n".join([f"{program} ended without a report", *bar.other_lines]))
    document = json.loads(output)
    if document["verdict"] == "unsupported":
        raise RuntimeError("\n".join(bar.other_lines) or document["error"]["message"])
    return report_of(document, text, notes, is_interrupted, saved_run)


def sweep(
    fn: Callable[..., Any],
    /,
    *args: Any,
    reference: Callable[..., Any] | None = None,
    seconds: float | None = None,
    seed: int = 0,
    baseline: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
    kwargs: dict[str, Any] | None = None,
    **keywords: Any,
) -> Report:
    """Calls `fn(*args, **keywords)` with its tensors in many layouts, sizes and dtypes, and reports what breaks it.

    `fn` is any callable or `nn.Module`, and tensors may be nested in lists, tuples and dicts. If a result requires
    grad, the backward pass is swept too. Results must equal those on contiguous copies, and those of `reference` if one
    is given. With `seconds` it goes on for that long; otherwise it ends after its planned cases, or after a minute.
    Ctrl+C ends it early, and it still returns what it has found. `kwargs` has any keywords of `fn` that are named like
    those of this function.
    """
    flags = ["--seed", str(seed)]
    flags += [] if seconds is None else ["--seconds", str(seconds)]
    flags += [] if baseline is None else ["--baseline", os.path.abspath(baseline)]
    script = CallableScript(fn, args, {**keywords, **(kwargs or {})}, reference)
    return sweep_script(script, flags, progress, saves=True)


def check(fn: Callable[..., Any], /, *args: Any, **options: Any) -> Report:
    """As `sweep`, but it raises AssertionError with the report unless the verdict is clean."""
    __tracebackhide__ = True  # for pytest
    report = sweep(fn, *args, **options)
    if report.verdict != "clean":
        raise AssertionError(f"the sweep's verdict is {report.verdict}\n{report.text}")
    return report
