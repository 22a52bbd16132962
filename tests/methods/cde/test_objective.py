import json
import math
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import optimize, stats

from paperrun.methods.cde import Learner, Settings, Stream, divergence, unseen_actions
from paperrun.methods.cde.objective import Minibatch

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
double = partial(torch.tensor, dtype=torch.float64)
close = partial(torch.testing.assert_close, rtol=1e-6, atol=1e-9)
SCALARS = {"eta_v": "eta_v", "eta_e": "eta_e", "log_entropy_coef": "log_temperature"}


def prepared(case, **changes):
    """The learner, and its arguments with the successful rows first."""
    given, rows = case["settings"], {name: double(values) for name, values in case["batch"].items()}
    extraction = "projection" if given["extraction"] == "info_proj" else "weighted_bc"
    learner = Learner(3, 2, 4, Settings(alpha=given["alpha"], zeta=given["zeta"], extraction=extraction, **changes))
    state = {
        f"{net}.{name}": double(values) for net, layers in case["weights"].items() for name, values in layers.items()
    }
    learner.double().load_state_dict(
        state | {ours: double(given[name]) for name, ours in SCALARS.items()}, strict=False
    )
    order = rows["success"].argsort(descending=True)
    columns = (rows[name][order] for name in ("obs", "action", "reward", "next_obs", "terminal", "success"))
    batch = Minibatch(*columns, int(rows["success"].sum()), rows["initial_obs"])
    return learner, {"batch": batch, "unseen": rows["ood_actions"][:, order], "noise": rows["policy_noise"][order]}


@pytest.mark.parametrize("case", REFERENCE["steps"])
def test_one_backward_pass_gives_the_reference_losses_and_gradients(case):
    learner, arguments = prepared(case)
    losses = learner(**arguments)
    sum(losses.values()).backward()
    for name in ("value", "advantage", "behaviour", "policy"):
        assert (name in losses) == (case["losses"][name] is not None)
        if name in losses:
            close(losses[name], double(case["losses"][name]))
            for key, expected in case["gradients"][name].items():
                close(learner.get_parameter(f"{name}.{key}").grad, double(expected))
    for name, ours in SCALARS.items():
        close(learner.get_parameter(ours).grad, double(case["gradients"][name]))


def test_divergence_matches_the_reference_and_stays_finite():
    x, expected = double(REFERENCE["divergence"]["x"]).requires_grad_(), REFERENCE["divergence"]["softchi"]
    close(divergence.ratio(x), double(expected["w"]))
    close(divergence.log_ratio(x), double(expected["log_w"]))
    close(divergence.ratio(x) * x - divergence.conjugate(x), double(expected["f_of_w"]))
    close(torch.autograd.grad(divergence.conjugate(x).sum(), x)[0], double(expected["w"]))
    far = torch.tensor([-1e4, 1e4], requires_grad=True)
    total = (divergence.ratio(far) + divergence.log_ratio(far) + divergence.conjugate(far)).sum()
    assert total.isfinite() & torch.autograd.grad(total, far)[0].isfinite().all()
    assert divergence.ratio(double([divergence.slope(0.3), divergence.slope(2.5)])).tolist() == pytest.approx(
        [0.3, 2.5]
    )


def test_a_critic_of_q_is_one_of_the_advantage_when_values_are_constant():
    results = []
    for predicts, offset in (("advantage", 0.0), ("q", 0.7)):
        learner, arguments = prepared(REFERENCE["steps"][0], critic_predicts=predicts)
        with torch.no_grad():
            learner.value.out.weight.zero_()
            learner.value.out.bias.fill_(0.7)
            learner.advantage.out.bias += offset
        results.append(learner(**arguments))
    close(*results)


def test_fitting_the_proposal_weighs_the_unseen_actions_likelihood():
    plain, arguments = prepared(REFERENCE["steps"][0])
    batch, unseen = arguments["batch"], arguments["unseen"]
    on_unseen = [plain(**arguments | {"batch": batch._replace(actions=actions)})["behaviour"] for actions in unseen]
    mixed = prepared(REFERENCE["steps"][0], behaviour_fits="proposal")[0](**arguments)["behaviour"]
    close(mixed, 0.9 * plain(**arguments)["behaviour"] + 0.1 * torch.stack(on_unseen).mean())


