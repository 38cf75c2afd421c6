# Threads swap values through shared memory with no
# barrier between. It often works, which is what makes
# it hard to find.
import stridescope
import torch

version = "wrong"  # or "corrected"
kernel = stridescope.kernel("missing-barrier.cu", version)
x = torch.arange(64., device="cuda")
kernel[1, 64](x)
