"""Each data config runs with a method. Text sets and users' own files are run beside their readers' tests.

A named set without a local copy gets invented files in its published layout. That checks its config and
its reader, and cannot show that the real release is still laid out so.
"""

import json
import pickle
import shutil
from pathlib import Path
from types import SimpleNamespace

import h5py
import huggingface_hub
import numpy as np
import pandas as pd
import pytest
import torch
import zstandard
from PIL import Image

from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import result_of
from paperrun.data.sourcing import downloads
from paperrun.methods.cde.simulators import import_environments
from paperrun.methods.zip import discs
from paperrun.methods.zip.coco_files import as_instances
from tests.data.graphs.loading import write_tu

pytestmark = pytest.mark.slow

CATALOG = Catalog()
RANDOM = np.random.default_rng


def named(*kinds):
    return [name for name in CATALOG.data_of_kinds(kinds) if "source" in CATALOG.read("data", name)]


def folder_of(name, source=None):
    folder = Path("local", (source or CATALOG.read("data", name)["source"])["folder"])
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@pytest.fixture
def run(paperrun, monkeypatch, tmp_path):
    def refuse(url, *_):
        raise AssertionError(f"{url} would be downloaded")

    monkeypatch.setattr(downloads, "from_url", refuse)
    monkeypatch.setenv("PAPERRUN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PAPERRUN_DATA", "local")

    def metrics(method, data, *settings):
        paperrun(f"method={method}", f"data={data}", "scale=smoke", *settings, "hydra.run.dir=run")
        assert (result_of("run")["status"], result_of("run")["data"]) == ("finished", data)
        assert any(name.startswith("test/") for name in result_of("run")["metrics"])
        return result_of("run")["metrics"]

    return metrics


@pytest.mark.parametrize(
    ("method", "data"),
    [
        *(("dam", data) for data in ("etth1", "etth2", "exchange", "illness", "taxi", "cluster_cpu")),
        *(("dam", data) for data in ("beijing_pm25", "melbourne_temperature", "office_temperature")),
        *(("dam", data) for data in ("road_occupancy", "travel_time", "series_mix")),
        *(("rqgnn", data) for data in ("mcf7", "proteins", "tox21_mmp")),
        *(("laser", data) for data in ("enzymes", "ring_transfer")),
        *(("lcot", data) for data in ("circle_bumps", "circle_rotations", "tmy3_wind")),
        *(("cde", data) for data in ("maze_medium", "maze_large")),
        *(("cosmos", data) for data in ("blocks_team", "blocks_sticky")),
        *(("crt", data) for data in ("alpaca_lists", "imdb_prefixes", "instruction_lists", "review_openings")),
        *(("ca2fl", data) for data in ("cifar10", "mnist")),
        *(("llemma", data) for data in ("gsm8k", "small_maths")),
        ("llemma_base", "math500"),
        ("emo", "oracle_samples"),
    ],
)
def test_local_copies_and_generated_sets(run, shared, method, data):
    run(method, data)


@pytest.mark.parametrize(
    "name", [*(data for data in named("graphs") if "tu-" in str(CATALOG.read("data", data))), "tu"]
)
def test_tu_sets(run, name):
    config = CATALOG.read("data", name)
    release = config["source"]["cached_as"].removeprefix("tu-") if "source" in config else "NCI1"
    # Social networks come without node labels.
    missing = {"T_node_labels_txt": None} if release in ("COLLAB", "IMDB-BINARY", "REDDIT-BINARY") else {}
    write_tu(f"local/tudataset/{release}", labels=[0, 0, 1] * 14, **missing)
    assert 0 <= run("rqgnn", name, *([] if "source" in config else [f"data.tu_name={release}"]))["test/macro_f1"] <= 1


def write_long_horizon_set(name):
    config = CATALOG.read("data", name)
    (part,) = config["source"]["parts"].values()
    step = {"ettm1": "15min", "ettm2": "15min", "weather": "10min", "exchange": "D"}.get(name, "h")
    values = np.sin(np.arange(part["rows"])[:, None] / [4, 9]).round(3)
    table = pd.DataFrame(values, pd.date_range("2016-07-01", periods=len(values), freq=step), ["0", "OT"])
    table.to_csv(folder_of(name) / Path(part["url"]).name, index_label="date")


@pytest.mark.parametrize("name", ["ettm1", "ettm2", "electricity", "traffic", "weather", "ltsf_mix"])
def test_long_horizon_sets(run, name):
    mixed = ("etth1", "etth2", "ettm1", "ettm2", "electricity", "traffic", "weather", "exchange")
    for member in mixed if name == "ltsf_mix" else [name]:
        write_long_horizon_set(member)
    run("dam", name)


