import json
from collections import Counter
from pathlib import Path

import pytest
import torch

from paperrun.methods.cosmos import equivariant_ranks, matched_distances, matching, sprites, step
from paperrun.methods.cosmos.compositions import compounds, simulate
from paperrun.methods.cosmos.masks import colour_regions
from paperrun.methods.cosmos.planning import offset_errors, plan

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
SPLITS = ("train", "val", "test")


@pytest.mark.parametrize("episode", REFERENCE["episodes"])
def test_reference_episodes_replay_exactly(episode):
    positions, actions = torch.tensor(episode["positions"]), torch.tensor(episode["actions"])
    weights = torch.tensor(episode["weights"]).expand(len(actions), -1)
    assert torch.equal(
        step(positions[:-1], weights, weights < 0, actions // 4, actions % 4, episode["grid"]), positions[1:]
    )


@pytest.mark.parametrize(
    ("start", "outsider", "end"),
    [
        ([[0, 0], [2, 2], [4, 4]], 0, [[0, 1], [2, 3], [4, 4]]),
        ([[0, 0], [2, 4], [4, 4]], 0, None),
        ([[0, 0], [2, 2], [2, 3]], 0, [[0, 1], [2, 3], [2, 4]]),
        ([[0, 0], [2, 2], [2, 3]], 9, None),
        ([[0, 0], [0, 1], [4, 4]], 0, [[0, 1], [0, 2], [4, 4]]),
        ([[0, 0], [0, 2], [0, 1]], 0, [[0, 1], [0, 3], [0, 2]]),
    ],
)
def test_a_pair_moves_together_or_not_at_all(start, outsider, end):
    linked, east = torch.tensor([[True, True, False]]), torch.tensor([1])
    assert step(torch.tensor([start]), torch.tensor([[2, 3, outsider]]), linked, torch.tensor([0]), east, 5)[
        0
    ].tolist() == (end or start)


@pytest.mark.parametrize("objects", [3, 4, 5])
def test_entity_splits_are_disjoint_and_hold_every_object_equally_often(objects):
    sets = [{frozenset(compound) for compound in compounds("entity", objects, split)} for split in SPLITS]
    assert len(set.union(*sets)) == sum(map(len, sets))
    for held in sets:
        counts = Counter(atom for compound in held for atom in compound)
        assert (len(counts), len(set(counts.values()))) == (25, 1)


@pytest.mark.parametrize("objects", [2, 3, 5])
def test_linked_pairs_are_disjoint_and_made_of_the_same_objects(objects):
    pairs = [{frozenset(compound[:2]) for compound in compounds("team", objects, split)} for split in SPLITS]
    assert len(set.union(*pairs)) == sum(map(len, pairs)) == 50
    assert frozenset.union(*pairs[0]) == frozenset.union(*pairs[2])


@pytest.mark.parametrize("composition", ["entity", "team", "sticky"])
def test_episodes_keep_the_rules_and_can_be_read_back_from_their_frames(composition):
    boards = simulate(composition, 5, "train", 60, 20, 5, 0)
    assert ((boards.positions >= 0) & (boards.positions < 5)).all()
    assert ((boards.positions[:, :, None] == boards.positions[:, :, :, None]).all(4).sum(3) == 1).all()
    offsets = boards.positions[:, :, 0] - boards.positions[:, :, 1]
    assert (offsets == offsets[:, :1]).all() == (composition != "entity")
    assert (offsets.abs().sum(2) == 1).all() == (composition == "sticky")
    last, kinds = boards.positions[:8, -1], boards.shapes[:8]
    for size in (40, 224):
        frames, masks = sprites.draw(last, kinds, boards.colours[:8], 5, size)
        assert torch.equal(sprites.cells_of(frames, kinds, boards.colours[:8], 5), last)
        assert (colour_regions(frames, 5)[:, None] == masks[:, :, None]).flatten(3).all(3).any(2).all()
    assert (sprites.cells_of(0 * frames, kinds, boards.colours[:8], 5) == -1).all()
    assert not colour_regions(0 * frames, 2).any()


def test_ranks_match_the_reference_and_ties_count_against():
    case = REFERENCE["ranking"]
    targets = torch.tensor(case["target"])
    assert (1 / equivariant_ranks(torch.tensor(case["pred"]), targets)).mean() == pytest.approx(case["eq_mrr"])
    many = torch.randn(200, 4, 3)
    assert (equivariant_ranks(many.roll(1, 1), many) == 1).all()
    assert (equivariant_ranks(0 * targets, 0 * targets) == len(targets)).all()


def test_ranks_in_groups_are_among_equally_many_candidates():
    targets = torch.arange(5.0).view(5, 1, 1)
    # The groups are (0, 1), (2, 3) and, for the last row alone, (3, 4).
    assert matching.ranks_in_groups(0 * targets, targets, 2).tolist() == [1, 2, 1, 2, 2]
    assert matching.ranks_in_groups(0 * targets, targets, 9).tolist() == [1, 2, 3, 4, 5]


def test_the_hungarian_solver_agrees_with_trying_every_order(monkeypatch):
    first, second = torch.randn(2, 30, 5, 4)
    enumerated = matched_distances(first, second)
    monkeypatch.setattr(matching, "_MOST_ENUMERATED", 0)
    torch.testing.assert_close(matched_distances(first, second), enumerated)


def test_the_true_dynamics_plan_the_true_states():
    boards = simulate("entity", 3, "test", 1, 30, 5, 0)

    def predict(slots, actions):
        acted, weights = (boards.shapes == actions[:, None] // 4).byte().argmax(1), boards.shapes.expand(len(slots), -1)
        return torch.cat([step(slots[..., :2], weights, weights < 0, acted, actions % 4, 5), slots[..., 2:]], 2)

    states = torch.cat([boards.positions, 9 * boards.shapes[:, None, :, None].expand(-1, 31, -1, -1)], 3)
    chosen = plan(
        predict, states[:, 0], states[:, 1:].flip(2), (4 * boards.shapes[..., None] + torch.arange(4)).flatten(1)
    )
    assert torch.equal(predict(states[0, :-1], chosen[0]), states[0, 1:])
    assert offset_errors(torch.tensor([[3, 4]]), torch.tensor([[1, 4]]), 5, 1).tolist() == [[2, 2]]
