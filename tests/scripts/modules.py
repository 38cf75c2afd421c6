"""Random streams and torch.nn."""

import torch
import torch.nn.functional as F
from torch import nn


def near(tensor, expected):
    torch.testing.assert_close(tensor.detach(), torch.tensor(expected, dtype=tensor.dtype), rtol=0, atol=1e-4)


def seeded(make):
    torch.manual_seed(0)
    return make()


near(seeded(lambda: torch.rand(3)), [0.49625659, 0.76822180, 0.08847743])
near(seeded(lambda: torch.randn(3)), [1.54099607, -0.29342890, -2.17878938])
near(seeded(lambda: torch.randn(20))[[0, 19]], [-1.1258, 0.0537])
near(torch.rand(1, generator=torch.Generator().manual_seed(0)), [0.49625659])
assert seeded(lambda: torch.randperm(5)).tolist() == [4, 0, 1, 3, 2]
assert seeded(lambda: torch.randint(10, (4,))).tolist() == [4, 9, 3, 0]
assert seeded(lambda: F.dropout(torch.ones(6))).tolist() == [0, 0, 2, 0, 0, 0]
near(seeded(lambda: nn.Linear(2, 1)).weight, [[-0.0053, 0.3793]])

empty = torch.Tensor([])
assert F.dropout(empty) is empty and nn.Dropout(0.5).eval()(torch.ones(3)).tolist() == [1, 1, 1]
layer = nn.Linear(5, 3)
layer(torch.ones(0, 5)).sum().backward()
assert layer.weight.grad.abs().max().item() == 0 and layer.bias.grad.tolist() == [0, 0, 0]


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(1, 2, 3, padding=1), nn.BatchNorm2d(2), nn.ReLU(inplace=True), nn.MaxPool2d(2)
        )
        self.head = nn.Linear(8, 3, bias=False)
        self.scale = nn.Parameter(torch.ones(1))
        self.register_buffer("shift", torch.zeros(3))

    def forward(self, images):
        return self.head(self.features(images).flatten(1)) * self.scale + self.shift


net = seeded(Net)
names = [name for name, _ in net.named_parameters()]
assert names == ["scale", "features.0.weight", "features.0.bias", "features.1.weight", "features.1.bias", "head.weight"]
images, labels = torch.randn(4, 1, 4, 4), torch.tensor([0, 1, 2, 0])
losses = []
for _ in range(3):
    net.zero_grad()
    loss = nn.CrossEntropyLoss()(net(images), labels)
    loss.backward()
    with torch.no_grad():
        for parameter in net.parameters():
            parameter -= 0.1 * parameter.grad
    losses.append(loss.item())
assert losses == sorted(losses, reverse=True) and net.features[1].num_batches_tracked.item() == 3
assert net.double().eval()(images.double()).dtype == net.shift.dtype == net.head.weight.grad.dtype == torch.float64
assert repr(net.head) == "Linear(in_features=8, out_features=3, bias=False)" and isinstance(net.scale, nn.Parameter)

near(nn.LayerNorm(2)(torch.tensor([[1.0, 3.0]])), [[-1, 1]])
near(nn.AvgPool2d(2)(torch.arange(4.0).view(1, 2, 2)), [[[1.5]]])
near(nn.ReflectionPad1d(1)(torch.tensor([[1.0, 2.0, 3.0]])), [[2, 1, 2, 3, 2]])
near(nn.Embedding(3, 2, padding_idx=1)(torch.tensor([1])), [[0, 0]])
near(nn.init.constant_(nn.Linear(1, 1).weight, 3), [[3]])
blind = F.scaled_dot_product_attention(
    torch.ones(1, 1, 2), torch.ones(1, 2, 2), torch.ones(1, 2, 2), torch.zeros(1, 2).bool()
)
near(blind, [[[0, 0]]])
