"""A training step is compared with the literal form, which has a separate pass and optimiser for each loss.

Evaluation is compared with running one Gymnasium episode at a time.
"""

import copy
import math

import torch
from torch.distributions import Categorical, Independent, MixtureSameFamily, Normal

from benchmarks.measure import DEVICE, aim, median_seconds, show
from paperrun.methods.cde import Learner, Settings
from paperrun.methods.cde.mazes import Maze, wander
from paperrun.methods.cde.objective import Minibatch
from paperrun.methods.cde.simulators import GymSimulator, import_environments

STEPS_BEFORE = 20


def batches(maze, size):
    rows = [torch.from_numpy(column).float().to(DEVICE) for column in wander(maze, 10000, 0).transitions()]
    states, actions, rewards, following, terminals, is_initial, success = rows
    following, states = ((column - states.mean(0)) / states.std(0) for column in (following, states))
    rewards = 0.1 * (rewards - rewards.mean()) / rewards.std()
    initial = states[is_initial > 0]
    while True:
        chosen = torch.randint(len(states), (size,), device=DEVICE)
        chosen = chosen[success[chosen].argsort(descending=True)]
        columns = [column[chosen] for column in (states, actions, rewards, following, terminals, success)]
        yield Minibatch(*columns, int(columns[-1].sum()), initial[torch.randint(len(initial), (size,))])


def summed_step(learner):
    optimizer = torch.optim.Adam(learner.parameters(), 3e-4, fused=True)

    def step(batch):
        optimizer.zero_grad()
        torch.stack(list(learner(batch).values())).sum().backward()
        optimizer.step()

    return step


def literal_step(learner):
    """The five steps in order, each with its own passes and its own Adam."""
    value = learner.value
    critic = learner.advantage
    behaviour = learner.behaviour
    policy = learner.policy
    s = learner.settings
    groups = {column: list(column.parameters()) for column in (value, critic, behaviour, policy)}
    groups |= {name: [getattr(learner, name)] for name in ("eta_v", "eta_e", "log_temperature")}
    optimizers = {key: torch.optim.Adam(group, 3e-4) for key, group in groups.items()}

    def update(key, loss):
        optimizers[key].zero_grad()
        loss.backward()
        optimizers[key].step()

    def ratio(x):
        return torch.where(x < 0, x.clamp(-50, 0).exp(), 1 + x)

    def logged_law(states):
        log_weights, (mean, log_std) = behaviour(states)
        return MixtureSameFamily(Categorical(logits=log_weights), Independent(Normal(mean, log_std.exp()), 1))

    def step(batch):
        states = batch.states
        actions = batch.actions
        advantage = batch.rewards + s.discount * (1 - batch.terminals) * value(batch.next_states) - value(states)
        x = (advantage - learner.eta_v.detach()) / s.alpha
        w = ratio(x)
        f = torch.where(x < 0, (x - 1) * w + 1, x.square() / 2)
        update(value, (1 - s.discount) * value(batch.initial_states).mean() + s.alpha * (w * x - f).mean())
        update("eta_v", learner.eta_v * (1 - w.detach().mean()))

        with torch.no_grad():
            distance = behaviour(states).components.log_std.exp().mean(1).clamp(max=s.unseen_distance)
            unseen = actions.new_empty(s.unseen_actions, *actions.shape).uniform_(-1, 1)
            for _ in range(10):
                if not (is_near := (unseen - actions).abs() < distance).any():
                    break
                unseen = torch.where(is_near, torch.empty_like(unseen).uniform_(-1, 1), unseen)
        estimate = critic(torch.cat([states, actions], 1))
        on_unseen = critic(torch.cat([states.repeat(len(unseen), 1), unseen.flatten(0, 1)], 1))
        excess = (on_unseen - learner.eta_e.detach() - s.alpha * math.log(s.epsilon)).relu()
        update(critic, s.zeta * (estimate - advantage.detach()).square().mean() + (1 - s.zeta) * excess.square().mean())
        update("eta_e", learner.eta_e * (1 - ratio((estimate - learner.eta_e).detach() / s.alpha).mean()))
        update(behaviour, -logged_law(states).log_prob(actions.clamp(-1 + 1e-6, 1 - 1e-6).atanh()).mean())

        mean, log_std = policy(states)
        law = Independent(Normal(mean, log_std.exp()), 1)
        u = law.rsample()
        log_policy = law.log_prob(u)
        x = (critic(torch.cat([states, u.tanh()], 1)) - learner.eta_e.detach()) / s.alpha
        entropy = ((1 - u.tanh().square() + 1e-6).log().sum(1) - log_policy).mean()
        gain = torch.where(x < 0, x, x.clamp(min=0).log1p()) - log_policy + s.zeta * logged_law(states).log_prob(u)
        update(policy, -(batch.success * gain).mean() - learner.log_temperature.detach().exp() * entropy)
        update("log_temperature", learner.log_temperature * (entropy.detach() + actions.shape[1]))

    return step


def main():
    torch.manual_seed(0)
    maze = Maze("umaze")
    rows = []
    for scale, width, size in (("quick", 64, 256), ("paper", 256, 512)):
        learner = Learner(4, 2, width, Settings()).to(DEVICE)
        stream = batches(maze, size)
        steps = {"paperrun": summed_step(learner)}
        for _ in range(STEPS_BEFORE):
            steps["paperrun"](next(stream))
        steps["literal"] = literal_step(copy.deepcopy(learner))
        some = [next(stream) for _ in range(10)]
        times = median_seconds(
            {name: lambda step=step, some=some: list(map(step, some)) for name, step in steps.items()}, 15
        )
        aim("a step, against the literal form", times["literal"] / times["paperrun"], 1.5)
        shown = [f"{100 * times[name]:.1f}" for name in ("literal", "paperrun")]
        rows.append([f"{scale}: width {width}, batch {size}", *shown, f"{times['literal'] / times['paperrun']:.2f}x"])

    def act(observations):
        return learner.policy.act(observations[:, :4])

    single = GymSimulator(lambda: import_environments().make("PointMaze_UMaze-v3"), "the maze", None)
    rivals = {
        "literal": lambda: [single.play(act, [seed]) for seed in range(20)],
        "paperrun": lambda: maze.play(act, list(range(20))),
    }
    times = median_seconds(rivals, 3)
    rows.append(
        [
            "20 episodes",
            *(f"{1000 * seconds:.0f}" for seconds in times.values()),
            f"{times['literal'] / times['paperrun']:.1f}x",
        ]
    )
    show("A step of CDE, and an evaluation", ["", "literal, ms", "paperrun, ms", "speed"], rows)


if __name__ == "__main__":
    main()
