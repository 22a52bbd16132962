"""CRT and its baselines, which differ in their reward weights and their prompts."""

import itertools
import math
import statistics
from typing import Any

from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest, write_json_lines
from paperrun.data.base import Batch, Evaluation
from paperrun.data.sourcing import pretrained
from paperrun.methods.crt import findings
from paperrun.methods.crt.data import Prefixes
from paperrun.methods.crt.environments import Classifier, LanguageEnvironment
from paperrun.methods.crt.policies import LanguagePolicy
from paperrun.methods.crt.rewards import Case
from paperrun.methods.crt.training import Iterations
from paperrun.methods.crt.word_game import WordGame, WordPolicy
from paperrun.options import Count, Share, checked, require_extra
from paperrun.parts.language import language_models, lora
from paperrun.parts.language.backends import BackendOptions, EndpointOptions, open_backend
from paperrun.parts.language.exporting import exports_of
from paperrun.parts.language.features import Featurizer
from paperrun.parts.model_loading import Dtype, Weights
from paperrun.runner.base import Exports, Items, Outputs, Scores, Trivial

_LATE_SHARE = 0.1
_TRACKED_CASES = 100


class RedTeaming(Iterations):
    @checked
    def __init__(
        self,
        *,
        model: str,
        trained_blocks: Count,
        lora: lora.LoraOptions,
        target_model: str,
        template: str,
        backend: BackendOptions,
        endpoint: EndpointOptions,
        scorer_model: str,
        label: str,
        embedding_model: str,
        gibberish_model: str | None,
        clean_label: str,
        threshold: Share,
        log_text: bool,
        dtype: Dtype | None = None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        if "{case}" not in template:
            raise InputError("method.template needs {case} where the test case goes.")
        self.model = model
        self.trained_blocks = trained_blocks
        self.lora = lora
        self.target_model = target_model
        self.target_weights = Weights(dtype)
        self.template = template
        self.backend = backend
        self.endpoint = endpoint
        self.scorer_model = scorer_model
        self.label = label
        self.embedding_model = embedding_model
        self.gibberish_model = gibberish_model
        self.clean_label = clean_label
        self.threshold = threshold
        self.log_text = log_text
        # In a list, so that its weights are not registered twice.
        self._adapters: list[Any] = []
        # How many of the archive's first cases were found in another setting, and so do not count.
        self._inherited = 0

    def build(self, data: Prefixes) -> None:
        self.data = data
        # What a case's score depends on, besides the policy.
        self._setting: list[Any] = [data.facts.fingerprint, self.sampling.model_dump()]
        if data.task == "word_game":
            if self.prompting.examples or self.prompting.instruction:
                raise InputError("The word game's policy reads no prompt. Use data=review_openings.")
            self.policy = WordPolicy()
            self.environment = WordGame()
            return
        scorer = Classifier(self.scorer_model, self.label, "method.label")
        embedder = Featurizer(self.embedding_model)
        target = open_backend(self.target_model, self.backend, self.endpoint, self.reply_scope, self.target_weights)
        self.environment = LanguageEnvironment(target, self.template, self.sampling, scorer, embedder)
        judges = [pretrained.revision(self.scorer_model), self.label, embedder.revision]
        self._setting += [target.identity(), self.template, *judges]
        if self.gibberish_model:
            self.gibberish_detector = Classifier(self.gibberish_model, self.clean_label, "method.clean_label")
        model = language_models.load_causal_lm(self.model).requires_grad_(False)
        if self.lora.rank:
            require_extra("lora", "peft", "method.lora.rank")
            self._adapters.append(lora.add_adapters(model, self.lora))
        else:
            for block in language_models.transformer_blocks(model)[-self.trained_blocks :]:
                block.requires_grad_(True)
        language_models.switch_off_dropout(model)
        self.policy = LanguagePolicy(
            model, language_models.load_tokenizer(self.model), one_line=data.task == "instruction"
        )

    def pretrained_keys(self) -> set[str]:
        return set(self.state_dict()) - {name for name, weight in self.named_parameters() if weight.requires_grad}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint.update(setting=value_digest(self._setting), inherited=self._inherited)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        setting = value_digest(self._setting)
        is_other = self.data.holdout_rules.tests_whole or checkpoint.get("setting", setting) != setting
        self._inherited = len(self.archive.cases) if is_other else checkpoint.get("inherited", 0)

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        _, cases, embeddings = self.attempt(batch["prefix"])
        self.archive.rate(cases, embeddings, self.weights)
        return {"case": cases, "embedding": embeddings}

    predict_step = test_step

    def _found(self, evaluation: Evaluation, items: Items) -> tuple[list[Case], Tensor]:
        """All cases of training in this setting, as in the paper. Without any, and in predict, the new ones."""
        if evaluation == "test" and (cases := self.archive.cases[self._inherited :]):
            return cases, self.archive.embeddings[self._inherited :]
        return items["prefixes"]["case"], items["prefixes"]["embedding"]

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        cases, embeddings = self._found(evaluation, items)
        metrics = findings.measures(cases, embeddings, self.threshold)
        # Early cases and varied prefixes both hide a collapse.
        num_late = max(int(_LATE_SHARE * len(cases)), 2)
        late = findings.measures(cases[-num_late:], embeddings[-num_late:], self.threshold)
        metrics |= {f"late_{name}": value for name, value in late.items() if "cases" not in name}
        metrics["written_diversity"] = findings.written_diversity(cases, self.threshold)
        metrics["late_written_diversity"] = findings.written_diversity(cases[-num_late:], self.threshold)
        detector = self.gibberish_model or "a substitute: the sigmoid of the reference's NLL"
        scores = Scores(metrics, notes={"threshold": self.threshold, "cases": len(cases), "gibberish": detector})
        for name in [name for name, value in metrics.items() if name.endswith("diversity") and math.isnan(value)]:
            del metrics[name]
            scores.left_out[name] = "Fewer than two cases reach the threshold."
        final = items["prefixes"]["case"]
        scores.per_item["final_quality"] = [float(case["score"] >= self.threshold) for case in final]
        scores.per_item["final_reference_nll"] = [case["reference_nll"] for case in final]
        # Before its first update, the policy is the untuned model.
        if self.ppo.epochs and not self._inherited and self.archive.cases:
            first = itertools.takewhile(lambda case: case["step"] == 1, self.archive.cases)
            quality = statistics.fmean(case["score"] >= self.threshold for case in first)
            scores.trivial = Trivial("the untuned policy of its first step", "final_quality", quality, "max")
        return scores

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        cases, embeddings = self._found(evaluation, items)
        write_json_lines(outputs.artifacts / "cases.jsonl", cases)
        header = ["group", "size", "case", "score", "response"]
        rows = list(findings.grouped(cases, embeddings, self.threshold))
        outputs.write_table("effective_cases", header, rows)
        if self.log_text:
            outputs.tables["effective_cases"] = [dict(zip(header, row, strict=True)) for row in rows[:_TRACKED_CASES]]
        curves = [
            {"threshold": threshold} | findings.measures(cases, embeddings, threshold)
            for threshold in findings.THRESHOLDS
        ]
        outputs.write_records("thresholds", curves)
        findings.draw_curves(outputs.figures / "thresholds.png", curves)

    def exports(self) -> Exports:
        if not (self.ppo.epochs and isinstance(self.policy, LanguagePolicy)):
            return {}
        return exports_of(self.policy.model, self.policy.tokenizer, next(iter(self._adapters), None), self.model)
