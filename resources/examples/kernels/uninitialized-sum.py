# A kernel adds to a result that comes from empty.
# That works for as long as fresh memory happens to be
# 0.
import stridescope
import torch

version = "wrong"  # or "corrected"
kernel = stridescope.kernel("uninitialized-sum.cu", version)
x = torch.ones(3, 4, device="cuda")
sums = torch.empty(3, device="cuda")
kernel[1, x.size(0)](x, sums, x.size(1))
