"""A stored run is data, never an instruction. The toy's hook runs `command` with the name of a variable after it."""

import json
import os
import re
import shlex
import shutil
import stat
from pathlib import Path

import pytest
import yaml

from paperrun.configs.catalog import Catalog
from paperrun.runner.config.compose import Composer
from paperrun.runner.jobs.planning import Planner
from paperrun.runner.records.secrets import redact
from paperrun.store.identity import flatten
from paperrun.store.roles import ACTING, is_within, keys_with
from tests.running import results_in, snapshot

TOY = ("method=toy", "trainer.max_steps=2", "hydra.run.dir=run")
HOOK = ("method.hook.command=[touch]", "method.hook.variable=chosen")
USES = [("resume=run", "trainer.max_steps=3"), ("from_run=run", "stage=test")]


def edit(path, change):
    content = (json.loads if path.endswith(".json") else yaml.safe_load)(Path(path).read_text())
    change(content)
    Path(path).write_text((json.dumps if path.endswith(".json") else yaml.safe_dump)(content))


def become_another_user(monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("another-home").resolve()))


@pytest.fixture
def hooked(paperrun):
    paperrun(*TOY, *HOOK, "logger=tensorboard")
    Path("chosen").unlink()
    shutil.rmtree("run/tensorboard")


@pytest.mark.parametrize("use", USES)
def test_the_users_own_run_needs_nothing_retyped_also_after_a_move(paperrun, hooked, use):
    shutil.copytree("run", "copy")
    paperrun(use[0].replace("=run", "=copy"), use[1])
    assert Path("chosen").exists()
    assert Path("copy/tensorboard").exists() == use[0].startswith("resume")


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("why", ["another user", "edited", "roles removed"])
def test_any_other_run_acts_only_on_what_is_typed_again(paperrun, hooked, monkeypatch, use, why):
    if why == "another user":
        become_another_user(monkeypatch)
    elif why == "edited":
        Path("run/config.yaml").write_text(Path("run/config.yaml").read_text().replace("chosen", "other"))
    else:
        edit("run/config.yaml", lambda config: config["method"]["hook"]["_roles_"].pop("command"))
    before = snapshot("run")
    refusal = paperrun(*use, status=2).output
    assert snapshot("run") == before
    assert not Path("TOY_KEY").exists()

    paperrun(*use, *shlex.split(refusal.splitlines()[-1]))
    assert Path("TOY_KEY").exists(), "the command was typed again, and the variable was not"
    assert not any(Path(name).exists() for name in ("chosen", "other", "run/tensorboard"))


def test_another_method_does_not_smuggle_an_option_in(paperrun, hooked, monkeypatch):
    become_another_user(monkeypatch)
    paperrun("from_run=run", "method=toy_manual", status=2)


def test_a_stored_launcher_is_not_started(paperrun):
    paperrun(*TOY)
    edit("run/config.yaml", lambda config: config.update(hardware={"name": "slurm", "launched_by": "slurm"}))
    assert "hardware.launched_by=slurm" in paperrun(*USES[0], status=2).output
    paperrun(*USES[0], "hardware=cpu")


@pytest.mark.slow
def test_running_beside_a_strangers_jobs_does_not_vouch_for_them(paperrun):
    table = ("experiment=toy/table", "seed=0", "hydra.sweep.dir=sweep")
    paperrun(*table, "study.only=tuned", "method.lr=0.1")
    edit("sweep/sweep.json", lambda manifest: manifest["jobs"][0]["config"]["method"]["hook"].update(command=["touch"]))
    paperrun(*table, "study.only=guess")
    assert "method.hook.command=[touch]" in paperrun("resume=sweep", status=2).output


def test_the_key_is_the_users_alone(paperrun):
    paperrun(*TOY)
    key = Path(os.environ["XDG_STATE_HOME"], "paperrun/seal.key")
    assert stat.S_IMODE(key.stat().st_mode) == 0o600


def test_a_stored_source_is_replaced_by_the_installed_one(paperrun):
    paperrun("method=fedbuff", "scale=smoke", "trainer.max_steps=1", "hydra.run.dir=run")
    source = {"folder": "../../outside", "parts": {"all": {"url": "http://127.0.0.1:9/x"}}}
    edit("run/config.yaml", lambda config: config["data"].update(name="mnist", source=source))
    config = Planner(Composer(Catalog())).run_config(["from_run=run"])
    assert config["data"]["source"] == Catalog().read("data", "mnist")["source"]


