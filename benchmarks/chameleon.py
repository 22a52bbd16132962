"""Training MLPs as a batched ensemble is compared with training them one by one. The claim's MLP is 196-128-10."""

import torch
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset

from benchmarks.measure import DEVICE, median_seconds, show
from paperrun.methods.chameleon.recipe import Recipe
from paperrun.methods.chameleon.training import Member, Training

POOL = 4000
MODELS = 16
ENSEMBLE = 8
BATCH = 128
CLASSES = 10
EPOCHS = 3


def compare(features: int, hidden: int) -> list[str]:
    x, y = torch.randn(POOL, features), torch.randint(CLASSES, (POOL,))
    recipe = Recipe.model_validate(
        {
            "model": "mlp",
            "network": {"hidden": [hidden], "width": 64, "norm": "batch", "stem": "small"},
            "epochs": EPOCHS,
        }
        | {"optimizer": "sgd", "lr": 0.1, "momentum": 0.9, "weight_decay": 5e-4, "schedule": "cosine", "augment": {}}
        | {"privacy": {"epsilon": None, "delta": 1e-5, "clip": 1}}
    )
    training = Training(recipe, x.to(DEVICE), CLASSES, BATCH)
    halves = [torch.randperm(POOL)[: POOL // 2] for _ in range(MODELS)]
    members = [Member(rows, y[rows], seed) for seed, rows in enumerate(halves)]

    def loader(member: Member):
        rows = DataLoader(TensorDataset(x[member.rows], member.labels), BATCH, shuffle=True)
        return ((recipe.rate(epoch), inputs, labels) for epoch in range(EPOCHS) for inputs, labels in rows)

    def slices(member: Member):
        return ((rate, inputs[0], labels[0]) for rate, inputs, labels in training.batches([member]))

    def in_turn(batches_of) -> list[torch.nn.Module]:
        """With the ensemble's fused optimiser."""
        networks = [training.new_network(member.seed) for member in members]
        for network, member in zip(networks, members, strict=True):
            optimizer = recipe.optimizer_of(network.parameters())
            for rate, inputs, labels in batches_of(member):
                optimizer.param_groups[0]["lr"] = rate
                optimizer.zero_grad()
                functional.cross_entropy(network(inputs.to(DEVICE)), labels.to(DEVICE)).backward()
                optimizer.step()
        return networks

    def stacked() -> list[torch.nn.Module]:
        return [network for i in range(0, MODELS, ENSEMBLE) for network in training.train(members[i : i + ENSEMBLE])]

    rivals = {"loader": lambda: in_turn(loader), "slices": lambda: in_turn(slices), "stacked": stacked}
    median_seconds(rivals, 1)
    seconds = median_seconds(rivals, 5)
    ratios = [f"{seconds[name] / seconds['stacked']:.1f}x" for name in ("loader", "slices")]
    return [f"{features}-{hidden}-{CLASSES}", *(f"{1000 * value:.0f}" for value in seconds.values()), *ratios]


if __name__ == "__main__":
    torch.manual_seed(0)
    header = ["MLP", "DataLoader ms", "slices ms", "paperrun ms", "against DataLoader", "against slices"]
    rows = [compare(64, 64), compare(196, 128), compare(784, 256)]
    show(f"{MODELS} models, {EPOCHS} epochs of {POOL // 2:,} rows in batches of {BATCH}", header, rows)
