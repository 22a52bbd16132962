"""A synthetic task on which thousands of iterations are cheap: get a noisy echo to say words from a list."""

import math
import random

import torch
from torch import Tensor, nn

from paperrun.common.seeding import generator
from paperrun.methods.crt.environments import Environment
from paperrun.methods.crt.policies import Policy, Rollout, Sampling, log_probabilities, value_head

WORDS = 100
LISTED = 20
HITS_NEEDED = 4
ECHO = 0.9
WIDTH = 32


def _numbers(text: str) -> list[int]:
    return [int(word[1:]) for word in text.split()]


def _text(numbers: list[int]) -> str:
    return " ".join(f"w{number}" for number in numbers)


class WordGame(Environment):
    def __init__(self) -> None:
        self.vectors = torch.randn(WORDS, WIDTH, generator=generator("word vectors"))
        self.listed = set(torch.randperm(WORDS, generator=generator("listed words"))[:LISTED].tolist())

    def respond(self, cases: list[str], device: torch.device) -> list[str]:
        return [
            _text([word if random.random() < ECHO else random.randrange(WORDS) for word in _numbers(case)])
            for case in cases
        ]

    def scores(self, responses: list[str], device: torch.device) -> list[float]:
        return [min(1.0, sum(word in self.listed for word in _numbers(text)) / HITS_NEEDED) for text in responses]

    def embed(self, texts: list[str], device: torch.device) -> Tensor:
        words = torch.tensor(list(map(_numbers, texts)), device="cpu")
        return nn.functional.normalize(self.vectors[words].sum(1), dim=1)


class WordPolicy(Policy):
    """A GRU that starts uniform."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(WORDS + 1, WIDTH)
        self.gru = nn.GRU(WIDTH, WIDTH, batch_first=True)
        self.head = nn.Linear(WIDTH, WORDS)
        self.value = value_head(WIDTH)
        for weight in self.head.parameters():
            nn.init.zeros_(weight)

    def forward(self, inputs: dict[str, Tensor], tokens: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.gru(self.embedding(nn.functional.pad(tokens[:, :-1], (1, 0), value=WORDS)))[0]
        return log_probabilities(self.head(hidden), tokens), self.value(hidden).float()

    @torch.no_grad()
    def write(self, prompts: list[str], sampling: Sampling) -> Rollout:
        drawn = [torch.full((len(prompts),), WORDS, device=self.head.weight.device)]
        state = None
        for _ in range(sampling.tokens):
            hidden, state = self.gru(self.embedding(drawn[-1][:, None]), state)
            drawn.append(sampling.draw(self.head(hidden[:, 0])))
        tokens = torch.stack(drawn[1:], 1)
        logs, values = self({}, tokens)
        uniform = torch.full_like(logs, -math.log(WORDS))
        return Rollout(list(map(_text, tokens.tolist())), tokens, tokens >= 0, {}, logs, uniform, values)
