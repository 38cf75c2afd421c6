import torch

x = torch.randn(6, 5)
index = torch.randint(6, (4, 5))
y = torch.gather(x, 0, index)
