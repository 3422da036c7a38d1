"""Levels 0 and 1, straight from rows of the correlation matrix."""

from typing import Any

from gpupc.backends.cpu.jit import inline, kernel
from gpupc.backends.cpu.lanes import (
    WIDTH,
    bits,
    count,
    from_key,
    load,
    lowest,
    nonzero,
    to_key,
)
from gpupc.backends.fused import UNANSWERED
from gpupc.data.copies import DETERMINED
from gpupc.runtime.arrays import Bytes, Floats, Ints


@kernel
def marginal_rows(
    matrix: Floats,
    bound: float,
    first: int,
    stop: int,
    dependent: Bytes,
    degrees: Ints,
    strong: Ints,
    strong_r: Floats,
) -> None:
    """Level 0. Row x of `strong` comes in full of x, and leaves with x's best neighbours."""
    for x in range(first, stop):
        degree = 0
        for y in range(len(matrix)):
            adjacent = matrix[x, y] * matrix[x, y] > bound
            dependent[x, y] = adjacent
            degree += adjacent
        degrees[x] = degree - dependent[x, x]
        dependent[x, x] = 0
        _rank_neighbours(matrix, bound, x, strong, strong_r)


@inline
def _rank_neighbours(matrix: Floats, bound: float, x: int, strong: Ints, strong_r: Floats) -> None:
    size, floor = len(matrix), bound
    for start in range(0, size, WIDTH):
        if start + WIDTH <= size:
            r = load(matrix, (x, start))
            contenders = bits(r * r >= floor)
        else:
            contenders = (1 << (size - start)) - 1
        while contenders:
            y = start + lowest(contenders)
            contenders &= contenders - 1
            if y != x and matrix[x, y] * matrix[x, y] > floor:
                floor = max(bound, _insert(strong, strong_r, x, y, matrix[x, y]))


@inline
def _insert(strong: Ints, strong_r: Floats, x: int, y: int, r: float) -> float:
    """Put y in its place among x's strong neighbours, and return the r² of the last."""
    last = place = strong.shape[1] - 1
    while place > 0 and abs(strong_r[x, place - 1]) < abs(r):
        strong[x, place], strong_r[x, place] = strong[x, place - 1], strong_r[x, place - 1]
        place -= 1
    strong[x, place], strong_r[x, place] = y, r
    return float(strong_r[x, last] * strong_r[x, last])


@inline
def _given_one(r_xy: float, r_xk: Any, r_yk: Any) -> tuple[Any, Any, Any]:
    """r(x,y|k)² is `covariance² / variances`, if defined. For floats and lanes alike."""
    x_variance, y_variance = 1.0 - r_xk * r_xk, 1.0 - r_yk * r_yk
    defined = (x_variance >= DETERMINED) & (y_variance >= DETERMINED)
    return r_xy - r_xk * r_yk, x_variance * y_variance, defined


@kernel
def first_level_rows(
    matrix: Floats,
    dependent: Bytes,
    strong: Ints,
    strong_r: Floats,
    bound: float,
    first: int,
    stop: int,
    live: Ints,
    found: Ints,
) -> tuple[int, int]:
    """Level 1 for the pairs x < y of these rows. Returns the numbers of survivors and tests.

    Each survivor is a row (x, y, key) of `found`. `strong[j, y]` is y's j-th best neighbour.
    """
    survivors = tests = 0
    for x in range(first, stop):
        left, swept = _sweep(matrix, dependent, strong, strong_r, bound, x, live)
        tests += swept
        for i in range(left):
            key, scanned = _scan(matrix, dependent, bound, x, live[i])
            tests += scanned
            if from_key(key) > bound:
                found[survivors, 0], found[survivors, 1], found[survivors, 2] = x, live[i], key
                survivors += 1
    return survivors, tests


@inline
def _sweep(
    matrix: Floats,
    dependent: Bytes,
    strong: Ints,
    strong_r: Floats,
    bound: float,
    x: int,
    live: Ints,
) -> tuple[int, int]:
    """Leave in `live` the later neighbours of x that no strong neighbour of either end separates.

    y's neighbours go first, because trying them reads only row x, which is in the cache. The list
    is compacted without a branch, since whether a pair goes is a coin toss to the processor.
    """
    left = tests = 0
    for y in range(x + 1, len(matrix)):
        live[left] = y
        left += dependent[x, y] != 0
    for turn in range(2 * len(strong)):
        rank, of_y = turn % len(strong), turn < len(strong)
        kept = 0
        for i in range(left):
            y = live[i]
            k = strong[rank, y if of_y else x]
            r_yk = strong_r[rank, y] if of_y else matrix[k, y]
            covariance, variances, defined = _given_one(matrix[x, y], matrix[x, k], r_yk)
            live[kept] = y
            kept += not (defined & (covariance * covariance <= bound * variances))
            tests += defined
        left = kept
    return left, tests


@inline
def _scan(matrix: Floats, dependent: Bytes, bound: float, x: int, y: int) -> tuple[int, int]:
    """The pair's weakest test over all its neighbours, or its first separating one."""
    size, r_xy = len(matrix), matrix[x, y]
    key, tests = UNANSWERED, 0
    for start in range(0, size, WIDTH):
        if start + WIDTH <= size:
            top, bottom, valid = _given_one(
                r_xy, load(matrix, (x, start)), load(matrix, (y, start))
            )
            valid = valid & (nonzero(dependent, (x, start)) | nonzero(dependent, (y, start)))
            if not bits(valid & (top * top <= from_key(key) * bottom)):
                tests += count(valid)
                continue
        for k in range(start, min(start + WIDTH, size)):
            covariance, variances, defined = _given_one(r_xy, matrix[x, k], matrix[y, k])
            if defined and (dependent[x, k] or dependent[y, k]):
                tests += 1
                key = min(key, to_key(covariance * covariance / variances, covariance < 0))
        if from_key(key) <= bound:
            break
    return key, tests
