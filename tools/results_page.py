"""Updates the page of claim verdicts: python -m tools.results_page PAGE SWEEP_DIR..."""

import re
import shlex
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from paperrun.common.files import write_text
from paperrun.report.build import read_report
from paperrun.report.findings.analysis import Report
from paperrun.report.findings.claims import Decision
from paperrun.report.rendering import tables
from paperrun.report.rendering.markup import markdown_table, markdown_text
from paperrun.store.sweep import Manifest

_INTRODUCTION = """# Results

`make claims` runs every claim and writes this page. A verdict speaks of the setting given here, which is far
smaller than the paper's; [Claims](claims.md) explains the rules. `paperrun experiment=STUDY` repeats a row.
Another kind of processor rounds differently, which can move a training run as far as another seed does."""


def _setting(report: Report, manifest: Manifest) -> tables.Table:
    assert manifest.study is not None
    runs = [run for group in report.groups for run in group.runs]
    # Where the runs were kept is no part of how to repeat them.
    words = [
        word for word in shlex.split(manifest.command) if not word.startswith(("hydra.sweep.dir", "hydra.run.dir"))
    ]
    # Arms that only test the same data count fewer of its parts.
    fullest = {run.data["fingerprint"]: run for run in sorted(runs, key=lambda run: len(run.data["sizes"]))}
    facts = {
        "command": [shlex.join(words)],
        "data": [
            f"{run.result['data']} ({', '.join(f'{n:,} {s}' for s, n in run.data['sizes'].items())})"
            for run in fullest.values()
        ],
        "models": [model for run in runs for model in run.provenance["models"]],
        "training": [
            f"{run.provenance['steps']:,} {'steps' if run.provenance['steps'] > 1 else 'step'}, "
            f"batch {run.config['data']['batch_size']}, scale={run.config['scale']}"
            for run in runs
            if run.provenance["steps"]
        ],
        "seeds": [", ".join(map(str, manifest.study.seeds))],
        "hardware": [tables.describe_hardware(run.provenance["hardware"]) for run in runs],
        "notes": [mark.rstrip(".") for group in report.groups for mark in group.marks],
    }
    rows = [[name, "; ".join(dict.fromkeys(values))] for name, values in facts.items() if values]
    return tables.Table("Setting", ["setting", ""], rows)


def _means(report: Report) -> tables.Table:
    """Arms or metrics go across, whichever are fewer."""
    rows = [["mean ± sd over seeds", *(group.label for group in report.groups)]] + [
        [
            metric + tables.ARROWS[report.directions[metric]],
            *(tables.mean_and_spread(report.summary(g, metric)) for g in report.groups),
        ]
        for metric in report.headline_metrics
    ]
    header, *rows = rows if len(rows[0]) <= len(rows) else [list(column) for column in zip(*rows, strict=True)]
    return tables.Table("Results", header, rows)


def _overview(sections: dict[str, str]) -> str:
    """A row for each study with statements, from the text of its section, which may be older than the others."""
    lines = [
        "| study | its first statement | verdict | estimate and interval | the other statements | data |",
        "| --- " * 6 + "|",
    ]
    for heading, section in sections.items():
        rows = [re.split(r"(?<!\\)\|", line)[1:-1] for line in section.splitlines() if line.startswith("|")]
        rows = [[cell.strip() for cell in row] for row in rows]
        statements = [row for row in rows if len(row) == 5 and row[1] in get_args(Decision)]
        if not statements:
            continue
        (text, verdict, estimate, interval, _), *others = statements
        counts = ", ".join(f"{count} {name}" for name, count in Counter(row[1] for row in others).most_common())
        data = next((re.sub(r" \(.*?\)", "", row[1]) for row in rows if row[0] == "data"), "")
        name = heading.removeprefix("## ")
        link = f"[{name}](#{re.sub(r'[^a-z0-9_-]', '', name.lower())})"
        cells = (
            link,
            text,
            verdict,
            f"{estimate} {interval}".strip(),
            counts,
            "; ".join(dict.fromkeys(data.split("; "))),
        )
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def results_page(sweeps: Sequence[Path], earlier: str = "") -> str:
    """The sections of an `earlier` page stay, unless their study is among `sweeps`: all claims take hours."""
    sections = {
        section.partition("\n")[0]: section.strip() for section in re.split(r"^(?=## )", earlier, flags=re.M)[1:]
    }
    for sweep in sweeps:
        report, manifest = read_report([sweep])
        if manifest is None or manifest.study is None:
            raise SystemExit(f"{sweep} is not the directory of a study.")
        shown = (tables.claim_table(report), _means(report), _setting(report, manifest), tables.left_out_table(report))
        heading = f"## {markdown_text(str(manifest.experiment))}"
        sections[heading] = "\n\n".join([heading, *(markdown_table(table) for table in shown if table.rows)])
    sections = dict(sorted(sections.items()))
    return "\n\n".join([_INTRODUCTION, _overview(sections), *sections.values()]) + "\n"


if __name__ == "__main__":
    page, *directories = map(Path, sys.argv[1:])
    write_text(page, results_page(directories, page.read_text(encoding="utf-8") if page.exists() else ""))
