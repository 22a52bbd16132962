"""Answers as a spreadsheet, and traces as JSON Lines and as a page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.ticker import MaxNLocator

from paperrun.common.files import write_json_lines, write_text
from paperrun.common.plotting import panels
from paperrun.methods.chain_of_table.operations import OPERATIONS
from paperrun.methods.chain_of_table.scoring import is_right
from paperrun.methods.chain_of_table.solving import Question
from paperrun.runner.base import Outputs

_ROWS_ON_PAGE = 100


def _chains(path: Path, traces: Sequence[dict[str, Any]]) -> None:
    lengths = Counter(sum(bool(step["table"]) for step in trace["steps"]) for trace in traces)
    used = Counter((step["operation"], bool(step["table"])) for trace in traces for step in trace["steps"])
    with panels(path, 2) as (left, right):
        left.bar(list(lengths), list(lengths.values()))
        left.set(xlabel="operations in the chain", ylabel="questions", xticks=range(max(5, *lengths) + 1))
        applied = [used[name, True] for name in OPERATIONS]
        right.barh(OPERATIONS, applied, label="applied")
        right.barh(OPERATIONS, [used[name, False] for name in OPERATIONS], left=applied, label="refused")
        right.invert_yaxis()
        right.set(xlabel="steps")
        right.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
        for side in (left.yaxis, right.xaxis):
            side.set_major_locator(MaxNLocator(5, integer=True))


def write_traces(questions: Sequence[Question], traces: Sequence[dict[str, Any]], outputs: Outputs) -> None:
    items: list[dict[str, Any]] = [
        {
            "id": question.id,
            "question": question.text,
            "expected": question.answers,
            "is_right": is_right(question, trace["answer"]),
            "table": asdict(question.table),
        }
        | trace
        for question, trace in zip(questions, traces, strict=True)
    ]
    rows = (
        [item["id"], item["question"], item["answer"], " | ".join(item["expected"]), item["is_right"], item["error"]]
        for item in items
    )
    outputs.write_table("answers", ["id", "question", "answer", "expected", "is_right", "error"], rows)
    write_json_lines(outputs.artifacts / "traces.jsonl", items)
    template = resources.files(__package__).joinpath("traces.html.j2").read_text(encoding="utf-8")
    page = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(template)
    write_text(outputs.artifacts / "traces.html", page.render(items=items, most=_ROWS_ON_PAGE))
    if any(trace["steps"] for trace in traces):
        _chains(outputs.figures / "chains.png", traces)
