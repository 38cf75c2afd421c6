"""The options of `pytest --stridescope`. Without that flag nothing else is imported, and no test is touched."""

from __future__ import annotations

import argparse

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("stridescope", "sweeping custom Functions, ops and kernels over layouts").addoption
    add(
        "--stridescope",
        action="store_true",
        help="sweep each custom Function, custom op and kernel wrapper that the tests call",
    )
    add("--stridescope-seconds", type=float, default=10, metavar="S", help="the limit for each sweep (10)")
    add(
        "--stridescope-budget",
        type=float,
        default=600,
        metavar="S",
        help="start no sweep after so many seconds of them in one process (600)",
    )
    add("--stridescope-baseline", metavar="FILE", help="do not fail for the findings that this file lists")
    add("--stridescope-write-baseline", metavar="FILE", help="list the errors that are found in this file")
    add("--stridescope-save", metavar="FOLDER", help="write a saved run there for each sweep that finds a fault")
    add(
        "--stridescope-gpu",
        choices=("auto", "sim", "none"),
        default="auto",
        help="when cuda is the simulated GPU: if there is no real one (auto), always, or never",
    )


def _set_up_gpu(options: argparse.Namespace) -> str:
    """Returns what the summary should say about it."""
    import torch

    from ._gpu import simulate_gpu

    if options.stridescope_gpu == "none" or (options.stridescope_gpu == "auto" and torch.cuda.is_available()):
        return ""
    try:
        simulate_gpu()
    except (NotImplementedError, OSError) as error:
        if options.stridescope_gpu == "sim":
            raise pytest.UsageError(f"there is no simulated GPU: {error}") from None
        return f"The tests ran with no GPU: {error}"
    return "The device cuda was the simulated GPU."


def _start(config: pytest.Config, options: argparse.Namespace) -> None:
    if not getattr(options, "stridescope", False) or config.pluginmanager.has_plugin("stridescope-sweeps"):
        return
    from ._program import find_program

    try:
        find_program()
        from ._pytest_sweeps import SuiteSweeps
    except (ImportError, RuntimeError) as error:
        raise pytest.UsageError(f"--stridescope: {error}") from None
    config.pluginmanager.register(SuiteSweeps(config, _set_up_gpu(options)), "stridescope-sweeps")


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest may already ask for a GPU, or import the code under test."""
    _start(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "no_stridescope: do not sweep the calls that this test makes")
    _start(config, config.option)
