import torch

x = torch.randn(4, 5, requires_grad=True)
w = torch.randn(5, 3, requires_grad=True)
g = torch.randn(4, 3)
y = (x @ w).relu()
y.backward(g)
