"""Finds and starts the `stridescope` program, which the wheel carries inside this package."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig

NATIVE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_native")
BUNDLED = os.path.join(NATIVE, "bin", "stridescope")
#: A source build writes this in place of the program if it lacks something.
BUILD_NOTE = os.path.join(NATIVE, "not-built.txt")


def _is_native(path: str) -> bool:
    """The command that pip installs has the same name, but it is a script that leads here."""
    try:
        with open(path, "rb") as file:
            return file.read(4) == b"\x7fELF" and os.access(path, os.X_OK)
    except OSError:
        return False


def _leads_here(path: str) -> bool:
    """Whether it is the command that pip installed with this package, which would start itself without end."""
    commands = *sys.argv[:1], os.path.join(sysconfig.get_path("scripts"), "stridescope")
    return os.path.realpath(shutil.which(path) or path) in map(os.path.realpath, commands)


def find_program() -> str:
    """The one that STRIDESCOPE_PROGRAM names, or else the wheel's own, or else one on PATH."""
    chosen = os.environ.get("STRIDESCOPE_PROGRAM")
    if chosen and not _leads_here(chosen):
        return chosen
    for path in (BUNDLED, *(os.path.join(folder, "stridescope") for folder in os.get_exec_path())):
        if _is_native(path):
            return path
    cause = "Install the wheel for Linux on x86-64, or name the program in STRIDESCOPE_PROGRAM."
    if os.path.exists(BUILD_NOTE):
        with open(BUILD_NOTE, encoding="utf-8") as note:
            cause = note.read().strip()
    raise RuntimeError(f"this needs the stridescope program, but only the Python package is installed. {cause}")


def main() -> None:
    try:
        program = find_program()
    except RuntimeError as error:
        print(f"stridescope: {error}", file=sys.stderr)
        sys.exit(2)
    # Then `--on torch` means this environment's PyTorch, and its nvcc is found, even if it was never activated.
    own_folder = os.path.dirname(sys.executable)
    if sys.prefix != sys.base_prefix and own_folder not in os.get_exec_path():
        os.environ["PATH"] = os.pathsep.join([own_folder, *os.get_exec_path()])
    os.execv(program, [program, *sys.argv[1:]])
