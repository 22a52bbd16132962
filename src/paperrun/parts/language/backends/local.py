"""A Hugging Face model in this process. A prompt is read once for all its samples, beams or options."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import torch
from torch import Tensor

from paperrun.common.devices import sent
from paperrun.common.seeding import derive_seed
from paperrun.parts.language.backends.base import Backend, Reply, ReplyCache, Request
from paperrun.parts.language.backends.sessions import CausalSession, EncoderDecoderSession, Prefixes, Session
from paperrun.parts.language.language_models import context_length, end_tokens, float32_logits, padded
from paperrun.parts.language.sampling import draw_tokens, nucleus

_LONG_PROMPT = 1024


@dataclass
class _Sample:
    position: int
    request: Request
    draws: random.Random
    room: int
    # For `choose`: the options, by their tokens.
    allowed: dict[tuple[int, ...], str]
    tokens: list[int] = field(default_factory=list)
    text: str | None = None


class Local(Backend):
    has_probabilities = True

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        *,
        chat: bool,
        sequences: int,
        cache: ReplyCache | None = None,
        revision: str = "",
    ) -> None:
        super().__init__(cache)
        self.model = model
        self.tokenizer = tokenizer
        self.sequences = sequences
        self.revision = revision
        self.is_causal = not model.config.is_encoder_decoder
        self.prefixes = Prefixes(model)
        self.chat = chat and self.is_causal and bool(tokenizer.chat_template)
        self.context = min(context_length(model), tokenizer.model_max_length)
        self.ends = end_tokens(model, tokenizer)

    def identity(self) -> Any:
        return [self.revision, self.chat, str(self.model.dtype), torch.is_autocast_enabled(self.model.device.type)]

    def move_to(self, device: torch.device) -> None:
        if device != self.model.device:
            self.prefixes = Prefixes(self.model.to(device))

    def _prompt_tokens(self, prompt: str) -> list[int]:
        if self.chat:
            # A model that can be told not to reason would otherwise spend the answer's few tokens on it.
            prompt = self.tokenizer.apply_chat_template(
                [{"role": "user", "content": prompt}], tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        return self.tokenizer.encode(prompt, add_special_tokens=not self.chat, verbose=False) or self.ends[:1]

    def _option_tokens(self, option: str) -> list[int]:
        # In running text a word's token includes the space before it.
        lead = " " if self.is_causal and not self.chat else ""
        return self.tokenizer.encode(lead + option, add_special_tokens=False) or self.ends[:1]

    def _room(self, tokens: list[int]) -> int:
        """How many tokens the model can write after this prompt."""
        if self.is_causal:
            return self.context - len(tokens)
        return self.context if len(tokens) <= self.context else 0

    def fits(self, prompt: str, max_tokens: int) -> bool:
        return self._room(self._prompt_tokens(prompt)) >= max_tokens

    def _session(self, prompts: list[list[int]]) -> Session:
        return CausalSession(self.prefixes, prompts) if self.is_causal else EncoderDecoderSession(self.model, prompts)

    def _rows(self, rows: list[int]) -> Tensor:
        return sent(rows, self.model.device)

    @torch.no_grad()
    def answer(self, requests: list[Request]) -> Iterator[tuple[int, Reply]]:
        prompts = [self._prompt_tokens(request.prompt) for request in requests]
        samples: list[_Sample] = []
        replies = [Reply(calls=1, prompt_tokens=len(tokens)) for tokens in prompts]
        # Sorted, prompts that begin alike follow each other.
        for position in sorted(range(len(requests)), key=prompts.__getitem__):
            request = requests[position]
            tokens = prompts[position]
            reply = replies[position]
            options = [self._option_tokens(option) for option in request.options]
            room = self._room(tokens) if options else min(self._room(tokens), request.max_tokens)
            if room < max(map(len, options), default=1):
                yield position, Reply(error=f"a prompt of {len(tokens):,} tokens fills the context of {self.context:,}")
            elif request.kind == "score":
                with float32_logits(self.model):
                    reply.scores = self._scores(tokens, options)
                yield position, reply
            elif request.kind == "beams":
                self._beam_search(request, tokens, room, reply)
                yield position, reply
            else:
                allowed = dict(zip(map(tuple, options), request.options, strict=True))
                for number in range(request.n):
                    draws = random.Random(derive_seed(request.seed, number))
                    samples.append(_Sample(position, request, draws, room, allowed))
        for batch in self._batches(samples, prompts):
            self._decode(batch, prompts)
            for sample in batch:
                reply = replies[sample.position]
                reply.add(sample.request, str(sample.text), ran_out=self._ran_out(sample.tokens, sample.room))
                reply.completion_tokens += len(sample.tokens)
                if len(reply.texts) == sample.request.n:
                    yield sample.position, reply

    def _batches(self, samples: list[_Sample], prompts: list[list[int]]) -> Iterator[list[_Sample]]:
        """Keys and values are padded to a batch's longest prompt, so a long one goes with those of about its length."""

        def doublings(sample: _Sample) -> int:
            return (len(prompts[sample.position]) // _LONG_PROMPT).bit_length()

        for _, group in groupby(sorted(samples, key=doublings), doublings):
            alike = list(group)
            for start in range(0, len(alike), self.sequences):
                yield alike[start : start + self.sequences]

    def _scores(self, prompt: list[int], options: list[list[int]]) -> list[float]:
        """For each option, the mean over its tokens of ln p(token | prompt, its earlier tokens)."""
        scores = []
        for start in range(0, len(options), self.sequences):
            session = self._session([prompt])
            tokens, mask = padded(options[start : start + self.sequences], self.model.device)
            logits = session.logits[None].expand(len(tokens), 1, -1)
            if tokens.shape[1] > 1:
                session.keep(torch.zeros_like(tokens[:, 0]))
                logits = torch.cat([logits, session.advance(tokens[:, :-1])], 1)
            log_probabilities = logits.float().log_softmax(2).gather(2, tokens[..., None])[..., 0]
            scores += ((log_probabilities * mask).sum(1) / mask.sum(1)).tolist()
        return scores

    def _within_options(self, samples: list[_Sample], logits: Tensor) -> Tensor:
        """`logits` (B, V), where those that choose can go on only with a token of one of their options."""
        is_legal = torch.ones(logits.shape, dtype=torch.bool, device="cpu")
        for row, sample in enumerate(samples):
            if sample.allowed:
                depth = len(sample.tokens)
                reachable = (option for option in sample.allowed if list(option[:depth]) == sample.tokens)
                # After an option's last token comes the end of the text.
                legal = [token for option in reachable for token in option[depth : depth + 1] or self.ends]
                is_legal[row] = False
                is_legal[row, legal] = True
        return logits.where(sent(is_legal, logits.device), -torch.inf)

    def _next_tokens(self, samples: list[_Sample], logits: Tensor) -> Tensor:
        """(B,), from each sample's row of `logits`, without waiting for the device."""
        if any(sample.allowed for sample in samples):
            logits = self._within_options(samples, logits)
        uniforms = sent([sample.draws.random() for sample in samples], logits.device).float()
        kinds: dict[tuple[float, float], list[int]] = {}
        for row, sample in enumerate(samples):
            temperature = 0 if sample.allowed else sample.request.temperature
            kinds.setdefault((temperature, sample.request.top_p), []).append(row)
        tokens = logits.new_empty(len(samples), dtype=torch.long)
        for kind, members in kinds.items():
            rows = self._rows(members) if len(kinds) > 1 else slice(None)
            tokens[rows] = draw_tokens(logits[rows], uniforms[rows], nucleus(*kind))
        return tokens

    def _ran_out(self, tokens: list[int], room: int) -> bool:
        return len(tokens) >= room and tokens[-1] not in self.ends

    def _finished_text(self, request: Request, tokens: list[int], room: int) -> str | None:
        """With its stop, if it has one."""
        is_over = tokens[-1] in self.ends or len(tokens) >= room
        # The last tokens are enough to see a stop, and keep a step's cost from growing with the text.
        tail = self.tokenizer.decode(tokens[-max(map(len, request.stop)) - 1 :]) if request.stop else ""
        if not is_over and not any(mark in tail for mark in request.stop):
            return None
        return self.tokenizer.decode(tokens, skip_special_tokens=True)

    def _decode(self, samples: list[_Sample], prompts: list[list[int]]) -> None:
        positions = list(dict.fromkeys(sample.position for sample in samples))
        session = self._session([prompts[position] for position in positions])
        rows, size = [positions.index(sample.position) for sample in samples], len(positions)
        while samples:
            is_in_order = rows == list(range(size))
            tokens = self._next_tokens(samples, session.logits if is_in_order else session.logits[self._rows(rows)])
            for sample, token in zip(samples, tokens.tolist(), strict=True):
                sample.tokens.append(token)
                if not sample.allowed:
                    sample.text = self._finished_text(sample.request, sample.tokens, sample.room)
                elif sample.tokens[-1] in self.ends or len(sample.tokens) >= sample.room:
                    spelled = tuple(sample.tokens)
                    sample.text = sample.allowed[spelled if spelled in sample.allowed else spelled[:-1]]
            rows = [row for sample, row in zip(samples, rows, strict=True) if sample.text is None]
            samples = [sample for sample in samples if sample.text is None]
            if samples:
                if rows != list(range(size)):
                    session.keep(self._rows(rows))
                session.advance(self._rows([sample.tokens[-1] for sample in samples])[:, None])
                rows, size = list(range(len(samples))), len(samples)

    def _beam_search(self, request: Request, prompt: list[int], room: int, reply: Reply) -> None:
        """A beam that ends leaves its place empty. Texts are scored by their mean token log-probability."""
        session = self._session([prompt])
        beams: list[list[int]] = [[]]
        totals = session.logits.new_zeros(1, dtype=torch.float32)
        while True:
            extended = totals[:, None] + session.logits.float().log_softmax(1)
            best = extended.flatten().topk(min(request.n - len(reply.texts), extended.numel()))
            running = []
            for total, index in zip(best.values.tolist(), best.indices.tolist(), strict=True):
                parent, token = divmod(index, extended.shape[1])
                tokens = [*beams[parent], token]
                if (text := self._finished_text(request, tokens, room)) is None:
                    running.append((parent, tokens, total))
                else:
                    reply.add(request, text, ran_out=self._ran_out(tokens, room))
                    reply.scores.append(total / len(tokens))
                    reply.completion_tokens += len(tokens)
            if not running:
                return
            parents, beams, sums = map(list, zip(*running, strict=True))
            totals = sent(sums, totals.device).float()
            session.keep(self._rows(parents))
            session.advance(self._rows([tokens[-1] for tokens in beams])[:, None])
