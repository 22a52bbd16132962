"""From directories of runs to the report's files."""

from collections.abc import Sequence
from pathlib import Path

from paperrun.common.errors import InputError
from paperrun.common.files import staging_folder, write_json, write_text
from paperrun.report.findings.analysis import Report
from paperrun.report.findings.runs import find_runs
from paperrun.report.rendering import markup, paper_plots, tables, terminal
from paperrun.report.rendering.answer import answer
from paperrun.report.rendering.comparison import Comparison, Layout
from paperrun.report.rendering.html import html
from paperrun.report.rendering.latex import latex
from paperrun.spreadsheets import write_csv
from paperrun.store.formats import FORMAT
from paperrun.store.outputs import Ledger
from paperrun.store.sweep import Manifest, is_sweep

_MOST_TERMINAL_ROWS = 60
_PLOTS = "plots"
_ALWAYS_WRITTEN = ("report.html", "report.md", "report.tex", "summary.csv")


def read_report(
    paths: Sequence[Path], *, pool_code: bool = False, chooses: bool = True
) -> tuple[Report, Manifest | None]:
    """With verdicts and the manifest, if `paths` is one sweep. `pool_code` overlooks edits to the methods' code."""
    runs = find_runs(paths)
    for run in runs:
        run.overlooks_code = pool_code
    manifest = Manifest.read(paths[0]) if len(paths) == 1 and is_sweep(paths[0]) else None
    return Report(runs, manifest.study if manifest else None, chooses=chooses), manifest


def _write_files(comparison: Comparison, manifest: Manifest | None, out: Path) -> list[str]:
    """The names written, the page first. Where a user's file has one, ours is called NAME.paperrun.EXT."""
    report, ledger = comparison.report, Ledger(out, "report")
    # A whole report with no ledger is ours but may have been edited, so it is set aside rather than left to mislead.
    is_earlier_report = not ledger.digests and all((out / name).is_file() for name in _ALWAYS_WRITTEN)
    names = []
    with staging_folder(out / "report") as staged:

        def file(name: str) -> Path:
            names.append(name if is_earlier_report or ledger.is_free(name) else name.replace(".", ".paperrun."))
            return staged / names[-1]

        paper_plots.save_plots(comparison, staged / _PLOTS)
        scores = f"{_PLOTS}/{paper_plots.SCORES}.png" if comparison.columns else None
        write_text(file("report.html"), html(comparison, (staged / scores).read_bytes() if scores else None))
        write_text(file("report.md"), markup.markdown(comparison, scores))
        write_text(file("report.tex"), latex(comparison))
        write_csv(
            file("summary.csv"), tables.SUMMARY_COLUMNS, [list(row.values()) for row in tables.summary_rows(report)]
        )
        if manifest and report.verdicts:
            claim = {"format": FORMAT, "experiment": manifest.experiment, "command": manifest.command}
            write_json(file("claim.json"), claim | {"statements": [verdict.as_row() for verdict in report.verdicts]})
        if manifest and report.cells:
            table = {"format": FORMAT, "experiment": manifest.experiment, "command": manifest.command}
            write_json(file("table.json"), table | {"cells": [cell.as_row() for cell in report.cells]})
        ledger.publish(staged)
    return [*names, f"{_PLOTS}/"] if scores else names


def _show(comparison: Comparison, *, with_problems: bool) -> None:
    report = comparison.report
    terminal.show_sentence(answer(comparison))
    metrics = [column.metric for column in comparison.columns]
    shown = [
        *([] if report.cells else [tables.comparison_table(comparison), tables.notes_table(report)]),
        tables.choices_table(report),
        tables.cells_table(report, only_started=True),
        tables.claim_table(report),
        *([] if report.verdicts or report.cells else [tables.differences_table(report, metrics)]),
        *([tables.left_out_table(report)] if with_problems else []),
    ]
    for table in (table.compact() for table in shown if table.rows):
        is_cut = len(table.rows) > _MOST_TERMINAL_ROWS
        cut = f" (the first {_MOST_TERMINAL_ROWS} of {len(table.rows)} rows)" if is_cut else ""
        terminal.show_table(table.title + cut, table.header, table.rows[:_MOST_TERMINAL_ROWS], table.note)


def build_report(
    paths: Sequence[Path],
    out: Path | None = None,
    *,
    upload: bool | None = False,
    show_problems: bool = True,
    pool_code: bool = False,
    chooses: bool = True,
    layout: Layout | None = None,
    writes: bool = True,
) -> Report:
    """Write and show the report. `upload=None` sends it to W&B if the sweep's jobs logged there."""
    report, manifest = read_report(paths, pool_code=pool_code, chooses=chooses)
    comparison = Comparison(report, layout or Layout())
    if upload and manifest is None:
        raise InputError("--wandb needs exactly one sweep directory, whose runs the dashboard will show.")
    # Several directories have no place in common where a report could not overwrite another.
    out = out or (paths[0] if len(paths) == 1 else Path("outputs/report"))
    if not writes:
        _show(comparison, with_problems=show_problems)
        print(f"Nothing was written. The report would go to {out}.")
        return report
    page, *others = _write_files(comparison, manifest, out)
    _show(comparison, with_problems=show_problems)
    print(f"Wrote {out / page}, and beside it {', '.join(others)}")

    if manifest and manifest.jobs:
        # Whoever made the sweep does not choose where this user's report goes.
        logger = manifest.jobs[0].config["logger"] if manifest.is_sealed else {"name": "csv"}
        if upload or (upload is None and logger["name"] == "wandb"):
            from paperrun.report.wandb import summary as wandb_summary

            defaults: dict[str, object] = {"project": None, "entity": None, "group": None, "tags": []}
            offline = {"offline": not upload and logger.get("offline", False)}
            wandb_summary.upload(report, out, defaults | logger | offline, manifest.id)
    return report
