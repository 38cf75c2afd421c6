# The backward kernel gets a block for every few rows. With
# no rows that is a grid of 0, which CUDA takes as an error
# and not as nothing to do.
# compare --on sim --on sim,without=empty-softmax
import torch

logits = torch.zeros(0, 6, requires_grad=True)
shares = logits.softmax(1)
shares.sum().backward()
