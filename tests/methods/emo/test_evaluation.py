import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from scipy import stats
from torch.testing import assert_close

from paperrun.methods.emo import EMO, MLE, TokenCost
from paperrun.methods.emo.few_shot import mean_losses
from paperrun.methods.emo.mauve import cluster_counts, mauve_from_counts
from paperrun.methods.emo.oracle import Oracle
from paperrun.methods.emo.sampling import sample
from paperrun.methods.emo.temperature import temperature_for
from paperrun.parts.language.features import Featurizer
from paperrun.parts.language.language_models import TINY_MODELS, load_causal_lm, load_encoder, load_tokenizer
from paperrun.parts.language.sampling import Decoding
from paperrun.parts.language.token_losses.network import LossNetwork

CPU = torch.device("cpu")
CAUSAL_MODELS = [name for name in TINY_MODELS if name not in ("tiny-random-bert", "tiny-random-t5")]
TOKENIZER = load_tokenizer("tiny-random-gpt2")
SMALL = {"vocab_size": 40, "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
DECODER = SMALL | {
    "intermediate_size": 16,
    "num_key_value_heads": 2,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}


def opinionated(name):
    model = load_causal_lm(name)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter *= 6 if parameter.ndim == 2 else 1
    return model


@pytest.mark.parametrize("case", json.loads(Path(__file__).with_name("reference.json").read_text())["mauve"])
def test_mauve_matches_the_reference(case):
    counts = case["p_counts"], case["q_counts"]
    assert mauve_from_counts(*counts) == pytest.approx(case["mauve"], abs=1e-9)
    assert mauve_from_counts(*counts, smoothing=0.5) == pytest.approx(case["mauve_star"], abs=1e-9)


def test_mauve_falls_as_two_clouds_part():
    p, q = np.random.default_rng(0).normal(size=(2, 300, 8))
    scores = [mauve_from_counts(*cluster_counts(p, other)) for other in (p, q, q + 0.5, q + 20)]
    assert scores[0] == pytest.approx(1)
    assert scores[1] > 0.85 > scores[2] > 0.05 > scores[3]


@pytest.mark.parametrize(
    ("config", "fused"),
    [
        (TINY_MODELS["tiny-random-gpt2"](), True),
        (TINY_MODELS["tiny-random-llama"](), True),
        (transformers.OPTConfig(**SMALL, ffn_dim=16, word_embed_proj_dim=8), True),
        (transformers.PhiConfig(**DECODER), True),
        (transformers.Gemma2Config(**DECODER, head_dim=8, final_logit_softcapping=0.1), False),
        (transformers.GraniteConfig(**DECODER, logits_scaling=3.0), False),
    ],
    ids=lambda value: getattr(value, "model_type", ""),
)
def test_the_loss_is_the_models_own_whatever_its_head_does(config, fused):
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    ids = torch.randint(3, 40, (2, 9))
    network = LossNetwork(model, MLE(), "adaptive")
    ours = network(ids, ids).loss
    theirs = model(ids, labels=ids).loss
    assert network.is_fused == fused
    assert_close(
        torch.autograd.grad(ours, list(model.parameters())), torch.autograd.grad(theirs, list(model.parameters()))
    )
    assert_close(network(ids, ids, 1.0).nll.mean(), theirs)
    assert_close(LossNetwork(model, EMO(), TokenCost(None))(ids, ids).loss, theirs)


@pytest.mark.parametrize("decoding", [Decoding(), Decoding(temperature=2.0), Decoding(top_k=3)])
def test_tokens_are_drawn_from_the_models_distribution(decoding):
    model = opinionated("tiny-random-llama")
    prompt = [5, 6]
    count = 2000
    model.generation_config.update(top_k=1, repetition_penalty=5.0, do_sample=True)
    evenly = (torch.arange(count)[:, None] + 0.5) / count
    drawn = torch.tensor(sample(model, TOKENIZER, [prompt] * count, evenly, decoding, may_end=False))
    logits = model(torch.tensor([prompt])).logits[0, -1].detach() / decoding.temperature
    logits[TOKENIZER.eos_token_id] = -math.inf
    logits[logits < logits.topk(decoding.top_k or 257).values[-1]] = -math.inf
    assert_close(drawn[:, 0].bincount(minlength=257) / count, logits.softmax(0), atol=1.01 / count, rtol=0)


@pytest.mark.parametrize("name", CAUSAL_MODELS)
def test_a_sample_does_not_depend_on_its_batch(name):
    model = opinionated(name)
    prompts = [[9], [1, 2, 3, 4, 5], list(range(200)) * 3]
    uniforms = torch.rand(3, 12, generator=torch.Generator().manual_seed(0))
    together = sample(model, TOKENIZER, prompts, uniforms, Decoding(), may_end=False)
    assert together == [
        sample(model, TOKENIZER, [p], u[None], Decoding(), may_end=False)[0]
        for p, u in zip(prompts, uniforms, strict=True)
    ]
    assert [len(row) for row in together] == [12] * 3
    assert sample(
        model, TOKENIZER, [[9]], torch.full((1, 4), 1 - 1e-12, dtype=torch.float64), Decoding(), may_end=True
    ) == [[]]


@pytest.mark.parametrize("name", CAUSAL_MODELS)
@pytest.mark.parametrize(
    "prompts", [[[1, 2, 3, 4, 5], [1, 2, 3, 6], [1, 2, 3, 4, 5, 7, 8]], [[1, 2], [3, 4, 5]], [[1, 2], [1, 3]]]
)
def test_few_shot_losses_are_those_of_whole_prompts(name, prompts):
    model = opinionated(name)
    expected = [model(torch.tensor([prompt]), labels=torch.tensor([prompt])).loss for prompt in prompts]
    assert_close(mean_losses(model, prompts), torch.stack(expected))


def test_an_encoder_is_no_language_model():
    with pytest.raises(ValueError, match="is a Bert, not a causal"):
        load_causal_lm("tiny-random-bert")


def test_judges_ignore_padding_and_the_oracle_scores_only_the_continuation():
    name = "tiny-random-gpt2"
    texts = ["A longer piece of text", "Hi!"]
    alone = [load_encoder(name)(torch.tensor([TOKENIZER.encode(text)]))[0][0] for text in texts]
    assert_close(Featurizer(name).features(texts, CPU), torch.stack([states[-1] for states in alone]))
    assert_close(Featurizer(name).features(texts, CPU, mean=True), torch.stack([states.mean(0) for states in alone]))
    ids = torch.tensor([TOKENIZER.encode("Hi! you")])
    mean = load_causal_lm(name)(ids, labels=ids.masked_fill(torch.arange(7) < 3, -100)).loss
    assert Oracle(name).nll(texts, ["", " you"], CPU).flatten().tolist() == pytest.approx([0, 0, 4 * mean.item(), 4])


def test_cached_features_are_those_of_the_model_and_the_texts_and_need_no_model_again(monkeypatch):
    asked = [(name, texts) for name in ("tiny-random-gpt2", "tiny-random-bert") for texts in (["a", "bc"], ["ab", "c"])]
    expected = [Featurizer(name).features(texts, CPU) for name, texts in asked]
    assert_close([Featurizer(name).cached_features(texts, CPU) for name, texts in asked], expected)
    monkeypatch.setattr(Featurizer, "_load", None)
    assert_close([Featurizer(name).cached_features(texts, CPU) for name, texts in asked], expected)


@pytest.mark.parametrize("temperature", [0.3, 0.93, 4.0])
def test_finds_the_temperature_of_an_entropy(temperature):
    logits = np.random.default_rng(0).normal(0, 3, (20, 500))

    def entropy_at(t):
        return stats.entropy(np.exp(logits / t), axis=1).mean()

    assert temperature_for(entropy_at, entropy_at(temperature)) == pytest.approx(temperature, rel=0.01)
    with pytest.raises(ValueError, match="No temperature"):
        temperature_for(entropy_at, 7.0)
