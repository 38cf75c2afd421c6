"""`show` and `explain`: a layout as a picture and in words. Both ask the `stridescope` program."""

from __future__ import annotations

import os
import pathlib
import subprocess
import tempfile
from typing import Any, Sequence
from xml.etree import ElementTree

from ._layout_script import View, layout_script, view_of
from ._program import find_program

SVG = "http://www.w3.org/2000/svg"


class Picture:
    """A notebook displays it."""

    def __init__(self, svg: str) -> None:
        self.svg = svg

    def _repr_svg_(self) -> str:
        return self.svg

    def save(self, path: str | os.PathLike[str]) -> None:
        """As SVG."""
        pathlib.Path(path).write_text(self.svg, encoding="utf-8")


class Explanation(str):
    """Text that a notebook or a prompt displays without quotes."""

    def __repr__(self) -> str:
        return str(self)


def _ask(script: str, command: str, *words: str) -> str:
    done = subprocess.run([find_program(), command, "-", *words], input=script, capture_output=True, encoding="utf-8")
    if done.returncode != 0:
        raise ValueError((done.stderr or done.stdout).replace("stridescope: ", "").replace("--names", "names").strip())
    return done.stdout


def _draw(script: str, name: str, names: str | None) -> str:
    with tempfile.TemporaryDirectory(prefix="stridescope-") as folder:
        file = pathlib.Path(folder, "picture.svg")
        _ask(script, "draw", name, "--output", str(file), *([f"--names={names}"] if names else []))
        return file.read_text(encoding="utf-8")


def _names_after(before: View, names: str, after: View) -> str | None:
    """A dimension of a view keeps its name if it has the size and stride that it had."""
    if before.storage != after.storage:
        return names if before.sizes == after.sizes else None
    known = {(size, abs(stride)): name for size, stride, name in zip(before.sizes, before.strides, names.split())}
    return " ".join(known.get((size, abs(stride)), "_") for size, stride in zip(after.sizes, after.strides))


def _stacked(pictures: Sequence[str]) -> str:
    ElementTree.register_namespace("", SVG)
    whole = ElementTree.Element(f"{{{SVG}}}svg")
    width = height = 0.0
    for picture in map(ElementTree.fromstring, pictures):
        picture.set("y", f"{height:g}")
        whole.append(picture)
        width, height = max(width, float(picture.attrib["width"])), height + float(picture.attrib["height"])
    whole.attrib.update(width=f"{width:g}", height=f"{height:g}", viewBox=f"0 0 {width:g} {height:g}")
    return ElementTree.tostring(whole, encoding="unicode")


def show(x: Any, after: Any = None, /, *, names: str | tuple[str | None, str | None] | None = None) -> Picture:
    """Draws a tensor or a NumPy array over its storage, or two of them as before and after.

    `names` are for the axes, such as "B T C". With two, they are the first one's, or a pair with those of each.
    """
    first_names, second_names = names if isinstance(names, tuple) else (names, None)
    if after is None:
        return Picture(_draw(layout_script({"x": view_of(x)}), "x", first_names))
    views = {"before": view_of(x), "after": view_of(after)}
    if isinstance(names, str):
        second_names = _names_after(views["before"], names, views["after"])
    script = layout_script(views)
    return Picture(_stacked([_draw(script, "before", first_names), _draw(script, "after", second_names)]))


def explain(x: Any, /) -> Explanation:
    """The layout of a tensor or a NumPy array in words: whether it is contiguous, why not, and what follows."""
    return Explanation(_ask(layout_script({"x": view_of(x)}), "explain", "x").rstrip())
