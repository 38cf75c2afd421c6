"""What `stridescope.kernel` needs of a PyTorch target. The package finds this module by its name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Callable

import torch

from . import wire
from .wire import Channel, Fields

if TYPE_CHECKING:
    from .steps import Steps

_channels: list[Channel] = []
_unsaved_files: dict[str, str] = {}
_steps: list[Steps] = []


def serve(channel: Channel, origin: Fields) -> None:
    """`origin` is the part of a request that says where its script comes from."""
    _channels[:] = [channel]
    _unsaved_files.clear()
    _unsaved_files.update({each["path"]: each["text"] for each in origin.get("unsaved_files", ())})


def stop_serving() -> None:
    """For a process that goes on as the user's own."""
    _channels.clear()
    _steps.clear()


def announce_build(what: str) -> None:
    """The run's clock stands still from a name until an empty text."""
    for channel in _channels:
        channel.send(wire.encode("building", what=what))


def unsaved_files() -> dict[str, str]:
    return dict(_unsaved_files)


def trace_launches(steps: Steps) -> None:
    _steps[:] = [steps]


def launch(request: Fields, arguments: list[Any], ask: Callable[[], Fields]) -> Fields:
    """`ask` has the kernel server make the launch. In a traced run that is a step."""
    if not _steps:
        return ask()
    steps = _steps[0]
    step = steps.begin(request["name"], (arguments[: len(arguments) - len(request.get("addressable", ()))], {}))
    step.computes = True
    steps.announce()
    if request["grid"] and step.number >= 0:
        shape = {"kernel": request["name"], **{key: request[key] for key in ("grid", "block", "shared_bytes")}}
        call = {"kind": "launch", "arguments": [{"name": name, "value": value} for name, value in shape.items()]}
        _channels[0].send(wire.encode("call", step=step.number, call=call))
    answer = ask()
    with torch._C.DisableTorchFunction():
        tensors = [each for each in arguments if isinstance(each, torch.Tensor)]
        step.written = [each for each in tensors if each.untyped_storage().data_ptr() in answer.get("written", ())]
    steps.end(step, step.written, has_finished="error" not in answer)
    return answer
