import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from sklearn.cluster import KMeans
from transformers import CLIPConfig, CLIPModel

from paperrun.common.seeding import reseed
from paperrun.methods.zip import discs, fragments_of, instances_of, k_means
from paperrun.methods.zip.coco_files import as_instances, as_results
from paperrun.methods.zip.detector import Detector, DetectorOptions, Example, copy_paste, overlaps_a_label
from paperrun.methods.zip.precision import image_shares
from paperrun.methods.zip.scenes import Instance
from paperrun.methods.zip.surgery import class_maps, two_stream_tokens, unit_range
from paperrun.parts.vision.models import IMAGENET, load_vision_model, prepared

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())


def same_partition(first, second):
    pairs = set(zip(first.ravel().tolist(), second.ravel().tolist(), strict=True))
    return len(pairs) == len(np.unique(first)) == len(np.unique(second)) and ((first == 0) == (second == 0)).all()


@pytest.mark.parametrize("case", REFERENCE["fragment_selection"])
def test_selection_matches_the_reference_however_clusters_are_numbered(case):
    clusters, activation = np.array(case["clusters"]), np.array(case["activation"])
    for numbered in (clusters, np.random.default_rng(0).permutation(99)[clusters]):
        kept = fragments_of(numbered).kept(activation > 0.7 * activation.mean(), 0.3, 3)
        assert same_partition(instances_of(kept), np.array(case["instances"]))


@pytest.mark.parametrize("side", [5, 10, 11, 20])
def test_a_ring_fails_the_boundary_test_from_a_side_of_eleven(side):
    clusters = np.pad(np.ones((side - 2, side - 2), int), 1)
    fragments = fragments_of(clusters)
    assert fragments.boundary_scores.tolist() == [side**2 / (4 * side - 4), 1]
    assert fragments.kept(clusters >= 0, 0.3, 3)[0, 0] == (side < 11)


def test_the_boundary_test_cuts_touching_squares_apart():
    clusters = np.tile(np.pad(np.ones((18, 18), int), 1), (1, 2))
    found = [instances_of(fragments_of(clusters).kept(clusters >= 0, 0.3, most)).max() for most in (3, math.inf)]
    assert found == [2, 1]


def test_neighbours_and_the_least_area():
    cells = np.array([[1, 0, 0, 0], [0, 1, 1, 0]], bool)
    assert [instances_of(cells, neighbours).max() for neighbours in (4, 8)] == [2, 1]
    assert instances_of(cells, 4, 0.25).tolist() == [[0, 0, 0, 0], [0, 1, 1, 0]]


