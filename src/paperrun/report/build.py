"""From directories of runs to the report's files."""

from collections.abc import Sequence
from pathlib import Path

from paperrun.common.errors import InputError
from paperrun.common.files import write_json, write_text
from paperrun.report.findings.analysis import Report
from paperrun.report.findings.claims import judge
from paperrun.report.findings.runs import find_runs
from paperrun.report.rendering import markup, tables, terminal
from paperrun.report.rendering.html import html
from paperrun.spreadsheets import write_csv
from paperrun.store.formats import FORMAT
from paperrun.store.sweep import Manifest, is_sweep

_MOST_TERMINAL_ROWS = 60


def read_report(paths: Sequence[Path]) -> tuple[Report, Manifest | None]:
    """With verdicts and the manifest, if `paths` is one sweep."""
    runs = find_runs(paths)
    manifest = Manifest.read(paths[0]) if len(paths) == 1 and is_sweep(paths[0]) else None
    return Report(runs, judge(manifest.study, runs) if manifest and manifest.study else ()), manifest


def build_report(
    paths: Sequence[Path], out: Path | None = None, *, upload: bool | None = False, show_problems: bool = True
) -> Report:
    """Write and show the report. `upload=None` sends it to W&B if the sweep's jobs logged there."""
    report, manifest = read_report(paths)
    if upload and manifest is None:
        raise InputError("--wandb needs exactly one sweep directory, whose runs the dashboard will show.")
    # Several directories have no place in common where a report could not overwrite another.
    out = out or (paths[0] if len(paths) == 1 else Path("outputs/report"))
    write_text(out / "report.md", markup.markdown(report))
    write_text(out / "report.tex", markup.latex(report))
    write_text(out / "report.html", html(report))
    write_csv(out / "summary.csv", tables.SUMMARY_COLUMNS, [list(row.values()) for row in tables.summary_rows(report)])
    written = "report.md, report.tex, summary.csv"
    if manifest and report.verdicts:
        claim = {"format": FORMAT, "experiment": manifest.experiment, "command": manifest.command}
        write_json(out / "claim.json", claim | {"statements": [verdict.as_row() for verdict in report.verdicts]})
        written += ", claim.json"

    shown = [
        tables.results_table(report, report.headline_metrics),
        tables.notes_table(report),
        tables.claim_table(report) if report.verdicts else tables.differences_table(report),
        *([tables.left_out_table(report)] if show_problems else []),
    ]
    for table in shown:
        if table.rows:
            is_cut = len(table.rows) > _MOST_TERMINAL_ROWS
            cut = f" (the first {_MOST_TERMINAL_ROWS} of {len(table.rows)} rows)" if is_cut else ""
            terminal.show_table(table.title + cut, table.header, table.rows[:_MOST_TERMINAL_ROWS])
    print(f"Wrote {out / 'report.html'}, and beside it {written}")

    if manifest and manifest.jobs:
        logger = manifest.jobs[0].config["logger"]
        if upload or (upload is None and logger["name"] == "wandb"):
            from paperrun.report.wandb import summary as wandb_summary

            defaults: dict[str, object] = {"project": "paperrun", "entity": None, "group": None, "tags": []}
            offline = {"offline": not upload and logger.get("offline", False)}
            wandb_summary.upload(report, out, defaults | logger | offline, manifest.id)
    return report
