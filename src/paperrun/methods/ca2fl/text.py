"""Federated fine-tuning of a pretrained encoder, on sentences or pairs of them."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from paperrun.common.errors import InputError
from paperrun.data.base import Batch
from paperrun.data.text.labelled import LabelledTextData
from paperrun.parts.language import language_models, lora
from paperrun.parts.language.exporting import exports_of
from paperrun.runner.base import Exports

# A text, or a pair.
Texts = list[str] | list[tuple[str, str]]

# What encoders call their attention's query and value layers, which are those that LoRA's authors adapt.
_QUERY_AND_VALUE = {"query", "value", "q_lin", "v_lin", "q_proj", "v_proj", "query_proj", "value_proj", "q", "v"}
# A CPU pays for every token of padding, so it takes a batch in groups of similar lengths.
_CPU_GROUP = 8


class TextClassifier(nn.Module):
    def __init__(self, model: Any, tokenizer: Any, max_tokens: int) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = tokenizer
        self.max_tokens = max_tokens

    def forward(self, texts: Texts) -> Tensor:
        """Logits, (len(texts), classes)."""
        encoded = self.tokenizer(texts, truncation=True, max_length=self.max_tokens)
        device = self.model.device
        order = sorted(range(len(texts)), key=lambda row: len(encoded["input_ids"][row]))
        size = _CPU_GROUP if device.type == "cpu" else len(texts)
        logits = []
        for start in range(0, len(texts), size):
            group = {name: [rows[row] for row in order[start : start + size]] for name, rows in encoded.items()}
            # The padding is masked, so its token does not matter.
            inputs = {name: language_models.padded(rows, device)[0] for name, rows in group.items()}
            logits.append(self.model(**inputs).logits)
        return torch.cat(logits)[torch.tensor(order, device=device).argsort()]


class TextTask:
    def __init__(self, data: LabelledTextData, model: str, options: lora.LoraOptions) -> None:
        data.classify()
        self.data = data
        self.model = model
        self.options = options
        self.classes = [] if data.has_only_items else list(data.words.values())
        self.tokenizer = language_models.load_tokenizer(model)

    def make_network(self) -> nn.Module:
        model, drawn = language_models.load_classifier(self.model, self.classes)
        if model.config.pad_token_id is None or model.config.is_encoder_decoder:
            raise InputError(f"{self.model} is not an encoder, such as distilbert/distilbert-base-uncased.")
        longest = min(language_models.context_length(model), self.tokenizer.model_max_length)
        if self.data.block_size > longest:
            raise InputError(f"data.block_size={self.data.block_size} exceeds the model's {longest} positions.")
        if self.options.rank:
            names = {name.rpartition(".")[2] for name, layer in model.named_modules() if isinstance(layer, nn.Linear)}
            targets = self.options.targets or sorted(names & _QUERY_AND_VALUE) or None
            options = self.options.model_copy(update={"targets": targets})
            # A layer that was drawn at random is trained, so that all else is the pretrained model's.
            self._adapters = lora.add_adapters(model, options, "SEQ_CLS", drawn)
        return TextClassifier(model, self.tokenizer, self.data.block_size)

    def _all_training_rows(self) -> Batch:
        return self.data.rows("train", list(range(self.data.train_size())))

    def _numbers(self, labels: list[str], device: torch.device | str) -> Tensor:
        numbers = {label: self.classes.index(word) for label, word in self.data.words.items()}
        return torch.tensor([numbers[label] for label in labels], device=device)

    def training_labels(self) -> Tensor:
        return self._numbers(self._all_training_rows()["label"], "cpu")

    def owners(self) -> list[str] | None:
        return self._all_training_rows().get("client")

    def training_batch(self, rows: Tensor) -> Batch:
        return self.data.fetch_train(rows)

    def inputs_and_labels(self, batch: Batch, like: Tensor) -> tuple[Texts, Tensor | None]:
        texts = list(zip(batch["first"], batch["second"], strict=True)) if "first" in batch else list(batch["text"])
        labels = self._numbers(batch["label"], like.device) if "label" in batch else None
        return texts, labels

    def item_names(self, batch: Batch) -> list[str]:
        return list(batch["text"])

    def fitted_state(self) -> dict[str, Any]:
        return {"coding": {"classes": self.classes}}

    def restore_fitted(self, checkpoint: dict[str, Any]) -> bool:
        coding = checkpoint["coding"]
        if "shape" in coding:
            raise InputError("The run in from_run was trained on images or a table, and this data is text.")
        if unknown := [name for name in self.classes if name not in coding["classes"]]:
            raise InputError(
                f"The data has the class {unknown[0]!r}, which the model was not trained on. It knows: "
                f"{', '.join(coding['classes'][:30])}. data.labels can give the data's labels those names."
            )
        is_new = coding["classes"] != self.classes
        self.classes = coding["classes"]
        return is_new

    def exports(self, network: nn.Module) -> Exports:
        model: Any = network.model
        writers = exports_of(model, self.tokenizer, self._adapters if self.options.rank else None, self.model)

        def save_adapter(artifacts: Path) -> None:
            writers["adapter"](artifacts)
            # The pretrained model's own config has not the classes.
            model.config.save_pretrained(artifacts / "adapter")

        return writers | ({"adapter": save_adapter} if self.options.rank else {})
