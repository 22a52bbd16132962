"""What a run leaves besides the model: texts, predictions and figures."""

from typing import Any

from paperrun.common.files import write_json_lines
from paperrun.methods.emo import figures
from paperrun.runner.base import Items, Outputs

_TRACKED_ROWS = 20


def _rows(columns: dict[str, Any], *names: str) -> list[dict[str, Any]]:
    present = [name for name in names if name in columns]
    return [dict(zip(present, row, strict=True)) for row in zip(*(columns[name] for name in present), strict=True)]


def write_results(items: Items, label_words: dict[str, str], outputs: Outputs) -> None:
    if "blocks" in items:
        figures.save_token_scores(items["blocks"], outputs.figures / "token_scores.png")
    texts = items.get("prompts") or items.get("questions") or {}
    if "continuation" in texts:
        write_json_lines(outputs.artifacts / "continuations.jsonl", _rows(texts, "prompt", "continuation"))
    if "samples" in texts:
        rows = _rows(texts, "prompt", "reference", "samples")
        write_json_lines(outputs.artifacts / "samples.jsonl", rows)
        outputs.tables["samples"] = [
            {"prompt": row["prompt"], "reference": row["reference"], "sample": row["samples"][0]}
            for row in rows[:_TRACKED_ROWS]
        ]
        if "sample_features" in texts:
            figures.save_samples(texts, outputs.figures / "samples.png")
    if examples := items.get("examples"):
        rows = _rows(examples, "text", "label", "prediction", "untuned_prediction")
        outputs.write_records("predictions", rows, tracked=_TRACKED_ROWS)
        if "label" in examples:
            figures.save_confusion(examples, label_words, outputs.figures / "confusion.png")
