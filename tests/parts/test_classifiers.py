from typing import get_args

import pytest
import torch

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
