"""What a run leaves: the graphs ranked by their anomaly score, and figures."""

import math
from typing import Any

from torch import Tensor

from paperrun.common.files import write_json
from paperrun.data.graphs import GraphData
from paperrun.data.graphs.selection import ANOMALY_CLASSES
from paperrun.methods.rqgnn import figures, spectra
from paperrun.runner.base import Outputs

_MOST_ROWS_UPLOADED = 100


def write_ranking(data: GraphData, items: dict[str, Any], outputs: Outputs) -> None:
    """Sorted by the margin between the logits, which still tells graphs apart where the score rounds to 1."""
    margins, order = items["margin"].double().sort(descending=True, stable=True)
    unknown = data.unknown_labels()
    rows = []
    labels = items["label"][order].tolist() if "label" in items else None
    ranked = zip(items["graph"][order].tolist(), margins.sigmoid().tolist(), strict=True)
    for place, (number, score) in enumerate(ranked):
        row = {"rank": place + 1, "id": data.ids[number], "score": score, "predicted": ANOMALY_CLASSES[score > 0.5]}
        if labels:
            row["label"] = ANOMALY_CLASSES[labels[place]]
        rows.append(row | {"note": f"not seen in training: {' '.join(unknown[number])}" if number in unknown else ""})
    header = list(rows[0])
    outputs.tables["scores"] = rows[:_MOST_ROWS_UPLOADED]
    skipped = [{"id": name, "note": "not a valid SMILES"} for name in data.skipped if data.has_only_items]
    outputs.write_table("scores", header, ([row.get(key, "") for key in header] for row in rows + skipped))


def write_diagnostics(data: GraphData, labels: Tensor, margins: Tensor, outputs: Outputs) -> None:
    note = " (synthetic)" if data.facts.synthetic else ""
    if labels.min() < labels.max() and margins.isfinite().all():
        figures.ranking_curves(outputs.figures / "roc_and_precision_recall.png", labels, margins, note)
    if not data.train_size():
        return
    histograms = spectra.training_histograms(data)
    curves = [spectra.training_curves(data, label) for label in (0, 1)]
    figures.spectral_energy(outputs.figures / "spectral_energy.png", curves, histograms, note)

    def known(value: float) -> float | None:
        return value if math.isfinite(value) else None

    summary = {
        "edges": histograms.edges.tolist(),
        "shares": {
            name: list(map(known, row)) for name, row in zip(ANOMALY_CLASSES, histograms.shares.tolist(), strict=True)
        },
        "distance_between_classes": known(histograms.between),
        "distance_between_halves": dict(zip(ANOMALY_CLASSES, map(known, histograms.within), strict=True)),
    }
    write_json(outputs.artifacts / "quotient_histograms.json", summary)
