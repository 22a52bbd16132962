"""Corpora to train on, and the problems and theorems to test on. Each of the three is optional."""

from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch

from paperrun.common.errors import InputError, suggest
from paperrun.common.files import value_digest
from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage
from paperrun.data.sourcing.sources import Source
from paperrun.data.tables import ReadOptions
from paperrun.data.text.tokens import Tokenization
from paperrun.methods.llemma.benchmarks import read_problems, read_theorems, word_problems
from paperrun.methods.llemma.corpora import CorpusOptions, open_corpus
from paperrun.methods.llemma.exemplars import EXEMPLARS, Problem, Style
from paperrun.methods.llemma.held_out import unseen_problems
from paperrun.methods.llemma.hub_corpus import HubCorpus
from paperrun.methods.llemma.mixture import PackedSource, place, tokens_of
from paperrun.options import Count, Natural, checked

_GENERATED = "generated"
_GENERATED_PROBLEMS = 200


class Mathematics(DataModule):
    """Kind `mathematics`. `problems` and `theorems` are keys of `source`; a path takes the place of either."""

    # Set by the method, as its tasks decide what the items are.
    method_items: Callable[[Evaluation], dict[str, ItemSet]]

    @checked
    def __init__(
        self,
        *,
        corpora: dict[str, CorpusOptions],
        length: Count,
        builtin_documents: Count,
        val_sequences: Count,
        problems: str | None,
        style: Style,
        path: str | None,
        fewshot_path: str | None,
        theorems: str | None,
        theorems_path: str | None,
        theorem_split: Literal["train", "valid", "test"],
        read: ReadOptions,
        batch_size: Count,
        eval_batch_size: Count,
        eval_limit: Count | None,
        num_workers: Natural,
        source: dict[str, Source] | None = None,
        problem_column: str | None = None,
        solution_column: str | None = None,
        answer_column: str | None = None,
        id_column: str | None = None,
        statement_column: str | None = None,
    ) -> None:
        super().__init__(batch_size=batch_size, eval_limit=eval_limit, num_workers=num_workers)
        self.corpus_options = {name: options for name, options in corpora.items() if options.weight}
        self.length = length
        self.builtin_documents = builtin_documents
        self.val_sequences = val_sequences
        self.named_problems = problems
        self.style = style
        self.path = path
        self.fewshot_path = fewshot_path
        self.named_theorems = theorems
        self.theorems_path = theorems_path
        self.theorem_split = theorem_split
        self.read = read
        self.eval_batch_size = eval_batch_size
        self.sources = source or {}
        self.renamed = {"problem": problem_column, "solution": solution_column, "answer": answer_column}
        self.renamed |= {"id": id_column, "statement": statement_column}
        if length < 2:
            raise InputError("data.length must be at least 2: a token, and the next.")
        for name in {problems, theorems} - {None, _GENERATED, *self.sources}:
            raise InputError(f"This data config has no set {name!r}. {suggest(str(name), [_GENERATED, *self.sources])}")

    @property
    def names_own_files(self) -> bool:
        return bool(self.path or self.theorems_path)

    def _files(self, path: str | None, name: str | None) -> list[Path]:
        if path:
            return [Path(path)]
        if name not in self.sources:
            return []
        return [
            file
            for role, found in self.sources[name].locate().files.items()
            if role.startswith("test")
            for file in found
        ]

    def _exemplars(self, problem_files: list[Path]) -> list[Problem]:
        """A named set's are in a fewshot.jsonl beside its files, if there is one."""
        beside = problem_files[0].with_name("fewshot.jsonl") if problem_files and not self.path else None
        if self.fewshot_path:
            path = Path(self.fewshot_path)
        elif beside and beside.exists():
            path = beside
        else:
            return list(EXEMPLARS[self.style])
        read, renamed = (self.read, self.renamed) if self.fewshot_path else (ReadOptions(), None)
        exemplars = read_problems([path], read, renamed)
        if not all(problem.solution and problem.answer for problem in exemplars):
            raise InputError(f"Every exemplar in {path} needs a solution and an answer.")
        return exemplars

    def prefetch(self) -> list[object]:
        """With every shard of a corpus on the Hub, of which a run fetches only those that it reaches."""
        corpora = self.corpus_options.values()
        names = [None if self.path else self.named_problems, None if self.theorems_path else self.named_theorems]
        names += [corpus.named for corpus in corpora]
        folders = [source.locate().folder for name, source in self.sources.items() if name in names]
        return [*folders, *(HubCorpus(corpus.hub).download_all() for corpus in corpora if corpus.hub)]

    def load(self, stage: Stage) -> None:
        super().load(stage)
        files = self._files(self.path, self.named_problems)
        theorem_files = self._files(self.theorems_path, self.named_theorems)
        is_generated = self.named_problems == _GENERATED and not files
        if is_generated:
            self.problems = word_problems("test", _GENERATED_PROBLEMS)
        else:
            self.problems = read_problems(files, self.read, self.renamed if self.path else None) if files else []
        self.exemplars = self._exemplars(files)
        renamed = self.renamed if self.theorems_path else None
        self.theorems = read_theorems(theorem_files, self.read, self.theorem_split, renamed) if theorem_files else []
        is_checked = self.holdout_rules.repeats != "unchecked"
        wanted = {} if stage == "predict" else self.corpus_options
        self.corpora = {
            name: open_corpus(options, self.sources, self.read, self.builtin_documents, heeds_names=is_checked)
            for name, options in wanted.items()
        }
        if stage != "predict":
            self._keep_tests_unseen()

        keys = {
            name: [shard.key for shard in (*corpus.shards, corpus.validation)] for name, corpus in self.corpora.items()
        }
        fingerprint = value_digest([keys, list(map(astuple, self.problems + self.exemplars)), self.theorems])[:16]
        sizes = {"corpora": len(self.corpora), "problems": len(self.problems), "theorems": len(self.theorems)}
        origins = [*self.corpora, self.path or self.named_problems, self.theorems_path or self.named_theorems]
        self.facts = DataFacts(
            ", ".join(dict.fromkeys(filter(None, origins))), fingerprint, sizes, synthetic=is_generated
        )
        if files and not self.path:
            source = self.sources[str(self.named_problems)]
            if "test" in source.parts:
                only_test = source.model_copy(update={"parts": {"test": source.parts["test"]}})
                self.facts.subset = only_test.describe_subset({"test": len(self.problems)})

    def _keep_tests_unseen(self) -> None:
        if self.fewshot_path and self.holdout_rules.repeats in (None, "together"):
            tested = {problem.text for problem in self.problems}
            self.exemplars = [exemplar for exemplar in self.exemplars if exemplar.text not in tested]
            if not self.exemplars:
                raise InputError("Every exemplar in data.fewshot_path is among the problems to test. Give others.")
        options = {name: self.corpus_options[name] for name in self.corpora}
        # Those from the Hub are too large to go through, and the built-in ones hold nothing of the user's.
        on_disk = [self.corpora[name] for name, corpus in options.items() if corpus.path or corpus.named]
        is_own = bool(self.path) or any(corpus.path for corpus in options.values())
        self.problems = unseen_problems(self.problems, on_disk, self.holdout_rules, is_own=is_own)

    def tokenize_with(self, tokenization: Tokenization) -> None:
        self.tokenization = tokenization
        self.used_length = min(self.length, tokenization.context)
        self.streams = [
            PackedSource(name, corpus.training, tokenization, self.used_length, self.plan.seed)
            for name, corpus in self.corpora.items()
        ]

    def train_size(self) -> int:
        raise InputError("A mixture has no epochs. Set trainer.max_steps.")

    def train_batch(self, step: int, part: int, num_parts: int) -> Batch:
        size = self.batch_size // num_parts
        weights = [corpus.weight for corpus in self.corpora.values()]
        first = step * self.batch_size + part * size
        places = (place(position, weights, self.plan.seed) for position in range(first, first + size))
        return {
            "input_ids": torch.from_numpy(np.stack([self.streams[at].sequence(index) for at, index in places])).long()
        }

    def held_out_sequences(self, name: str) -> list[list[int]]:
        """Up to `val_sequences`, evenly spaced. A corpus with too little for one gives what it has."""
        tokens = tokens_of(self.corpora[name].validation, self.tokenization)
        count = min(self.val_sequences, max(len(tokens) // self.used_length, len(tokens) > 1))
        return [tokens[number * len(tokens) // count :][: self.used_length].tolist() for number in range(count)]

    def item_sets(self, evaluation: Evaluation) -> dict[str, Any]:
        return self.method_items(evaluation)
