import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image
from pycocotools import mask as run_lengths
from pycocotools.coco import COCO
from transformers import Mask2FormerForUniversalSegmentation

from paperrun.common.errors import InputError
from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import result_of
from paperrun.methods.zip import discs
from paperrun.methods.zip.coco_files import as_instances
from paperrun.methods.zip.pipeline import two_step
from paperrun.parts.language.language_models import load_tokenizer
from paperrun.parts.vision.models import load_vision_model
from paperrun.parts.vision.sam import Sam
from paperrun.runner.config import preflight
from paperrun.runner.config.compose import Composer

OWN = ("scale=smoke", "data=scenes_folder", "data.path=pictures")
NAMED = "data.classes=[red disc,green disc,blue disc]"
DRAWN = ("clue=colour", "backbone=pixels")


def metrics(directory):
    return {name.removeprefix("test/"): value for name, value in result_of(directory)["metrics"].items()}


@pytest.fixture
def document():
    """Pictures, and their annotations, which are not written."""
    scenes = [discs.scene("own", at) for at in range(5)]
    Path("pictures").mkdir()
    for scene in scenes:
        Image.fromarray(scene.pixels().permute(1, 2, 0).numpy()).save(f"pictures/{scene.name}")
    return as_instances(
        scenes, [(96, 128)] * 5, [scene.truth for scene in scenes], dict(zip((3, 7, 90), discs.CLASSES, strict=True))
    )


def annotated(document):
    Path("truth.json").write_text(json.dumps(document))
    return *OWN, "data.annotations_path=truth.json"


def test_only_the_boundary_test_counts_touching_discs(paperrun):
    for method in ("zip_clue", "zip_fragments", "zip_boundary"):
        paperrun(f"method={method}", f"hydra.run.dir={method}")
    assert metrics("zip_boundary")["mask_ap50"] > 0.95
    assert max(metrics(run)["mask_ap50"] for run in ("zip_clue", "zip_fragments")) < 0.3


def test_a_folder_and_names_give_coco_files_at_the_right_pixels(paperrun, document):
    Path("pictures/sub").mkdir()
    tall = np.full((300, 100, 3), 200, np.uint8)
    tall[200:260, 10:40] = (0, 0, 255)
    Image.fromarray(tall).save("pictures/sub/tall.png")
    Image.new("L", (33, 7), 90).save("pictures/grey.jpg")
    paperrun("method=zip_boundary", *OWN, NAMED, *DRAWN, "hydra.run.dir=run")
    assert list(metrics("run")) == ["instances"]
    labels = COCO("run/artifacts/pseudo_labels.json")
    (image,) = (entry for entry in labels.imgs.values() if entry["file_name"] == "sub/tall.png")
    (found,) = labels.imgToAnns[image["id"]]
    assert labels.cats[found["category_id"]]["name"] == "blue disc"
    assert found["bbox"] == pytest.approx([10, 200, 30, 60], abs=1)
    assert len(labels.loadRes("run/artifacts/results.json").anns) == len(labels.anns)
    assert len(list(Path("run/artifacts/overlays").iterdir())) == 7

    # Its own labels, read back from an archive, are matched exactly.
    shutil.make_archive("packed", "zip", ".", "pictures")
    again = ("data.path=packed.zip", "data.annotations_path=run/artifacts/pseudo_labels.json")
    paperrun("method=zip_boundary", *OWN, *DRAWN, *again, "hydra.run.dir=again")
    assert metrics("again")["mask_ap"] == pytest.approx(1)


@pytest.mark.parametrize(
    "parts",
    [
        (),
        ("clue=clip_resnet", "backbone=dinov2"),
        ("clue=cam", "backbone=resnet", "method.clusters.start=clue"),
        ("method.clue.unit_along=channels", "method.backbone.layer=2", "method.selection.neighbours=8"),
    ],
)
def test_every_clue_and_backbone_finds_something(paperrun, document, parts):
    paperrun("method=zip", *OWN, NAMED, *parts, "method.clue.floor=0", "stage=predict", "hydra.run.dir=run")
    assert {annotation["category_id"] for annotation in json.loads(Path("run/artifacts/results.json").read_text())} & {
        1,
        2,
        3,
    }


