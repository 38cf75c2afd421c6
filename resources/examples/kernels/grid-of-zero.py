# A batch of no samples gives a grid of 0. CUDA takes
# that as an error, and not as nothing to do.
import stridescope
import torch

version = "wrong"  # or "corrected"
kernel = stridescope.kernel("grid-of-zero.cu", version)
x = torch.ones(0, device="cuda")
blocks = (x.numel() + 31) // 32
if version == "corrected":
    blocks = max(blocks, 1)
kernel[blocks, 32](x, x.numel())
