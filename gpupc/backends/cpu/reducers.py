"""What a walk does with its tests, for each question that it can be asked."""

from typing import Any, NamedTuple

import numpy as np

from gpupc.backends.cpu.jit import inline
from gpupc.backends.cpu.lanes import (
    WIDTH,
    atomic_add,
    atomic_min,
    bits,
    count,
    from_key,
    load,
    store,
    to_key,
    where,
)
from gpupc.backends.cpu.prefix import aligned, padded
from gpupc.backends.fused import UNANSWERED, Question
from gpupc.runtime.arrays import Floats, Ints

WEAKEST, FIRST, TALLY = int(Question.WEAKEST), int(Question.FIRST), int(Question.TALLY)

# The rows of `Reducer.state` for a tally; the first four are its answers.
# The awaited member is the middle node, or -1 if the prefix already holds it.
_SMALLEST, _SEPARATING, _MIDDLE, _AWAITED = 0, 2, 4, 5
# For the other questions: the r² that a test must reach to matter, or -1 once the target is
# settled; and of the last test that reached it, its r², its covariance and its set's number.
CEILING, _R2, _COVARIANCE, _NUMBER = range(4)


class Reducer(NamedTuple):
    question: int
    bound: float
    tags: Ints
    answers: Ints
    cells: Ints  # per lane, its column in `answers`
    state: Floats  # [row, lane]


def new_reducer(question: Question, bound: float, tags: Ints, answers: Ints, lanes: int) -> Reducer:
    cells = np.empty(padded(lanes), np.int64)
    return Reducer(int(question), bound, tags, answers, cells, aligned(6, padded(lanes)))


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
    state[_NUMBER, column] = -1.0
    state[CEILING, column] = reducer.bound if reducer.question == FIRST else from_key(answer)
    return bool(answer > number if reducer.question == FIRST else from_key(answer) > reducer.bound)


@inline
def record(reducer: Reducer, start: int, hits: Any, r2: Any, covariance: Any, number: int) -> int:
    """Keep the tests of one vector that reached their ceiling. Returns how many separate."""
    settled = hits if reducer.question == FIRST else hits & (r2 <= reducer.bound)
    _update(reducer.state, CEILING, start, hits, where(settled, -1.0, r2))
    _update(reducer.state, _R2, start, hits, r2)
    _update(reducer.state, _COVARIANCE, start, hits, covariance)
    _update(reducer.state, _NUMBER, start, hits, float(number))
    return int(count(bits(settled)))


@inline
def _update(state: Floats, row: int, start: int, mask: Any, values: Any) -> None:
    store(state, (row, start), where(mask, values, load(state, (row, start))))


@inline
def mark_prefix(reducer: Reducer, members: Ints, width: int) -> None:
    """Note for each lane whether its middle node is among all but the last of the members."""
    for start in range(0, width, WIDTH):
        middle = last = load(reducer.state, (_MIDDLE, start))
        for depth in range(len(members) - 1):
            last = where(middle == float(members[depth]), -1.0, last)
        store(reducer.state, (_AWAITED, start), last)


@inline
def count_in(reducer: Reducer, start: int, k: int, test: tuple[Any, Any, Any]) -> None:
    """Tally one vector of tests. Its lanes tend to share a middle node, and so a side."""
    covariance, variances, defined = test
    awaited = load(reducer.state, (_AWAITED, start))
    inside = defined & ((awaited == float(k)) | (awaited == -1.0))
    _count_side(reducer, 0, start, covariance * covariance, variances, defined ^ inside)
    if bits(inside):
        _count_side(reducer, 1, start, covariance * covariance, variances, inside)


@inline
def _count_side(reducer: Reducer, side: int, start: int, top: Any, bottom: Any, mask: Any) -> None:
    state = reducer.state
    smaller = mask & (top <= load(state, (_SMALLEST + side, start)) * bottom)
    if bits(smaller):
        _update(state, _SMALLEST + side, start, smaller, top / bottom)
    one_more = load(state, (_SEPARATING + side, start)) + 1.0
    _update(state, _SEPARATING + side, start, mask & (top <= reducer.bound * bottom), one_more)


@inline
def flush(reducer: Reducer, lanes: int) -> None:
    """Merge the lanes' findings into the answers."""
    state, answers = reducer.state, reducer.answers
    for column in range(lanes):
        cell = reducer.cells[column]
        if reducer.question == TALLY:
            for side in range(2):
                atomic_min(answers, (side, cell), to_key(state[_SMALLEST + side, column], False))
                atomic_add(answers, (2 + side, cell), int(state[_SEPARATING + side, column]))
        elif state[_NUMBER, column] >= 0:
            key = to_key(state[_R2, column], state[_COVARIANCE, column] < 0)
            number = int(state[_NUMBER, column])
            atomic_min(answers, (0, cell), number if reducer.question == FIRST else key)
