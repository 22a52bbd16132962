"""Every built-in method says what `scale=paper` is, and is valid there."""

import pytest

from paperrun.configs.catalog import Catalog
from paperrun.runner.config import preflight
from paperrun.runner.config.compose import Composer
from paperrun.runner.jobs.planning import Planner, changed_keys
from paperrun.store.results import results_folder, stored_results

CATALOG = Catalog()
METHODS = CATALOG.names("method")
STORED_CLAIMS = {name: found for name, found in stored_results(results_folder()).items() if "statements" in found}


@pytest.fixture(scope="module")
def planner():
    return Planner(Composer(CATALOG))


def path_for(data):
    return ["data.path=somewhere"] if CATALOG.read("data", data).get("path") == "???" else []


@pytest.mark.parametrize("method", METHODS)
def test_method_declares_its_papers_data(method):
    kinds = CATALOG.read("method", method)["method"]["about"]["kinds"]
    assert CATALOG.published(method), f"{method} has no method.about.published"
    assert set(CATALOG.published(method)["data"]) <= set(CATALOG.data_of_kinds(kinds))


@pytest.mark.parametrize("method", METHODS)
def test_paper_scale_takes_the_main_data_and_departs_only_as_declared(planner, method):
    published = CATALOG.published(method)
    config = planner.run_config([f"method={method}", "scale=paper", *path_for(published["data"][0])])
    assert preflight.check(config) == 1
    assert config["data"]["name"] == published["data"][0]
    assert config["departures"] == published.get("ours", [])


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_method_is_valid_on_the_papers_other_data(planner, method):
    for data in CATALOG.published(method)["data"][1:]:
        config = planner.run_config([f"method={method}", f"data={data}", "scale=paper", *path_for(data)])
        assert preflight.check(config) == 1


@pytest.mark.slow
@pytest.mark.parametrize("claim", [name for name in CATALOG.names("experiment") if name.endswith("/claim")])
def test_a_claims_first_statement_is_about_the_papers_data_at_paper_scale(planner, claim):
    overrides = [f"experiment={claim}", "scale=paper", "seed=0"]
    study = planner.study(overrides)
    jobs = planner.arms(study.model_copy(update={"only": [study.statements[0].arm]}), overrides)
    assert jobs[0].config["data"]["name"] in CATALOG.published(jobs[0].config["method"]["name"])["data"]


@pytest.mark.parametrize("claim", STORED_CLAIMS)
def test_a_stored_claim_has_the_statements_and_arms_of_its_study(planner, claim):
    study, stored = planner.study([f"experiment={claim}"]), STORED_CLAIMS[claim]
    headline = [(study.headline, False)] if study.headline else []
    stated = [*headline, *((statement.text, statement.ours) for statement in study.statements)]
    assert [(row["text"], row["ours"]) for row in stored["statements"]] == stated, "run make claims"
    assert stored["arms"].keys() == study.arms.keys(), "run make claims"


@pytest.mark.parametrize(("data", "is_tu"), [("mutag", True), ("peptides_func", False)])
def test_laser_keeps_the_width_and_normalises_on_tu_sets_alone(planner, data, is_tu):
    method = planner.run_config(["method=fosr", f"data={data}", "scale=paper"])["method"]
    assert (method["width"] == 64, not method["match_parameters"], method["l2_normalise"]) == (is_tu,) * 3


def test_emo_cuts_references_in_words(planner):
    assert planner.run_config(["method=mle", "scale=paper"])["method"]["generation"]["reference_length"] == "words"


@pytest.mark.parametrize(("scale", "settings"), [("quick", 1), ("paper", 12)])
def test_ca2fl_searches_both_rates_for_every_arm(planner, scale, settings):
    study = planner.study(["experiment=ca2fl/claim", f"scale={scale}"])
    assert {len(arm.settings) for arm in study.arms.values()} == {settings}


@pytest.mark.parametrize("scale", ["smoke", "quick", "paper"])
def test_the_claim_of_cde_takes_other_data(planner, scale):
    words = ["experiment=cde/claim", f"scale={scale}", "seed=0", "data=maze2d_umaze"]
    assert {job.config["data"]["name"] for job in planner.arms(planner.study(words), words)} == {"maze2d_umaze"}


def test_a_section_that_is_left_out_is_one_departure(planner):
    config = planner.run_config(["method=dam", "scale=paper", "~data.sets.etth2"])
    assert config["departures"] == ["data.sets.etth2 is left out.", *CATALOG.published("dam")["ours"]]


def test_a_typed_value_replaces_a_grids_in_the_labels_and_counts_as_a_change(planner):
    words = ["experiment=laser/table", "study.only=mutag_laser", "seed=0", "method.snapshots=3"]
    jobs = planner.arms(planner.study(words), words)
    assert [job.label.split()[1] for job in jobs] == ["method.snapshots=3"] * 2
    assert changed_keys([*words, "study.overrides=[]"], jobs) == ["method.snapshots", "study.overrides"]
