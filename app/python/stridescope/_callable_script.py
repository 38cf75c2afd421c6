"""Writes a call of any Python callable as a script, which the one sweep can then read.

The script runs in forks of this process, so it can name live objects. Those that cannot be imported are in a made-up
module, `your_code`. A tensor comes from a built-in function, and the sweep replaces that statement with an operand.
"""

from __future__ import annotations

import builtins
import contextlib
import dataclasses
import keyword
import re
import sys
import types
from typing import Any, Callable, Iterator, NamedTuple, Sequence

import torch

from ._custom_calls import autocast_now, parameter_names, source_of
from ._literals import literal
from ._script import cells_of, is_capturable

OBJECTS = "your_code"
TENSOR_MAKER = "_stridescope_argument"
MAX_SPARE_CELLS = 1 << 12


class Output(NamedTuple):
    """A result that a backward pass can start from."""

    path: str  # "", "[0]", "['logits']"
    sizes: tuple[int, ...]
    dtype: str
    device: str


class Behaviour(NamedTuple):
    """What one trial call has shown."""

    outputs: Sequence[Output] = ()
    written: Sequence[str] = ()  # the variables whose tensors it changes
    differentiated: Sequence[str] = ()  # the tensors that get a gradient


def copy_of(tensor: torch.Tensor) -> torch.Tensor:
    """A leaf with the same strides, over a copy of the part of the storage that it lies in."""
    cells, offset = cells_of(tensor, tensor.dtype), tensor.storage_offset()
    reach = 1 + sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride())) if tensor.numel() else 0
    if cells.numel() > 2 * reach + MAX_SPARE_CELLS:
        cells, offset = cells[offset : offset + max(reach, tensor.numel())], 0
    copy = cells.clone().as_strided(tensor.shape, tensor.stride(), offset)
    copy = copy.conj() if tensor.is_conj() else copy._neg_view() if tensor.is_neg() else copy
    return copy.detach().requires_grad_(tensor.requires_grad)


