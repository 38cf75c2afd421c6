"""The files of the package `stridescope` that the worker needs too. It is sent them as files of its own."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stridescope._custom_calls import (
        CustomCall,
        CustomCalls,
        autocast_now,
        is_extension_function,
        parameter_names,
        source_of,
    )
    from stridescope._literals import literal
    from stridescope._running_modules import Place, RunningModules
else:
    from ._custom_calls import CustomCall, CustomCalls, autocast_now, is_extension_function, parameter_names, source_of
    from ._literals import literal
    from ._running_modules import Place, RunningModules

__all__ = [
    "CustomCall",
    "CustomCalls",
    "Place",
    "RunningModules",
    "autocast_now",
    "is_extension_function",
    "literal",
    "parameter_names",
    "source_of",
]
