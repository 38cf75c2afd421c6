# A batch of no samples. The sum sends back a gradient with
# strides (0, 0), and "make it contiguous" leaves an empty
# tensor as it is, so BLAS gets a leading dimension of 0.
# compare --on sim --on sim,without=empty-gemm
import torch
from torch import nn

batch = torch.ones(0, 5)
layer = nn.Linear(5, 3)
scores = layer(batch)
scores.sum().backward()