def test_k_means_matches_the_reference_and_scikit_learn():
    case = REFERENCE["kmeans"]
    assert (k_means(torch.tensor(case["features"]), 20, 100) + 1).tolist() == case["labels"]
    features = torch.randn(6, 20, 30, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    points = features.flatten(1).T.numpy()
    peer = KMeans(8, init=points[np.linspace(0, 599, 8).round().astype(int)], n_init=1, tol=0).fit(points)
    assert k_means(features, 8, 300).flatten().tolist() == peer.labels_.tolist()
    assert k_means(torch.ones(2, 3, 3), 20, 5).unique().tolist() == [0]


def reference_clip():
    stored = {key: torch.tensor(values) for key, values in REFERENCE["surgery"]["weights"].items()}
    tower = {"hidden_size": 8, "intermediate_size": 32, "num_attention_heads": 2, "num_hidden_layers": 7}
    clip = CLIPModel(
        CLIPConfig(text_config=tower, vision_config=tower | {"image_size": 4, "patch_size": 2}, projection_dim=4)
    )
    names = {
        "class_embedding": "embeddings.class_embedding",
        "positional_embedding": "embeddings.position_embedding.weight",
        "conv1": "embeddings.patch_embedding",
        "ln_pre": "pre_layrnorm",
        "ln_post": "post_layernorm",
        "transformer.resblocks": "encoder.layers",
        ".attn.": ".self_attn.",
        "ln_": "layer_norm",
        "c_fc": "fc1",
        "c_proj": "fc2",
    }
    clip.visual_projection.load_state_dict({"weight": stored.pop("proj").T})
    state = {}
    for key, value in stored.items():
        for old, new in names.items():
            key = key.replace(old, new)
        parts = zip("qkv", value.chunk(3), strict=True) if "in_proj" in key else [("", value)]
        state |= {key.replace("in_proj_", f"{letter}_proj."): part for letter, part in parts}
    clip.vision_model.load_state_dict(state)
    return clip.eval()


@torch.no_grad()
def test_two_streams_match_the_reference():
    case = {key: torch.tensor(values) for key, values in REFERENCE["surgery"].items() if key != "weights"}
    tokens = two_stream_tokens(reference_clip(), case["image"].view(1, 3, 6, 6))[0]
    torch.testing.assert_close(tokens, case["tokens"], atol=1e-4, rtol=0)
    for axis in ("token", "channel"):
        maps = unit_range(class_maps(tokens, case["text"], case["empty_text"], f"{axis}s").view(-1, 3, 3))
        torch.testing.assert_close(maps, case[f"map_{axis}_axis_norm"], atol=1e-4, rtol=0)


def test_the_class_token_is_plain_clips():
    clip, pictures = load_vision_model("tiny-random-clip", "clip"), torch.randn(2, 3, 32, 32)
    torch.testing.assert_close(two_stream_tokens(clip, pictures)[:, 0], clip.get_image_features(pictures).pooler_output)


SCENES = [discs.scene("test", at) for at in range(6)]


def means(found, kind="segm", agnostic=False):
    return [np.mean(shares) for shares in image_shares(SCENES, found, 3, kind, agnostic=agnostic).values()]


@pytest.mark.parametrize("kind", ["segm", "bbox"])
def test_the_truth_scores_one_and_nothing_scores_zero(kind):
    truth = [scene.truth for scene in SCENES]
    renamed = [
        [Instance(**vars(instance) | {"label": (instance.label + 1) % 3}) for instance in some] for some in truth
    ]
    assert means(truth, kind) == means(renamed, kind, True) == pytest.approx([1, 1, 1])
    assert means(renamed, kind) == means([[]] * 6, kind) == [0, 0, 0]
    twice = [first + second for first, second in zip(truth, renamed, strict=True)]
    assert means(twice, kind, True) == pytest.approx([1, 1, 1])


def test_shares_average_to_pycocotools_own_summary_and_single_out_a_bad_image():
    found = [
        [
            Instance.from_mask(instance.label, instance.mask().roll(at, 1), 1 / (1 + at))
            for at, instance in enumerate(scene.truth)
        ]
        for scene in SCENES
    ]
    found[2] = []
    categories = dict(enumerate(discs.CLASSES, 1))
    Path("truth.json").write_text(
        json.dumps(as_instances(SCENES, [(96, 128)] * 6, [scene.truth for scene in SCENES], categories))
    )
    truth = COCO("truth.json")
    peer = COCOeval(truth, truth.loadRes(as_results(SCENES, found, list(categories))), "segm")
    peer.evaluate()
    peer.accumulate()
    peer.summarize()
    assert means(found) == pytest.approx(peer.stats[[0, 1, 8]])
    assert np.argmin(image_shares(SCENES, found, 3, "segm", agnostic=False)["ap50"]) == 2


def square(label, top, value):
    mask = torch.zeros(1, 32, 32, dtype=torch.bool)
    mask[:, top : top + 12, top : top + 12] = True
    return Example(value * mask.expand(3, -1, -1).float(), mask, torch.tensor([label]))


def test_copy_paste_keeps_masks_on_their_pixels():
    counts = set()
    for seed in range(40):
        reseed(seed)
        pasted = copy_paste(square(0, 10, 50), square(1, 8, 200))
        counts.add(len(pasted.labels))
        assert pasted.masks.sum(0).max() == 1
        for mask, label in zip(pasted.masks, pasted.labels, strict=True):
            assert (pasted.pixels[0][mask] > 99).all() if label else (pasted.pixels[0][mask] == 50).all()
    assert counts == {1, 2}


def test_drop_loss_spares_only_predictions_that_touch_no_label():
    logits = torch.cat([square(0, top, 1).masks for top in (0, 8, 20)]).float() - 0.5
    assert overlaps_a_label(logits, square(0, 0, 1).masks, 0.01).tolist() == [True, True, False]
    shape = {"side": 64, "width": 32, "encoder_layers": 1, "decoder_layers": 1, "queries": 4, "loss_points": 16}
    detector = Detector(DetectorOptions(backbone_model="tiny-random-resnet", **shape), 2).eval()
    pixels, masks, labels = square(0, 0, 200)
    empty = Example(pixels, masks[:0], labels[:0])
    assert detector.losses([empty], 0.01)["cross_entropy"] == 0 < detector.losses([empty], None)["cross_entropy"]
    assert detector.losses([empty, square(1, 3, 99)], 0.01)["dice"] > 0

    reseed(0)
    ours = sum(detector.losses([square(0, 0, 200)], None).values())
    inputs = prepared(pixels[None], (64, 64), IMAGENET, "bilinear")
    theirs = detector.network(inputs, [masks.float()], [labels]).loss
    # Both sample their points at random.
    assert ours.item() == pytest.approx(theirs.item(), rel=0.3)
