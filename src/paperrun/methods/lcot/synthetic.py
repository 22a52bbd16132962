"""The families of measures that the paper's notebooks generate."""

import math
from typing import Any, Literal

import numpy as np
import torch
from scipy import stats

from paperrun.common.errors import InputError
from paperrun.methods.lcot.data import AngleData, Measure
from paperrun.methods.lcot.embedding import embed, interpolate
from paperrun.options import Count, Natural, checked

_TURN = 2 * math.pi
_BINS = 360
_CLASS_CENTERS = {
    "one bump": (0.0,),
    "skewed": (0.0,),
    "opposite": (0.0, math.pi),
    "two close": (math.pi / 3, -math.pi / 3),
    "three, left": (0.0, math.pi / 2, -5 * math.pi / 9),
    "three, right": (0.0, -math.pi / 2, -3 * math.pi / 4),
}


def _bumps(name: str, label: str, centers: Any, concentration: float) -> Measure:
    turns = (np.arange(_BINS) + 0.5) / _BINS
    weights = stats.vonmises.pdf(_TURN * turns[:, None], concentration, loc=np.asarray(centers)).sum(1)
    return Measure(name, turns, weights, label)


def classes(count: int, random: np.random.Generator) -> list[Measure]:
    """Six classes of 50 to 99 samples each, around jittered centres."""
    measures = []
    for label, centers in _CLASS_CENTERS.items():
        for number in range(count):
            size = int(random.integers(50, 100))
            jittered = random.vonmises(centers, 40)
            if label == "skewed":
                angles = stats.skewnorm.rvs(100, loc=jittered[0], size=size, random_state=random)
            else:
                angles = random.vonmises(random.choice(jittered, size), 5)
            measures.append(Measure(f"{label} {number}", angles / _TURN, np.ones(size), label))
    return measures


def rotations(count: int, _random: np.random.Generator) -> list[Measure]:
    """Rotations of one bump and of two opposite ones, and the LCOT interpolants between the two."""
    shapes = {"one bump": np.array([0.0]), "two bumps": np.array([-math.pi / 2, math.pi / 2])}
    measures = [
        _bumps(f"{label} {number}", label, centers + _TURN * number / count, 100)
        for label, centers in shapes.items()
        for number in range(count)
    ]
    ends = measures[::count]
    first, second = embed(
        [torch.from_numpy(m.angles) for m in ends], [torch.from_numpy(m.weights) for m in ends], grid=_BINS
    )
    between = interpolate(first, second, torch.arange(1, count + 1) / (count + 1)).numpy()
    return measures + [Measure(f"between {n}", atoms, np.ones(_BINS), "between") for n, atoms in enumerate(between)]


def bumps(count: int, random: np.random.Generator) -> list[Measure]:
    """Jittered densities with one, two and three evenly spaced bumps, for barycentres."""
    return [
        _bumps(f"{size} bumps {number}", f"{size} bumps", random.vonmises(_TURN * np.arange(size) / size, 30), 50)
        for size in (1, 2, 3)
        for number in range(count)
    ]


class SyntheticAngles(AngleData):
    is_synthetic = True

    @checked
    def __init__(
        self,
        *,
        family: Literal["classes", "rotations", "bumps"],
        per_class: Count,
        seed: Natural,
        path: str | None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        if path is not None:
            raise InputError("This data is generated. To read data.path, add data=angles_file and data.unit=UNIT.")
        self.family = family
        self.per_class = per_class
        self.data_seed = seed

    def read_measures(self) -> tuple[list[Measure], str]:
        make = {"classes": classes, "rotations": rotations, "bumps": bumps}[self.family]
        return make(self.per_class, np.random.default_rng(self.data_seed)), f"the generated family {self.family!r}"
