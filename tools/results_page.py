"""Writes the stored results into the docs: python -m tools.results_page

docs/results.md has the published cells and the headline verdicts, and the README repeats one of each for a paper.
A method's page gets a study's details between `<!-- PAPER/STUDY: METRIC... -->` and `<!-- end -->`.
"""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paperrun.common.files import write_text
from paperrun.report.findings.statistics import Interval
from paperrun.report.rendering.markup import markdown_table, markdown_text
from paperrun.report.rendering.tables import (
    ARROWS,
    CELL_COLUMNS,
    Table,
    bounds,
    cell_cells,
    departures_text,
    mean_and_spread,
    number,
)
from paperrun.store.results import judged_cells, results_folder, statement_text, stored_results

Results = dict[str, dict[str, Any]]

_INTRODUCTION = """# Results

`make docs` writes this page from the JSON files in `results/`, which also record each result's command, commit and
hardware. [Claims](claims.md) explains the verdicts. Another processor or commit rounds differently, and that can
change a training run as much as another seed does."""
_TABLES = """## Beside the published figures

These runs use `scale=paper`. A cell is one figure from a paper's table, and `n` is our number of seeds. To repeat a
cell, run `paperrun experiment=PAPER/table study.only=CELL`."""
_CLAIMS = """## Headline claims

Each paper's main statement is tested in a setting that fits a CPU. That setting is far smaller than the paper's, so a
verdict does not judge the paper. The links lead to the setting, the intervals, the other statements and the scores."""


def _table_section(paper: str, results: dict[str, Any]) -> list[str]:
    cells = judged_cells(results)
    sources = "; ".join(dict.fromkeys(cell["source"] for cell in cells))
    metrics = ", ".join(dict.fromkeys(f"`{cell['metric']}`" for cell in cells))
    verdicts = Counter(cell["verdict"] for cell in cells).most_common()
    tally = ", ".join(f"{verdict}: {count}" for verdict, count in verdicts)
    summary = (
        f"We have run {len(cells)} of the {len(results['cells'])} cells ({tally}). The metric is {metrics}, and "
        f"the published figures are from {sources}. See also [the method's page](methods/{paper}.md#results)."
    )
    table = markdown_table(Table("", CELL_COLUMNS, list(map(cell_cells, cells))))
    return [f"### {paper}", summary, table, *filter(None, [markdown_text(departures_text(cells))])]


def _headlines(stored: Results) -> str:
    rows = ["| paper | statement | verdict | data |", "| --- | --- | --- | --- |"]
    for experiment, results in stored.items():
        paper, _, study = experiment.partition("/")
        if study == "claim":
            first = results["statements"][0]
            data = dict.fromkeys(re.sub(r" \(.*?\)", "", results["setting"]["data"]).split("; "))
            cells = map(markdown_text, (first["text"], first["verdict"], ", ".join(data)))
            rows.append(f"| [{paper}](methods/{paper}.md#results) | {' | '.join(cells)} |")
    return "\n".join(rows)


def results_page(stored: Results) -> str:
    tables = {name.partition("/")[0]: results for name, results in stored.items() if judged_cells(results)}
    sections = [part for entry in tables.items() for part in _table_section(*entry)]
    return "\n\n".join([_INTRODUCTION, _TABLES, *sections, _CLAIMS, _headlines(stored)]) + "\n"


def _statements(results: dict[str, Any]) -> Table:
    rows = []
    for entry in results["statements"]:
        interval = bounds(Interval(entry["estimate"], entry["low"], entry["high"]))
        rule = f"{entry['rule']}. {entry['reason'] or ''}".strip()
        rows.append([statement_text(entry), entry["verdict"], number(entry["estimate"]), interval, rule])
    return Table("", ["statement", "verdict", "estimate", "95% interval", "rule"], rows)


def _means(results: dict[str, Any], metrics: Sequence[str]) -> Table:
    header = ["arm", *(metric + ARROWS[results["better"][metric]] for metric in metrics)]
    rows = [
        [name, *(mean_and_spread(arm[key]["mean"], arm[key]["std"]) if key in arm else "" for key in metrics)]
        for name, arm in results["arms"].items()
    ]
    return Table("", header, rows)


def study_details(results: dict[str, Any], metrics: Sequence[str]) -> str:
    setting = results["setting"] | {"measured": f"at commit {results['commit']}, on {results['hardware']}"}
    parts = [
        f"The setting of `{results['command']}`:",
        "\n".join(f"- {name.capitalize()}: {markdown_text(text)}" for name, text in setting.items()),
        markdown_table(_statements(results)),
        "Each arm's mean, with its standard deviation where seeds differ:",
        markdown_table(_means(results, metrics)),
    ]
    return "\n\n".join(parts)


def with_details(page: str, stored: Results) -> str:
    """A method's page, with the studies that it marks filled in."""

    def block(found: re.Match[str]) -> str:
        metrics = [name if "/" in name else f"test/{name}" for name in found["metrics"].split()]
        return f"{found['start']}\n{study_details(stored[found['study']], metrics)}\n\n<!-- end -->"

    return re.sub(r"(?s)(?P<start><!-- (?P<study>\w+/\w+): (?P<metrics>.*?) -->).*?<!-- end -->", block, page)


def with_verdicts(readme: str, stored: Results) -> str:
    """The README, with the columns that follow each paper's command filled in."""

    def row(found: re.Match[str]) -> str:
        paper, published, ours = found[1], "", ""
        if cells := judged_cells(stored.get(f"{paper}/table", {})):
            # By the table's order and never by verdict: the method's own first cell, or else a baseline's.
            cell = next((cell for cell in cells if paper in cell["name"]), cells[0])
            published = f"{cell['published']:g} (`{cell['name']}`, {cell['metric'].partition('/')[2]})"
            ours = f"{number(cell['mean'])}, [{cell['verdict']}](docs/results.md#{paper})"
        verdict = f"[{stored[f'{paper}/claim']['statements'][0]['verdict']}](docs/methods/{paper}.md#results)"
        return f"| `method={paper}` | {published} | {ours} | {verdict} |"

    return re.sub(r"(?m)\| `method=(\w+)` \|.*$", row, readme)


if __name__ == "__main__":
    everything, readme = stored_results(results_folder()), Path("README.md")
    write_text(Path("docs/results.md"), results_page(everything))
    write_text(readme, with_verdicts(readme.read_text(encoding="utf-8"), everything))
    for file in Path("docs/methods").glob("*.md"):
        write_text(file, with_details(file.read_text(encoding="utf-8"), everything))
