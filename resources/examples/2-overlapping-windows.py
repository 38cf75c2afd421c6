# Each window shares two cells with the next, so the
# cells in the middle collect a gradient three times.
import torch

signal = torch.arange(7.).requires_grad_()
windows = signal.as_strided((5, 3), (1, 1))

windows.sum().backward()
print(signal.grad)
