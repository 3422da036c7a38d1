"""The exceptions and warnings that callers can catch."""

import sys
import warnings
from pathlib import Path
from types import FrameType

_PACKAGE = str(Path(__file__).parents[1])


class GpupcWarning(UserWarning):
    """The result is valid, but there is something about it that you should know."""


class TooLargeError(MemoryError, ValueError):
    """The problem does not fit in the memory at hand."""


class GpuUnavailableError(RuntimeError):
    """The CUDA backend cannot run here. The message gives the cause and the fix."""


def warn(message: str) -> None:
    """Issue a `GpupcWarning` that points at the caller's line, however deep it is raised."""
    frame: FrameType | None = sys._getframe()
    depth = 1
    while frame is not None and Path(frame.f_code.co_filename).is_relative_to(_PACKAGE):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, GpupcWarning, stacklevel=depth)
