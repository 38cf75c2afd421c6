"""`pytest --stridescope` on the suites in suite/."""

import json
import os
import pathlib
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def run_suite(tmp_path):
    shutil.copytree(pathlib.Path(__file__).with_name("suite"), tmp_path, dirs_exist_ok=True)

    def run(*words):
        command = [sys.executable, "-m", "pytest", "-q", "-p", "stridescope.pytest_plugin", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600).stdout

    return run


def test_without_the_flag_it_imports_nothing(run_suite, tmp_path):
    (tmp_path / "test_plain.py").write_text("import sys\ndef test_it(): assert 'torch' not in sys.modules\n")
    output = run_suite("test_plain.py")
    assert "1 passed" in output
    assert "stridescope" not in output


def test_a_fault_fails_its_test_until_a_baseline_lists_it(run_suite, tmp_path):
    flags = ["test_functions.py", "--stridescope", "--stridescope-gpu=none"]
    output = run_suite(*flags, "--stridescope-write-baseline=known.txt", "--stridescope-save=runs")
    assert "1 failed, 3 passed" in output
    assert "FAILED test_functions.py::test_triple" in output
    assert "Sweeps: 1 clean, 1 with a fault, 0 not fully checked." in output

    (saved,) = (tmp_path / "runs").iterdir()
    reopened = subprocess.run([os.environ["STRIDESCOPE_PROGRAM"], "run", saved, "--json"], capture_output=True)
    assert json.loads(reopened.stdout)["findings"][0]["kind"] == "wrong-gradient"
    assert "4 passed" in run_suite(*flags, "--stridescope-baseline=known.txt")


def test_a_spent_budget_is_no_clean_sweep(run_suite):
    output = run_suite("test_functions.py", "--stridescope", "--stridescope-gpu=none", "--stridescope-budget=0")
    assert "Sweeps: 0 clean, 0 with a fault, 2 not fully checked." in output


def test_workers_of_xdist_sweep_each_function_once(run_suite):
    pytest.importorskip("xdist")
    output = run_suite("test_functions.py", "--stridescope", "--stridescope-gpu=none", "-n", "2")
    assert "1 failed, 3 passed" in output
    assert "Sweeps: 1 clean, 1 with a fault, 0 not fully checked." in output


def test_kernels_run_on_the_simulated_gpu(run_suite):
    pytest.importorskip("triton")
    output = run_suite("test_kernels.py", "--stridescope", "--stridescope-seconds=3")
    assert "✕ the kernel wrapper double " in output
    assert "✕ the op suite::negate " in output
    assert "2 failed, 1 passed" in output
    assert "double_flat" not in output
    assert "in this process" not in output
    assert "simulated GPU" in output
