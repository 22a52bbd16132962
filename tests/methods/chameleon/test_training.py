import math

import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

from paperrun.common.errors import InputError
from paperrun.common.seeding import generator
from paperrun.data.examples import Coding
from paperrun.methods.chameleon import privacy
from paperrun.methods.chameleon.augmentation import Augmentation, Columns, augmented, moved
from paperrun.methods.chameleon.recipe import Recipe
from paperrun.methods.chameleon.training import Member, Training

X = torch.randn(60, 1, 5, 5, dtype=torch.float64, generator=generator(0))
Y = X.flatten(1)[:, :3].argmax(1)
MEMBERS = [Member(torch.arange(37) + 9 * n, Y[torch.arange(37) + 9 * n], n) for n in range(3)]


def training(batch_size=8, epsilon=None, **changes):
    network = {"hidden": [7], "width": 4, "norm": "batch", "stem": "small"}
    options = {
        "model": "mlp",
        "network": {key: changes.pop(key, default) for key, default in network.items()},
        "epochs": 3,
    }
    options |= {"optimizer": "sgd", "lr": 0.1, "momentum": 0.9, "weight_decay": 0.01, "schedule": "cosine"}
    options |= {"augment": {}, "privacy": {"epsilon": epsilon, "delta": 1e-5, "clip": 0.5}}
    return Training(Recipe(**options | changes), X, 3, batch_size)


def weights(network):
    return torch.cat([weight.detach().flatten() for weight in network.parameters()])


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"hidden": []},
        {"hidden": [6, 6, 4], "augment": {"flip": True, "crop": 1}},
        {"optimizer": "adamw", "lr": 0.01},
    ],
)
def test_each_member_equals_the_same_model_trained_alone(changes):
    shared = training(**changes)
    together = shared.train(MEMBERS)
    for member, network in zip(MEMBERS, together, strict=True):
        alone = shared.new_network(member.seed)
        assert not torch.allclose(weights(alone), weights(network), atol=1e-3)
        shared.train_alone(alone, member)
        assert_close(weights(network), weights(alone), atol=1e-10, rtol=0)


def test_the_recipe_is_torchs_sgd_with_its_cosine_schedule():
    shared, member = training(batch_size=64), MEMBERS[0]
    network = shared.new_network(member.seed)
    optimizer = torch.optim.SGD(network.parameters(), 0.1, 0.9, weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 3)
    for _ in range(3):
        optimizer.zero_grad()
        functional.cross_entropy(network(X[member.rows]), member.labels).backward()
        optimizer.step()
        schedule.step()
    assert_close(weights(shared.train([member])[0]), weights(network))


def test_resnets_start_apart_and_survive_a_last_batch_of_one():
    shared = training(batch_size=36, model="resnet18", epochs=1)
    first, second = (shared.new_network(seed).state_dict() for seed in (0, 1))
    assert not any(torch.equal(first[name], second[name]) for name in first if first[name].ndim > 1)
    assert not shared.train(MEMBERS[:1])[0].training
    with pytest.raises(InputError, match="Lower method"):
        training(lr=1e200).train(MEMBERS)


@pytest.mark.parametrize("values_at_once", [2**28, 2000])
def test_a_private_step_clips_each_row_and_adds_the_accountants_noise(monkeypatch, values_at_once):
    options = {"batch_size": 64, "epsilon": 2, "epochs": 1, "weight_decay": 0, "hidden": [30]}
    shared, member = training(**options), MEMBERS[0]
    network, clipped = shared.new_network(member.seed), []
    for x, y in zip(X[member.rows], member.labels, strict=True):
        pieces = torch.autograd.grad(functional.cross_entropy(network(x[None]), y[None]), list(network.parameters()))
        gradient = torch.cat([piece.flatten() for piece in pieces])
        clipped.append(gradient * min(1, 0.5 / gradient.norm()))
    expected = weights(network) - 0.1 * torch.stack(clipped).mean(0)
    monkeypatch.setattr(privacy, "_GRADIENT_VALUES_AT_ONCE", values_at_once)
    sigma = privacy.noise_multiplier(2, 1e-5, 1.0, 1)
    # One Gaussian mechanism needs 1.99 by the exact analysis, and 2.42 by the classical bound.
    assert 1.99 < sigma < 2.42
    noise = (weights(shared.train([member])[0]) - expected) * 37 / (0.1 * 0.5)
    assert noise.std() == pytest.approx(sigma, rel=0.1)
    monkeypatch.setattr(privacy, "noise_multiplier", lambda *_: 0.0)
    assert_close(weights(shared.train([member])[0]), expected, atol=1e-6, rtol=0)


def test_private_resnets_need_group_norm_and_take_empty_batches():
    with pytest.raises(ValueError, match="norm=group"):
        training(model="resnet18", epsilon=4)
    shared = training(batch_size=1, model="resnet18", norm="group", epsilon=4, epochs=1, width=2)
    assert shared.train([Member(torch.arange(5), Y[:5], 0)])[0](X).isfinite().all()


def test_image_augmentations():
    image = torch.arange(35.0).view(1, 1, 5, 7)

    def outcomes(**options):
        return augmented(image.expand(200, -1, -1, -1), Augmentation(**options), generator(0))

    padded = functional.pad(image, (1,) * 4, mode="reflect")
    crops = torch.cat([padded[..., i : i + 5, j : j + 7] for i in range(3) for j in range(3)])
    assert torch.equal(outcomes(crop=1).unique(dim=0), crops.unique(dim=0))
    assert torch.equal(outcomes(flip=True).unique(dim=0), torch.cat([image, image.flip(-1)]))
    assert (outcomes(noise=0.3) - image).std() == pytest.approx(0.3, rel=0.05)
    # The middle of a ramp is its own mean, and moves by the shift: 1 for each column, and 7 for each row.
    assert_close(outcomes(blur=1)[:, 0, 2, 3], torch.full((200,), 17.0))
    assert outcomes(blur=1)[:, 0, 0, 0].max() > 1
    assert 3 < (outcomes(shift=0.5)[:, 0, 2, 3] - 17).abs().max() <= 4
    assert 0.3 < (outcomes(colour=0.4).mean((1, 2, 3)) - 17).abs().max() <= 0.4
    turned = moved(image, torch.tensor([math.pi / 2]), torch.zeros(1, 2))
    assert_close(turned[..., 1:6], image[..., 1:6].rot90(1, (2, 3)), atol=1e-4, rtol=0)
    with pytest.raises(InputError, match="crop of 5"):
        outcomes(crop=5)


def test_table_rows_stay_valid():
    x = torch.tensor([[0.1, -1, 0, 1, 0, 0], [0.5, 2, 1, 0, 1, 0], [0.9, 2, 0, 0, 0, 1]])
    coding = Coding(shape=[6], shift=[], scale=[], numeric=["a", "b"], with_gaps=["a"], categories={"c": [*"xyz"]})
    options = Augmentation(noise=0.2, bit_flips=0.25, flip=True)
    rows = augmented(x[:1].expand(2000, -1), options, generator(0), Columns.of(x, coding))
    assert rows[:, 0].std() == pytest.approx(0.2, rel=0.1)
    assert (rows[:, 1].unique().tolist(), rows[:, 2].any(), rows[:, 3:].sum(1).unique().tolist()) == (
        [-1, 2],
        False,
        [1],
    )
    assert_close(rows[:, 1:].mean(0), torch.tensor([-0.25, 0, 0.75, 0.125, 0.125]), atol=0.08, rtol=0)
