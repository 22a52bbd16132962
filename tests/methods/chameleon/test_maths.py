import json
import math
from pathlib import Path

import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch import nn
from torch.distributions import Normal, kl_divergence
from torch.testing import assert_close

from paperrun.common.seeding import generator
from paperrun.methods.chameleon import (
    Roc,
    label_only_distance,
    lira_scores,
    logit_scale,
    membership_scores,
    neighbours,
    next_counts,
    poison_rows,
    white_box_distance,
)
from paperrun.methods.chameleon.attack import half_subsets, membership, out_mean
from paperrun.methods.chameleon.neighbourhood import gaussian_kl

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
MEMBER = torch.tensor(REFERENCE["member"]).bool()


def double(values):
    return torch.tensor(values, dtype=torch.float64)


PHI, CANDIDATE_PHI = (logit_scale(double(REFERENCE[name])) for name in ("conf", "candidate_conf"))


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def test_phi_neighbours_and_lira_equal_the_reference():
    assert_close(PHI, double(REFERENCE["phi"]))
    for threshold, expected in REFERENCE["neighbours"].items():
        is_kept = neighbours(PHI, CANDIDATE_PHI, MEMBER, float(threshold))
        assert [row.nonzero()[:, 0].tolist() for row in is_kept] == expected
        capped = neighbours(PHI, CANDIDATE_PHI, MEMBER, float(threshold), limit=3)
        assert [row.nonzero()[:, 0].tolist() for row in capped] == [kept[:3] for kept in expected]
    assert_close(lira_scores(PHI, MEMBER), double(REFERENCE["lira"]))


def test_poison_equals_the_reference():
    def counts_at(threshold):
        counts, finished = torch.zeros(8, dtype=torch.long), torch.zeros(8, dtype=torch.bool)
        # The reference has a seventh round, which changes nothing.
        for confidence in double(REFERENCE["poison"]["conf_by_round"])[:6]:
            counts, finished = next_counts(counts, finished, out_mean(confidence, MEMBER), threshold)
        return counts

    assert counts_at(0.13).tolist() == REFERENCE["poison"]["counts"]
    rows = poison_rows(counts_at(0.13), torch.tensor(REFERENCE["poison"]["labels"]), 10)
    assert torch.stack(rows, 1).tolist() == REFERENCE["poison"]["rows"]
    assert not counts_at(1.0).any()


def test_a_finished_point_never_resumes():
    counts, finished = next_counts(torch.tensor([2, 2]), torch.tensor([True, False]), torch.tensor([0.9, 0.9]), 0.13)
    assert (counts.tolist(), finished.tolist()) == ([2, 3], [True, False])


def test_roc_equals_the_reference_and_never_exceeds_its_rate():
    expected = REFERENCE["roc"]
    scores, member = double(expected["score"]), torch.tensor(expected["member"]).bool()
    roc = Roc(scores, member)
    assert (roc.auc, roc.balanced_accuracy) == pytest.approx((expected["auc"], expected["best_balanced_accuracy"]))
    for rate, tpr in expected["tpr_at_most_fpr"].items():
        point = roc.at(float(rate))
        assert point.tpr == pytest.approx(tpr) == (scores[member] >= point.threshold).double().mean().item()
        assert (scores[~member] >= point.threshold).sum() == point.false_positives <= float(rate) * roc.negatives
    assert (roc.negatives, roc.resolves(0.01), roc.resolves(0.001)) == (216, True, False)
    assert Roc(double([math.inf, 1]), torch.tensor([True, False])).auc == 1


def test_kl_and_its_direction():
    means, deviations = torch.randn(2, 50), torch.rand(2, 50) + 0.1
    expected = kl_divergence(Normal(means[0], deviations[0]), Normal(means[1], deviations[1]))
    assert_close(gaussian_kl(means[0], deviations[0], means[1], deviations[1]), expected)
    # Three times as wide about the same mean: KL is 0.65 from the point, and 2.9 from the candidate.
    point, member = double([[-1, 1, -1, 1]]), torch.tensor([[True, True, False, False]])
    candidates = torch.stack([point, 3 * point], 1)
    assert neighbours(point, candidates, member, 0.75).tolist() == [[True, True]]
    assert neighbours(point, candidates, member, 0.75, "candidate_first").tolist() == [[True, False]]
    assert neighbours(point[:, 1:3], candidates[..., 1:3], member[:, 1:3], 0).tolist() == [[True, False]]


@pytest.mark.parametrize("pool", [12, 13])
def test_every_point_is_in_half_of_the_models(pool):
    points = torch.arange(12)
    subsets = half_subsets(pool, 8, points, generator(0))
    assert all(len(rows.unique()) == 6 for rows in subsets)
    assert membership(subsets, points).sum(1).tolist() == [4] * 12


def test_scores_count_labels_and_take_nothing_else():
    logits, labels = torch.tensor([[2.0, 1], [0, 1], [3, 0], [1, 2]]), torch.tensor([0, 1])
    owners = torch.tensor([0, 1, 0, 0])
    for scale in (1, 1e-3):
        scores = membership_scores(lambda x, scale=scale: (scale * x).argmax(1), logits, owners, labels)
        assert scores.tolist() == [2 / 3, 1]
    for leaky in (lambda x: x, lambda x: x.softmax(1).amax(1)):
        with pytest.raises(TypeError, match="class index"):
            membership_scores(leaky, logits, owners, labels)


def test_the_gap_attacks_auc_is_half_the_gap_above_chance():
    member = torch.arange(400) % 2 == 0
    is_correct = (torch.rand(400) < 0.6 + 0.3 * member).double()
    expected = 0.5 + (is_correct[member].mean() - is_correct[~member].mean()).item() / 2
    assert Roc(is_correct, member).auc == pytest.approx(expected) == roc_auc_score(member, is_correct)


def test_boundary_distances_approach_a_planes_from_above():
    plane, x = nn.Linear(20, 2).double().requires_grad_(False), torch.randn(30, 20, dtype=torch.float64)
    labels = plane(x).argmax(1)
    labels[0] = 1 - labels[0]
    exact = (plane(x) @ double([1, -1])).abs() / (plane.weight[0] - plane.weight[1]).norm()
    asked = []

    def predict(inputs):
        asked.append(len(inputs))
        return plane(inputs).argmax(1)

    def searched(budget):
        asked.clear()
        found = label_only_distance(predict, x, labels, torch.randn(16, 20).double(), budget, generator(0))
        assert sum(asked) <= budget * len(x)
        return found

    excess = []
    for found in (searched(200), searched(2500), white_box_distance(plane, x, labels)):
        assert found[0] == 0
        assert (found[1:] >= exact[1:] - 1e-9).all()
        excess.append((found[1:] / exact[1:] - 1).median())
    assert excess[0] > excess[1]
    assert max(excess[1:]) < 0.03
    constant = label_only_distance(lambda x: x.new_zeros(len(x)).long(), x, labels, x, 100, generator(0))
    assert torch.equal(constant, torch.where(labels == 0, torch.inf, 0).double())
