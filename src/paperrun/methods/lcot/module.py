"""The Lightning module for LCOT and the distances it is compared with. Nothing is trained."""

import logging
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field
from scipy import stats
from sklearn.metrics import adjusted_rand_score
from torch import Tensor

from paperrun.common.devices import sent
from paperrun.common.errors import InputError, suggest
from paperrun.data.base import Batch, Evaluation
from paperrun.methods.lcot import distances, figures, learning, transport
from paperrun.methods.lcot.data import AngleData, Measure
from paperrun.methods.lcot.embedding import barycenter, embed
from paperrun.methods.lcot.measures import Measures, in_groups, midpoints
from paperrun.methods.lcot.outputs import Decoder, as_batch, write_tables
from paperrun.options import Count, Positive, checked
from paperrun.runner.base import Items, Method, Outputs, Scores, Trivial

log = logging.getLogger(__name__)

# A group may be called 7.
GroupName = Annotated[str, BeforeValidator(str)]
_EMBEDDED = ("wrapped", "flat", "chord")
_DEFAULT_CLUSTERS = 4
_FEWEST_PAIRS_TO_RANK = 3
# Below this, two measures are the same but for rounding, and a ratio of their distances means nothing.
_SAME = 1e-6


class CircularDistances(Method):
    """Each step computes some rows of the distance matrix, from their diagonal on, or exact COT for some pairs.

    The matrix has a row for each of the data's measures. Its columns are those, and then a stored run's.
    """

    keeps_its_data = True

    @checked
    def __init__(
        self,
        *,
        distance: Literal["wrapped", "flat", "chord", "cot", "cut", "histogram"],
        p: Annotated[float, Field(ge=1, allow_inf_nan=False)],
        neighbours: Count,
        clusters: Count | None = None,
        exact: bool = False,
        grid: Count = 1024,
        reference: GroupName = "uniform",
        interpolate: tuple[GroupName, GroupName] | None = None,
        smoothing: Positive = 50.0,
        bins: Count = 36,
    ) -> None:
        super().__init__()
        self.distance = distance
        self.p = p
        self.exact = exact
        self.grid = grid
        self.bins = bins
        self.reference_name = reference
        self.neighbours = neighbours
        self.clusters = clusters
        self.interpolate = interpolate
        self.smoothing = smoothing

    def build(self, data: AngleData) -> None:
        self.data = data
        self.measures = [*data.measures, *data.stored]
        if len(self.measures) < 2:
            raise InputError("The data is too small: distances need 2 measures, and 1 is in use.")
        if self.run_state.config.get("from_run") and not data.is_restored:
            log.warning("The run in from_run kept no groups, so none are compared with. Run it again to keep them.")
        self.labels = np.array([measure.label for measure in self.measures])
        self.count = len(data.measures)
        self.reference = self._reference()
        self.ends = self.interpolate and [self._row("method.interpolate", name) for name in self.interpolate]

    def _row(self, key: str, name: str) -> int:
        names = [measure.name for measure in self.measures]
        if name not in names:
            raise InputError(f"{key}: there is no group {name!r}. {suggest(name, names[:50])}")
        # The stored group, if a new one has its name.
        return len(names) - 1 - names[::-1].index(name)

    def _samples(self, device: torch.device | str, measures: list[Measure] | None = None) -> list[list[Tensor]]:
        measures = measures or self.measures
        return [[sent(getattr(m, part), torch.device(device)) for m in measures] for part in ("angles", "weights")]

    def _reference(self) -> Measures | None:
        if self.reference_name == "uniform":
            # Only p = 2 has a closed form; otherwise a fine grid stands in for the uniform measure.
            return None if self.p == 2 else Measures.of([midpoints(self.grid, torch.empty(0))])
        if self.reference_name == "barycenter":
            return Measures.of([barycenter(embed(*self._samples("cpu", self.data.stored), grid=self.grid))])
        return as_batch([self.measures[self._row("method.reference", self.reference_name)]])

    @cached_property
    def embeddings(self) -> Tensor:
        """(K, grid). Every row of the matrix needs all of them, so each process embeds all, once."""
        reference = self.reference and self.reference.to(self.device)
        return embed(*self._samples(self.device), grid=self.grid, reference=reference, p=self.p)

    @cached_property
    def features(self) -> Tensor | None:
        """Vectors to learn on, where the distance has any."""
        if self.distance == "histogram":
            histograms = torch.empty(len(self.labels), self.bins, dtype=torch.float64, device=self.device)
            for positions, group in in_groups(*self._samples(self.device)):
                histograms[positions] = group.histograms(self.bins)
            return histograms
        if self.distance not in _EMBEDDED:
            return None
        return (distances.chord_features if self.distance == "chord" else distances.flat_features)(self.embeddings)

    @cached_property
    def _all(self) -> Measures:
        return Measures.of(*self._samples(self.device))

    @cached_property
    def _steps(self) -> distances.Steps:
        return distances.steps(self._all, self.reference, self.p)

    def _block(self, rows: slice) -> Tensor:
        """From `rows` to every measure from the first of them on."""
        later = slice(rows.start, None)
        if self.distance == "wrapped" and self.exact:
            ours, theirs = (distances.Steps(*(part[chosen] for part in self._steps)) for chosen in (rows, later))
            return distances.exact_distances(ours, theirs, p=self.p)
        if self.distance == "wrapped":
            return distances.wrapped_distances(self.embeddings[rows], self.embeddings[later], p=self.p)
        if self.features is not None:
            return torch.cdist(self.features[rows], self.features[later])
        solve = transport.circular_ot if self.distance == "cot" else transport.cut_ot
        return torch.stack(
            [solve(self._all[row : row + 1], self._all[later], self.p) for row in range(rows.start, rows.stop)]
        )

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        if batch["set"] == "pairs":
            first, second = (as_batch([self.data.measures[row] for row in side]) for side in batch["pair"].T.tolist())
            return {"pair": batch["pair"], "cot": transport.circular_ot(first, second, self.p)}
        first_row = int(batch["rows"][0])
        block = self._block(slice(first_row, first_row + len(batch["rows"]))).float().cpu()
        return {"to_later": [block[k, k + 1 :].clone() for k in range(len(block))]}

    predict_step = test_step

    def _matrix(self, items: Items) -> NDArray[np.float32]:
        matrix = np.zeros((self.count, len(self.measures)), dtype=np.float32)
        for row, to_later in enumerate(items["measures"]["to_later"]):
            matrix[row, row + 1 :] = to_later.numpy()
            matrix[row + 1 :, row] = matrix[row, row + 1 : self.count]
        return matrix

    @cached_property
    def _cluster_of(self) -> NDArray | None:
        if self.features is None:
            return None
        classes = len(set(self.labels) - {""})
        count = self.clusters or (classes if classes > 1 else _DEFAULT_CLUSTERS)
        return learning.k_means(self.features[: self.count].float().cpu().numpy(), count, self.seed)

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        matrix = self._matrix(items)
        scores = Scores(notes={"distances": "not squared", "p": self.p})
        ours = matrix[tuple(items["pairs"]["pair"].T.numpy())]
        exact = items["pairs"]["cot"].numpy()
        if len(ours) < _FEWEST_PAIRS_TO_RANK:
            scores.left_out["spearman_cot"] = f"A rank correlation needs {_FEWEST_PAIRS_TO_RANK} pairs of groups."
        elif np.ptp(ours) > 0 and np.ptp(exact) > 0:
            scores.metrics["spearman_cot"] = stats.spearmanr(ours, exact).statistic
        apart = exact > _SAME
        if apart.any():
            ratios = np.quantile(ours[apart] / exact[apart], [0, 0.5, 0.95, 1])
            scores.metrics |= {
                f"ratio_{name}": r for name, r in zip(("min", "median", "p95", "max"), ratios, strict=True)
            }

        folds, is_taught, is_scored = self.data.folds, self.data.is_taught, self.data.is_scored
        if self.data.stored:
            is_stored = np.arange(len(self.measures)) >= self.count
            folds, is_taught = is_stored.astype(int), is_stored & (self.labels != "")
            is_scored = np.pad(is_scored, (0, len(self.data.stored)))
        known = is_taught | is_scored
        labels = self.labels[is_scored]
        if len(set(self.labels[known])) > 1 and len(set(folds[known])) > 1:
            rows = is_scored[: self.count]
            votes = learning.vote(learning.nearest(matrix, self.neighbours, folds, is_taught), self.labels)
            scores.per_item["knn_accuracy"] = (np.array(votes)[rows] == labels).tolist()
            scores.trivial = Trivial.majority_accuracy(labels, self.labels[is_taught], "knn_accuracy")
            if self.features is not None and self._cluster_of is not None:
                features = self.features.cpu().numpy()[known]
                predicted = learning.linear_predictions(features, self.labels[known], folds[known])
                scores.per_item["linear_accuracy"] = (predicted[is_scored[known]] == labels).tolist()
                if len(set(labels)) > 1:
                    scores.metrics["cluster_ari"] = adjusted_rand_score(labels, self._cluster_of[rows])
                else:
                    scores.left_out["cluster_ari"] = "The scored groups are all of one class."
        return scores

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        matrix = self._matrix(items)
        write_tables(self.measures, matrix, self._cluster_of, self.neighbours, outputs)
        if "pairs" in items:
            ours = matrix[tuple(items["pairs"]["pair"].T.numpy())]
            name = "LCOT" if self.distance == "wrapped" else self.distance
            figures.save_fidelity(items["pairs"]["cot"].numpy(), ours, name, outputs.figures / "fidelity.png")
        if self.distance in _EMBEDDED:
            np.save(outputs.artifacts / "embeddings.npy", self.embeddings[: self.count].float().cpu().numpy())
        if self.distance == "wrapped" and self._cluster_of is not None:
            decoder = Decoder(self.measures, self.embeddings.cpu(), self.reference, self.smoothing)
            decoder.write_barycenters(outputs)
            # Not the farthest, which is usually opposite, so that mass goes round both ways.
            first, second = self.ends or (0, int(np.argsort(matrix[0], kind="stable")[2 * len(self.measures) // 3]))
            decoder.draw_interpolation(first, second, outputs)
            decoder.draw_components(outputs)
            decoder.draw_clusters(self._cluster_of, outputs)
