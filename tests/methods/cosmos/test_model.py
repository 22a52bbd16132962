from functools import cache

import pytest
import torch

from paperrun.common.seeding import reseed
from paperrun.configs.catalog import Catalog
from paperrun.methods.cosmos.transitions import RuleMlps
from paperrun.runner.config import preflight
from paperrun.runner.config.compose import Composer

FORMS = ["method.transition.form=sequential", "method.transition.form=parallel"]


@cache
def composed(*overrides):
    return Composer(Catalog()).config(["method=cosmos", "data.train_episodes=20", "data.candidates=10", *overrides])


def built(*overrides, batch_size=16):
    reseed(0)
    method, data = preflight.construct(composed(*overrides))
    data.batch_size = batch_size
    data.load("fit")
    method.build(data)
    return method.world.eval(), data.train_batch(0, 0, 1)


@pytest.mark.parametrize("setting", [*FORMS, "method=aligned_nps", "method=cosmos_gnn"])
@torch.no_grad()
def test_slots_have_no_order(setting):
    world, batch = built(setting)
    world, order = world.double(), [2, 0, 1]
    slots = torch.randn(16, 3, 32, dtype=torch.float64)
    first, second = (world.predict(given, batch["actions"]).slots for given in (slots, slots[:, order]))
    torch.testing.assert_close(first[:, order], second)
    torch.testing.assert_close(world.decoder(first).frames, world.decoder(second).frames)
    assert (world.decoder(first).masks.sum(1) - 1).abs().max() < 1e-9


@pytest.mark.parametrize("source", ["regions", "given"])
def test_masks_are_shuffled_in_every_frame(source):
    world, batch = built(f"masks={source}", batch_size=64)
    masks = world.masks(batch["frames"][:1].expand(64, -1, -1, -1), batch["masks"][:1].expand(64, -1, -1, -1))
    assert len(masks.flatten(1).unique(dim=0)) == 6


@pytest.mark.parametrize("method", ["cosmos", "aligned_nps"])
@torch.no_grad()
def test_a_round_changes_one_slot_which_only_symbols_choose(method):
    world, batch = built(f"method={method}", FORMS[0], "method.transition.rounds=1")
    slots, labels = 5 * torch.randn(2, 16, 3, 32), torch.randn(16, 3, 12)
    first, second = (
        world.transition(given, batch["actions"], labels if method == "cosmos" else None, None) for given in slots
    )
    assert ((first.slots != slots[0]).any(2).sum(1) == 1).all()
    assert torch.equal(first.rules, second.rules) == (method == "cosmos")


@pytest.mark.parametrize("method", ["cosmos", "aligned_nps"])
@pytest.mark.parametrize("form", FORMS)
@torch.no_grad()
def test_each_direction_starts_with_a_rule_of_its_own(method, form):
    world, batch = built(f"method={method}", form, batch_size=64)
    rules = world.predict(world.encode(batch["frames"], None), batch["actions"]).rules
    assert torch.equal(rules.sum(1).argmax(1), batch["actions"] % 4)


@pytest.mark.parametrize("form", FORMS)
def test_gradients_reach_every_weight_and_none_of_clips(form):
    world, batch = built(form, "labeller=clip", "method.labeller.model=tiny-random-clip")
    slots = world.train().encode(batch["frames"], None)
    (world.decoder(world.predict(slots, batch["actions"]).slots).frames - batch["after"]).square().sum().backward()
    assert [name for name, weight in world.named_parameters() if weight.grad is None or not weight.grad.any()] == []
    assert all(weight.grad is None for weight in world.labeller.clip.model.parameters())
    assert not any("clip" in key for key in world.state_dict())


def test_batched_rules_are_each_rules_own_mlp():
    rules, inputs = RuleMlps(4, 5, 6, 7), torch.randn(4, 5)
    torch.nn.init.normal_(rules.bias)
    hidden = torch.nn.functional.gelu(rules.first(inputs)).view(4, 4, 6)
    expected = torch.stack([hidden[at, at] @ rules.second[at] + rules.bias[at] for at in range(4)])
    torch.testing.assert_close(rules(inputs, torch.eye(4)), expected)


@pytest.mark.parametrize("size", [40, 224])
def test_prototypes_name_and_place_drawn_objects(size):
    world, batch = built(f"data.size={size}")
    labels = world.labeller(batch["after"][:, None] * batch["masks_after"][:, :, None])
    assert torch.equal(labels[..., :5].argmax(2), batch["colours"])
    assert torch.equal(labels[..., 5:10].argmax(2), batch["shapes"])
    assert torch.equal(((labels[..., 10:].flip(2) + 1) * 2.5).long(), batch["cells_after"])


@pytest.mark.slow
def test_real_sam_finds_each_object():
    world, batch = built("masks=sam", "data.size=224", batch_size=1)
    masks, true = world.masks(batch["frames"], None)[:, None], batch["masks"][:, :, None]
    # A ring may come with its hole.
    assert ((masks & true).sum((3, 4)) / (masks | true).sum((3, 4))).amax(2).min() > 0.6
