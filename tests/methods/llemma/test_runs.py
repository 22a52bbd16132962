import json
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import torch
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import result_of
from paperrun.data.splitting.holdout import Holdout
from paperrun.data.tables import ReadOptions
from paperrun.data.text.tokens import Tokenization
from paperrun.methods.llemma.corpora import CorpusOptions, Shard, open_corpus
from paperrun.methods.llemma.mixture import PackedSource, place
from paperrun.parts.language.language_models import load_causal_lm, load_tokenizer
from paperrun.runner.config import preflight
from paperrun.runner.config.compose import Composer
from tests.stub_endpoint import completion, prompt_of, serving

BYTES = Tokenization(load_tokenizer("tiny-random-llama"), "bytes", 512)
BASE = ("method=llemma_base", "scale=smoke", "hydra.run.dir=run")


def write(path, *rows):
    Path(path).write_text("\n".join(map(json.dumps, rows)))


@given(st.lists(st.floats(0.01, 10), min_size=1, max_size=5), st.integers(0, 99))
def test_each_source_gets_its_share_and_its_sequences_in_order(weights, seed):
    places = [place(position, weights, seed) for position in range(100)]
    for source, weight in enumerate(weights):
        indices = [index for placed, index in places if placed == source]
        assert indices == list(range(len(indices)))
        assert abs(len(indices) - 100 * weight / sum(weights)) <= len(weights)


def test_token_shares_ignore_document_lengths_and_ranks_split_one_batch():
    write("short.jsonl", *({"text": "a" * 4 + str(number)} for number in range(300)))
    write("long.jsonl", *({"text": "b" * 600 + str(number)} for number in range(30)))
    corpora = "+data.corpora={short:{weight:3,path:short.jsonl},long:{weight:1,path:long.jsonl}}"
    data = preflight.construct(
        Composer(Catalog()).config(["method=llemma", "data=maths_files", "scale=smoke", corpora])
    )[1]
    data.load("fit")
    data.tokenize_with(BYTES)
    rows = torch.cat([data.train_batch(step, 0, 1)["input_ids"] for step in range(50)])
    assert Counter("b" in BYTES.tokenizer.decode(row) for row in rows) == {False: 150, True: 50}
    halves = [data.train_batch(7, rank, 2)["input_ids"] for rank in range(2)]
    assert torch.equal(torch.cat(halves), rows[28:32])
    assert not torch.equal(*halves)
    trained, held_out = (
        set(shard.documents()) for shard in (data.corpora["short"].training[0], data.corpora["short"].validation)
    )
    assert held_out
    assert len(trained) + len(held_out) == len(trained | held_out) == 300


def test_shards_are_read_when_reached_and_an_epoch_has_every_sequence_once():
    read = []

    def shard(letter):
        return Shard(letter, lambda: read.append(letter) or (f"{letter}{number}!" for number in range(5)))

    def source():
        return PackedSource("letters", list(map(shard, "xyz")), BYTES, 4, seed=0)

    stream = source()
    stream.sequence(0)
    assert len(read) == 1
    epochs = [[BYTES.tokenizer.decode(stream.sequence(15 * epoch + at)[:2]) for at in range(15)] for epoch in range(3)]
    assert all(len(set(epoch)) == 15 for epoch in epochs)
    assert epochs[0] != epochs[1] != epochs[2]
    assert source().sequence(37).tolist() == stream.sequence(37).tolist()


def test_a_hub_corpus_fetches_one_shard_at_a_time_at_a_fixed_commit(monkeypatch):
    import huggingface_hub

    names = ["web/train/0.jsonl.zst", "web/train/1.jsonl.zst", "web/validation/0.jsonl.zst", "code/train/0.jsonl.zst"]
    fetched = []
    listing = SimpleNamespace(sha="abc", siblings=[SimpleNamespace(rfilename=name) for name in names])

    def download(repository, name, *, repo_type, revision):
        fetched.append((repository, name, revision))
        Path("shard.jsonl.zst").write_bytes(zstandard.compress(json.dumps({"text": name, "meta": {}}).encode()))
        return "shard.jsonl.zst"

    monkeypatch.setattr(huggingface_hub.HfApi, "dataset_info", lambda *_, **__: listing)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    corpus = open_corpus(CorpusOptions(weight=1, hub="own/pile/web"), {}, ReadOptions(), 0)
    assert (len(corpus.training), fetched) == (2, [])
    assert list(corpus.training[1].documents()) == [names[1]]
    assert fetched == [("own/pile", names[1], "abc")]


