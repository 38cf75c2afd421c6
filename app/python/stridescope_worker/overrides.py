"""Gives an input another layout, dtype or numbers."""

from __future__ import annotations

import torch

from .large_values import write_stored_values
from .tensors import cells_needed, cells_of, layout_of, tensor_of, values_of
from .wire import Fields, Frame


def dense_layout(tensor: torch.Tensor) -> Fields:
    strides = [1] * tensor.dim()
    for dim in range(tensor.dim() - 2, -1, -1):
        strides[dim] = strides[dim + 1] * max(tensor.size(dim + 1), 1)
    return {"sizes": list(tensor.shape), "strides": strides, "offset": 0}


def _positions(layout: Fields, device: torch.device) -> torch.Tensor:
    """The cell of each element, in row-major order."""
    cells = torch.tensor(layout["offset"], device=device)
    for size, stride in zip(layout["sizes"], layout["strides"]):
        cells = cells.unsqueeze(-1) + torch.arange(size, device=device) * stride
    return cells.reshape(-1)


def write_handed_values(tensor: torch.Tensor, handed: Fields, request: Frame) -> bool:
    """Where the tensor lies, so that its layout, aliases and history stay. False if there was nothing to change."""
    if "stored" in handed:
        return write_stored_values(tensor, handed["stored"])
    wanted = tensor_of(request.values(handed["values"])).to(tensor.dtype)
    if wanted.numel() != tensor.numel() or tensor.is_meta or values_of(wanted).data == values_of(tensor).data:
        return False
    cells_of(tensor)[_positions(layout_of(tensor), tensor.device)] = wanted.to(tensor.device)
    return True


def with_layout(values: torch.Tensor, layout: Fields) -> torch.Tensor:
    """The same elements over a new storage."""
    cells = values.new_zeros(cells_needed(**layout)).index_put((_positions(layout, values.device),), values.reshape(-1))
    return cells.as_strided(layout["sizes"], layout["strides"], layout["offset"])


def overridden(tensor: torch.Tensor, change: Fields, request: Frame) -> torch.Tensor:
    layout = change.get("layout", layout_of(tensor))
    becomes_leaf = "requires_grad" in change or "storage" in change or tensor.is_leaf
    if "storage" in change:
        cells = tensor_of(request.values(change["storage"])).to(tensor.device, copy=True)
        replacement = cells.as_strided(layout["sizes"], layout["strides"], layout["offset"])
    elif layout["sizes"] != list(tensor.shape):
        raise RuntimeError(f"an override with sizes {tuple(layout['sizes'])} needs values of its own")
    else:
        dtype = getattr(torch, change["dtype"]) if "dtype" in change else tensor.dtype
        replacement = with_layout((tensor.detach() if becomes_leaf else tensor).to(dtype), layout)
    if not becomes_leaf:
        return replacement
    trains = change.get("requires_grad", tensor.requires_grad) and replacement.is_floating_point()
    return replacement.detach().requires_grad_(trains)
