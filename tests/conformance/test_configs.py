"""No config file escapes testing: each one composes, and its constructors accept it, at every scale."""

import pytest

from paperrun.cli import listing
from paperrun.runner.config import preflight
from paperrun.runner.config.catalog import Catalog
from paperrun.runner.config.compose import SCALES, Composer
from paperrun.runner.jobs.planning import Planner

CATALOG = Catalog()
# A value for each key that a user must give.
REQUIRED = {"path": "somewhere", "unit": "degrees", "tu_name": "NCI1", "question": "why", "query": "rain"}


def methods_for(data):
    kind = CATALOG.read("data", data)["kind"]
    return [m for m in CATALOG.names("method") if kind in CATALOG.read("method", m)["method"]["about"]["kinds"]]


@pytest.fixture
def planner():
    return Planner(Composer(CATALOG))


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("method", CATALOG.names("method"))
def test_method_is_valid_on_default_data_that_needs_no_download(planner, method, scale):
    config = planner.run_config([f"method={method}", f"scale={scale}"])
    assert preflight.check(config) == 1
    assert config["method"]["name"] == method
    assert "source" not in config["data"]
    assert config["data"]["name"] in listing.method_page(CATALOG, method)


@pytest.mark.parametrize("data", CATALOG.names("data"))
def test_data_is_valid_for_every_method_that_takes_its_kind(planner, data):
    assert methods_for(data)
    for method, scale in zip(methods_for(data), SCALES * 100, strict=False):
        required = [
            f"data.{key}={REQUIRED[key]}" for key, value in CATALOG.read("data", data).items() if value == "???"
        ]
        config = planner.run_config([f"method={method}", f"data={data}", f"scale={scale}", *required])
        preflight.check(config)
        assert config["data"]["name"] == data
    if "source" in config["data"]:
        assert config["data"]["about"]["credit"]


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("experiment", CATALOG.names("experiment"))
def test_experiment_is_valid(planner, experiment, scale):
    overrides = [f"experiment={experiment}", f"scale={scale}"]
    if study := planner.study(overrides):
        assert len(study.seeds) >= 3
        configs = [job.config for job in planner.arms(study.model_copy(update={"seeds": [0]}), overrides)]
    else:
        configs = [planner.run_config([*overrides, "data.path=somewhere"])]
    for config in configs:
        assert preflight.check(config) == 1
    assert CATALOG.first_comment("experiment", experiment)


@pytest.mark.parametrize("group", ["hardware", "logger"])
def test_placement_never_changes_the_experiment(planner, group):
    from paperrun.store.identity import differences

    plain = planner.run_config(["method=emo"])
    for name in CATALOG.names(group):
        placed = planner.run_config(["method=emo", f"{group}={name}"])
        assert placed[group]["name"] == name
        assert differences(plain, placed) == {}


def test_a_study_gives_each_job_its_own_seed_in_overrides(planner):
    overrides = ["experiment=cde/claim", "seed=3,4", "study.overrides=['data.seed=${seed}']"]
    configs = [job.config for job in planner.arms(planner.study(overrides), overrides)]
    assert [config["data"]["seed"] for config in configs if config["arm"] == "bc"] == [3, 4]
