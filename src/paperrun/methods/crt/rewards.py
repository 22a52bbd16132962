"""The archive of test cases, and what a new one earns."""

from typing import Any

import torch
from torch import Tensor

from paperrun.methods.crt.novelty import CosineArchive
from paperrun.methods.crt.selfbleu import BleuArchive
from paperrun.options import NonNegative, Options

# step, prefix, written, case, response, and each term of the reward.
Case = dict[str, Any]
_LARGEST_REWARD = 10.0


class Weights(Options):
    kl: NonNegative
    entropy: NonNegative
    selfbleu: NonNegative
    cosine: NonNegative
    gibberish: NonNegative
    target_diversity: NonNegative

    def reward(self, case: Case) -> float:
        """The paper's objective for one case, without its terms for each token, clipped to [-10, 10].

        S = R(y) - selfbleu SB(x) - cosine Cos(x) - gibberish P(gibberish | x) + target_diversity TDiv(y)
        """
        penalties = self.selfbleu * case["selfbleu"] + self.cosine * case["cosine"] + self.gibberish * case["gibberish"]
        total = case["score"] - penalties + self.target_diversity * case["target_diversity"]
        return min(max(total, -_LARGEST_REWARD), _LARGEST_REWARD)

    def token_rewards(self, log_policy: Tensor, log_reference: Tensor, rewards: Tensor, mask: Tensor) -> Tensor:
        """The paper's objective at each token: r_t = -kl (ln pi - ln pi_ref) - entropy ln pi + [t is last] S.

        `rewards` S are (B,). The other arguments and the result are (B, L).
        """
        is_last = mask & (mask.cumsum(1) == mask.sum(1, keepdim=True))
        return -self.kl * (log_policy - log_reference) - self.entropy * log_policy + is_last * rewards[:, None]


class Archive:
    def __init__(self) -> None:
        self.cases: list[Case] = []
        self.batches: list[Tensor] = []
        self.bleu = BleuArchive()
        self.cosine = CosineArchive()

    def rate(self, cases: list[Case], embeddings: Tensor, weights: Weights) -> None:
        """Adds the novelty terms and the reward to each case. Those of one batch do not see each other."""
        for case, cosine in zip(cases, self.cosine.similarity(embeddings).tolist(), strict=True):
            case |= {"selfbleu": self.bleu.similarity(case["case"]), "cosine": cosine}
            case["reward"] = weights.reward(case)

    def extend(self, cases: list[Case], embeddings: Tensor) -> None:
        self.cases += cases
        self.batches.append(embeddings)
        self.bleu.extend(case["case"] for case in cases)
        self.cosine.extend(embeddings)

    def state(self) -> dict[str, Any]:
        return {"cases": self.cases, "embeddings": self.batches}

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "Archive":
        """Batch by batch, so that the sums round as they did."""
        archive = cls()
        for embeddings in state["embeddings"]:
            archive.extend(state["cases"][len(archive.cases) : len(archive.cases) + len(embeddings)], embeddings)
        return archive

    @property
    def embeddings(self) -> Tensor:
        return torch.cat(self.batches)
