"""Runs clang-tidy on each source file, unless it has already passed with the same text, headers and settings."""

import concurrent.futures
import dataclasses
import functools
import hashlib
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator

ROOT = pathlib.Path(__file__).resolve().parent.parent
CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache")) / "stridescope" / "tidy"
MOST_TOGETHER = 50


def output_of(*command: str | pathlib.Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def included_files(build: pathlib.Path) -> dict[pathlib.Path, list[pathlib.Path]]:
    """For each compiled file, the project's files that went into it, as the last build saw them."""
    found = {}
    for entry in output_of("ninja", "-C", build, "-t", "deps").split("\n\n"):
        paths = [pathlib.Path(os.path.normpath(build / line.strip())) for line in entry.splitlines()[1:]]
        if paths:
            found[paths[0]] = [path for path in paths if path.is_relative_to(ROOT) and not path.is_relative_to(build)]
    return found


@functools.cache
def digest_of(path: pathlib.Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


@dataclasses.dataclass
class Source:
    path: pathlib.Path
    flags: tuple[str, ...]
    group: pathlib.Path  # shared by the files that may be joined
    passed: pathlib.Path  # exists once it has


def flags_of(command: str) -> tuple[str, ...]:
    words = shlex.split(command)
    return tuple(words[1 : words.index("-o")])


def sources_in(unit: pathlib.Path) -> list[pathlib.Path]:
    """CMake's unity files only include the real ones."""
    if unit.parent.name != "Unity":
        return [unit]
    return [pathlib.Path(name) for name in re.findall(r'#include "(.*)"', unit.read_text())]


def joined(sources: list[Source]) -> str:
    """One text of several files, each header included by only the first that has it."""
    lines: list[str] = []
    for source in sources:
        earlier = {line for line in lines if line.startswith("#include")}
        lines += [line for line in source.path.read_text().splitlines() if line not in earlier]
    return "\n".join(lines)


def complaints(build: pathlib.Path, sources: list[Source]) -> list[str]:
    """Nearly all the time goes on the headers, so files are first tried together. That fails if one has a fault or
    two share a private name, and then the halves are tried."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as together:
        together.write(joined(sources))
        together.flush()
        first = sources[0].path
        checked = [first] if len(sources) == 1 else [together.name, f"--config-file={ROOT / '.clang-tidy'}"]
        command = ["clang-tidy", "--quiet", *map(str, checked), "--", *sources[0].flags]
        result = subprocess.run(command, cwd=build, check=False, capture_output=True, text=True)
    if result.returncode == 0:
        for source in sources:
            source.passed.touch()
        return []
    if len(sources) == 1:
        return [result.stdout or result.stderr or f"clang-tidy failed on {first}\n"]
    half = len(sources) // 2
    return complaints(build, sources[:half]) + complaints(build, sources[half:])


def sources_of(build: pathlib.Path) -> Iterator[Source]:
    configurations = [ROOT / ".clang-tidy", *sorted(ROOT.glob("gpu/*/.clang-tidy"))]
    settings = output_of("clang-tidy", "--version") + "".join(each.read_text() for each in configurations)
    includes = included_files(build)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit, command = pathlib.Path(entry["file"]), entry["command"]
        for path in sources_in(unit):
            # The kernels are checked as the simulator builds them.
            if not path.is_relative_to(build) and "nvcc" not in command:
                key = f"{settings}{command}{path}".replace(str(ROOT), "").encode()
                key += b"".join(map(digest_of, includes[unit]))
                # What CMake compiles alone is checked alone. A library's unity files share a folder.
                stands_alone = path == unit or (path.parent / ".clang-tidy").exists()
                group = path if stands_alone else unit.parent
                yield Source(path, flags_of(command), group, CACHE / hashlib.sha256(key).hexdigest())


def main() -> int:
    build = pathlib.Path(sys.argv[1]).resolve()
    CACHE.mkdir(parents=True, exist_ok=True)
    sources = list(sources_of(build))
    alike: dict[pathlib.Path, list[Source]] = {}
    for source in sources:
        if not source.passed.exists():
            alike.setdefault(source.group, []).append(source)
    batches = [each[i : i + MOST_TOGETHER] for each in alike.values() for i in range(0, len(each), MOST_TOGETHER)]
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = [text for found in pool.map(functools.partial(complaints, build), batches) for text in found]
    print(*failures, f"clang-tidy: {len(sources) - len(failures)} of {len(sources)} files are clean", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
