"""The target option `compile`: what the script's statements compute goes through torch.compile."""

from __future__ import annotations

import ast
import builtins
import contextlib
import copy
from typing import Any, Callable, Iterator

import torch

from . import kernel_host
from .audit import Audit, named_results, where
from .audit_log import Results
from .audit_operands import Operands, RandomState
from .source import Source
from .tensors import tensors_in
from .wire import Fields

HELPER = "_stridescope_compiled"
MAX_VERSIONS_OF_A_FUNCTION = 256
PLAIN_TYPES = (type(None), bool, int, float, str, torch.Tensor, torch.dtype, torch.device)


def set_up_compiler() -> None:
    import torch._dynamo
    import torch._inductor.config

    torch._inductor.config.fallback_random = True  # or it would draw other random numbers than eager code
    torch._inductor.config.compile_threads = 1  # its pool of processes would outlive the run
    torch._dynamo.config.cache_size_limit = MAX_VERSIONS_OF_A_FUNCTION
    torch.testing.assert_close = torch._dynamo.disable(torch.testing.assert_close)
    if callbacks := getattr(torch._dynamo, "callback_handler", None):  # since 2.3
        callbacks.register_start_callback(lambda *_: kernel_host.announce_build("the script with torch.compile"))
        callbacks.register_end_callback(lambda *_: kernel_host.announce_build(""))
    vars(builtins)[HELPER] = lambda expression: torch.compile(expression)()


def has_compiled() -> bool:
    return bool(torch._dynamo.utils.counters["stats"]["unique_graphs"])


class _Wrapper(ast.NodeTransformer):
    """Definitions stay as they are. They are compiled where they are called."""

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            return node
        if not isinstance(node, (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr)):
            return self.generic_visit(node)
        if node.value and not any(isinstance(each, (ast.NamedExpr, ast.Starred)) for each in _own_parts(node.value)):
            thunk = ast.Lambda(ast.arguments([], [], None, [], [], None, []), node.value)
            node.value = ast.copy_location(ast.Call(ast.Name(HELPER, ast.Load()), [thunk], []), node.value)
        return node


def _own_parts(value: ast.expr) -> Iterator[ast.AST]:
    """Those that would mean something else inside a lambda."""
    yield value
    yield from (each for each in ast.walk(value) if isinstance(each, ast.NamedExpr))


def compiled(statement: ast.stmt) -> ast.stmt:
    wrapped: ast.stmt = ast.fix_missing_locations(_Wrapper().visit(copy.deepcopy(statement)))
    return wrapped


def _is_plain(value: object) -> bool:
    if isinstance(value, (tuple, list, dict)):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return isinstance(value, PLAIN_TYPES)


class CompiledModules:
    """An audit with `compile`: the forward of each module is repeated under torch.compile, on the inputs that it really
    got. A module ends before the one that holds it, so the first that differs is the innermost."""

    def __init__(self, source: Source, scope: Fields) -> None:
        self._scope = scope
        self._eager_call = torch.nn.Module._call_impl
        self._audit = Audit(source, self._unwatched)
        self.log = self._audit.log
        self._watch()

    def _watch(self) -> None:
        def _call_impl(self: torch.nn.Module, *args: Any, **kwargs: Any) -> Any:  # by these names a module is found
            return watcher._call(self, args, kwargs)

        watcher = self
        torch.nn.Module._call_impl = _call_impl

    @contextlib.contextmanager
    def _unwatched(self) -> Iterator[None]:
        torch.nn.Module._call_impl = self._eager_call
        try:
            yield
        finally:
            self._watch()

    def _call(self, module: torch.nn.Module, args: Any, kwargs: Any) -> Any:
        self.log.calls += 1
        place = self._audit.place_of(type(module).__name__)
        if not _is_plain((args, kwargs)):
            self.log.note_unchecked(f"{where(place)} is given an object that it may change, so it was not repeated")
            return self._eager_call(module, *args, **kwargs)
        operands = Operands([f"arg{i}" for i in range(len(args))], args, kwargs, None)
        state = RandomState()
        result = self._eager_call(module, *args, **kwargs)
        is_random = state.has_moved()

        def repeat(forward: Callable[..., object], disturbance: int) -> Results:
            again, named = operands.filled(operands.copies_as_laid_out(disturbance))
            buffers = [(each, each.clone()) for each in module.buffers()]
            with state.replayed():
                results = named_results(forward(*again, **named))
            for buffer, before in buffers:
                buffer.data.copy_(before)
            return results

        with self._audit.off_the_record(place):
            types = operands.float_types() + [each.dtype for each in tensors_in(result)]
            actual = repeat(torch.compile(module.forward), 0)
            self.log.compare(
                place,
                actual,
                lambda disturbance: repeat(module.forward, disturbance),
                types,
                lambda: {"terms": 1 << 12, **self._described(module, operands, is_random)},
            )
        return result

    def _expression_for(self, module: torch.nn.Module) -> str | None:
        for name, model in self._scope.items():
            members = model.named_modules() if isinstance(model, torch.nn.Module) else ()
            for path in (path for path, each in members if each is module):
                return f"{name}.get_submodule({path!r})" if path else name
        return None

    def _described(self, module: torch.nn.Module, operands: Operands, is_random: bool) -> Fields:
        """The call as statements, unless no global variable holds the module. Each side gets its own copy of what the
        call may change."""
        expression = self._expression_for(module)
        if not expression:
            return {}
        try:
            arguments = operands.text(lambda name, _: f"copy.deepcopy({name})")
        except TypeError:
            return {}
        forward = f"copy.deepcopy({expression}){'' if module.training else '.eval()'}.forward"
        seeding = "torch.manual_seed(0)\n" if is_random else ""
        statements = "" if torch.is_grad_enabled() else "torch.set_grad_enabled(False)\n"
        statements += f"{seeding}actual = torch.compile({forward})({arguments})\n"
        statements += f"{seeding}expected = {forward}({arguments})\n"
        imports = "import copy\n"
        if is_random:
            imports += "import torch._inductor.config\ntorch._inductor.config.fallback_random = True\n"
        return {
            "operands": [each.described(False) for each in operands.all],
            "imports": imports,
            "statements": statements,
        }
