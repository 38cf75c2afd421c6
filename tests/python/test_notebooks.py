"""`show`, `explain`, `open` and a report, as a notebook displays them."""

import os
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
import stridescope
import torch

HOSTILE = "<img/src=x/onerror=alert`1`>&"


def texts_of(picture):
    return " ".join(ElementTree.fromstring(picture._repr_svg_()).itertext())


def test_a_view_keeps_the_names_of_its_axes():
    x = torch.arange(24.0).view(2, 3, 4)
    whole = ElementTree.fromstring(stridescope.show(x, x.transpose(1, 2), names="Batch Time Chan").svg)
    before, after = (" ".join(each.itertext()) for each in whole)
    assert "before" in before
    assert "Chan" in after


def test_an_array_keeps_its_negative_strides():
    array = np.arange(12, dtype=np.int16).reshape(3, 4)[::-1, 1::2]
    assert "(-8, 4)" in stridescope.explain(array)
    assert "x" in texts_of(stridescope.show(array))


def test_a_huge_tensor_is_drawn_without_its_values():
    assert "heads" in texts_of(stridescope.show(torch.empty(8, 4096, 32, 128, device="meta"), names="B T heads D"))


def test_wrong_input_names_its_cause():
    with pytest.raises(ValueError, match="2 names"):
        stridescope.show(torch.ones(2, 3), names="a b c")
    with pytest.raises(TypeError, match="got a list"):
        stridescope.explain([1, 2])


def test_pictures_on_one_page_do_not_clip_each_other():
    x = torch.ones(2, 3, 4)
    rectangles = {}
    for clip in ElementTree.fromstring(stridescope.show(x, x.mT).svg).findall(".//{*}clipPath"):
        assert rectangles.setdefault(clip.get("id"), clip[0].attrib) == clip[0].attrib
    assert len(rectangles) > 1


def test_names_stay_text():
    picture = stridescope.show(torch.ones(2, 3), names=f"{HOSTILE} b")
    assert "<img" not in picture._repr_svg_()
    assert "axes _ b" in texts_of(picture)  # what is no identifier leaves its axis unnamed
    page = stridescope.sweep(lambda batch: batch[HOSTILE] + 1, {HOSTILE: torch.rand(2, 3)})._repr_html_()
    assert HOSTILE in "".join(ElementTree.fromstring(page).itertext())


def test_open_hands_files_to_the_window(tmp_path, monkeypatch):
    window = tmp_path / "stridescope-gui"
    window.write_text(f'#!/bin/sh\nshift\ncp "$@" "{tmp_path}"\n')
    window.chmod(0o755)
    report = stridescope.sweep(torch.neg, torch.rand(2, 3))
    monkeypatch.setenv("STRIDESCOPE_PROGRAM", str(tmp_path / "stridescope"))
    monkeypatch.setenv("DISPLAY", ":0")
    assert stridescope.open(torch.ones(2, 3).t(), report).wait() == 0
    assert "(3, 2), (1, 3)" in (tmp_path / "tensors.py").read_text()
    assert (tmp_path / "sweep1.stridescope").read_bytes().startswith(b"stridescope run")


def test_a_notebook_shows_a_picture_and_a_report(monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    cells = [
        "import stridescope, torch\nx = torch.rand(3, 4)\nstridescope.show(x, x.t(), names='rows cols')",
        "def flat(t):\n    return t.as_strided((t.numel(),), (1,))\nstridescope.sweep(flat, x)",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    nbclient.execute(notebook, timeout=120)
    picture, report = (cell.outputs[-1].data for cell in notebook.cells)
    assert "cols" in picture["image/svg+xml"]
    assert "wrong-value" in report["text/html"]
