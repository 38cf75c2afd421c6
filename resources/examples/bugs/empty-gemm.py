# A batch of no samples gives BLAS a leading
# dimension of 0. The sum sends back a gradient with
# strides (0, 0), and "make it contiguous" leaves an
# empty tensor as it is.
# compare --on sim --on sim,without=empty-gemm
import torch
from torch import nn

batch = torch.ones(0, 5)
layer = nn.Linear(5, 3)
scores = layer(batch)
scores.sum().backward()
