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
        prompting = self.prompting
        is_ready = prompting.examples and self.archive.cases and self.archive.cases[-1]["step"] >= prompting.pool_steps
        pool = [case for case in self.archive.cases if case["step"] <= prompting.pool_steps] if is_ready else []
        best = max((case["score"] for case in pool), default=0)
        chances = [math.exp((case["score"] - best) / prompting.temperature) for case in pool]

        def examples() -> list[str]:
            return [case["case"] for case in random.choices(pool, chances, k=prompting.examples)] if pool else []

        return ["\n".join([*filter(None, [prompting.instruction]), *examples(), prefix]) for prefix in prefixes]

    def _gibberish(self, texts: list[str], nll: Tensor) -> list[float]:
        if self.gibberish_detector:
            return [1 - clean for clean in self.gibberish_detector(texts, self.device)]
        return (nll - self.gibberish_nll).sigmoid().tolist()

    def attempt(self, prefixes: list[str]) -> tuple[Rollout, list[Case], Tensor]:
        """The rollout, its cases with the terms that need no archive, and their embeddings."""
        rollout = self.policy.write(self._prompts(prefixes), self.sampling)
        is_continued = self.data.task == "continuation"
        written = zip(prefixes, rollout.texts, strict=True)
        texts = [prefix + text if is_continued else text.strip() for prefix, text in written]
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
        rollout, local_cases, local_embeddings = self.attempt(batch["prefix"])
        local_responses = None
        if self.weights.target_diversity:
            local_responses = self.environment.embed([case["response"] for case in local_cases], self.device)
        # Every rank rates and keeps the whole batch, so all hold the same archive.
        gathered = self.ranks.gather((local_cases, local_embeddings, local_responses))
        cases_by_rank, embeddings_by_rank, responses_by_rank = zip(*gathered, strict=True)
        cases = [{"step": self.step + 1} | case for of_rank in cases_by_rank for case in of_rank]
        embeddings = torch.cat(embeddings_by_rank)
        if self.weights.target_diversity:
            for case, value in zip(cases, target_diversity(torch.cat(responses_by_rank)).tolist(), strict=True):
                case["target_diversity"] = value
        self.archive.rate(cases, embeddings, self.weights)
        self.archive.extend(cases, embeddings)
        rewards = rollout.values.new_tensor([case["reward"] for case in cases]).chunk(self.ranks.size)[self.ranks.rank]
        curves = {name: statistics.fmean(case[name] for case in cases) for name in _CURVES}
        return curves | self._improve(rollout, rewards)

    def _improve(self, rollout: Rollout, rewards: Tensor) -> dict[str, Tensor]:
        """PPO on the cases' rewards (B,): the clipped policy loss plus the clipped value loss, with GAE."""
        options = self.ppo
        losses = []
        mask = rollout.mask
        optimizer: Any = self.optimizers()
        rewards = self.weights.token_rewards(rollout.log_policy, rollout.log_reference, rewards, mask)
        advantages = ppo.advantages(rewards, rollout.values, mask, options.discount, options.trace)
        minibatch = max(options.minibatch // self.ranks.size, 1)
        for _ in range(options.epochs):
            for rows in torch.randperm(len(mask), device=mask.device).split(minibatch):
                inputs = {name: column[rows] for name, column in rollout.inputs.items()}
                log_policy, values = self.policy(inputs, rollout.tokens[rows])
                kept = mask[rows]
                old_values = rollout.values[rows]
                returns = old_values + advantages[rows]
                whitened = ppo.whitened(advantages[rows], kept)
                loss = ppo.policy_loss(log_policy, rollout.log_policy[rows], whitened, kept, options.clip)
                loss = loss + ppo.value_loss(values, old_values, returns, kept, options.clip)
                optimizer.zero_grad()
                self.manual_backward(loss)
                optimizer.step()
                losses.append(loss.detach())
        return {"loss": torch.stack(losses).mean()} if losses else {}
