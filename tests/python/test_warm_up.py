"""A child of the PyTorch worker runs a script of ours while it waits, and must keep nothing of that run."""

import subprocess
import sys

CHECK = """
from stridescope_gpu import launches
import stridescope, stridescope_worker
stridescope_worker.__path__ += stridescope.__path__  # the files that the program adds to the worker
from stridescope_worker import child

child._warm_up(is_traced=False, has_simulated_gpu=True)
import own_module

print(own_module.ANSWER, launches.listeners)
"""


def test_a_warmed_child_imports_the_users_files_and_has_no_listener(tmp_path, simulated_gpu):
    (tmp_path / "own_module.py").write_text("ANSWER = 42\n")
    result = subprocess.run([sys.executable, "-c", CHECK], cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert result.stdout == "42 []\n", result.stderr
