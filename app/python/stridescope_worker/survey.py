"""Watches one run of a script for the facts that a sweep needs. core/record/survey.h says what each means."""

from __future__ import annotations

import builtins
import functools
import sys
from typing import Any, Callable, Sequence

import torch

from .aten_facts import facts_of
from .kernel_facts import kernel_facts
from .modes import DispatchMode
from .shared import is_extension_function
from .tensors import DTYPE_NAMES, Describer, has_storage, is_plain, layout_of, tensors_in
from .wire import Fields

CONVERSIONS = ("item", "tolist", "numpy", "__array__", "__float__", "__int__", "__repr__", "__format__")
MAX_ITEMS = 16


class Survey(DispatchMode):
    def __init__(self, describer: Describer) -> None:
        super().__init__()
        self.line = 0
        self.facts: Fields = {"root_gradients": [], "tensor_lines": [], "backward_lines": []}
        self._describer = describer
        self._modules = set(sys.modules)
        self._marks: dict[tuple[int, int], Fields] = {}
        self._by_storage: dict[int, Fields] = {}
        self._by_edge: dict[tuple[Any, int], Fields] = {}
        self._unwritten: set[int] = set()
        self._has_read = False

    def install(self) -> None:
        """It lasts as long as this process, which serves one run."""
        vars(builtins)["_stridescope_mark"] = self._mark
        for name in CONVERSIONS:
            self._watch_method(name, self._note_conversion)
        self._watch_method("data_ptr", lambda _: self.facts.update(takes_pointers=True, addresses_memory=True))
        self._watch_method("as_strided", lambda _: self.facts.update(addresses_memory=True))

    def result(self) -> Fields:
        facts = {**self.facts, **kernel_facts(), "marks": list(self._marks.values())}
        has_extension = any(map(_is_extension, set(sys.modules) - self._modules)) or _has_earlier_extension(
            self._modules
        )
        if facts["launches_kernels"] or has_extension:
            facts["addresses_memory"] = True
        has_own_kernels = "kernel" in getattr(sys.modules.get("stridescope"), "__dict__", ())
        if "triton" in sys.modules or has_own_kernels:  # both check the dtype behind a pointer
            facts["takes_pointers"] = False
        return facts

    def is_unwritten(self, tensor: torch.Tensor) -> bool:
        return self._describer.storage_of(tensor) in self._unwritten

    def _watch_method(self, name: str, note: Callable[[torch.Tensor], None]) -> None:
        """Only calls from outside PyTorch and this worker count."""
        method = getattr(torch.Tensor, name)

        @functools.wraps(method)
        def watched(tensor: torch.Tensor, *args: object, **kwargs: object) -> object:
            caller = sys._getframe(1).f_globals.get("__name__", "").partition(".")[0]
            if caller not in ("torch", "stridescope_gpu", __package__):
                note(tensor)
            return method(tensor, *args, **kwargs)

        setattr(torch.Tensor, name, watched)

    def _note_conversion(self, tensor: torch.Tensor) -> None:
        if has_storage(tensor) and (marked := self._by_storage.get(self._describer.storage_of(tensor))):
            marked["is_converted"] = True

    def _mark(self, number: int, value: object) -> object:
        is_sequence = isinstance(value, (tuple, list)) and len(value) <= MAX_ITEMS
        items = list(enumerate(value)) if is_sequence else [(-1, value)]  # type: ignore[arg-type]
        with torch._C.DisableTorchFunction():
            for item, tensor in items:
                if isinstance(tensor, torch.Tensor) and is_plain(tensor):
                    self._mark_tensor(number, item, tensor)
        self._has_read = False
        return value

    def _mark_tensor(self, number: int, item: int, tensor: torch.Tensor) -> None:
        storage = self._describer.storage_of(tensor)
        first = {
            "mark": number,
            "item": item,
            "dtype": DTYPE_NAMES[tensor.dtype],
            "sizes": list(tensor.shape),
            "device": str(tensor.device),
            "storage": storage,
            "is_made_afresh": not self._has_read and storage not in self._by_storage,
        }
        marked = self._by_storage[storage] = self._marks.setdefault((number, item), first)
        if tensor.grad_fn is not None and marked["sizes"] == first["sizes"]:
            self._by_edge[tensor.grad_fn, tensor.output_nr] = marked

    def backward_begins(self, roots: Sequence[object], gradients: Sequence[object]) -> None:
        self.facts["backward_lines"].append(self.line)
        pending = []
        for root, gradient in zip(roots, gradients):
            if not isinstance(root, torch.Tensor) or not isinstance(gradient, torch.Tensor) or not is_plain(gradient):
                continue
            pending.append(((root.grad_fn, root.output_nr), True))
            if marked := self._by_edge.get(pending[-1][0]):
                marked["root_gradient_storage"] = self._describer.storage_of(gradient)
            names = {"root": self._describer.label_of(root), "gradient": self._describer.label_of(gradient)}
            if all(names.values()):
                self.facts["root_gradients"].append(names)
        seen = set()
        while pending:
            visit = pending.pop()
            edge, is_outermost = visit
            if edge[0] is None or visit in seen:
                continue
            seen.add(visit)
            if marked := self._by_edge.get(edge):
                marked["is_outermost"] = is_outermost or marked.get("is_outermost", False)
                marked["is_function_output"] = _is_custom(edge[0])
                edge[0].register_prehook(functools.partial(_note_gradient, marked, edge[1]))
                is_outermost &= all(size == 1 for size in marked["sizes"])
            pending += [(following, is_outermost) for following in edge[0].next_functions]

    def __torch_dispatch__(self, func: Any, types: object, args: Any = (), kwargs: Fields | None = None) -> object:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        facts = facts_of(func)
        with torch._C.DisableTorchFunction():
            if not facts.ignores_values and next(tensors_in((args, kwargs)), None) is not None:
                self._has_read = True
            if facts.only_allocates and facts.ignores_values and has_storage(result):
                self._unwritten.add(self._describer.storage_of(result))
            for tensor in filter(has_storage, facts.written_among(args, kwargs)):
                self._unwritten.discard(self._describer.storage_of(tensor))
        if facts.scatters and torch._C._current_graph_task_id() < 0:  # a derivative adds up, in any order
            self.facts["scatters"] = True
        if facts.breaks_ties:
            self.facts["breaks_ties"] = True
        return result


def _is_custom(node: Any) -> bool:
    return isinstance(node, torch.autograd.function.BackwardCFunction) or type(node).__name__ == "CppFunction"


def _note_gradient(marked: Fields, slot: int, gradients: Sequence[torch.Tensor | None]) -> None:
    if (gradient := gradients[slot]) is not None and is_plain(gradient):
        marked.setdefault("gradient", layout_of(gradient))


def _is_extension(name: str) -> bool:
    """Whether the module is native code that may take tensors, or the means to build some."""
    path = getattr(sys.modules.get(name), "__file__", None) or ""
    is_known = name.partition(".")[0] in ("torch", "numpy") or "lib-dynload" in path
    return name == "torch.utils.cpp_extension" or (path.endswith(".so") and not is_known)


def _has_earlier_extension(names: set[str]) -> bool:
    """A caller of `stridescope.sweep` has imported its code before the script starts, among much else."""
    modules = [sys.modules[name] for name in names if _is_extension(name)]
    return any(is_extension_function(value) for module in modules for value in list(vars(module).values()))
