"""Repeats each op, Function and kernel call that gets a strided operand on contiguous copies, forward and backward."""

from __future__ import annotations

import contextlib
from typing import Any, Callable, Sequence

import torch

from .aten_facts import facts_of
from .audit import Audit, describe, named_results, random_order, where
from .audit_log import Results
from .audit_operands import Operands, RandomState, is_strided
from .audited_call import AuditedCall
from .gpu_launches import simulated_launches
from .modes import DispatchMode
from .shared import CustomCall, CustomCalls, parameter_names
from .source import Source
from .tensors import tensors_in
from .wire import Fields

#: What these give depends on the layout by design, or on no operand's values.
NOT_REPEATED = frozenset(
    "as_strided_copy as_strided_scatter _unsafe_view _reshape_alias_copy is_set_to record_stream "
    "_new_zeros_with_same_feature_meta _has_same_storage_numel bernoulli_ normal_ uniform_ random_ exponential_ "
    "geometric_ cauchy_ log_normal_".split()
)
#: Their other results are workspaces, which they need not fill.
ONLY_FIRST_RESULT = frozenset(
    "_embedding_bag _embedding_bag_forward_only mkldnn_rnn_layer _cudnn_rnn cudnn_batch_norm _ctc_loss "
    "_scaled_dot_product_flash_attention _scaled_dot_product_efficient_attention "
    "_scaled_dot_product_cudnn_attention".split()
)
MAX_COPIED_ELEMENTS = 1 << 30


def _tf32_types(tensors: Sequence[torch.Tensor]) -> list[torch.dtype]:
    """A real GPU may multiply float32 with the digits of float16, for one layout and not for another."""
    is_allowed = torch.backends.cudnn.allow_tf32 or torch.backends.cuda.matmul.allow_tf32
    return [torch.float16] if any(each.is_cuda for each in tensors) and not simulated_launches() and is_allowed else []


class Auditor(DispatchMode):
    def __init__(self, source: Source) -> None:
        super().__init__()
        self.custom_calls = CustomCalls(self._custom_call_begins, self._note_bare_launch)
        self._audit = Audit(source, self.custom_calls.paused)
        self.log = self._audit.log

    def __torch_dispatch__(self, func: Any, types: object, args: Any = (), kwargs: Fields | None = None) -> object:
        kwargs = kwargs or {}
        if self._audit.is_repeating:
            return func(*args, **kwargs)
        with torch._C.DisableTorchFunction(), self.custom_calls.paused():
            finish = self._op_begins(func, args, kwargs)
            result = func(*args, **kwargs)
            if finish:
                finish(result)
        return result

    def _op_begins(self, func: Any, args: Any, kwargs: Fields) -> Callable[[object], None] | None:
        facts, name = facts_of(func), func._schema.name.replace("aten::", "")
        place = self._audit.place_of(name)
        tensors = list(tensors_in((args, kwargs)))
        if not tensors or not facts.computes or facts.ignores_values or name in NOT_REPEATED:
            return None
        self.log.calls += 1
        if not any(map(is_strided, tensors)):
            return None
        if sum(each.numel() for each in tensors) > MAX_COPIED_ELEMENTS:
            self.log.note_unchecked(f"the operands of {where(place)} are too large to copy")
            return None
        written = facts.written_among(args, kwargs)
        operands = Operands(parameter_names(func, len(args)), args, kwargs, written)
        is_random = torch.Tag.nondeterministic_seeded in func.tags or func.namespace != "aten"
        state = RandomState() if is_random else None
        written_positions = [operands.position_of(each) for each in written]

        def results(result: object, changed: Sequence[torch.Tensor]) -> Results:
            found = list(tensors_in(result)) or list(changed)
            # Of equal elements, any position is right.
            return named_results(found[:1] if name in ONLY_FIRST_RESULT or facts.breaks_ties else found)

        def repeat(disturbance: int) -> Results:
            copies = operands.copies(disturbance)
            again, named = operands.filled(copies)
            with state.replayed() if state else contextlib.nullcontext():
                return results(func(*again, **named), [copies[at] for at in written_positions if at is not None])

        def finish(result: object) -> None:
            excuse = ""
            if state and state.has_moved():
                excuse = random_order(place)
            elif facts.scatters:
                excuse = f"{where(place)} differs on contiguous copies, but it may if an index repeats"
            types = operands.float_types() + (_tf32_types(tensors) if facts.multiplies else [])
            with self._audit.off_the_record(place):
                self.log.compare(
                    place, results(result, written), repeat, types, lambda: describe(func, operands), excuse
                )

        return finish

    def _note_bare_launch(self) -> None:
        self.log.calls += 1
        place = where(self._audit.place_of("the launch"))
        self.log.note_unchecked(f"{place} is outside any function with tensor arguments, so it was not repeated")

    def _custom_call_begins(self, call: CustomCall) -> Callable[[Any], None] | None:
        if call.kind == "op" or self._audit.is_repeating:  # an op is dispatched
            return None
        self.log.calls += 1
        place = self._audit.place_of(call.name, has_node=call.kind != "Function")
        tensors = list(tensors_in((call.args, call.kwargs)))
        has_backward = call.kind == "Function" and torch.is_grad_enabled() and any(t.requires_grad for t in tensors)
        strided = list(filter(is_strided, tensors))
        if _is_given_strides(call, strided):
            self.log.note_unchecked(f"{where(place)} is given strides as numbers, so it was not repeated")
        elif strided or has_backward:
            with self._audit.off_the_record(place):
                return AuditedCall(self._audit, place, call, bool(strided)).forward_ends
        return lambda _: self._audit.modules.forget_next_node()


def _is_given_strides(call: CustomCall, strided: Sequence[torch.Tensor]) -> bool:
    """Then contiguous copies would not fit its other arguments."""
    values = [*call.args, *call.kwargs.values()]
    listed = [each for value in values if isinstance(value, (tuple, list)) for each in value]
    numbers = {each for each in (*values, *listed) if type(each) is int}
    strides = {stride for tensor in strided for stride in tensor.stride() if stride > 1}
    sizes = {size for tensor in strided for size in tensor.shape}
    return bool(numbers & (strides - sizes))
