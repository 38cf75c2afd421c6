"""Runs clang-tidy on each source file, unless it has already passed with the same text, headers and settings."""

import concurrent.futures
import functools
import hashlib
import json
import os
import pathlib
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent
CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache")) / "stridescope" / "tidy"


def output_of(*command: str | pathlib.Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def included_files(build: pathlib.Path) -> dict[pathlib.Path, list[pathlib.Path]]:
    """For each source file, itself and the project's headers that it includes, as the last build saw them."""
    found = {}
    for entry in output_of("ninja", "-C", build, "-t", "deps").split("\n\n"):
        paths = [pathlib.Path(os.path.normpath(build / line.strip())) for line in entry.splitlines()[1:]]
        if paths:
            found[paths[0]] = [path for path in paths if path.is_relative_to(ROOT) and not path.is_relative_to(build)]
    return found


@functools.cache
def digest_of(path: pathlib.Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def complaints(build: pathlib.Path, source: pathlib.Path, settings: str, includes: list[pathlib.Path]) -> str:
    passed = CACHE / hashlib.sha256(settings.encode() + b"".join(map(digest_of, includes))).hexdigest()
    if passed.exists():
        return ""
    result = subprocess.run(["clang-tidy", "-p", build, "--quiet", source], check=False, capture_output=True, text=True)
    if result.returncode != 0:
        return result.stdout or result.stderr or f"clang-tidy failed on {source}\n"
    passed.touch()
    return ""


def main() -> int:
    build = pathlib.Path(sys.argv[1]).resolve()
    CACHE.mkdir(parents=True, exist_ok=True)
    configurations = [ROOT / ".clang-tidy", *sorted(ROOT.glob("gpu/*/.clang-tidy"))]
    shared_settings = output_of("clang-tidy", "--version") + "".join(each.read_text() for each in configurations)
    includes = included_files(build)
    # The kernels are checked as the simulator builds them; clang-tidy would also try nvcc's command, and fail.
    entries = [e for e in json.loads((build / "compile_commands.json").read_text()) if "nvcc" not in e["command"]]
    (build / "tidy").mkdir(exist_ok=True)
    (build / "tidy" / "compile_commands.json").write_text(json.dumps(entries))

    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = []
        for entry in entries:
            source = pathlib.Path(entry["file"])
            if not source.is_relative_to(build):
                settings = shared_settings + entry["command"].replace(str(ROOT), "")
                jobs.append(pool.submit(complaints, build / "tidy", source, settings, includes[source]))
        failures = [text for job in jobs if (text := job.result())]
    print(*failures, f"clang-tidy: {len(jobs) - len(failures)} of {len(jobs)} files are clean", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
