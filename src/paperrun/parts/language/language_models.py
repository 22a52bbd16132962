"""Loads language models by name, and makes tiny random ones that need no download."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    BertConfig,
    GPT2Config,
    LlamaConfig,
    PreTrainedTokenizerFast,
    T5Config,
)
from transformers.activations import NewGELUActivation
from transformers.utils import logging as transformers_logging

from paperrun.common.devices import sent
from paperrun.common.errors import InputError
from paperrun.common.precision import full_precision
from paperrun.data.sourcing.pretrained import TINY_PREFIX
from paperrun.parts.model_loading import FLOAT32, Weights, from_folder, load_model

_END = "<|endoftext|>"
_TINY_TOKENS = {"vocab_size": 257, "bos_token_id": 256, "eos_token_id": 256}
TINY_MODELS: dict[str, Callable[[], Any]] = {
    "tiny-random-bert": lambda: BertConfig(
        hidden_size=16, intermediate_size=32, num_hidden_layers=2, num_attention_heads=2, **_TINY_TOKENS
    ),
    "tiny-random-gpt2": lambda: GPT2Config(n_embd=16, n_layer=2, n_head=2, n_positions=512, **_TINY_TOKENS),
    "tiny-random-long-llama": lambda: LlamaConfig(
        hidden_size=8,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=1,
        max_position_embeddings=8192,
        **_TINY_TOKENS,
    ),
    "tiny-random-t5": lambda: T5Config(
        d_model=16, d_kv=8, d_ff=32, num_layers=2, num_heads=2, decoder_start_token_id=0, **_TINY_TOKENS
    ),
    "tiny-random-llama": lambda: LlamaConfig(
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=512,
        **_TINY_TOKENS,
    ),
}


def _load(loader: Any, name: str, what: str, weights: Weights = FLOAT32, **settings: Any) -> Any:
    model = load_model(loader, name, what, TINY_MODELS, weights, **settings)
    for place, layer in list(model.named_modules()):
        # GPT-2's activation is the same function in eight passes, of which training keeps several results.
        if isinstance(layer, NewGELUActivation):
            model.set_submodule(place, nn.GELU("tanh").eval())
    return model


def _config(name: str) -> Any:
    return TINY_MODELS[name]() if name in TINY_MODELS else from_folder(AutoConfig, name, "a model")


def load_generator(name: str, weights: Weights = FLOAT32) -> Any:
    """A causal or an encoder-decoder model, in evaluation mode."""
    if _config(name).is_encoder_decoder:
        return _load(AutoModelForSeq2SeqLM, name, "an encoder-decoder model", weights)
    return load_causal_lm(name, weights)


def load_causal_lm(name: str, weights: Weights = FLOAT32, rope_base: float | None = None) -> Any:
    """In evaluation mode. `rope_base` replaces that of its rotary positions."""
    config = _config(name)
    architectures = config.architectures or [type(config).__name__.removesuffix("Config")]
    # transformers would put a fresh head on an encoder, which then reads the tokens it should predict.
    is_encoder = any("MaskedLM" in kind or kind.startswith(("Bert", "Roberta")) for kind in architectures)
    if is_encoder or config.is_encoder_decoder:
        raise InputError(f"{name} is a {architectures[0]}, not a causal language model such as distilbert/distilgpt2.")
    settings = {}
    if rope_base is not None:
        rope = getattr(config, "rope_parameters", None) or {}
        if "rope_theta" not in rope:
            raise InputError(f"{name} has no single base of rotary positions. Set method.rope_base=null.")
        settings["rope_parameters"] = rope | {"rope_theta": rope_base}
    return _load(AutoModelForCausalLM, name, "a causal language model", weights, **settings)


def load_encoder(name: str) -> Any:
    """The model without any head, in float32 and evaluation mode."""
    return _load(AutoModel, name, "a text model")


def load_classifier(name: str, classes: list[str]) -> tuple[Any, list[str]]:
    """The model under a head for `classes`, and the names of the layers that its files do not hold.

    Those are drawn from the global generator. The model is in float32 and evaluation mode.
    """
    loader = AutoModelForSequenceClassification
    what = "a text classifier"
    labels: dict[str, Any] = {
        "id2label": dict(enumerate(classes)),
        "label2id": {label: i for i, label in enumerate(classes)},
    }
    if name in TINY_MODELS:
        return _load(loader, name, what, **labels), []
    # transformers would warn of the new head, which is the point here.
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()
    try:
        model, report = from_folder(
            loader, name, what, dtype=torch.float32, ignore_mismatched_sizes=True, output_loading_info=True, **labels
        )
    finally:
        transformers_logging.set_verbosity(verbosity)
    drawn = [*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]
    return model.eval(), sorted({key.rpartition(".")[0] for key in drawn})


def load_trained_classifier(name: str) -> Any:
    """With the head and labels that it was trained with, in float32 and evaluation mode."""
    architectures = _config(name).architectures
    if architectures and not any("SequenceClassification" in kind for kind in architectures):
        raise InputError(f"{name} is a {architectures[0]}, which has no trained head to classify texts with.")
    return _load(AutoModelForSequenceClassification, name, "a text classifier")


def load_tokenizer(name: str, **options: Any) -> Any:
    if not name.startswith(TINY_PREFIX):
        return from_folder(AutoTokenizer, name, "a tokenizer", **options)
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    by_bytes = Tokenizer(models.BPE({symbol: number for number, symbol in enumerate([*alphabet, _END])}, []))
    by_bytes.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    by_bytes.decoder = decoders.ByteLevel()
    return PreTrainedTokenizerFast(tokenizer_object=by_bytes, bos_token=_END, eos_token=_END)


def switch_off_dropout(model: nn.Module) -> None:
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
        # Newer architectures keep a rate, and call the function.
        for name in ("dropout", "attention_dropout"):
            if isinstance(getattr(module, name, None), float):
                setattr(module, name, 0.0)


def float32_logits(model: Any) -> RemovableHandle:
    """For `with`. Logits that were rounded to 16 bits raise a perplexity, and can change which option wins."""

    def compute_again(head: nn.Linear, inputs: tuple[Tensor, ...], logits: Tensor) -> Tensor:
        if logits.dtype.itemsize >= 4:
            return logits
        with full_precision(logits):
            bias = None if head.bias is None else head.bias.float()
            return nn.functional.linear(inputs[0].float(), head.weight.float(), bias)

    return model.get_output_embeddings().register_forward_hook(compute_again)


def cache_argument(model: Any) -> str:
    """transformers is renaming the argument that takes the keys and values."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"


