"""A result in words, for a terminal."""

import pandas as pd

from gpupc.cli.console import printable
from gpupc.constraint.result import PCResult
from gpupc.runtime.text import counted, listing

_SHOWN_EDGES = 25
_LEVEL_FORMATS = {"edges": "{:,}".format, "tests": "{:,}".format, "seconds": "{:.3f}".format}


def summary(result: PCResult, edges: pd.DataFrame) -> str:
    """`edges` is `result.edges`, which is made anew at each use and may have millions of rows."""
    levels = result.levels.to_string(index=False, formatters=_LEVEL_FORMATS, col_space=8)
    parts = [
        f"Backend: {result.backend}, alpha = {result.alpha:.3g}",
        levels,
        _graph(result, edges),
    ]
    return "\n\n".join([*parts, _strongest(edges)] if len(edges) else parts)


def _graph(result: PCResult, edges: pd.DataFrame) -> str:
    names = result.graph.names
    directed = int((edges["kind"] == "-->").sum())
    kinds = f"{directed:,} directed, {len(edges) - directed:,} undirected"
    lines = [f"Graph: {counted(len(edges), 'edge')}, {kinds if result.oriented else 'unoriented'}"]
    if not result.complete:
        lines.append(f"Stopped after level {result.depth} by {result.stopped_by}")
    degrees = pd.concat([edges["source"], edges["target"]]).value_counts()
    if len(degrees):
        hubs = [f"{printable(name)} ({degree:,})" for name, degree in degrees.head(5).items()]
        lines.append(f"Most connected: {listing(hubs)}")
    if len(degrees) < len(names):
        lines.append(f"Without edges: {counted(len(names) - len(degrees), 'variable')}")
    if conflicts := len(result.conflicts):
        lines.append(f"Dropped for clashing: {counted(conflicts, 'orientation')}")
    return "\n".join(lines)


def _strongest(edges: pd.DataFrame) -> str:
    shown = edges.loc[edges["partial_corr"].abs().nlargest(_SHOWN_EDGES).index]
    sources, targets = ([printable(name) for name in shown[end]] for end in ("source", "target"))
    left, right = (max(len(name) for name in ["source", *names]) for names in (sources, targets))
    lines = [f"{'source':>{left}}     {'target':{right}}  partial_corr     p_max"]
    rows = zip(sources, shown["kind"], targets, shown["partial_corr"], shown["p_max"], strict=True)
    lines += [f"{a:>{left}} {kind} {b:{right}}  {r:12.3f} {p:9.2g}" for a, kind, b, r, p in rows]
    if len(shown) < len(edges):
        lines.append(f"and {counted(len(edges) - len(shown), 'weaker edge')}")
    return "\n".join(lines)