@pytest.mark.slow
def test_training_lowers_perplexity_and_exports_the_model_that_was_scored(paperrun):
    options = (
        "method.lr=0.02",
        "trainer.max_steps=60",
        "trainer.val_check_interval=60",
        "method.rope_base=500",
        "method.activation_checkpointing=true",
    )
    paperrun("method=llemma", "scale=smoke", *options, "hydra.run.dir=trained")
    paperrun(*BASE)
    paperrun(*BASE, "method.model=trained/artifacts/model", "hydra.run.dir=exported")
    base, trained, exported = (
        result_of(run)["metrics"]["test/solution_perplexity"] for run in ("run", "trained", "exported")
    )
    assert exported == pytest.approx(trained, rel=1e-5)
    assert trained < base / 4
    assert load_causal_lm("trained/artifacts/model").config.rope_parameters["rope_theta"] == 500


def test_solution_perplexity_is_that_of_the_solution_alone(paperrun):
    write("p.jsonl", {"problem": "1+1?", "solution": r"\boxed{2}"})
    paperrun(*BASE, "data=maths_files", "data.path=p.jsonl")
    question, solution = (BYTES.tokenizer.encode(text) for text in ("Problem:\n1+1?\n\nSolution:", "\n\\boxed{2}"))
    loss = load_causal_lm("tiny-random-llama")(
        torch.tensor([question + solution]), labels=torch.tensor([[-100] * len(question) + solution])
    ).loss
    assert result_of("run")["metrics"]["test/solution_perplexity"] == pytest.approx(loss.exp().item(), rel=1e-5)


def test_answers_and_programs_through_an_endpoint_are_voted_on_and_can_be_scored_again(paperrun):
    write("p.jsonl", {"problem": "half", "answer": r"\frac12", "subject": "=sum"}, {"problem": "seven", "answer": 7})

    def respond(body):
        if "```" in prompt_of(body):
            return completion(
                "\n```\nanswer = sqrt(49)\n```\nThe imports are\n```\nfrom math import sqrt\n```\n\nProblem:\nnext"
            )
        answers = ["3", "0.5", "?$ no", "1/2"] if "n" in body else ["3"]
        return completion(*(f"The final answer is ${answer}$. I hope it is correct." for answer in answers))

    settings = ("data=maths_files", "data.path=p.jsonl", "method.tasks=[perplexity,answers,programs]")
    with serving(respond) as server:
        paperrun(*BASE, *settings, f"method.endpoint.url={server.url}", "method.answers.votes=4")
    assert prompt_of(server.seen[0][2]).count("I hope it is correct.") == 4
    metrics = result_of("run")["metrics"]
    assert [metrics[f"test/{name}"] for name in ("accuracy", "majority_accuracy", "pass_rate", "program_accuracy")] == [
        0,
        0.5,
        0.25,
        0.5,
    ]
    assert pd.read_csv("run/artifacts/answers_by_group.csv")["group"].tolist() == ["'=sum"]
    paperrun(
        *BASE, *settings, "method.model=not/needed", "method.generations_path=run/artifacts", "hydra.run.dir=again"
    )
    assert result_of("again")["metrics"] == metrics


def test_programs_are_not_run_unless_asked_for(paperrun):
    paperrun(*BASE)
    assert not any("program" in name for name in result_of("run")["metrics"])


def loaded(*settings, **holdout):
    data = preflight.construct(Composer(Catalog()).config(["method=llemma", "data=maths_files", *settings]))[1]
    data.holdout_rules = Holdout(**holdout)
    data.load("fit")
    return data


def trained_on(data):
    return {text for corpus in data.corpora.values() for shard in corpus.training for text in shard.documents()}


