"""The audit. A training step is a round of shadow models, and the test stage's items are the target models."""

import dataclasses
import logging
import statistics
from functools import cached_property
from typing import Annotated, Any, Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.utils import get_total_norm

from paperrun.common.errors import InputError
from paperrun.common.precision import full_precision
from paperrun.common.seeding import generator
from paperrun.data.base import Batch, Evaluation, ItemSet
from paperrun.data.examples import Coding, ExampleData
from paperrun.methods.chameleon import attack, outside
from paperrun.methods.chameleon.augmentation import Augmentation, augmented
from paperrun.methods.chameleon.baselines import lira_scores
from paperrun.methods.chameleon.boundary import label_only_distance, white_box_distance
from paperrun.methods.chameleon.neighbourhood import Direction, logit_scale, neighbours
from paperrun.methods.chameleon.outputs import Findings, write_findings
from paperrun.methods.chameleon.pool import Pool
from paperrun.methods.chameleon.recipe import Recipe
from paperrun.methods.chameleon.records import Records, choose_records
from paperrun.options import Count, Natural, NonNegative, Options, Share, checked, require_extra
from paperrun.runner.base import Items, Method, Outputs, Scores

log = logging.getLogger(__name__)

Attack = Literal["neighbourhood", "candidates", "point", "boundary", "white_box", "lira"]
_FIXED_QUERIES = ("neighbourhood", "candidates", "point")
_BOUNDARY_STARTS = 64


class Neighbourhood(Options):
    threshold: NonNegative
    direction: Direction
    limit: Count | None


