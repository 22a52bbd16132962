"""No config file escapes testing: each one composes, and its constructors accept it, at every scale.

The fast tests compose each method and data set once. The slow ones cross them, and compose every experiment's arms.
"""

import itertools

import pytest

from paperrun.cli import listing
from paperrun.configs.catalog import Catalog, builtin_folder
from paperrun.configs.defaults import SCALES
from paperrun.runner.config import preflight
from paperrun.runner.config.compose import Composer
from paperrun.runner.jobs.planning import Planner
from paperrun.store.identity import differences

CATALOG = Catalog()
# Papers come before their baselines.
METHODS = {name: CATALOG.read("method", name)["method"] for name in CATALOG.names("method")}
METHODS = dict(sorted(METHODS.items(), key=lambda entry: "baseline_of" in entry[1]["about"]))
# A value for each key that a user must give.
REQUIRED = {"path": "somewhere", "unit": "degrees", "tu_name": "NCI1", "question": "why", "query": "rain"}


def methods_for(data):
    kind = CATALOG.read("data", data)["kind"]
    return [name for name, method in METHODS.items() if kind in method["about"]["kinds"]]


@pytest.fixture(scope="module")
def planner():
    return Planner(Composer(CATALOG))


def checked_at_every_scale(planner, *overrides):
    composed = planner.composer.hydra_config(overrides)
    for scale in SCALES:
        composed.scale = scale
        config = planner.checked(planner.composer.resolved(composed))
        assert preflight.check(config) == 1
    return config


def required_by(data):
    return [f"data.{key}={REQUIRED[key]}" for key, value in CATALOG.read("data", data).items() if value == "???"]


@pytest.mark.parametrize("method", METHODS)
def test_method_is_valid_on_default_data_that_needs_no_download(planner, method):
    config = checked_at_every_scale(planner, f"method={method}")
    assert config["method"]["name"] == method
    assert "source" not in config["data"]
    assert config["data"]["name"] in listing.method_page(CATALOG, method)


@pytest.mark.parametrize("data", CATALOG.names("data"))
def test_data_is_valid_for_a_paper_that_takes_its_kind(planner, data):
    config = checked_at_every_scale(planner, f"method={methods_for(data)[0]}", f"data={data}", *required_by(data))
    assert config["data"]["name"] == data
    if "source" in config["data"]:
        assert config["data"]["about"]["credit"]


@pytest.mark.slow
@pytest.mark.parametrize("data", CATALOG.names("data"))
def test_data_is_valid_for_every_other_method_that_takes_its_kind(planner, data):
    for method, scale in zip(methods_for(data)[1:], itertools.cycle(SCALES)):
        config = planner.run_config([f"method={method}", f"data={data}", f"scale={scale}", *required_by(data)])
        assert preflight.check(config) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("experiment", "scale"),
    [
        (name, scale)
        for name in CATALOG.names("experiment")
        for scale in SCALES
        if scale == "paper" or not name.endswith("/table")
    ],
)
def test_experiment_is_valid(planner, experiment, scale):
    overrides = [f"experiment={experiment}", f"scale={scale}"]
    if study := planner.study(overrides):
        assert len(study.seeds) >= (2 if study.cells else 3)
        configs = [job.config for job in planner.arms(planner.study([*overrides, "seed=0"]), overrides)]
    else:
        configs = [planner.run_config([*overrides, "data.path=somewhere"])]
    for config in configs:
        assert preflight.check(config) == 1
    assert CATALOG.first_comment("experiment", experiment)


def test_a_paper_holds_its_methods_and_the_data_that_only_it_takes():
    papers = {name: method["_target_"].split(".")[2] for name, method in METHODS.items()}
    for name, paper in papers.items():
        assert (builtin_folder() / "papers" / paper / "method" / f"{name}.yaml").exists()
    for data in CATALOG.names("data"):
        takers = {papers[method] for method in methods_for(data)}
        root = builtin_folder() / "papers" / takers.pop() if len(takers) == 1 else builtin_folder()
        assert (root / "data" / f"{data}.yaml").exists()


def test_an_owner_declares_which_keys_are_no_part_of_the_experiment(planner):
    plain = planner.run_config(["method=chain_of_table"])
    other = planner.run_config(["method=chain_of_table", "method.endpoint.attempts=1", "method.backend.sequences=3"])
    assert differences(plain, other).keys() == {"method.backend.sequences"}


@pytest.mark.parametrize("group", ["hardware", "logger"])
def test_placement_never_changes_the_experiment(planner, group):
    plain = planner.run_config(["method=emo"])
    for name in CATALOG.names(group):
        placed = planner.run_config(["method=emo", f"{group}={name}"])
        assert placed[group]["name"] == name
        assert differences(plain, placed) == {}


def test_a_study_gives_each_job_its_own_seed_in_overrides(planner):
    overrides = ["experiment=cde/claim", "seed=3,4", "study.overrides=['data.seed=${seed}']"]
    configs = [job.config for job in planner.arms(planner.study(overrides), overrides)]
    assert [config["data"]["seed"] for config in configs if config["arm"] == "bc"] == [3, 4]


def test_an_arm_that_is_moved_to_other_data_no_longer_has_data_that_follows_the_seed(planner):
    overrides = ["experiment=nfg_transformer/claim", "seed=3"]
    jobs = {job.config["arm"]: job for job in planner.arms(planner.study(overrides), overrides)}
    found = [(jobs[arm].config["data"]["seed"], jobs[arm].follows_seed) for arm in ("nash_12", "nash_gambit")]
    assert found == [(3, ["data.seed", "origin"]), (0, ["origin"])]
