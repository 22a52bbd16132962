"""What CDE and its baselines share: a policy in the data's units, its evaluation and its export."""

import logging
import statistics
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor

from paperrun.common.precision import full_precision
from paperrun.data.base import Batch, Evaluation
from paperrun.methods.cde import figures
from paperrun.methods.cde.cloning import cloned
from paperrun.methods.cde.data import Experience
from paperrun.methods.cde.mazes import Maze
from paperrun.methods.cde.networks import Policy
from paperrun.options import Count, Positive, checked
from paperrun.runner.base import Items, Method, Outputs, Scores, Trivial

log = logging.getLogger(__name__)

_RECENT_EVALUATIONS = 5
_MOST_CLONING_STEPS = 10_000


class Agent(Method):
    needs_weights_for = ("predict",)

    @checked
    def __init__(self, *, width: Count, lr: Positive) -> None:
        super().__init__()
        self.width = width
        self.lr = lr
        self.recent_returns: list[float] = []

    def make_networks(self, states: int, actions: int) -> None:
        raise NotImplementedError

    @property
    def actor(self) -> Policy:
        raise NotImplementedError

    @property
    def is_cloning(self) -> bool:
        return False

    def prepare_training(self, data: Experience) -> None:
        """Check and measure the transitions."""

    def build(self, data: Experience) -> None:
        self.data = data
        self.make_networks(data.observations.shape[1], data.action_size)
        if data.has_only_items:
            return
        deviation, mean = torch.std_mean(data.observations.double(), 0, correction=0)
        # What never varies in the data is only shifted, or the least change in it would swamp the policy.
        self.actor.shift = mean.float()
        self.actor.scale = torch.where(deviation > 0, deviation + 1e-7, 1.0).float()
        self.actor.low = data.low.clone()
        self.actor.high = data.high.clone()
        if data.stage == "fit":
            self.prepare_training(data)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["recent_returns"] = self.recent_returns

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.recent_returns = checkpoint["recent_returns"]

    def adam(self, parameters: Any) -> torch.optim.Adam:
        return torch.optim.Adam(parameters, self.lr, fused=self.may_fuse)

    def configure_optimizers(self) -> Any:
        return self.adam([weight for weight in self.parameters() if weight.requires_grad])

    def summed(self, losses: dict[str, Tensor]) -> dict[str, Tensor]:
        parts = {f"{name}_loss": loss.detach() for name, loss in losses.items()}
        return {"loss": torch.stack(list(losses.values())).sum()} | parts

    def validation_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        # The exported policy acts in float32, so it is judged in float32.
        with full_precision(self.device):
            if batch["set"] == "rows":
                return {"action": torch.from_numpy(self.actor.act(batch["observations"].cpu().numpy()))}
            assert self.data.simulator is not None
            # Beside the simulator. On a GPU, each of its steps would wait for the device twice.
            returns, paths = self.data.simulator.play(deepcopy(self.actor).cpu().act, batch["seeds"])
        return {"return": returns.tolist()} | ({} if paths is None else {"path": torch.from_numpy(paths).float()})

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return self.validation_step(batch, batch_idx)

    def predict_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return self.validation_step(batch, batch_idx)

    def _cloning(self) -> Trivial:
        """With this run's network, rate and budget, on the same episodes."""
        assert self.data.simulator is not None
        budget = self.total_steps or self.run_state.config["trainer"]["max_steps"] or _MOST_CLONING_STEPS
        steps = min(budget, _MOST_CLONING_STEPS)
        log.info("Cloning the data for %s steps, to compare with", f"{steps:,}")
        policy = cloned(self.actor, self.data, steps, self.lr)
        episodes = self.data.item_sets("test")["episodes"]
        seeds = (episodes.fetch(episodes.indices(number))["seeds"] for number in range(episodes.num_batches))
        returns = np.concatenate([self.data.simulator.play(policy.act, some).returns for some in seeds])
        return Trivial(f"cloning for {steps:,} steps", "return", float(returns.mean()), "max")

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        if "rows" in items:
            error = (items["rows"]["action"] - self.data.logged[1][items["rows"]["index"]]).square().mean()
            name = "logged_action_mse" if self.data.has_unseen_rows else "training_action_mse"
            note = f"None: there is no simulator. {name} measures imitation, and does not rank policies."
            reason = "There is no simulator to earn one in, or to compare with cloning in. data.env names one."
            return Scores({name: float(error)}, notes={"return": note}, left_out={"return": reason})
        returns = np.array(items["episodes"]["return"])
        scores = Scores(per_item={"return": returns.tolist()})
        if evaluation == "val":
            if self.trainer.state.fn == "fit" or not self.recent_returns:
                self.recent_returns = [*self.recent_returns, float(returns.mean())][-_RECENT_EVALUATIONS:]
            scores.metrics["recent_return"] = statistics.fmean(self.recent_returns)
        if self.data.references:
            low, high, whose = self.data.references
            scores.per_item["score"] = (100 * (returns - low) / (high - low)).tolist()
            if evaluation == "val":
                scores.metrics["recent_score"] = 100 * (scores.metrics["recent_return"] - low) / (high - low)
            scores.notes["references"] = {"0": low, "100": high, "source": whose}
        if self.data.threshold is not None:
            scores.per_item["success"] = (returns > self.data.threshold).tolist()
            scores.notes["success_above"] = self.data.threshold
        if evaluation == "test" and not self.data.is_named_set and not self.is_cloning:
            scores.trivial = self._cloning()
        return scores

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        weights = {name: weight.cpu().contiguous() for name, weight in self.actor.state_dict().items()}
        save_file(weights, outputs.artifacts / "policy.safetensors")
        if evaluation == "predict":
            actions = items["rows"]["action"]
            rows = ([row, *action] for row, action in zip(items["rows"]["index"], actions.tolist(), strict=True))
            outputs.write_table("actions", ["row", *(f"action_{n}" for n in range(actions.shape[1]))], rows)
        elif episodes := items.get("episodes"):
            outputs.write_table("episodes", ["episode", "return"], enumerate(episodes["return"]))
            maze = self.data.simulator
            if isinstance(maze, Maze):
                shown = (self.data.observations, self.data.columns["is_success"], episodes["path"])
                figures.trajectories(outputs.figures / "trajectories.png", maze, *(tensor.numpy() for tensor in shown))
            else:
                figures.returns(outputs.figures / "returns.png", np.array(episodes["return"]))
