"""Behaviour cloning in a plain loop, for a run to set its policy beside."""

import torch

from paperrun.methods.cde.data import Experience
from paperrun.methods.cde.networks import Policy


def cloned(like: Policy, data: Experience, steps: int, lr: float) -> Policy:
    """A new policy with the sizes and units of `like`, trained on -mean ln pi(a | s) over all of the data."""
    width, states = like.hidden1.weight.shape
    policy = Policy(states, data.action_size, width, squash=like.squash)
    policy.load_state_dict(dict(like.named_buffers()), strict=False)
    optimizer = torch.optim.Adam(policy.parameters(), lr, fused=True)
    observations, actions = policy.standardised(data.observations), data.columns["actions"]
    for _ in range(steps):
        rows = torch.randint(len(actions), (data.batch_size,))
        optimizer.zero_grad()
        (-policy.log_likelihood(policy(observations[rows]), actions[rows]).mean()).backward()
        optimizer.step()
    return policy