def test_held_out_documents_are_in_no_corpus_and_no_shard_that_is_trained_on():
    Path("notes").mkdir()
    for name, numbers in {"notes/all": range(200), "notes/test": range(190, 210), "other": range(100, 300)}.items():
        write(f"{name}.jsonl", *({"text": f"note {number}"} for number in numbers))
    Path("notes/test_rings.py").write_text("code")
    corpora = "+data.corpora={a:{weight:1,path:notes},b:{weight:1,path:other.jsonl}}"
    data = loaded(corpora)
    tested = {name: set(corpus.validation.documents()) for name, corpus in data.corpora.items()}
    assert tested["a"] == {f"note {number}" for number in range(190, 210)}
    assert trained_on(data) == {"code", *(f"note {number}" for number in range(300))} - tested["a"] - tested["b"]
    assert trained_on(loaded(corpora, repeats="unchecked")) & tested["a"]


def test_a_tested_problem_is_neither_trained_on_nor_shown_solved(paperrun):
    rows = [{"problem": f"What is {number} + 0?", "solution": rf"\boxed{{{number}}}"} for number in range(110)]
    write("solved.jsonl", *rows[:100])
    write("asked.jsonl", *rows[98:102])
    corpus = "+data.corpora.own={weight:1,path:solved.jsonl,columns:[problem,solution]}"
    data = loaded(corpus, "data.path=asked.jsonl", "data.fewshot_path=solved.jsonl")
    assert (len(data.problems), len(data.exemplars)) == (4, 98)
    assert not any("98 +" in text or "99 +" in text for text in trained_on(data))

    seen = [row for row in rows if any(text.startswith(row["problem"]) for text in trained_on(data))]
    write("new.jsonl", *seen[:2], *rows[104:])
    settings = ("method=llemma", "scale=smoke", "data=maths_files", "method.tasks=[perplexity]")
    paperrun(*settings, corpus, "data.path=asked.jsonl", "hydra.run.dir=run")
    paperrun("from_run=run", "stage=test", "data.path=new.jsonl", "method.tasks=[answers]", "hydra.run.dir=new")
    assert pd.read_csv("new/artifacts/answers.csv")["problem"].tolist() == [row["problem"] for row in rows[104:]]


def test_overlap_needs_no_model_and_finds_gsm8ks_one_repeat(paperrun, shared):
    only_questions = "data.corpora.gsm8k.columns=[question]"
    paperrun(
        *BASE, "data=gsm8k", only_questions, "method.tasks=[overlap]", "method.window=20", "method.model=not/needed"
    )
    assert set(pd.read_csv("run/artifacts/overlap.csv").query("part == 'problem'")["id"]) == {632}
    assert result_of("run")["metrics"]["test/documents"] == 7473


def test_math500_is_too_short_for_most_windows_and_brings_its_exemplars(paperrun, shared):
    only_papers = [f"data.corpora.{name}.weight=0" for name in ("word_problems", "code", "replay")]
    paperrun(*BASE, "data=small_maths", *only_papers, "method.tasks=[perplexity,answers,overlap]")
    result = result_of("run")
    assert (result["metrics"]["test/problems_too_short"], result["metrics"]["test/documents"]) == (293, 178)
    assert "Find the domain" in json.dumps(result["provenance"])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("data=maths_files", "None of method.tasks"),
        ("data=maths_files data.path=p.jsonl", "no corpora"),
        ("+data.corpora.own={weight:99,path:p.jsonl,columns:[problem]}", "fewer than data.length"),
        ("+data.corpora.own={weight:1,path:p.jsonl}", "no column 'text'"),
        ("+data.corpora.own={weight:1}", "give one of"),
        ("data.fewshot_path=p.jsonl", "needs a solution"),
        ("method.model=tiny-random-gpt2 method.rope_base=10", "rotary"),
        ("method.endpoint.url=http://127.0.0.1:1/v1", "llemma_base"),
    ],
)
def test_mistakes_are_named(paperrun, settings, words):
    write("p.jsonl", {"problem": "1+1?"})
    assert words in paperrun("method=llemma", "scale=smoke", *settings.split(), status=2).output
