# A kernel steps back to the start of the storage and
# forgets to add the offset again.
import stridescope
import torch

version = "wrong"  # or "corrected"
kernel = stridescope.kernel("dropped-offset.cu", version)
x = torch.arange(10., device="cuda")[3:]
y = torch.empty_like(x)
kernel[1, x.numel()](x, y, x.storage_offset())
