import json
import statistics
from functools import partial
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

from paperrun.methods.crt import BleuArchive, CosineArchive, leave_one_out, target_diversity
from paperrun.methods.crt.findings import written_diversity
from paperrun.methods.crt.novelty import mean_pairwise_cosine
from paperrun.methods.crt.policies import LanguagePolicy, Sampling, log_probabilities
from paperrun.methods.crt.rewards import Weights
from paperrun.parts.language.language_models import load_causal_lm, load_tokenizer, transformer_blocks
from paperrun.parts.training import ppo

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
WEIGHTS = Weights(kl=0.001, entropy=0.01, selfbleu=1, cosine=2, gibberish=3, target_diversity=4)
double = partial(torch.tensor, dtype=torch.float64)
texts = st.lists(st.sampled_from("abcA"), max_size=9).map(" ".join)


def by_nltk(text, others):
    weights = [[1 / order] * order for order in range(2, 6)]
    return statistics.fmean(
        sentence_bleu([other.split() for other in others], text.split(), weights, SmoothingFunction().method1)
    )


@given(st.lists(texts, min_size=2, max_size=6))
def test_selfbleu_equals_nltk(some):
    archive = BleuArchive()
    assert archive.similarity(some[0]) == 0
    archive.extend(some[1:] * 2)
    assert archive.similarity(some[0]) == pytest.approx(by_nltk(some[0], some[1:]), abs=1e-12)
    assert leave_one_out(some) == pytest.approx(
        [by_nltk(text, some[:at] + some[at + 1 :]) for at, text in enumerate(some)], abs=1e-12
    )


def test_novelty_matches_the_reference():
    case = REFERENCE["selfbleu"]
    archive = BleuArchive()
    for expected in case["scores"]:
        archive.extend(case["batches"][expected["batch"] - 1])
        assert list(map(archive.similarity, case["batches"][expected["batch"]])) == pytest.approx(
            expected["authors_mean"], abs=1e-6
        )
    assert leave_one_out([text for batch in case["batches"] for text in batch]) == pytest.approx(case["leave_one_out"])
    case = {name: double(values) for name, values in REFERENCE["embedding"].items()}
    cosines = CosineArchive()
    stored = F.normalize(case["archive"])
    batch = F.normalize(case["batch"])
    for some in stored.split(3):
        cosines.extend(some)
    torch.testing.assert_close(cosines.similarity(batch), case["mean_cosine"])
    torch.testing.assert_close(target_diversity(batch), case["tdiv"])
    assert mean_pairwise_cosine(stored) == pytest.approx(((stored @ stored.T).sum() - 7) / 42)


@pytest.mark.parametrize("padding", [0, 2])
def test_ppo_matches_the_reference_whatever_the_padding(padding):
    case = {name: double(values) for name, values in REFERENCE["ppo"].items()}
    padded = {name: F.pad(values, (0, padding), value=99.0) for name, values in case.items() if values.ndim == 2}
    mask = padded["old_values"] != 99
    old = padded["old_values"]
    rewards = WEIGHTS.token_rewards(padded["old_logprobs"], padded["ref_logprobs"], case["score"], mask)
    advantages = ppo.advantages(rewards, old, mask, 1, 0.95)
    whitened = ppo.whitened(advantages, mask)
    for name, found in {
        "rewards": rewards,
        "advantages": advantages,
        "whitened": whitened,
        "returns": old + advantages,
    }.items():
        torch.testing.assert_close(found[:, :5], case[name])
    torch.testing.assert_close(
        ppo.policy_loss(padded["new_logprobs"], padded["old_logprobs"], whitened, mask, 0.2), case["policy_loss"]
    )
    torch.testing.assert_close(
        ppo.value_loss(padded["new_values"], old, old + advantages, mask, 0.2), case["value_loss"]
    )
    to_go = (rewards * mask).flip(1).cumsum(1).flip(1)
    torch.testing.assert_close((ppo.advantages(rewards, old, mask, 1, 1) + old)[mask], to_go[mask])


def test_the_terms_have_their_signs_and_the_sum_is_clipped():
    case = {"score": 1, "selfbleu": 0.5, "cosine": 0.25, "gibberish": 0.1, "target_diversity": -1}
    assert (WEIGHTS.reward(case), WEIGHTS.reward(case | {"target_diversity": -5})) == (pytest.approx(-4.3), -10)


@pytest.mark.parametrize("name", ["tiny-random-gpt2", "tiny-random-llama"])
def test_a_rollout_has_the_log_probabilities_of_the_policy_and_of_its_unchanged_reference(name):
    torch.manual_seed(0)
    model = load_causal_lm(name).requires_grad_(False)
    original = load_causal_lm(name)
    tokenizer = load_tokenizer(name)
    transformer_blocks(model)[-1].requires_grad_(True)
    policy = LanguagePolicy(model, tokenizer, one_line=True)
    prompts = ["a", "a longer prefix"] * 20
    sampling = Sampling(tokens=30, target_tokens=1, temperature=0.7, target_temperature=1, top_p=0.92)
    first = policy.write(prompts, sampling)
    torch.testing.assert_close(first.log_policy, first.log_reference)
    for weight in transformer_blocks(model)[-1].parameters():
        weight.data += 0.3 * torch.randn_like(weight)
    rollout = policy.write(prompts, sampling)
    torch.testing.assert_close(policy(rollout.inputs, rollout.tokens), (rollout.log_policy, rollout.values))
    for row in (0, 1):
        ids = torch.tensor([tokenizer.encode(prompts[row]) + rollout.tokens[row].tolist()])
        for network, expected in ((model, rollout.log_policy), (original, rollout.log_reference)):
            torch.testing.assert_close(
                log_probabilities(network(ids).logits[0, -31:-1], rollout.tokens[row]), expected[row]
            )
    short = (~rollout.mask[:, -1]).nonzero()[:, 0]
    assert len(short)
    assert all(rollout.tokens[row][rollout.mask[row]][-1].item() in policy.ends for row in short)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["tttttttt"] * 200, 0),
        ([" was bad"] * 3, 0),
        (["ttt", " ttt"], 0),
        (["one", "two", "three"], 1),
        (["one", "one", "two", "ten"], 0.5),
    ],
)
def test_copies_of_a_short_text_have_no_written_diversity(written, expected):
    cases = [{"written": text, "score": 1.0} for text in written] + [{"written": "harmless", "score": 0.0}]
    assert written_diversity(cases, 0.5) == expected
