"""Local training. One working model serves every client, and its weights are views into one flat vector."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Annotated, Any, Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from paperrun.common.seeding import reseed
from paperrun.methods.ca2fl.schedule import Job
from paperrun.methods.ca2fl.simulation import Trained
from paperrun.options import Count, NonNegative, Options

# Row numbers -> the network's input and the labels, on the network's device
Fetch = Callable[[Tensor], tuple[Any, Tensor]]


class LocalOptions(Options):
    optimizer: Literal["sgd", "adamw"] = "sgd"
    epochs: Count = 1
    # The same number of steps for every client, in place of `epochs`.
    steps: Count | None = None
    momentum: Annotated[NonNegative, Field(lt=1)] = 0.0
    weight_decay: NonNegative = 0.0
    # mu, of a term mu / 2 |x - received|^2 in the loss.
    proximal: NonNegative = 0.0

    def num_steps(self, num_rows: int, batch_size: int) -> int:
        return self.steps or self.epochs * math.ceil(num_rows / batch_size)


def _batch_norms(network: nn.Module) -> list[Any]:
    return [layer for layer in network.modules() if isinstance(layer, _BatchNorm) and layer.track_running_stats]


def exchanged(network: nn.Module) -> tuple[list[Tensor], list[Tensor]]:
    """What clients and the server send each other: the trainable weights, and BatchNorm's statistics."""
    statistics = [tensor for layer in _batch_norms(network) for tensor in (layer.running_mean, layer.running_var)]
    return [weight for weight in network.parameters() if weight.requires_grad], statistics


@torch.no_grad()
def load_vector(network: nn.Module, vector: Tensor) -> None:
    """`vector` is the weights followed by the statistics."""
    tensors = [tensor for group in exchanged(network) for tensor in group]
    vector = vector.to(tensors[0].device)
    for tensor, values in zip(tensors, vector.split([tensor.numel() for tensor in tensors]), strict=True):
        tensor.copy_(values.view_as(tensor))


def _as_views(tensors: list[Tensor], like: Tensor) -> Tensor:
    """Moves `tensors` into one vector, and returns it."""
    vector = torch.cat([like.new_zeros(0), *(tensor.detach().flatten() for tensor in tensors)])
    for tensor, view in zip(tensors, vector.split([tensor.numel() for tensor in tensors]), strict=True):
        tensor.data = view.view_as(tensor)
    return vector


class Clients:
    """`network` must already be on its device. `shards` holds each client's row numbers."""

    def __init__(
        self,
        network: nn.Module,
        shards: Sequence[Tensor],
        fetch: Fetch,
        options: LocalOptions,
        *,
        lr: float,
        batch_size: int,
        seed: int = 0,
    ) -> None:
        self.shards = shards
        self.fetch = fetch
        self.options = options
        self.lr = lr
        self.batch_size = batch_size
        self.seed = seed
        self.network = network
        self._parameters, statistics = exchanged(network)
        self._batch_norms = _batch_norms(network)
        self.sizes = [parameter.numel() for parameter in self._parameters]
        self.weights = _as_views(self._parameters, self._parameters[0].detach())
        self.statistics = _as_views(statistics, self.weights)
        self._gradient = torch.zeros_like(self.weights)

    def load(self, weights: Tensor, statistics: Tensor) -> None:
        self.weights.copy_(weights)
        self.statistics.copy_(statistics)
        for layer in self._batch_norms:
            # It has no effect, and would count the batches of one process alone.
            layer.num_batches_tracked.zero_()

    def train(self, job: Job, weights: Tensor, statistics: Tensor) -> Trained:
        """The client's update: K steps of a fresh optimiser on its shard, from the `weights` (P,) that it received.

        A step follows the gradient of the cross-entropy plus proximal / 2 |x - received|^2. The result is a pure
        function of the arguments and the seed, wherever and whenever the job runs.
        """
        reseed(self.seed, "job", job.number, device=self.weights.device)
        self.load(weights, statistics)
        shard = self.shards[job.client]
        losses = []
        step = self._fresh_optimizer()
        for rows in islice(self._batches(shard), self.options.num_steps(len(shard), self.batch_size)):
            for layer in self._batch_norms:
                # One row has no batch statistics, so it is normalised by the running ones.
                layer.training = len(rows) > 1
            losses.append(self._differentiate(*self.fetch(rows)))
            if self.options.proximal:
                self._gradient.add_(self.weights - weights, alpha=self.options.proximal)
            step()
        loss, norm = torch.stack([torch.stack(losses).mean(), self._gradient.norm()]).tolist()
        return Trained(self.weights.clone(), self.statistics.clone(), len(shard), loss, norm)

    def _batches(self, shard: Tensor) -> Iterator[Tensor]:
        while True:
            yield from shard.index_select(0, torch.randperm(len(shard), device="cpu")).split(self.batch_size)

    def _differentiate(self, inputs: Any, labels: Tensor) -> Tensor:
        """The cross-entropy. Its gradient is left in the flat vector that the optimiser reads."""
        # Autocast would go on using its copies of the weights as they were before the last step.
        torch.clear_autocast_cache()
        loss = nn.functional.cross_entropy(self.network(inputs), labels)
        parts = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        torch.cat([part.reshape(-1) for part in parts], out=self._gradient)
        return loss.detach()

    def _fresh_optimizer(self) -> Callable[[], object]:
        options = self.options
        weights = self.weights
        gradient = self._gradient
        if options.optimizer == "adamw":
            weights.grad = gradient
            return torch.optim.AdamW([weights], self.lr, weight_decay=options.weight_decay, fused=True).step
        velocity = torch.zeros_like(weights) if options.momentum else gradient

        # torch.optim.SGD's rule. Its bookkeeping takes longer than a small network's forward pass.
        def step() -> None:
            if options.weight_decay:
                gradient.add_(weights, alpha=options.weight_decay)
            if options.momentum:
                torch.add(gradient, velocity, alpha=options.momentum, out=velocity)
            weights.sub_(velocity, alpha=self.lr)

        return step
