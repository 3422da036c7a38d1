"""What a walk does with its tests, for each question that it can be asked."""

from typing import Any, NamedTuple

import numpy as np

from gpupc.backends.cpu.jit import inline
from gpupc.backends.cpu.lanes import (
    atomic_add,
    atomic_min,
    from_key,
    lane,
    load,
    lowest,
    store,
    to_key,
    where,
)
from gpupc.backends.cpu.prefix import aligned, padded
from gpupc.backends.fused import UNANSWERED, Question
from gpupc.runtime.arrays import Floats, Ints

WEAKEST, FIRST, TALLY = int(Question.WEAKEST), int(Question.FIRST), int(Question.TALLY)

# The rows of `Reducer.state`. The first four match a tally's answers.
_SMALLEST, _SEPARATING, _MIDDLE = 0, 2, 4
CEILING = 0  # for the other questions: the r² that a test must reach to be of interest


class Reducer(NamedTuple):
    question: int
    bound: float
    tags: Ints
    answers: Ints
    cells: Ints  # per lane, its column in `answers`
    state: Floats  # [row, lane]


def new_reducer(question: Question, bound: float, tags: Ints, answers: Ints, lanes: int) -> Reducer:
    cells = np.empty(padded(lanes), np.int64)
    return Reducer(int(question), bound, tags, answers, cells, aligned(5, padded(lanes)))


@inline
def admit(reducer: Reducer, column: int, slot: int, number: int) -> bool:
    """Give a target this lane, unless sets from `number` on can no longer change its answer."""
    state, tag = reducer.state, reducer.tags[slot]
    reducer.cells[column] = slot if reducer.question == TALLY else tag
    if reducer.question == TALLY:
        state[_SMALLEST, column] = state[_SMALLEST + 1, column] = from_key(UNANSWERED)
        state[_SEPARATING, column] = state[_SEPARATING + 1, column] = 0.0
        state[_MIDDLE, column] = tag
        return True
    answer = reducer.answers[0, tag]
    if reducer.question == FIRST:
        state[CEILING, column] = reducer.bound
        return bool(answer > number)
    state[CEILING, column] = from_key(answer)
    return bool(from_key(answer) > reducer.bound)


@inline
def record(
    reducer: Reducer, start: int, hits: int, covariance: Any, variances: Any, number: int
) -> int:
    """Store the tests of one vector that reached their ceiling. Returns how many separate."""
    separated = 0
    while hits:
        position = lowest(hits)
        hits &= hits - 1
        top = lane(covariance, position)
        key = to_key(top * top / lane(variances, position), top < 0)
        settled = reducer.question == FIRST or from_key(key) <= reducer.bound
        answer = number if reducer.question == FIRST else key
        atomic_min(reducer.answers, (0, reducer.cells[start + position]), answer)
        reducer.state[CEILING, start + position] = -1.0 if settled else from_key(key)
        separated += settled
    return separated


@inline
def count_in(reducer: Reducer, start: int, members: Ints, r2: Any, defined: Any) -> None:
    """Add one vector of tests to the tally."""
    middle = load(reducer.state, (_MIDDLE, start))
    inside = middle == float(members[0])
    for depth in range(1, len(members)):
        inside = inside | (middle == float(members[depth]))
    _count_side(reducer, 0, start, r2, defined ^ (defined & inside))
    _count_side(reducer, 1, start, r2, defined & inside)


@inline
def _count_side(reducer: Reducer, side: int, start: int, r2: Any, mask: Any) -> None:
    state = reducer.state
    smallest = load(state, (_SMALLEST + side, start))
    store(state, (_SMALLEST + side, start), where(mask & (r2 <= smallest), r2, smallest))
    separating = load(state, (_SEPARATING + side, start))
    more = where(mask & (r2 <= reducer.bound), separating + 1.0, separating)
    store(state, (_SEPARATING + side, start), more)


@inline
def flush_tally(reducer: Reducer, lanes: int) -> None:
    for column in range(lanes):
        cell = reducer.cells[column]
        for side in range(2):
            key = to_key(reducer.state[_SMALLEST + side, column], False)
            if key < reducer.answers[_SMALLEST + side, cell]:
                atomic_min(reducer.answers, (_SMALLEST + side, cell), key)
            separating = int(reducer.state[_SEPARATING + side, column])
            if separating:
                atomic_add(reducer.answers, (_SEPARATING + side, cell), separating)
