"""An audit of one call of a Function, an extension's function or a kernel's wrapper.

It keeps copies of the operands. A Function's backward reads what its forward has saved, so to repeat the backward on
contiguous tensors, the forward is repeated first.
"""

from __future__ import annotations

import contextlib
from typing import Any, Sequence

import torch

from .audit import Audit, describe, named_results, random_order
from .audit_log import Results
from .audit_operands import Operands, RandomState, is_strided
from .shared import CustomCall, Place, autocast_now, parameter_names
from .tensors import tensors_in


class AuditedCall:
    def __init__(self, audit: Audit, place: Place, call: CustomCall, has_strided: bool) -> None:
        self._audit, self._place, self._has_strided = audit, place, has_strided
        self._function, self._is_function = call.function, call.kind == "Function"
        self._operands = Operands(parameter_names(call.function, len(call.args)), call.args, call.kwargs, None)
        self._arguments = [
            each for each in tensors_in((call.args, call.kwargs)) if self._operands.position_of(each) is not None
        ]
        self._positions = [self._operands.position_of(each) or 0 for each in self._arguments]
        # The node has an edge for each tensor that is itself a positional argument.
        self._edges = [self._operands.position_of(each) for each in call.args if isinstance(each, torch.Tensor)]
        self._state = RandomState()
        self._autocast = autocast_now()
        self._types = [*self._operands.float_types(), torch.float32]  # in which a kernel may compute
        self._excuse = ""
        self._slots: dict[int, str] = {}  # the expression for each output that has the node, by its number there
        self._gradients: Operands | None = None
        self._roots: list[int] = []  # the outputs that those are for

    def _run(self, operands: Sequence[torch.Tensor]) -> Any:
        args, kwargs = self._operands.filled(operands)
        with contextlib.ExitStack() as stack:
            stack.enter_context(self._state.replayed())
            for kind, dtype in self._autocast.items():
                stack.enter_context(torch.autocast(kind, dtype))
            return self._function(*args, **kwargs)

    def _results(self, result: object, arguments: Sequence[torch.Tensor]) -> Results:
        """A kernel may leave its result in an argument."""
        names = [self._operands.all[at].name for at in self._positions]
        return {**named_results(result), **({} if self._is_function else dict(zip(names, arguments)))}

    def _inputs(self, disturbance: int) -> tuple[list[torch.Tensor], list[torch.Tensor]]:
        """Leaves, and copies of them that the call may write to."""
        leaves = self._operands.copies(disturbance)
        for leaf, operand in zip(leaves, self._operands.all):
            leaf.requires_grad_(operand.requires_grad)
        return leaves, [leaf.clone() if leaf.requires_grad else leaf for leaf in leaves]

    def _repeat_forward(self, disturbance: int) -> Results:
        _, inputs = self._inputs(disturbance)
        return self._results(self._run(inputs), [inputs[at] for at in self._positions])

    def forward_ends(self, result: Any) -> None:
        arguments, self._arguments = self._arguments, []
        self._audit.modules.forget_next_node()
        self._types += [each.dtype for each in tensors_in(result)]
        self._excuse = random_order(self._place) if self._state.has_moved() else ""
        if self._has_strided:
            with self._audit.off_the_record(self._place):
                actual = self._results(result, arguments)
                self._audit.log.compare(
                    self._place,
                    actual,
                    self._repeat_forward,
                    self._types,
                    lambda: describe(self._function, self._operands),
                    self._excuse,
                )
        if self._is_function:
            self._watch_backward(result)

    def _watch_backward(self, result: Any) -> None:
        outputs = (
            {f"result[{i}]": each for i, each in enumerate(result)} if type(result) is tuple else {"result": result}
        )
        node = None
        for text, output in outputs.items():
            if isinstance(output, torch.Tensor) and isinstance(
                output.grad_fn, torch.autograd.function.BackwardCFunction
            ):
                node, self._slots[output.output_nr] = output.grad_fn, text
        if node:
            node.register_prehook(self._backward_begins)
            node.register_hook(self._backward_ends)

    def _backward_begins(self, gradients: Sequence[torch.Tensor | None]) -> None:
        self._audit.log.calls += 1
        given = {slot: each for slot in self._slots if (each := gradients[slot]) is not None}
        self._gradients = None
        if given and (self._has_strided or any(map(is_strided, given.values()))):
            with self._audit.off_the_record(self._place._replace(is_backward=True)):
                self._roots = list(given)
                names = ["gradient" if len(self._slots) == 1 else f"gradient{slot}" for slot in given]
                self._gradients = Operands(names, list(given.values()), {}, None)

    def _named_gradients(self, by_position: dict[int, torch.Tensor | None]) -> Results:
        return {f"the gradient of {self._operands.all[at].name}": each for at, each in by_position.items()}

    def _repeat_backward(self, disturbance: int) -> Results:
        assert self._gradients
        with torch.enable_grad():
            leaves, inputs = self._inputs(disturbance)
            result = self._run(inputs)
            roots = [result[slot] if type(result) is tuple else result for slot in self._roots]
        wanted = [at for at, leaf in enumerate(leaves) if leaf.requires_grad]
        incoming, _ = self._gradients.filled(self._gradients.copies(disturbance))
        gradients = torch.autograd.grad(roots, [leaves[at] for at in wanted], incoming, allow_unused=True)
        return self._named_gradients(dict(zip(wanted, gradients)))

    def _backward_ends(self, sent: Sequence[torch.Tensor | None], _: object) -> None:
        if not self._gradients:
            return
        place = self._place._replace(is_backward=True)
        with self._audit.off_the_record(place):
            totals: dict[int, Any] = {}  # one tensor may be passed twice
            for at, gradient in zip(self._edges, sent):
                if at is not None and gradient is not None:
                    totals[at] = totals[at] + gradient if at in totals else gradient
            roots = [self._slots[slot] for slot in self._roots]
            self._audit.log.compare(
                place,
                self._named_gradients(totals),
                self._repeat_backward,
                self._types,
                lambda: describe(self._function, self._operands, self._gradients, roots),
                self._excuse,
            )
        self._gradients = None
