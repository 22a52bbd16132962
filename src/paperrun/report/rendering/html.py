"""report.html: one file, with its pictures inside it and no script."""

import base64
from importlib import resources

from jinja2 import Environment

from paperrun.report.rendering import plots
from paperrun.report.rendering.answer import answer
from paperrun.report.rendering.comparison import Comparison
from paperrun.report.rendering.tables import all_tables
from paperrun.store.run import RunDirectory


def _embedded(png: bytes | None) -> str | None:
    return None if png is None else "data:image/png;base64," + base64.b64encode(png).decode()


def html(comparison: Comparison, scores_png: bytes | None) -> str:
    report, galleries = comparison.report, []
    for group in report.groups[: plots.MOST_GROUPS]:
        run = group.runs[0]
        # A link in someone else's run directory could pull any of the reader's files into the page.
        files = [
            f for f in sorted(RunDirectory(run.path).figures.glob("*.png")) if f.resolve().is_relative_to(run.path)
        ]
        pictures = [(file.stem, _embedded(file.read_bytes())) for file in files if file.stem != "curves"]
        if pictures:
            galleries.append((f"{group.label}, seed {run.seed}", pictures))
    source = resources.files(__package__).joinpath("report.html.j2").read_text(encoding="utf-8")
    return (
        Environment(autoescape=True, trim_blocks=True)
        .from_string(source)
        .render(
            answer=answer(comparison),
            scores=_embedded(scores_png),
            tables=all_tables(comparison),
            num_runs=sum(len(group.runs) for group in report.all_groups),
            num_groups=len(report.all_groups),
            most_groups=plots.MOST_GROUPS,
            differences=_embedded(plots.differences_png(report)),
            curves=_embedded(plots.curves_png(report)),
            galleries=galleries,
        )
    )
