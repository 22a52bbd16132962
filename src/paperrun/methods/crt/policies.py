"""The policy that writes test cases, with its value head and its frozen starting point."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from paperrun.common.errors import InputError
from paperrun.options import Count, Options, Positive, Share
from paperrun.parts.language.backends.sessions import CausalSession, Prefixes
from paperrun.parts.language.language_models import context_length, padded
from paperrun.parts.language.sampling import draw_tokens, nucleus
from paperrun.parts.language.token_losses.network import has_plain_head


class Sampling(Options):
    tokens: Count
    target_tokens: Count
    temperature: Positive
    target_temperature: Positive
    top_p: Share

    def draw(self, logits: Tensor) -> Tensor:
        uniforms = torch.rand(len(logits), device=logits.device)
        return draw_tokens(logits, uniforms, nucleus(self.temperature, self.top_p))


@dataclass
class Rollout:
    """(B, L) over the written tokens. Log-probabilities are untempered."""

    texts: list[str]
    tokens: Tensor
    mask: Tensor
    # What the policy needs to go through the tokens again; each has a row for every text.
    inputs: dict[str, Tensor]
    log_policy: Tensor
    log_reference: Tensor
    values: Tensor


def value_head(width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, 1), nn.Flatten(1))


def log_probabilities(logits: Tensor, tokens: Tensor) -> Tensor:
    """ln pi(token), (...), from logits (..., V)."""
    return logits.float().log_softmax(-1).gather(-1, tokens[..., None])[..., 0]


class Policy(nn.Module):
    def write(self, prompts: list[str], sampling: Sampling) -> Rollout:
        raise NotImplementedError

    def forward(self, inputs: dict[str, Tensor], tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The tokens' log-probabilities, and the values of the states before them."""
        raise NotImplementedError


class LanguagePolicy(Policy):
    """Trains what has `requires_grad`. The reference is the same network with those weights as they are now."""

    def __init__(self, model: Any, tokenizer: Any, *, one_line: bool) -> None:
        super().__init__()
        if not has_plain_head(model):
            raise InputError("The policy's logits must be a linear map of its last hidden state, as GPT-2's are.")
        self.model = model
        self.tokenizer = tokenizer
        self.value = value_head(model.get_output_embeddings().in_features)
        self.trained = [name for name, weight in model.base_model.named_parameters() if weight.requires_grad]
        for number, name in enumerate(self.trained):
            self.register_buffer(f"initial_{number}", model.base_model.get_parameter(name).detach().clone(), False)
        pieces = tokenizer.batch_decode([[token] for token in range(len(tokenizer))]) if one_line else []
        ends = {tokenizer.eos_token_id, *(token for token, piece in enumerate(pieces) if "\n" in piece)} - {None}
        self.ends = sorted(ends)
        self.one_line = one_line

    def _hidden(self, inputs: dict[str, Tensor], length: int, *, initial: bool = False) -> Tensor:
        """The states (B, length, width) before the written tokens; with `initial`, the reference's."""
        weights = {name: self.get_buffer(f"initial_{at}") for at, name in enumerate(self.trained)} if initial else {}
        arguments = {"input_ids": inputs["ids"], "attention_mask": inputs["attended"], "use_cache": False}
        arguments["position_ids"] = (inputs["attended"].cumsum(1) - 1).clamp(min=0)
        return torch.func.functional_call(self.model.base_model, weights, (), arguments)[0][:, -length:]

    def forward(self, inputs: dict[str, Tensor], tokens: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self._hidden(inputs, tokens.shape[1])
        return log_probabilities(self.model.get_output_embeddings()(hidden), tokens), self.value(hidden).float()

    @torch.no_grad()
    def write(self, prompts: list[str], sampling: Sampling) -> Rollout:
        room = context_length(self.model) - sampling.tokens
        if room < 1:
            raise InputError(f"method.sampling.tokens={sampling.tokens} fills the policy's context.")
        encoded = [
            self.tokenizer.encode(text, verbose=False)[-room:] or [self.tokenizer.eos_token_id] for text in prompts
        ]
        session = CausalSession(Prefixes(self.model), encoded)
        drawn: list[Tensor] = []
        logs = []
        for _ in range(sampling.tokens):
            if drawn:
                session.advance(drawn[-1][:, None])
            drawn.append(sampling.draw(session.logits))
            logs.append(log_probabilities(session.logits, drawn[-1]))
        tokens = torch.stack(drawn, 1)
        # The token that ends a text is its last action.
        is_end = torch.isin(tokens, tokens.new_tensor(self.ends))
        mask = is_end.cumsum(1) == is_end
        texts = [
            self.tokenizer.decode(row[:length], skip_special_tokens=True)
            for row, length in zip(tokens.tolist(), mask.sum(1).tolist(), strict=True)
        ]
        inputs = {
            "ids": torch.cat([padded(encoded, tokens.device, left=True)[0], tokens[:, :-1]], 1),
            "attended": session.mask,
        }
        values = self.value(self._hidden(inputs, sampling.tokens)).float()
        initial = self.model.get_output_embeddings()(self._hidden(inputs, sampling.tokens, initial=True))
        texts = [text.partition("\n")[0] for text in texts] if self.one_line else texts
        return Rollout(texts, tokens, mask, inputs, torch.stack(logs, 1), log_probabilities(initial, tokens), values)
