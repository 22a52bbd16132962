from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

from paperrun.methods.laser.figures import save_rewired

# Too long for a title, and an error if it were read as mathematics.
NAME = "$\\x" * 20


@pytest.mark.filterwarnings("error")
@pytest.mark.usefixtures("rendering")
@pytest.mark.parametrize(
    ("edges", "size", "nodes", "lines", "arcs", "note"),
    [
        ([], 1, [0], 0, 1, ""),
        ([], 3, [0], 0, 0, ", 1 of its 3 nodes"),
        ([[0, 1]], 2, [0, 1], 1, 1, ""),
        ([[0, 1], [2, 3], [3, 4]], 6, [2, 3, 4], 2, 0, ", 3 of its 6 nodes"),
        ([[0, v] for v in range(1, 400)], 400, list(range(20)), 19, 0, ", 20 of its 400 nodes"),
    ],
)
def test_any_graph_can_be_drawn(edges, size, nodes, lines, arcs, note, monkeypatch):
    """Its largest piece, each node in a place of its own, with the edges that have both ends in it."""
    monkeypatch.setattr("paperrun.methods.laser.figures._MAX_NODES", 20)
    drawn, render = [], Figure.savefig

    def keep(figure, *arguments, **options):
        drawn.extend((axis.get_title(), list(axis.collections)) for axis in figure.axes if axis.collections)
        render(figure, *arguments, **options)

    monkeypatch.setattr(Figure, "savefig", keep)
    added = {"added": np.array([[0], [size - 1]]), "empty": np.empty((2, 0), int)}
    save_rewired(np.array(edges, int).reshape(-1, 2).T, added, size, NAME, Path("graph.png"))

    assert [title for title, _ in drawn] == [f"Graph {NAME[:23]}…{note}", "added", "empty"]
    for (_, (bonds, dots, *new)), expected in zip(drawn, ([], [arcs], [0]), strict=True):
        places = np.ma.filled(dots.get_offsets(), np.nan)
        assert np.flatnonzero(np.isfinite(places).all(1)).tolist() == nodes
        assert len(np.unique(places[nodes].round(3), axis=0)) == len(nodes)
        assert len(bonds.get_segments()) == lines
        assert [len(collection.get_segments()) for collection in new] == expected
    assert imread("graph.png")[..., :3].min() < 0.1
