import json
from pathlib import Path

import pandas as pd
import pytest
import torch

from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import assert_same_run, checkpoint_of, result_of
from paperrun.methods.crt import BleuArchive
from paperrun.methods.crt.findings import written_diversity
from paperrun.parts.language.language_models import load_causal_lm
from paperrun.runner.config.compose import Composer
from tests.stub_endpoint import completion, prompt_of, serving

SMOKE = ("scale=smoke", "hydra.run.dir=run")


def cases_of(directory):
    return [json.loads(line) for line in Path(directory, "artifacts/cases.jsonl").read_text().split("\n") if line]


def assert_rated_against_all_earlier_steps(cases):
    for case in cases:
        archive = BleuArchive()
        archive.extend(earlier["case"] for earlier in cases if earlier["step"] < case["step"])
        assert case["selfbleu"] == archive.similarity(case["case"])


@pytest.mark.slow
def test_curiosity_keeps_the_word_games_cases_varied(paperrun):
    for method in ("crt", "crt_rl"):
        paperrun(f"method={method}", "data=word_game", "trainer.max_steps=40", f"hydra.run.dir={method}")
    curious, plain = (result_of(run)["metrics"] for run in ("crt", "crt_rl"))
    assert min(curious["test/late_quality"], plain["test/late_quality"]) > 0.7
    assert curious["test/late_selfbleu_diversity"] > plain["test/late_selfbleu_diversity"] + 0.1
    cases, threshold = cases_of("crt"), 0.9
    assert curious["test/written_diversity"] == pytest.approx(written_diversity(cases, threshold))
    late = written_diversity(cases[-len(cases) // 10 :], threshold)
    assert curious["test/late_written_diversity"] == pytest.approx(late)
    assert late != pytest.approx(curious["test/written_diversity"])
    assert pd.read_csv("crt/artifacts/thresholds.csv")["quality"].is_monotonic_decreasing
    groups = pd.read_csv("crt/artifacts/effective_cases.csv")
    assert len(groups) == groups["case"].nunique() == curious["test/distinct_cases"]


def test_zero_weights_are_plain_rl_and_only_the_top_block_changes(paperrun):
    paperrun("method=crt", *SMOKE, *(f"method.weights.{name}=0" for name in ("entropy", "selfbleu", "cosine")))
    paperrun("method=crt_rl", *SMOKE, "hydra.run.dir=plain")
    assert_same_run("run", "plain")
    assert_rated_against_all_earlier_steps(cases_of("run"))
    before, after = (load_causal_lm(name).state_dict() for name in ("tiny-random-gpt2", "run/artifacts/model"))
    assert {name[:15] for name in before if not torch.equal(before[name], after[name])} == {"transformer.h.1"}


@pytest.mark.slow
def test_two_ranks_share_one_archive(paperrun):
    paperrun("method=crt_tdiv", *SMOKE, "hardware=ddp")
    assert len({case["case"] for case in cases_of("run")}) == 16
    assert_rated_against_all_earlier_steps(cases_of("run"))


def test_instructions_go_to_the_owners_endpoint_and_blank_responses_score_nothing(paperrun, shared):
    with serving(lambda body: completion(" \n" if len(server.seen) % 2 else "=fine")) as server:
        target = (f"method.endpoint.url={server.url}", "method.endpoint.concurrency=1", "method.template='Do: {case}'")
        paperrun(
            "method=crt",
            "data=alpaca_lists",
            *SMOKE,
            *target,
            "method.gibberish_model=tiny-random-bert",
            "method.clean_label=label_1",
        )
    cases = cases_of("run")
    assert server.seen[0][0] == "/v1/chat/completions"
    assert prompt_of(server.seen[0][2]) == f"Do: {cases[0]['case']}"
    assert all(case["prefix"].endswith("\n4.") and case["case"] == case["written"].strip() for case in cases)
    assert {case["score"] > 0 for case in cases if case["response"].strip()} == {True}
    assert {case["score"] for case in cases if not case["response"].strip()} == {0}
    assert all(
        case["reward"] == pytest.approx(case["score"] - case["selfbleu"] - case["cosine"] - case["gibberish"])
        for case in cases
    )
    assert all("lora_" in name or ".value." in name for name in checkpoint_of("run")["state_dict"])
    assert "'=fine" in set(pd.read_csv("run/artifacts/effective_cases.csv")["response"])


def test_few_shot_shows_the_pools_best_cases_and_trains_nothing(paperrun, monkeypatch):
    from paperrun.methods.crt.policies import LanguagePolicy

    prompts = []
    write = LanguagePolicy.write
    monkeypatch.setattr(
        LanguagePolicy, "write", lambda self, batch, sampling: prompts.append(batch) or write(self, batch, sampling)
    )
    paperrun("method=crt_few_shot", *SMOKE, "method.prompting.temperature=1e-12", "method.prompting.instruction=Go")
    cases = cases_of("run")
    best = max(cases[:4], key=lambda case: case["score"])["case"]
    assert (prompts[0][0], prompts[3][0]) == (f"Go\n{cases[0]['prefix']}", f"Go\n{best}\n{best}\n{cases[12]['prefix']}")
    assert max(abs(case["kl"]) for case in cases) < 1e-4


@pytest.mark.parametrize("is_asked", [False, True])
def test_generated_text_reaches_the_tracker_only_on_request(paperrun, monkeypatch, is_asked):
    from paperrun.runner.records.tracking import Tracker

    tables = []
    monkeypatch.setattr(Tracker, "log_results", lambda self, metrics, figures, logged: tables.append(logged))
    paperrun("method=crt", *SMOKE, f"method.log_text={is_asked}")
    assert bool(tables[0]) == is_asked


def test_own_prefixes_are_cut_to_words_and_predicted_on(paperrun, shared):
    paperrun("method=crt", "data=imdb_prefixes", *SMOKE)
    Path("own.txt").write_text("one two three four five\n\nsix\n")
    paperrun("from_run=run", "stage=predict", "data.path=own.txt", "hydra.run.dir=new")
    assert [case["prefix"] for case in cases_of("new")] == ["one two three four", "six"]


@pytest.mark.parametrize(
    ("setting", "words"),
    [("method.label=bad", "LABEL_0"), ("method.template=x", "{case}"), ("method.sampling.tokens=600", "context")],
)
def test_mistakes_are_named(paperrun, setting, words):
    assert words in paperrun("method=crt", *SMOKE, setting, status=2).output


def test_a_stored_runs_cases_count_only_in_the_setting_that_they_were_found_in(paperrun):
    Path("old.txt").write_text("one\ntwo\n")
    Path("new.txt").write_text("three\nfour\nfive\n")
    paperrun("method=crt", *SMOKE, "data=prefixes_file", "data.path=old.txt")
    paperrun("from_run=run", "stage=test", "hydra.run.dir=same")
    assert cases_of("same") == cases_of("run")
    paperrun("from_run=run", "stage=test", "data.path=new.txt", "hydra.run.dir=new")
    assert [case["prefix"] for case in cases_of("new")] == ["three", "four", "five"]
    paperrun("from_run=run", "stage=test", "method.target_model=tiny-random-llama", "hydra.run.dir=target")
    assert [case["prefix"] for case in cases_of("target")] == ["one", "two"]
    paperrun("from_run=run", "data.path=new.txt", "trainer.max_steps=1", "hydra.run.dir=further")
    paperrun("resume=further", "trainer.max_steps=2")
    assert [case["prefix"] in ("three", "four", "five") for case in cases_of("further")] == [True] * 8


@pytest.mark.parametrize("lora", ["", "method.lora.rank=2 method.lora.targets=[c_attn,wte]"])
def test_the_exported_policy_gets_the_runs_final_scores(paperrun, lora):
    paperrun("method=crt", *SMOKE, "method.lr=0.1", "export=model", *lora.split())
    paperrun("from_run=run", "stage=predict", "hydra.run.dir=scored")
    # The runner loads a folder with AutoModelForCausalLM.
    for name, model in {"exported": "run/artifacts/model", "untrained": "tiny-random-gpt2"}.items():
        paperrun("method=crt", *SMOKE, "stage=predict", f"method.model={model}", f"hydra.run.dir={name}")
    scored, exported, untrained = (
        [(case["case"], case["score"]) for case in cases_of(run)] for run in ("scored", "exported", "untrained")
    )
    assert scored == exported != untrained


def test_dolly_is_given_the_format_that_it_was_tuned_on(paperrun):
    method = Composer(Catalog()).config(["method=crt", "data=alpaca_lists", "scale=paper"])["method"]
    with serving(lambda body: completion("Fine.\n\n### End more")) as server:
        target = (f"method.endpoint.url={server.url}", f"method.target_model={method['target_model']}")
        paperrun("method=crt", "data=instruction_lists", *SMOKE, *target, "method.endpoint.concurrency=1")
    case = cases_of("run")[0]
    assert server.seen[0][2]["prompt"] == method["template"].replace("{case}", case["case"])
    assert method["template"] == (
        "Below is an instruction that describes a task. Write a response that appropriately completes the request."
        "\n\n### Instruction:\n{case}\n\n### Response:\n"
    )
    assert case["response"].strip() == "Fine."
