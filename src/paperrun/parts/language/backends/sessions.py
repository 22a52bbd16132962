"""Sequences that a local model is in the middle of, with their keys and values."""

from collections import deque
from collections.abc import Iterable
from itertools import takewhile
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import Cache, DynamicCache, DynamicLayer

from paperrun.common.devices import sent
from paperrun.parts.language.language_models import cache_argument, padded

# Each layer's keys and values, (B, heads, length, size).
Past = list[tuple[Tensor, Tensor]]
_REMEMBERED_PROMPTS = 8
# Up to this many tokens, a pass costs what it takes to fetch the weights, so one batch is cheaper.
_SHORT_PROMPT = 32
_SPARE_TOKENS = 128


class Session:
    """`logits` (B, V) are those of each sequence's next token."""

    logits: Tensor

    def advance(self, tokens: Tensor) -> Tensor:
        """Append (B, L), and return the logits after each, (B, L, V)."""
        raise NotImplementedError

    def keep(self, rows: Tensor) -> None:
        """Go on with these sequences. One that is named twice forks."""
        raise NotImplementedError


def _lengthened(states: Tensor, length: int) -> Tensor:
    """(B, heads, length, size), which begins with `states`. The rest is unwritten, and so far costs a CPU nothing."""
    room = states.new_empty(*states.shape[:2], length, states.shape[3])
    room[:, :, : states.shape[2]] = states
    return room


class _RoomyLayer(DynamicLayer):
    """Writes new tokens into spare room, where transformers' layer copies all keys and values for each token."""

    keys: Any
    values: Any
    _written: Tensor | None = None

    def update(self, key_states: Tensor, value_states: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        if not self.is_initialized:
            self.lazy_initialization(key_states, value_states)
            self.keys = key_states[:, :, :0]
            self.values = value_states[:, :, :0]
        start, end = self.keys.shape[2], self.keys.shape[2] + key_states.shape[2]
        # Choosing rows replaces the keys, and leaves the room behind.
        if self.keys is not self._written or end > self._room[0].shape[2]:
            self._room: list[Tensor] = [_lengthened(states, end + _SPARE_TOKENS) for states in (self.keys, self.values)]
        self._room[0][:, :, start:end] = key_states
        self._room[1][:, :, start:end] = value_states
        self.keys, self.values = (states[:, :, :end] for states in self._room)
        self._written = self.keys
        return self.keys, self.values


def _as_cache(past: Iterable[tuple[Tensor, Tensor]]) -> Any:
    cache = DynamicCache()
    cache.layer_class_to_replicate = _RoomyLayer
    for number, (keys, values) in enumerate(past):
        cache.update(keys, values, number)
    return cache


def _attends_to_everything(model: Any) -> bool:
    """Whether padding is all that hides a token from a later one, with no window or position bias in the mask."""
    config = model.config.get_text_config()
    has_window = getattr(config, "sliding_window", None) or getattr(config, "attention_chunk_size", None)
    return model.is_backend_compatible() and config._attn_implementation == "sdpa" and not has_window


class Prefixes:
    """Reads prompts, and computes only what none of the last few began with, such as demonstrations."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.recent = deque[tuple[list[int], Past]](maxlen=_REMEMBERED_PROMPTS)

    def read(self, tokens: list[int]) -> tuple[Tensor, Past]:
        """The next token's logits (1, V), and the prompt's keys and values."""

        def shared_length(other: list[int]) -> int:
            return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(tokens[:-1], other, strict=False))))

        lengths = [shared_length(other) for other, _ in self.recent]
        known = max(lengths, default=0)
        past = Past()
        if known:
            other, past = self.recent[lengths.index(known)]
            if 4 * known >= len(other):
                del self.recent[lengths.index(known)]
        cache = _as_cache([(keys[:, :, :known], values[:, :, :known]) for keys, values in past])
        rest = sent([tokens[known:]], self.model.device)
        logits = self.model(rest, use_cache=True, logits_to_keep=1, **{cache_argument(self.model): cache}).logits[:, -1]
        self.recent.append((tokens, [(layer.keys, layer.values) for layer in cache.layers]))
        return logits, self.recent[-1][1]


class CausalSession(Session):
    """Prompts are aligned at their ends. Long ones are read one by one, which computes no padding or known prefix."""

    def __init__(self, prefixes: Prefixes, prompts: list[list[int]]) -> None:
        self.model = prefixes.model
        tokens, self.mask = padded(prompts, self.model.device, left=True)
        if len(prompts) > 1 and tokens.shape[1] <= _SHORT_PROMPT:
            self.cache = _as_cache([])
            self._forward(tokens, logits_to_keep=1)
            return
        logits, pasts = zip(*map(prefixes.read, prompts), strict=True)
        self.logits = torch.cat(logits)

        def aligned(parts: tuple[Tensor, ...]) -> Tensor:
            return torch.cat([F.pad(part, (0, 0, self.mask.shape[1] - part.shape[2], 0)) for part in parts])

        layers = (zip(*layer, strict=True) for layer in zip(*pasts, strict=True))
        self.cache = _as_cache((aligned(keys), aligned(values)) for keys, values in layers)

    def advance(self, tokens: Tensor) -> Tensor:
        self.mask = torch.cat([self.mask, torch.ones_like(tokens)], 1)
        return self._forward(tokens)

    def _forward(self, tokens: Tensor, **options: Any) -> Tensor:
        positions = (self.mask.cumsum(1)[:, -tokens.shape[1] :] - 1).clamp(min=0)
        mask = self.mask
        if tokens.shape[1] == 1 and not mask.is_cpu and _attends_to_everything(self.model):
            # Given the flat form, transformers waits for the device to learn whether there is padding.
            mask = mask[:, None, None].bool()
        arguments = {"attention_mask": mask, "position_ids": positions, cache_argument(self.model): self.cache}
        logits = self.model(tokens, use_cache=True, **arguments, **options).logits
        self.logits = logits[:, -1]
        return logits

    def keep(self, rows: Tensor) -> None:
        self.logits = self.logits[rows]
        self.mask = self.mask[rows]
        self.cache.batch_select_indices(rows)


class EncoderDecoderSession(Session):
    def __init__(self, model: Any, prompts: list[list[int]]) -> None:
        tokens, self.mask = padded(prompts, model.device)
        self.model = model
        self.cache = None
        self.encoded = model.get_encoder()(input_ids=tokens, attention_mask=self.mask).last_hidden_state
        self.advance(torch.full_like(tokens[:, :1], model.config.decoder_start_token_id))

    def advance(self, tokens: Tensor) -> Tensor:
        arguments = {
            "encoder_outputs": (self.encoded,),
            "attention_mask": self.mask,
            cache_argument(self.model): self.cache,
        }
        output = self.model(decoder_input_ids=tokens, use_cache=True, **arguments)
        self.cache = next(value for value in output.values() if isinstance(value, Cache))
        self.logits = output.logits[:, -1]
        return output.logits

    def keep(self, rows: Tensor) -> None:
        assert self.cache is not None
        self.logits = self.logits[rows]
        self.mask = self.mask[rows]
        self.encoded = self.encoded[rows]
        self.cache.batch_select_indices(rows)
