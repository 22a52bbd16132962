"""What GAPN and its baselines share: choosing among trees, scoring the assembly, and writing it out."""

import statistics
import time
from collections import defaultdict
from typing import Any

import torch

from paperrun.common.files import write_json
from paperrun.data.base import Batch, Evaluation
from paperrun.methods.gapn import figures, geometry
from paperrun.methods.gapn.complexes import Action, Complex, assemble
from paperrun.methods.gapn.data import Complexes
from paperrun.methods.gapn.preferences import preferred_trees
from paperrun.methods.gapn.structures import write_structure
from paperrun.options import Count, checked
from paperrun.runner.base import Items, Method, Outputs, Scores, Trivial

_BANDS = {"small": range(3, 11), "large": range(11, 31)}
_STRUCTURES_IN_A_TEST = 3


class Assembler(Method):
    @checked
    def __init__(self, *, best_of: Count) -> None:
        super().__init__()
        self.best_of = best_of

    def build(self, data: Complexes) -> None:
        self.data = data

    def trees(self, row: int, count: int) -> list[list[Action]]:
        """Up to `count` for one complex, the preferred one first."""
        raise NotImplementedError

    @property
    def is_largest_first(self) -> bool:
        return False

    def _largest_first(self, row: int) -> float:
        whole = self.data.complexes[row]
        actions = _chosen(whole, preferred_trees(whole, "largest", self.best_of))
        return geometry.tm_score(assemble(whole, actions), whole.native)

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        whole = self.data.complexes[batch["row"]]
        began = time.perf_counter()
        actions = _chosen(whole, self.trees(batch["row"], self.best_of))
        found: dict[str, Any] = {"row": batch["row"], "actions": actions, "seconds": time.perf_counter() - began}
        found |= {"clashes": _clashes(whole, actions), "complete": float(len(actions) == whole.size - 1)}
        if whole.contacts is not None:
            placed = assemble(whole, actions)
            found["tm_score"] = geometry.tm_score(placed, whole.native)
            # The RMSD of a part would reward stopping early, so the missing chains are docked onto the first.
            rest = [(actions[0][0], chain) for chain, points in enumerate(placed) if points is None]
            every_chain = [points for points in assemble(whole, [*actions, *rest]) if points is not None]
            found["rmsd"] = geometry.rmsd(torch.cat(every_chain), torch.cat(whole.native))
        return {name: [value] for name, value in found.items()}

    predict_step = test_step

    def _by_size(self, found: dict[str, Any], name: str) -> dict[int, list[float]]:
        groups = defaultdict(list)
        for row, value in zip(found["row"], found[name], strict=True):
            groups[self.data.complexes[row].size].append(value)
        return dict(sorted(groups.items()))

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        found = items["complexes"]
        scores = Scores(per_item={name: found[name] for name in ("tm_score", "rmsd", "clashes", "complete")})
        for name in ("tm_score", "rmsd"):
            scores.metrics[f"median_{name}"] = statistics.median(found[name])
            by_size = self._by_size(found, name)
            bands = {
                band: [value for size in sizes for value in by_size.get(size, [])] for band, sizes in _BANDS.items()
            }
            if all(bands.values()):
                scores.metrics |= {f"{name}_{band}": statistics.fmean(values) for band, values in bands.items()}
                scores.metrics |= {f"median_{name}_{band}": statistics.median(values) for band, values in bands.items()}
        # A note and no metric, as it differs between two runs of one seed.
        scores.notes["seconds_per_complex"] = statistics.fmean(found["seconds"])
        if evaluation == "test" and not self.is_largest_first:
            largest = statistics.fmean(map(self._largest_first, found["row"]))
            scores.trivial = Trivial("largest-first assembly", "tm_score", largest, "max")
        return scores

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        found = items["complexes"]
        complexes = [self.data.complexes[row] for row in found["row"]]
        names = [name for name in ("tm_score", "rmsd", "clashes", "complete", "seconds") if name in found]
        rows = ([whole.name, whole.size, *(found[name][at] for name in names)] for at, whole in enumerate(complexes))
        outputs.write_table("complexes", ["complex", "chains", *names], rows)
        if "tm_score" in found:
            groups = {name: self._by_size(found, name) for name in names}
            means = (
                [size, len(rmsds), *(statistics.fmean(groups[name][size]) for name in names)]
                for size, rmsds in groups["rmsd"].items()
            )
            outputs.write_table("by_chain_count", ["chains", "complexes", *names], means)
            figures.by_chain_count(outputs.figures / "by_chain_count.png", groups["tm_score"], groups["rmsd"])
        for at, whole in enumerate(complexes[: None if evaluation == "predict" else _STRUCTURES_IN_A_TEST]):
            actions = found["actions"][at]
            placed = assemble(whole, actions)
            write_structure(outputs.artifacts / f"{whole.name}.cif", whole, actions, placed)
            tree = [{"onto": whole.chains[a].name, "chain": whole.chains[b].name} for a, b in actions]
            write_json(outputs.artifacts / f"{whole.name}.json", {"tree": tree, "clashes": found["clashes"][at]})
            if not at:
                figures.assembly(outputs.figures / "assembly.png", whole, actions, placed, found["clashes"][at])


def _chosen(whole: Complex, trees: list[list[Action]]) -> list[Action]:
    return trees[0] if len(trees) == 1 else min(trees, key=lambda tree: (-len(tree), _clashes(whole, tree)))


def _clashes(whole: Complex, actions: list[Action]) -> int:
    return geometry.clashes([points for points in assemble(whole, actions) if points is not None])
