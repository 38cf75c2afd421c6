"""What an ATen op does to memory, and what it leaves unspecified, from its schema and its identity."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any, Sequence

import torch

from .tensors import tensors_in
from .wire import Fields

ALLOCATES = frozenset("empty empty_like empty_strided empty_permuted new_empty new_empty_strided".split())
IGNORES_VALUES = ALLOCATES | frozenset(
    "zeros_like ones_like full_like rand_like randn_like randint_like new_zeros new_ones new_full lift_fresh".split()
)
SCATTERS = frozenset("scatter index_put _index_put_impl index_copy put max_unpool2d max_unpool3d".split())
BREAKS_TIES = frozenset(
    "sort argsort topk kthvalue median nanmedian mode max min argmax argmin cummax cummin max_pool2d_with_indices "
    "max_pool3d_with_indices adaptive_max_pool2d adaptive_max_pool3d".split()
)
MULTIPLIES = frozenset("mm bmm addmm baddbmm addbmm convolution convolution_backward".split())


@dataclasses.dataclass(frozen=True)
class AtenFacts:
    is_view: bool  # its result shows values that were there before it
    only_allocates: bool  # its result is memory that it has not written
    written_arguments: tuple[tuple[int, str], ...]  # the position and name of each
    ignores_values: bool  # it takes only the sizes, dtype and device of its tensor
    scatters: bool  # if an index repeats, any of the writes may win
    breaks_ties: bool  # of equal elements, it may return the position of any
    multiplies: bool  # it is a matrix product or a convolution

    @property
    def computes(self) -> bool:
        return not self.is_view and not self.only_allocates

    def written_among(self, args: Sequence[object], kwargs: Fields) -> list[torch.Tensor]:
        given = [args[at] if at < len(args) else kwargs.get(name) for at, name in self.written_arguments]
        return list(tensors_in(given))


@functools.lru_cache(maxsize=None)
def facts_of(op: Any) -> AtenFacts:
    aten = torch.ops.aten
    namespace, _, name = op._schema.name.partition("::")
    name = name.rstrip("_") if namespace == "aten" else ""
    only_allocates = name in ALLOCATES or op.overloadpacket in (aten.resize_, aten.resize_as_)
    changes_only_layout = torch.Tag.inplace_view in op.tags or op.overloadpacket is aten.set_
    written = tuple(
        (position, argument.name)
        for position, argument in enumerate(op._schema.arguments)
        if argument.alias_info and argument.alias_info.is_write
    )
    is_view = (op.is_view or changes_only_layout) and not only_allocates
    return AtenFacts(
        is_view,
        only_allocates,
        written,
        name in IGNORES_VALUES,
        name in SCATTERS,
        name in BREAKS_TIES,
        name in MULTIPLIES,
    )
