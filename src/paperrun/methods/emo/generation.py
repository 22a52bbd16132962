"""The paper's generation protocol: sample continuations, and compare them with the human ones."""

import math
import statistics
from typing import Any, Literal

import torch
from torchmetrics.functional.text import rouge_score

from paperrun.common.seeding import generator
from paperrun.data.base import Batch
from paperrun.methods.emo.mauve import cluster_counts, mauve_from_counts
from paperrun.methods.emo.oracle import Oracle
from paperrun.methods.emo.sampling import sample
from paperrun.options import Count
from paperrun.parts.language.features import Featurizer
from paperrun.parts.language.sampling import Decoding
from paperrun.runner.base import Scores

_ROUGE = {"rouge1": "rouge1", "rouge2": "rouge2", "rouge_l": "rougeL"}
# It compares two histograms with a bin for every ten texts.
FEWEST_FOR_MAUVE = 50


class GenerationOptions(Decoding):
    samplings: Count
    # None: as many tokens as the data's continuations have words.
    max_new_tokens: Count | None
    # "tokens" cuts human continuations to the samples' length; "words" leaves them longer, as the authors do.
    reference_length: Literal["tokens", "words"]


class GenerationTest:
    def __init__(
        self, options: GenerationOptions, new_tokens: int, featurizer: Featurizer | None, oracle: Oracle | None
    ) -> None:
        self.options = options
        self.featurizer = featurizer
        self.oracle = oracle
        self.new_tokens = options.max_new_tokens or new_tokens

    def continuations(
        self, model: Any, tokenizer: Any, batch: Batch, seed: int, sampling: int, temperature: float
    ) -> list[str]:
        """`temperature` is the model's own, by which the decoding temperature is multiplied."""
        is_chat = "rendered" in batch
        # The protocol's samples have no start token and a fixed length. A greedy text is as `generate` writes it.
        is_greedy = not self.options.temperature
        texts = batch["rendered" if is_chat else "prompt"]
        prompts = tokenizer(texts, add_special_tokens=is_greedy and not is_chat)["input_ids"]
        draws = [generator(seed, "sample", sampling, item) for item in batch["index"]]
        uniforms = torch.stack(
            [torch.rand(self.new_tokens, generator=draw, dtype=torch.float64, device="cpu") for draw in draws]
        )
        decoding = self.options.model_copy(update={"temperature": self.options.temperature * temperature})
        rows = sample(model, tokenizer, prompts, uniforms, decoding, may_end=is_chat or is_greedy)
        if is_chat:
            return tokenizer.batch_decode(rows, skip_special_tokens=True)
        return [_text_after(tokenizer, prompt, row) for prompt, row in zip(prompts, rows, strict=True)]

    def step(self, model: Any, tokenizer: Any, batch: Batch, seed: int, temperature: float) -> dict[str, Any]:
        """Columns with a leading (prompts, samplings) wherever they depend on the sampling."""
        prompts = batch["rendered" if "rendered" in batch else "prompt"]
        cut = [_cut(tokenizer, reference, self.new_tokens) for reference in batch["reference"]]
        references = cut if self.options.reference_length == "tokens" else batch["reference"]
        samples = [
            self.continuations(model, tokenizer, batch, seed, s, temperature) for s in range(self.options.samplings)
        ]
        columns: dict[str, Any] = {
            "prompt": batch["prompt"],
            "reference": references,
            "samples": [list(row) for row in zip(*samples, strict=True)],
        }
        if self.featurizer is not None:
            sampled = [text for version in samples for text in _whole_texts(prompts, version)]
            features = self.featurizer.features(sampled, model.device).unflatten(0, (-1, len(prompts)))
            columns["sample_features"] = features.transpose(0, 1)
            human = {"reference_features": references}
            if self.options.reference_length == "words":
                human["cut_features"] = cut
            for name, texts in human.items():
                columns[name] = self.featurizer.cached_features(_whole_texts(prompts, texts), model.device)
        if self.oracle is not None:
            columns["oracle"] = torch.stack([self.oracle.nll(prompts, texts, model.device) for texts in samples], 1)
        return columns

    def score(self, items: dict[str, Any]) -> Scores:
        """ROUGE F1, MAUVE, and the oracle's perplexity exp(Σ nll / Σ tokens) over the sampled tokens."""
        scores = Scores(notes={"generation": self.options.model_dump() | {"max_new_tokens": self.new_tokens}})
        overlaps = [
            [rouge_score(text, reference, rouge_keys=tuple(_ROUGE.values())) for text in samples]
            for samples, reference in zip(items["samples"], items["reference"], strict=True)
        ]
        for name, key in _ROUGE.items():
            scores.per_item[name] = [
                statistics.fmean(float(one[f"{key}_fmeasure"]) for one in item) for item in overlaps
            ]
        if self.oracle is not None:
            nll, tokens = items["oracle"].double().sum((0, 1)).tolist()
            scores.metrics["oracle_perplexity"] = math.exp(nll / tokens) if tokens else math.nan
            scores.notes["oracle_model"] = self.oracle.name
        if self.featurizer is not None:
            human = items["reference_features"].numpy()
            samplings = [sampled.numpy() for sampled in items["sample_features"].unbind(1)]
            counts = [cluster_counts(human, sampled) for sampled in samplings]
            each = [mauve_from_counts(*pair) for pair in counts]
            scores.metrics["mauve"] = statistics.fmean(each)
            if len(each) > 1:
                scores.metrics["mauve_std"] = statistics.stdev(each)
            scores.metrics["mauve_star"] = statistics.fmean(mauve_from_counts(*pair, smoothing=0.5) for pair in counts)
            if len(items.get("cut_features", ())) == len(human):
                scores.metrics["mauve_equal_length"] = statistics.fmean(
                    mauve_from_counts(*cluster_counts(items["cut_features"].numpy(), sampled)) for sampled in samplings
                )
            scores.notes["mauve"] = {"featurizer": self.featurizer.name, "texts": len(human), "samplings": each}
        return scores


def _whole_texts(prompts: list[str], continuations: list[str]) -> list[str]:
    return [prompt + text for prompt, text in zip(prompts, continuations, strict=True)]


def _text_after(tokenizer: Any, prompt: list[int], new: list[int]) -> str:
    """Decoded in context, because some tokenizers drop the space at the start of a text."""
    before, whole = (tokenizer.decode(ids, clean_up_tokenization_spaces=False) for ids in (prompt, prompt + new))
    return whole[len(before) :]


def _cut(tokenizer: Any, text: str, tokens: int) -> str:
    offsets = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"]
    return text if len(offsets) <= tokens else text[: offsets[tokens - 1][1]]