def _outputs_in(value: object, path: str = "") -> Iterator[tuple[str, torch.Tensor]]:
    if isinstance(value, torch.Tensor) and value.requires_grad:
        yield path, value
    elif isinstance(value, (tuple, list, dict)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(key, (str, int)):
                yield from _outputs_in(item, f"{path}[{key!r}]")


class CallableScript:
    def __init__(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
        reference: Callable[..., Any] | None = None,
    ) -> None:
        self._objects = types.ModuleType(OBJECTS)
        self._tensors: list[torch.Tensor] = []
        self._paths: dict[int, str] = {}  # the expression for each tensor, by its identity
        self._taken = {"torch", "copy", "result", "expected", OBJECTS}
        self._imports = ["import torch\n"]
        self._inputs: list[str] = []
        self._autocast = autocast_now()
        self._has_closure = bool(getattr(function, "__closure__", None))
        names = [self._unused(name) for name in (*parameter_names(function, len(args)), *kwargs)]
        self._callee = self._callable(function, copies_module=True)
        self._reference = self._callable(reference, copies_module=False) if reference is not None else ""
        values = [self._argument(name, value) for name, value in zip(names, (*args, *kwargs.values()))]
        self._arguments = list(zip([*[""] * len(args), *kwargs], values))
        owner = getattr(function, "__self__", None)
        named = owner if isinstance(owner, type) else function if hasattr(function, "__name__") else type(function)
        module = getattr(named, "__module__", "")
        #: Of the script's file. The ids of findings depend on it, so it names the callable and nothing else.
        self.name = re.sub(r"[^\w.]+", "_", f"{'' if module == '__main__' else module}.{named.__name__}").strip("._")

    def _unused(self, wanted: str) -> str:
        name = re.sub(r"\W", "_", wanted).strip("_") or "value"
        name = "x" if name == "self" else name if name.isidentifier() else f"arg_{name}"
        while name in self._taken or keyword.iskeyword(name):
            name += "_"
        self._taken.add(name)
        return name

    def _import(self, line: str) -> None:
        if line not in self._imports:
            self._imports.append(line)

    def _object(self, value: object, wanted: str) -> str:
        name = wanted if wanted.isidentifier() and not keyword.iskeyword(wanted) else "function"
        while getattr(self._objects, name, value) is not value:
            name += "_"
        setattr(self._objects, name, value)
        self._import(f"import {OBJECTS}  # stands for the objects that you passed in; put your own in their place\n")
        return f"{OBJECTS}.{name}"

    def _module(self, module: torch.nn.Module, name: str) -> str:
        """A copy, whose parameters the sweep varies."""
        self._import("import copy\n")
        self._inputs.append(f"{name} = copy.deepcopy({self._object(module, name)})\n")
        return name

    def _callable(self, function: Any, copies_module: bool) -> str:
        owner = getattr(function, "__self__", None)
        if copies_module and isinstance(function, torch.nn.Module):
            return self._module(function, self._unused("model"))
        if copies_module and isinstance(owner, torch.nn.Module):
            return f"{self._module(owner, self._unused('model'))}.{function.__name__}"
        source = source_of(function)
        if source and source.is_registered_op:
            return source.expression
        if source and source.imports and (root := source.expression.partition(".")[0]) not in self._taken:
            self._taken.add(root)
            self._import(source.imports)
            return source.expression
        if isinstance(owner, type):
            return f"{self._object(owner, owner.__name__)}.{function.__name__}"
        return self._object(function, getattr(function, "__name__", "function"))

    def _argument(self, name: str, value: object) -> str:
        if isinstance(value, torch.nn.Module):
            return self._module(value, name)
        count = len(self._tensors)
        text = self._expression(value, name, dict(self._paths))
        if len(self._tensors) == count:
            return text
        self._inputs.append(f"{name} = {text}\n")
        return name

    def _expression(self, value: Any, path: str, earlier: dict[int, str]) -> str:
        """`earlier` has the tensors that earlier statements have bound."""
        if isinstance(value, torch.Tensor) and is_capturable(value):
            if id(value) in earlier:
                return earlier[id(value)]
            self._paths.setdefault(id(value), path)
            self._tensors.append(value)
            return f"{TENSOR_MAKER}({len(self._tensors) - 1})"
        stem = re.sub(r"\W+", "_", path).strip("_")
        with contextlib.suppress(TypeError):
            if type(value) in (bool, int, float, str) or not isinstance(
                value, (int, float)
            ):  # or an enum would be lost
                return f"torch.device({literal(value)})" if isinstance(value, torch.device) else literal(value)
        if isinstance(value, dict) and all(type(key) in (str, int) for key in value):
            items = ", ".join(f"{k!r}: {self._expression(v, f'{path}[{k!r}]', earlier)}" for k, v in value.items())
            return (
                f"{{{items}}}" if type(value) is dict else f"{self._object(type(value), f'{stem}_type')}({{{items}}})"
            )
        if isinstance(value, (tuple, list)):
            items = ", ".join(self._expression(item, f"{path}[{i}]", earlier) for i, item in enumerate(value))
            if hasattr(value, "_fields"):
                return f"{self._object(type(value), type(value).__name__)}({items})"
            return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            fields = {each.name: getattr(value, each.name) for each in dataclasses.fields(value) if each.init}
            if any(isinstance(each, torch.Tensor) for each in fields.values()):
                items = ", ".join(f"{k}={self._expression(v, f'{path}.{k}', earlier)}" for k, v in fields.items())
                return f"{self._object(type(value), type(value).__name__)}({items})"
        return self._object(value, stem)

    @contextlib.contextmanager
    def served(self) -> Iterator[None]:
        """Inside it, the script can run in this process and in its forks."""
        sys.modules[OBJECTS] = self._objects
        vars(builtins)[TENSOR_MAKER] = lambda number: copy_of(self._tensors[number])
        try:
            yield
        finally:
            del sys.modules[OBJECTS], vars(builtins)[TENSOR_MAKER]

    def _call(self, variable: str, callee: str, cloned: Sequence[str]) -> str:
        def passed(name: str, text: str) -> str:
            if text in cloned:
                is_tensor = text in self._paths.values()
                text = (
                    f"{text}.clone()"
                    if is_tensor
                    else f"torch.utils._pytree.tree_map_only(torch.Tensor, torch.clone, {text})"
                )
            if not name:
                return text
            return (
                f"{name}={text}" if name.isidentifier() and not keyword.iskeyword(name) else f"**{{{name!r}: {text}}}"
            )

        call = f"{variable} = {callee}({', '.join(passed(*each) for each in self._arguments)})\n"
        contexts = ", ".join(f"torch.autocast({kind!r}, {dtype})" for kind, dtype in self._autocast.items())
        return f"with {contexts}:\n    {call}" if contexts else call

    def _variables(self, paths: Sequence[str]) -> list[str]:
        return sorted({re.split(r"[\[.]", path)[0] for path in paths})

    def _trainable(self) -> list[str]:
        return [self._paths[id(each)] for each in self._tensors if each.requires_grad]

    def _opening(self) -> str:
        return "".join(self._imports) + "\n" + "".join(self._inputs)

    def observe(self) -> Behaviour:
        """Makes the call once, on copies. It may crash."""
        scope: dict[str, Any] = {}
        exec(self._opening(), scope)
        tensors = {path: eval(path, scope) for path in self._paths.values()}
        before = {path: tensor.detach().clone() for path, tensor in tensors.items()}
        try:
            exec(self._call("result", self._callee, ()), scope)
            written = [path for path in tensors if not torch.equal(before[path], tensors[path])]
        except RuntimeError:  # autograd refuses a write to a leaf, which the caller's tensor need not have been
            written = [self._paths[id(each)] for each in self._tensors if each.requires_grad and not each.is_leaf]
            exec(self._call("result", self._callee, self._variables(written)), scope)
        outputs = dict(_outputs_in(scope["result"]))
        behaviour = Behaviour(written=self._variables(written))
        try:
            torch.autograd.backward(list(outputs.values()), [torch.ones_like(each) for each in outputs.values()])
        except NotImplementedError:
            return behaviour
        except Exception:
            pass  # the sweep reports it
        described = [Output(path, tuple(t.shape), str(t.dtype), str(t.device)) for path, t in outputs.items()]
        differentiated = [path for path, tensor in tensors.items() if tensor.is_leaf and tensor.grad is not None]
        return behaviour._replace(outputs=described, differentiated=differentiated)

    def text(self, behaviour: Behaviour) -> str:
        trainable = self._variables(self._trainable())
        taken = set(self._taken)
        gradients = [self._unused(f"grad_result{each.path}") for each in behaviour.outputs]
        expected_gradients = self._unused("expected_grads")
        self._taken = taken
        text = self._opening()
        for name, output in zip(gradients, behaviour.outputs):
            device = "" if output.device == "cpu" else f", device={output.device!r}"
            text += f"{name} = torch.randn({output.sizes}, dtype={output.dtype}{device})\n"

        def roots(variable: str) -> str:
            return f"[{', '.join(variable + each.path for each in behaviour.outputs)}]"

        incoming = f"[{', '.join(gradients)}]"
        compares_gradients = self._reference and behaviour.differentiated and behaviour.outputs
        if self._reference:
            text += self._call("expected", self._reference, behaviour.written)
        if compares_gradients:
            leaves = ", ".join(behaviour.differentiated)
            text += f"{expected_gradients} = torch.autograd.grad({roots('expected')}, [{leaves}], {incoming})\n"
        text += self._call("result", self._callee, [name for name in behaviour.written if name in trainable])
        if behaviour.outputs:
            retains = ", retain_graph=True" if self._has_closure else ""  # it may hold a part of the graph
            text += f"torch.autograd.backward({roots('result')}, {incoming}{retains})\n"
        if self._reference:
            text += "torch.testing.assert_close(result, expected)\n"
        for i, path in enumerate(behaviour.differentiated if compares_gradients else ()):
            text += f"torch.testing.assert_close({path}.grad, {expected_gradients}[{i}])\n"
        return text
