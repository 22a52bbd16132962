"""What a run leaves: the matrix, embeddings, neighbours, and measures decoded from embeddings."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from paperrun.methods.lcot import figures, learning
from paperrun.methods.lcot.data import Measure
from paperrun.methods.lcot.embedding import barycenter, interpolate, invert
from paperrun.methods.lcot.measures import Measures, density, midpoints
from paperrun.methods.lcot.transport import geodesic
from paperrun.runner.base import Outputs

# A spreadsheet has room for some 16,000 columns, but nobody reads a larger matrix there.
_LARGEST_CSV = 2000
_MOST_PANELS = 9
_ARCS = 360
_FRACTIONS = torch.linspace(0, 1, 5, dtype=torch.float64)


def _write_matrix(name: str, distances: NDArray, rows: list[str], columns: list[str], outputs: Outputs) -> None:
    np.save(outputs.artifacts / f"{name}.npy", distances)
    if max(distances.shape) <= _LARGEST_CSV:
        cells = ([row, *(float(f"{d:.7g}") for d in line)] for row, line in zip(rows, distances.tolist(), strict=True))
        outputs.write_table(name, ["distance (not squared)", *columns], cells)


def write_tables(
    measures: list[Measure], distances: NDArray, clusters: NDArray | None, neighbours: int, outputs: Outputs
) -> None:
    """`distances` has a row for each new measure. Where there are stored ones too, they alone are the neighbours."""
    count = len(distances)
    names = [m.name for m in measures]
    labels = np.array([m.label for m in measures])
    itself = np.arange(len(names))
    is_neighbour = itself >= (count if count < len(names) else 0)
    _write_matrix("distances", distances[:, :count], names[:count], names[:count], outputs)
    if count < len(names):
        _write_matrix("stored_distances", distances[:, count:], names[:count], names[count:], outputs)
    ranked = [
        (names[k], rank, names[j], float(distances[k, j]), str(labels[j]))
        for k, near in enumerate(learning.nearest(distances, neighbours, itself, is_neighbour))
        for rank, j in enumerate(near, 1)
    ]
    outputs.write_table("neighbours", ["group", "rank", "neighbour", "distance (not squared)", "label"], ranked)

    points = learning.classical_mds(distances[:, :count]) if count > 1 else np.zeros((1, 2))
    columns = {"group": names[:count], "label": labels[:count].tolist()}
    columns |= {"mds_1": points[:, 0].tolist(), "mds_2": points[:, 1].tolist()}
    # A stored run without labels has none to lend, and the new measures' own are used.
    is_teacher = (labels != "") & (is_neighbour if (labels[is_neighbour] != "").any() else True)
    if is_teacher.any():
        columns["predicted_label"] = learning.vote(learning.nearest(distances, neighbours, itself, is_teacher), labels)
    if clusters is not None:
        columns["cluster"] = clusters.tolist()
    outputs.write_columns("measures", columns)
    figures.save_map(points, labels[:count], outputs.figures / "map.png")


def as_batch(measures: list[Measure], device: torch.device | str = "cpu") -> Measures:
    angles, weights = (
        [torch.as_tensor(getattr(m, part), device=device) for m in measures] for part in ("angles", "weights")
    )
    return Measures.of(angles, weights)


class Decoder:
    """Turns embeddings back into measures, and draws them."""

    def __init__(
        self, measures: list[Measure], embeddings: Tensor, reference: Measures | None, concentration: float
    ) -> None:
        self.measures = measures
        self.embeddings = embeddings
        self.reference = reference
        self.concentration = concentration

    def _smooth(self, atoms: Tensor, weights: Tensor | None = None) -> NDArray:
        return density(atoms, weights, points=_ARCS, concentration=self.concentration).numpy()

    def _mean_density(self, rows: list[int]) -> NDArray:
        pooled = sum(as_batch([self.measures[row]]).histograms(4 * _ARCS)[0] for row in rows)
        assert isinstance(pooled, Tensor)
        return self._smooth(midpoints(4 * _ARCS, pooled), pooled)

    def write_barycenters(self, outputs: Outputs) -> None:
        members: dict[str, list[int]] = {}
        for row, measure in enumerate(self.measures):
            members.setdefault(measure.label or "no label", []).append(row)
        atoms = {label: barycenter(self.embeddings[rows], reference=self.reference) for label, rows in members.items()}
        rows = ((label, angle) for label, angles in atoms.items() for angle in angles.tolist())
        outputs.write_table("barycenters", ["group", "angle"], rows)
        roses = {
            label: {
                "LCOT barycentre": self._smooth(atoms[label]),
                "mean of the densities": self._mean_density(members[label]),
            }
            for label in list(members)[:_MOST_PANELS]
        }
        figures.save_roses(roses, outputs.figures / "barycenters.png")

    def draw_interpolation(self, first: int, second: int, outputs: Outputs) -> None:
        ends = [as_batch([self.measures[row]]) for row in (first, second)]
        start, end = self._mean_density([first]), self._mean_density([second])
        paths = {
            "LCOT": self._smooth(
                interpolate(self.embeddings[first], self.embeddings[second], _FRACTIONS, self.reference)
            ),
            "exact geodesic": self._smooth(geodesic(ends[0], ends[1], _FRACTIONS)),
            "mixing the densities": np.array([(1 - s) * start + s * end for s in _FRACTIONS.tolist()]),
        }
        names = [self.measures[first].name[:24], "¼", "½", "¾", self.measures[second].name[:24] + " "]
        roses = {title: dict(zip(names, lines, strict=True)) for title, lines in paths.items()}
        figures.save_roses(roses, outputs.figures / "interpolation.png", ordered=True)

    def draw_components(self, outputs: Outputs) -> None:
        modes, shares = learning.principal_modes(self.embeddings.numpy())
        lines = self._smooth(invert(torch.from_numpy(modes), self.reference))
        roses = {
            f"component {number} ({share:.0%} of the variance)": dict(
                zip(("−1 sd", "mean", "+1 sd"), mode, strict=True)
            )
            for number, (mode, share) in enumerate(zip(lines, shares, strict=True), 1)
        }
        figures.save_roses(roses, outputs.figures / "components.png", ordered=True)

    def draw_clusters(self, clusters: NDArray, outputs: Outputs) -> None:
        roses = {}
        for cluster in np.unique(clusters)[:_MOST_PANELS]:
            chosen = self.embeddings[np.flatnonzero(clusters == cluster)]
            center = self._smooth(barycenter(chosen, reference=self.reference))
            roses[f"cluster {cluster} ({len(chosen)} measures)"] = {"centre": center}
        figures.save_roses(roses, outputs.figures / "clusters.png")
