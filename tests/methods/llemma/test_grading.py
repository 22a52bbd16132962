import gzip
import json
from pathlib import Path

import pytest

from paperrun.data.tables import ReadOptions
from paperrun.methods.llemma import WindowIndex, are_equivalent, last_boxed, majority
from paperrun.methods.llemma.benchmarks import read_problems
from paperrun.methods.llemma.exemplars import EXEMPLARS
from paperrun.methods.llemma.grading import stated_expression, stated_number
from paperrun.methods.llemma.module import rate_factor
from paperrun.methods.llemma.programs import ProgramLimits, is_close, program_in, run_program


@pytest.fixture
def reference(shared):
    return json.loads((shared / "reference/llemma.json").read_text())


def records(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def test_verdicts_votes_and_rates_match_the_reference(reference):
    assert [
        case for case in reference["equivalence"] if are_equivalent(case["prediction"], case["gold"]) != case["truth"]
    ] == []
    for case in reference["votes"]:
        assert majority([None if "invalid" in sample else sample for sample in case["samples"]]) == list(
            map(tuple, case["votes"])
        )
    for step, rate in reference["lr"]["values"]:
        assert 1e-4 * rate_factor(step, 500, 48000, 0.033) == pytest.approx(rate, rel=1e-9)


@pytest.mark.parametrize(
    ("answer", "gold"), [("357", "3, 5, 7"), ("0", r"\frac12"), ("neve", "even"), ("", ""), ("9" * 9999, "1")]
)
def test_different_answers_stay_different(answer, gold):
    assert not are_equivalent(answer, gold)


def test_extraction_keeps_signs_commas_decimals_and_braces():
    assert stated_number("So 3 - 4. The answer is -$1,234.50.") == "-1234.50"
    assert stated_number("It is 7.") is None
    assert stated_expression(r"Final Answer: The final answer is $\$18$. I hope it is correct.") == r"\$18"
    assert stated_expression("The final answer is $$.") is None
    assert last_boxed(r"\boxed{1} or \boxed{\frac{1}{2} \}} then") == r"\frac{1}{2} \}"
    assert (last_boxed(r"$\boxed 9$"), last_boxed(r"\boxed{1")) == ("9", None)


def test_gold_solutions_are_right_and_model_solutions_get_their_labels(shared):
    for problem in read_problems([shared / "data/math500/test.jsonl.gz"], ReadOptions()):
        stated = stated_expression(f"The final answer is ${last_boxed(problem.solution)}$. I hope it is correct.")
        assert are_equivalent(stated, problem.answer), problem.id
    problems = read_problems([shared / "data/gsm8k/test.jsonl.gz"], ReadOptions())
    assert sum(stated_number(problem.solution) == problem.answer for problem in problems) == 1319
    right = {}
    for row, problem in zip(records(shared / "data/gsm8k/example_model_solutions.jsonl.gz"), problems, strict=False):
        for name, written in row.items():
            if isinstance(written, dict):
                verdict = are_equivalent(stated_number(written["solution"]) or "", problem.answer)
                assert verdict == written["is_correct"], written["solution"]
                right[name] = right.get(name, 0) + verdict
    assert sorted(right.values()) == [71, 113, 118, 170]


@pytest.mark.parametrize(("window", "rows"), [(30, []), (20, [632]), (10, [24, 409, 581, 602, 632, 824, 880, 918])])
def test_gsm8k_overlap(shared, window, rows):
    index = WindowIndex([row["question"] for row in records(shared / "data/gsm8k/test.jsonl.gz")], window)
    assert (
        sorted(set().union(*(index.hits(row["question"]) for row in records(shared / "data/gsm8k/train.jsonl.gz"))))
        == rows
    )


def test_whole_items_must_occur_whole_and_case_counts():
    index = WindowIndex(["a b", "a b c d e f g h i j", "A", ""], "whole")
    assert index.hits("x a\nb c d e f g h i k") == {0}
    assert index.hits("a b c d e f g h i j") == {0, 1}


@pytest.mark.slow
@pytest.mark.parametrize("style", list(EXEMPLARS))
def test_every_exemplar_runs_and_is_right(style):
    for problem in EXEMPLARS[style]:
        assert is_close(run_program(program_in(problem.program), ProgramLimits(seconds=20)), problem.answer), (
            problem.text
        )
        assert (stated_number if style == "word" else last_boxed)(problem.solution) == problem.answer


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    [
        "while True: pass",
        "import time; time.sleep(600)",
        "answer = len(bytearray(10**9))",
        "import os; os.abort()",
        "answer = 'x' * 10**7",
        "while True: print('x' * 1000)",
        "def solution(): pass",
        "answer = input()",
        "answer = (",
    ],
)
def test_a_program_that_goes_wrong_has_no_answer(code):
    assert run_program(code, ProgramLimits(seconds=1, memory_mb=300)) is None


def test_a_program_sees_neither_the_environment_nor_the_working_directory(monkeypatch):
    monkeypatch.setenv("A_SECRET", "1")
    seen = run_program("import os; answer = ('A_SECRET' in os.environ, os.listdir())", ProgramLimits())
    assert seen == "(False, ['program.py'])"
    assert not list(Path().iterdir())
    assert is_close(run_program("answer = 1 / 3", ProgramLimits()), r"\frac13")


@pytest.mark.parametrize("written", ["**18**", "**$18**", r"\(18\)", r"$\boxed{18}$", r"\(\boxed{18}\)", "**18.**"])
def test_a_chat_models_decoration_is_no_part_of_the_answer(written):
    assert stated_number(f"The answer is: {written}.") == "18"
    assert are_equivalent(stated_expression(f"The final answer is {written}"), "18")
