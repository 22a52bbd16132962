from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import torch
from PIL import Image

from paperrun.common.errors import InputError
from paperrun.parts.vision.classifiers import Architecture, build_classifier


@pytest.mark.parametrize(
    ("name", "classes", "stem", "count"),
    [
        ("resnet18", 1000, "imagenet", 11_689_512),
        ("resnet34", 1000, "imagenet", 21_797_672),
        ("resnet50", 1000, "imagenet", 25_557_032),
        ("resnet18", 10, "small", 11_173_962),
        ("cnn", 10, "small", 2_156_490),
        ("mlp", 10, "small", 3073 * 64 + 65 * 10),
    ],
)
def test_networks_have_their_published_sizes(name, classes, stem, count):
    with torch.device("meta"):
        network = build_classifier(name, (3, 32, 32), classes, stem=stem)
    assert sum(weight.numel() for weight in network.parameters()) == count


@pytest.mark.parametrize("name", get_args(Architecture))
def test_with_group_norm_each_row_is_classified_alone_at_any_size(name):
    torch.manual_seed(0)
    network, x = build_classifier(name, (1, 7, 9), 5, width=6, norm="group").double(), torch.randn(3, 1, 7, 9).double()
    logits = network(x)
    assert logits.shape == (3, 5)
    assert not torch.allclose(logits[0], logits[1])
    torch.testing.assert_close(network(x[:1]), logits[:1])


def test_table_rows_need_the_mlp():
    assert build_classifier("mlp", (4,), 3, hidden=[])(torch.ones(2, 4)).shape == (2, 3)
    with pytest.raises(InputError, match="takes images"):
        build_classifier("cnn", (4,), 3)


@pytest.mark.parametrize(
    "command",
    [
        "method=ca2fl data=image_folder method.model=resnet18",
        "method=gap data=image_folder method.model=resnet18 method.epochs=1 method.points=2 method.augment.crop=1",
        "method=cosmos_copy data=episodes_file data.path=episodes.npz method.autoencoder.encoder_widths=[4,4]",
        "method=cosmos_copy method.autoencoder.encoder_widths=[4,4] data.candidates=2 data.plans=1",
        "method=zip_detector data=scenes_folder data.path=pictures/a data.classes=red clue=colour backbone=pixels",
    ],
)
def test_no_narrow_shortcut_gets_channels_last(paperrun, command):
    """On AVX2, torch corrupts the heap in a 1 x 1 convolution of stride 2 on few channels in that layout.

    Pixels that were read as (H, W, 3) and permuted have it without anyone asking.
    """
    random = np.random.default_rng(0)
    for number, pixels in enumerate(random.integers(0, 256, (12, 8, 8, 3), dtype=np.uint8)):
        Path("pictures", "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(f"pictures/{'ab'[number % 2]}/{number}.png")
    frames = np.zeros((4, 2, 30, 30, 3), np.uint8)
    frames[:, :, :6, :6] = random.integers(100, 256, (4, 2, 1, 1, 3))
    np.savez("episodes.npz", frames=frames, actions=np.zeros((4, 1), int))
    shortcuts = []

    def check(layer, inputs):
        if isinstance(layer, torch.nn.Conv2d) and (layer.kernel_size, layer.stride) == ((1, 1), (2, 2)):
            shortcuts.append(layer)
            assert inputs[0].is_contiguous()

    path = ["data.path=pictures"] if "image_folder" in command else []
    with torch.nn.modules.module.register_module_forward_pre_hook(check):
        paperrun(*command.split(), *path, "scale=smoke", "trainer.max_steps=1")
    assert shortcuts
