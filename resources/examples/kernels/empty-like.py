# The result of empty_like has the order of its model.
# A kernel that writes it row by row stays inside it,
# so only a comparison shows the fault.
import stridescope
import torch

version = "wrong"  # or "corrected"
kernel = stridescope.kernel("empty-like.cu", version)
def copy(x):
    y = torch.empty_like(x)
    kernel[x.size(0), x.size(1)](x, y, *x.stride(), *y.stride())
    return y


x = torch.arange(12., device="cuda").view(4, 3).t()
y = copy(x)
