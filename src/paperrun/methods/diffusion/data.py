"""Gaussian mixtures, whose density is known, so that a sampler's error can be measured exactly."""

from typing import Annotated, Any

import torch
from pydantic import Field

from paperrun.common.errors import InputError
from paperrun.common.seeding import generator
from paperrun.data.base import DataFacts, DataModule, Stage, tensor_digest
from paperrun.data.examples import Coding, ExampleData
from paperrun.data.splitting.splits import Limits, SplitOptions
from paperrun.data.tables import ReadOptions
from paperrun.methods.diffusion.mixture import Mixture
from paperrun.options import Count, Natural, Positive, checked

Finite = Annotated[float, Field(allow_inf_nan=False)]


class MixtureData(ExampleData):
    """Kind `mixture`. The rows are draws from `target`, in its own units."""

    target: Mixture

    @checked
    def __init__(self, *, rows: Count, held_out_rows: Count, seed: Natural | None, **shared: Any) -> None:
        super().__init__(
            path=None, read=ReadOptions(), split=SplitOptions(), limit=Limits(), normalise="unit", **shared
        )
        self.sizes = {"train": rows, "val": held_out_rows, "test": held_out_rows}
        self.seed = seed

    def drawn(self, seed: int) -> Mixture:
        return self.target

    def load(self, stage: Stage) -> None:
        # The rows are drawn, so there is nothing for `ExampleData` to read, split or code.
        DataModule.load(self, stage)
        # Where the run's seed draws the mixture, the data set is the family, and its first member stands for it.
        seed = self.plan.seed if self.seed is None else self.seed
        first = self.drawn(self.seed or 0)
        self.target = target = self.drawn(seed)
        count = sum(self.sizes.values())
        size = target.dimensions
        self.x = target.sample(count, generator=generator(seed, "rows")).float()
        self.y = None
        self.splits = dict(zip(self.sizes, torch.arange(count).split(list(self.sizes.values())), strict=True))
        names = [f"x{number + 1}" for number in range(size)]
        self.coding = Coding(shape=[size], shift=[0] * size, scale=[1] * size, numeric=names)
        fingerprint = tensor_digest([first.weights, first.means, first.covariances])[:16]
        self.facts = DataFacts(f"a mixture of {len(target.weights)} Gaussians", fingerprint, self.sizes, synthetic=True)

    def fitted_state(self) -> dict[str, Any]:
        return super().fitted_state() | {"drawn_rows": self.sizes}

    def restore_fitted(self, checkpoint: dict[str, Any]) -> None:
        super().restore_fitted(checkpoint)
        stored = checkpoint.get("drawn_rows", self.sizes)
        # Equally many draws are the same draws, and the last of them are the test rows.
        if sum(stored.values()) == len(self.x) and self.sizes["test"] > stored["test"]:
            raise InputError("These sizes would test rows that the run in from_run has seen. Keep its data.rows.")

    def adopt(self, stored: Coding) -> bool:
        if (stored.shape, stored.shift, stored.scale) != (self.coding.shape, self.coding.shift, self.coding.scale):
            raise InputError(f"The model was not trained on a mixture in {self.target.dimensions} dimensions.")
        self.coding = stored
        return False


class StatedMixture(MixtureData):
    @checked
    def __init__(
        self,
        *,
        weights: Annotated[list[Positive], Field(min_length=1)],
        means: list[Finite] | list[Annotated[list[Finite], Field(min_length=1)]],
        deviations: list[Positive],
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        if not len(weights) == len(means) == len(deviations):
            raise InputError("data.weights, data.means and data.deviations need one entry each for every component.")
        if len({len(mean) for mean in means if isinstance(mean, list)}) > 1:
            raise InputError("The entries of data.means must be of one length.")
        shares, centres, widths = (torch.tensor(part, dtype=torch.float64) for part in (weights, means, deviations))
        centres = centres.view(len(weights), -1)
        self.target = Mixture(shares, centres, torch.diag_embed(widths[:, None].square().expand_as(centres)))


class RandomMixture(MixtureData):
    """Weights in a ratio of up to 3, means in [-2.5, 2.5], and deviations in [0.25, 0.5] along random axes."""

    @checked
    def __init__(self, *, components: Count, dimensions: Count, **shared: Any) -> None:
        super().__init__(**shared)
        self.components = components
        self.dimensions = dimensions

    def drawn(self, seed: int) -> Mixture:
        random = generator(seed, "mixture")
        components = self.components
        dimensions = self.dimensions

        def uniform(low: float, high: float, *shape: int) -> torch.Tensor:
            return torch.empty(components, *shape, dtype=torch.float64).uniform_(low, high, generator=random)

        axes = torch.linalg.qr(uniform(-1, 1, dimensions, dimensions)).Q * uniform(0.25, 0.5, 1, dimensions)
        return Mixture(uniform(1, 3), uniform(-2.5, 2.5, dimensions), axes @ axes.mT)
