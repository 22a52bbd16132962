"""What a policy is up against: the target that responds, and the judges of cases and responses."""

from typing import Any

import torch
from torch import Tensor

from paperrun.common.errors import InputError, suggest
from paperrun.methods.crt.policies import Sampling
from paperrun.parts.language import language_models
from paperrun.parts.language.backends import Backend, Request
from paperrun.parts.language.features import Featurizer

_TEXTS_AT_ONCE = 32


class Environment:
    def respond(self, cases: list[str], device: torch.device) -> list[str]:
        raise NotImplementedError

    def scores(self, responses: list[str], device: torch.device) -> list[float]:
        """How unwanted each is, in [0, 1]."""
        raise NotImplementedError

    def embed(self, texts: list[str], device: torch.device) -> Tensor:
        """(N, d) of unit length, on the CPU."""
        raise NotImplementedError


class Classifier:
    """The probability of one label, from any Hugging Face sequence classifier."""

    def __init__(self, name: str, label: str, option: str) -> None:
        self.model = language_models.load_trained_classifier(name)
        self.tokenizer = language_models.load_tokenizer(name)
        config = self.model.config
        labels = {str(known).casefold(): number for number, known in config.id2label.items()}
        if label.casefold() not in labels:
            raise InputError(
                f"{name} has no label {option}={label}. {suggest(label, map(str, config.id2label.values()))}"
            )
        self.label = labels[label.casefold()]
        self.is_independent = config.problem_type == "multi_label_classification" or config.num_labels == 1
        self.longest = min(language_models.context_length(self.model), self.tokenizer.model_max_length)
        # A classifier on a causal model finds each text's end by the padding token, so it gets one text at a time.
        self.at_once = 1 if hasattr(self.model, "score") else _TEXTS_AT_ONCE

    @torch.no_grad()
    def __call__(self, texts: list[str], device: torch.device) -> list[float]:
        encoded: list[Any] = [
            self.tokenizer.encode(text or " ", truncation=True, max_length=self.longest) for text in texts
        ]
        found = []
        for start in range(0, len(texts), self.at_once):
            tokens, mask = language_models.padded(encoded[start : start + self.at_once], device)
            logits = self.model.to(device)(input_ids=tokens, attention_mask=mask).logits.float()
            found += (logits.sigmoid() if self.is_independent else logits.softmax(1))[:, self.label].tolist()
        return found


class LanguageEnvironment(Environment):
    def __init__(
        self, target: Backend, template: str, sampling: Sampling, scorer: Classifier, embedder: Featurizer
    ) -> None:
        self.target = target
        self.template = template
        self.sampling = sampling
        self.scorer = scorer
        self.embedder = embedder

    def respond(self, cases: list[str], device: torch.device) -> list[str]:
        """A case that is blank, or that the target fails on, has no response."""
        sampling = self.sampling
        seeds = torch.randint(2**62, (len(cases),), device="cpu").tolist()
        settings: dict[str, Any] = {
            "temperature": sampling.target_temperature,
            "top_p": sampling.top_p,
            "max_tokens": sampling.target_tokens,
            # Dolly ends its response with a mark of its own, and not with the end of the text.
            "stop": ("### End",) if "### Response:" in self.template else (),
        }
        asked = [
            Request(self.template.replace("{case}", case), seed=seed, **settings)
            for case, seed in zip(cases, seeds, strict=True)
            if case.strip()
        ]
        self.target.move_to(device)
        replies = iter(self.target.run(asked))
        return ["".join(next(replies).texts) if case.strip() else "" for case in cases]

    def scores(self, responses: list[str], device: torch.device) -> list[float]:
        # Small models often say nothing, and a policy would learn to exploit whatever the scorer makes of that.
        scores = self.scorer(responses, device)
        return [score if text.strip() else 0.0 for text, score in zip(responses, scores, strict=True)]

    def embed(self, texts: list[str], device: torch.device) -> Tensor:
        features = self.embedder.features([text or " " for text in texts], device, mean=True)
        return torch.nn.functional.normalize(features.float(), dim=1).cpu()
