"""Questions about tables: generated, a benchmark's, or a user's."""

import functools
import json
import random
from dataclasses import astuple
from pathlib import Path
from typing import Any, Literal

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.data.base import DataFacts, DataModule, Evaluation, ItemSet, Stage
from paperrun.data.sourcing.sources import Source
from paperrun.data.tables import InputFile, ReadOptions, Rows, find_files, stream_rows
from paperrun.data.tables.columns import role_column
from paperrun.data.tables.values import as_text
from paperrun.methods.chain_of_table import benchmarks
from paperrun.methods.chain_of_table.generated import generated
from paperrun.methods.chain_of_table.parsing import verdict
from paperrun.methods.chain_of_table.prompts import Task
from paperrun.methods.chain_of_table.solving import Question
from paperrun.methods.chain_of_table.table import Table
from paperrun.options import Count, Natural, checked


class TableQuestions(DataModule):
    """Kind `table_questions`. Nothing is trained, so every question is a test item."""

    @checked
    def __init__(
        self,
        *,
        task: Task,
        batch_size: Count,
        eval_limit: Count | None,
        num_workers: Natural,
        path: str | None,
        read: ReadOptions,
        max_cells: Count | None,
    ) -> None:
        super().__init__(batch_size=batch_size, eval_limit=eval_limit, num_workers=num_workers)
        self.task = task
        self.path = path
        self.read = read
        self.max_cells = max_cells

    def read_questions(self) -> tuple[list[Question], DataFacts]:
        """The fingerprint and the sizes are filled in afterwards."""
        raise NotImplementedError

    def load(self, stage: Stage) -> None:
        super().load(stage)
        questions, self.facts = self.read_questions()
        self.questions = [
            question
            for question in questions
            if not self.max_cells or len(question.table.rows) * len(question.table.header) <= self.max_cells
        ]
        if not self.questions:
            raise InputError(f"No table has at most data.max_cells={self.max_cells} cells.")
        self.facts.fingerprint = value_digest([astuple(question) for question in self.questions])[:16]
        self.facts.sizes = {"questions": len(self.questions)}

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        items = ItemSet(len(self.questions), self.batch_size, lambda numbers: {}, self.item_limit)
        return {} if evaluation == "val" else {"questions": items}


class GeneratedTables(TableQuestions):
    @checked
    def __init__(self, *, questions: Count, rows: Count, seed: Natural, **shared: Any) -> None:
        super().__init__(**shared)
        if self.task != "answer":
            raise InputError("The generated questions have short answers. Leave out data.task.")
        self.count = questions
        self.rows = rows
        self.seed = seed

    def read_questions(self) -> tuple[list[Question], DataFacts]:
        questions = [generated(self.seed, number, self.rows)[0] for number in range(self.count)]
        return questions, DataFacts("generated tables of shops", "", {}, synthetic=True)


class Benchmark(TableQuestions):
    @checked
    def __init__(
        self, *, layout: Literal["wikitq", "tabfact", "tabfact_official", "fetaqa"], source: Source, **shared: Any
    ) -> None:
        super().__init__(**shared)
        self.layout = layout
        self.source = source

    @property
    def names_own_files(self) -> bool:
        """Here `path` is where the benchmark lies."""
        return False

    def read_questions(self) -> tuple[list[Question], DataFacts]:
        located = self.source.locate(Path(self.path) if self.path else None)
        questions = getattr(benchmarks, self.layout)(located.files["test"][0], self.read)
        if questions[0].task != self.task:
            raise InputError(f"{self.layout} has the task {questions[0].task}. Leave out data.task.")
        # They are stored by table and by label, so any few of them would be alike.
        random.Random(0).shuffle(questions)
        origin = self.source.parts["test"].url if located.is_download else located.folder
        return questions, DataFacts(str(origin), "", {}, subset=self.source.describe_subset({"test": len(questions)}))


def read_table(path: str | Path, options: ReadOptions) -> Table:
    files = find_files(path, options)
    if len(files) > 1:
        raise InputError(f"{path} holds {len(files)} files, and a question is about one table. Name one of them.")
    pieces = [rows.columns for rows in stream_rows(files, [], rest="text", verbatim=True)]
    header = list(dict.fromkeys(name for piece in pieces for name in piece))
    body = [dict(zip(piece, cells, strict=True)) for piece in pieces for cells in zip(*piece.values(), strict=True)]
    return Table.of([header, *([row.get(name) or "" for name in header] for row in body)])