class MembershipAudit(Method):
    """`trainer.max_steps` is the paper's k_max: a round adds at most one copy, and one that cannot is not run."""

    @checked
    def __init__(
        self,
        *,
        preset: Literal["code", "paper"],
        attack: Attack,
        poison: Literal["adaptive", "static", "none"],
        copies: Natural,
        poison_threshold: Share,
        points: Count,
        points_path: str | None,
        answers_path: str | None,
        shadows: Annotated[Count, Field(multiple_of=2)],
        # LiRA needs two models on each side besides the one it scores.
        targets: Annotated[int, Field(ge=6, multiple_of=2)],
        compare_clean: bool,
        candidates: Count,
        candidate_augment: Augmentation,
        neighbourhood: Neighbourhood,
        query_budget: Annotated[int, Field(ge=8)],
        ensemble_size: Count,
        **recipe: Any,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.recipe = Recipe(**recipe)
        if self.recipe.privacy.epsilon:
            require_extra("privacy", "opacus", "method.privacy.epsilon")
        self.preset = preset
        self.attack = attack
        self.poison = poison
        self.copies = copies
        self.poison_threshold = poison_threshold
        self.points = points
        self.points_path = points_path
        self.shadows = shadows
        self.targets = targets
        self.compare_clean = compare_clean
        self.candidates = candidates
        self.candidate_augment = candidate_augment
        self.neighbourhood = neighbourhood
        self.query_budget = query_budget
        self.answers_path = answers_path
        self.models_at_once = ensemble_size if self.recipe.is_stackable else 1

    def build(self, data: ExampleData) -> None:
        self.data = data
        self.coding = data.coding
        self.chosen: Records | None = None
        if data.has_only_items:
            self.needs_weights_for = ("predict",)
        elif not data.train_size():
            raise InputError(
                "An audit trains its own models, so it has none to test on other data. Start a new run for that."
            )
        else:
            self.chosen = choose_records(data, self.points, self.points_path, self.seed)
        self.stored: Records | None = None
        data.own_items = self._item_sets

    @property
    def records(self) -> Records:
        records = self.stored or self.chosen
        assert records is not None
        return records

    @cached_property
    def pool(self) -> Pool:
        like = torch.empty(0, device=self.device).to(self.dtype)
        return Pool(
            self.data, self.coding, self.recipe, {"shadows": self.shadows, "targets": self.targets}, self.seed, like
        )

    def _settings(self) -> dict[str, Any]:
        """What the rounds depend on besides the recipe, which the targets may change to see the poison transfer."""
        names = ("preset", "points", "shadows", "poison_threshold", "candidates")
        return {name: getattr(self, name) for name in names} | {
            "candidate_augment": self.candidate_augment.model_dump()
        }

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["audit"] = {
            "records": vars(self.records),
            "coding": self.coding.model_dump(),
            "data": self.data.facts.fingerprint,
            "settings": self._settings(),
            "is_adapted": self.poison == "adaptive",
        }

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if "audit" not in checkpoint:
            raise InputError("from_run is not a membership audit. An audit trains its own models, so leave it out.")
        audit = checkpoint["audit"]
        self.stored = Records(**audit["records"])
        # The coding of the records, which the data's is not where `data.path` holds other items.
        self.coding = Coding(**audit["coding"])
        changed = [f"method.{name}" for name, value in self._settings().items() if audit["settings"][name] != value]
        if self.poison == "adaptive" and not audit["is_adapted"]:
            changed.append("method.poison")
        if self.chosen is not None and audit["data"] != self.data.facts.fingerprint:
            changed.append("data")
        elif self.chosen is not None and self.points_path and self.chosen.ids != self.stored.ids:
            changed.append("method.points_path")
        if changed:
            raise InputError(f"The stored rounds were run with other {', '.join(changed)}. Start a new run for that.")

    def configure_optimizers(self) -> None:
        """Each model has an optimiser of its own, for as long as it trains."""

    # Stages 1 and 2

    def training_step(self, batch: Batch, batch_idx: int) -> dict[str, float]:
        if self.step == 0:
            # Rounds start from nothing, also with from_run.
            self.stored = None
        records = self.records
        is_adaptive = self.poison == "adaptive"
        finds_neighbours = self.step == 0 and (is_adaptive or self.attack in ("neighbourhood", "candidates"))
        adds_poison = is_adaptive and not records.finished.all()
        if not (finds_neighbours or adds_poison):
            return {"poison_rows": int(self._counts().sum())}
        inputs = records.x[:, None]
        if finds_neighbours:
            inputs = torch.cat([inputs, self._new_candidates()], 1)

        def train(numbers: list[int]) -> tuple[Tensor, list[float]]:
            """The shadows' confidences, and the norm of each one's last gradient."""
            shadows = self.pool.train("shadows", numbers, records, records.counts, self.step)
            gradients = ([w.grad for w in shadow.parameters() if w.grad is not None] for shadow in shadows)
            found = [self.pool.confidences(shadow, inputs, records.labels) for shadow in shadows]
            return torch.stack(found, -1), [float(get_total_norm(gradient)) for gradient in gradients]

        numbers = list(range(self.shadows))
        groups = [numbers[start : start + self.models_at_once] for start in numbers[:: self.models_at_once]]
        confidences, norms = zip(*self.ranks.map(train, groups), strict=True)
        confidence = torch.cat(confidences, -1)
        member = self.pool.membership("shadows", records)
        if finds_neighbours:
            records = dataclasses.replace(
                records, candidates=inputs[:, 1:].clone(), phi=logit_scale(confidence), member=member
            )
        out = attack.out_mean(confidence[:, 0], member)
        if is_adaptive:
            counts, finished = attack.next_counts(records.counts, records.finished, out, self.poison_threshold)
            records = dataclasses.replace(records, counts=counts, finished=finished)
        self.stored = records
        return {
            "poison_rows": int(self._counts().sum()),
            "lr": self.recipe.rate(0),
            "grad_norm": statistics.fmean(norm for group in norms for norm in group),
            "out_confidence": float(out.mean()),
            "in_confidence": float(attack.out_mean(confidence[:, 0], ~member).mean()),
        }

    def _new_candidates(self) -> Tensor:
        draws = generator(self.seed, "candidates")
        columns = self.pool.columns
        copies = (x.expand(self.candidates, *x.shape) for x in self.records.x)
        return torch.stack([augmented(same, self.candidate_augment, draws, columns) for same in copies])

    def _counts(self) -> Tensor:
        if self.poison != "adaptive":
            return torch.full_like(self.records.rows, self.copies if self.poison == "static" else 0)
        self._after_first_round()
        return self.records.counts

    def _after_first_round(self) -> tuple[Tensor, Tensor, Tensor]:
        records = self.records
        if records.candidates is None or records.phi is None or records.member is None:
            raise InputError("This attack needs shadow models. Use stage=fit, or from_run with a run that has them.")
        return records.candidates, records.phi, records.member

    def _queries(self) -> tuple[Tensor, Tensor]:
        """(inputs (Q, ...), the record of each). A record is always among its own, so none is left without."""
        x = self.records.x
        if self.attack not in ("neighbourhood", "candidates"):
            return x, torch.arange(len(x), device=x.device)
        candidates, phi, member = self._after_first_round()
        options = self.neighbourhood
        threshold = options.threshold if self.attack == "neighbourhood" else torch.inf
        is_kept = neighbours(phi[:, 0], phi[:, 1:], member, threshold, options.direction, options.limit)
        owners = torch.cat([torch.arange(len(x), device=x.device), is_kept.nonzero()[:, 0]])
        return torch.cat([x, candidates[is_kept]]), owners

    # Stage 3

    def _item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        if evaluation == "predict":
            return {"records": ItemSet(len(self.records.ids), len(self.records.ids), lambda _: {})}
        names = ["targets", "clean_targets"] if self.compare_clean and self._counts().any() else ["targets"]
        return dict.fromkeys(names, ItemSet(self.targets, self.models_at_once, lambda _: {}))

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        """A clean target has the rows and the first weights of the poisoned one with its number."""
        records = self.records
        is_attacked = batch["set"] == "targets"
        x, y = self.data.tensors("test")
        used = ItemSet(len(x), len(x), lambda _: {}, self.data.eval_limit).indices(0)
        copies = self._counts() if is_attacked else torch.zeros_like(records.rows)
        targets = self.pool.train("targets", batch["index"], records, copies)
        rows = []
        for number, target in zip(batch["index"], targets, strict=True):
            row = {
                "accuracy": (self.pool.logits(target, x[used]).argmax(1) == y[used]).double().mean(),
                "is_correct": self.pool.logits(target, records.x).argmax(1) == records.labels,
                "phi": logit_scale(self.pool.confidences(target, records.x[:, None], records.labels)[:, 0]),
            }
            rows.append(row | (self._attacked(target, number) if is_attacked and self.attack != "lira" else {}))
        return {name: torch.stack([row[name] for row in rows]) for name in rows[0]}

    def _attacked(self, target: nn.Module, number: int) -> dict[str, Tensor]:
        asked = 0

        def predict(inputs: Tensor) -> Tensor:
            nonlocal asked
            asked += len(inputs)
            return self.pool.logits(target, inputs).argmax(1)

        x, labels = self.records.x.to(self.pool.x), self.records.labels.to(self.device)
        with full_precision(self.device):
            if self.attack == "white_box":
                return {"score": white_box_distance(target, x, labels).double()}
            if self.attack == "boundary":
                draws = generator(self.seed, "boundary", number)
                pool = self.pool.x
                starts = pool[torch.randperm(len(pool), generator=draws, device=draws.device)[:_BOUNDARY_STARTS]]
                score = label_only_distance(predict, x, labels, starts, self.query_budget, draws)
            else:
                score = attack.membership_scores(predict, *self._queries(), self.records.labels)
        return {"score": score.double(), "queries": score.new_tensor(asked / len(x), dtype=torch.float64)}

    def _findings(self, items: Items) -> Findings:
        targets = items["targets"]
        counts = self._counts()
        member = self.pool.membership("targets", self.records)
        return Findings(
            self.attack,
            self.records,
            self.coding.classes,
            counts,
            self._queries()[1].bincount() - 1,
            member,
            lira_scores(targets["phi"].T, member) if self.attack == "lira" else targets["score"].T,
            targets,
            items.get("clean_targets") if counts.any() else targets,
        )

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        return self._findings(items).scores(self.data.train_size() // 2, generator(self.seed, "shuffle"))

    # A model that was trained elsewhere

    def predict_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        if self.attack not in _FIXED_QUERIES:
            raise InputError(f"method.attack={self.attack} has no fixed queries to send. Use {_FIXED_QUERIES[0]}.")
        if self.data.has_only_items:
            log.warning("The records are the stored run's: data.path plays no part. method.points_path chooses them.")
        owners = self._queries()[1]
        columns = {"queries": owners.bincount()}
        if self.answers_path:
            answers = outside.read_answers(self.answers_path, len(owners), self.coding.classes)
            columns["score"] = attack.share_correct(answers, owners, self.records.labels)
        return columns

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        if evaluation == "test":
            write_findings(self._findings(items), outputs)
        elif self.answers_path:
            outside.write_scores(self.records, self.coding, items["records"], outputs)
        else:
            outside.write_poison_and_queries(self.records, self.coding, self._counts(), *self._queries(), outputs)
