"""The options of the constraint-based learners, checked before any work starts."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from numbers import Real
from typing import cast

from gpupc.backends.selection import BACKENDS
from gpupc.runtime.checks import is_whole

COLLIDER_RULES = ("max_p", "majority", "conservative", "sepset")


@dataclass(frozen=True)
class Options:
    alpha: float | None
    max_depth: int | None
    max_tests: float | None
    time_limit: float | None
    backend: str
    threads: int | None
    progress: bool | None

    def __post_init__(self) -> None:
        _require_number("alpha", self.alpha, "between 0 and 1", lambda a: 1e-300 < a < 1)
        _require_number("max_tests", self.max_tests, "of 0 or more", lambda count: count >= 0)
        _require_number("time_limit", self.time_limit, "of seconds above 0", lambda s: s > 0)
        _require_whole("max_depth", self.max_depth, 0)
        _require_whole("threads", self.threads, 1)
        require_choice("backend", self.backend, BACKENDS)
        require_choice("progress", self.progress, (None, True, False))


def require_choice(option: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise ValueError(f"{option} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def _require_number(
    option: str, value: object, wanted: str, valid: Callable[[float], bool]
) -> None:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if value is not None and not (is_number and valid(cast(float, value))):
        raise ValueError(f"{option} must be a number {wanted}, not {value!r}")


def _require_whole(option: str, value: object, least: int) -> None:
    if value is not None and not is_whole(value, least):
        raise ValueError(f"{option} must be a whole number of {least} or more, not {value!r}")
