import torch

x = torch.randn(3, 4)
w = torch.randn(3, 4)
y = x * w
