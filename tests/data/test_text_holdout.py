"""No text that is tested has been trained on."""

import random
from pathlib import Path

import pandas as pd
import pytest

from paperrun.common.errors import InputError
from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import result_of
from paperrun.data.splitting.holdout import Holdout
from paperrun.methods.emo.few_shot import FewShotTest
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.targets import instantiate

KINDS = ["text_file", "instructions_file", "labelled_text_file"]
_draws = random.Random(0)
# Of one length, so that a copy which starts elsewhere is never cut into the same passages.
LINES = [" ".join(f"w{_draws.randrange(9999):04}" for _ in range(12)) for _ in range(400)]


def load(kind, *overrides, stage="fit", **holdout):
    data = instantiate(Composer(Catalog()).config(["method=emo", "scale=smoke", f"data={kind}", *overrides]), "data")
    data.holdout_rules = Holdout(**holdout)
    data.load(stage)
    return data


def write(path, numbers, labels="ab"):
    texts = [f"This is item {number}" for number in numbers]
    answers = [labels[at % len(labels)] for at in range(len(texts))]
    Path(path).parent.mkdir(exist_ok=True)
    pd.DataFrame({"text": texts, "prompt": texts, "label": answers, "response": answers}).to_csv(path, index=False)


def lines_of(data, *splits):
    rows = (row for split in splits for row in next(iter(data.records.read(split).values()), []))
    return {line for row in rows for line in row.split("\n")}


@pytest.mark.parametrize("kind", KINDS)
def test_a_test_file_is_not_trained_on_though_the_training_file_has_its_rows(kind):
    write("all.csv", range(50))
    write("held.csv", range(40, 50), labels="ba")
    paths = ("data.path=all.csv", "data.test_path=held.csv")
    assert load(kind, *paths, repeats="unchecked").records.sizes == {"train": 45, "val": 5, "test": 10}
    for _ in ("read", "cached"):
        data = load(kind, *paths)
        assert (len(lines_of(data, "train", "val")), len(lines_of(data, "train", "val", "test"))) == (40, 50)
        assert len(data.holdout_rules.seen) == 40
        assert "left out" in data.holdout_rules.notes[0]


def test_a_test_file_beside_others_is_held_out_however_it_is_spelled():
    write("set/reviews.csv", range(40))
    write("set/test.csv", range(40, 60))
    expected = {"train": 36, "val": 4, "test": 20}
    assert load("text_file", "data.path=set").records.sizes == expected
    assert load("text_file", "data.path=set", "data.test_path=set/../set/test.csv").records.sizes == expected
    assert load("text_file", "data.path=set", repeats="unchecked").records.sizes == {"train": 48, "val": 6, "test": 6}
    Path("set/reviews.csv").rename("set/val.csv")
    with pytest.raises(InputError, match="never trained on"):
        load("text_file", "data.path=set")


def test_many_repeats_are_a_choice():
    write("few.csv", [*range(10)] * 5)
    with pytest.raises(InputError, match=r"data\.identical_rows=independent"):
        load("labelled_text_file", "data.path=few.csv")
    together = load("labelled_text_file", "data.path=few.csv", repeats="together")
    assert not lines_of(together, "train") & lines_of(together, "test")
    apart = load("labelled_text_file", "data.path=few.csv", repeats="independent")
    assert lines_of(apart, "train") & lines_of(apart, "test")


@pytest.mark.parametrize("held_out", [[], ["data.test_path=end.txt"]])
def test_a_copy_of_plain_text_is_found_though_it_is_cut_into_other_passages(held_out):
    Path("book.txt").write_text("\n".join([*LINES, *LINES[3:]]))
    Path("end.txt").write_text("\n".join(LINES[355:]))
    unchecked, data = (load("text_file", "data.path=book.txt", *held_out, repeats=how) for how in ("unchecked", None))
    assert lines_of(unchecked, "train") & lines_of(unchecked, "test")
    assert not lines_of(data, "train", "val") & lines_of(data, "test")
    assert lines_of(data, "test") == lines_of(unchecked, "test")


def test_boilerplate_is_no_copy():
    footer = "Every page of this book ends with the very same line of words."
    Path("book.txt").write_text("\n".join(line + f"\n{footer}" * (at % 5 == 0) for at, line in enumerate(LINES)))
    unchecked, data = (load("text_file", "data.path=book.txt", repeats=how) for how in ("unchecked", None))
    assert data.facts.fingerprint == unchecked.facts.fingerprint


def test_stored_weights_are_tested_on_the_new_part_of_a_longer_text():
    Path("old.txt").write_text("\n".join(LINES[3:203]))
    Path("new.txt").write_text("\n".join(LINES))
    old = load("text_file", "data.path=old.txt")
    new = load(
        "text_file", "data.path=new.txt", stage="test", tests_whole=True, seen_before=lambda: old.holdout_rules.seen
    )
    assert lines_of(new, "test") >= set(LINES[210:])
    assert not lines_of(new, "test") & lines_of(old, "train", "val")


@pytest.mark.parametrize(
    ("method", "kind", "items"),
    [
        ("emo", "instructions_file", "questions"),
        ("emo", "labelled_text_file", "examples"),
        ("fedavg", "labelled_text_file", "examples"),
    ],
)
def test_all_unseen_rows_of_a_new_file_are_scored(paperrun, method, kind, items):
    write("old.csv", range(60))
    write("old-test.csv", range(60, 70))
    write("new.csv", [0, 1, 100, 101, 102], labels="b")
    trained = (f"method={method}", "scale=smoke", f"data={kind}", "data.path=old.csv", "data.test_path=old-test.csv")
    paperrun(*trained, "trainer.max_steps=1", "hydra.run.dir=run")
    said = paperrun("from_run=run", "stage=test", "data.path=new.csv", "hydra.run.dir=new").output
    assert "2 rows are not tested" in said
    assert result_of("new")["provenance"]["evaluation"]["items"][items] == {"used": 3, "available": 3}


@pytest.mark.parametrize("selection", ["fixed", "nearest"])
def test_a_tested_text_is_never_its_own_example(selection):
    write("new.csv", [0, 0, 1, 2, 3])
    data = load("labelled_text_file", "data.path=new.csv", f"data.selection={selection}", tests_whole=True)
    batch = data.records.read("test")
    shown = FewShotTest(data, "tiny-random-gpt2").examples(batch, data.plan.device)
    assert [len(examples) for examples in shown] == [2] * 5
    assert all(
        data.pool["text"][i] != text for text, examples in zip(batch["text"], shown, strict=True) for i in examples
    )
