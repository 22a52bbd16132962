import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperrun.common.errors import InputError
from paperrun.configs.catalog import Catalog
from paperrun.data.base import BatchPlan, ItemSet
from paperrun.data.sourcing.cache import processed
from paperrun.data.text import chat
from paperrun.data.text.tokens import IGNORED, Tokenization
from paperrun.parts.language.language_models import load_tokenizer
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.targets import instantiate
from tests.toy.method import Line

SENTENCES = [f"Sentence number {n} is about a café. It has two parts." for n in range(40)]


def load(*overrides, stage="fit", model="tiny-random-gpt2"):
    data = instantiate(Composer(Catalog()).config(["method=emo", "scale=smoke", *overrides]), "data")
    data.holdout_rules.repeats = "together"
    data.load(stage)
    data.tokenize(Tokenization(load_tokenizer(model), model, 512))
    return data


def from_table(table, *overrides, data="text_file"):
    pd.DataFrame(table).to_csv("own.csv", index=False)
    return load(f"data={data}", "data.path=own.csv", *overrides)


def splits(data):
    return {split: data.records.read(split).get("text", []) for split in ("train", "val", "test")}


@given(batch_size=st.integers(1, 70), seed=st.integers(0, 9))
def test_batches_go_through_whole_epochs(batch_size, seed):
    data = Line(batch_size=batch_size, eval_limit=None, num_workers=0, noise=0, path=None, seed=0)
    data.plan = BatchPlan(seed=seed)
    drawn = [index for step in range(-(-60 // batch_size)) for index in data.train_indices(step).tolist()]
    assert sorted(drawn[:30]) == sorted(drawn[30:60]) == list(range(30))
    assert drawn[:30] != drawn[30:60]


@given(size=st.integers(1, 50), batch_size=st.integers(1, 9), limit=st.none() | st.integers(1, 60))
def test_a_limit_takes_distinct_items_from_all_over(size, batch_size, limit):
    items = ItemSet(size, batch_size, dict, limit)
    taken = [index for number in range(items.num_batches) for index in items.indices(number)]
    assert len(set(taken)) == len(taken) == min(size, limit or size)
    assert size - size / len(taken) - 1 < taken[-1] < size


def test_splits_follow_their_own_seed_and_keep_repeats_together():
    first = splits(from_table({"text": SENTENCES * 2}))
    assert [len(texts) for texts in first.values()] == [64, 8, 8]
    assert sum(len(set(texts)) for texts in first.values()) == 40
    assert splits(from_table({"text": SENTENCES * 2}, "seed=5")) == first
    assert splits(from_table({"text": SENTENCES * 2}, "data.split.seed=5")) != first


def test_splits_by_group_time_or_column():
    days = pd.date_range("2024-01-01", periods=40)[::-1].strftime("%d/%m/%Y")
    table = {"text": SENTENCES, "Author": [n // 4 for n in range(40)], "when": days}
    grouped = splits(from_table(table, "data.split.group_column=author"))
    assert [len({SENTENCES.index(text) // 4 for text in texts}) for texts in grouped.values()] == [8, 1, 1]
    assert splits(from_table(table, "data.split.time_column=when")) == {
        "train": SENTENCES[8:],
        "val": SENTENCES[4:8],
        "test": SENTENCES[:4],
    }
    stated = splits(from_table(table | {"Split": ["Test"] * 10 + ["train"] * 30}))
    assert (stated["test"], len(stated["val"])) == (SENTENCES[:10], 3)
    with pytest.raises(InputError, match=r"line 2, column 'split': 'holdout' is not train"):
        from_table(table | {"split": "holdout"})


def test_splits_from_the_users_own_files():
    Path("set").mkdir()
    for name, texts in {"train": SENTENCES[:30], "dev": SENTENCES[30:33], "test": SENTENCES[33:]}.items():
        pd.DataFrame({"text": texts}).to_csv(f"set/{name}.csv", index=False)
    expected = {"train": SENTENCES[:30], "val": SENTENCES[30:33], "test": SENTENCES[33:]}
    assert splits(load("data=text_file", "data.path=set")) == expected
    assert (
        splits(
            load(
                "data=text_file", "data.path=set/train.csv", "data.val_path=set/dev.csv", "data.test_path=set/test.csv"
            )
        )
        == expected
    )
    Path("set/dev.csv").rename("set/held.csv")
    assert splits(load("data=text_file", "data.path=set", "data.val_path=set/held.csv")) == expected


def test_the_fingerprint_follows_the_content_and_an_edit_is_never_served_stale():
    before = from_table({"text": SENTENCES}).facts.fingerprint
    pd.DataFrame({"TEXT": [*SENTENCES, " "]}).to_json("same.jsonl", orient="records", lines=True)
    assert load("data=text_file", "data.path=same.jsonl").facts.fingerprint == before
    stamp = Path("own.csv").stat()
    Path("own.csv").write_text(Path("own.csv").read_text().replace("number 7 ", "number X "))
    os.utime("own.csv", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    edited = load("data=text_file", "data.path=own.csv")
    assert edited.facts.fingerprint != before
    assert "number X" in str(splits(edited))


def test_concurrent_jobs_make_a_cache_entry_once(tmp_path):
    calls = []

    def make(folder):
        calls.append(folder)
        (folder / "done").write_text("yes")

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: (processed("test", str(tmp_path), make) / "done").read_text(), range(8)))
    assert (found, len(calls)) == (["yes"] * 8, 1)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [(["one", "two"], "2 distinct rows"), (["a", "b", "c"], "train split has 2 tokens"), ([" "], "empty|too small")],
)
def test_too_small(texts, expected):
    with pytest.raises(InputError, match=expected):
        from_table({"text": texts})


def test_blocks_are_the_rows_joined_up_to_a_limit_in_sentences():
    data = from_table({"text": SENTENCES}, "data.max_sentences=5")
    rows = splits(data)["train"]
    expected = f"{rows[0]}\n{rows[1]}\n{rows[2].partition('.')[0]}.\n".encode()
    assert data.facts.sizes["train tokens"] == len(expected)
    first = data.scored_items("train")["blocks"].fetch([0])["input_ids"][0]
    assert data.tokenization.tokenizer.decode(first) == expected[:32].decode()


def test_wrapped_plain_text_is_split_by_passages():
    Path("book.txt").write_text("\n".join(SENTENCES[n % 40].replace("café", str(n)) for n in range(330)))
    data = load("data=text_file", "data.path=book.txt")
    assert data.records.sizes == {"train": 24, "val": 3, "test": 3}
    assert data.task_items()["prompts"].size == 3


@pytest.mark.slow
def test_wikitext_has_the_known_sizes_and_is_marked_as_a_subset(shared):
    data = load("data=wikitext", model="distilbert/distilgpt2")
    assert (data.facts.sizes["train tokens"], data.facts.sizes["val tokens"]) == (217_527, 247_289)
    assert data.task_items()["prompts"].size == 994
    assert data.facts.subset == "Local copy, not the official release: train has 2,119 of 23,767 rows."


@pytest.mark.parametrize(("name", "size", "commonest"), [("trec", 500, ("DESC", 138)), ("sst2", 872, ("1", 444))])
def test_few_shot_sets_are_read_whole(shared, name, size, commonest):
    data = load(f"data={name}", stage="test")
    labels = data.records.read("test")["label"]
    assert (len(labels), labels.count(commonest[0]), data.facts.subset) == (size, commonest[1], None)


def test_a_template_is_filled_once():
    data = from_table({"text": SENTENCES, "label": ["NA", "01"] * 20}, data="labelled_text_file")
    assert data.fill("say {label}", "01") == '"say {label}" It is 01.'
    assert list(data.words) == ["01", "NA"]


@pytest.mark.parametrize(
    "model", ["tiny-random-gpt2", pytest.param("HuggingFaceTB/SmolLM2-135M-Instruct", marks=pytest.mark.slow)]
)
def test_only_answers_have_labels(model):
    tokenizer = load_tokenizer(model)
    turns = [("system", "Be brief."), ("user", "Hi"), ("assistant", "Hello"), ("user", "2+2?"), ("assistant", "Four")]
    messages = [{"role": role, "content": content} for role, content in turns]
    ids, labels = chat.encode(tokenizer, messages)
    assert tokenizer.decode(ids) == chat.render(tokenizer, messages, ask=False)
    end = tokenizer.eos_token
    assert tokenizer.decode([label for label in labels if label != IGNORED]) == f"Hello{end}\nFour{end}\n"


def test_pairs_and_chats_are_the_same_data_and_a_bad_chat_is_named():
    pairs = from_table({"prompt": SENTENCES, "response": "Yes."}, data="instructions_file")
    chats = [
        {"messages": [{"from": "human", "value": text}, {"role": "assistant", "content": "Yes."}]} for text in SENTENCES
    ]
    Path("chats.jsonl").write_text("\n".join(map(json.dumps, chats)))
    assert load("data=instructions_file", "data.path=chats.jsonl").facts.fingerprint == pairs.facts.fingerprint
    chats[6]["messages"].pop()
    Path("chats.jsonl").write_text("\n".join(map(json.dumps, chats)))
    with pytest.raises(InputError, match="line 7, column 'messages'"):
        load("data=instructions_file", "data.path=chats.jsonl")


@pytest.mark.parametrize("space", [" ", ""])
def test_text_without_line_breaks_is_cut_into_whole_sentences(space):
    text = space.join(f"Sentence{space}{n}{space}ends{space}here." for n in range(1200))
    Path("line.txt").write_text(text)
    rows = [row for rows in splits(load("data=text_file", "data.path=line.txt")).values() for row in rows]
    assert len(rows) > 15
    assert space.join(sorted(rows, key=text.index)) == text
    assert all(row.endswith("here.") for row in rows)


def test_a_single_row_can_be_tested():
    Path("own.jsonl").write_text(json.dumps({"text": SENTENCES[0]}))
    with pytest.raises(InputError, match=r"too small.*With stage=test"):
        load("data=text_file", "data.path=own.jsonl")
    assert splits(load("data=text_file", "data.path=own.jsonl", stage="test")) == {
        "train": [],
        "val": [],
        "test": SENTENCES[:1],
    }
