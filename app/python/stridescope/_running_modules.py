"""Says in which `nn.Module` an op runs, forward or backward. The PyTorch worker carries this file too."""

from __future__ import annotations

import collections
import sys
import weakref
from types import FrameType
from typing import NamedTuple

import torch

MAX_REMEMBERED_NODES = 200_000


class Place(NamedTuple):
    module: str  # as the outermost module's `named_modules` has it
    op: str  # in a backward pass, the forward op
    line: int = 0
    is_backward: bool = False


def _modules_on_stack() -> list[torch.nn.Module]:
    """Innermost first."""
    modules = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if frame.f_code.co_name in ("_call_impl", "forward"):
            if isinstance(module := frame.f_locals.get("self"), torch.nn.Module):
                modules.append(module)
        frame = frame.f_back
    return modules


class RunningModules:
    def __init__(self) -> None:
        self._paths: dict[int, tuple[weakref.ref[torch.nn.Module], str]] = {}
        self._nodes: collections.OrderedDict[int, Place] = collections.OrderedDict()  # by their sequence numbers

    def _path_of(self, module: torch.nn.Module) -> str | None:
        known = self._paths.get(id(module))
        return known[1] if known and known[0]() is module else None

    def innermost(self) -> str:
        running = _modules_on_stack()
        if running and self._path_of(running[-1]) is None:
            self._paths.update({id(each): (weakref.ref(each), path) for path, each in running[-1].named_modules()})
        return next((path for path in map(self._path_of, running) if path is not None), "")

    def place_of(self, op: str, line: int = 0, has_node: bool = True) -> Place:
        """Call it for every op, so that its node is known later. An op has its node by the time that it is dispatched,
        but a Function that is about to be applied has not."""
        if node := torch._C._current_autograd_node():
            return self._nodes.get(node._sequence_nr(), Place("", op, line))._replace(is_backward=True)
        place = Place(self.innermost(), op, line)
        newest = torch.autograd._get_sequence_nr() - 1
        if has_node:
            self._nodes.setdefault(newest, place)
        else:
            self._nodes[newest + 1] = place
        if len(self._nodes) > MAX_REMEMBERED_NODES:
            self._nodes.popitem(last=False)
        return place

    def forget_next_node(self) -> None:
        """After a Function, which may have made none."""
        self._nodes.pop(torch.autograd._get_sequence_nr(), None)
