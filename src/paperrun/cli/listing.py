"""`paperrun list`: what is on offer, read from the config files and the stored results alone."""

import glob
import json
import re
import textwrap
from collections.abc import Sequence
from typing import Any

from paperrun.configs.catalog import RECIPE, Catalog
from paperrun.store.identity import flatten
from paperrun.store.results import judged_cells, results_folder, stored_results

_WIDTH = 110
_SHOWN_SECTIONS = ("method.", "data.batch_size", "data.eval_limit", "trainer.max_", "trainer.val_", "monitor")


def show_list(methods: Sequence[str], catalog: Catalog) -> int:
    print("\n".join(method_page(catalog, name) for name in methods) or overview(catalog))
    return 0


def _section(title: str, rows: list[tuple[str, str]]) -> str:
    width = max((len(name) for name, _ in rows), default=0) + 2
    lines = [
        textwrap.fill(
            text or "-",
            _WIDTH,
            initial_indent=f"  {name:<{width}}",
            subsequent_indent=" " * (width + 2),
            break_long_words=False,
            break_on_hyphens=False,
        )
        for name, text in rows
    ]
    return "\n".join([title, *lines, ""]) if rows else ""


def _about(catalog: Catalog, method: str) -> dict[str, Any]:
    return catalog.read("method", method).get("method", {}).get("about", {})


def _baselines(catalog: Catalog, method: str) -> list[str]:
    return [name for name in catalog.names("method") if _about(catalog, name).get("baseline_of") == method]


def _data_rows(catalog: Catalog, names: list[str]) -> list[tuple[str, str]]:
    configs = {name: catalog.read("data", name) for name in names}
    rows = [
        (name, f"[{data.get('kind')}] {data.get('about', {}).get('summary', '')}") for name, data in configs.items()
    ]
    return sorted(rows, key=lambda row: (row[1].partition("]")[0], row[0]))


def _commented_rows(catalog: Catalog, group: str, names: list[str]) -> list[tuple[str, str]]:
    return [(name, catalog.first_comment(group, name)) for name in names]


def overview(catalog: Catalog) -> str:
    methods = []
    for name in catalog.names("method"):
        about = _about(catalog, name)
        if not about.get("baseline_of"):
            baselines = ", ".join(_baselines(catalog, name))
            methods.append((name, about.get("summary", "") + (f" Baselines: {baselines}." if baselines else "")))
    sections = [_section("method=", methods), _section("data=", _data_rows(catalog, catalog.names("data")))]
    for group in ("experiment", *RECIPE, "hardware", "logger"):
        sections.append(_section(f"{group}=", _commented_rows(catalog, group, catalog.names(group))))
    return "\n".join([*filter(None, sections), "`paperrun list METHOD` shows a method's options."])


def _value(value: Any) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    if not value.startswith("${"):
        return value
    # A long interpolation is folded over several lines.
    value = re.sub(r"(?<=[,:{])\s+|\s+(?=[,}])", "", value)
    return _in_words(value)


def _in_words(text: str) -> str:
    """${by_scale:a,b,c} as "a | b | c", and ${pick:${key},{x:a},b} as "a if key=x, else b"."""
    call = re.fullmatch(r"\$\{(by_scale|pick):(.*)\}", text)
    if call is None:
        return text

    def inner(argument: str) -> str:
        return f"({_in_words(argument)})" if argument.startswith(("${by_scale:", "${pick:")) else argument

    if call[1] == "by_scale":
        return " | ".join(map(inner, _arguments(call[2])))
    key, cases, otherwise = _arguments(call[2])
    pairs = (case.partition(":") for case in _arguments(cases[1:-1]))
    chosen = [f"{inner(value)} if {key.strip('${.}')}={name}" for name, _, value in pairs]
    return f"{', '.join(chosen)}, else {inner(otherwise)}"


def _arguments(text: str) -> list[str]:
    """Cut at the commas that are inside no brackets."""
    arguments, depth = [""], 0
    for character in text:
        depth += (character in "[{") - (character in "]}")
        if character == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += character
    return arguments


def _result_rows(paper: str) -> list[tuple[str, str]]:
    rows = []
    for experiment, results in stored_results(results_folder(), glob.escape(paper)).items():
        rows += [
            (cell["name"], f"{cell['verdict']}: {cell['mean']:.4g}, published {cell['published']:g}")
            for cell in judged_cells(results)
        ]
        rows += [(experiment, f"{first['verdict']}: {first['text']}") for first in results.get("statements", [])[:1]]
    return rows


def method_page(catalog: Catalog, name: str) -> str:
    catalog.require("method", name)
    config, about = catalog.read("method", name), _about(catalog, name)
    paper = about.get("baseline_of") or name
    comments = catalog.option_comments("method", name)
    options = [
        (key, "   ".join(filter(None, [_value(value), comments.get(key.rpartition(".")[2])])))
        for key, value in flatten(config).items()
        if key.startswith(_SHOWN_SECTIONS) and not key.startswith(("method.about.", "method.name", "method._"))
    ]
    facts = [
        ("paper", about.get("paper", "")),
        ("default data", catalog.default_data(name) or ""),
        *([("paper's data", ", ".join(about["published"]["data"]))] if about.get("published") else []),
        ("processes", {"none": "one"}.get(about.get("parallel", ""), f"share out {about.get('parallel')}")),
        *([("extras", ", ".join(about["extras"]))] if about.get("extras") else []),
        *((f"no {feature}", reason) for feature, reason in about.get("unsupported", {}).items()),
    ]
    experiments = [found for found in catalog.names("experiment") if found.startswith(f"{paper}/")]
    sections = [
        _section(f"{name}: {about.get('summary', '')}", facts),
        _section("Options (a | b | c: at scale=smoke | quick | paper)", options),
        _section(
            "Baselines", [(other, _about(catalog, other).get("summary", "")) for other in _baselines(catalog, name)]
        ),
        *(_section(f"{part}=", _commented_rows(catalog, part, catalog.names(part))) for part in catalog.parts_of(name)),
        _section("Data", _data_rows(catalog, catalog.data_of_kinds(about.get("kinds", [])))),
        _section("Results", _result_rows(paper)),
        _section("Experiments", _commented_rows(catalog, "experiment", experiments)),
    ]
    return "\n".join(filter(None, sections))
