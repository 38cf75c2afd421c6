"""Saves tensors from a running program as a script that stridescope opens, with their exact layouts."""

from ._failure import CaptureFailure, capture_failure
from ._script import capture

__all__ = ["CaptureFailure", "capture", "capture_failure"]