def test_clip_loads_from_a_folder_and_another_model_is_refused(paperrun, document):
    load_vision_model("tiny-random-clip", "clip").save_pretrained("clip")
    load_tokenizer("tiny-random-clip").save_pretrained("clip")
    paperrun("method=zip", *OWN, NAMED, "method.clue.model=./clip", "hydra.run.dir=run")
    assert "clip" in str(result_of("run")["provenance"]["models"])
    assert "is a clip model" in paperrun("method=zip", *OWN, NAMED, "method.sam_model=./clip", status=2).output


def test_a_sweep_encodes_each_picture_once(paperrun, monkeypatch, tmp_path):
    monkeypatch.setenv("PAPERRUN_CACHE", str(tmp_path / "cache"))
    calls, encode = [], Sam._encode
    monkeypatch.setattr(Sam, "_encode", lambda *arguments: calls.append(1) or encode(*arguments))
    for setting in ("method=zip", "method=zip method.selection.min_share=0.5", "method=sam"):
        paperrun(*setting.split(), "scale=smoke")
    assert len(calls) == 3


def test_the_oracle_is_marked_everywhere_and_needs_annotations(paperrun, document):
    shown = paperrun("method=zip_boundary", *annotated(document), "clue=oracle", "backbone=pixels", "hydra.run.dir=run")
    assert "Oracle clue" in shown.output
    # On these scenes a colour says all that the oracle does.
    paperrun("method=zip_boundary", *annotated(document), *DRAWN, "hydra.run.dir=colour")
    assert metrics("run")["mask_ar100"] == metrics("colour")["mask_ar100"] > 0
    assert {annotation["category_id"] for annotation in json.loads(Path("run/artifacts/results.json").read_text())} == {
        3,
        7,
        90,
    }
    assert "Oracle clue" in paperrun("report", "run").output
    assert "reads annotations" in paperrun("method=zip", *OWN, NAMED, "clue=oracle", status=2).output


def test_a_subset_of_classes_and_every_form_of_mask(paperrun, document):
    paperrun("method=zip_boundary", *annotated(document), *DRAWN, "data.classes=blue disc", "hydra.run.dir=packed")
    for annotation in document["annotations"]:
        flat = np.concatenate([[0], run_lengths.decode(annotation["segmentation"]).ravel("F")])
        annotation["segmentation"]["counts"] = np.diff([0, *np.flatnonzero(np.diff(flat)), 96 * 128]).tolist()
    paperrun("method=zip_boundary", *annotated(document), *DRAWN, "data.classes=blue disc", "hydra.run.dir=run")
    assert metrics("run") == metrics("packed")
    assert {annotation["category_id"] for annotation in json.loads(Path("run/artifacts/results.json").read_text())} == {
        90
    }


@pytest.fixture(scope="module")
def annotated_config():
    return Composer(Catalog()).config(["method=zip_clue", *OWN, "data.annotations_path=truth.json", *DRAWN])


@pytest.mark.parametrize(
    ("section", "change", "message"),
    [
        ("annotations", {"segmentation": {"size": [96, 128], "counts": "oooooooo"}}, "run lengths"),
        ("annotations", {"segmentation": {"size": [96, 128], "counts": [5, 10**7]}}, "run lengths"),
        ("annotations", {"segmentation": [[0, 0, 1e30, 0, 5, 5]]}, "not a COCO instances file"),
        ("annotations", {"segmentation": [[0, 0, 1, 0, 5, 5, 2]]}, "odd number"),
        ("annotations", {"category_id": 4}, "not listed"),
        ("images", {"file_name": "lost.png"}, "lost.png"),
        ("images", {"id": 2}, "twice"),
        ("categories", {"name": "blue disc"}, "twice"),
    ],
)
def test_bad_annotations_are_refused(annotated_config, document, section, change, message):
    document[section][0].update(change)
    annotated(document)
    data = preflight.construct(annotated_config)[1]
    data.path = "pictures"
    data.annotations_path = "truth.json"
    with pytest.raises(InputError, match=message):
        data.load("fit")