@pytest.mark.parametrize("name", named("transitions"))
def test_d4rl_sets(run, name):
    config, rows = CATALOG.read("data", name), 400
    observed, controlled = 4, 2
    if config["env"]:
        environment = import_environments().make(config["env"])
        (observed,), (controlled,) = environment.observation_space.shape, environment.action_space.shape
    with h5py.File(folder_of(name) / Path(config["source"]["parts"]["stream"]["url"]).name, "w") as file:
        file["observations"] = RANDOM(0).uniform(0.5, 3, (rows, observed))
        file["actions"] = RANDOM(1).uniform(-1, 1, (rows, controlled))
        # Episodes on both sides of every threshold for sparse rewards.
        file["rewards"] = np.repeat([0.0, 1000.0], rows // 2)
        file["terminals"], file["timeouts"] = np.zeros(rows, bool), np.arange(rows) % 50 == 49
    assert "test/score" not in run("cde", name, "data.episode_steps=5")
    if name not in ("pen_human", "hopper_medium", "maze2d_umaze"):
        return
    shutil.rmtree("run")
    metrics, (low, high) = run("cde", name, "data.test_episodes=1", "data.val_episodes=1"), config["references"]
    assert metrics["test/score"] == pytest.approx(100 * (metrics["test/return"] - low) / (high - low))


def test_cifar100(run):
    folder = folder_of("cifar100") / "cifar-100-binary"
    folder.mkdir()
    for seed, split in enumerate(("train", "test")):
        records = (bytes([9, n % 2]) + RANDOM([seed, n]).bytes(3072) for n in range(200))
        (folder / f"{split}.bin").write_bytes(b"".join(records))
    (folder / "fine_label_names.txt").write_text("apple\ntrain\n")
    run("ca2fl", "cifar100")


def test_gtsrb(run):
    folder = folder_of("gtsrb")
    for seed, part in enumerate(("Training/00000", "Training/00012", "Final_Test/Images")):
        (folder / "GTSRB" / part).mkdir(parents=True)
        for n in range(100):
            pixels = RANDOM([seed, n]).integers(0, 256, (9, 8, 3), dtype=np.uint8)
            Image.fromarray(pixels).save(folder / "GTSRB" / part / f"{n:05}.ppm")
    rows = "".join(f"{n:05}.ppm;{12 * (n % 2)}\n" for n in range(100))
    (folder / "GT-final_test.csv").write_text(f"Filename;ClassId\n{rows}")
    run("ca2fl", "gtsrb")


def test_peptides_struct(run):
    folder, targets = folder_of("peptides_struct"), CATALOG.read("data", "peptides_struct")["targets"]
    table = pd.DataFrame(RANDOM(0).normal(size=(12, 11)), ["C" * (n + 4) for n in range(12)], targets)
    table.to_csv(folder / "peptide_structure_normalized_dataset.csv.gz", index_label="smiles")
    splits = dict(zip(("train", "val", "test"), np.arange(12).reshape(3, 4), strict=True))
    (folder / "splits_random_stratified_peptide_structure.pickle").write_bytes(pickle.dumps(splits))
    assert run("laser", "peptides_struct")["test/mae"] > 0


def test_coco_superpixels(run):
    (folder := folder_of("coco_sp") / "raw").mkdir()
    path = torch.stack([torch.arange(5), torch.arange(1, 6)])
    image = (torch.arange(6.0)[:, None].repeat(1, 14), torch.zeros(5, 2), path, torch.tensor([0, 0, 0, 0, 90, 90]))
    for split in ("train", "val", "test"):
        (folder / f"{split}.pickle").write_bytes(pickle.dumps([image] * 4))
    run("laser", "coco_sp")


def test_coco(run):
    folder = folder_of("coco")
    (folder / "annotations").mkdir()
    for split in ("train", "val"):
        scenes = [discs.scene(split, at) for at in range(5)]
        (folder / f"{split}2017").mkdir()
        for scene in scenes:
            Image.fromarray(scene.pixels().permute(1, 2, 0).numpy()).save(folder / f"{split}2017" / scene.name)
        truth = as_instances(
            scenes, [(96, 128)] * 5, [scene.truth for scene in scenes], dict(enumerate(discs.CLASSES, 1))
        )
        (folder / "annotations" / f"instances_{split}2017.json").write_text(json.dumps(truth))
    run("zip_detector", "coco")


PROBLEMS = pd.DataFrame(
    {"problem": f"What is {n} + 1?", "solution": rf"It is $\boxed{{{n + 1}}}$.", "level": "Level 1", "type": "Algebra"}
    for n in range(3)
)


def test_math(run):
    source = CATALOG.read("data", "math")["source"]["math"]
    for part in source["parts"].values():
        PROBLEMS.to_parquet(folder_of("math", source) / part["saved_as"])
    run("llemma_base", "math")


def test_proof_pile_2(run, monkeypatch):
    source = CATALOG.read("data", "proof_pile_2")["source"]["math500"]
    PROBLEMS.to_json(folder_of("proof_pile_2", source) / "test.jsonl", orient="records", lines=True)
    corpora, fetched = ("arxiv", "open-web-math", "algebraic-stack"), set()
    shards = [f"{corpus}/{split}/0.jsonl.zst" for corpus in corpora for split in ("train", "validation")]
    listing = SimpleNamespace(sha="abc", siblings=[SimpleNamespace(rfilename=shard) for shard in shards])

    def download(repository, name, **_):
        fetched.add(name.split("/")[0])
        lines = (json.dumps({"text": f"{name} says that {n} < {n + 1}. " * 4, "meta": {}}) for n in range(20))
        (path := Path(name.replace("/", "-"))).write_bytes(zstandard.compress("\n".join(lines).encode()))
        return str(path)

    monkeypatch.setattr(huggingface_hub.HfApi, "dataset_info", lambda *_, **__: listing)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    run("llemma", "proof_pile_2")
    assert fetched == set(corpora)
