"""The samplers on a score. The items are samples, and on a mixture the points of the rate study."""

import logging
import math
from typing import Annotated, Any

import torch
from pydantic import Field
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.precision import full_precision
from paperrun.common.seeding import generator
from paperrun.data.base import Batch, Evaluation, ItemSet
from paperrun.data.examples import ExampleData
from paperrun.methods.diffusion import figures, quality, rates
from paperrun.methods.diffusion.data import MixtureData
from paperrun.methods.diffusion.mixture import Mixture, fit_mixture
from paperrun.methods.diffusion.outputs import write_samples
from paperrun.methods.diffusion.samplers import Sampler, is_stochastic, sample
from paperrun.methods.diffusion.schedule import schedule
from paperrun.methods.diffusion.scores import Perturbed, Score
from paperrun.methods.diffusion.total_variation import NotInvertible, path_bound, score_errors, total_variation
from paperrun.options import Count, NonNegative, Options, Positive, checked
from paperrun.runner.base import Items, Method, Outputs, Scores, Trivial

log = logging.getLogger(__name__)

_DRAWS_FOR_ERRORS = 128
_MOST_FITTED_FEATURES = 4096


class ScoreError(Options):
    size: NonNegative
    frequency: Positive


class Sampling(Method):
    """Subclasses say where the score comes from."""

    @checked
    def __init__(
        self,
        *,
        samplers: Annotated[list[Sampler], Field(min_length=1)],
        steps: Count,
        c0: Positive,
        c1: Positive,
        samples: Count,
        error: ScoreError,
        rate_steps: list[Count],
        fit_from: Count,
    ) -> None:
        super().__init__()
        self.samplers = list(dict.fromkeys(samplers))
        self.steps = steps
        self.samples = samples
        self.c1 = c1
        self.error = error
        self.fit_from = fit_from
        self.schedules = {count: schedule(count, c0, c1) for count in sorted({steps, *rate_steps})}

    def source(self) -> Score:
        raise NotImplementedError

    def build(self, data: ExampleData) -> None:
        self.data = data
        self.coding = data.coding
        self.target = data.target if isinstance(data, MixtureData) else None
        data.own_items = self.item_sets

    def _rows(self, split: str) -> Tensor:
        return self.data.x[self.data.splits[split]].flatten(1)

    def _held_out(self) -> Tensor:
        rows = self._rows("test")
        return rows[torch.randperm(len(rows), generator=generator(0, "held out"))[: self.data.eval_limit]]

    def _measurements(self) -> list[tuple[str, int]]:
        """(sampler or path bound, T). The stochastic samplers' densities are within reach in one dimension only."""
        if self.target is None:
            return []
        names: list[str] = [name for name in self.samplers if self.target.dimensions == 1 or not is_stochastic(name)]
        if "ddpm" in names:
            names.append(rates.PATH_BOUND)
        return [(name, steps) for name in names for steps in self.schedules]

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        if evaluation == "val":
            return {}
        sets: dict[str, ItemSet] = {
            name: ItemSet(self.samples, self.data.eval_batch_size, lambda _: {}) for name in self.samplers
        }
        if evaluation == "test" and self.target is not None:
            sets["errors"] = ItemSet(1, 1, lambda _: {})
            if measurements := self._measurements():
                sets["rates"] = ItemSet(len(measurements), 1, lambda _: {})
        return sets

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        # Inference mode would silence the derivatives that samplers and densities need.
        with torch.inference_mode(False), torch.no_grad(), full_precision(self.device):
            source = self.source()
            levels = self.schedules[self.steps]
            if self.error.size:
                source = Perturbed(source, self.error.size, self.error.frequency)
            if batch["set"] in self.samplers:
                shape = (len(batch["index"]), math.prod(self.coding.shape))
                start = torch.randn(shape, dtype=torch.float64, device=self.device)
                return {"sample": sample(batch["set"], source, levels, start).float()}
            assert self.target is not None
            if batch["set"] == "errors":
                in_score, in_jacobian = score_errors(source, levels, self.target.to(self.device), _DRAWS_FOR_ERRORS)
                return {"score_error": [in_score], "jacobian_error": [in_jacobian]}
            name, steps = self._measurements()[batch["index"][0]]
            return {"tv": [self._measured(name, steps, source)]}

    def predict_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return self.test_step(batch, batch_idx)

    def _measured(self, name: Any, steps: int, source: Score) -> float:
        assert self.target is not None
        levels = self.schedules[steps]
        target = self.target.to(self.device)
        try:
            if name == rates.PATH_BOUND:
                return path_bound("ddpm", source, levels, target)
            return total_variation(name, source, levels, target)
        except NotInvertible as error:
            log.warning("No total variation is given where %s. More steps make each one smaller.", error)
            return math.nan

    def _curves(self, items: Items) -> dict[str, dict[int, float]]:
        curves: dict[str, dict[int, float]] = {}
        if "rates" in items:
            for (name, steps), value in zip(self._measurements(), items["rates"]["tv"], strict=True):
                curves.setdefault(name, {})[steps] = value
        return curves

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        train = self._rows("train")
        random = generator(self.seed, "yardsticks")
        drawn: dict[str, Tensor] = {name: items[name]["sample"] for name in self.samplers}
        # A new file that is tested whole has no training rows to take the yardsticks from.
        if len(train):
            drawn["gaussian"] = quality.gaussian_like(train, self.samples, random)
            drawn["training_rows"] = train[torch.randperm(len(train), generator=random)[: self.samples]]
        metrics = dict[str, float]()
        held_out = self._held_out()
        for name, rows in drawn.items():
            metrics |= {f"{kind}_{name}": value for kind, value in quality.distances(rows, held_out).items()}
        if self.target is not None:
            metrics |= {name: items["errors"][name][0] for name in ("score_error", "jacobian_error")}
            for name, curve in self._curves(items).items():
                metrics[f"tv_{name}"] = curve[self.steps]
                fitted = {steps: value for steps, value in curve.items() if steps >= self.fit_from and value > 0}
                if len(fitted) > 1:
                    metrics |= rates.slopes(name, fitted, self.c1, self.target.dimensions)
        scores = Scores(metrics, notes={"steps": self.steps, "samples": self.samples})
        if "gaussian" in drawn:
            first = f"sliced_wasserstein_{self.samplers[0]}"
            scores.trivial = Trivial("one Gaussian", first, metrics["sliced_wasserstein_gaussian"], "min")
        return scores

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        drawn: dict[str, Tensor] = {name: items[name]["sample"] for name in self.samplers}
        for name, rows in drawn.items():
            write_samples(outputs, name, rows, self.coding)
        held_out = self._held_out() if evaluation == "test" else None
        figures.samples(outputs.figures / "samples.png", drawn, held_out, self.coding)
        if curves := self._curves(items):
            points = [(name, *point) for name, curve in curves.items() for point in curve.items()]
            outputs.write_table("rates", ["sampler", "steps", "total_variation"], points)
            figures.rates(outputs.figures / "rates.png", curves, self.fit_from, self.coding.shape[0])


class ExactSampling(Sampling):
    """The score of the data's own mixture, or of one fitted to the training rows."""

    @checked
    def __init__(self, *, components: Count, ridge: Positive, **shared: Any) -> None:
        super().__init__(**shared)
        self.components = components
        self.ridge = ridge

    def build(self, data: ExampleData) -> None:
        if data.has_only_items:
            # Nothing is stored, and sampling takes no items: the path is what the mixture is fitted to.
            data.load("test")
        super().build(data)
        self.mixture = self.target or self._fitted(self._rows("train"))

    def _fitted(self, rows: Tensor) -> Mixture:
        if rows.shape[1] > _MOST_FITTED_FEATURES:
            raise InputError(f"{rows.shape[1]:,} features are too many for full covariances. Use method=diffusion.")
        if len(rows) < max(self.components, 2):
            raise InputError(f"method.components={self.components} needs more than {len(rows)} training rows.")
        return fit_mixture(rows, self.components, self.ridge, self.seed)

    def source(self) -> Score:
        return self.mixture.to(self.device)
