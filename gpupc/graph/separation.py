"""d-separation in a DAG."""

from collections.abc import Collection
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gpupc.graph.graph import Graph


def d_connected(dag: "Graph", x: int, given: Collection[int]) -> set[int]:
    """The nodes d-connected to x given a set, all by index. Neither x nor the set is among them.

    This is Shachter's (1998) Bayes ball. It does not check that the graph is a DAG.
    """
    parents, children = dag.parent_lists, dag.child_lists
    blocked = set(given)
    sent_up, sent_down = {x}, {x}
    rising, falling = list(parents[x]), list(children[x])
    while rising or falling:
        from_child = bool(rising)
        node = rising.pop() if from_child else falling.pop()
        passes = node not in blocked
        if passes and node not in sent_down:
            sent_down.add(node)
            falling += children[node]
        if passes == from_child and node not in sent_up:  # a given node bounces the ball back up
            sent_up.add(node)
            rising += parents[node]
    return sent_down - {x}