def test_mistakes_are_named(paperrun, document):
    assert "Say what to look for" in paperrun("method=zip", *OWN, status=2).output
    assert (
        "Did you mean red disc"
        in paperrun("method=zip", *annotated(document), "data.classes=red disk", status=2).output
    )
    assert "Did you mean oracle" in paperrun("method=zip", "clue=orakle", status=2).output
    assert "none of" in paperrun("method=zip", *OWN, "data.classes=sofa", "clue=cam", status=2).output
    Image.new("RGB", (8, 8)).save("pictures/own-0.png")
    assert "annotations are for" in paperrun("method=zip_clue", *annotated(document), *DRAWN, status=2).output


def test_self_training_needs_no_annotations_and_goes_on_in_rounds(paperrun, document):
    start = ("method=zip_detector", *OWN, NAMED, *DRAWN, "trainer.max_steps=1")
    assert "Trained on the test images" in paperrun(*start, "hydra.run.dir=all").output
    truth = annotated(document)[-1]
    assert "every one of these test rows" in paperrun("from_run=all", "stage=test", truth, status=2).output
    assert "images that it trains on" in paperrun(*start, truth, status=2).output
    paperrun(*start, "data.test_images=1", "hydra.run.dir=first")
    paperrun("from_run=first", "method.labels=detector", "method.confidence=0", "hydra.run.dir=second")
    paperrun("resume=second", "trainer.max_steps=2")
    tune = ("from_run=second", "method.labels=annotations")
    assert "besides those that are tested" in paperrun(*tune, status=2).output
    shown = paperrun(*tune, truth, "data.val_images=0", "data.train_share=0.5", "hydra.run.dir=tuned")
    assert "Trained on true labels" in shown.output
    assert "mask_ap" in metrics("tuned")
    assert "knows other classes" in paperrun("from_run=first", "stage=predict", "data.classes=cat", status=2).output
    assert "from_run" in paperrun("method=zip_detector", "scale=smoke", "method.labels=detector", status=2).output


def names_in(run):
    return sorted(image["file_name"] for image in COCO(f"{run}/artifacts/pseudo_labels.json").imgs.values())


def test_a_stored_run_takes_every_picture_of_a_new_folder(paperrun, document):
    paperrun("method=zip_clue", *annotated(document), *DRAWN, "data.test_images=2", "hydra.run.dir=run")
    shutil.copytree("pictures", "new")
    Image.new("RGB", (128, 96)).save("new/own-4.png")
    paperrun("from_run=run", "stage=test", "data.path=new", annotated(document)[-1], "hydra.run.dir=tested")
    assert names_in("tested") == [f"own-{at}.png" for at in range(5)]

    Path("new/own-0.png").rename("new/unlisted.png")
    Image.new("RGB", (40, 30)).save("new/own-1.png")
    paperrun("from_run=run", "stage=predict", "data.path=new", "hydra.run.dir=predicted")
    assert names_in("predicted") == [*(f"own-{at}.png" for at in range(1, 5)), "unlisted.png"]


def test_the_smoke_classifier_knows_one_of_cocos_classes(paperrun, shared):
    """The claim's arms with activation maps need one."""
    shown = paperrun("method=zip_fragments", "scale=smoke", "data=coco_val", "clue=cam", "backbone=resnet")
    assert "It covers 1 of 80 classes" in shown.output


def test_a_detector_keeps_test_folders_and_copies_out_of_training(annotated_config, document):
    Path("pictures/test").mkdir()
    Image.open("pictures/own-0.png").save("pictures/test/copy.bmp")
    Path("pictures/own-1.png").rename("pictures/test/own-1.png")
    data = preflight.construct(annotated_config)[1]
    vars(data).update(path="pictures", annotations_path=None, names=["disc"])
    data.load("fit")
    data.keep_test_unseen()
    assert sorted(scene.name for scene in data.scenes["train"]) == ["own-2.png", "own-3.png", "own-4.png"]
    assert [scene.name for scene in data.scenes["test"]] == ["test/copy.bmp", "test/own-1.png"]


