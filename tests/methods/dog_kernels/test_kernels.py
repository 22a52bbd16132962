import re
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
import torch
from safetensors.torch import save_file
from scipy.special import betainc
from sklearn.metrics import pairwise_distances_argmin_min

from paperrun.common.errors import InputError
from paperrun.conformance.runs import result_of
from paperrun.methods.dog_kernels import as_kernels, directions, nearest, read_layers, templates
from paperrun.methods.dog_kernels.autoencoder import Autoencoders
from paperrun.methods.dog_kernels.collecting import Selection
from paperrun.methods.dog_kernels.naming import by_templates
from paperrun.store.run import RunDirectory

SMOKE = ("method=dog_kernels", "scale=smoke", "hydra.run.dir=run")


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def test_directions_keep_correlations_and_ignore_gain_and_offset():
    kernels = torch.randn(6, 5, 5).double()
    vectors, centred = directions(kernels), kernels - kernels.mean((1, 2), keepdim=True)
    np.testing.assert_allclose(vectors @ vectors.T, np.corrcoef(kernels.flatten(1)), atol=1e-12)
    torch.testing.assert_close(as_kernels(vectors), centred / centred.norm(dim=(1, 2), keepdim=True))
    torch.testing.assert_close(directions(1e-30 * (kernels + 7)), vectors)
    assert not directions(torch.full((1, 5, 5), 0.3)).any()


@pytest.mark.parametrize("count", [1, 10, 626])
def test_nearest_equals_scikit_learn(count):
    vectors, candidates = directions(torch.randn(600, 5, 5)), directions(torch.randn(count, 5, 5))
    (distances, numbers), expected = (
        nearest(vectors, candidates),
        pairwise_distances_argmin_min(vectors, candidates, metric="cosine"),
    )
    np.testing.assert_array_equal(numbers, expected[0])
    np.testing.assert_allclose(distances, expected[1], atol=1e-6)


def test_noise_is_near_a_template_as_often_as_the_closed_form_says():
    distances = nearest(directions(torch.randn(100000, 5, 5)), templates(5)[0][:1])[0]
    assert (distances < 0.7).float().mean() == pytest.approx(betainc(23 / 2, 0.5, 1 - 0.3**2) / 2, abs=0.003)


def test_negating_swaps_on_and_off_and_transposing_dx_and_dy():
    shapes, names = templates(7)
    assert len(names) == 626
    kernels = as_kernels(shapes) + 0.002 * torch.randn(626, 7, 7)
    plain, negated, turned = (by_templates(directions(variant), 7, 0.3) for variant in (kernels, -kernels, kernels.mT))
    swaps = {"On": "Off", "Off": "On", "dx": "dy", "dy": "dx"}
    assert negated == [re.sub("On|Off", lambda match: swaps[match[0]], name) for name in plain]
    assert turned == [re.sub("d[xy]", lambda match: swaps[match[0]], name) for name in plain]


def test_the_master_filters_have_their_known_names(shared):
    numbers = re.findall(r"-?\d+\.\d+(?:e-?\d+)?", (shared / "data/depthwise_kernels/8Filters.txt").read_text())
    vectors = directions(torch.tensor(list(map(float, numbers))).view(8, 7, 7))
    assert [name.split("-")[1] for name in by_templates(vectors, 7, 0.3)] == [
        "dy",
        "dx",
        "dy",
        "dx",
        "dx",
        "dy",
        "Centre",
        "Centre",
    ]
    assert (1 - nearest(vectors, templates(7)[0])[0]).tolist() == pytest.approx(
        [0.835, 0.938, 0.908, 0.872, 0.905, 0.939, 0.995, 0.994], abs=1e-3
    )


def test_the_grid_is_never_worse_than_the_encoder():
    networks, vectors = Autoencoders(5, [16, 8], 3), directions(torch.randn(50, 5, 5))
    networks.best.fill_(2)
    assert (nearest(vectors, networks.spectrum(10000))[0] <= networks(vectors)[:, 2] + 1e-4).all()


