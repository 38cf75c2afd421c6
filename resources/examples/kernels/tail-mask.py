# The last block has more threads than there are
# elements left. A mask that is off by one lets one of
# them through.
import stridescope
import torch

version = "wrong"  # or "corrected"
kernel = stridescope.kernel("tail-mask.cu", version)
x = torch.arange(10., device="cuda")
y = torch.empty_like(x)
kernel[(x.numel() + 7) // 8, 8](x, y, x.numel())
