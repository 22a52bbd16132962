"""The Lightning module that fine-tunes a causal LM with EMO or one of its baselines."""

import logging
import math
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from functools import cached_property, partial
from typing import Any, Literal

import torch
from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor, nn
from transformers import get_scheduler

from paperrun.common.errors import InputError
from paperrun.data.base import Batch, Evaluation
from paperrun.data.sourcing import pretrained
from paperrun.data.text.base import RecordData
from paperrun.data.text.chat import PLAIN_TEMPLATE
from paperrun.data.text.corpus import TextData
from paperrun.data.text.instructions import InstructionData
from paperrun.data.text.labelled import LabelledTextData
from paperrun.data.text.tokens import Tokenization
from paperrun.methods.emo.few_shot import FewShotTest
from paperrun.methods.emo.generation import FEWEST_FOR_MAUVE, GenerationOptions, GenerationTest
from paperrun.methods.emo.oracle import Oracle
from paperrun.methods.emo.outputs import write_results
from paperrun.methods.emo.temperature import temperature_for
from paperrun.options import NonNegative, Positive, Share, checked, require_extra
from paperrun.parts.language import language_models
from paperrun.parts.language import lora as adapters
from paperrun.parts.language.exporting import exports_of
from paperrun.parts.language.features import Featurizer
from paperrun.parts.language.token_losses.chunks import IGNORED
from paperrun.parts.language.token_losses.cost import TokenCost
from paperrun.parts.language.token_losses.network import LossNetwork
from paperrun.parts.language.token_losses.objectives import EMO, MLE, MixCE, Objective, TaiLr, Weighting
from paperrun.parts.model_loading import Dtype, Weights, require_trainable
from paperrun.runner.base import Exports, Items, Method, Outputs, Scores, Trivial

log = logging.getLogger(__name__)


