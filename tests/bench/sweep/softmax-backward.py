import torch

x = torch.randn(4, 6, requires_grad=True)
g = torch.randn(4, 6)
y = x.softmax(1)
y.backward(g)
