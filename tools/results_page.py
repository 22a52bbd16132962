"""Writes docs/results.md and the README's verdicts from the stored results: python -m tools.results_page"""

import re
from pathlib import Path
from typing import Any

from paperrun.common.files import write_text
from paperrun.report.findings.statistics import Interval
from paperrun.report.rendering.markup import markdown_table
from paperrun.report.rendering.tables import ARROWS, CELL_COLUMNS, Table, bounds, cell_cells, number
from paperrun.store.results import judged_cells, results_folder, stored_results, tally

Results = dict[str, dict[str, Any]]

_INTRODUCTION = """# Results

`make docs` writes this page from the files in `results/`, which `make tables` and `make claims` renew.
[Claims](claims.md) explains the rules. Another processor or commit can round differently, which can move a training run
as far as another seed does."""
_TABLES = """## Beside the published figures

At `scale=paper`. `paperrun experiment=PAPER/table study.only=CELL` repeats a cell.
Its file has the commit and hardware."""
_CLAIMS = """## Claims

A verdict speaks of the setting given with it, which is far smaller than the paper's."""


def _anchor(experiment: str) -> str:
    return f"#{experiment.replace('/', '')}"


def _interval(statement: dict[str, Any]) -> str:
    return bounds(Interval(statement["estimate"], statement["low"], statement["high"]))


def _table_section(experiment: str, results: dict[str, Any]) -> list[str]:
    cells = judged_cells(results)
    sources = "; ".join(dict.fromkeys(cell["source"] for cell in cells))
    summary = f"{len(cells)} of {len(results['cells'])} cells have been run. Published figures: {sources}."
    return [f"### {experiment}", summary, markdown_table(Table("", CELL_COLUMNS, list(map(cell_cells, cells))))]


def _overview(claims: Results) -> str:
    header = ["study", "its first statement", "verdict", "estimate and interval", "the other statements", "data"]
    rows = []
    for results in claims.values():
        first, *others = results["statements"]
        data = dict.fromkeys(re.sub(r" \(.*?\)", "", results["setting"]["data"]).split("; "))
        estimate = f"{number(first['estimate'])} {_interval(first)}".strip()
        rows.append(["STUDY", first["text"], first["verdict"], estimate, tally(others), "; ".join(data)])
    # The table escapes its cells, so the links go in afterwards.
    links = (f"| [{name}]({_anchor(name)}) |" for name in claims)
    return re.sub(r"(?m)^\| STUDY \|", lambda _: next(links), markdown_table(Table("", header, rows)))


def _means(results: dict[str, Any]) -> Table:
    """Arms or metrics go across, whichever are fewer."""

    def shown(summary: dict[str, Any] | None) -> str:
        if summary is None:
            return ""
        return number(summary["mean"]) + ("" if summary["std"] is None else f" ± {summary['std']:.2g}")

    arms = results["arms"]
    rows = [["mean ± sd over seeds", *arms]]
    for metric, direction in results["better"].items():
        rows.append([metric + ARROWS[direction], *(shown(arm.get(metric)) for arm in arms.values())])
    header, *rows = rows if len(rows[0]) <= len(rows) else [list(column) for column in zip(*rows, strict=True)]
    return Table("", header, rows)


def _claim_section(experiment: str, results: dict[str, Any]) -> list[str]:
    statements = []
    for entry in results["statements"]:
        rule = f"{entry['rule']}. {entry['reason'] or ''}".strip()
        statements.append([entry["text"], entry["verdict"], number(entry["estimate"]), _interval(entry), rule])
    setting = {
        "command": results["command"],
        **results["setting"],
        **{key: results[key] for key in ("commit", "hardware")},
    }
    shown = (
        Table("", ["statement", "verdict", "estimate", "interval", "rule"], statements),
        _means(results),
        Table("", ["setting", ""], list(map(list, setting.items()))),
    )
    return [f"### {experiment}", *(markdown_table(table) for table in shown if table.rows)]


def results_page(stored: Results) -> str:
    claims = {name: results for name, results in stored.items() if "statements" in results}
    parts = [_INTRODUCTION]
    if tables := {name: results for name, results in stored.items() if judged_cells(results)}:
        parts += [_TABLES, *(part for entry in tables.items() for part in _table_section(*entry))]
    parts += [_CLAIMS, _overview({name: results for name, results in claims.items() if results["statements"]})]
    parts += [part for entry in claims.items() for part in _claim_section(*entry)]
    return "\n\n".join(parts) + "\n"


def with_verdicts(readme: str, stored: Results) -> str:
    """The README, with the cells that follow each paper's command filled in."""

    def row(found: re.Match[str]) -> str:
        claim, table = f"{found[1]}/claim", f"{found[1]}/table"
        verdict = f"[{stored[claim]['statements'][0]['verdict']}](docs/results.md{_anchor(claim)})"
        cells = judged_cells(stored.get(table, {}))
        published = f"[{tally(cells)}](docs/results.md{_anchor(table)})" if cells else ""
        return f"| `method={found[1]}` | {published} | {verdict} |"

    return re.sub(r"(?m)\| `method=(\w+)` \|.*$", row, readme)


if __name__ == "__main__":
    everything, readme = stored_results(results_folder()), Path("README.md")
    write_text(Path("docs/results.md"), results_page(everything))
    write_text(readme, with_verdicts(readme.read_text(encoding="utf-8"), everything))
