# A softmax of no rows launches a grid of 0 in its
# backward pass. CUDA takes that as an error, and not
# as nothing to do.
# compare --on sim --on sim,without=empty-softmax
import torch

logits = torch.zeros(0, 6, requires_grad=True)
shares = logits.softmax(1)
shares.sum().backward()
