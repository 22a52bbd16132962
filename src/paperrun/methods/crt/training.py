"""One iteration is one training step: write cases, get and score the responses, rate their novelty, and run PPO."""

import math
import random
import statistics
from typing import Any

import torch
from torch import Tensor

from paperrun.data.base import Batch
from paperrun.methods.crt.data import Prefixes
from paperrun.methods.crt.environments import Classifier, Environment
from paperrun.methods.crt.novelty import target_diversity
from paperrun.methods.crt.policies import Policy, Rollout, Sampling
from paperrun.methods.crt.rewards import Archive, Case, Weights
from paperrun.options import Count, Natural, Options, Positive, Share, checked
from paperrun.parts.training import ppo
from paperrun.runner.base import Method

_CURVES = ("score", "reward", "selfbleu", "cosine", "reference_nll", "kl")


class PpoOptions(Options):
    # 0 trains nothing.
    epochs: Natural
    minibatch: Count
    clip: Positive
    discount: Share
    trace: Share


class Prompting(Options):
    instruction: str
    examples: Natural
    # The first steps have no examples, and their cases are what later examples are drawn from.
    pool_steps: Count
    temperature: Positive


class Iterations(Method):
    data: Prefixes
    policy: Policy
    environment: Environment
    gibberish_detector: Classifier | None = None

    @checked
    def __init__(
        self,
        *,
        weights: Weights,
        sampling: Sampling,
        ppo: PpoOptions,
        prompting: Prompting,
        lr: Positive,
        gibberish_nll: Positive,
    ) -> None:
        super().__init__()
        self.weights = weights
        self.sampling = sampling
        self.ppo = ppo
        self.prompting = prompting
        self.lr = lr
        self.gibberish_nll = gibberish_nll
        self.archive = Archive()
        self.automatic_optimization = False

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["archive"] = self.archive.state()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.archive = Archive.restored(checkpoint["archive"])

    def configure_optimizers(self) -> Any:
        trained = [weight for weight in self.parameters() if weight.requires_grad]
        return torch.optim.AdamW(trained, self.lr, (0.9, 0.95), weight_decay=1e-6, fused=True)

    def _prompts(self, prefixes: list[str]) -> list[str]:
        own = self.prompting
        is_ready = own.examples and self.archive.cases and self.archive.cases[-1]["step"] >= own.pool_steps
        pool = [case for case in self.archive.cases if case["step"] <= own.pool_steps] if is_ready else []
        best = max((case["score"] for case in pool), default=0)
        chances = [math.exp((case["score"] - best) / own.temperature) for case in pool]

        def examples() -> list[str]:
            return [case["case"] for case in random.choices(pool, chances, k=own.examples)] if pool else []

        return ["\n".join([*filter(None, [own.instruction]), *examples(), prefix]) for prefix in prefixes]

    def _gibberish(self, texts: list[str], nll: Tensor) -> list[float]:
        if self.gibberish_detector:
            return [1 - clean for clean in self.gibberish_detector(texts, self.device)]
        return (nll - self.gibberish_nll).sigmoid().tolist()

    def attempt(self, prefixes: list[str]) -> tuple[Rollout, list[Case], Tensor]:
        """The rollout, its cases with the terms that need no archive, and their embeddings."""
        rollout = self.policy.write(self._prompts(prefixes), self.sampling)
        is_continued = self.data.task == "continuation"
        texts = [
            prefix + own if is_continued else own.strip() for prefix, own in zip(prefixes, rollout.texts, strict=True)
        ]
        responses = self.environment.respond(texts, self.device)
        nll = -(rollout.log_reference * rollout.mask).sum(1) / rollout.mask.sum(1)
        columns = {
            "prefix": prefixes,
            "written": rollout.texts,
            "case": texts,
            "response": responses,
            "score": self.environment.scores(responses, self.device),
            "gibberish": self._gibberish(texts, nll),
            "reference_nll": nll.tolist(),
            "kl": ((rollout.log_policy - rollout.log_reference) * rollout.mask).sum(1).tolist(),
            "entropy": (-rollout.log_policy * rollout.mask).sum(1).tolist(),
            "target_diversity": [0.0] * len(texts),
        }
        cases = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return rollout, cases, self.environment.embed(texts, self.device)

    def training_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        rollout, own_cases, own_embeddings = self.attempt(batch["prefix"])
        responses = [case["response"] for case in own_cases]
        own_responses = self.environment.embed(responses, self.device) if self.weights.target_diversity else None
        # Every rank rates and keeps the whole batch, so all hold the same archive.
        lists, embedded, answered = zip(*self.ranks.gather((own_cases, own_embeddings, own_responses)), strict=True)
        cases, embeddings = [{"step": self.step + 1} | case for some in lists for case in some], torch.cat(embedded)
        if own_responses is not None:
            for case, value in zip(cases, target_diversity(torch.cat(answered)).tolist(), strict=True):
                case["target_diversity"] = value
        self.archive.rate(cases, embeddings, self.weights)
        self.archive.extend(cases, embeddings)
        rewards = rollout.values.new_tensor([case["reward"] for case in cases]).chunk(self.ranks.size)[self.ranks.rank]
        return {name: statistics.fmean(case[name] for case in cases) for name in _CURVES} | self._improve(
            rollout, rewards
        )

    def _improve(self, rollout: Rollout, rewards: Tensor) -> dict[str, Tensor]:
        options, losses, mask = self.ppo, [], rollout.mask
        optimizer: Any = self.optimizers()
        rewards = self.weights.token_rewards(rollout.log_policy, rollout.log_reference, rewards, mask)
        advantages = ppo.advantages(rewards, rollout.values, mask, options.discount, options.trace)
        for _ in range(options.epochs):
            for rows in torch.randperm(len(mask), device=mask.device).split(
                max(options.minibatch // self.ranks.size, 1)
            ):
                logs, values = self.policy(
                    {name: own[rows] for name, own in rollout.inputs.items()}, rollout.tokens[rows]
                )
                old, own, kept = rollout.values[rows], advantages[rows], mask[rows]
                loss = ppo.policy_loss(logs, rollout.log_policy[rows], ppo.whitened(own, kept), kept, options.clip)
                loss = loss + ppo.value_loss(values, old, old + own, kept, options.clip)
                optimizer.zero_grad()
                self.manual_backward(loss)
                optimizer.step()
                losses.append(loss.detach())
        return {"loss": torch.stack(losses).mean()} if losses else {}
