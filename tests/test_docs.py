"""The manual's commands, keys and links are real."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from paperrun import Sweep, cli
from paperrun.cli import listing
from paperrun.cli.arguments import VERBS
from paperrun.common.errors import InputError
from paperrun.configs.catalog import GROUPS, Catalog
from paperrun.conformance.runs import result_of
from paperrun.runner.config import derive, preflight
from paperrun.runner.config import overrides as grammar
from paperrun.runner.config.compose import Composer
from paperrun.runner.jobs.planning import Planner
from paperrun.store.identity import flatten
from paperrun.store.results import results_folder, stored_results
from tests.running import ROOT
from tools.results_page import results_page, with_details, with_verdicts
from tools.sources_page import sources_page

PAGES = {
    str(page.relative_to(ROOT)): page.read_text() for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}
EXAMPLE = "docs/adding-a-method.md"
RUN_WHOLE = (EXAMPLE, "docs/tutorial.md")
CATALOG = Catalog()


def commands(text):
    text = text.replace("\\\n", " ")
    fenced = "\n".join(re.findall(r"(?ms)^```\w*\n(.*?)^```", text))
    lines = re.findall(r"(?m)(?:^|\s)(?:paperrun|run\.py) (.*)", fenced) + re.findall(r"`paperrun ([^`]*=[^`]*)`", text)
    return [cli.parser().parse_intermixed_args(shlex.split(line, comments=True)) for line in lines]


def single_runs(words, sweeping):
    """The first and the last job of a sweep."""
    texts = [grammar.normalize(word, CATALOG.roles, sweeping=sweeping) for word in words]
    parsed = {text: grammar.parse(text) for text in texts}
    for end in (0, -1)[: 1 + sweeping]:
        overrides = []
        for text, override in parsed.items():
            if override.is_sweep_override():
                assert sweeping, text
                values = (
                    [override.value().start, override.value().end]
                    if override.is_interval_sweep()
                    else list(override.sweep_string_iterator())
                )
                text = f"{text.partition('=')[0]}={values[end]}"
            overrides.append(text)
        yield overrides


@pytest.mark.slow
@pytest.mark.parametrize("page", [name for name in PAGES if name not in RUN_WHOLE and commands(PAGES[name])])
def test_commands_compose(page):
    planner = Planner(Composer(CATALOG))
    # A stored run is taken to be one that the page has started, or else its method's default.
    method = Path(page).stem if "methods" in page else "emo"
    started = [planner.run_config([f"method={method}"])]
    for command in commands(PAGES[page]):
        verb, *names = command.words
        if verb == "fetch" and any(name.startswith(("method=", "experiment=")) for name in names):
            assert planner.study(names) or planner.run_config(names)
            continue
        if verb in VERBS:
            names = [name for name in names if "=" not in name and name.islower()]
            assert verb != "list" or all(listing.pages(name, CATALOG) for name in names)
            assert verb != "fetch" or all(name in CATALOG.names("data") or "/" in name for name in names), names
            continue
        for overrides in single_runs(command.words, command.multirun):
            if grammar.value_of(overrides, "experiment") == "PAPER/table" or "<" in str(overrides):
                continue
            if planner.study(overrides):
                continue
            if not (grammar.value_of(overrides, "from_run") or grammar.value_of(overrides, "resume")):
                planner.composer.hydra_config(overrides)
                started.append(planner.run_config(overrides))
                preflight.check(started[-1], here=False)
                continue
            errors = []
            for stored in reversed(started):
                try:
                    preflight.check(planner.checked(derive.continued(stored, overrides, planner.composer)), here=False)
                    break
                except InputError as error:
                    errors.append(error)
            else:
                pytest.fail(f"{overrides}: {errors}")


def test_keys_choices_and_make_targets_exist():
    composer, keys = Composer(CATALOG), set()
    for name in CATALOG.names("method"):
        keys |= flatten(CATALOG.read("method", name)).keys()
        for part in CATALOG.parts_of(name):
            keys |= flatten(CATALOG.read(part, "auto"), f"method.{part}.").keys()
    for name in CATALOG.names("data"):
        keys |= flatten(CATALOG.read("data", name), "data.").keys()
    keys |= flatten(composer.config(["logger=wandb"], whole=False)).keys()
    keys |= {key.rsplit(".", depth)[0] for key in keys for depth in (1, 2)}
    targets, wrong = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text()), []
    for page, text in PAGES.items():
        for code in re.findall(r"`([^`\n]+)`", re.sub(r"(?ms)^```.*?^```", "", text)):
            named = re.findall(r"(?<![\w./+])((?:method|data|trainer|checkpoint|sweep)(?:\.\w+)+)(?![.\w<*])", code)
            wrong += [(page, key) for key in named if key not in keys and not key.endswith(".json")]
            chosen = re.findall(rf"(?<![\w.])({'|'.join(GROUPS)})=([a-z][\w/]*)(?![\w/*<])", code)
            wrong += [(page, name) for group, name in chosen if name not in CATALOG.names(group)]
            wrong += [(page, target) for target in re.findall(r"^make ([\w-]+)", code) if target not in targets]
    assert wrong == []


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        assert "@@" not in text, page
        for target in re.findall(r"\]\(((?!http)[^)]+)\)", re.sub(r"(?ms)^```.*?^```", "", text)):
            name, _, anchor = target.partition("#")
            file = (ROOT / page).parent / name if name else ROOT / page
            assert file.exists(), (page, target)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", file.read_text())
                assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], (
                    page,
                    target,
                )


def test_the_readme_has_every_paper_and_every_page():
    shown = re.findall(r"\| `method=(\w+)` \|", PAGES["README.md"])
    assert set(shown) == {
        name
        for name in CATALOG.names("method")
        if not CATALOG.read("method", name)["method"]["about"].get("baseline_of")
    }
    assert [page for page in PAGES if f"]({page}" not in PAGES["README.md"]] == ["README.md"]


def test_the_generated_pages_are_current():
    stored = stored_results(results_folder())
    assert PAGES["docs/results.md"] == results_page(stored), "run make docs"
    assert len(PAGES["docs/results.md"].splitlines()) <= 150, "move details to the methods' pages"
    assert PAGES["README.md"] == with_verdicts(PAGES["README.md"], stored), "run make docs"
    assert PAGES["docs/data-sets.md"] == sources_page(CATALOG), "run make docs"
    for experiment, results in stored.items():
        page = PAGES[f"docs/methods/{experiment.partition('/')[0]}.md"]
        assert page == with_details(page, stored), "run make docs"
        assert "statements" not in results or f"<!-- {experiment}: " in page


@pytest.mark.slow
def test_the_variant_runs_as_written():
    run_example("compare.sh")
    losses = {
        (run.result["method"], run.result["seed"]): run.curves["train/loss"].sum() for run in Sweep("compared").runs
    }
    assert len(losses) == 4
    assert losses["noisy", 0] != losses["rqgnn", 0]


def run_example(script):
    for name, content in re.findall(r'(?ms)^```\w+ title="(.*?)"\n(.*?)^```', PAGES[EXAMPLE]):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(["sh", "-e", script], capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
def test_the_worked_example_runs_as_written():
    assert re.search(r"\b11 passed", run_example("try.sh"))
    assert result_of("first")["provenance"]["steps"] == 400
    assert Path("alphas/report.html").exists()
    assert json.loads(Path("claim/claim.json").read_text())["statements"][1]["verdict"] == "holds"


@pytest.mark.slow
def test_the_notebook_runs_in_jupyter():
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "commit it without outputs"
    NotebookClient(notebook, timeout=600).execute()
    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    assert any("image/png" in one for one in shown)
    assert any("torch.optim.SGD" in one.get("text/html", "") for one in shown)
    assert Path("screened/artifacts/scores.csv").exists()
