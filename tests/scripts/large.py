# Ops on enough elements for tiles, vectors and threads, against Python's own arithmetic on sampled elements.
import math
import warnings

import torch
import torch.nn.functional as F

warnings.simplefilter("ignore")
torch.manual_seed(3)


def pick(count):
    return int(torch.randint(count, ()))


def laid_out(sizes, dtype):
    """Small whole numbers, with the dimensions in a random order, padded and stepped."""
    order = torch.randperm(len(sizes)).tolist()
    steps = [[1, 1, 1, 2, 3][pick(5)] for _ in sizes]
    whole = torch.randint(1, 50, [sizes[dim] * steps[dim] + pick(2) for dim in order]).to(dtype)
    whole = whole.permute([order.index(dim) for dim in range(len(sizes))])
    return whole[tuple(slice(0, size * step, step) for size, step in zip(sizes, steps))]


def places(sizes):
    """The corners, where tiles are cut short, and some others."""
    return [tuple([0, size - 1, pick(size), pick(size)][pick(4)] for size in sizes) for _ in range(6)]


def line(x, place, dim):
    return x[place[:dim] + (slice(None),) + place[dim + 1 :]]


dtypes = [torch.float32, torch.float32, torch.float64, torch.float16, torch.bfloat16, torch.uint8, torch.int64]
shapes = [(301, 270), (3, 7001), (7001, 3), (33, 17, 65), (2, 3, 2100), (70001,), (5, 40, 9, 11), (129, 2, 130)]
for sizes in shapes * 3:
    dtype = dtypes[pick(len(dtypes))]
    x, w, out = laid_out(sizes, dtype), laid_out(sizes, dtypes[pick(len(dtypes))]), laid_out(sizes, torch.float64)
    column = laid_out(sizes[:-1] + (1,), dtype)
    packed, total, scaled, less = x.contiguous(), x + w, column * x.double(), x < w
    torch.sub(x.double(), 2, out=out)
    for place in places(sizes):
        a, b = x[place].item(), w[place].item()
        assert (packed[place], total[place], less[place], out[place]) == (a, a + b, a < b, a - 2)
        assert scaled[place] == a * column[place[:-1] + (0,)].item()
    assert torch.equal(laid_out(sizes, dtype).copy_(x), packed)
    assert x.sum(dtype=torch.float64) == packed.view(-1).double().cumsum(0)[-1]

    dim = pick(len(sizes))
    sums, (largest, first), smallest = x.double().sum(dim, True), x.max(dim, True), x.argmin(dim, True)
    shares = x.float().softmax(dim)
    for place in places(sizes)[:2]:
        numbers, kept = line(x, place, dim).tolist(), place[:dim] + (0,) + place[dim + 1 :]
        top = max(numbers)
        assert (sums[kept], largest[kept]) == (sum(numbers), top)
        assert (first[kept], smallest[kept]) == (numbers.index(top), numbers.index(min(numbers)))
        share = math.exp(x[place].item() - top) / line(x, place, dim).double().sub(top).exp().sum().item()
        assert math.isclose(shares[place].item(), share, rel_tol=1e-4)

# The first NaN wins, along the rows and across them, also past the cut between two threads.
x = torch.rand(3000, 70)
x[2000, 5] = x[2900, 5] = x[2900, 69] = math.nan
for extreme in (x.max, x.min):
    assert extreme(0).indices[5] == 2000 and extreme(1).indices[2900] == 5 and extreme().isnan()
    assert extreme(0).values.isnan().sum() == 2
assert x.argmax() == 2000 * 70 + 5
assert x.softmax(1).isnan().all(1).sum() == 2

masked = torch.rand(40, 40).masked_fill(torch.ones(40, 40).triu(1).bool(), -math.inf)
assert masked.softmax(1).triu(1).sum() == 0 and masked.log_softmax(1).isinf().sum() == 780
assert torch.full((300,), -math.inf).softmax(0).isnan().all()
equal = torch.full((1001,), 0.3).exp()
assert equal.max() == equal.min()


def gradients(function, x, g):
    x = x.detach().requires_grad_()
    y = function(x)
    (first,) = torch.autograd.grad(y, x, g, retain_graph=True)
    (graphed,) = torch.autograd.grad(y, x, g, create_graph=True)
    return y, first, graphed, torch.autograd.grad((graphed * graphed).sum(), x)[0]


# Rows are independent, so three of them alone give the same.
x, g = torch.randn(70, 50, dtype=torch.float64).t(), torch.randn(50, 70, dtype=torch.float64)
for function in (lambda t: F.layer_norm(t, (70,)), lambda t: t.softmax(1), lambda t: t.log_softmax(1), F.gelu, F.silu):
    for whole, part in zip(gradients(function, x, g), gradients(function, x[47:], g[47:])):
        torch.testing.assert_close(whole[47:], part)

for size, step in [(4, 2), (5, 1), (7, 3)]:
    x = torch.zeros(90, 101, requires_grad=True)
    windows = x.unfold(1, size, step)
    g = torch.randint(9, windows.shape).float()
    windows.backward(g)
    expected = torch.zeros(90, 101)
    for start in range(windows.size(1)):
        expected[:, start * step : start * step + size] += g[:, start]
    assert torch.equal(x.grad, expected)

# Memory that comes back from the pool is cleared for those who ask for zeros.
for _ in range(3):
    assert torch.zeros(300_000).add_(1).sum() == 300_000

# One value for each row, also in place.
x, column = torch.rand(70, 301), torch.rand(70, 1)
assert torch.equal(x - column, x - column.expand(70, 301).contiguous())
assert torch.equal(x.clone().div_(column), x / column.expand(70, 301).contiguous())
