"""What a sweep of a callable has found, for programs, terminals and notebooks."""

from __future__ import annotations

import dataclasses
import html
import os
import pathlib
from typing import Any

MARKS = {
    "agrees": ("✓", "#2e8b57"),
    "fails": ("✕", "#d9383a"),
    "warns": ("!", "#c78100"),
    "excused": ("–", "gray"),
    "not-run": ("…", "gray"),
    "impossible": ("", "gray"),
}
COLOURS = {"clean": "#2e8b57", "fault": "#d9383a", "error": "#d9383a"}
DOUBTFUL = "#c78100"


@dataclasses.dataclass(frozen=True)
class Finding:
    """All the cases that fail for one cause."""

    kind: str  #: such as "wrong-value", "wrong-gradient", "out-of-bounds" or "crash"
    severity: str  #: "error" or "warning"
    message: str
    operands: list[str]  #: whose layout matters, named after the callable's parameters
    module: str  #: with `op`, the first call that goes wrong; both are empty if that is not known
    op: str
    reproducer: str
    id: str  #: for a baseline
    in_baseline: bool

    @property
    def is_fault(self) -> bool:
        return self.severity == "error" and not self.in_baseline


@dataclasses.dataclass(frozen=True, repr=False)
class Report:
    verdict: str  #: "clean", "fault" or "inconclusive"
    findings: list[Finding]  #: the gravest first
    unchecked: list[str]  #: a clause for each part that was not checked
    notes: list[str]
    cases: int
    grid: dict[str, dict[str, str]]  #: for each operand and each family of layouts, such as "agrees" or "fails"
    summary: str
    text: str  #: as `stridescope sweep` prints it
    script: str  #: the call as it was swept, which the lines in messages refer to
    is_interrupted: bool = False
    _saved_run: bytes = b""

    def __repr__(self) -> str:
        return self.text

    def save(self, path: str | os.PathLike[str]) -> pathlib.Path:
        """Writes a saved run, which the window and the command open with no PyTorch. Its name ends in .stridescope."""
        file = pathlib.Path(path)
        if file.suffix != ".stridescope":
            raise ValueError(f"the name of a saved run must end in .stridescope, but this is {file.name}")
        if not self._saved_run:
            raise ValueError(f"this sweep has no run to save: {self.summary}")
        file.write_bytes(self._saved_run)
        return file

    def _repr_html_(self) -> str:
        colour = COLOURS.get(self.verdict, DOUBTFUL)
        heading = f'<p><b style="color:{colour}">{html.escape(self.verdict)}</b> {html.escape(self.summary)}</p>'
        return f"<div>{heading}{_grid_html(self.grid)}{''.join(map(_finding_html, self.findings))}</div>"


def _grid_html(grid: dict[str, dict[str, str]]) -> str:
    if not grid:
        return ""
    rows = ["<th></th>" + "".join(f"<th>{html.escape(family)}</th>" for family in next(iter(grid.values())))]
    for operand, states in grid.items():
        cells = [f"<th><code>{html.escape(operand)}</code></th>"]
        for state in states.values():
            mark, colour = MARKS[state]
            cells.append(f'<td title="{state}" style="text-align:center;color:{colour}">{mark}</td>')
        rows.append("".join(cells))
    legend = "✓ agrees with contiguous copies, ✕ fails, ! has a warning, – excused, … not run"
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table><p><small>{legend}</small></p>"


def _finding_html(finding: Finding) -> str:
    place = f" It first goes wrong in {finding.op}, in the module {finding.module}." if finding.module else ""
    return (
        f'<p><b style="color:{COLOURS.get(finding.severity, DOUBTFUL)}">{html.escape(finding.kind)}</b> '
        f"{html.escape(f'{finding.message}.{place}')}</p>"
        f"<details><summary>Reproducer</summary><pre>{html.escape(finding.reproducer)}</pre></details>"
    )


def report_of(document: dict[str, Any], script: str, notes: list[str], is_interrupted: bool, saved: bytes) -> Report:
    """`document` is the JSON of `stridescope sweep`, which has the fields of `run` if it refuses the script."""
    if "files" not in document:
        message = document["error"]["message"]
        return Report("inconclusive", [], [message], notes, 0, {}, message, message + "\n", script)
    swept = document["files"][0]
    names = [each.name for each in dataclasses.fields(Finding)]
    return Report(
        verdict=document["verdict"],
        findings=[Finding(*(found.get(name, "") for name in names)) for found in document["findings"]],
        unchecked=document["unchecked"],
        notes=[*swept["notes"], *notes],
        cases=document["cases"],
        grid=dict(zip(swept["operands"], swept["grid"])),
        summary=" ".join([swept["message"], *notes]),
        text=swept["text"] + "".join(note + "\n" for note in notes),
        script=script,
        is_interrupted=is_interrupted,
        _saved_run=saved,
    )
