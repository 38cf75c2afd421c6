# The kernel takes its rows for dense, and they are not.
import os

os.environ["TRITON_INTERPRET"] = "1"

import torch
import triton
import triton.language as tl


@triton.jit
def row_sum(x, out, columns: tl.constexpr):
    row = tl.program_id(0)
    tl.store(out + row, tl.sum(tl.load(x + row * columns + tl.arange(0, columns))))


x = torch.arange(18.0).as_strided((3, 4), (6, 1))
sums = torch.zeros(3)
row_sum[(3,)](x, sums, 4)
