# Dropout of no elements divides by a grid of 0. The
# host does that to count the rounds of the kernel,
# so it dies before CUDA is asked for anything.
# compare --on sim --on sim,without=empty-dropout
import torch
import torch.nn.functional as F

activations = torch.ones(0, 8)
thinned = F.dropout(activations, p=0.25)