class LanguageModelTuning(Method):
    """Each objective's config sets only that objective's arguments; the rest keep values that do nothing."""

    @checked
    def __init__(
        self,
        *,
        objective: Literal["emo", "mle", "mixce", "tailr"],
        model: str,
        lr: Positive,
        weight_decay: NonNegative,
        warmup: Share,
        schedule: Literal["linear", "cosine", "constant"],
        activation_checkpointing: bool,
        dropout: bool,
        lora: adapters.LoraOptions,
        cost: Literal["fixed", "external", "adaptive", "identity"],
        cost_model: str | None,
        match_entropy: Positive | None,
        generation: GenerationOptions,
        featurizer_model: str | None,
        oracle_model: str | None,
        retriever_model: str,
        compare_untuned: bool,
        dtype: Dtype | None = None,
        weighting: Weighting = "balanced",
        masked: bool = False,
        eta: Share = 1.0,
        gamma: Share = 0.0,
        mle_share: Share = 0.0,
    ) -> None:
        super().__init__()
        if (cost == "external") != (cost_model is not None):
            raise InputError("method.cost=external and method.cost_model=NAME go together. Give both or neither.")
        if lora.rank:
            require_extra("lora", "peft", "method.lora.rank")
        objectives: dict[str, Objective] = {
            "emo": EMO(weighting, masked),
            "mle": MLE(),
            "mixce": MixCE(eta),
            "tailr": TaiLr(gamma, mle_share),
        }
        self.objective = objectives[objective]
        self.model_name = model
        self.weights_dtype = dtype
        self.cost_source = cost
        self.cost_model = cost_model
        self.lr = lr
        self.weight_decay = weight_decay
        self.warmup = warmup
        self.schedule = schedule
        self.activation_checkpointing = activation_checkpointing
        self.dropout = dropout
        self.lora = lora
        self.match_entropy = match_entropy
        self.generation_options = generation
        self.featurizer_model = featurizer_model
        self.oracle_model = oracle_model
        self.retriever_model = retriever_model
        self.compare_untuned = compare_untuned
        # Frozen helpers live here, outside the module tree, so that nothing trains, shards or stores them.
        self._aside: dict[str, Any] = {}

    def build(self, data: RecordData) -> None:
        self.data = data
        model = language_models.load_causal_lm(self.model_name, Weights(self.weights_dtype, self.is_sharded))
        self.tokenizer = language_models.load_tokenizer(self.model_name)
        context = language_models.context_length(model)
        data.tokenize(Tokenization(self.tokenizer, pretrained.revision(self.model_name), context))
        self.network = LossNetwork(model, self.objective, self._cost(model))
        if self.activation_checkpointing:
            model.gradient_checkpointing_enable({"use_reentrant": False})
        if self.lora.rank:
            self._aside["adapters"] = adapters.add_adapters(model, self.lora)
        if not self.dropout:
            language_models.switch_off_dropout(model)

        if isinstance(data, LabelledTextData):
            self.few_shot = FewShotTest(data, self.retriever_model)
            return
        assert isinstance(data, TextData | InstructionData)
        is_judged = data.stage != "predict"
        has_enough = is_judged and sum(items.used for items in data.task_items().values()) >= FEWEST_FOR_MAUVE
        self.generation = GenerationTest(
            self.generation_options,
            data.continuation_words if isinstance(data, TextData) else data.answer_tokens,
            Featurizer(self.featurizer_model) if self.featurizer_model and has_enough else None,
            Oracle(self.oracle_model) if self.oracle_model and is_judged else None,
        )
        if self.generation.new_tokens >= context:
            raise InputError(f"The model has {context} positions. Lower method.generation.max_new_tokens.")

    def _cost(self, model: Any) -> TokenCost | Literal["adaptive"]:
        if self.cost_source == "adaptive":
            return "adaptive"
        if self.cost_source == "identity":
            return TokenCost(None)
        head = model.get_output_embeddings().weight
        if self.cost_model is None:
            # A copy, taken before any checkpoint is loaded: the head itself trains unless there are adapters.
            return TokenCost(head if self.lora.rank else head.detach().clone())
        external = language_models.load_causal_lm(self.cost_model).get_output_embeddings().weight
        if (
            len(external) != len(head)
            or language_models.load_tokenizer(self.cost_model).get_vocab() != self.tokenizer.get_vocab()
        ):
            raise InputError(f"method.cost_model={self.cost_model} has another vocabulary than {self.model_name}.")
        return TokenCost(external)

    def pretrained_keys(self) -> set[str]:
        return {key for key in self.state_dict() if "lora_" not in key} if self.lora.rank else set()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        # A few-shot classifier is its weights and its examples. A named set's can be had again.
        if isinstance(self.data, LabelledTextData) and self.data.source is None:
            checkpoint["examples"] = self.data.pool

    def shard_units(self) -> list[nn.Module]:
        return [*self.network.blocks(), self.network]

    def configure_optimizers(self) -> Any:
        require_trainable(self)
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        optimizer = torch.optim.AdamW(trained, lr=self.lr, weight_decay=self.weight_decay, fused=self.may_fuse)
        name = "constant_with_warmup" if self.schedule == "constant" else self.schedule
        scheduler = get_scheduler(name, optimizer, math.ceil(self.warmup * self.total_steps), self.total_steps)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}

    def training_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        loss, nll, cost = (
            mean * batch.get("weight", 1.0) for mean in self.network(batch["input_ids"], batch["labels"])
        )
        return {"loss": loss, "cross_entropy": nll} | ({"transport_cost": cost} if self.objective.uses_cost else {})

    def _block_scores(self, batch: Batch, temperature: float) -> dict[str, Tensor]:
        scores = self.network(batch["input_ids"], batch["labels"], temperature)
        sums = {name: values.double().sum(1) for name, values in scores._asdict().items()}
        return sums | {"tokens": (batch["labels"][:, 1:] != IGNORED).sum(1)}

    def validation_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        return self._block_scores(batch, 1.0)

    @cached_property
    def matched_temperature(self) -> float:
        """1, or the temperature that gives `match_entropy` on validation data. Every rank finds the same one."""
        if self.match_entropy is None:
            return 1.0
        blocks = self.data.item_sets("val").get("blocks")
        if blocks is None:
            raise InputError(
                "method.match_entropy needs validation data, and all of this file is to be tested or predicted on. "
                "Set it to null, and use method.generation.temperature."
            )

        def entropy_at(temperature: float) -> float:
            entropy = tokens = 0.0
            for number in range(blocks.num_batches):
                batch = apply_to_collection(blocks.fetch(blocks.indices(number)), Tensor, Tensor.to, self.device)
                scores = self._block_scores(batch, temperature)
                entropy += float(scores["entropy"].sum())
                tokens += float(scores["tokens"].sum())
            return entropy / tokens

        temperature = temperature_for(entropy_at, self.match_entropy)
        log.info("Temperature %.4f gives an entropy of %.4f nats on validation data", temperature, self.match_entropy)
        return temperature

    @contextmanager
    def _untuned(self) -> Iterator[LossNetwork]:
        """Under LoRA the model still holds its untuned weights, and no second one is loaded."""
        if self.lora.rank:
            with self._aside["adapters"].disable_adapter():
                yield self.network
            return
        if "untuned" not in self._aside:
            model = language_models.load_causal_lm(self.model_name, Weights(self.weights_dtype))
            self._aside["untuned"] = LossNetwork(model, MLE(), TokenCost(None)).to(self.device)
        yield self._aside["untuned"]

    def _classify(self, batch: Batch, *, also_untuned: bool) -> dict[str, Any]:
        columns: dict[str, Any] = {name: batch[name] for name in ("text", "label") if name in batch}
        predictions = partial(self.few_shot.predictions, batch, self.few_shot.examples(batch, self.device))
        columns["prediction"] = predictions(self.network.model, self.tokenizer, self.matched_temperature)
        if also_untuned:
            with self._untuned() as network:
                columns["untuned_prediction"] = predictions(network.model, self.tokenizer, 1.0)
        return columns

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        if batch["set"] == "blocks":
            columns = self._block_scores(batch, self.matched_temperature)
            is_own_text = self.data.names_own_files and not isinstance(self.data, LabelledTextData)
            # A model that has to be sharded leaves no room for a second, whole one.
            has_room = self.lora.rank or not self.is_sharded
            if self.compare_untuned and self.is_trained and is_own_text and has_room:
                with self._untuned() as network:
                    columns["untuned_nll"] = network(batch["input_ids"], batch["labels"], 1.0).nll.double().sum(1)
            return columns
        if batch["set"] == "examples":
            return self._classify(batch, also_untuned=self.compare_untuned and self.is_trained)
        return self.generation.step(self.network.model, self.tokenizer, batch, self.seed, self.matched_temperature)

    def predict_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        if batch["set"] == "examples":
            return self._classify(batch, also_untuned=False)
        texts = self.generation.continuations(
            self.network.model, self.tokenizer, batch, self.seed, 0, self.matched_temperature
        )
        return {"prompt": batch["prompt"], "continuation": texts}

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        """Perplexity is exp(the mean cross-entropy over tokens), whatever the objective."""
        blocks = items["blocks"]
        scores = Scores()
        if texts := items.get("prompts") or items.get("questions"):
            scores = self.generation.score(texts)
            if self.featurizer_model and not self.generation.featurizer:
                count = len(texts["prompt"])
                scores.left_out["mauve"] = f"It needs {FEWEST_FOR_MAUVE} test texts, and there are {count}."
        elif examples := items.get("examples"):
            for column, name in (("prediction", "accuracy"), ("untuned_prediction", "accuracy_untuned")):
                if column in examples:
                    scores.per_item[name] = [
                        float(a == b) for a, b in zip(examples[column], examples["label"], strict=True)
                    ]
            assert isinstance(self.data, LabelledTextData)
            taught = [] if self.data.is_all_test and not self.data.examples_path else self.data.pool["label"]
            scores.trivial = Trivial.majority_accuracy(examples["label"], taught)
            if (untuned := statistics.fmean(scores.per_item.get("accuracy_untuned", [0]))) >= scores.trivial.value:
                scores.trivial = Trivial("the untuned model", "accuracy", untuned, "max")
        elif evaluation == "test":
            log.warning(
                "The test split is too short for a prompt, so nothing was generated. Lower data.continuation_words."
            )
        nll, cost, entropy = (blocks[name].sum() / blocks["tokens"].sum() for name in ("nll", "cost", "entropy"))
        scores.metrics = {
            "perplexity": float(nll.exp()),
            "transport_cost": float(cost),
            "entropy": float(entropy),
        } | scores.metrics
        if len(blocks.get("untuned_nll", ())) == len(blocks["tokens"]):
            untuned = float((blocks["untuned_nll"].sum() / blocks["tokens"].sum()).exp())
            scores.trivial = Trivial("the untuned model", "perplexity", untuned, "min")
        if evaluation == "test" and self.match_entropy is not None:
            scores.metrics["temperature"] = self.matched_temperature
        return scores

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        write_results(items, getattr(self.data, "words", {}), outputs)
        if self.data.prompt is not None:
            (answered,) = items.values()
            log.info("\n%s\n", answered["continuation"][0])

    def exports(self) -> Exports:
        tokenizer = copy(self.tokenizer)
        if isinstance(self.data, InstructionData):
            tokenizer.chat_template = tokenizer.chat_template or PLAIN_TEMPLATE
        return exports_of(self.network.model, tokenizer, self._aside.get("adapters"), self.model_name)
