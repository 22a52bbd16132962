"""A regression method from outside the package, with every feature that makes exact resume hard."""

import os
import random
import signal
import subprocess
import time

import numpy as np
import torch
from torch import nn

from paperrun.common.seeding import generator
from paperrun.data.base import DataFacts, DataModule, ItemSet
from paperrun.options import Count, Positive, checked
from paperrun.runner.base import Method, Scores


class Line(DataModule):
    """y = x · w, with noise drawn from all three global generators at each fetch."""

    @checked
    def __init__(
        self,
        *,
        batch_size: Count,
        eval_limit: Count | None,
        num_workers: int,
        noise: float,
        path: str | None,
        seed: int | None,
    ):
        super().__init__(batch_size=batch_size, eval_limit=eval_limit, num_workers=num_workers)
        self.noise = noise
        self.draw = ["line"] if seed is None else ["line", seed]

    def load(self, stage):
        self.x = torch.randn(50, 3, generator=generator(*self.draw))
        self.y = self.x @ torch.tensor([1.0, -2.0, 0.5])
        self.facts = DataFacts("generated", str(self.draw), {"train": 30, "val": 9, "test": 11}, synthetic=True)

    def train_size(self):
        return 30

    def fetch_train(self, indices):
        jitter = torch.randn(len(indices), 3) + np.random.normal() + random.random()
        return {"x": self.x[indices] + self.noise * jitter, "y": self.y[indices]}

    def item_sets(self, evaluation):
        start, size = (30, 9) if evaluation == "val" else (39, 11)

        def fetch(indices):
            rows = torch.tensor(indices, device="cpu") + start
            return {"x": self.x[rows], "y": self.y[rows]}

        return {"points": ItemSet(size, 2, fetch, self.eval_limit)}


def trouble(place, count, method):
    """TOY_TROUBLE="place count action [rank [seed]]" makes something go wrong at one point of a run."""
    words = os.environ.get("TOY_TROUBLE", "").split()
    here = [place, str(count), *words[2:3], str(method.ranks.rank), str(method.seed)]
    if not words or words != here[: len(words)]:
        return False
    if words[2] == "raise":
        raise RuntimeError("the toy broke")
    if words[2] == "exit":
        raise SystemExit(0)
    if words[2] == "hang":
        time.sleep(120)
    if words[2].startswith("SIG"):
        os.kill(os.getpid(), signal.Signals[words[2]])
    return words[2] == "nan"


class Regression(Method):
    @checked
    def __init__(self, *, lr: Positive, dropout: float, pause: float, note: str, hook: dict):
        super().__init__()
        self.lr = lr
        self.dropout = dropout
        self.pause = pause
        self.hook = hook
        self.draws = []

    def build(self, data):
        if self.hook["command"]:
            subprocess.run([*self.hook["command"], self.hook["variable"]], check=True)
        self.net = nn.Sequential(nn.Linear(3, 8), nn.Dropout(self.dropout), nn.Linear(8, 1))

    def shard_units(self):
        return [self.net[0], self.net]

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters(), self.lr)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / self.total_steps)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def loss(self, batch):
        time.sleep(self.pause)
        error = (self.net(batch["x"])[:, 0] - batch["y"]).square().mean()
        return error * torch.nan if trouble("train", self.step, self) else error

    def training_step(self, batch, batch_idx):
        return {"loss": self.loss(batch), "draw": float(np.random.random())}

    def on_train_batch_end(self, outputs, batch, batch_idx):
        self.draws.append(self.ranks.gather(random.random()))

    def on_save_checkpoint(self, checkpoint):
        checkpoint["draws"] = self.draws

    def on_load_checkpoint(self, checkpoint):
        self.draws = checkpoint["draws"]

    def validation_step(self, batch, batch_idx):
        trouble("val", self.step, self)
        return {"error": (self.net(batch["x"])[:, 0] - batch["y"]).square()}

    def test_step(self, batch, batch_idx):
        trouble("test", batch["number"], self)
        time.sleep(self.pause)
        if log := os.environ.get("TOY_TESTED"):
            with open(log, "a") as file:  # noqa: PTH123
                print(batch["number"], file=file)
        return {"error": (self.net(batch["x"])[:, 0] - batch["y"]).square(), "luck": torch.rand_like(batch["y"])}

    predict_step = test_step

    def score(self, evaluation, items):
        return Scores(per_item={name: values.tolist() for name, values in items["points"].items() if name != "index"})

    def write_outputs(self, evaluation, items, outputs):
        trouble("export", 0, self)
        (outputs.artifacts / "errors.txt").write_text(str(items["points"]["error"].tolist()))


class TwoOptimizers(Regression):
    def __init__(self, **options):
        super().__init__(**options)
        self.automatic_optimization = False

    def configure_optimizers(self):
        return [
            torch.optim.Adam(self.net[0].parameters(), self.lr),
            torch.optim.SGD(self.net[2].parameters(), self.lr, 0.5),
        ]

    def training_step(self, batch, batch_idx):
        for optimizer in self.optimizers():
            self.zero_grad()
            self.manual_backward(loss := self.loss(batch))
            optimizer.step()
        return loss.detach()


class RandomSearch(Regression):
    """No optimiser. Each step tries candidates, which the processes share out."""

    def __init__(self, **options):
        super().__init__(**options)
        self.automatic_optimization = False
        self.attempts = 0

    def configure_optimizers(self):
        return None

    def resume_state(self):
        return {"attempts": self.attempts}

    def load_resume_state(self, state):
        self.attempts = state["attempts"]

    @torch.no_grad()
    def training_step(self, batch, batch_idx):
        weight = self.net[2].weight

        def attempt(number):
            draw = generator(self.seed, self.step, number)
            candidate = weight + 0.2 * torch.randn(weight.shape, generator=draw, device="cpu").to(weight)
            return float(((self.net[0](batch["x"]) @ candidate.T)[:, 0] - batch["y"]).square().mean()), candidate

        loss, best = min(self.ranks.map(attempt, range(5)), key=lambda pair: pair[0])
        weight.copy_(best)
        self.attempts += 5
        return {"loss": torch.tensor(loss, device="cpu"), "attempts": self.attempts}


class Guess(Method):
    """Has nothing to train."""

    def test_step(self, batch, batch_idx):
        return {"error": (batch["x"][:, 0] - batch["y"]).square()}

    predict_step = test_step
    score = Regression.score
    write_outputs = Regression.write_outputs