def test_a_detector_takes_all_of_a_new_folder_and_its_export_finds_the_same(paperrun, document):
    start = ("method=zip_detector", *annotated(document), *DRAWN, "trainer.max_steps=2")
    paperrun(*start, "data.test_images=2", "hydra.run.dir=run")
    network = Mask2FormerForUniversalSegmentation.from_pretrained("run/artifacts/model")
    assert list(network.config.id2label.values()) == list(discs.CLASSES)
    results = json.loads(Path("run/artifacts/results.json").read_text())
    assert results
    for found in results:
        pixels = discs.scene("own", found["image_id"] - 1).pixels()[None].float()
        scaled = F.interpolate(pixels, 64, mode="bilinear", antialias=True) / 255
        mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
        with torch.no_grad():
            output = network((scaled - mean) / deviation)
        chances = F.interpolate(output.masks_queries_logits, (96, 128), mode="bilinear")[0].sigmoid()
        mask = torch.from_numpy(run_lengths.decode(found["segmentation"])) > 0
        query = ((chances > 0.5) != mask).sum((1, 2)).argmin()
        probability, label = output.class_queries_logits[0, query].softmax(0)[:-1].max(0)
        assert torch.equal(chances[query] > 0.5, mask)
        assert (3, 7, 90)[label] == found["category_id"]
        assert float(probability * chances[query][mask].mean()) == pytest.approx(found["score"], rel=1e-5)

    shutil.copytree("pictures", "new")
    Image.fromarray(discs.scene("new", 0).pixels().permute(1, 2, 0).numpy()).save("new/own-4.png")
    paperrun("from_run=run", "stage=test", "data.path=new", annotated(document)[-1], "hydra.run.dir=new_run")
    assert names_in("new_run") == ["own-0.png", "own-1.png", "own-4.png"]
    paperrun("from_run=run", "stage=predict", "data.path=new", "data.eval_limit=1", "hydra.run.dir=all")
    assert len(names_in("all")) == 5


@pytest.mark.slow
def test_the_detector_learns_from_pseudo_labels(paperrun):
    small = ("method.detector.side=64", "data.train_share=0.25", "data.val_images=0", "trainer.max_steps=600")
    paperrun("method=zip_detector", *small, "hydra.run.dir=run")
    assert metrics("run")["mask_ap50"] > 0.25


@pytest.mark.slow
def test_real_sam_outlines_true_boxes_and_activation_maps_find_the_cat(shared):
    method, data = preflight.construct(
        Composer(Catalog()).config(["method=zip", "data=coco_val", "clue=cam", "backbone=pixels"])
    )
    data.load("test")
    method.build(data)
    scene = data.scenes["test"][2]
    pixels, boxes = scene.pixels(), torch.tensor([instance.box for instance in scene.truth])
    boxes[:, 2:] += boxes[:, :2]
    found = [mask for mask, _ in two_step(method.pipeline.sam, pixels, boxes)]
    assert (
        np.mean(
            [
                (mask & true.mask()).sum() / (mask | true.mask()).sum()
                for mask, true in zip(found, scene.truth, strict=True)
            ]
        )
        > 0.6
    )
    clue, cat = method.pipeline.clue, data.classes.index("cat")
    with torch.no_grad():
        # The television takes most of a single-label classifier's probability, so the cat's map is read directly.
        assert data.classes.index("tv") in clue.maps(scene, pixels)
        coarse = clue.evidence(scene, pixels)[1][cat]
    strength = torch.nn.functional.interpolate(coarse[None, None], pixels.shape[1:], mode="bilinear")[0, 0]
    (mask,) = (instance.mask() for instance in scene.truth if instance.label == cat)
    assert strength[mask].mean() > 2 * strength[~mask].mean()
