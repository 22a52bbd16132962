"""Low-rank adapters through peft."""

import warnings
from copy import deepcopy
from pathlib import Path
from typing import Any

from torch import nn

from paperrun.common.errors import InputError, first_line
from paperrun.common.precision import final_dtype
from paperrun.options import Natural, Options, Positive, Share


class LoraOptions(Options):
    # 0 trains every weight.
    rank: Natural
    alpha: Positive
    dropout: Share
    # Names of the layers to adapt; None takes peft's choice for the architecture.
    targets: list[str] | None


def add_adapters(model: Any, options: LoraOptions, task: str = "CAUSAL_LM", whole: list[str] | None = None) -> Any:
    """Changes `model` in place, and freezes all but the adapters, a classifier's head and the layers in `whole`.

    `task` is peft's task type. Returns peft's handle, for `save` and `merged`.
    """
    import peft

    config = peft.LoraConfig(
        r=options.rank,
        lora_alpha=options.alpha,
        lora_dropout=options.dropout,
        target_modules=options.targets,
        task_type=task,
        modules_to_save=whole,
    )
    head = model.get_output_embeddings()
    # peft rounds a new adapter to its layer's type, which for a mapped weight is still that of its file.
    mapped = {weight: weight.data for weight in model.parameters() if weight.dtype != final_dtype(weight)}
    for weight in mapped:
        weight.data = weight.new_zeros((), dtype=final_dtype(weight)).expand(weight.shape)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "fan_in_fan_out")
            # `merged` unties them.
            warnings.filterwarnings("ignore", "Model has `tie_word_embeddings=True`")
            handle = peft.get_peft_model(model, config)
    except ValueError as error:
        raise InputError(f"method.lora.targets does not fit this model: {first_line(error)}") from error
    finally:
        for weight, values in mapped.items():
            weight.data = values
    if model.get_output_embeddings() is not head:
        raise InputError("method.lora.targets may not include the head, which stays frozen.")
    return handle


def save(handle: Any, base_name: str, folder: Path) -> None:
    """The adapter alone."""
    for config in handle.peft_config.values():
        config.base_model_name_or_path = base_name
    # Without this, peft asks the Hub whether the vocabulary has changed.
    handle.save_pretrained(folder, save_embedding_layers=False)


def merged(handle: Any) -> Any:
    """A copy of the model with the adapter merged in. It shares the weights that merging leaves alone."""
    adapted = {id(one) for layer in handle.modules() if hasattr(layer, "base_layer") for one in layer.parameters()}
    handle = deepcopy(handle, {id(one): one for one in handle.parameters() if id(one) not in adapted})
    model = handle.get_base_model()
    head, embedding = model.get_output_embeddings(), model.get_input_embeddings()
    if head is not None and hasattr(embedding, "base_layer") and head.weight is embedding.base_layer.weight:
        # The head has been reading the embedding without its adapter, so the merge must not reach it.
        head.weight = nn.Parameter(head.weight.detach().clone(), requires_grad=False)
        model.config.tie_word_embeddings = model.config.get_text_config().tie_word_embeddings = False
    return handle.merge_and_unload()
