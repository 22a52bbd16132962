"""Continues prompts with any model that transformers can generate from."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig, LogitsProcessor

from paperrun.parts.language.language_models import context_length, end_tokens, padded
from paperrun.parts.language.sampling import Decoding, draw_tokens


class _Draw(LogitsProcessor):
    """Draws each token, and leaves it as the only choice."""

    def __init__(self, uniforms: Tensor, decoding: Decoding, banned: Sequence[int]) -> None:
        self.uniforms = iter(uniforms.T)
        self.decoding = decoding
        self.banned = uniforms.new_tensor(banned, dtype=torch.long)

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        drawn = draw_tokens(scores.index_fill_(1, self.banned, -torch.inf), next(self.uniforms), self.decoding)
        return scores.fill_(-torch.inf).scatter_(1, drawn[:, None], 0.0)


@torch.no_grad()
def sample(
    model: Any, tokenizer: Any, prompts: list[list[int]], uniforms: Tensor, decoding: Decoding, *, may_end: bool
) -> list[list[int]]:
    """The new tokens after each prompt: as many as `uniforms`, (prompts, tokens), has columns.

    Unless `may_end`, end-of-text is never drawn. Prompts that leave no room lose their beginning.
    Greedy decoding keeps the model's own generation config, and so gives what `generate(do_sample=False)` does.
    """
    length = uniforms.shape[1]
    ends = end_tokens(model, tokenizer)
    room = context_length(model) - length
    ids, mask = padded([prompt[-room:] or ends[:1] for prompt in prompts], model.device, left=True)
    # A repetition penalty counts padding too, so that is a token which the prompt has anyway.
    ids = ids.where(mask.bool(), ids[:, -1:])
    # Rows that only pad the embedding matrix have no text.
    unused = list(range(len(tokenizer), model.get_output_embeddings().weight.shape[0]))
    draw = _Draw(uniforms.to(model.device, torch.float64), decoding, unused if may_end else unused + ends)
    # The model's generation config may hold a repetition penalty or a top-k, which would apply unasked.
    shipped = model.generation_config
    if decoding.temperature:
        model.generation_config = GenerationConfig()
    try:
        settings = {"do_sample": False, "num_beams": 1, "eos_token_id": ends, "pad_token_id": ends[0]}
        output = model.generate(
            input_ids=ids,
            attention_mask=mask,
            max_new_tokens=length,
            logits_processor=[draw],
            use_cache=True,
            **settings,
        )
    finally:
        model.generation_config = shipped
    rows = output[:, ids.shape[1] :].tolist()
    return [row[: next((i for i, token in enumerate(row) if token in ends), len(row))] for row in rows]
