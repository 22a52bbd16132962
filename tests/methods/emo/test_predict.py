import json
import shutil
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from paperrun.conformance.runs import result_of
from paperrun.parts.language.language_models import load_causal_lm, load_tokenizer
from tests.running import ROOT, run_here

GREEDY = ("stage=predict", "method.generation.temperature=0", "method.generation.max_new_tokens=12")


def chat(number, *, answered=True, system=True):
    turns = {"system": "Be brief.", "user": f"Say {number}", "assistant": "ab" * (number % 4 + 1)}
    return [{"role": role, "content": text} for role, text in turns.items()][not system : 2 + answered]


def write(path, chats):
    Path(path).write_text("\n".join(json.dumps({"messages": turns}) for turns in chats))
    return f"data.path={path}"


def answers(run):
    lines = Path(run, "artifacts/continuations.jsonl").read_text().rstrip("\n").split("\n")
    return [json.loads(line)["continuation"] for line in lines]


def generated(run, asked):
    model, tokenizer = (
        kind.from_pretrained(f"{run}/artifacts/model") for kind in (AutoModelForCausalLM, AutoTokenizer)
    )
    if isinstance(asked, str):
        inputs = tokenizer(asked, return_tensors="pt")
    else:
        inputs = tokenizer.apply_chat_template(asked, add_generation_prompt=True, return_tensors="pt", return_dict=True)
    output = model.generate(**inputs, do_sample=False, max_new_tokens=12)
    return tokenizer.decode(output[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """Its model ships a repetition penalty, and has weights large enough for answers to depend on the prompt."""
    folder = tmp_path_factory.mktemp("chats")
    model = load_causal_lm("tiny-random-llama")
    with torch.no_grad():
        for weight in model.parameters():
            weight *= 10 if weight.ndim > 1 else 1
    model.generation_config.repetition_penalty = 1.5
    model.save_pretrained(folder / "base")
    load_tokenizer("tiny-random-llama").save_pretrained(folder / "base")
    data = ("data=instructions_file", write(folder / "chats.jsonl", map(chat, range(60))))
    settings = ("method=emo", "scale=smoke", f"method.model={folder / 'base'}", "method.lr=0.01")
    assert run_here([*settings, *data, f"hydra.run.dir={folder / 'run'}"]) == 0
    return folder / "run"


def test_greedy_answers_to_chats_are_those_of_transformers(paperrun, tuned):
    asked = [chat(7, answered=False), chat(7, answered=False, system=False), [*chat(1), *chat(123456)[1:2]]]
    # The last answer of a labelled chat is written anew.
    paperrun(f"from_run={tuned}", *GREEDY, write("new.jsonl", [*asked, chat(7)]), "hydra.run.dir=new")
    assert answers("new") == [generated(tuned, turns) for turns in [*asked, asked[0]]]
    assert len(set(answers("new"))) == 3


def test_a_prompt_and_a_system_prompt_can_be_typed(paperrun, tuned):
    typed = ("data.prompt=Say 7, please: [x]", "data.system_prompt=Be brief.")
    paperrun(f"from_run={tuned}", *GREEDY, *typed, "hydra.run.dir=new")
    turns = [chat(7)[0], {"role": "user", "content": "Say 7, please: [x]"}]
    assert answers("new") == [generated(tuned, turns)] != [generated(tuned, turns[1:])]
    assert "Add stage=predict" in paperrun(f"from_run={tuned}", typed[0], status=2).output
    assert "the user asks" in paperrun(f"from_run={tuned}", *GREEDY, write("bad.jsonl", [chat(1)[:1]]), status=2).output
    Path("other.csv").write_text("a,b\n1,2\n")
    assert "data.prompt_column" in paperrun(f"from_run={tuned}", *GREEDY, "data.path=other.csv", status=2).output


def test_a_typed_text_is_continued_as_transformers_does_and_shown(paperrun):
    paperrun("method=emo", "scale=smoke", "method.lr=0.05", "hydra.run.dir=run")
    output = paperrun("from_run=run", *GREEDY, "data.prompt=The list", "hydra.run.dir=new").output
    assert answers("new") == [generated("run", "The list")]
    assert f"\n{answers('new')[0]}\n" in output


def test_a_run_of_the_first_release_takes_a_typed_prompt(paperrun):
    shutil.copytree(ROOT / "tests/fixtures/format_1/1f7b769dc192", "old")
    paperrun("from_run=old", "stage=predict", "data.prompt=The list", "hydra.run.dir=new")
    assert len(answers("new")) == 1


@pytest.mark.parametrize("rank", [0, 2])
def test_few_texts_get_no_mauve_and_no_model_for_it_but_the_untuned_models_score(paperrun, rank):
    own = ("method=emo", "scale=smoke", "data=instructions_file", write("chats.jsonl", map(chat, range(60))))
    # To look for this one would stop the run.
    settings = (f"method.lora.rank={rank}", "method.lr=0.05", f"method.featurizer_model={Path.cwd() / 'absent'}")
    output = paperrun(*own, *settings, "hydra.run.dir=run").output
    assert "test/mauve is left out. It needs 50 test texts, and there are 6." in output
    assert "emo beat the untuned model" in output
    paperrun(*own, "stage=test", "hydra.run.dir=untuned")
    untuned = result_of("untuned")["metrics"]["test/perplexity"]
    assert result_of("run")["provenance"]["evaluation"]["trivial"]["value"] == pytest.approx(untuned, rel=1e-6)


def test_enough_texts_get_mauve(paperrun, rendering):
    own = ("data=instructions_file", write("chats.jsonl", map(chat, range(125))), "data.split.test=0.4")
    paperrun("method=emo", "scale=smoke", "stage=test", *own, "data.eval_limit=50", "hydra.run.dir=run")
    assert 0 < result_of("run")["metrics"]["test/mauve"] <= 1
    assert Path("run/figures/samples.png").exists()


def test_references_in_words_also_get_the_mauve_of_references_in_tokens(paperrun):
    chats = [[*chat(number, answered=False), {"role": "assistant", "content": "word " * 9}] for number in range(125)]
    own = ("data=instructions_file", write("chats.jsonl", chats), "data.split.test=0.4", "data.eval_limit=50")
    setting = ("method=emo", "scale=smoke", "stage=test", *own)
    for length in ("tokens", "words"):
        paperrun(*setting, f"method.generation.reference_length={length}", f"hydra.run.dir={length}")
    tokens, words = (result_of(length)["metrics"] for length in ("tokens", "words"))
    assert words["test/mauve_equal_length"] == tokens["test/mauve"] != words["test/mauve"]
    assert "test/mauve_equal_length" not in tokens


def test_a_run_that_once_loaded_a_model_for_mauve_can_be_extended(paperrun):
    paperrun("method=emo", "scale=smoke", "hydra.run.dir=run")
    result = result_of("run")
    result["provenance"]["models"]["a/featuriser"] = 40 * "0"
    Path("run/result.json").write_text(json.dumps(result))
    paperrun("resume=run", "trainer.max_steps=6")
    assert result_of("run")["provenance"]["steps"] == 6
