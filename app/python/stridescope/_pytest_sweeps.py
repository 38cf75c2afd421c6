"""Records the custom calls of each test, and sweeps those that are new once the test has passed.

What a sweep found travels on its test's report, so it also reaches the controller of pytest-xdist, which sums up.
"""

from __future__ import annotations

import contextlib
import hashlib
import inspect
import os
import pathlib
import shutil
import tempfile
import time
from typing import Any, Dict, Iterator, NamedTuple

import pytest
import torch

from ._callable_script import CallableScript, copy_of
from ._custom_calls import CustomCall, CustomCalls
from ._launches import only_looking
from ._report import Report
from ._script import is_capturable, tensors_in
from ._sweep import sweep_script

BASELINE_HEADING = "# stridescope baseline, format 1\n"
MAX_LINES_OF_SUMMARY = 40

#: Its `name`, `verdict`, `summary`, `test`, and `errors` with an id and a message each. Only plain data can travel.
Outcome = Dict[str, Any]


class RecordedCall(NamedTuple):
    key: str
    title: str
    script: CallableScript


def _key_of(call: CustomCall) -> str:
    """Two calls of a callable differ if only one has a tensor in some place, or if only one is differentiated."""
    owner = getattr(call.function, "__self__", None)
    named = owner if isinstance(owner, type) else call.function
    values = {**{str(i): value for i, value in enumerate(call.args)}, **call.kwargs}
    with_tensors = [name for name, value in values.items() if next(tensors_in(value), None) is not None]
    trains = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors_in(values))
    return repr((getattr(named, "__module__", ""), getattr(named, "__qualname__", ""), call.name, with_tensors, trains))


def _snapshot(value: Any, copies: dict[int, torch.Tensor], trains: bool) -> Any:
    if isinstance(value, torch.Tensor) and is_capturable(value):
        if id(value) not in copies:
            copy = copy_of(value).requires_grad_(value.requires_grad and trains)
            with torch.enable_grad():  # the callable may write to a tensor that is no leaf
                copies[id(value)] = copy if value.is_leaf or not copy.requires_grad else copy.view_as(copy)
        return copies[id(value)]
    if type(value) is dict:
        return {key: _snapshot(item, copies, trains) for key, item in value.items()}
    return type(value)(_snapshot(item, copies, trains) for item in value) if type(value) in (tuple, list) else value


