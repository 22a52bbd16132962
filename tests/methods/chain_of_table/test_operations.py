import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperrun.data.tables import ReadOptions
from paperrun.methods.chain_of_table import Table, benchmarks, is_correct, operations, parsing
from paperrun.methods.chain_of_table.demonstrations import WORKED
from paperrun.methods.chain_of_table.operations import Refused
from paperrun.methods.chain_of_table.scoring import is_right, sentence_scores

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())


def test_serialisation_matches_the_reference():
    assert Table.of(REFERENCE["tables"][0], "league").as_text() == REFERENCE["pipe"]


@pytest.mark.parametrize("case", REFERENCE["operations"])
def test_operations_match_the_reference(case):
    table = Table.of(REFERENCE["tables"][case["table"]])
    run = getattr(operations, case["op"])
    if "samples" in case:
        assert run(table, operations.vote(case["samples"])) == Table.of(case["result"])
        return
    arguments = [case[name] for name in ("column", "descending", "name", "values") if name in case]
    if case["skipped"]:
        with pytest.raises(Refused):
            run(table, *arguments)
    elif case["op"] == "group_by":
        assert run(table, *arguments).groups[1] == tuple(map(tuple, case["counts"]))
    elif case["op"] == "sort_by":
        assert run(table, *arguments).rows == tuple(table.rows[row - 1] for row in case["row_order"])
    else:
        assert run(table, *arguments).column(-1) == case["values"]


@given(st.lists(st.none() | st.integers(-3, 3), min_size=1), st.booleans())
def test_sorting_and_grouping_agree_with_pandas(values, descending):
    cells = ["n/a" if value is None else str(value) for value in values]
    table = Table.of([["row", "value"], *([str(at), cell] for at, cell in enumerate(cells))])
    expected = pd.Series(values, dtype=float).sort_values(ascending=not descending, kind="stable").index
    assert operations.sort_by(table, "value", descending, strict=False).column(0) == list(map(str, expected))
    assert (
        dict(operations.group_by(table, "value", strict=False).groups[1]) == pd.Series(cells).value_counts().to_dict()
    )


def test_cells_are_read_by_their_first_number_and_minimal_guards_sort_dates():
    cells = ["3 - 1", "12 (2004)", "−4", "1,234.5 m", "f-16", ".5", "1,2", "none"]
    assert list(map(operations.first_number, cells)) == [3, 12, -4, 1234.5, 16, 0.5, 1, None]
    table = Table.of([["day"], ["March 3, 2001"], ["unknown"], ["14 June 1999"], ["2000-12-01"]])
    ordered = operations.sort_by(table, "day", False, "date", strict=False)
    assert ordered.column(0) == ["14 June 1999", "2000-12-01", "March 3, 2001", "unknown"]


def test_parsers_take_awkward_names_and_chatty_replies():
    header = Table.of([["Club", "Goals, away (total)", "date", "club", ""]]).header
    assert header == ("Club", "Goals, away (total)", "date", "club (2)", "column 5")
    said = "Sure! **Call:** `f_select_column([goals, away (total), club (2)])`"
    assert parsing.columns(said, "select_column", header) == ["Goals, away (total)", "club (2)"]
    assert parsing.sorting("sort_by(date, descending, date)", header) == ("date", True, "date")
    assert parsing.sorting("sort_by(date, ascending)", header) == ("date", False, "number")
    assert parsing.rows("select_row([row 0, row 2, 4-999999999])", 5) == {2, 4, 5}
    assert parsing.planned("add_column(x) -> Sort by(y) -> done", ["done", "sort_by"]) == "sort_by"
    assert parsing.final_answer("Rows 1 and 2.\n**Answer:** a, b | c\nMore") == "a, b | c"
    assert list(map(parsing.verdict, ["Yes.", '"false"', "Nothing", ""])) == ["yes", "no", None, None]


def test_the_demonstrations_pass_the_guards_and_show_their_answers():
    for example in WORKED:
        table = example.final_table
        shown = [str(count) for _, count in table.groups[1][:1]] if table.groups else sum(table.rows, ())
        assert set(example.answer.split(" | ")) <= set(shown)


def test_scores_match_the_official_evaluators(shared):
    reference = json.loads((shared / "reference/chain_of_table.json").read_text())
    for case in reference["denotation"]:
        assert is_correct(case["prediction"], case["targetValue"], case["targetCanon"]) == case["correct"], case
    expected = reference["fetaqa"]
    scores = sentence_scores(expected["predictions"], expected["references"])
    assert 100 * scores.metrics["bleu"] == pytest.approx(expected["bleu"])
    assert [sum(each) / 25 for each in scores.per_item.values()] == pytest.approx(
        [expected[f"rouge{n}"] for n in "12L"]
    )


def test_the_benchmarks_are_read_whole(shared):
    questions = benchmarks.wikitq(shared / "data/wikitq/WikiTableQuestions-subset.zip", ReadOptions())
    assert sum(is_right(question, " | ".join(question.answers)) for question in questions) == len(questions) == 400
    assert all(is_correct(question.canonical, question.answers, question.canonical) for question in questions)
    assert sum(not is_correct(question.canonical, question.answers) for question in questions) == 25
    assert sum('"' in question.table.as_text() for question in questions) > 20
    # A table of escape sequences is the only one with a backslash before a quotation mark.
    assert len({question.table for question in questions if '\\"' in question.table.as_text()}) == 1
    for read, name in (
        (benchmarks.tabfact, "test.jsonl.gz"),
        (benchmarks.tabfact_official, "Table-Fact-Checking-subset.zip"),
    ):
        statements = read(shared / "data/tabfact" / name, ReadOptions())
        assert (len(statements), sum(statement.answers == ("yes",) for statement in statements)) == (507, 252)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("**Cedar**.", "Cedar."),
        ("The answer is **Cedar** | *Elm*", "Cedar | Elm"),
        ("**Answer: `Cedar`**", "Cedar"),
        ("**The answer is:** __Cedar__", "Cedar"),
        ("M*A*S*H", "M*A*S*H"),
        ("2 * 3 * 4 | snake_case_name", "2 * 3 * 4 | snake_case_name"),
    ],
)
def test_emphasis_is_no_part_of_an_answer(reply, answer):
    assert parsing.final_answer(reply) == answer
