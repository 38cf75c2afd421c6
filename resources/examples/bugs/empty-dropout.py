# The host divides the elements by the size of the grid, to
# learn how many rounds the kernel needs. No elements make a
# grid of 0, so it dies before CUDA is asked for anything.
# compare --on sim --on sim,without=empty-dropout
import torch
import torch.nn.functional as F

activations = torch.ones(0, 8)
thinned = F.dropout(activations, p=0.25)
