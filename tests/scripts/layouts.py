"""Sizes, strides, offsets, aliasing and dtypes."""

import torch


def layout(t):
    return tuple(t.shape), t.stride(), t.storage_offset()


def raised(action):
    try:
        action()
    except Exception as error:
        return type(error).__name__


def shares(a, b):
    return a.untyped_storage().data_ptr() == b.untyped_storage().data_ptr()


x = torch.arange(12.0).reshape(3, 4)
assert layout(x[1:, ::2]) == ((2, 2), (4, 2), 4) and layout(x[None, :, -1]) == ((1, 3), (12, 4), 3)
assert layout(x[:, ::2].view(-1)) == ((6,), (2,), 0) and raised(lambda: x.t().view(-1)) == "RuntimeError"
assert shares(x[:, ::2].reshape(-1), x) and not shares(x[:, :2].reshape(-1), x) and x[:, :2].reshape(-1)._base is None
assert layout(x.diagonal(1)) == ((3,), (5,), 1) and layout(x.unfold(1, 2, 1)) == ((3, 3, 2), (4, 1, 1), 0)
assert layout(x[0].expand(2, 1, 4)) == ((2, 1, 4), (0, 4, 1), 0) and x[1][2:]._base is x._base
assert layout(torch.empty(2, 0, 3)) == ((2, 0, 3), (3, 3, 1), 0) and torch.empty(0).data_ptr() == 0
odd = torch.zeros(4).as_strided((1, 4), (99, 1))
assert odd.is_contiguous() and odd.contiguous() is odd and odd.clone().stride() == (99, 1)
assert (x.t() + x.t().contiguous()).stride() == (1, 4) and (x.t().contiguous() + x.t()).stride() == (3, 1)
assert (
    (2 * x.t()).stride() == (1, 4)
    and x[:, ::2].t().clone().stride() == (1, 2)
    and x.t().sum(0, True).stride() == (3, 1)
)

image = torch.zeros(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
assert image.stride() == (60, 1, 15, 3) == image.exp().stride() and torch.cat([image, image], 1).stride() == (
    120,
    1,
    30,
    6,
)
assert torch.zeros(2, 3, 1, 2, 2).to(memory_format=torch.channels_last_3d).stride() == (12, 1, 12, 6, 3)

assert x[[0, 2], 1:3].tolist() == [[1, 2], [9, 10]] and x[x > 9].tolist() == [10, 11] and x[..., [-1]].shape == (3, 1)
assert torch.zeros(3, 4, 5)[0, :, [0, 1]].shape == (4, 2) and torch.zeros(3, 4, 5)[[0], :, [0, 1]].shape == (2, 4)
assert (
    x[True].shape == (1, 3, 4)
    and raised(lambda: x[3]) == raised(lambda: x[0, 0, 0]) == raised(lambda: x[[5]]) == "IndexError"
)
y = x.clone()
y[0] = 7
y[1:, [0, 3]] = torch.tensor([-1.0, -2.0])
y[y == 7] += 1
y[2, 1:3] *= 0
assert y.tolist() == [[8, 8, 8, 8], [-1, 5, 6, -2], [-1, 0, 0, -2]]

cells = torch.zeros(5)
cells.unfold(0, 3, 1).fill_(2)
assert (
    cells.tolist() == [2] * 5 and cells._version == 1 and raised(lambda: cells.expand(2, 5).add_(1)) == "RuntimeError"
)
assert raised(lambda: cells[1:].copy_(cells[:-1])) == raised(lambda: cells.as_strided((3,), (3,))) == "RuntimeError"
out = torch.empty(0)
assert torch.div(x.t(), 2, rounding_mode="floor", out=out) is out and layout(out) == ((4, 3), (1, 4), 0)
assert layout(torch.arange(6)[2:3].resize_(2, 3)) == ((2, 3), (3, 1), 2)
assert torch.tensor([1.0]).view(torch.int32).item() == 0x3F800000 and layout(x[1:].view(torch.int16)) == (
    (2, 8),
    (8, 1),
    8,
)

half, whole = torch.ones(2, dtype=torch.half), torch.ones(2, dtype=torch.int32)
assert ((whole + 1.5).dtype, (whole / 2).dtype, (half + torch.tensor(1.0).double()).dtype) == (torch.float32,) * 2 + (
    torch.half,
)
assert ((half + half.bfloat16()).dtype, whole.sum().dtype, (whole.bool() + 1).dtype) == (
    torch.float32,
    torch.int64,
    torch.int64,
)
assert (torch.tensor([250], dtype=torch.uint8) + 10).item() == 4 and (half * 1e-4 * 1e5).tolist() == [10, 10]
assert (
    torch.tensor([-7, 7]).div(2, rounding_mode="floor").tolist() == [-4, 3]
    and raised(lambda: whole // 0) == "RuntimeError"
)

assert torch.ones([1] * 64).sum().item() == 1 and torch.ones(1).expand(2**20, 2**20).numel() == 2**40
far = torch.empty(2**31 + 8, dtype=torch.uint8).as_strided((2, 2), (2**31 + 2, 1), 1)
far.copy_(torch.tensor([[1, 2], [3, 4]]))
assert (far + far.t()).tolist() == [[2, 5], [5, 8]] and far[1].storage_offset() == 2**31 + 3

large = torch.arange(600.0 * 500).reshape(600, 500)
assert (large.t() + 1)[499, 599].item() == 600 * 500 and large.double().sum(0)[1].item() == 500 * 599 * 300 + 600

alias = torch.empty(0).set_(x.untyped_storage(), 1, (2, 2), (1, 4))
assert alias.tolist() == [[1, 5], [2, 6]] and shares(alias, x) and alias.dim_order() == (1, 0)
assert [grid.stride() for grid in torch.meshgrid(x[0], x[:, 0], indexing="xy")] == [(0, 1), (4, 0)]
assert torch.broadcast_shapes((2, 1), (3,)) == (2, 3) and x.t().cosh().stride() == x.t().exp2().stride() == (1, 4)
assert x[:1, :2].repeat_interleave(2, 1).tolist() == [[0, 0, 1, 1]] and torch.vstack([x[0], x]).shape == (4, 4)
