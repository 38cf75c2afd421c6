# There are more elements than threads. Without a loop
# over the grid, the rest of the result is never
# written.
import stridescope
import torch

version = "wrong"  # or "corrected"
kernel = stridescope.kernel("unwritten-tail.cu", version)
x = torch.arange(20., device="cuda")
y = torch.empty_like(x)
kernel[2, 8](x, y, x.numel())