def test_every_format_gives_the_depthwise_layers_in_order():
    shapes = {
        "stem": (4, 3, 3, 3),
        "b.10.w": (4, 1, 5, 5),
        "b.2.w": (4, 1, 7, 7),
        "row": (4, 1, 1, 7),
        "mix": (4, 4, 1, 1),
    }
    weights = {name: torch.randn(shape) for name, shape in shapes.items()}
    save_file(weights, "m.safetensors")
    torch.save({"state_dict": weights, "optimizer": {"exp_avg": weights["b.2.w"]}}, "m.ckpt")
    torch.save({name: weight.permute(2, 3, 0, 1) for name, weight in weights.items()}, "tf.pt")
    weights["grey"] = torch.randn(4, 1, 3, 3)
    order = {"grey": 1, "stem": 1, "b.2.w": 4, "row": 4, "b.10.w": 4}
    nodes = [
        onnx.helper.make_node("Conv", ["x", name], [f"after {name}"], group=group) for name, group in order.items()
    ]
    stored = [onnx.numpy_helper.from_array(weight.numpy(), name) for name, weight in weights.items()]
    onnx.save(onnx.helper.make_model(onnx.helper.make_graph(nodes, "own", [], [], stored)), "m.onnx")
    for name in ("m.safetensors", "m.ckpt", "m.onnx", "tf.pt"):
        layers = read_layers("own", [Path(name)], Selection(channels_last=name == "tf.pt"))
        torch.testing.assert_close(
            [layer.kernels for layer in layers], [weights["b.2.w"][:, 0], weights["b.10.w"][:, 0]]
        )
    assert len(read_layers("own", [Path("m.ckpt")], Selection(convolutions="ordinary"))[0].kernels) == 12
    assert [layer.name for layer in read_layers("own", [Path("m.ckpt")], Selection(exclude=r"\.2\."))] == ["b.10.w"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ({"grey": torch.ones(4, 1, 3, 3), "next": torch.ones(4, 4, 3, 3)}, "lenet has no depthwise"),
        ({"w": torch.full((4, 1, 3, 3), torch.nan)}, "not finite"),
        (torch.nn.Conv2d(4, 4, 3, groups=4), "could run code"),
    ],
)
def test_unfit_models_are_refused(content, words):
    torch.save(content, "m.pt")
    with pytest.raises(InputError, match=words):
        read_layers("lenet", [Path("m.pt")])


@pytest.mark.parametrize("name", ["m.pt", "m.safetensors", "m.onnx"])
def test_damaged_files_are_named(paperrun, name):
    Path(name).write_bytes(b"version https://git-lfs\xff")
    assert name in paperrun(*SMOKE, "data=model_kernels", f"data.path={name}", status=2).output


@pytest.mark.slow
def test_mcunet_clusters_and_an_untrained_convnext_does_not(paperrun, shared):
    from transformers import ConvNextV2Config, ConvNextV2Model

    paperrun("method=dog_kernels", "data=mcunet", "trainer.max_steps=400", "method.restarts=1", "hydra.run.dir=run")
    metrics, table = result_of("run")["metrics"], pd.read_csv("run/artifacts/kernels.csv")
    assert metrics["test/clustered"] > 0.4 > 0.1 > metrics["test/shuffled"] >= metrics["test/noise"]
    assert table.groupby("size").size().to_dict() == {3: 2728, 5: 1104, 7: 2264}
    assert table[table["class"] == "constant"].groupby("size").size().to_dict() == {3: 86, 7: 55}
    assert table["distance"].notna().all()
    assert pd.read_csv("run/artifacts/layers.csv")["kernels"].sum() == len(table)

    ConvNextV2Model(ConvNextV2Config(hidden_sizes=[8, 16, 24, 32])).save_pretrained("convnext")
    predict = ("from_run=run", "stage=predict", "data=convnext", "data.models=[./convnext]", "hydra.run.dir=new")
    assert "convnext looks untrained" in paperrun(*predict).output
    table = pd.read_csv("new/artifacts/kernels.csv")
    assert (table["layer"].nunique(), len(table), set(table["class"])) == (
        18,
        3 * 8 + 3 * 16 + 9 * 24 + 3 * 32,
        {"unclassified"},
    )


