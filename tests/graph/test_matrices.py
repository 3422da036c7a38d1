import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from gpupc.graph.graph import Graph
from tests.graph.inputs import graph, mixed_graphs, quick


@pytest.mark.parametrize(
    ("coding", "kind", "ab", "ba"),
    [
        ("default", "-->", 1, 0),
        ("default", "---", 1, 1),
        ("pcalg-cpdag", "-->", 0, 1),
        ("pcalg-cpdag", "---", 1, 1),
        ("pcalg-pag", "-->", 2, 3),
        ("pcalg-pag", "---", 3, 3),
        ("pcalg-pag", "<->", 2, 2),
        ("pcalg-pag", "o->", 2, 1),
        ("causal-learn", "-->", -1, 1),
        ("causal-learn", "---", -1, -1),
        ("causal-learn", "<->", 1, 1),
        ("causal-learn", "o->", 2, 1),
    ],
)
def test_each_coding_is_the_other_tools(coding, kind, ab, ba):
    for names, matrix in ("ab", [[0, ab], [ba, 0]]), ("ba", [[0, ba], [ab, 0]]):
        edge = graph(f"a {kind} b", names)
        assert edge.to_numpy(coding).tolist() == matrix
        assert Graph.from_numpy(matrix, names, coding) == edge


@quick
@given(mixed_graphs())
def test_every_kind_survives_the_pag_codings(start):
    for coding in "pcalg-pag", "causal-learn":
        assert Graph.from_numpy(start.to_numpy(coding), coding=coding) == start


@pytest.mark.parametrize("dtype", [bool, np.uint8, float, object])
def test_any_numeric_type_is_read(dtype):
    assert Graph.from_numpy(np.array([[0, 1], [0, 0]], dtype)) == Graph.from_edges([(0, 1)])


def test_a_tables_rows_are_matched_by_label():
    table = pd.DataFrame([[0, 1], [0, 0]], columns=["a", "b"])
    assert Graph.from_numpy(table) == graph("a --> b")
    assert Graph.from_numpy(table.set_axis(["a", "b"]).iloc[::-1]) == graph("a --> b")
    assert Graph.from_numpy(table, names="xy") == graph("x --> y")


@pytest.mark.parametrize("coding", ["default", "pcalg-cpdag"])
def test_a_coding_refuses_what_it_cannot_hold(coding):
    with pytest.raises(ValueError, match="cannot hold o-> edges"):
        graph("a --> b, c o-> b").to_numpy(coding)


@pytest.mark.parametrize(
    ("matrix", "options", "cause"),
    [
        (np.zeros((2, 3)), {}, "square"),
        ([[0, 0], [0, 1]], {}, "1 has an edge to itself"),
        ([[0, 0.5], [0, 0]], {"names": "ab"}, "0.5 and 0.0 between 'a' and 'b'"),
        ([[0, np.nan], [0, 0]], {}, "nan"),
        ([[0, -1], [1, 0]], {}, "no edge in coding 'default'"),
        ([[0, 2], [0, 0]], {"coding": "pcalg-pag"}, "no edge in coding 'pcalg-pag'"),
        ([["a", "b"], ["c", "d"]], {}, "only numbers"),
        ([[0]], {"coding": "pcalg"}, "coding must be one of"),
        ([[0]], {"names": "ab"}, "2 entries for a matrix of 1"),
        (np.zeros((2, 2)), {"names": "aa"}, "two variables are named 'a'"),
        (pd.DataFrame([[0]], ["a"], ["b"]), {}, "different labels"),
    ],
)
def test_bad_matrices_are_refused(matrix, options, cause):
    with pytest.raises(ValueError, match=cause):
        Graph.from_numpy(matrix, **options)
