"""`paperrun list`: what is on offer, read from the config files and the stored results alone."""

import glob
import json
import re
import textwrap
from collections.abc import Sequence
from typing import Any

from paperrun.common.errors import InputError, suggest
from paperrun.configs.catalog import GROUPS, RECIPE, Catalog
from paperrun.configs.explanations import common_options, options_of
from paperrun.store.results import judged_cells, results_folder, statement_text, stored_results

_WIDTH = 110
_OPTIONS = "Options (a | b | c: at scale=smoke | quick | paper)"
_COMMON = "options"


def show_list(words: Sequence[str], catalog: Catalog) -> int:
    print("\n".join(page for word in words for page in pages(word, catalog)) or overview(catalog))
    return 0


def pages(word: str, catalog: Catalog) -> list[str]:
    """For `emo`, `method=emo`, a whole group such as `data`, or `options`. A bare name may be in several groups."""
    group, equals, name = word.partition("=")
    if word == _COMMON:
        return [_section(_OPTIONS, _option_rows(common_options(catalog)))]
    if equals and not (group in GROUPS or catalog.is_part(group)):
        raise InputError(f"{group} is not a config group. {suggest(group, GROUPS)}")
    if not name and (group in GROUPS or catalog.is_part(group)):
        return [_choices(catalog, group)]
    if equals:
        catalog.require(group, name)
        return [_page(catalog, group, name)]
    if found := [_page(catalog, one, word) for one in GROUPS if word in catalog.names(one)]:
        return found
    names = {*GROUPS, _COMMON, *(known for one in ("method", "data", "experiment") for known in catalog.names(one))}
    hint = suggest(word, names)
    raise InputError(f"There is no config {word!r}. {hint if hint.endswith('?') else '`paperrun list` has them all.'}")


def _page(catalog: Catalog, group: str, name: str) -> str:
    if own := {"method": method_page, "data": _data_page, "experiment": _experiment_page}.get(group):
        return own(catalog, name)
    options = _section(_OPTIONS, _option_rows(options_of(catalog, group, name)))
    return "\n".join(filter(None, [f"{group}={name}: {catalog.first_comment(group, name)}\n", options]))


def _option_rows(options: dict[str, tuple[object, str]]) -> list[tuple[str, str]]:
    return [
        (key, "   # ".join(filter(None, ["(required)" if value == "???" else _value(value), explanation])))
        for key, (value, explanation) in options.items()
    ]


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


def _choices(catalog: Catalog, group: str) -> str:
    names = catalog.names(group)
    if group != "method":
        rows = _data_rows(catalog, names) if group == "data" else _commented_rows(catalog, group, names)
        return _section(f"{group}=", rows)
    methods = []
    for name in names:
        about = _about(catalog, name)
        if not about.get("baseline_of"):
            baselines = ", ".join(_baselines(catalog, name))
            methods.append((name, about.get("summary", "") + (f" Baselines: {baselines}." if baselines else "")))
    return _section("method=", methods)


def overview(catalog: Catalog) -> str:
    sections = [_choices(catalog, group) for group in ("method", "data", "experiment", *RECIPE, "hardware", "logger")]
    closing = "`paperrun list NAME` explains any of these, and `paperrun list options` what every run takes."
    return "\n".join([*filter(None, sections), closing])


def _value(value: Any) -> str:
    if not isinstance(value, str) or not value:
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


def _result_rows(paper: str, only: str | None = None) -> list[tuple[str, str]]:
    rows = []
    for experiment, results in stored_results(results_folder(), glob.escape(paper)).items():
        if only not in (None, experiment):
            continue
        for cell in judged_cells(results):
            figures = f"{cell['verdict']}: {cell['mean']:.4g}, published {cell['published']:g}"
            rows.append((cell["name"], "; ".join([figures, *(note.rstrip(".") for note in cell["notes"])])))
        rows += [
            (experiment, f"{first['verdict']}: {statement_text(first)}") for first in results.get("statements", [])[:1]
        ]
    return rows


