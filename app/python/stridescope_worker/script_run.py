"""One run of a script, in a child process: either untraced for its outcome and values, or traced for its steps."""

from __future__ import annotations

import ast
import builtins
import contextlib
import os
import sys
import time
import types
from typing import Any

import torch

from . import compiling, gpu_host, kernel_host, wire
from .array_names import ArrayNames
from .array_tracer import ArrayTracer
from .arrays import ArrayDescriber
from .audit_log import AuditLog
from .auditor import Auditor
from .backward_watch import BackwardWatch
from .bindings import Binding, may_read_tensors, names_read, scalars_in
from .code_watch import CodeWatch
from .environment import Environment
from .failures import failure_of, status_of
from .gpu_launches import simulated_launches, users_code
from .gradient_guard import REPORT, guard_gradients
from .large_values import send_in_pieces
from .modes import BackwardEngine, entered
from .namespace import Namespace
from .narrowing import NarrowedOps
from .noise import RoundingNoise
from .placement import WiderFloats, device_name, wait_for_gpu
from .randomness import DrawWatch, seed_all, streams_drawn_from
from .source import Source
from .steps import Steps
from .survey import Survey
from .tensors import Describer, grad_of, has_storage
from .tiles import tile_of
from .timing import best_time, retain_all_graphs
from .tracer import Tracer
from .untouched_memory import accesses_only
from .user_files import UserFiles
from .wire import Channel, Fields, Frame

MOST_WARNINGS = 200
FIRST_TRACED_STORAGE = 1 << 40  # clear of the untraced run's numbers


