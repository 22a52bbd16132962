"""report.tex: the comparison as one booktabs tabular, in which users' text stays text."""

import itertools
import textwrap
from collections.abc import Iterable

from paperrun.report.rendering.comparison import Comparison, Entry

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi "
    "omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
# pdflatex stops at these in text.
_SYMBOLS = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ≤≥≈∞", f"{_GREEK} leq geq approx infty".split(), strict=True))
_WORDS = {
    **{char: f"$\\{name}$" for char, name in _SYMBOLS.items()},
    "−": "$-$",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_ARROWS = {"min": r" $\downarrow$", "max": r" $\uparrow$", None: ""}
_LEADS = {
    "clear": (r"\textbf", "Bold: better than each other row, by a paired 95% interval."),
    "best": (r"\underline", "Underlined: the best mean, without a clear lead."),
}
_NARROWEST_NOTE = 36


def latex_text(text: str) -> str:
    printable = (char if char.isprintable() else " " for char in text)
    return "".join(_WORDS.get(char, f"\\{char}" if char in "&%$#_{}" else char) for char in printable)


def _cell(entry: Entry | None) -> str:
    if entry is None:
        return "--"
    mean = entry.mean.replace("-", "$-$")
    mean = f"{_LEADS[entry.lead][0]}{{{mean}}}" if entry.lead else mean
    return mean if entry.spread is None else rf"{mean} {{\scriptsize $\pm$ {entry.spread}}}"


def _header(comparison: Comparison, references: dict[str, str]) -> list[str]:
    above, rules, start = [""], [], 2
    for data, columns in itertools.groupby(comparison.columns, lambda column: column.data):
        count = len(list(columns))
        above.append(rf"\multicolumn{{{count}}}{{c}}{{{latex_text(comparison.data_label(data))}{references[data]}}}")
        rules.append(rf"\cmidrule(lr){{{start}-{start + count - 1}}}")
        start += count
    metrics = [latex_text(comparison.heading(column)) + _ARROWS[column.direction] for column in comparison.columns]
    return [" & ".join(above) + r" \\", " ".join(rules), " & ".join(["Method", *metrics]) + r" \\"]


def _width(comparison: Comparison) -> int:
    """In characters of the notes' small type. A longer line of them would stretch the last column."""
    width = max(map(len, ["Method", *map(comparison.row_label, comparison.rows)]))
    for position, column in enumerate(comparison.columns):
        entries = filter(None, (row[position] for row in comparison.rows.values()))
        cells = [len(entry.mean) + len(entry.spread or "") + 2 * bool(entry.spread) for entry in entries]
        width += 3 + max(len(comparison.heading(column)) + 2, *cells)
    return max(_NARROWEST_NOTE, round(1.15 * width))


def latex(comparison: Comparison) -> str:
    entries, count = comparison.entries, len(comparison.columns)
    marks = list(dict.fromkeys(mark for entry in entries for mark in entry.group.marks))
    everywhere = [mark for mark in marks if all(mark in entry.group.marks for entry in entries)]
    numbered = [mark for mark in marks if mark not in everywhere]

    def superscript(marks: Iterable[str]) -> str:
        numbers = [str(numbered.index(mark) + 1) for mark in marks if mark in numbered]
        return f"$^{{({','.join(numbers)})}}$" if numbers else ""

    # What holds for every row on a data set goes after that set's name.
    of_data = {
        data: [mark for mark in marks if all(mark in group.marks for group in groups)]
        for data, groups in comparison.report.by_data.items()
    }
    headings = {data: superscript(own) for data, own in of_data.items()}

    def references(entry: Entry | None) -> str:
        return superscript(mark for mark in entry.group.marks if mark not in of_data[entry.group.data]) if entry else ""

    lines = [r"% Needs \usepackage{booktabs}. `paperrun report --help` shows how to choose metrics, labels and digits."]
    lines += [
        f"% {latex_text(f'{name}: {choice.chosen}, chosen by {choice.metric}')}"
        for name, choice in comparison.report.choices.items()
        if choice.chosen
    ]
    lines += [rf"\begin{{tabular}}{{l{'c' * count}}}", r"\toprule", *_header(comparison, headings), r"\midrule"]
    for row, own in comparison.rows.items():
        # After the name where they hold for the whole row, and else after the first number of each data set.
        shared = {references(entry) for entry in own if entry}
        label = latex_text(comparison.row_label(row)) + (next(iter(shared)) if len(shared) == 1 else "")
        cells = [
            _cell(entry) + (references(entry) if len(shared) > 1 and column in comparison.leading_columns else "")
            for entry, column in zip(own, comparison.columns, strict=True)
        ]
        lines.append(" & ".join([label, *cells]) + r" \\")
    lines.append(r"\bottomrule")

    legend = [comparison.seeds(), *(text for lead, (_, text) in _LEADS.items() if any(e.lead == lead for e in entries))]
    legend += ["Settings were chosen on validation data."] if comparison.report.choices else []
    legend += [f"All: {'; '.join(mark.rstrip('.') for mark in everywhere)}."] if everywhere else []
    for note in (" ".join(legend), *(f"({position}) {mark}" for position, mark in enumerate(numbered, 1))):
        for line in textwrap.wrap(note, _width(comparison)):
            lines.append(rf"\multicolumn{{{count + 1}}}{{l}}{{\footnotesize {latex_text(line)}}} \\[-2pt]")
    return "\n".join([*lines, r"\end{tabular}", ""])