def context_length(model: Any) -> int:
    return getattr(model.config.get_text_config(), "max_position_embeddings", None) or 2048


def end_tokens(model: Any, tokenizer: Any) -> list[int]:
    """Every token that the model or its tokenizer takes for the end of a text."""
    declared = model.generation_config.eos_token_id
    ends = {tokenizer.eos_token_id, *(declared if isinstance(declared, list) else [declared])}
    return sorted(ends - {None})


def transformer_blocks(model: Any) -> list[nn.Module]:
    """The transformer's layers, from the bottom up."""
    names = model._no_split_modules or ()
    named = [module for module in model.modules() if type(module).__name__ in names]
    # Some models also name a part of each layer.
    parts = {part for module in named for child in module.children() for part in child.modules()}
    return [module for module in named if module not in parts]


def padded(rows: list[list[int]], device: torch.device, *, left: bool = False) -> tuple[Tensor, Tensor]:
    """Token ids and their attention mask, both (rows, longest). Padding is id 0, and always masked."""
    longest = max(map(len, rows))

    def pad(row: list[int]) -> list[int]:
        filler = [0] * (longest - len(row))
        return filler + row if left else row + filler

    tokens, mask = [pad(row) for row in rows], [pad([1] * len(row)) for row in rows]
    return sent(tokens, device).long(), sent(mask, device).long()
