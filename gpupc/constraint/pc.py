"""The PC algorithm and its first half, as users call them."""

from typing import Any

from gpupc.constraint.options import COLLIDER_RULES, Options, require_choice
from gpupc.constraint.result import PCResult
from gpupc.constraint.run import learn


def pc(
    data: Any,
    *,
    alpha: float | None = None,
    max_depth: int | None = None,
    colliders: str = "max_p",
    max_tests: float | None = None,
    time_limit: float | None = None,
    backend: str = "auto",
    threads: int | None = None,
    progress: bool | None = None,
) -> PCResult:
    """Learn a causal graph with PC-stable and Fisher's z test.

    Args:
        data: Rows of observations as a DataFrame, a NumPy array or a CuPy array; or a
            `Correlation`; or an `Oracle`.
        alpha: An edge goes when a test's p-value is at least this. The default is
            min(0.01, 1/p) for p variables, which keeps chance edges few on wide tables.
        max_depth: The size of the largest conditioning set. The default is no limit.
        colliders: The rule for unshielded triples: "max_p", "majority", "conservative" or "sepset".
        max_tests: Stop before a level that could take the tests from level 2 on past this. The
            default is a few minutes' work on the backend.
        time_limit: Seconds after which the last finished level is returned.
        backend: "cuda", "numba", "numpy", or "auto" for the fastest that works.
        threads: CPU threads. The default is every CPU that the process may use.
        progress: Whether slow runs show a bar. By default they do in terminals and notebooks.

    Returns:
        A `PCResult`. Its graph has no directed cycle and no bidirected edge.

    Raises:
        ValueError: For bad input; the message names the column, row or option.
        GpuUnavailableError: If `backend="cuda"` cannot run.
        SearchInterrupted: On Ctrl-C, with the result so far.
    """
    require_choice("colliders", colliders, COLLIDER_RULES)
    options = Options(alpha, max_depth, max_tests, time_limit, backend, threads, progress)
    return learn(data, options, colliders)


def skeleton(
    data: Any,
    *,
    alpha: float | None = None,
    max_depth: int | None = None,
    max_tests: float | None = None,
    time_limit: float | None = None,
    backend: str = "auto",
    threads: int | None = None,
    progress: bool | None = None,
) -> PCResult:
    """Learn which variables are adjacent, and orient nothing. The options are those of `pc`."""
    options = Options(alpha, max_depth, max_tests, time_limit, backend, threads, progress)
    return learn(data, options, None)
