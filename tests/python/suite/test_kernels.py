"""A user's suite with a custom op and Triton wrappers. The op and `double` assume contiguous operands."""

import torch
import triton
import triton.language as tl


@triton.jit
def double_kernel(x, y, n, BLOCK: tl.constexpr):
    at = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, 2 * tl.load(x + at, mask=at < n), mask=at < n)


def double(values):
    out = torch.empty(values.shape, dtype=values.dtype, device=values.device)
    double_kernel[(triton.cdiv(values.numel(), 32),)](values, out, values.numel(), BLOCK=32)
    return out


def double_flat(flat):
    out = torch.empty_like(flat)
    double_kernel[(triton.cdiv(flat.numel(), 32),)](flat, out, flat.numel(), BLOCK=32)
    return out


class Double(torch.autograd.Function):
    """It makes its operand contiguous, so the wrapper inside it may assume that."""

    @staticmethod
    def forward(ctx, t):
        return double_flat(t.contiguous().view(-1)).view(t.shape)


@torch.library.custom_op("suite::negate", mutates_args=())
def negate(source: torch.Tensor) -> torch.Tensor:
    source = source if source.dim() == 2 and source.t().is_contiguous() else source.contiguous()
    return -source.as_strided(source.shape, torch.empty(source.shape).stride())


def test_wrapper():
    x = torch.rand(3, 4, device="cuda")
    torch.testing.assert_close(double(x), 2 * x)


def test_function_after_a_backward_pass():
    torch.rand(3, device="cuda", requires_grad=True).sum().backward()
    x = torch.rand(3, 4, device="cuda")
    torch.testing.assert_close(Double.apply(x), 2 * x)


def test_op():
    x = torch.rand(3, 4)
    torch.testing.assert_close(negate(x), -x)
