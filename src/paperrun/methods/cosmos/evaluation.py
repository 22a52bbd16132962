"""Scores a world model on single steps and on plans, and writes its rollouts."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from paperrun.common.devices import sent
from paperrun.data.base import Batch, Evaluation
from paperrun.methods.cosmos import figures
from paperrun.methods.cosmos.data import MOVES, BlockPushing, Episodes
from paperrun.methods.cosmos.matching import ranks_in_groups
from paperrun.methods.cosmos.planning import offset_errors, plan
from paperrun.methods.cosmos.sprites import cells_of
from paperrun.methods.cosmos.transitions import Rules
from paperrun.methods.cosmos.world_model import WorldModel
from paperrun.runner.base import Items, Method, Outputs, Scores, Trivial

_EPISODES_DRAWN = 3
_FRAMES_DRAWN = 9
_PER_ITEM = ("mse", "reconstruction_mse", "blank_mse", "right_cells", "label_accuracy")


def _errors(frames: Tensor, targets: Tensor) -> Tensor:
    return (frames.float() - targets).square().mean((1, 2, 3))


class Evaluated(Method):
    world: WorldModel
    data: Episodes

    def _values(self, labels: Tensor) -> list[Tensor]:
        """Each attribute's best value."""
        counts = [len(values) for values in self.data.vocabulary.values()]
        return [scores.argmax(-1) for scores in labels[..., :-2].split(counts, -1)]

    def _one_step(self, batch: Batch) -> dict[str, Any]:
        world = self.world
        frames = batch["frames"]
        actions = batch["actions"]
        slots = world.encode(frames, batch["masks"])
        decoded = world.decoder(slots)
        predicted = world.predict(slots, actions, decoded)
        # The baseline copies the frame itself, and so pays nothing for its autoencoder.
        after = world.decoder(predicted.slots).frames if world.transition else frames
        columns = {
            "mse": _errors(after, batch["after"]),
            "reconstruction_mse": _errors(decoded.frames, frames),
            "copy_mse": _errors(frames, batch["after"]),
            "blank_mse": frames.square().mean((1, 2, 3)),
            "predicted": predicted.slots.float(),
            "target": world.encode(batch["after"], batch["masks_after"]).float(),
        }
        if predicted.rules.shape[2]:
            # The slot that an action aims at is the one that the model's attention gives most of it to.
            is_aimed_at = F.one_hot(predicted.attention.argmax(1), slots.shape[1])
            rows = torch.where(is_aimed_at > 0, actions[:, None] % MOVES, MOVES)
            columns["rules"] = (F.one_hot(rows, MOVES + 1)[..., None] * predicted.rules[:, :, None]).sum(1).float()
        if isinstance(self.data, BlockPushing):
            cells = cells_of(after, batch["shapes"], batch["colours"], self.data.grid)
            columns["right_cells"] = (cells == batch["cells_after"]).all((1, 2)).float()
            if world.labeller:
                colours, shapes = self._values(world.labeller(decoded.layers))
                has_colour = colours[:, None] == batch["colours"][..., None]
                has_shape = shapes[:, None] == batch["shapes"][..., None]
                columns["label_accuracy"] = (has_colour & has_shape).any(2).float().mean(1)
        return columns

    def _plans(self, batch: Batch) -> dict[str, Any]:
        frames = batch["frames"]
        masks = batch["masks"]
        actions = batch["actions"]
        slots = self.world.encode(frames.flatten(0, 1), masks if masks is None else masks.flatten(0, 1))
        slots = slots.unflatten(0, frames.shape[:2])
        ids = batch.get("ids", torch.arange(self.data.ids, device=self.device).expand(len(frames), -1))
        choices = (MOVES * ids[..., None] + torch.arange(MOVES, device=self.device)).flatten(1)
        # Shuffled, so that a model which cannot tell actions apart draws one at random.
        choices = choices.gather(1, sent(torch.rand(choices.shape, device="cpu"), self.device).argsort(1))
        chosen = plan(lambda now, action: self.world.predict(now, action).slots, slots[:, 0], slots[:, 1:], choices)
        return {"errors": offset_errors(chosen, actions, self.data.ids, self.data.objects)}

    def _rollouts(self, batch: Batch) -> Tensor:
        """(B, T + 1, 3, H, H), from the first frames alone."""
        first = batch["frames"][:, 0]
        masks = batch["masks"]
        if self.world.transition is None:
            return first[:, None].expand(-1, batch["actions"].shape[1] + 1, -1, -1, -1)
        slots = self.world.encode(first, masks if masks is None else masks[:, 0])
        return torch.stack([first, *(frames.float() for frames in self.world.rollout(slots, batch["actions"]))], 1)

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return self._plans(batch) if batch["set"] == "plans" else self._one_step(batch)

    def validation_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return self._one_step(batch)

    def predict_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return {"frames": (255 * self._rollouts(batch)).round().byte().movedim(2, 4)}

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        steps = items["transitions"]
        transition = self.world.transition
        per_item = {name: steps[name].tolist() for name in _PER_ITEM if name in steps}
        candidates = min(self.data.candidates, len(steps["target"]))
        per_item["eq_mrr"] = (1 / ranks_in_groups(steps["predicted"], steps["target"], candidates)).tolist()
        if "plans" in items:
            per_item["plan_error"] = items["plans"]["errors"].mean(1).tolist()
        caveats = [f"Rules are applied in the {transition.options.form} form."] if isinstance(transition, Rules) else []
        scores = Scores(per_item=dict(per_item), notes={"candidates": candidates}, caveats=caveats)
        if transition is not None and "copy_mse" in steps:
            scores.trivial = Trivial("copying the frame", "mse", float(steps["copy_mse"].double().mean()), "min")
        if candidates < 2:
            del scores.per_item["eq_mrr"]
            scores.left_out["eq_mrr"] = "A prediction is ranked among other steps, and there is only one."
        return scores

    def _symbols_in_words(self, labels: Tensor) -> list[list[str]]:
        """For each frame and each of its slots."""
        vocabularies = list(self.data.vocabulary.values())

        def in_words(values: list[int], place: list[float]) -> str:
            words = " ".join(names[value] for names, value in zip(vocabularies, values, strict=True))
            return f"{words}\nx {place[0]:+.1f}, y {place[1]:+.1f}"

        frames = zip(torch.stack(self._values(labels), 2).tolist(), labels[..., -2:].tolist(), strict=True)
        return [list(map(in_words, values, places)) for values, places in frames]

    def _draw_slots(self, batch: Batch, outputs: Outputs) -> None:
        frames = batch["frames"][:, 0]
        masks = batch["masks"]
        layers = self.world.decoder(self.world.encode(frames, masks if masks is None else masks[:, 0])).layers
        symbols = [[f"slot {at + 1}" for at in range(layers.shape[1])]] * len(frames)
        if self.world.labeller:
            labels = self.world.labeller(layers)
            symbols = self._symbols_in_words(labels)
        figures.draw_slots(outputs.figures / "slots.png", frames, layers, symbols)

    @torch.no_grad()
    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        actions = self.data.actions["test"]
        numbers = range(min(_EPISODES_DRAWN, len(actions)))
        batch = self.data.episodes("test", numbers)
        predicted = self._rollouts(batch)
        names = (
            self.data.vocabulary["shape"]
            if isinstance(self.data, BlockPushing)
            else list(map(str, range(self.data.ids)))
        )
        figures.draw_rollouts(
            outputs.figures / "rollouts.png", batch["frames"], predicted[:, :_FRAMES_DRAWN], batch["actions"], names
        )
        self._draw_slots(batch, outputs)
        if "rules" in items.get("transitions", {}):
            figures.draw_rule_use(outputs.figures / "rules.png", items["transitions"]["rules"].sum(0))
        if "plans" in items:
            figures.draw_planning(outputs.figures / "planning.png", items["plans"]["errors"])
        written = items.get(
            "rollouts", {"index": list(numbers), "frames": (255 * predicted).round().byte().movedim(2, 4)}
        )
        arrays = {"frames": written["frames"].numpy(), "actions": actions[written["index"]].numpy()}
        np.savez_compressed(outputs.artifacts / "rollouts.npz", episodes=written["index"], **arrays)
