"""Follows the script's names from statement to statement: its inputs, and what each statement changes."""

from __future__ import annotations

import contextlib
import gc
import weakref
from typing import Callable, Iterator

import torch

from . import wire
from .bindings import Binding, bindings_under
from .overrides import dense_layout, overridden, write_handed_values
from .statistics import measured
from .survey import Survey
from .tensors import (
    MOST_INLINE_VALUES,
    Describer,
    cells_of,
    fingerprint,
    grad_of,
    has_storage,
    is_plain,
    layout_of,
    tensors_in,
    values_of,
)
from .wire import Fields, Frame

MOST_CHANGED_VALUES_IN_ALL = 128 << 20


class Namespace:
    def __init__(self, scope: Fields, request: Frame, describer: Describer, survey: Survey | None) -> None:
        self._survey = survey
        self.inputs: list[Fields] = []
        self._scope = scope
        self._bare_results: Fields = {}
        self._request = request
        self._describer = describer
        self._bound: dict[str, tuple[weakref.ref[torch.Tensor], Fields]] = {}
        self._older_storages: set[int] = set()
        self._input_storages: set[int] = set()
        self._host_copies: dict[int, torch.Tensor] = {}
        self._sent: dict[str, object] = {}
        self._values_left = MOST_CHANGED_VALUES_IN_ALL

    def bindings(self) -> Iterator[Binding]:
        for scope in (self._scope, self._bare_results):
            for name in list(scope):
                if not name.startswith("__"):
                    yield from bindings_under(name, scope)

    def cast_buffers(self, dtype: torch.dtype) -> None:
        """As `Module.to` would. Parameters are inputs, and are cast as those are."""
        for module in list(self._scope.values()):
            if isinstance(module, torch.nn.Module) and hasattr(module, "_buffers"):
                for buffer in module.buffers():
                    if buffer.is_floating_point() and buffer.dtype != dtype:
                        buffer.data = buffer.data.to(dtype)

    def keep_bare_result(self, result: object, line: int) -> None:
        """What an in-place op returns already has a name."""
        if any(not self._describer.label_of(tensor) for tensor in tensors_in(result)):
            self._bare_results[f"_line{line}"] = result

    def take_new_bindings(self, statement: Fields, has_read_tensors: bool) -> list[Binding]:
        """Applies the overrides to those that are inputs, and returns them all."""
        fresh = []
        replacements: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}
        for binding in list(self.bindings()):
            name, tensor = binding.name, binding.tensor
            if name in self._bound and self._bound[name][0]() is tensor:
                continue
            if binding.replace is None:
                pass
            elif id(tensor) in replacements:
                tensor = self._replace(binding, replacements[id(tensor)][1])
            elif not self._describer.label_of(tensor) and is_plain(tensor) and not name.startswith("_line"):
                tensor = self._take_if_input(binding, statement, has_read_tensors)
                replacements.update({} if tensor is binding.tensor else {id(binding.tensor): (binding.tensor, tensor)})
            self._describer.label(tensor, name)
            self._bound[name] = (weakref.ref(tensor), statement)
            fresh.append(binding._replace(tensor=tensor))
        return fresh

    @staticmethod
    def _replace(binding: Binding, replacement: torch.Tensor) -> torch.Tensor:
        """Returns what the name then holds. A parameter stays itself, since a module or optimizer may hold it."""
        if isinstance(binding.tensor, torch.nn.Parameter):
            binding.tensor.requires_grad_(False).data = replacement.detach()
            return binding.tensor.requires_grad_(replacement.requires_grad)
        if binding.replace:
            binding.replace(replacement)
        return replacement

    def _take_if_input(self, binding: Binding, statement: Fields, has_read_tensors: bool) -> torch.Tensor:
        tensor, fields = binding.tensor, self._request.fields
        change = self._addressed_to(binding, statement, "overrides")
        storage = tensor.untyped_storage()._cdata
        is_made_afresh = not has_read_tensors and storage not in self._older_storages
        if not (change or is_made_afresh or storage in self._input_storages):
            return tensor
        if not change and fields["dense"] and layout_of(tensor) != dense_layout(tensor):
            change = {"layout": dense_layout(tensor)}
        float_type = "float64" if fields["float64"] else fields.get("float_type")
        if float_type and is_made_afresh and tensor.is_floating_point() and tensor.dtype != getattr(torch, float_type):
            change = {"dtype": float_type, **(change or {})}
        if change:
            tensor = self._replace(binding, overridden(tensor, change, self._request))
        self._input_storages.add(tensor.untyped_storage()._cdata)
        if fields["recording"] >= wire.VALUES and not fields["traced"]:
            self.inputs.append({**self._describe_input(binding.name, tensor), "statement": statement})
            self.inputs[-1]["is_overridden"] = bool(change)
        return tensor

    def _describe_input(self, name: str, tensor: torch.Tensor) -> Fields:
        if not self._survey:
            return self._describer.describe(tensor, name, MOST_INLINE_VALUES, cells=True)
        described = self._describer.describe(tensor, name, self._request.fields["most_changed_values"], cells=True)
        if "values" not in described and not tensor.is_meta:
            described["sample"] = values_of(tensor.detach().reshape(-1)[:MOST_INLINE_VALUES])
        return {**described, "is_unwritten": self._survey.is_unwritten(tensor)}

    def _addressed_to(self, binding: Binding, statement: Fields, kind: str) -> Fields | None:
        entries: list[Fields] = self._request.fields[kind]
        return next((e for e in entries if e["name"] == binding.name and e["line"] in (0, statement["line"])), None)

    def take_handed_values(
        self, fresh: list[Binding], statement: Fields, disturb: Callable[[torch.Tensor], None] | None
    ) -> None:
        """After `changes`, which show an input as this run made it."""
        has_written = False
        for binding in fresh:
            handed = self._addressed_to(binding, statement, "handed_values")
            if handed and is_plain(binding.tensor) and self._is_new(binding.tensor):
                has_written |= write_handed_values(binding.tensor, handed, self._request)
                if disturb:
                    disturb(binding.tensor)
                    has_written = True
        if has_written and self._sent:
            self._sent.update({b.name: self._state(b.tensor) for b in fresh})
        self._older_storages.update(b.tensor.untyped_storage()._cdata for b in fresh if has_storage(b.tensor))
        for binding in fresh:
            if has_storage(binding.tensor):
                self._describer.storage_of(binding.tensor)  # reserves its address

    def _is_new(self, tensor: torch.Tensor) -> bool:
        return tensor.untyped_storage()._cdata not in self._older_storages

    def _state(self, tensor: torch.Tensor) -> object:
        return fingerprint(tensor), has_storage(tensor) and self._describer.storage_of(tensor)

    def _tensors_and_gradients(self) -> Iterator[tuple[str, torch.Tensor, bool]]:
        for name, tensor, _ in self.bindings():
            yield name, tensor, False
            if (grad := grad_of(tensor)) is not None:
                yield name + ".grad", grad, True

    def changes(self, statement: Fields) -> Iterator[tuple[torch.Tensor, Fields]]:
        for name, tensor, is_gradient in self._tensors_and_gradients():
            if self._sent.get(name) != (state := self._state(tensor)):
                self._sent[name] = state
                most = min(self._request.fields["most_changed_values"], self._values_left)
                described = self._describer.describe(tensor, name, most, cells=True)
                self._values_left -= len(described["values"].data) // 4 if "values" in described else 0
                yield tensor, {**described, "statement": statement, "is_gradient": is_gradient}

    def named_tensors(self, last_statement: Fields, measures: bool) -> Iterator[Fields]:
        for name, tensor, _ in self.bindings():
            described = self._describer.describe(tensor, name, MOST_INLINE_VALUES, cells=True)
            described["statement"] = self._bound[name][1] if name in self._bound else last_statement
            if (grad := grad_of(tensor)) is not None:
                described["grad"] = self._describer.describe(grad, name + ".grad", MOST_INLINE_VALUES, cells=True)
                if measures:
                    measured(described["grad"], grad)
            yield measured(described, tensor) if measures else described

    def digest(self) -> Fields:
        """What two runs of one script should have in common."""
        return {name: fingerprint(tensor) for name, tensor, _ in self._tensors_and_gradients()}

    def owner_of(self, storage: int) -> torch.Tensor | None:
        return self._owners().get(storage)

    def _owners(self) -> dict[int, torch.Tensor]:
        """For each storage, the first tensor in it that has a name."""
        owners = dict(self._host_copies)
        for _, tensor, _ in self._tensors_and_gradients():
            if is_plain(tensor):
                owners.setdefault(self._describer.storage_of(tensor), tensor)
        return owners

    def leave_gpu(self) -> None:
        """After the run. Gives the GPU's memory back, and keeps on the host what `owner_of` has to find."""
        with torch._C.DisableTorchFunction():
            owners = self._owners()
            for storage, tensor in owners.items():
                self._host_copies[storage] = cells_of(tensor).cpu() if tensor.is_cuda else tensor
            # What else holds them, such as a graph or an optimiser, will never run again.
            for each in gc.get_objects():
                if issubclass(type(each), torch.Tensor) and each.is_cuda and has_storage(each):
                    with contextlib.suppress(RuntimeError):
                        each.untyped_storage().resize_(0)
        torch.cuda.empty_cache()