def method_page(catalog: Catalog, name: str) -> str:
    catalog.require("method", name)
    about = _about(catalog, name)
    paper = about.get("baseline_of") or name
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
        _section(_OPTIONS, _option_rows(options_of(catalog, "method", name))),
        _section(
            "Baselines", [(other, _about(catalog, other).get("summary", "")) for other in _baselines(catalog, name)]
        ),
        *(_section(f"{part}=", _commented_rows(catalog, part, catalog.names(part))) for part in catalog.parts_of(name)),
        _section("Data", _data_rows(catalog, catalog.data_of_kinds(about.get("kinds", [])))),
        _section("Results", _result_rows(paper)),
        _section("Experiments", _commented_rows(catalog, "experiment", experiments)),
    ]
    return "\n".join(filter(None, sections))


def _data_page(catalog: Catalog, name: str) -> str:
    config = catalog.read("data", name)
    about, source = config.get("about", {}), config.get("source") or {}
    methods = [one for one in catalog.names("method") if config.get("kind") in _about(catalog, one).get("kinds", [])]
    addresses = [source.get("hub"), *(part.get("url") for part in source.get("parts", {}).values())]
    facts = [
        ("kind", config.get("kind", "")),
        ("methods", ", ".join(methods)),
        ("credit", about.get("credit", "")),
        ("download", ", ".join(dict.fromkeys(filter(None, addresses)))),
        ("local copy", f"$PAPERRUN_DATA/{source['folder']}" if "folder" in source else ""),
        ("extras", ", ".join(about.get("extras", {}))),
    ]
    sections = [
        _section(f"data={name}: {about.get('summary', '')}", [fact for fact in facts if fact[1]]),
        _section(_OPTIONS, _option_rows(options_of(catalog, "data", name))),
    ]
    return "\n".join(filter(None, sections))


def _experiment_page(catalog: Catalog, name: str) -> str:
    config = catalog.read("experiment", name)
    study = config.get("study") or {}
    seeds = study.get("seeds")
    swept = config.get("hydra", {}).get("sweeper", {}).get("params") or {}
    stated = study.get("statements", [])
    headline = {"text": study.get("headline"), "ours": all(one.get("ours") is True for one in stated)}
    facts = [
        *((key, _value(value)) for key, value in catalog.choices_of(name).items() if value),
        ("headline", statement_text(headline) if headline["text"] else ""),
        ("seeds", _value(seeds) if seeds else ""),
        ("every arm", " ".join(study.get("overrides", []))),
        *((key, _value(values)) for key, values in swept.items()),
        ("jobs", f"paperrun experiment={name} --dry-run"),
    ]
    arms = [(arm, _arm(keys or {}) or f"method={arm}") for arm, keys in study.get("arms", {}).items()]
    cells = [
        (cell, f"{keys.get('published')} in {keys.get('source', table.get('source'))}")
        for table in study.get("tables", [])
        for cell, keys in table["cells"].items()
    ]
    statements = [(f"{number}.", statement_text(one)) for number, one in enumerate(stated, 1)]
    sections = [
        _section(f"experiment={name}: {catalog.first_comment('experiment', name)}", [one for one in facts if one[1]]),
        _section("Arms", arms),
        _section("Statements", statements),
        _section("Published cells (study.only= chooses among them)", cells),
        _section("Results", _result_rows(name.partition("/")[0], name)),
    ]
    return "\n".join(filter(None, sections))


def _arm(keys: dict[str, Any]) -> str:
    grid = f"grid: {json.dumps(keys['grid'])}" if keys.get("grid") else ""
    start = f"from {keys['starts_from']}:" if keys.get("starts_from") else ""
    overrides = keys.get("overrides", [])
    return " ".join(filter(None, [start, *([_value(overrides)] if isinstance(overrides, str) else overrides), grid]))
