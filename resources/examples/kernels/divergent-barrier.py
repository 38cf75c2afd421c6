# A barrier stands inside a condition that only some
# threads meet. CUDA leaves undefined what happens
# then.
import stridescope
import torch

version = "wrong"  # or "corrected"
kernel = stridescope.kernel("divergent-barrier.cu", version)
x = torch.arange(8., device="cuda")
total = torch.empty(1, device="cuda")
kernel[1, 8](x, total)