class SuiteSweeps:
    def __init__(self, config: pytest.Config, gpu_note: str) -> None:
        self._config = config
        self._gpu_note = gpu_note
        self._watch = CustomCalls(self._record, self._note_bare_launch)
        self._swept: set[str] = set()
        self._recorded: dict[str, RecordedCall] = {}
        self._has_bare_launch = False
        self._seconds = 0.0
        self._claims: str | None = None  # a folder in which the workers of xdist each claim a call
        self._outcomes: list[Outcome] = []

    def _record(self, call: CustomCall) -> None:
        key = _key_of(call)
        if key in self._swept or key in self._recorded or next(tensors_in((call.args, call.kwargs)), None) is None:
            return
        with only_looking():
            args, kwargs = _snapshot((call.args, call.kwargs), {}, torch.is_grad_enabled())
        script = CallableScript(call.function, args, kwargs)
        self._recorded[key] = RecordedCall(key, f"the {call.kind} {call.name}", script)

    def _note_bare_launch(self) -> None:
        self._has_bare_launch = True

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Iterator[None]:
        self._recorded, self._has_bare_launch = {}, False
        test = getattr(inspect.unwrap(getattr(item, "function", print)), "__code__", None)
        with contextlib.nullcontext() if item.get_closest_marker("no_stridescope") else self._watch.watching(test):
            yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Any:
        report = (yield).get_result()
        if call.when != "call":
            return
        recorded, self._recorded = self._recorded, {}
        if not report.passed or hasattr(report, "wasxfail"):
            return
        report.stridescope, failures = [], []
        for each in recorded.values():
            if self._claim(each.key):
                outcome, text = self._sweep(each)
                report.stridescope.append({**outcome, "name": each.title, "test": item.nodeid})
                failures += [f"stridescope found a fault in {each.title}:\n\n{text}"] * (outcome["verdict"] == "fault")
        if self._has_bare_launch and self._claim(item.nodeid.partition("[")[0]):
            summary = "It is made outside any function with tensor arguments, so it cannot be given other layouts."
            report.stridescope.append({"name": "a launch", "test": item.nodeid, **_unchecked(summary)})
        if failures:
            report.outcome, report.longrepr = "failed", "\n".join(failures)

    def _claim(self, key: str) -> bool:
        if key in self._swept:
            return False
        self._swept.add(key)
        folder = getattr(self._config, "workerinput", {}).get("stridescope_claims")
        if not folder or not os.path.isdir(folder):  # a worker on another machine shares none
            return True
        try:
            pathlib.Path(folder, hashlib.sha256(key.encode()).hexdigest()).touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def _path(self, option: str) -> pathlib.Path | None:
        """Tests may change the working folder."""
        path = self._config.getoption(option)
        return self._config.invocation_params.dir / path if path else None

    def _sweep(self, call: RecordedCall) -> tuple[Outcome, str]:
        options = self._config.option
        if self._seconds >= options.stridescope_budget:
            return _unchecked("The time of --stridescope-budget was used up."), ""
        flags = ["--max-seconds", str(options.stridescope_seconds)]
        if baseline := self._path("stridescope_baseline"):
            flags += ["--baseline", str(baseline)]
        folder = self._path("stridescope_save")
        start = time.monotonic()
        try:
            report = sweep_script(call.script, flags, progress=False, saves=folder is not None)
        except RuntimeError as error:
            return _unchecked(str(error)), ""
        finally:
            self._seconds += time.monotonic() - start
        if report.is_interrupted:
            self._session.shouldstop = "interrupted during a sweep"
        outcome = _outcome_of(report)
        if folder and outcome["verdict"] == "fault":
            folder.mkdir(parents=True, exist_ok=True)
            report.save(folder / f"{call.script.name}-{hashlib.sha256(call.key.encode()).hexdigest()[:6]}.stridescope")
        return outcome, report.text

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session
        if (baseline := self._path("stridescope_baseline")) and not baseline.is_file():
            raise pytest.UsageError(f"--stridescope-baseline: there is no file {baseline}")

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._claims = self._claims or tempfile.mkdtemp(prefix="stridescope-")
        node.workerinput["stridescope_claims"] = self._claims

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._outcomes += getattr(report, "stridescope", ())

    def pytest_sessionfinish(self) -> None:
        if self._claims:
            shutil.rmtree(self._claims, ignore_errors=True)
        if (path := self._path("stridescope_write_baseline")) and not hasattr(self._config, "workerinput"):
            errors = dict(error for outcome in self._outcomes for error in outcome["errors"])
            lines = [f"{name}  # {' '.join(message.split())}\n" for name, message in sorted(errors.items())]
            path.write_text(BASELINE_HEADING + "".join(lines), encoding="utf-8")

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("stridescope")
        marks = {"fault": "✕", "inconclusive": "?", "clean": "✓"}
        ordered = sorted(self._outcomes, key=lambda outcome: list(marks).index(outcome["verdict"]))
        for position, outcome in enumerate(ordered):
            if position < MAX_LINES_OF_SUMMARY or outcome["verdict"] != "clean":
                terminalreporter.line(
                    f"{marks[outcome['verdict']]} {outcome['name']} ({outcome['test']}): {outcome['summary']}"
                )
        faulty, unchecked, clean = (sum(each["verdict"] == verdict for each in ordered) for verdict in marks)
        totals = f"Sweeps: {clean} clean, {faulty} with a fault, {unchecked} not fully checked."
        terminalreporter.line(totals if ordered else "No passing test called a custom Function, custom op or kernel.")
        if self._gpu_note:
            terminalreporter.line(self._gpu_note)


def _unchecked(summary: str) -> Outcome:
    return {"verdict": "inconclusive", "summary": summary, "errors": []}


def _outcome_of(report: Report) -> Outcome:
    """The test has passed, so a call that fails however it is laid out was only torn from what it needs."""
    faults = [finding for finding in report.findings if finding.is_fault]
    return {
        "verdict": "fault" if faults else "clean" if report.verdict == "clean" else "inconclusive",
        "summary": f"{faults[0].message}." if faults else report.summary,
        "errors": [[finding.id, finding.message] for finding in report.findings if finding.severity == "error"],
    }
