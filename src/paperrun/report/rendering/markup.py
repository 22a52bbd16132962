"""Markdown and LaTeX, in which users' text stays text."""

import re

from paperrun.report.findings.analysis import Report
from paperrun.report.rendering.tables import Table, all_tables, number

_LATEX_WORDS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\n": " ",
    "\r": " ",
}
_LATEX_ARROWS = {"min": r" $\downarrow$", "max": r" $\uparrow$", None: ""}


def markdown_text(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # Brackets make a link only before a parenthesis, and an underscore inside a word is no emphasis.
    text = re.sub(r"[\\`*|~$]|(?<=\])\(|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return re.sub(r"[\r\n]+", "<br>", text)


def markdown_table(table: Table) -> str:
    lines = [[markdown_text(cell) for cell in row] for row in (table.header, *table.rows)]
    lines.insert(1, ["---"] * len(table.header))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def markdown(report: Report) -> str:
    parts = ["# Report"]
    for table in all_tables(report):
        parts += [f"## {table.title}", markdown_table(table), *filter(None, [table.note])]
    return "\n\n".join(parts) + "\n"


def latex_text(text: str) -> str:
    return "".join(_LATEX_WORDS.get(char, f"\\{char}" if char in "&%$#_{}" else char) for char in text)


def latex(report: Report) -> str:
    """A booktabs table of mean ± standard deviation. Bold marks a group that beats every other one."""
    metrics = report.headline_metrics
    header = [latex_text(metric.removeprefix("test/")) + _LATEX_ARROWS[report.directions[metric]] for metric in metrics]
    marks = list(dict.fromkeys(mark for group in report.groups for mark in group.marks))
    wins = [(id(d.winner), d.metric) for d in report.differences]
    lines = [r"% Needs \usepackage{booktabs}.", rf"\begin{{tabular}}{{l{'r' * (len(metrics) + 1)}}}", r"\toprule"]
    lines += [" & ".join(["", "$n$", *header]) + r" \\", r"\midrule"]
    for group in report.groups:
        cells = []
        for metric in metrics:
            summary = report.summary(group, metric)
            cell = "--" if summary is None else number(summary.interval.estimate).replace("-", "$-$")
            if len(report.groups) > 1 and wins.count((id(group), metric)) == len(report.groups) - 1:
                cell = rf"\textbf{{{cell}}}"
            cells.append(cell if summary is None or summary.std is None else rf"{cell} $\pm$ {summary.std:.2g}")
        notes = ",".join(str(marks.index(mark) + 1) for mark in group.marks)
        label = latex_text(group.label) + (f"$^{{{notes}}}$" if notes else "")
        lines.append(" & ".join([label, str(len(group.runs)), *cells]) + r" \\")
    lines.append(r"\bottomrule")
    for position, mark in enumerate(marks, 1):
        lines.append(
            rf"\multicolumn{{{len(metrics) + 2}}}{{p{{0.9\linewidth}}}}"
            rf"{{\footnotesize $^{position}$ {latex_text(mark)}}} \\"
        )
    return "\n".join([*lines, r"\end{tabular}", ""])
