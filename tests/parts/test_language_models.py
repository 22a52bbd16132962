"""Language models in 16 bits, and those that stay mapped from their files."""

import pytest
import torch
import transformers
from torch.testing import assert_close

from paperrun.common.precision import finish_casts
from paperrun.parts.language.backends import Local, Request
from paperrun.parts.language.language_models import load_causal_lm, load_tokenizer, transformer_blocks
from paperrun.parts.language.lora import LoraOptions, add_adapters
from paperrun.parts.language.token_losses.cost import TokenCost
from paperrun.parts.language.token_losses.network import LossNetwork, has_plain_head
from paperrun.parts.language.token_losses.objectives import MLE
from paperrun.parts.model_loading import Weights

SIZES = {"vocab_size": 40, "hidden_size": 16, "intermediate_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
ARCHITECTURES = {
    "llama": {},
    # Blocks of two kinds.
    "gemma4_text": {
        "layer_types": ["sliding_attention", "full_attention"],
        "num_key_value_heads": 2,
        "head_dim": 8,
        "global_head_dim": 16,
        "vocab_size_per_layer_input": 40,
        "hidden_size_per_layer_input": 4,
    },
    # It names a part of each block as a block, and keeps its hidden states in float32.
    "mamba": {},
    # A computed buffer is added to its embeddings.
    "xglm": {"ffn_dim": 8},
}
IDS = torch.arange(3, 12)[None]


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_a_mapped_model_is_the_one_that_loads_whole(kind):
    if kind not in transformers.CONFIG_MAPPING:
        pytest.skip("needs a later transformers")
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SIZES, **ARCHITECTURES[kind])
    transformers.AutoModelForCausalLM.from_config(config).bfloat16().save_pretrained("model")
    whole, mapped = (load_causal_lm("model", Weights(None, are_mapped)) for are_mapped in (False, True))
    expected = whole(IDS, use_cache=False).logits
    assert has_plain_head(whole)
    assert has_plain_head(mapped)
    assert len(transformer_blocks(mapped)) == 2
    finish_casts(mapped)
    for model in (whole, mapped):
        assert torch.equal(model(IDS, use_cache=False).logits, expected)


def test_adapters_start_alike_on_a_mapped_model():
    load_causal_lm("tiny-random-llama", Weights("bfloat16")).save_pretrained("model")
    models = [load_causal_lm("model", Weights(None, are_mapped)) for are_mapped in (False, True)]
    for model in models:
        torch.manual_seed(0)
        add_adapters(model, LoraOptions(rank=2, alpha=1, dropout=0, targets=None))
        finish_casts(model)
    assert_close(*(model.state_dict() for model in models), rtol=0, atol=0)


@pytest.mark.parametrize(("dtype", "autocasts"), [("bfloat16", False), (None, True)])
@pytest.mark.parametrize("scorer", ["fused", "whole logits", "backend"])
@torch.no_grad()
def test_scores_come_from_a_float32_head(scorer, dtype, autocasts):
    model, tokenizer = load_causal_lm("tiny-random-llama", Weights(dtype)), load_tokenizer("tiny-random-llama")
    model.lm_head.weight *= 100
    ids = torch.tensor([tokenizer.encode("One, two ")])
    network = LossNetwork(model, MLE(), TokenCost(None))
    network.is_fused = scorer == "fused"
    states = []
    model.model.norm.register_forward_hook(lambda _, __, hidden: states.append(hidden[0, -1]))
    with torch.autocast("cpu", torch.bfloat16, enabled=autocasts):
        if scorer == "backend":
            backend = Local(model, tokenizer, chat=False, sequences=1)
            found = backend.run([Request("One, two", "score", ("",))])[0].scores[0]
        else:
            found = -network(ids, ids, 1.0).nll[0, -1].item()
    logits = model.lm_head.weight.float() @ states[-1].float()
    exact, rounded = (values.log_softmax(0)[ids[0, -1]].item() for values in (logits, logits.bfloat16().float()))
    assert_close(found, exact, rtol=0, atol=2e-5)
    assert abs(rounded - exact) > 2e-4


@pytest.mark.parametrize("words", ["method=emo method.dtype=bfloat16", "method=llemma method.dtype=float16"])
def test_weights_in_16_bits_are_not_trained(paperrun, words):
    assert "round most updates away" in paperrun(*words.split(), "scale=smoke", status=2).output


def test_gpt2_with_torchs_activation_gives_the_logits_of_transformers_own():
    drawn = transformers.GPT2LMHeadModel(transformers.GPT2Config(initializer_range=1.0, n_embd=16, n_head=2, n_layer=2))
    drawn.double().eval().save_pretrained("model")
    ours = load_causal_lm("model").double()
    assert type(ours.transformer.h[1].mlp.act) is torch.nn.GELU
    assert_close(ours(IDS).logits, drawn(IDS).logits)
