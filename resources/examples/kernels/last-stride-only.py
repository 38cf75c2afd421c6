# A kernel checks that the last stride is 1, and takes
# the rest for granted. Padded rows pass that check.
import stridescope
import torch

version = "wrong"  # or "corrected"
kernel = stridescope.kernel("last-stride-only.cu", version)
x = torch.arange(20., device="cuda").view(4, 5)[:, :3]
sums = torch.empty(4, device="cuda")
kernel[1, x.size(0)](x, sums, x.size(1), *x.stride())
