# The lengths are all finite, but one of them is 0,
# where a square root has no slope.
import torch

points = torch.tensor([[3., 4.], [0., 0.], [1., 2.]], requires_grad=True)
squares = (points * points).sum(1)
lengths = squares.sqrt()
lengths.sum().backward()
