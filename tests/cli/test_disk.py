"""What a run exports, `paperrun export`, and `paperrun clean`."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch.testing import assert_close
from transformers import AutoModelForCausalLM

from paperrun.conformance.runs import result_of
from paperrun.data.sourcing.cache import made_once
from paperrun.runner.module import checkpoints, exports
from tests.running import snapshot

EMO = ("method=emo", "scale=smoke", "hydra.run.dir=outputs/run")
RUN = Path("outputs/run")


@pytest.fixture(autouse=True)
def cache(monkeypatch):
    monkeypatch.setenv("PAPERRUN_CACHE", str(Path("cache").resolve()))
    return Path("cache")


def exported():
    return sorted(folder.name for folder in (RUN / "artifacts").iterdir() if folder.is_dir())


@pytest.mark.parametrize(
    ("words", "expected"),
    [("method.lora.rank=2", ["adapter"]), ("method.lora.rank=2 export=model", ["model"]), ("export=none", [])],
)
def test_the_export_is_chosen(paperrun, words, expected):
    paperrun(*EMO, *words.split())
    assert exported() == expected


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("method=emo scale=smoke export=adapter", "has no adapter"),
        ("method=toy export=model", "has no model"),
        ("method=emo scale=smoke stage=test export=model", "paperrun export DIR"),
    ],
)
def test_an_export_that_cannot_be_had_is_refused_before_training(paperrun, words, expected):
    assert expected in paperrun(*words.split(), "hydra.run.dir=run", status=2).output
    assert not Path("run").exists()


def test_an_arm_of_a_study_exports_what_it_has(paperrun):
    paperrun("method=toy", "export=model", "arm=baseline", "hydra.run.dir=run")
    assert result_of("run")["status"] == "finished"


def test_large_weights_are_exported_only_on_request(paperrun, monkeypatch):
    monkeypatch.setattr(exports, "SMALL_BYTES", 1000)
    assert "paperrun export" in paperrun(*EMO).output
    assert "paperrun export DIR" in paperrun(f"resume={RUN}", "export=model").output
    assert exported() == []
    before = snapshot(RUN / "artifacts")
    paperrun("export", RUN)
    assert before.items() <= snapshot(RUN / "artifacts").items()
    best = torch.load(RUN / "checkpoints/best.ckpt")["state_dict"]
    for key, weight in AutoModelForCausalLM.from_pretrained(RUN / "artifacts/model").state_dict().items():
        assert_close(weight, best[f"network.model.{key}"], rtol=0, atol=0)
    paperrun("export", RUN, "--out", "elsewhere")
    assert Path("elsewhere/model/model.safetensors").exists()


def test_large_weights_are_in_one_checkpoint_and_a_run_is_still_extended_exactly(paperrun, monkeypatch):
    def extended(name):
        paperrun("method=toy", "method.dropout=0", "method.lr=0.01", f"hydra.run.dir={name}")
        has_weights = "state_dict" in torch.load(f"{name}/checkpoints/last.ckpt")
        with monkeypatch.context() as patch:
            # After a better best.ckpt at step 15, and before any new last.ckpt.
            patch.setenv("TOY_TROUBLE", "train 16 raise")
            paperrun(f"resume={name}", "trainer.max_steps=20", "checkpoint.every_n_steps=null", status=1)
        assert torch.load(f"{name}/checkpoints/best.ckpt")["step"] == 15
        paperrun(f"resume={name}")
        return has_weights, checkpoints.load(Path(f"{name}/checkpoints/last.ckpt"))["state_dict"]

    twice, expected = extended("small")
    monkeypatch.setattr(exports, "SMALL_BYTES", 10)
    again, weights = extended("large")
    assert (twice, again) == (True, False)
    assert_close(weights, expected, rtol=0, atol=0)


def test_clean_deletes_only_when_told_and_only_from_finished_runs(paperrun, monkeypatch, cache):
    paperrun("method=toy", f"hydra.run.dir={RUN}")
    with monkeypatch.context() as patch:
        patch.setenv("TOY_TROUBLE", "train 7 raise")
        paperrun("method=toy", "hydra.run.dir=outputs/failed", status=1)
    for name in (f"processed/a-{'0' * 24}", "data/b", "data/nested/b", "replies/c", "frames/d"):
        made_once(cache / name, lambda folder: (folder / "file").write_text("kept or not"))
    before = snapshot(".")
    assert "Nothing was deleted" in paperrun("clean").output
    paperrun("clean", "--yes", "--dry-run")
    assert snapshot(".") == before

    paperrun("clean", "outputs", "--yes")
    assert before.keys() - snapshot(".").keys() == {RUN / "checkpoints/last.ckpt"}
    paperrun("clean", "--yes")
    assert sorted(file.parts[1] for file in cache.rglob("file")) == ["data", "data", "frames", "replies"]
    paperrun("clean", "--yes", "--also", "downloads")
    assert sorted(file.parts[1] for file in cache.rglob("file")) == ["frames", "replies"]
    assert snapshot(".").items() <= before.items()

    paperrun(f"from_run={RUN}", "stage=test", "hydra.run.dir=again")
    assert result_of("again")["metrics"]["test/error"] == result_of(RUN)["metrics"]["test/error"]
    assert "from_run" in paperrun(f"resume={RUN}", "trainer.max_steps=20", status=2).output
    assert result_of(RUN)["status"] == "finished"
    paperrun("resume=outputs/failed")


def test_clean_keeps_the_last_good_copy_and_follows_no_link(paperrun):
    paperrun("method=toy", f"hydra.run.dir={RUN}")
    shutil.copytree(RUN, "outputs/linked")
    Path("outputs/linked/checkpoints").rename("theirs")
    Path("outputs/linked/checkpoints").symlink_to(Path("theirs").resolve())
    (RUN / "checkpoints/best.ckpt").write_bytes(b"cut short")
    before = snapshot(".")
    assert "is damaged" in paperrun("clean", "outputs", "--yes", status=1).output
    assert snapshot(".") == before


def test_an_export_goes_only_if_asked_and_unedited(paperrun):
    paperrun(*EMO)
    paperrun("clean", RUN, "--yes")
    config = RUN / "artifacts/model/config.json"
    original = config.read_bytes()
    config.write_text("{}")
    assert "has been edited" in paperrun("clean", RUN, "--yes", "--also", "exports", status=1).output
    config.write_bytes(original)
    paperrun("clean", RUN, "--yes", "--also", "exports")
    assert exported() == []


def test_clean_leaves_users_own_files_in_a_run_and_in_the_cache(paperrun, cache):
    paperrun("method=toy", f"hydra.run.dir={RUN}")
    theirs = [RUN / name for name in (".notes.partial", "checkpoints/shards-to-upload.txt")]
    theirs += [cache / name for name in ("processed/survey/answers.csv", "data/patients/all.csv", "incoming/new.csv")]
    for file in theirs:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
    assert "Freed" in paperrun("clean", "--yes", "--also", "downloads,exports").output
    assert [file for file in theirs if not file.exists()] == []


def test_clean_leaves_the_cache_to_a_job_of_another_project(paperrun):
    job = (
        "from paperrun.data.sourcing.cache import processed\n"
        "print(processed('tokens', 1, lambda folder: (folder / 'file').write_text('ids')), flush=True)\n"
        "input()"
    )
    with subprocess.Popen([sys.executable, "-c", job], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        entry = Path(process.stdout.readline().decode().strip())
        assert "left alone" in paperrun("clean", "--yes").output
        assert entry.exists()
        process.communicate(b"\n")
    paperrun("clean", "--yes")
    assert not entry.exists()


def test_clean_keeps_an_export_that_a_run_beside_the_named_one_starts_from(paperrun):
    paperrun(*EMO)
    paperrun(*EMO[:2], f"method.model={RUN}/artifacts/model", "stage=test", "hydra.run.dir=outputs/next")
    paperrun("clean", RUN, "--yes", "--also", "exports")
    assert exported() == ["model"]


@pytest.mark.parametrize("has_ledger", [True, False], ids=["exported later", "of the first release"])
def test_extending_a_run_renews_its_large_export(paperrun, monkeypatch, has_ledger):
    paperrun(*EMO, "monitor=null", "trainer.max_steps=2")
    if not has_ledger:
        (RUN / ".outputs-digests.json").unlink()
    monkeypatch.setattr(exports, "SMALL_BYTES", 1000)
    paperrun(f"resume={RUN}", "trainer.max_steps=4")
    best = torch.load(RUN / "checkpoints/best.ckpt")["state_dict"]
    for key, weight in AutoModelForCausalLM.from_pretrained(RUN / "artifacts/model").state_dict().items():
        assert_close(weight, best[f"network.model.{key}"], rtol=0, atol=0)
