"""GAPN. One step is a round: play episodes, reward them, train the discriminator, and then the policy by PPO."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from paperrun.common.errors import InputError
from paperrun.data.base import Batch
from paperrun.methods.gapn.assembler import Assembler
from paperrun.methods.gapn.complexes import Action
from paperrun.methods.gapn.data import Complexes, content_of
from paperrun.methods.gapn.episodes import TIE_BREAKING, Episodes, native_trees, play, poses_after, stacked
from paperrun.methods.gapn.features import ChainFeatures
from paperrun.methods.gapn.geometry import rmsd_of_poses
from paperrun.methods.gapn.networks import Agent
from paperrun.options import Count, NonNegative, Options, Positive, Share, checked
from paperrun.parts.training import ppo

_LARGEST_BONUS = 5.0
# The optimisers' numbers.
_POLICY, _DISCRIMINATOR = range(2)


class PpoOptions(Options):
    epochs: Count
    clip: Positive
    trace: Share


class Gapn(Assembler):
    needs_weights_for = ("test", "predict")

    @checked
    def __init__(
        self,
        *,
        esm_model: str | None,
        residue_path: str | None,
        width: Count,
        lr: Positive,
        adversarial_weight: NonNegative,
        reward_scale: Positive,
        discriminator_steps: Count,
        ppo: PpoOptions,
        entropy_weight: NonNegative,
        max_gradient_norm: Positive,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.esm_model = esm_model
        self.residue_path = residue_path
        self.width = width
        self.lr = lr
        self.adversarial_weight = adversarial_weight
        self.reward_scale = reward_scale
        self.discriminator_steps = discriminator_steps
        self.ppo = ppo
        self.entropy_weight = entropy_weight
        self.max_gradient_norm = max_gradient_norm
        self.automatic_optimization = False

    def build(self, data: Complexes) -> None:
        super().build(data)
        describe = ChainFeatures(self.esm_model, self.residue_path)
        self.features = [describe(whole.chains, whole.name) for whole in data.complexes]
        # One for each fold. `seen` names the complexes that each is trained on, and `seen_content` has their keys.
        self.agents: Any = nn.ModuleList(
            Agent(torch.cat([self.features[row] for row in rows]), self.width) for rows in data.training
        )
        self.seen = [{data.complexes[row].name for row in rows} for rows in data.training]
        self.content: list[int] = content_of(data.complexes).tolist()
        self.seen_content = [{self.content[row] for row in rows} for rows in data.training]

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["seen"] = list(map(sorted, self.seen))
        checkpoint["seen_content"] = list(map(sorted, self.seen_content))

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        stored = len(checkpoint["state_dict"]["agents.0.shift"])
        given = self.features[0].shape[1]
        if stored != given:
            raise InputError(
                f"The policy takes {stored} features of a chain, and these chains have {given}. If it was trained on "
                "a table of chain features, give the table of residues behind them as method.residue_path."
            )
        self.seen = list(map(set, checkpoint["seen"]))
        # Checkpoints of the first release have only the names.
        named = [
            [key for whole, key in zip(self.data.complexes, self.content, strict=True) if whole.name in names]
            for names in self.seen
        ]
        self.seen_content = list(map(set, checkpoint.get("seen_content", named)))
        self.agents = nn.ModuleList(Agent(self.features[0], self.width) for _ in self.seen).to(self.dtype)

    def configure_optimizers(self) -> Any:
        if not self.data.training:
            raise InputError("With data.all_test, nothing is left to train on. Add from_run=DIR and stage=test.")
        if len(self.agents) != len(self.data.training):
            raise InputError(f"The stored run has {len(self.agents)} policies. Keep its data.folds to train on.")
        for seen, seen_content, rows in zip(self.seen, self.seen_content, self.data.training, strict=True):
            seen.update(self.data.complexes[row].name for row in rows)
            seen_content.update(self.content[row] for row in rows)
        self._check_folds()
        groups = (
            [weight for agent in self.agents for weight in getattr(agent, name).parameters()]
            for name in ("policy", "discriminator")
        )
        return [torch.optim.Adam(group, self.lr) for group in groups]

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        # Here, mixed precision has unscaled the gradients. Only one fold's network has any.
        nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], self.max_gradient_norm)

    def _descend(self, number: int, loss: Tensor) -> Tensor:
        optimizer: Any = self.optimizers()[number]  # type: ignore[index]
        optimizer.zero_grad()
        self.manual_backward(loss)
        optimizer.step()
        return loss.detach()

    def _bonus(self, agent: Agent, embeddings: Tensor, episodes: Episodes, real: Episodes) -> tuple[Tensor, Tensor]:
        """The adversarial reward -ln(1 - D(G)) / (N - 1) of each step's tree, (B, T), and D's last loss.

        Once it has given the rewards, D takes its steps on -E_real ln D(G) - E_policy ln(1 - D(G)).
        """
        with torch.no_grad():
            bonus = F.softplus(agent.discriminator(embeddings, episodes)).clamp(max=_LARGEST_BONUS)
        # As many generated trees as real ones, and of the same sizes.
        fake = episodes._replace(mask=real.mask)
        for _ in range(self.discriminator_steps):
            on_real = F.softplus(-agent.discriminator(embeddings, real))
            on_fake = F.softplus(agent.discriminator(embeddings, fake))
            loss = self._descend(_DISCRIMINATOR, ((on_real + on_fake) * real.mask).sum() / real.mask.sum().clamp(min=1))
        return bonus / episodes.mask.sum(1, keepdim=True), loss

    def _round(self, agent: Agent, rows: list[int]) -> dict[str, Tensor]:
        """One round of training, on an episode for each of `rows`.

        A step's reward is lambda times the adversarial one, less the assembly's RMSD at the last step. PPO then
        maximises min(q A, clip(q, 1 - eps, 1 + eps) A) with q = pi / pi_old, beside entropy and the value's fit.
        """
        complexes: list[Any] = [self.data.complexes[row] for row in rows]
        embeddings = agent.standardised(stacked([self.features[row] for row in rows]))
        moments = stacked([whole.moments for whole in complexes]).to(self.device)
        present = moments[:, :, 3, 3] > 0
        with torch.no_grad():
            episodes = play(agent.policy.logits(embeddings, present), present)
            old_logs, _, old_values = agent.policy(embeddings, present, episodes)
        mask = episodes.mask
        relative = stacked([whole.relative for whole in complexes], 2).to(self.device)
        rmsd = rmsd_of_poses(poses_after(episodes.actions, mask, relative), moments).float()
        is_last = mask & (mask.cumsum(1) == mask.sum(1, keepdim=True))
        rewards = -rmsd[:, None] * is_last
        curves = {"rmsd": rmsd.mean()}
        if self.adversarial_weight:
            real = native_trees(stacked([whole.contacts for whole in complexes], 2).to(self.device), present)
            bonus, curves["discriminator_loss"] = self._bonus(agent, embeddings, episodes, real)
            rewards = rewards + self.adversarial_weight * bonus
        advantages = ppo.advantages(self.reward_scale * rewards, old_values, mask, 1.0, self.ppo.trace)
        whitened = ppo.whitened(advantages, mask)
        for _ in range(self.ppo.epochs):
            logs, entropy, values = agent.policy(embeddings, present, episodes)
            loss = ppo.policy_loss(logs, old_logs, whitened, mask, self.ppo.clip)
            loss = loss - self.entropy_weight * ppo.masked_mean(entropy, mask)
            loss = loss + ppo.value_loss(values, old_values, old_values + advantages, mask, None)
            curves["loss"] = self._descend(_POLICY, loss)
        return curves

    def training_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        rounds = list(map(self._round, self.agents, batch["rows"]))
        return {name: torch.stack([curves[name] for curves in rounds]).mean() for name in rounds[0]}

    def validation_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return self.test_step(batch, batch_idx)

    def _unseen_by(self, row: int) -> int | None:
        """The first policy that was not trained on the complex. Where repeats count as separate, it goes by name."""
        name = self.data.complexes[row].name
        choices = [at for at, seen in enumerate(self.seen_content) if self.content[row] not in seen]
        if self.data.holdout_rules.repeats in ("independent", "unchecked"):
            choices = [at for at, seen in enumerate(self.seen) if name not in seen]
        return next(iter(choices), None)

    def on_test_start(self) -> None:
        self._check_folds()

    def _check_folds(self) -> None:
        """The data leaves out what a single policy has seen, but cannot know which of several has."""
        seen = [row for row in self.data.held_out["test"] if self._unseen_by(row) is None]
        if seen and len(self.agents) > 1:
            raise InputError(
                f"With these folds, every policy is trained on {self.data.complexes[seen[0]].name}, so none can be "
                "tested on it. Give other complexes, or train anew without from_run."
            )

    def trees(self, row: int, count: int) -> list[list[Action]]:
        """By the first policy that was not trained on the complex: its likeliest tree, and then samples."""
        agent = self.agents[self._unseen_by(row) or 0]
        embeddings = agent.standardised(self.features[row][None])
        present = torch.ones_like(embeddings[..., 0], dtype=torch.bool)
        logits = agent.policy.logits(embeddings, present)
        trees = [play(logits, present, TIE_BREAKING).listed(0)]
        if count > 1:
            trees += map(play(logits.expand(count - 1, -1, -1), present.expand(count - 1, -1)).listed, range(count - 1))
        return trees
