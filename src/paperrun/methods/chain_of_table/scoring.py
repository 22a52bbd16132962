"""Metrics over the traces. An item that failed, or whose reply holds no answer, is wrong."""

import statistics
from collections import Counter
from collections.abc import Sequence
from typing import Any

from paperrun.methods.chain_of_table.denotation import is_correct
from paperrun.methods.chain_of_table.solving import Question
from paperrun.runner.base import Scores, Trivial

_COUNTS = ("calls", "prompt_tokens", "completion_tokens", "samples", "cut_demonstrations", "cut_rows")


def is_right(question: Question, answer: str | None) -> bool | None:
    """None where there is nothing to match."""
    if not question.answers or question.task == "sentence":
        return None
    predicted = [] if answer is None else [part.strip() for part in answer.split("|")]
    return is_correct(predicted, question.answers, question.canonical)


def sentence_scores(predictions: Sequence[str], references: Sequence[str]) -> Scores:
    """sacreBLEU's corpus BLEU with its defaults, and ROUGE F1 without stemming, all in [0, 1]."""
    from rouge_score.rouge_scorer import RougeScorer
    from rouge_score.tokenizers import DefaultTokenizer
    from sacrebleu import corpus_bleu

    names = {"rouge1": "rouge1", "rouge2": "rouge2", "rouge_l": "rougeL"}
    scorer = RougeScorer(list(names.values()), tokenizer=DefaultTokenizer())
    found = list(map(scorer.score, references, predictions))
    bleu = corpus_bleu(list(predictions), [list(references)]).score / 100
    return Scores({"bleu": bleu}, {ours: [pair[name].fmeasure for pair in found] for ours, name in names.items()})


def scored(questions: Sequence[Question], traces: Sequence[dict[str, Any]]) -> Scores:
    graded = [
        (question, trace["answer"]) for question, trace in zip(questions, traces, strict=True) if question.answers
    ]
    scores = Scores()
    if graded and graded[0][0].task == "sentence":
        scores = sentence_scores(
            [answer or "" for _, answer in graded], [question.answers[0] for question, _ in graded]
        )
    elif graded:
        scores.per_item["accuracy"] = [float(bool(is_right(*pair))) for pair in graded]
        # Among answers that all differ, the commonest would only be the first question's own.
        commonest, count = Counter("|".join(question.answers) for question, _ in graded).most_common(1)[0]
        if count > 1:
            accuracy = statistics.fmean(bool(is_right(question, commonest)) for question, _ in graded)
            scores.trivial = Trivial("the test's commonest answer", "accuracy", accuracy, "max")
    scores.notes["graded"] = len(graded)
    scores.metrics |= {name: statistics.fmean(trace["counts"].get(name, 0) for trace in traces) for name in _COUNTS}
    scores.metrics["failed"] = statistics.fmean(trace["error"] is not None for trace in traces)
    scores.metrics["unanswered"] = statistics.fmean(trace["answer"] is None for trace in traces)
    if decisions := sum(trace["counts"].get("decisions", 0) for trace in traces):
        scores.metrics["valid_operations"] = sum(trace["counts"].get("valid", 0) for trace in traces) / decisions
        for name, key in (("chain_length", "table"), ("refusals", "refusal")):
            scores.metrics[name] = statistics.fmean(sum(bool(step[key]) for step in trace["steps"]) for trace in traces)
    return scores
