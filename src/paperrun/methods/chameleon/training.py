"""Trains models from scratch by a recipe. A model depends on its rows and its seed, and not on its company."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from paperrun.common.errors import InputError
from paperrun.common.seeding import derive_seed, generator
from paperrun.methods.chameleon.augmentation import Columns, augmented
from paperrun.methods.chameleon.ensemble import StackedMlps
from paperrun.methods.chameleon.recipe import Recipe
from paperrun.parts.vision.classifiers import build_classifier


@dataclass(frozen=True)
class Member:
    """One model to train. A poison row is the index of a row of `x` once more, with another label."""

    rows: Tensor
    labels: Tensor
    seed: int


@dataclass(frozen=True)
class Training:
    recipe: Recipe
    # (pool, ...), on the device and in the type to train in.
    x: Tensor
    num_classes: int
    batch_size: int
    columns: Columns | None = None
    bfloat16: bool = False

    def new_network(self, seed: int) -> nn.Module:
        recipe = self.recipe
        with torch.random.fork_rng(devices=[]), torch.device("cpu"):
            torch.default_generator.manual_seed(derive_seed(seed, "weights"))
            network = build_classifier(recipe.model, self.x.shape[1:], self.num_classes, **recipe.network.model_dump())
        return network.to(self.x)

    def inputs(self, rows: Tensor, generators: Sequence[torch.Generator]) -> Tensor:
        """(members, B) rows as (members, B, ...) inputs, each member's augmented by its own generator."""
        x = self.x.index_select(0, rows.flatten()).unflatten(0, rows.shape)
        if self.recipe.augment.changes_nothing:
            return x
        pairs = zip(x, generators, strict=True)
        return torch.stack([augmented(batch, self.recipe.augment, draws, self.columns) for batch, draws in pairs])

    def batches(self, members: Sequence[Member]) -> Iterator[tuple[float, Tensor, Tensor]]:
        """(learning rate, x (members, B, ...), y (members, B)) for each step. Members have equally many rows."""
        generators = [generator(member.seed, "batches") for member in members]
        rows = torch.stack([member.rows for member in members]).to(self.x.device)
        labels = torch.stack([member.labels for member in members]).to(self.x.device)
        size = rows.shape[1]
        # Batch normalisation cannot take a last batch of one row.
        used = size - 1 if size % self.batch_size == 1 and size > 1 else size
        for epoch in range(self.recipe.epochs):
            orders = torch.stack([torch.randperm(size, generator=draws, device=draws.device) for draws in generators])
            shuffled = (column.gather(1, orders[:, :used].to(column.device)) for column in (rows, labels))
            for chosen, y in zip(*(column.split(self.batch_size, 1) for column in shuffled), strict=True):
                yield self.recipe.rate(epoch), self.inputs(chosen, generators), y

    def train(self, members: Sequence[Member]) -> list[nn.Module]:
        """The trained networks, in evaluation mode."""
        networks = [self.new_network(member.seed) for member in members]
        if self.recipe.is_stackable:
            self._train_together(networks, members)
        else:
            for network, member in zip(networks, members, strict=True):
                self.train_alone(network, member)
        if not all(weight.isfinite().all() for network in networks for weight in network.parameters()):
            raise InputError("A model's weights are not finite after training. Lower method.lr.")
        return [network.eval().requires_grad_(False) for network in networks]

    def _precision(self) -> torch.autocast:
        # Autocast's cache would keep serving the weights of the first step.
        return torch.autocast(self.x.device.type, torch.bfloat16, enabled=self.bfloat16, cache_enabled=False)

    @torch.enable_grad()
    def _train_together(self, networks: list[nn.Module], members: Sequence[Member]) -> None:
        stack = StackedMlps(networks)
        optimizer = self.recipe.optimizer_of([*stack.weights, *stack.biases])
        for rate, x, y in self.batches(members):
            optimizer.param_groups[0]["lr"] = rate
            with self._precision():
                loss = stack.loss(x, y)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        stack.copy_back()

    def _train_privately(self, network: nn.Module, member: Member) -> None:
        # Imported here, as opacus is an extra.
        from paperrun.methods.chameleon.privacy import train_privately

        def fetch(chosen: Tensor, draws: torch.Generator) -> tuple[Tensor, Tensor]:
            x = self.inputs(member.rows[chosen].to(self.x.device)[None], [draws])[0]
            return x, member.labels[chosen].to(self.x.device)

        train_privately(network, self.recipe, fetch, len(member.rows), self.batch_size, member.seed)

    @torch.enable_grad()
    def train_alone(self, network: nn.Module, member: Member) -> None:
        if self.recipe.privacy.epsilon is not None:
            self._train_privately(network, member)
            return
        optimizer = self.recipe.optimizer_of(network.parameters())
        for rate, x, y in self.batches([member]):
            optimizer.param_groups[0]["lr"] = rate
            with self._precision():
                loss = functional.cross_entropy(network(x[0]), y[0])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
