"""The claims that orientation could not honour."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

from gpupc.graph.names import labels
from gpupc.runtime.arrays import Ints

if TYPE_CHECKING:
    import pandas as pd

RULES = ("collider", "Meek 1", "Meek 2", "Meek 3", "Meek 4")
REASONS = ("reverses an arrow", "opposed by an equal claim", "closes a cycle")


class Reason(IntEnum):
    REVERSES = 0
    OPPOSED = 1
    CYCLE = 2


@dataclass(frozen=True, eq=False)
class Conflicts:
    """One entry per dropped claim: `source -> target`, and for a collider `<- other_parent`."""

    rule: Ints  # 0 for a collider, else the number of Meek's rule
    source: Ints
    target: Ints
    other_parent: Ints  # -1 for Meek's rules
    reason: Ints  # a `Reason`

    @classmethod
    def none(cls) -> "Conflicts":
        return cls(*np.empty((5, 0), np.int64))

    def __len__(self) -> int:
        return len(self.rule)

    def __add__(self, other: "Conflicts") -> "Conflicts":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Conflicts(*map(np.concatenate, pairs))

    def table(self, names: Sequence[Hashable]) -> "pd.DataFrame":
        """The claims by name: colliders from the strongest down, then those of Meek's rules."""
        import pandas as pd

        # Objects, or pandas would turn integer names into floats to make room for None.
        optional = np.fromiter((*names, None), object, len(names) + 1)
        named = labels(names)
        return pd.DataFrame(
            {
                "rule": np.array(RULES, object)[self.rule],
                "source": named[self.source],
                "target": named[self.target],
                "other_parent": pd.Series(optional[self.other_parent], dtype=object),
                "reason": np.array(REASONS, object)[self.reason],
            }
        )
