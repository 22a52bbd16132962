"""Trains the autoencoder alone, and then the whole world model on the next frame and the current one."""

from collections.abc import Mapping
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from paperrun.data.base import Batch
from paperrun.methods.cosmos.autoencoder import AutoencoderOptions
from paperrun.methods.cosmos.data import MOVES, Episodes
from paperrun.methods.cosmos.evaluation import Evaluated
from paperrun.methods.cosmos.labellers import LabellerOptions, make_labeller
from paperrun.methods.cosmos.masks import MaskOptions, MaskSource
from paperrun.methods.cosmos.transitions import MessagePassing, Rules, TransitionOptions
from paperrun.methods.cosmos.world_model import WorldModel
from paperrun.options import Natural, Positive, checked
from paperrun.parts.training.schedules import warmup_cosine

_WARMUP = 0.05


class Cosmos(Evaluated):
    needs_weights_for = ("test", "predict")

    @checked
    def __init__(
        self,
        *,
        masks: MaskOptions,
        labeller: LabellerOptions,
        autoencoder: AutoencoderOptions,
        transition: TransitionOptions,
        warm_steps: Natural,
        lr: Positive,
    ) -> None:
        super().__init__()
        self.masks = masks
        self.labeller = labeller
        self.autoencoder = autoencoder
        self.transition = transition
        self.warm_steps = warm_steps
        self.lr = lr

    def build(self, data: Episodes) -> None:
        self.data = data
        options = self.transition
        width = self.autoencoder.slot_width
        labeller = make_labeller(self.labeller, data.vocabulary, data.size) if options.kind == "symbolic" else None
        # The autoencoder is drawn first, so that every kind of transition starts from the same one.
        self.world = WorldModel(self.autoencoder, data.size, MaskSource(self.masks, data.objects), labeller)
        if options.kind == "gnn":
            self.world.transition = MessagePassing(options, width, data.ids, MOVES)
        elif options.kind != "copy":
            values = [len(names) for names in data.vocabulary.values()] if labeller else None
            self.world.transition = Rules(options, width, data.ids, MOVES, values)

    def _fresh_transition(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """The transition's own weights where `stored` has none, as after cosmos_copy, and otherwise {}."""
        if any(".transition." in key for key in stored):
            return {}
        return {key: weight for key, weight in self.state_dict().items() if ".transition." in key}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Stored weights need no warm start. Without a transition they do not make a trained model."""
        self.warm_steps = 0
        self.is_trained = not self._fresh_transition(checkpoint["state_dict"])

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False) -> Any:
        return super().load_state_dict({**state_dict, **self._fresh_transition(state_dict)}, strict, assign)

    def resume_state(self) -> dict[str, Any]:
        return {"warm_steps": self.warm_steps}

    def load_resume_state(self, state: dict[str, Any]) -> None:
        self.warm_steps = state["warm_steps"]

    def configure_optimizers(self) -> Any:
        return torch.optim.Adam(self.parameters(), self.lr, betas=(0.9, 0.99), foreach=True)

    def on_fit_start(self) -> None:
        self.peak_lr = self.trainer.optimizers[0].param_groups[0]["lr"]

    def _set_rate(self) -> bool:
        """Each phase has a schedule of its own. Says whether this is the warm start, which takes half at most."""
        warm = min(self.warm_steps, self.total_steps // 2) if self.world.transition else self.total_steps
        phase = (self.step, warm) if self.step < warm else (self.step - warm, self.total_steps - warm)
        if not self.trainer.lr_scheduler_configs:
            self.trainer.optimizers[0].param_groups[0]["lr"] = self.peak_lr * warmup_cosine(*phase, _WARMUP)
        return self.step < warm

    def training_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        """MSE(the reconstructed frame) + MSE(the predicted next frame). The warm start has only the first."""
        is_warming = self._set_rate()
        world = self.world
        slots = world.encode(batch["frames"], batch["masks"])
        decoded = world.decoder(slots)
        reconstruction = F.mse_loss(decoded.frames, batch["frames"])
        if is_warming:
            # Processes that share gradients wait for every weight's.
            idle = sum(0 * weight.sum() for weight in world.transition.parameters()) if world.transition else 0
            return {"loss": reconstruction + idle, "reconstruction": reconstruction.detach()}
        predicted = world.predict(slots, batch["actions"], decoded)
        prediction = F.mse_loss(world.decoder(predicted.slots).frames, batch["after"])
        return {
            "loss": reconstruction + prediction,
            "reconstruction": reconstruction.detach(),
            "prediction": prediction.detach(),
        }
