"""The operands of one call of an audit, kept so that the call can be made again on contiguous copies."""

from __future__ import annotations

import contextlib
import keyword
import random
import re
import sys
from typing import Any, Callable, Iterator, Sequence

import torch

from .large_values import pieces_of
from .overrides import dense_layout, with_layout
from .shared import literal
from .tensors import DTYPE_NAMES, MOST_INLINE_VALUES, has_storage, is_plain, layout_of, values_of
from .wire import Fields

#: An op may write to an operand without saying so, as batch norm does to its statistics. Those are small.
MAX_ELEMENTS_ALWAYS_COPIED = 1 << 16
MAX_TERMS = 1 << 16
#: The statements that make a call again use these.
RESERVED_NAMES = ("torch", "result", "actual", "expected")


def is_strided(tensor: torch.Tensor) -> bool:
    return (
        has_storage(tensor) and not tensor.is_meta and tensor.numel() > 0 and layout_of(tensor) != dense_layout(tensor)
    )


def _with_tensors(value: Any, change: Callable[[torch.Tensor], Any]) -> Any:
    if isinstance(value, torch.Tensor):
        return change(value) if has_storage(value) else value
    if type(value) is dict:
        return {key: _with_tensors(item, change) for key, item in value.items()}
    return type(value)(_with_tensors(item, change) for item in value) if type(value) in (tuple, list) else value


def contiguous_copy(tensor: torch.Tensor, disturbance: int = 0, precision: torch.dtype | None = None) -> torch.Tensor:
    """Unless `disturbance` is 0, each float that is no whole number is off by one rounding step of `precision`, or else
    of its own dtype."""
    copy = torch.empty(tensor.shape, dtype=tensor.dtype, device=tensor.device).copy_(tensor.detach())
    if disturbance and copy.dtype in DTYPE_NAMES and copy.is_floating_point() and copy.numel():
        stream = torch.Generator().manual_seed(disturbance)
        factors: dict[int, torch.Tensor] = {}
        for piece in pieces_of(copy.view(-1)):
            if piece.numel() not in factors:
                signs = torch.randint(2, piece.shape, generator=stream, device="cpu") * 2 - 1
                factors[piece.numel()] = (
                    (1 + signs.double() * torch.finfo(precision or copy.dtype).eps).to(copy.dtype).to(copy.device)
                )
            piece.copy_(torch.where(piece == piece.round(), piece, piece * factors[piece.numel()]))
    return copy


class RandomState:
    """Of every stream that a call may draw from."""

    def __init__(self) -> None:
        self._numpy = sys.modules.get("numpy")
        self._cpu = torch.get_rng_state()
        self._gpu = torch.cuda.get_rng_state() if torch.cuda.is_initialized() else None
        self._others = random.getstate(), self._numpy and self._numpy.random.get_state()

    def has_moved(self) -> bool:
        is_same_on_gpu = self._gpu is None or torch.equal(self._gpu, torch.cuda.get_rng_state())
        return not (is_same_on_gpu and torch.equal(self._cpu, torch.get_rng_state()))

    def _restore(self) -> None:
        torch.set_rng_state(self._cpu)
        if self._gpu is not None:
            torch.cuda.set_rng_state(self._gpu)
        random.setstate(self._others[0])
        if self._numpy:
            self._numpy.random.set_state(self._others[1])

    @contextlib.contextmanager
    def replayed(self) -> Iterator[None]:
        now = RandomState()
        self._restore()
        try:
            yield
        finally:
            now._restore()


class _Operand:
    def __init__(self, name: str, tensor: torch.Tensor, may_change: bool) -> None:
        self.name = name
        self.may_change = may_change or tensor.numel() <= MAX_ELEMENTS_ALWAYS_COPIED
        self.layout = layout_of(tensor)
        self.requires_grad = tensor.requires_grad
        self.copy = contiguous_copy(tensor) if self.may_change or is_strided(tensor) else tensor.detach()

    def for_repetition(self, disturbance: int) -> torch.Tensor:
        return contiguous_copy(self.copy, disturbance) if self.may_change or disturbance else self.copy

    def described(self, is_differentiated: bool) -> Fields:
        copy = self.copy
        fields = dict(
            name=self.name, dtype=DTYPE_NAMES.get(copy.dtype, "uint8"), layout=self.layout, device=str(copy.device)
        )
        has_values = is_plain(copy) and copy.numel() <= MOST_INLINE_VALUES
        return {
            **fields,
            "requires_grad": is_differentiated and self.requires_grad,
            "values": values_of(copy) if has_values else None,
        }


class Operands:
    """`names` are for the positional arguments. `written` are the tensors that the call may change; None for all."""

    def __init__(
        self, names: Sequence[str], args: Sequence[Any], kwargs: Fields, written: Sequence[torch.Tensor] | None
    ) -> None:
        self.all: list[_Operand] = []
        known: dict[int, _Operand] = {}

        def keep(tensor: torch.Tensor, name: str) -> _Operand:
            if id(tensor) not in known:
                name = "x" if name == "self" else re.sub(r"\W", "_", name)
                while keyword.iskeyword(name) or name in (*RESERVED_NAMES, *(each.name for each in self.all)):
                    name += "_"
                known[id(tensor)] = _Operand(name, tensor, written is None or any(tensor is each for each in written))
                self.all.append(known[id(tensor)])
            return known[id(tensor)]

        def kept(name: str, value: Any) -> Any:
            return _with_tensors(value, lambda tensor: keep(tensor, name))

        self.args = [kept(name, value) for name, value in zip(names, args)]
        self.kwargs = {name: kept(name, value) for name, value in kwargs.items()}
        self._identities = list(known)

    def position_of(self, tensor: torch.Tensor) -> int | None:
        """In `all`. Only while the call's own arguments are alive."""
        return self._identities.index(id(tensor)) if id(tensor) in self._identities else None

    def filled(self, tensors: Sequence[torch.Tensor]) -> tuple[list[Any], Fields]:
        """The arguments, with these tensors in the order of `all`."""

        def fill(value: Any) -> Any:
            if isinstance(value, _Operand):
                return tensors[self.all.index(value)]
            if type(value) is dict:
                return {key: fill(item) for key, item in value.items()}
            return type(value)(map(fill, value)) if type(value) in (tuple, list) else value

        return fill(self.args), fill(self.kwargs)

    def copies(self, disturbance: int) -> list[torch.Tensor]:
        return [each.for_repetition(disturbance) for each in self.all]

    def copies_as_laid_out(self, disturbance: int) -> list[torch.Tensor]:
        """In the layouts that the call really got."""
        laid_out = []
        for operand, copy in zip(self.all, self.copies(disturbance)):
            laid_out.append(with_layout(copy, operand.layout).requires_grad_(operand.requires_grad))
        return laid_out

    def text(self, spell: Callable[[str, torch.Tensor], str] = lambda name, _: name) -> str:
        """The arguments as Python. `spell` writes each tensor. Raises TypeError if an argument has no such text."""

        def written(value: Any) -> str:
            if isinstance(value, _Operand):
                return spell(value.name, value.copy)
            if isinstance(value, (tuple, list)):
                items = ", ".join(map(written, value))
                return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
            return literal(value)

        return ", ".join(
            [*map(written, self.args), *(f"{name}={written(value)}" for name, value in self.kwargs.items())]
        )

    def float_types(self) -> list[torch.dtype]:
        return [each.copy.dtype for each in self.all if each.copy.is_floating_point()]

    def terms(self) -> int:
        """The most numbers that the call may sum into one element."""
        return min(max((each.copy.numel() for each in self.all), default=1), MAX_TERMS)
