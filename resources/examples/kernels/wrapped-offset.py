# An int offset wraps around past 2^31. Only the cells
# that are touched take any memory here.
import stridescope
import torch

version = "wrong"  # or "corrected"
kernel = stridescope.kernel("wrapped-offset.cu", version)
x = torch.empty_strided((3,), (2**30 + 8,), dtype=torch.int8, device="cuda").fill_(7)
y = torch.empty(3, dtype=torch.int8, device="cuda")
kernel[1, 3](x, y, x.stride(0))