def test_a_users_intervals_rename_a_trained_spectrum(paperrun):
    paperrun(*SMOKE, "trainer.max_steps=100", "method.lr=0.03")
    intervals, before = pd.read_csv("run/artifacts/intervals.csv"), pd.read_csv("run/artifacts/kernels.csv")["class"]
    intervals.assign(name="my " + intervals["name"]).to_csv("own.csv", index=False, float_format="%.4f")
    paperrun("from_run=run", "stage=predict", "method.intervals_path=own.csv", "hydra.run.dir=new")
    assert pd.read_csv("new/artifacts/kernels.csv")["class"].tolist() == [
        f"my {name}" if "-" in name else name for name in before
    ]
    assert "from_run" in paperrun(*SMOKE, "method.intervals_path=own.csv", "hydra.run.dir=other", status=2).output
    pd.concat([intervals] * 2).to_csv("own.csv", index=False)
    assert "overlaps" in paperrun("from_run=run", "stage=test", "method.intervals_path=own.csv", status=2).output


def test_a_model_of_only_3x3_kernels_goes_through_kmeans(paperrun):
    save_file({"a": torch.randn(20, 20, 3, 3)}, "m.safetensors")
    paperrun(*SMOKE, "data=model_kernels", "data.path=.", "data.select.convolutions=ordinary")
    assert result_of("run")["metrics"]["test/clustered_3x3"] < 0.3


@pytest.mark.parametrize("stage", ["test", "predict"])
def test_nothing_is_classified_without_a_fitted_spectrum(paperrun, stage):
    assert "Add from_run=DIR" in paperrun(*SMOKE, f"stage={stage}", status=2).output


def test_a_test_model_is_held_out_with_its_copies_and_a_new_model_is_scored_but_for_them(paperrun):
    kernels = torch.randn(300, 1, 5, 5)
    Path("old/test").mkdir(parents=True)
    for name, rows in (("old/best-val-loss", kernels[:150]), ("old/test/b", kernels[100:200]), ("new", kernels)):
        save_file({"w": rows.clone()}, f"{name}.safetensors")
    paperrun(*SMOKE, "data=model_kernels", "data.path=old")
    assert len(np.load("run/checkpoints/seen_rows.npy")) == 100
    paperrun("from_run=run", "stage=test", "data.path=new.safetensors", "hydra.run.dir=new")
    for directory, count in (("run", 100), ("new", 200)):
        assert len(RunDirectory(Path(directory)).read_item_scores()["test/clustered"]) == count


def test_the_papers_share_counts_fitted_and_constant_kernels_and_validation_loss_picks_the_weights(paperrun):
    shapes = as_kernels(templates(7)[0][torch.randint(20, (150,))]) + 0.02 * torch.randn(150, 7, 7)
    kernels = torch.cat([shapes, torch.randn(30, 7, 7), torch.zeros(20, 7, 7)])
    save_file({"w": kernels[:, None].float()}, "m.safetensors")
    budget = ("trainer.max_steps=90", "trainer.val_check_interval=30", "method.lr=0.03", "monitor=val/loss")
    paperrun(*SMOKE, "data=model_kernels", "data.path=m.safetensors", *budget)
    metrics, distances = result_of("run")["metrics"], pd.read_csv("run/artifacts/kernels.csv")["distance"]
    assert metrics["test/all_clustered_7x7"] == (distances[:180] < 0.3).sum() / 200 > 0
    assert metrics["val/loss"] == metrics["val/loss_7x7"]