def test_unseen_actions_cost_nothing_exactly_while_their_ratio_is_below_the_cap():
    learner, arguments = prepared(REFERENCE["steps"][0])
    batch, unseen = arguments["batch"], arguments["unseen"]
    pairs = torch.cat([batch.states.expand(len(unseen), -1, -1), unseen], 2)
    settings = learner.settings
    eta_at_cap = learner.advantage(pairs).max().item() - settings.alpha * divergence.slope(settings.epsilon)
    losses = []
    for above in (1.0, 1e-6, -0.01):
        learner.eta_e.data.fill_(eta_at_cap + above)
        losses.append(learner(**arguments)["advantage"])
    assert losses[0] == losses[1] < losses[2]


@pytest.mark.parametrize("action", [-1.0, 0.3, 0.95])
def test_unseen_actions_are_distributed_as_by_redrawing(action):
    torch.manual_seed(0)
    drawn, uniform = unseen_actions(double([[action]]), 0.1, 5000).flatten(), torch.rand(5000) * 2 - 1
    assert (drawn - action).abs().min() >= 0.1
    assert drawn.abs().max() <= 1
    assert stats.ks_2samp(drawn, uniform[(uniform - action).abs() >= 0.1]).pvalue > 0.01


def test_the_value_loss_is_the_dual_of_the_regularised_flow_problem():
    """Three states and two actions; action a leads from s to s + a + 1."""
    random, alpha, discount = np.random.default_rng(0), 0.3, 0.8
    states, following = np.arange(6) // 2, (np.arange(6) // 2 + np.arange(6) % 2 + 1) % 3
    rewards, eye = random.normal(size=6), np.eye(3)
    flow = (eye[states] - discount * eye[following]).T / 6

    def negative_primal(w):
        return -(w * rewards - alpha * np.where(w < 1, w * np.log(w) - w + 1, (w - 1) ** 2 / 2)).mean()

    constraint = optimize.LinearConstraint(flow, *[(1 - discount) * eye[0]] * 2)
    primal = optimize.minimize(
        negative_primal, np.ones(6), bounds=[(1e-9, None)] * 6, constraints=constraint, tol=1e-14
    )

    learner = Learner(3, 1, 4, Settings(alpha=alpha, discount=discount, zeta=1)).double()
    learner.value = torch.nn.Sequential(torch.nn.Linear(3, 1, bias=False), torch.nn.Flatten(0)).double()
    zeros = double([0] * 6)
    batch = Minibatch(
        double(eye[states]), zeros[:, None], double(rewards), double(eye[following]), zeros, zeros, 0, double(eye[:1])
    )
    optimizer = torch.optim.LBFGS(learner.value.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def value_loss():
        optimizer.zero_grad()
        (loss := learner(batch, extracts=False)["value"]).backward()
        return loss

    optimizer.step(value_loss)
    advantages = batch.rewards + discount * learner.value(batch.next_states) - learner.value(batch.states)
    assert divergence.ratio(advantages / alpha).tolist() == pytest.approx(primal.x, abs=1e-3)
    assert math.isclose(value_loss().item(), -primal.fun, abs_tol=1e-6)


def test_transitions_match_the_reference():
    case = {name: np.array(values) for name, values in REFERENCE["transitions"].items()}
    rows = np.arange(60.0)[:, None]
    found = Stream(rows, rows, case["rewards"], case["terminals"] > 0, case["timeouts"] > 0).transitions()
    assert (
        found.observations[:, 0].tolist() == case["kept_rows"].tolist() == (found.next_observations[:, 0] - 1).tolist()
    )
    assert found.is_initial.tolist() == case["is_initial"].tolist()
    assert found.is_success.tolist() == case["success"].tolist()


def test_subsets_keep_whole_episodes_and_sparse_rewards_follow_the_running_return():
    rows = np.arange(12.0)[:, None]
    stream = Stream(
        rows, rows, np.array([1, 1, -1, 2, 0, 1, 1, 0, 3, 3, 3, 3.0]), np.zeros(12, bool), rows[:, 0] % 4 == 3
    )
    assert stream.sparse(1.5).rewards.tolist() == [0, 1, 0, 1, 0, 0, 1, 1, 1, 1, 1, 1]
    chosen = {tuple(stream.subset(11, seed).observations[::4, 0]) for seed in range(20)}
    assert chosen == {(0, 4), (0, 8), (4, 8)}
