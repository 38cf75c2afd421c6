"""A progress bar for a terminal or a notebook."""

from __future__ import annotations

import sys
import time

WIDTH = 24
SECONDS_BETWEEN_UPDATES = 0.1


class ProgressBar:
    """It reads the lines of `stridescope sweep --progress-lines`. By default it shows only in those two places."""

    def __init__(self, title: str, is_shown: bool | None) -> None:
        self.other_lines: list[str] = []
        self._title = title
        self._is_shown = (sys.stderr.isatty() or "ipykernel" in sys.modules) if is_shown is None else is_shown
        self._last_update = 0.0
        self._length = 0

    def take(self, line: str) -> None:
        word, *numbers = line.split(" ")
        if word != "progress":
            self.other_lines.append(line)
        elif time.monotonic() - self._last_update > SECONDS_BETWEEN_UPDATES:
            self._last_update = time.monotonic()
            done, planned, findings = map(int, numbers)
            planned = max(planned, done, 1)
            bar = ("█" * (WIDTH * done // planned)).ljust(WIDTH, "░")
            self._draw(f"{self._title} {bar} {done:,} of {planned:,} cases, {findings} found")

    def clear(self) -> None:
        if self._length:
            self._draw("")
            print("\r", end="", file=sys.stderr, flush=True)

    def _draw(self, text: str) -> None:
        if self._is_shown:
            print("\r" + text.ljust(self._length), end="", file=sys.stderr, flush=True)
            self._length = len(text)
