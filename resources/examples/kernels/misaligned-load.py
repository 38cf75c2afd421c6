# A contiguous view at offset 1 is not aligned. A load
# of 16 bytes from it stops a real GPU.
import stridescope
import torch

version = "wrong"  # or "corrected"
kernel = stridescope.kernel("misaligned-load.cu", version)
x = torch.arange(17., device="cuda")[1:]
sums = torch.empty(4, device="cuda")
kernel[1, 4](x, sums)
