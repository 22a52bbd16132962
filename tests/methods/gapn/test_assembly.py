import json
from functools import partial
from pathlib import Path

import pytest
import torch

from paperrun.data.tables import ReadOptions, find_files
from paperrun.methods.gapn import Agent, Complex, assemble, dimers, geometry
from paperrun.methods.gapn.baselines import best_tree
from paperrun.methods.gapn.complexes import Chain, Copy
from paperrun.methods.gapn.episodes import TIE_BREAKING, native_trees, play, poses_after, stacked
from paperrun.methods.gapn.generated import generated_complex
from paperrun.methods.gapn.structures import read_chains
from paperrun.methods.gapn.tree_search import tree_search

MADE_UP = json.loads(Path(__file__).with_name("reference.json").read_text())
double = partial(torch.tensor, dtype=torch.float64)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def scores(whole, actions):
    placed = assemble(whole, list(map(tuple, actions)))
    return geometry.rmsd(torch.cat(placed), torch.cat(whole.native)), geometry.tm_score(placed, whole.native)


def assert_runs(whole, runs):
    for run in runs:
        assert scores(whole, run["actions"]) == (
            pytest.approx(run["rmsd"], abs=1e-3),
            pytest.approx(run["tm_score"], abs=0.01),
        )


def invented(size, noise=0.0):
    return dimers.with_made_dimers(generated_complex(f"of {size}", size, size, 0), "decoy", noise, 0)


def real(shared, name, kind):
    chains = read_chains(find_files(shared / f"data/pdb-m/structures/{name}.pdb.gz", ReadOptions())[0], 3)
    return dimers.with_made_dimers(Complex(name, chains, contacts=dimers.contact_pairs(chains)), kind, 0, 0)


def test_made_up_assemblies_match_the_reference_and_a_mirror_is_no_fit():
    pairs = {
        tuple(dimer["pair"]): tuple(Copy(torch.eye(4), double(side)) for side in dimer["coords"])
        for dimer in MADE_UP["dimers"]
    }
    whole = Complex(
        "",
        [Chain("", "", double(points)) for points in MADE_UP["native"]],
        pairs | {key[::-1]: copies[::-1] for key, copies in pairs.items()},
    )
    assert_runs(whole, MADE_UP["runs"])
    native = torch.cat(whole.native)
    assert geometry.rmsd(native * double([-1, 1, 1]), native) == pytest.approx(MADE_UP["mirror_rmsd"], abs=1e-3)
    assert geometry.tm_score([*whole.native[:3], None], whole.native) == pytest.approx(
        sum(map(len, whole.native[:3])) / len(native)
    )


def test_real_assemblies_match_the_reference(shared):
    for case in json.loads((shared / "reference/gapn.json").read_text())["real"]:
        whole = real(shared, case["pdb_id"], "shift")
        assert whole.contacts.triu().nonzero().tolist() == case["contact_pairs"]
        assert_runs(whole, case["runs"])


def test_decoys_touch_without_clashing_and_tree_search_sees_through_shifts(shared):
    whole = real(shared, "2ba0", "decoy")
    for a, b in (~whole.contacts).triu(1).nonzero().tolist():
        assert torch.cdist(*whole.dimer(a, b)).min() == pytest.approx(4.5)
    whole = real(shared, "1ku8", "shift")
    assert scores(whole, tree_search(whole, 1000))[1] > 0.99


def test_batched_rmsd_from_moments_equals_superposing_atoms_and_native_trees_are_perfect():
    complexes = [invented(size).shuffled(torch.Generator().manual_seed(0)) for size in (2, 7, 4, 9)]
    moments, relative = (
        stacked([whole.moments for whole in complexes]),
        stacked([whole.relative for whole in complexes], 2),
    )
    present = moments[:, :, 3, 3] > 0
    episodes = play(torch.zeros(4, 9, 9), present)
    found = geometry.rmsd_of_poses(poses_after(episodes.actions, episodes.mask, relative), moments)
    assert found.tolist() == pytest.approx(
        [scores(whole, episodes.listed(at))[0] for at, whole in enumerate(complexes)], abs=1e-5
    )
    assert found.max() > 5
    native = native_trees(stacked([whole.contacts for whole in complexes], 2), present)
    assert [scores(whole, native.listed(at)) for at, whole in enumerate(complexes)] == [
        pytest.approx((0, 1), abs=1e-9)
    ] * 4


@pytest.mark.parametrize("size", [3, 4, 5])
def test_every_spanning_tree_is_reachable_also_between_equal_chains(size):
    episodes = play(torch.zeros(6000, size, size), torch.ones(6000, size, dtype=torch.bool), TIE_BREAKING)
    assert len(episodes.trees()[0][:, -1].unique(dim=0)) == size ** (size - 2)


def test_no_sampled_tree_beats_the_exhaustive_one():
    whole = invented(4, noise=2.0)
    episodes = play(torch.zeros(200, 4, 4), torch.ones(200, 4, dtype=torch.bool))
    assert scores(whole, best_tree(whole))[0] == pytest.approx(
        min(scores(whole, episodes.listed(at))[0] for at in range(200))
    )
    assert scores(whole, best_tree(whole))[0] > 0.3


def test_the_networks_ignore_padding_and_order_and_sampling_follows_the_probabilities():
    agent, embeddings, present = Agent(torch.randn(9, 5), 16), 5 * torch.randn(1, 6, 5), (torch.arange(6) < 4)[None]
    logits, order = agent.policy.logits(embeddings, present), [2, 0, 3, 1]
    torch.testing.assert_close(agent.policy.logits(embeddings[:, order], present[:, :4]), logits[:, order][:, :, order])
    episodes = play(logits.expand(20000, -1, -1), present.expand(20000, -1))
    logs = agent.policy(embeddings.expand(20000, -1, -1), present.expand(20000, -1), episodes)[0]
    assert (episodes.actions[:, 0] == episodes.actions[0, 0]).float().mean() == pytest.approx(
        logs[0, 0].exp().item(), abs=0.01
    )
    assert episodes.actions[:, 0].unique().tolist() == [6 * a + b for a in range(4) for b in range(4) if a != b]
    outputs = []
    for size in (6, 4):
        forced = torch.zeros(1, size, size)
        forced[0, [0, 1, 1], [1, 2, 3]] = torch.tensor([300.0, 200, 100])
        played = play(forced, present[:, :size])
        found = (
            *agent.policy(embeddings[:, :size], present[:, :size], played),
            agent.discriminator(embeddings[:, :size], played),
        )
        outputs.append([part[:, :3] for part in found])
    torch.testing.assert_close(*outputs)
