# A kernel finds its element at row * cols + col. In a
# slice of a wider matrix, rows are further apart than
# they are long.
import stridescope
import torch

version = "wrong"  # or "corrected"
kernel = stridescope.kernel("no-strides.cu", version)
x = torch.arange(18., device="cuda").view(3, 6)[:, :4]
y = torch.empty(x.shape, device="cuda")
kernel[x.size(0), x.size(1)](x, y, x.size(1), *x.stride())
