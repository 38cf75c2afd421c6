"""Gradients, their layouts, and what spoils them."""

import torch


def raised(action):
    try:
        action()
    except Exception as error:
        return type(error).__name__


def leaf(*sizes):
    return torch.arange(1.0, torch.Size(sizes).numel() + 1).reshape(sizes).clone().requires_grad_()


x = leaf(2, 3)
c = x.as_strided((2, 2, 2), (3, 1, 1))
y = torch.einsum("...ab,...bc->...ac", c, c)
y.sum().backward()
assert y.tolist() == [[[5, 8], [8, 13]], [[41, 50], [50, 61]]] and x.grad.tolist() == [[6, 16, 10], [18, 40, 22]]

x = leaf(3)
(first,) = torch.autograd.grad((x**3).sum(), x, create_graph=True)
first.sum().backward()
assert first.tolist() == [3, 12, 27] and x.grad.tolist() == [6, 12, 18] and first.grad_fn is not None

arrived = []
for consume in (lambda t: t.sum(), lambda t: (t.sum(0) * leaf(3)).sum(), lambda t: (t.t() * leaf(3, 2)).sum()):
    middle = leaf(2, 3) * 1
    middle.register_hook(lambda grad: arrived.append(grad.stride()))
    consume(middle).backward()
assert arrived == [(0, 0), (0, 1), (1, 2)]

turned = torch.ones(3, 2).t().requires_grad_()
stepped = torch.ones(2, 6)[:, ::2].requires_grad_()
(turned * stepped).sum().backward()
assert (turned.grad.stride(), stepped.grad.stride()) == ((1, 2), (3, 1))
(turned * 2).sum().backward()
assert turned.grad.tolist() == [[3] * 3] * 2

x = leaf(4)
base = x * 1
base.retain_grad()
window = base[1:3]
window.mul_(x[:2])
(base.sum() + window.sum()).backward()
assert x.grad.tolist() == [5, 8, 4, 1] and base.grad.tolist() == [1, 2, 2, 1] and base._version == 1

x = leaf(2)
saved = x.exp()
saved.add_(1)
assert (
    raised(lambda: saved.sum().backward())
    == raised(lambda: x.add_(1))
    == raised(lambda: x[0].zero_())
    == "RuntimeError"
)
unsaved = x + 1
unsaved.add_(1).sum().backward()
twice = (x * x).sum()
twice.backward()
assert (
    raised(twice.backward)
    == raised(lambda: (x * 2).backward())
    == raised(lambda: torch.ones(1).backward())
    == "RuntimeError"
)
with torch.no_grad():
    x -= 1
    assert not (x * 2).requires_grad
x.data.add_(1)
assert x.is_leaf and x._version == 1 and torch.is_grad_enabled() and not x.detach().requires_grad

a, b = leaf(1), leaf(1)
assert torch.autograd.grad(a * 2, (a, b), allow_unused=True)[1] is None and raised(
    lambda: torch.autograd.grad(a * 2, b)
)
(a * b).backward(inputs=[b])
assert a.grad is None and b.grad.item() == 1
handle = a.register_hook(lambda grad: grad * 10)
(a * 1).backward()
handle.remove()
(a * 1).backward()
assert a.grad.item() == 11 and (a * 2).grad_fn.next_functions[0][0].variable is a


class Cube(torch.autograd.Function):
    @staticmethod
    def forward(ctx, t, scale):
        ctx.save_for_backward(t)
        ctx.scale = scale
        return t**3 * scale, t > 1

    @staticmethod
    def backward(ctx, grad, _):
        (t,) = ctx.saved_tensors
        assert ctx.needs_input_grad == (True, False)
        return grad * 3 * t**2 * ctx.scale, None


x = leaf(2).double().detach().requires_grad_()
cubed, flags = Cube.apply(x, 2)
assert type(cubed.grad_fn).__name__ == "CubeBackward" and not flags.requires_grad
assert torch.autograd.gradcheck(lambda t: Cube.apply(t, 2)[0], x) and torch.autograd.gradgradcheck(
    lambda t: Cube.apply(t, 2)[0], x
)
assert not torch.autograd.gradcheck(lambda t: t * t.detach(), x, raise_exception=False)

chain = x = leaf(1)
for _ in range(20000):
    chain = chain + 1
chain.backward()
assert x.grad.item() == 1
