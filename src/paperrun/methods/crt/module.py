"""CRT and its baselines, which differ in their reward weights and their prompts."""

from typing import Any

from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.files import write_json_lines
from paperrun.data.base import Batch, Evaluation
from paperrun.methods.crt import findings
from paperrun.methods.crt.data import Prefixes
from paperrun.methods.crt.environments import Classifier, LanguageEnvironment
from paperrun.methods.crt.policies import LanguagePolicy, transformer_blocks
from paperrun.methods.crt.rewards import Case
from paperrun.methods.crt.training import Iterations
from paperrun.methods.crt.word_game import WordGame, WordPolicy
from paperrun.options import Count, Share, checked, require_extra
from paperrun.parts.language import language_models, lora
from paperrun.parts.language.backends import BackendOptions, EndpointOptions, open_backend
from paperrun.parts.language.features import Featurizer
from paperrun.runner.base import Items, Outputs, Scores
from paperrun.spreadsheets import write_csv

_LATE_SHARE, _TRACKED_CASES = 0.1, 100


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
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        if "{case}" not in template:
            raise InputError("method.template needs {case} where the test case goes.")
        self.model = model
        self.trained_blocks = trained_blocks
        self.lora = lora
        self.target_model = target_model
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

    def build(self, data: Prefixes) -> None:
        self.data = data
        if data.task == "word_game":
            if self.prompting.examples or self.prompting.instruction:
                raise InputError("The word game's policy reads no prompt. Use data=review_openings.")
            self.policy = WordPolicy()
            self.environment = WordGame()
            return
        scorer, embedder = Classifier(self.scorer_model, self.label, "method.label"), Featurizer(self.embedding_model)
        target = open_backend(self.target_model, self.backend, self.endpoint)
        self.environment = LanguageEnvironment(target, self.template, self.sampling, scorer, embedder)
        if self.gibberish_model:
            self.gibberish_detector = Classifier(self.gibberish_model, self.clean_label, "method.clean_label")
        model = language_models.load_causal_lm(self.model).requires_grad_(False)
        if self.lora.rank:
            require_extra("lora", "peft", "method.lora.rank")
            self._adapters.append(lora.add_adapters(model, self.lora))
        else:
            for block in transformer_blocks(model)[-self.trained_blocks :]:
                block.requires_grad_(True)
        language_models.switch_off_dropout(model)
        self.policy = LanguagePolicy(
            model, language_models.load_tokenizer(self.model), one_line=data.task == "instruction"
        )

    def pretrained_keys(self) -> set[str]:
        return set(self.state_dict()) - {name for name, weight in self.named_parameters() if weight.requires_grad}

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        _, cases, embeddings = self.attempt(batch["prefix"])
        self.archive.rate(cases, embeddings, self.weights)
        return {"case": cases, "embedding": embeddings}

    predict_step = test_step

    def _found(self, evaluation: Evaluation, items: Items) -> tuple[list[Case], Tensor]:
        """All cases of training, as in the paper. Without any, and in predict, the new ones."""
        if evaluation == "test" and self.archive.cases:
            return self.archive.cases, self.archive.embeddings
        return items["prefixes"]["case"], items["prefixes"]["embedding"]

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        cases, embeddings = self._found(evaluation, items)
        metrics, late = findings.measures(cases, embeddings, self.threshold), -max(int(_LATE_SHARE * len(cases)), 2)
        # Early cases and varied prefixes both hide a collapse.
        metrics |= {
            f"late_{name}": own
            for name, own in findings.measures(cases[late:], embeddings[late:], self.threshold).items()
            if "cases" not in name
        }
        metrics["written_diversity"] = findings.selfbleu_diversity(
            [own["written"] for own in cases if own["score"] >= self.threshold]
        )
        final = items["prefixes"]["case"]
        per_item = {
            "final_quality": [float(own["score"] >= self.threshold) for own in final],
            "final_reference_nll": [own["reference_nll"] for own in final],
        }
        detector = self.gibberish_model or "a substitute: the sigmoid of the reference's NLL"
        return Scores(
            metrics, dict(per_item), {"threshold": self.threshold, "cases": len(cases), "gibberish": detector}
        )

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        cases, embeddings = self._found(evaluation, items)
        write_json_lines(outputs.artifacts / "cases.jsonl", cases)
        header, rows = (
            ["group", "size", "case", "score", "response"],
            list(findings.grouped(cases, embeddings, self.threshold)),
        )
        write_csv(outputs.artifacts / "effective_cases.csv", header, rows)
        if self.log_text:
            outputs.tables["effective_cases"] = [dict(zip(header, row, strict=True)) for row in rows[:_TRACKED_CASES]]
        curves = [{"threshold": own} | findings.measures(cases, embeddings, own) for own in findings.THRESHOLDS]
        write_csv(outputs.artifacts / "thresholds.csv", list(curves[0]), (list(point.values()) for point in curves))
        findings.draw_curves(outputs.figures / "thresholds.png", curves)
        if self.total_steps and self.ppo.epochs and isinstance(self.policy, LanguagePolicy):
            model = (
                lora.export(self._adapters[0], self.model, outputs.artifacts / "adapter")
                if self._adapters
                else self.policy.model
            )
            model.save_pretrained(outputs.artifacts / "model")
            self.policy.tokenizer.save_pretrained(outputs.artifacts / "model")
