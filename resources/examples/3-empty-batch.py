# With no samples, the weight's gradient is a product over
# k = 0. Run it without the empty-gemm guard to see which
# argument BLAS would refuse.
import torch
from torch import nn

batch = torch.ones(0, 6)
layer = nn.Linear(6, 4)
scores = layer(batch)
scores.sum().backward()