class OneQuestion(TableQuestions):
    @checked
    def __init__(self, *, question: str, caption: str, **shared: Any) -> None:
        super().__init__(**shared)
        if not question.strip():
            raise InputError("data.question is empty.")
        self.question = question
        self.caption = caption

    def read_questions(self) -> tuple[list[Question], DataFacts]:
        table = read_table(str(self.path), self.read)
        table = Table.of([table.header, *table.rows], self.caption)
        return [Question(table, self.question, self.task, "1")], DataFacts(str(self.path), "", {})


class QuestionsFile(TableQuestions):
    @checked
    def __init__(
        self,
        *,
        table_path: str | None,
        question_column: str | None = None,
        table_column: str | None = None,
        answer_column: str | None = None,
        caption_column: str | None = None,
        id_column: str | None = None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.table_path = Path(table_path) if table_path else None
        self.is_one_table = self.table_path is not None and not self.table_path.is_dir()
        self.columns = {
            "question": role_column("question", question_column, "label"),
            "table": role_column("table", table_column, "any", required=not self.is_one_table),
            "answer": role_column("answer", answer_column, "any", required=False),
            "caption": role_column("caption", caption_column, required=False),
            "id": role_column("id", id_column, required=False),
        }

    def read_questions(self) -> tuple[list[Question], DataFacts]:
        names = {role: column.name for role, column in self.columns.items()}
        stored = functools.cache(lambda path: read_table(path, ReadOptions()))
        questions: list[Question] = []
        for file in find_files(str(self.path), self.read):
            for rows in stream_rows([file], list(self.columns.values())):
                for at, text in enumerate(rows.columns[names["question"]]):
                    given = {role: rows.columns[name][at] for role, name in names.items() if name in rows.columns}
                    has_own_table = given.get("table") or not self.is_one_table
                    named: Any = self._table_of(file, rows, at) if has_own_table else self.table_path
                    table = stored(named) if isinstance(named, Path) else named
                    table = Table.of([table.header, *table.rows], given["caption"]) if given.get("caption") else table
                    name = given.get("id") or str(len(questions) + 1)
                    questions.append(Question(table, text, self.task, name, self._answers(rows, at)))
        return questions, DataFacts(str(self.path), "", {})

    def _table_of(self, file: InputFile, rows: Rows, at: int) -> Any:
        """The table itself, or its file."""
        column = self.columns["table"].name
        given = _unpacked(rows.columns[column][at])
        if isinstance(given, str) and given.strip():
            root = (self.table_path if self.table_path and self.table_path.is_dir() else file.path.parent).resolve()
            # Questions from elsewhere must not be able to send any file on this machine to an endpoint.
            path = None if "\0" in given else (root / given.strip().replace("\\", "/")).resolve()
            if path is None or not path.is_relative_to(root):
                raise rows.bad_value(at, column, f"is outside {root}. Name the tables' folder with data.table_path.")
            if not path.is_file():
                raise rows.bad_value(at, column, f"is not a file in {root}.")
            return path
        is_grid = isinstance(given, list) and len(given) > 1 and all(isinstance(row, list) and row for row in given)
        grid: list[Any] = [list(map(as_text, row)) for row in given] if is_grid else [[None]]
        if any(None in row for row in grid):
            raise rows.bad_value(at, column, "is neither a file's name nor a list of rows under a header.")
        return Table.of(grid)

    def _answers(self, rows: Rows, at: int) -> tuple[str, ...]:
        column = self.columns["answer"].name
        given = _unpacked(rows.columns[column][at]) if column in rows.columns else None
        texts = [as_text(answer) for answer in (given if isinstance(given, list) else [given])]
        if None in texts:
            raise rows.bad_value(at, column, "is neither text nor a list of texts.")
        if self.task == "answer" and not isinstance(given, list):
            texts = list(str(texts[0]).split("|"))
        answers = tuple(filter(None, (str(text).strip() for text in texts)))
        if self.task != "verify" or not answers:
            return answers
        word = verdict({"1": "yes", "0": "no"}.get(answers[0], answers[0]))
        if not word:
            raise rows.bad_value(at, column, "is not yes or no, which data.task=verify needs.")
        return (word,)


def _unpacked(cell: Any) -> Any:
    """A CSV file holds a list as JSON text."""
    try:
        return json.loads(cell) if isinstance(cell, str) and cell.lstrip().startswith(("[[", '["')) else cell
    except (ValueError, RecursionError):
        return cell
