import math

import pytest
import torch
from torchmetrics.functional.classification import multilabel_average_precision

from paperrun.common.errors import InputError
from paperrun.data.graphs import Schema
from paperrun.methods.laser.tasks import TASKS, reciprocal_ranks

NAN = math.nan


def task(name, targets="ab", mean=(), std=()):
    facts = {"targets": list(targets), "target_mean": mean, "target_std": std}
    return TASKS[name](Schema.model_construct(task=name, node_labels={}, node_attributes=[], **facts))


def test_graphs_are_read_from_their_mean_or_their_marked_node():
    nodes, batch = torch.tensor([[1.0], [3.0], [8.0]]), {"batch": torch.tensor([0, 0, 1]), "graph": torch.arange(2)}
    assert task("classification").read_out(nodes, torch.neg, batch).tolist() == [[-2], [-8]]
    batch["readout"] = torch.tensor([False, True, True])
    assert task("classification").read_out(nodes, torch.neg, batch).tolist() == [[-3], [-8]]


def test_average_precision_is_the_plain_mean_over_labels_that_vary():
    draws = torch.Generator().manual_seed(0)
    output, y = torch.randn(60, 3, generator=draws), (torch.rand(60, 3, generator=draws) < 0.3).float()
    y[:, 2], y[:10, 0] = 0, NAN
    expected = multilabel_average_precision(output[:, :2], y[:, :2].nan_to_num(-1).long(), 2, ignore_index=-1)
    scores, headline = task("multilabel", "abc").scores({"output": output, "y": y})
    assert scores.metrics["average_precision"] == headline == pytest.approx(float(expected))
    assert scores.notes == {"labels_scored": 2}
    with pytest.raises(InputError, match="Evaluate more graphs"):
        task("multilabel", "c").scores({"output": output[:, 2:], "y": y[:, 2:]})


@pytest.mark.parametrize(("name", "expected"), [("multilabel", math.log(2)), ("regression", 0.5)])
def test_missing_targets_reach_neither_loss_nor_gradient(name, expected):
    outputs = torch.zeros(1, 2, requires_grad=True)
    loss = task(name, mean=[0, 0], std=[2, 2]).loss(outputs, {"y": torch.tensor([[1, NAN]])})
    loss.backward()
    assert loss.item() == pytest.approx(expected)
    assert outputs.grad[0, 0] < 0 == outputs.grad[0, 1]


def test_regression_reports_in_the_users_units_and_in_standard_ones():
    regression = task("regression", mean=[10, 0], std=[2, 100])
    columns = {"output": torch.tensor([[1.0, 1.0]]), "y": torch.tensor([[13.0, 250.0]])}
    scores, headline = regression.scores(columns)
    assert scores.metrics == {"mae": (1 + 150) / 2, "standardised_mae": (0.5 + 1.5) / 2}
    assert headline == -1
    assert list(regression.table(columns, ["x"])[1]) == [["x", 12, 100]]


def test_node_classes_are_weighted_by_rarity_and_scored_by_macro_f1():
    nodes, outputs = task("nodes"), torch.tensor([[0.5, 0.5], [0.8, 0.2], [0.8, 0.2], [0.75, 0.25]]).log()
    batch = {"y": torch.tensor([0, 0, 0, 1]), "ptr": torch.tensor([0, 1, 4])}
    expected = torch.nn.functional.cross_entropy(outputs, batch["y"], weight=torch.tensor([1 / 4, 3 / 4]))
    assert nodes.loss(outputs, batch) == pytest.approx(float(expected))
    columns = nodes.columns(outputs, batch)
    assert nodes.scores(columns)[1] == pytest.approx((6 / 7 + 0) / 2)
    assert list(nodes.table(columns, "xy")[1])[:2] == [["x", 0, "a"], ["y", 0, "a"]]


def test_reciprocal_ranks():
    logits = torch.tensor([[9.0, 5, 7, 6], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]])
    assert reciprocal_ranks(logits, torch.tensor([[0, 0], [1, 2]])) == pytest.approx(((1 / 4 + 1 / 2) / 2, 3 / 4))
    assert reciprocal_ranks(logits, torch.tensor([[1], [2]])) == pytest.approx((1 / 2.5, 1 / 2))
    assert reciprocal_ranks(logits, torch.empty(2, 0, dtype=torch.long)) == (0, 0)


def test_links_are_ranked_within_their_graph_and_bonds_are_not_proposed():
    links, vectors = task("links", ""), torch.tensor([[9.0], [1], [2], [3]])
    batch = {
        "ptr": torch.tensor([0, 1, 4]),
        "edge_index": torch.tensor([[2, 3], [3, 2]]),
        "pair_index": torch.tensor([[1, 1], [3, 2]]),
        "pair_y": torch.tensor([1.0, 0]),
    }
    assert links.loss(vectors, batch) == pytest.approx((math.log1p(math.exp(-3)) + math.log1p(math.exp(2))) / 2)
    columns = links.columns(vectors, batch)
    assert links.scores(columns)[0].per_item["mrr"] == (0, 1)
    assert [row[:3] for row in links.table(columns, "xy")[1]] == [["y", 0, 2], ["y", 0, 1]]
