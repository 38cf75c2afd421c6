"""`audit`, and `compare` with `dtype=` and `compile`, on models in real PyTorch."""

import subprocess
import sys

import pytest

MODEL = """
import torch
from torch import nn
{definitions}
class Layer(nn.Module):
    def __init__(self, mlp):
        super().__init__()
        self.up, self.mlp, self.norm = nn.Linear({width}, {width}), mlp, nn.LayerNorm({width})
    def forward(self, t):
        return self.norm(t + self.mlp(self.up(t)))
net = nn.Sequential(Layer(nn.GELU()), Layer(Suspect()), Layer(nn.Tanh()))
x = torch.randn({rows}, {width})
y = net(x)
(y * y.detach().flip(0)).sum().backward()
"""


def model(definitions, rows=6, width=8):
    return MODEL.format(definitions=definitions, rows=rows, width=width)


def first_error(document):
    found = next(each for each in document["findings"] if each["severity"] == "error")
    return found["kind"], found.get("module"), found.get("op")


def failure_of(reproducer):
    """In plain PyTorch, which prints the exception's type and message."""
    return subprocess.run([sys.executable, "-c", reproducer], capture_output=True, text=True).stderr


SAVES_A_VIEW = """
class Square(torch.autograd.Function):
    @staticmethod
    def forward(ctx, t):
        ctx.save_for_backward(t)
        return t * t
    @staticmethod
    def backward(ctx, g):
        (t,) = ctx.saved_tensors
        return 2 * g * t{}.as_strided(t.shape, (t.size(1), 1))
class Suspect(nn.Module):
    def forward(self, t):
        return Square.apply(t.t()).t()
"""


@pytest.mark.parametrize("sizes", [(6, 8), (300, 64)])
def test_audit_finds_a_backward_that_misreads_what_it_saved(command, sizes):
    document = command("audit", model(SAVES_A_VIEW.format(""), *sizes))
    assert first_error(document) == ("wrong-gradient", "1.mlp", "Square")
    assert [each["severity"] for each in document["findings"]].count("error") == 1
    assert "Layer" not in document["findings"][0]["reproducer"]


def test_audit_leaves_a_correct_model_as_it_was(command):
    script = model(SAVES_A_VIEW.format(".contiguous()"), 300, 64)
    script += "norm = nn.BatchNorm1d(300)\nz = norm(y.t())\n"
    script += "print(norm.running_mean.sum(), net[0].up.bias.grad, torch.rand(()))"
    document = command("audit", script)
    assert document["verdict"] == "clean"
    assert document["repeated"] > 5
    assert document["output"] == command("run", script)["output"]


def test_audit_repeats_the_wrapper_of_a_triton_kernel(command):
    pytest.importorskip("triton")
    script = """
        import torch, triton, triton.language as tl
        @triton.jit
        def copy_kernel(x, y, n, BLOCK: tl.constexpr):
            at = tl.arange(0, BLOCK)
            tl.store(y + at, tl.load(x + at, mask=at < n), mask=at < n)
        def copy(t):
            out = torch.empty(t.shape, device=t.device)
            copy_kernel[(1,)](t, out, t.numel(), BLOCK=32)
            return out
        class Turn(torch.nn.Module):
            def forward(self, t):
                return copy(t.t())
        y = torch.nn.Sequential(torch.nn.ReLU(), Turn())(torch.rand(3, 4, device="cuda"))
    """
    assert first_error(command("audit", script)) == ("wrong-value", "1", "copy")


def test_audit_is_not_clean_if_it_could_not_repeat_a_call(command):
    script = """
        import torch
        class Gather(torch.autograd.Function):
            @staticmethod
            def forward(ctx, t, stride):
                return t.as_strided(t.shape, (stride, 1)).clone()
        x = torch.rand(3, 9)[:, :4]
        y = Gather.apply(x, x.stride(0))
    """
    document = command("audit", script)
    assert document["verdict"] == "inconclusive"
    assert "strides as numbers" in document["unchecked"][0]


OVERFLOWS = """
class Suspect(nn.Module):
    def forward(self, t):
        wide = (t.abs() + 1) * {0}
        return wide * wide / {0} / {0}
"""


@pytest.mark.parametrize("sizes", [(6, 8), (300, 64)])
def test_an_overflow_in_float16_names_its_module(command, sizes):
    document = command(
        "compare", model(OVERFLOWS.format(1000), *sizes), "--on", f"torch={sys.executable},dtype=float16"
    )
    assert first_error(document) == ("value", "1.mlp", "mul")
    errors = {each["module"]: each["error"] for each in document["layers"] if each["phase"] == "forward"}
    assert errors["0.norm"] < 0.01
    assert errors["1.mlp"] == "inf"
    assert "nn" not in document["reproducer"]
    assert "aten.mul" in document["reproducer"]
    assert "Greatest absolute difference: inf" in failure_of(document["reproducer"])


def test_a_reproducer_keeps_the_one_row_of_a_product_that_overflows(command):
    script = """
        import torch
        net = torch.nn.Sequential(torch.nn.ReLU(), torch.nn.Linear(96, 200))
        torch.nn.init.ones_(net[1].weight)
        x = torch.rand(500, 96)
        x[377] *= 3000
        y = net(x)
    """
    document = command("compare", script, "--on", f"torch={sys.executable},dtype=float16")
    assert first_error(document) == ("value", "1", "linear")
    assert len(document["reproducer"]) < 3000
    assert "Greatest absolute difference: inf" in failure_of(document["reproducer"])


def test_a_reproducer_shows_a_product_that_underflows(command):
    script = """
        import torch
        x = torch.rand(4) + 1
        y = (x * 1e-10) / (x * 2e-10)
    """
    document = command("compare", script, "--on", f"torch={sys.executable},dtype=float16")
    assert "aten.mul" in document["reproducer"]
    assert "Greatest relative difference: 1.0" in failure_of(document["reproducer"])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64"])
def test_coarser_rounding_is_clean(command, dtype):
    document = command("compare", model(OVERFLOWS.format(2), 300, 64), "--on", f"torch={sys.executable},dtype={dtype}")
    assert document["verdict"] == "clean", document["message"]


def test_a_difference_under_compile_names_its_module(command):
    script = """
        import torch
        class Suspect(torch.nn.Module):
            def forward(self, t):
                return t + (1 if torch.compiler.is_compiling() else 2)
        net = torch.nn.Sequential(torch.nn.Identity(), torch.nn.ReLU())
        net[1] = Suspect()
        x = torch.rand(3)
        y = net(x)
    """
    document = command("compare", script, "--on", f"torch={sys.executable},compile")
    assert first_error(document) == ("value", "1", "Suspect")
    assert "simulated" not in str(document["runs"])  # where Inductor would not run
    assert "net(x)" not in document["reproducer"]
    assert "Greatest absolute difference: 1.0" in failure_of(document["reproducer"])
