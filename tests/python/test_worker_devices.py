"""What the PyTorch worker has to get right once tensors are on a GPU."""

import os
import pathlib
import subprocess
import sys

import pytest
import torch

SOURCES = pathlib.Path(__file__).parents[2] / "app" / "python"
sys.path.append(str(SOURCES))
import stridescope_worker  # noqa: E402

stridescope_worker.__path__.append(str(SOURCES / "stridescope"))  # the files that the program adds to the worker
from stridescope_worker import lazy_imports  # noqa: E402
from stridescope_worker.error_causes import cause_of  # noqa: E402
from stridescope_worker.namespace import Namespace  # noqa: E402
from stridescope_worker.tensors import Describer  # noqa: E402
from stridescope_worker.wire import Frame  # noqa: E402


def test_threads_are_traced_apart(command):
    script = """
    import sys, threading, torch
    sys.setswitchinterval(1e-6)
    torch._C._set_multithreading_enabled(True)
    def work():
        w = torch.ones(8, 8, requires_grad=True)
        for _ in range(30):
            (w.sin().cuda().cos() + w.cos().cuda()).sum().backward()
    threads = [threading.Thread(target=work) for _ in range(2)]
    for thread in threads:
        thread.start()
    work()
    for thread in threads:
        thread.join()
    """
    result = command("run", script, options=",gpu=sim")
    assert result["verdict"] == "clean"
    assert [finding["kind"] for finding in result["findings"]] == ["device"]
    assert sum(step.get("node") == "SinBackward0" for step in result["trace"]) == 90


@pytest.mark.parametrize("options, device", [(",device=meta", "meta"), (",device=cuda,gpu=sim", "cuda:0")])
def test_device_moves_every_tensor(command, tmp_path, options, device):
    torch.save({"weight": torch.ones(2, 3).t()}, tmp_path / "saved.pt")
    script = f"""
    import torch
    loaded = torch.load({str(tmp_path / "saved.pt")!r}, map_location="cpu")["weight"]
    normal = torch.normal(0, 1, (2, 3))
    legacy = torch.Tensor([[1, 2]])
    typed = torch.LongTensor([1, 2])
    generator = torch.Generator().manual_seed(1)
    assert isinstance(generator, torch.Generator)
    drawn = torch.rand(2, generator=generator).normal_(generator=generator)
    usual = torch.rand(2, generator=torch.default_generator)
    weight = torch.nn.Parameter(torch.Tensor(2, 3))
    cast = typed.type(torch.FloatTensor)
    """
    if device == "meta":
        script = script.replace("typed.type(torch.FloatTensor)", "typed.float()")  # it has no values to cast
    result = command("run", script, options=options)
    assert result["status"] == "ok", result["error"]
    assert [tensor["device"] for tensor in result["tensors"].values()] == [device] * 8
    assert result["tensors"]["loaded"]["strides"] == [1, 3]


def test_the_untraced_run_has_ended_before_the_traced_one(command, tmp_path):
    script = f"""
    import os, pathlib, torch
    x = torch.ones(2, device="cuda")
    with open({str(tmp_path / "runs")!r}, "a+") as runs:
        runs.seek(0)
        earlier = runs.read().split()
        print(os.path.exists("/proc/" + earlier[0]) if earlier else os.getpid(), file=runs)
    """
    command("run", script, options=",gpu=sim")
    assert (tmp_path / "runs").read_text().split()[1:] == ["False"]


def test_a_warmed_child_may_still_fork_and_run_a_backward_pass():
    code = f"""
import os, sys, torch
sys.path.append({str(SOURCES)!r})
import stridescope, stridescope_worker
stridescope_worker.__path__ += stridescope.__path__
from stridescope_worker import child
child.gpu_host.package().prepare()
child._warm_up(is_traced=False, has_simulated_gpu=True)
if os.fork() == 0:
    torch.ones(2, device="cuda", requires_grad=True).sum().backward()
    print("ran")
else:
    os.wait()
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=600)
    assert result.stdout == "ran\n", result.stderr


def test_a_shown_run_keeps_its_values_on_the_host(simulated_gpu):
    before = torch.cuda.memory_allocated()
    scope = {"x": torch.arange(6.0, device="cuda")[2:]}
    unnamed = torch.ones(100, device="cuda")
    describer = Describer(0)
    namespace = Namespace(scope, Frame({}, b""), describer, None)
    storage = describer.storage_of(scope["x"])
    namespace.leave_gpu()
    assert torch.cuda.memory_allocated() <= before
    assert unnamed.untyped_storage().nbytes() == 0
    assert namespace.owner_of(storage).tolist() == [0, 1, 2, 3, 4, 5]


def test_an_error_that_spoils_the_gpu_is_known_without_its_words(monkeypatch):
    def fail():
        raise RuntimeError("still broken")

    assert cause_of(RuntimeError("launch failed"), "launch failed")["cause"] == "other"
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "synchronize", fail)
    assert cause_of(RuntimeError("launch failed"), "launch failed")["cause"] == "device"


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_module_that_starts_cuda_is_not_preloaded(monkeypatch, tmp_path):
    (tmp_path / "counts_gpus.py").write_text("import torch\ntorch._C._cuda_getDeviceCount()")
    (tmp_path / "harmless.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(lazy_imports, "GPU_DRIVERS", [os.devnull])
    assert not lazy_imports.preload("counts_gpus")
    assert lazy_imports.preload("harmless")
    assert ("counts_gpus" in sys.modules, "harmless" in sys.modules) == (False, True)
