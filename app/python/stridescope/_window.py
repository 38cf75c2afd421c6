"""`open`: tensors, arrays and reports in the window."""

from __future__ import annotations

import contextlib
import os
import pathlib
import shutil
import subprocess
import tempfile
from typing import Any

from ._layout_script import layout_script, view_of
from ._program import find_program
from ._report import Report


def _window_program() -> str:
    folders = os.get_exec_path()
    with contextlib.suppress(RuntimeError):
        folders.insert(0, os.path.dirname(os.path.realpath(find_program())))
    if window := shutil.which("stridescope-gui", path=os.pathsep.join(folders)):
        return window
    raise RuntimeError("the window is not installed: stridescope-gui is not on PATH. `stridescope.show` needs none.")


def _write_values(path: pathlib.Path, values: dict[str, Any]) -> None:
    views = {name: view_of(value) for name, value in values.items()}
    if all(view.library == "torch" for view in views.values()):
        from ._script import capture

        capture(path, **values)
    else:
        path.write_text(layout_script(views), encoding="utf-8")


def open(*things: Any, **named: Any) -> subprocess.Popen[bytes]:
    """Shows tensors, NumPy arrays and reports in a new window, and returns its process without waiting.

    A tensor given by keyword has that name there. The window reads them from a temporary folder, which stays.
    """
    program = _window_program()
    if not any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")):
        raise RuntimeError("there is no display to open the window on. Save the report, or use `stridescope.show`.")
    reports = [each for each in things if isinstance(each, Report)]
    unnamed = [each for each in things if not isinstance(each, Report)]
    values = {**{f"x{i + 1 if len(unnamed) > 1 else ''}": each for i, each in enumerate(unnamed)}, **named}
    folder = pathlib.Path(tempfile.mkdtemp(prefix="stridescope-"))
    files = [report.save(folder / f"sweep{i + 1}.stridescope") for i, report in enumerate(reports)]
    if values:
        files.insert(0, folder / "tensors.py")
        _write_values(files[0], values)
    return subprocess.Popen([program, "--", *files], stdin=subprocess.DEVNULL, start_new_session=True)
