"""A user's suite, for `pytest --stridescope`. All its tests pass, though Triple misreads a transposed gradient."""

import pytest
import torch


class Triple(torch.autograd.Function):
    @staticmethod
    def forward(ctx, t):
        return 3 * t

    @staticmethod
    def backward(ctx, g):
        g = g if g.t().is_contiguous() else g.contiguous()
        return 3 * g.as_strided(g.shape, (g.size(1), 1))


class Square(torch.autograd.Function):
    @staticmethod
    def forward(ctx, t):
        ctx.save_for_backward(t)
        return t * t

    @staticmethod
    def backward(ctx, g):
        return 2 * ctx.saved_tensors[0] * g


triple = Triple.apply


@pytest.mark.no_stridescope
def test_opted_out():
    triple(torch.rand(2, 5, requires_grad=True)).sum().backward()


def test_triple():
    x = torch.rand(3, 4, requires_grad=True)
    triple(x).backward(torch.ones(3, 4))
    assert (x.grad == 3).all()


@pytest.mark.parametrize("rows", [2, 3])
def test_square(rows):
    x = torch.rand(rows, 4, requires_grad=True)
    Square.apply(x).sum().backward()
    torch.testing.assert_close(x.grad, 2 * x.detach())