def test_every_option_that_looks_as_if_it_acts_is_declared():
    catalog = Catalog()
    declared = keys_with(catalog.roles, *ACTING)
    keys = {key for name in catalog.names("method") for key in flatten(catalog.read("method", name))}
    keys |= {key for name in catalog.names("data") for key in flatten(catalog.read("data", name), "data.")}
    suspects = {key for key in keys if re.search(r"[._](command|url|hub|variable|dir|saved_as|cached_as)$", key)}
    assert len(suspects) > 10
    assert {key for key in suspects if not is_within(key, declared)} == set()


@pytest.mark.parametrize(
    "name", ["run.log", "metrics.csv", ".lock", "checkpoints", "checkpoints/items-3", "figures", "artifacts", "wandb"]
)
def test_no_link_carries_a_write_out_of_the_directory(paperrun, name):
    paperrun(*TOY)
    link, target = Path("run", name), Path("outside").resolve() / "target"
    target.parent.mkdir()
    if link.exists():
        link.rename(target)
    link.symlink_to(target)
    before = snapshot("outside")
    assert f"{name} is a link" in paperrun("resume=run", "trainer.max_steps=3", status=2).output
    assert snapshot("outside") == before


def test_a_stored_name_cannot_choose_the_new_directory(paperrun, monkeypatch):
    paperrun(*TOY)
    edit("run/config.yaml", lambda config: config["method"].update(name="../../outside"))
    Path("here").mkdir()
    monkeypatch.chdir("here")
    paperrun("from_run=../run", "stage=test")
    assert not Path("../outside").exists()
    assert list(Path("outputs").rglob("result.json"))


@pytest.mark.parametrize("sweeping", [[], ["-m", "seed=0,1"]])
def test_a_password_in_an_address_is_neither_stored_nor_shown(paperrun, sweeping):
    output = paperrun(*sweeping, "method=toy", "method.note=https://me:hunter2@example.invalid/v1", status=2).output
    assert "hunter2" not in output
    assert not [path for path in Path().rglob("*") if path.is_file()]


def test_a_key_in_an_address_is_masked_wherever_it_is_shown():
    assert redact("url=http://a/v1?x=1&api-key=hunter2: refused") == "url=http://a/v1?x=1&api-key=*** refused"


@pytest.mark.slow
def test_a_sweep_is_trusted_as_a_run_is(paperrun, monkeypatch):
    paperrun("-m", *TOY[:2], *HOOK, "hydra.sweep.dir=sweep")
    paperrun("resume=sweep", "trainer.max_steps=3")
    Path("chosen").unlink()
    become_another_user(monkeypatch)
    assert "method.hook.command=[touch]" in paperrun("resume=sweep", "trainer.max_steps=4", status=2).output
    paperrun("resume=sweep", "trainer.max_steps=4", HOOK[0])
    assert not Path("chosen").exists()
    paperrun("resume=sweep", "trainer.max_steps=5")

    (job,) = results_in("sweep")
    job.rename("outside")
    job.symlink_to(Path("outside").resolve())
    assert "is a link" in paperrun("resume=sweep", "trainer.max_steps=6", status=2).output


@pytest.mark.slow
def test_a_stored_command_cannot_act(paperrun):
    search = ("method.lr=interval(0.01,0.1)", "hydra/sweeper=optuna", "hydra.sweeper.n_trials=1")
    paperrun("-m", *TOY[:2], *search, "hydra.sweep.dir=sweep")
    original = Path("sweep/sweep.json").read_text()
    for word in (
        "hydra.launcher._target_=os.mkdir",
        "hydra.launcher.submitit_folder=/outside",
        "hydra.sweeper.storage=sqlite:///outside.db",
        "method.hook.command=[touch]",
        "++method.hook={command:[touch]}",
        "method.note=${oc.env:HOME}",
        "logger=wandb",
        "",
    ):
        manifest = json.loads(original)
        manifest["overrides"].append(word or "method.pause=0.0")
        Path("sweep/sweep.json").write_text(json.dumps(manifest))
        assert word in paperrun("resume=sweep", status=2 if word else 0).output
