"""Trains on batches of which the third holds a sample that the model already fits, so its distance has no slope."""

import sys

import stridescope
import torch

torch.manual_seed(0)
model = torch.nn.Linear(int(sys.argv[2]), 3)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
with stridescope.capture_failure(sys.argv[1]):
    for step in range(5):
        batch = torch.randn(int(sys.argv[2]), int(sys.argv[2])).t()
        targets = torch.randn(len(batch), 3)
        if step == 2:
            targets[1] = model(batch).detach()[1]
        optimizer.zero_grad()
        (model(batch) - targets).pow(2).sum(1).sqrt().mean().backward()
        optimizer.step()
