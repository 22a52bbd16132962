"""Computing rewards is compared with superposing atoms in gemmi at each step, and inference with our tree search.

Chains have 120 residues. The times do not include predicting the dimers.
"""

import itertools

import gemmi
import numpy as np
import torch

from benchmarks.measure import aim, median_seconds, show
from paperrun.methods.gapn import Agent
from paperrun.methods.gapn.complexes import Chain, Complex
from paperrun.methods.gapn.dimers import contact_pairs, decoy, with_made_dimers
from paperrun.methods.gapn.episodes import TIE_BREAKING, play, poses_after, stacked
from paperrun.methods.gapn.geometry import moved, rmsd_of_poses
from paperrun.methods.gapn.tree_search import tree_search

# The mean length of PDB-M's test chains.
RESIDUES = 120
EPISODES = 64


def globules(size):
    random = torch.Generator().manual_seed(size)
    chains = []
    for number in range(size):
        points = 7 * torch.randn(RESIDUES, 3, dtype=torch.float64, generator=random)
        if chains:
            points = moved(decoy(torch.cat([chain.points for chain in chains]), points, random), points)
        chains.append(Chain(str(number), "", points))
    return with_made_dimers(Complex("", chains, contacts=contact_pairs(chains)), "decoy", 0, 0)


def positions(points):
    return list(itertools.starmap(gemmi.Position, points.tolist()))


def rewards(whole):
    episodes = play(torch.zeros(EPISODES, whole.size, whole.size), torch.ones(EPISODES, whole.size, dtype=torch.bool))
    trees = list(map(episodes.listed, range(EPISODES)))
    native = positions(torch.cat(whole.native))
    ready = {
        pair: (*(points.numpy() for points in whole.dimer(*pair)), positions(whole.dimer(*pair)[0]))
        for pair in whole.dimers
    }

    def by_atoms(tree):
        placed = {tree[0][0]: positions(ready[tree[0]][0]), tree[0][1]: positions(ready[tree[0]][1])}
        for a, b in tree[1:]:
            fit = gemmi.superpose_positions(placed[a], ready[a, b][2]).transform
            placed[b] = positions(ready[a, b][1] @ np.array(fit.mat.tolist()).T + fit.vec.tolist())
        return gemmi.superpose_positions(native, [position for at in range(whole.size) for position in placed[at]]).rmsd

    def ours():
        relative = stacked([whole.relative] * EPISODES, 2)
        moments = stacked([whole.moments] * EPISODES)
        return rmsd_of_poses(poses_after(episodes.actions, episodes.mask, relative), moments).tolist()

    np.testing.assert_allclose(ours(), list(map(by_atoms, trees)), atol=1e-3)
    return median_seconds({"plain": lambda: list(map(by_atoms, trees)), "ours": ours}, 5)


def inference(whole):
    agent = Agent(torch.randn(9, 21), 64)
    features = torch.randn(1, whole.size, 21)
    present = torch.ones(1, whole.size, dtype=torch.bool)

    def ours():
        return play(agent.policy.logits(agent.standardised(features), present), present, TIE_BREAKING).listed(0)

    ours()
    return median_seconds({"plain": lambda: tree_search(whole, 1000), "ours": ours}, 3)


if __name__ == "__main__":
    rows = []
    for whole in map(globules, (8, 16)):
        for name, measure, peer, bound in (
            (f"the RMSD of {EPISODES} episodes", rewards, "gemmi", 10),
            ("one tree", inference, "tree search", 20),
        ):
            with torch.no_grad():
                times = measure(whole)
            aim(f"{name}, against {peer}", times["plain"] / times["ours"], bound)
            rows.append(
                [
                    name,
                    str(whole.size),
                    *(f"{1000 * seconds:.1f}" for seconds in times.values()),
                    f"{times['plain'] / times['ours']:.0f}x",
                ]
            )
    show("GAPN beside gemmi, and beside tree search", ["", "chains", "peer, ms", "paperrun, ms", "speed"], rows)
