"""`stridescope.sweep` and `check` on live callables."""

import ctypes
import os
import random
import signal
import subprocess
import sys
import threading

import pytest
import stridescope
import stridescope._progress
import torch
from torch import nn


def as_if_contiguous(t):
    """Wrong for a transposed matrix only."""
    t = t if t.dim() == 2 and t.t().is_contiguous() else t.contiguous()
    return t.as_strided(t.shape, torch.empty(t.shape).stride())


def scale(x, w):
    return x * as_if_contiguous(w)


def test_the_operand_has_its_parameters_name_and_the_reproducer_fails():
    report = stridescope.sweep(scale, torch.rand(3, 4), torch.rand(3, 4))
    assert report.verdict == "fault"
    assert report.findings[0].operands == ["w"]
    assert report.grid["x"]["permuted"] == "agrees"
    assert report.grid["w"]["permuted"] == "fails"
    with pytest.raises(AssertionError, match="Tensor-likes are not close"):
        exec(report.findings[0].reproducer, {})


def test_tensors_may_be_nested_and_the_callable_a_closure():
    offset = 2

    def combine(batch, *, extra, mode):
        assert mode is os
        return {"sum": batch["x"] + as_if_contiguous(batch["masks"][1]) + extra + offset}

    batch = {"x": torch.rand(3, 4), "masks": [torch.rand(3, 4), torch.rand(3, 4)]}
    report = stridescope.sweep(combine, batch, extra=torch.rand(3, 4), mode=os)
    assert [finding.operands for finding in report.findings] == [["batch['masks'][1]"]]


def test_a_reference_also_checks_gradients():
    def wrong_slope(x):
        return (x * x).detach() + (x - x.detach())

    x = torch.rand(3, 4, requires_grad=True)
    assert stridescope.sweep(wrong_slope, x, reference=torch.square).verdict == "fault"
    assert stridescope.check(lambda x: x * x, x, reference=torch.square).cases > 10


def test_a_fault_in_a_module_names_it():
    class Gate(nn.Module):
        def forward(self, t):
            return Misread.apply(t)

    report = stridescope.sweep(nn.Sequential(nn.Identity(), Gate(), nn.Linear(4, 2)), torch.rand(3, 4))
    assert (report.findings[0].module, report.findings[0].op) == ("1", "Misread")
    assert "Linear" not in report.findings[0].reproducer
    assert "your_code" not in report.findings[0].reproducer


class Misread(torch.autograd.Function):
    @staticmethod
    def forward(ctx, t):
        return as_if_contiguous(t) + 1


def test_a_segfault_is_a_finding():
    def crash(x):
        return x + 1 if x.is_contiguous() else ctypes.string_at(8)

    report = stridescope.sweep(crash, torch.rand(3, 4))
    assert (report.findings[0].kind, report.findings[0].operands) == ("crash", ["x"])


@pytest.mark.parametrize("in_place", [False, True])
def test_the_caller_is_left_as_it_was(in_place, monkeypatch):
    def scribble(x, w):
        random.random()
        return x.mul_(2) * as_if_contiguous(w) + torch.rand(()).floor()

    if in_place:
        monkeypatch.setattr("stridescope._sweep.obstacle_to_forking", lambda: "CUDA does not survive a fork")

    def state():
        patched = torch.Tensor.item, vars(torch.autograd.Function)["apply"], torch.autograd.Variable._execution_engine
        process = sys.modules["__main__"], list(sys.argv), list(sys.path), dict(os.environ), __builtins__["__import__"]
        return x.tolist(), w.grad, torch.get_rng_state().tolist(), random.getstate(), patched, process

    x, w = torch.rand(3, 4), torch.rand(3, 4, requires_grad=True)
    before = state()
    report = stridescope.sweep(scribble, x, w)
    assert state() == before
    assert report.findings[0].operands == ["w"]
    assert ("in this process" in report.text) == in_place


def test_forks_work_after_a_parallel_op_and_a_backward_pass():
    program = """
import stridescope, torch
torch.set_num_threads(2)
big = torch.rand(512, 512, requires_grad=True)
(big @ big).exp().sum().backward()
wide = torch.rand(256, 256)
stridescope.check(lambda x: x * (wide @ wide).tanh().mean(), torch.rand(3, requires_grad=True))
assert torch.get_num_threads() == 2
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120, env={**os.environ, "OMP_NUM_THREADS": "2"})


def test_ctrl_c_keeps_what_was_found(monkeypatch, capsys):
    take = stridescope._progress.ProgressBar.take
    once = threading.Lock()

    def interrupt_after_a_finding(bar, line):
        take(bar, line)
        if line.endswith(" 1") and once.acquire(blocking=False):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(stridescope._progress.ProgressBar, "take", interrupt_after_a_finding)
    report = stridescope.sweep(scale, torch.rand(3, 4), torch.rand(3, 4), seconds=500, progress=True)
    assert report.is_interrupted
    assert report.findings[0].operands == ["w"]
    assert " cases, " in capsys.readouterr().err


def test_a_call_without_tensors_is_not_clean():
    with pytest.raises(AssertionError, match="inconclusive"):
        stridescope.check(abs, 3)


def test_capture_failure_names_the_module(tmp_path):
    class Root(nn.Module):
        def forward(self, t):
            return t.sqrt()

    net = nn.Sequential(nn.Tanh(), nn.Sequential(Root()))
    with stridescope.capture_failure(tmp_path / "forward.py") as forward:
        net(-torch.ones(2))
    assert (forward.module, forward.op) == ("1.0", "sqrt")
    with stridescope.capture_failure(tmp_path / "backward.py") as backward:
        (net(torch.zeros(2, requires_grad=True)) * 0).sum().backward()
    assert backward.module == "1.0"
