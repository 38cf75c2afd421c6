import stridescope
import torch
import torch.nn.functional as F
from torch.testing import assert_close


def kernel(name):
    return stridescope.kernel("realistic.cu", name)


for dtype, name in [(torch.float32, "float"), (torch.float16, "half"), (torch.bfloat16, "__nv_bfloat16")]:
    x = torch.randn(5, 200, device="cuda").to(dtype)[:, :150]
    y = torch.empty(5, 150, dtype=dtype, device="cuda")
    kernel(f"layer_norm<{name}>")[5, 96](x, y, x.stride(0), 150, 1e-5)
    assert_close(y, F.layer_norm(x, (150,)))

logits = torch.randn(4, 100, device="cuda") * 30
shares = torch.empty_like(logits)
kernel("online_softmax")[4, 64, 64 * 8](logits, shares, 100)
assert_close(shares, logits.softmax(1))

a, b = torch.randn(2, 19, 35, device="cuda"), torch.randn(35, 21, device="cuda")
c = torch.empty(2, 19, 21, device="cuda")
kernel("matmul<tile, Relu>")[(2, 2, 2), (16, 16)](a, b, c, 19, 21, 35)
assert_close(c, (a @ b).relu())

halves = torch.arange(10, device="cuda").half()
sums = torch.ones_like(halves)
kernel("axpy_halves")[1, 32](halves, sums, 0.5, 5)
assert_close(sums, halves / 2 + 1)

keys = torch.randint(8, (150,), device="cuda").int()
counts, votes = keys.new_zeros(8), keys.new_zeros(1)
kernel("histogram")[3, 64](keys, 150, counts, votes)
assert counts.tolist() == [int((keys == key).sum()) for key in range(8)] and votes.item() == (keys % 2).sum().item()

numbers = torch.rand(5 * 64, device="cuda")
total = numbers.new_empty(1)
kernel("sum_in_one_launch")[5, 64](numbers, numbers.new_empty(5), total)
assert_close(total[0], numbers.sum())

steps = torch.arange(8.0)
assert stridescope.kernel("host.c", "dot")(steps[::2], torch.ones(4), 4, 2) == 12
