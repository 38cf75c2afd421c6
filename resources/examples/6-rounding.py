# A GPU adds in another order than the CPU, so the
# last digits differ. A float64 run shows that
# neither side is wrong.
# compare --on cpu --on sim
import torch

x = torch.randn(6, 200, requires_grad=True)
totals = x.sum(1)
shares = totals.softmax(0)
shares[0].backward()
