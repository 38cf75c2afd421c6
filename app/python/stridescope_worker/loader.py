"""The first code that the interpreter is sent. It makes a package of the sources that come with it, off the disk."""

from __future__ import annotations

import importlib
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

PACKAGE = "_stridescope_worker"


class _Importer:
    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = {f"{PACKAGE}.{name[:-3]}".replace(".__init__", ""): text for name, text in sources.items()}
        # Being last on sys.meta_path, this serves only where the package is not installed.
        self._sources["stridescope"] = sources["_kernel.py"]

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self._sources:
            return None
        return ModuleSpec(name, self, is_package=name == PACKAGE)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        filename = f"<stridescope>/{module.__name__.split('.')[-1]}.py"
        exec(compile(self._sources[module.__name__], filename, "exec", dont_inherit=True), vars(module))


def load(sources: dict[str, str], incoming: int, outgoing: int, role: str = "process") -> None:
    """`role` is "process" for a Python of its own. A caller of `stridescope.sweep` lends a "fork" or a "thread"."""
    if "program" in sources:
        os.environ["STRIDESCOPE_PROGRAM"] = os.path.abspath(sources.pop("program"))
    if PACKAGE not in sys.modules:
        sys.meta_path.append(_Importer(sources))
    if role == "thread":
        importlib.import_module(f"{PACKAGE}.in_place").serve(incoming, outgoing)
    else:
        importlib.import_module(f"{PACKAGE}.start").main(incoming, outgoing, has_users_objects=role == "fork")