class ScriptRun:
    def __init__(self, request: Frame, channel: Channel) -> None:
        self._fields = fields = request.fields
        self._channel = channel
        self._source = Source(fields["script"], fields["python"], fields["path"])
        self._environment = Environment(self._report)
        self._scope = self._environment.scope
        self._describer = Describer(FIRST_TRACED_STORAGE if fields["traced"] else 0)
        self._survey = Survey(self._describer) if fields["is_survey"] else None
        self._namespace = Namespace(self._scope, request, self._describer, self._survey)
        self._array_describer = ArrayDescriber(self._describer)
        self._arrays = ArrayNames(self._scope, fields, channel, self._array_describer)
        self._array_tracer: ArrayTracer | None = None
        self._statement: Fields = {}
        self._reported: set[str] = set()
        self._draws = DrawWatch(fields["recording"] >= wire.VALUES and not fields["traced"])
        self._modes = self._environment.modes
        self._noise = RoundingNoise(**fields["rounding_noise"]) if "rounding_noise" in fields else None
        self._tracer: Tracer | None = None
        self._code: CodeWatch | None = None
        self._auditor: Auditor | None = None
        self._audit_log: AuditLog | None = None
        self._compiles = False
        self._measures: bool = fields.get("measures_tensors", False)
        self._backward = BackwardWatch(request, channel, self._source, self._describer)

    def perform(self) -> None:
        result: Fields = {"status": wire.OK}
        failed_step = -1
        start = time.perf_counter()
        try:
            result.update(self._prepare() or self._run_statements())
        except BaseException as error:
            if not isinstance(error, SystemExit) or error.code:
                status = status_of(error)
                result.update(status=status, failure=failure_of(error, self._source, self._statement))
            if self._tracer and self._tracer.steps.failed[0] == repr(error):
                failed_step = self._tracer.steps.failed[1]
        result["seconds"] = time.perf_counter() - start
        with torch._C.DisableTorchFunction():
            self._finish(result, failed_step)

    def _finish(self, result: Fields, failed_step: int) -> None:
        self._finish_launches()
        if self._audit_log:
            result["audit"] = self._audit_log.fields()
        if self._compiles and "failure" not in result and not compiling.has_compiled():
            self._report(
                {"kind": "limit", "severity": wire.WARNING, "message": "torch.compile found nothing to compile"}
            )
        if self._survey:
            result["survey"] = {**self._survey.result(), "random_modules": streams_drawn_from(self._fields["seed"])}
        elif self._fields["recording"] >= wire.TRACE and "failure" not in result:
            result["digest"] = self._namespace.digest()
        if not self._tracer:
            result["tensors"] = list(self._namespace.named_tensors(self._statement, self._measures))
            result["arrays"] = list(self._arrays.named_arrays(self._statement, self._measures))
            result.update(scalars=list(scalars_in(self._scope)), inputs=self._namespace.inputs)
            places = {self._fields["device"]} if self._fields["device"] else {t["device"] for t in result["tensors"]}
            names = [] if result["status"] == wire.UNSUPPORTED else sorted(places - {"cpu"})
            result["places"] = [device_name(torch.device(place)) for place in names]
            if self._fields.get("is_shown") and torch.cuda.is_initialized() and not gpu_host.is_simulated():
                with contextlib.suppress(RuntimeError):  # a GPU that has faulted gives nothing back
                    self._namespace.leave_gpu()  # this process stays for the window, and the next run needs the room
        modules = [name for name in self._fields["preloadable"] if name in sys.modules]
        self._channel.send(
            wire.encode("finished", **result, random_lines=self._draws.lines, failed_step=failed_step, modules=modules)
        )

    def _finish_launches(self) -> None:
        if launches := simulated_launches():
            tensors = [binding.tensor for binding in self._namespace.bindings()]
            launches.check_results([*tensors, *(grad for grad in map(grad_of, tensors) if grad is not None)])

    def _watch_launches(self) -> None:
        if not (launches := simulated_launches()):
            return
        from .launch_findings import RunFindings
        from .launch_steps import LaunchSteps

        if self._tracer:
            launches.listeners.append(LaunchSteps(self._channel, self._source, self._tracer.steps))
        else:
            launches.listeners.append(
                RunFindings(self._channel, self._source, self._describer, lambda: self._statement)
            )

    def _prepare(self) -> Fields | None:
        """Returns the result if the script cannot start."""
        fields = self._fields
        if fields.get("refusal"):
            return {"status": wire.UNSUPPORTED, "failure": {"type": "Unsupported", "message": fields["refusal"]}}
        try:
            if fields["device"]:
                torch.empty(1, device=fields["device"])
        except Exception as error:
            message = f"PyTorch {torch.__version__} cannot use the device {fields['device']}: {error}".split("\n")[0]
            failure = {"type": "Unavailable", "cause": "unavailable", "message": message}
            if fields["device"].startswith("cuda") and not torch.cuda.is_available():
                failure["hint"] = "add ,gpu=sim to the target for the simulated GPU"
            return {"status": wire.UNSUPPORTED, "failure": failure}
        kernel_host.serve(self._channel, fields)
        os.environ["STRIDESCOPE_CAPTURE_FOLDER"] = "" if fields["traced"] else fields.get("capture_folder", "")
        self._environment.enter(self._source, fields["path"], fields["device"], fields["allows_native"])
        files = self._watch_imports()
        if fields["float64"]:
            torch.set_default_dtype(torch.float64)
            self._modes += [WiderFloats(torch.float64), *([self._noise] if self._noise else [])]
        elif fields.get("gradient_probe", {}).get("widens_halves"):
            self._modes.append(WiderFloats(torch.float32))
        elif fields.get("float_type"):
            torch.set_default_dtype(getattr(torch, fields["float_type"]))
        if fields["traced"]:
            os.environ["TORCHDYNAMO_DISABLE"] = "1"  # torch.compile would compile the tracer along with the script
            torch._C._set_multithreading_enabled(False)  # or a device's nodes would run outside the backward step
            steps = Steps(self._channel, self._source, self._describer, fields["recording"])
            self._tracer = Tracer(steps, fields["recording"])
            kernel_host.trace_launches(steps)
            self._modes += self._tracer.modes
            self._array_tracer = ArrayTracer(steps, self._source, self._array_describer)
            self._code = CodeWatch(self._channel, steps, self._array_describer, self._measures)
            files.rewrite = self._code.rewritten_file
        elif self._survey:
            self._survey.install()
            self._modes.append(self._survey)
        elif fields["recording"] >= wire.VALUES:
            guard_gradients(REPORT, self._report)
        if not fields["traced"]:
            self._set_up_audit_or_compiler()
        self._watch_launches()
        self._modes += self._backward.modes
        if self._modes:
            BackwardEngine(self._modes, self._backward_begins).install()
        if not self._tracer:
            self._backward.install()
        seed_all(fields["seed"])
        return None

    def _set_up_audit_or_compiler(self) -> None:
        audits, compiles = self._fields.get("audits"), self._fields.get("compiles")
        if compiles:
            compiling.set_up_compiler()
        if audits and compiles:
            self._audit_log = compiling.CompiledModules(self._source, self._scope).log
        elif audits:
            os.environ["TORCHDYNAMO_DISABLE"] = "1"  # an audit sees the ops that compiled code would fuse
            torch._C._set_multithreading_enabled(False)
            mode: Auditor | NarrowedOps
            if narrow := self._fields.get("narrowed_type"):
                mode = NarrowedOps(self._source, self._fields["narrowed_module"], getattr(torch, narrow))
            else:
                mode = self._auditor = Auditor(self._source)
            self._audit_log = mode.log
            self._modes.append(mode)
        else:
            self._compiles = bool(compiles)

    def _watch_imports(self) -> UserFiles:
        """The traced run takes over the untraced run's numbers for the files."""
        self._source.files.update({path: number for number, path in enumerate(self._fields.get("files", ()), 1)})
        files = UserFiles(self._fields.get("unsaved_files") or (), self._source.files)
        files.on_new_file = lambda path, text: self._channel.send(wire.encode("file", file=dict(path=path, text=text)))
        files.install()
        return files

    def _backward_begins(self, roots: Any, gradients: Any) -> None:
        if self._tracer:
            self._tracer.graph.watch(roots)
        if self._survey:
            self._survey.backward_begins(roots, gradients)

    def _run_statements(self) -> Fields:
        statements = self._source.parse()
        exec("\n".join(self._fields["implied_imports"]), self._scope)
        if self._fields["times_last_statement"]:
            retain_all_graphs()
        process = os.getpid()
        for statement in statements[: self._fields.get("statement_count")]:
            try:
                self._run_statement(statement)
            finally:
                if os.getpid() != process:  # the script has forked, and only one process may answer
                    os._exit(0)
        self._backward.add_final_pass(binding.tensor for binding in self._namespace.bindings())
        if self._fields["times_last_statement"] and statements:
            return {"timing": self._time(self._source.code_of(statements[-1]))}
        return {}

    def _run_statement(self, statement: ast.stmt) -> None:
        span = self._statement = self._source.span_of(statement)
        self._channel.send(wire.encode("statement", span=span))
        if self._tracer:
            self._tracer.steps.statement = span
            self._tracer.steps.open.clear()
        if self._survey:
            self._survey.line = span["line"]
        is_echoed = statement.lineno in self._fields.get("echoed_lines", ())
        rewritten = self._code.instrumented(statement) if self._code else statement
        rewritten = self._array_tracer.instrumented(rewritten) if self._array_tracer else rewritten
        has_read_tensors = may_read_tensors(names_read(statement), self._scope)
        rewritten = compiling.compiled(rewritten) if self._compiles and has_read_tensors else rewritten
        code = self._source.code_of(rewritten, is_echoed)
        is_import = isinstance(statement, (ast.Import, ast.ImportFrom))  # which watching would only slow down
        calls = self._auditor.custom_calls.watching() if self._auditor and not is_import else contextlib.nullcontext()
        visit = self._code.top_level(statement, self._scope) if self._code else contextlib.nullcontext()
        values = accesses_only() if self._fields.get("checks_accesses_only") else contextlib.nullcontext()
        with visit, self._draws.during(span["line"], code), users_code(), values, entered(self._modes), calls:
            result = eval(code, self._scope)
        with torch._C.DisableTorchFunction():
            wait_for_gpu()
            if is_echoed and not self._tracer:
                sys.displayhook(result)
            elif is_echoed and result is not None:
                vars(builtins)["_"] = result
            self._namespace.keep_bare_result(result, span["line"])
            if float_type := self._fields.get("float_type"):
                self._namespace.cast_buffers(getattr(torch, float_type))
            fresh = self._namespace.take_new_bindings(span, has_read_tensors)
            if self._fields["recording"] >= wire.HISTORY and not self._tracer:
                for tensor, change in self._namespace.changes(span):
                    self._channel.post(wire.encode("change", change=change))
                    if "values" not in change and self._fields.get("stores_large_values"):
                        send_in_pieces(tensor, self._channel)
            self._namespace.take_handed_values(fresh, span, self._noise.disturb if self._noise else None)
            self._match_storages(fresh)
            self._arrays.statement_ended(span, result)
            self._backward.statement_ended([binding.tensor for binding in fresh])
            if self._tracer:
                for binding in fresh:
                    self._tracer.steps.bind(binding.name, binding.tensor)
            if self._survey and fresh:
                self._survey.facts["tensor_lines"].append(span["line"])

    def _match_storages(self, fresh: list[Binding]) -> None:
        """The traced run takes over the untraced run's numbers for the storages that have names."""
        tensors = {f"{self._statement['begin']} {b.name}": b.tensor for b in fresh if has_storage(b.tensor)}
        if not self._tracer:
            numbers = {key: self._describer.storage_of(tensor) for key, tensor in tensors.items()}
            self._channel.post(wire.encode("storages", numbers=numbers))
            return
        for key, tensor in tensors.items():
            own, wanted = self._describer.storage_of(tensor), self._fields["storages"].get(key)
            if wanted is not None and own >= FIRST_TRACED_STORAGE:
                self._describer.renumber(tensor, wanted)
                self._channel.post(wire.encode("renumbered", old=own, new=wanted))

    def _time(self, code: types.CodeType) -> Fields:
        def once() -> None:
            eval(code, self._scope)
            wait_for_gpu()

        with entered(self._modes):
            return best_time(once)

    def _report(self, finding: Fields) -> None:
        if not self._tracer and finding["message"] not in self._reported and len(self._reported) < MOST_WARNINGS:
            self._reported.add(finding["message"])
            line = (self._source.position() or self._statement).get("line", 1)
            self._channel.send(wire.finding(line=line, **finding))

    def tile(self, request: Fields) -> bytes:
        owner = self._arrays.owner_of(request["storage"], request["dtype"])
        if owner is None:
            owner = self._namespace.owner_of(request["storage"])
        try:
            return wire.encode("tile", **(tile_of(owner, request) if owner is not None else {}))
        except RuntimeError:
            return wire.encode("tile")
