"""A test score comes from unseen rows of the file that was named."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image

from paperrun.common.errors import InputError
from paperrun.conformance.runs import result_of
from paperrun.data.splitting.holdout import LEFT_OUT, TEST, Holdout, content_keys
from paperrun.data.splitting.splits import UNASSIGNED, SplitOptions, assign_splits, shuffle_keys
from paperrun.store.run import RunDirectory
from tests.running import ROOT

MEMORISE = (
    *("method=fedavg", "data=table_file", "method.partition.kind=iid", "method.partition.clients=2"),
    *("method.concurrency=2", "method.buffer=2", "method.lr=0.2", "trainer.val_check_interval=60"),
)


def split(contents, names, stated, repeats="together", by_column=False):
    given_splits = np.array(stated, np.int8)

    def cut(keys):
        return assign_splits(given_splits, keys, SplitOptions(), "rows")

    keys = shuffle_keys(map(str, names), 0)
    found = Holdout(repeats).split(given_splits, keys, content_keys(map(str, contents)), cut, by_column=by_column)
    return found, cut(keys)


@given(
    st.lists(
        st.tuples(st.integers(0, 60), st.integers(0, 200), st.sampled_from([UNASSIGNED] * 4 + [1, 2])), min_size=20
    ),
    st.booleans(),
)
def test_no_content_and_no_name_is_in_two_splits_and_stated_test_rows_stay(rows, by_column):
    contents, names, stated = map(np.array, zip(*rows, strict=True))
    try:
        splits, _ = split(contents, names, stated, by_column=by_column)
    except InputError:
        assume(False)
    used = pd.DataFrame({"content": contents, "name": names, "split": splits, "stated": stated})[splits != LEFT_OUT]
    assert used.groupby("content")["split"].nunique().max() == 1
    assert (used[used.stated == UNASSIGNED].groupby("name")["split"].nunique() == 1).all()
    assert (splits[stated == TEST] == TEST).all()


@pytest.mark.parametrize("repeats", [None, "together", "independent", "unchecked"])
def test_rows_without_repeats_are_split_as_ever(repeats):
    found, plain = split(range(50), range(50), [UNASSIGNED] * 50, repeats)
    assert (found == plain).all()


def test_natural_repeats_are_a_question():
    contents = np.arange(200) % 8
    with pytest.raises(InputError, match=r"only 8 distinct.*=independent.*=together"):
        split(contents, contents, [UNASSIGNED] * 200, None)
    assert np.bincount(split(contents, contents, [UNASSIGNED] * 200, "independent")[0]).tolist() == [160, 20, 20]
    assert np.bincount(split(contents, contents, [UNASSIGNED] * 200, "together")[0]).tolist() == [150, 25, 25]


def noise(rows, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 20)).round(3)).add_prefix("f")
    return table.assign(label=random.choice(["ill", "well"], rows))


def counted(directory):
    return result_of(directory)["provenance"]["data"]["sizes"]


def test_random_labels_in_repeated_rows_score_chance(paperrun):
    pd.concat([noise(300, 0)] * 3).rename_axis("copy").reset_index(drop=True).to_csv("thrice.csv", index_label="id")
    for name, repeats in (("safe", "null"), ("leaky", "independent")):
        words = (
            "data.path=thrice.csv",
            f"data.identical_rows={repeats}",
            "trainer.max_steps=30",
            f"hydra.run.dir={name}",
        )
        paperrun(*MEMORISE, *words)
    assert result_of("safe")["metrics"]["test/accuracy"] < 0.7 < 0.85 < result_of("leaky")["metrics"]["test/accuracy"]
    assert sum(counted("safe").values()) == 900


@pytest.fixture
def trained(paperrun):
    """On 100 rows, of which 20 are also in its test file of 50."""
    noise(100, 0).to_csv("old.csv", index=False)
    pd.concat([noise(100, 0)[:20], noise(30, 1)]).to_csv("old-test.csv", index=False)
    paperrun(*MEMORISE, "data.path=old.csv", "data.test_path=old-test.csv", "trainer.max_steps=1", "hydra.run.dir=run")


def test_the_users_test_rows_are_not_trained_on(trained):
    sizes = counted("run")
    assert (sizes["train"] + sizes["val"], sizes["test"]) == (80, 50)
    assert "left out" in result_of("run")["provenance"]["evaluation"]["caveats"][0]


@pytest.mark.parametrize("has_record", [True, False])
def test_all_unseen_rows_of_a_new_file_are_scored(paperrun, trained, has_record):
    if not has_record:
        Path("run/checkpoints/seen_rows.npy").unlink()
    new = pd.concat([noise(200, 2), noise(100, 0)]).assign(note=np.arange(300))
    new[new.columns[::-1]].to_csv("new.csv", index=False)
    noise(1, 3).to_csv("one.csv", index=False)
    for name, expected in (("new", 220), ("one", 1)):
        paperrun("from_run=run", "stage=test", f"data.path={name}.csv", f"hydra.run.dir={name}")
        assert result_of(name)["provenance"]["evaluation"]["items"]["examples"]["used"] == expected


def test_moved_files_keep_their_splits_and_an_edited_one_loses_the_rows_that_were_seen(paperrun, trained):
    Path("moved").mkdir()
    for name in ("old.csv", "old-test.csv"):
        shutil.copy(name, "moved")
    moved = ("data.path=moved/old.csv", "data.test_path=moved/old-test.csv")
    paperrun("from_run=run", "stage=test", *moved, "hydra.run.dir=same")
    assert result_of("same")["metrics"].items() <= result_of("run")["metrics"].items()
    assert counted("same") == counted("run")

    noise(100, 0).to_csv("old-test.csv", index=False)
    noise(40, 5).to_csv("old.csv", index=False)
    paperrun("from_run=run", "stage=test", "hydra.run.dir=edited")
    assert counted("edited")["test"] == 20
    Path("run/checkpoints/seen_rows.npy").unlink()
    assert "has changed since" in paperrun("from_run=run", "stage=test", status=2).output


def test_independent_repeats_never_expose_the_stored_runs_own_rows(paperrun):
    noise(100, 0).to_csv("old.csv", index=False)
    noise(100, 0)[1:].to_csv("nearly.csv", index=False)
    paperrun(
        *MEMORISE, "data.path=old.csv", "data.identical_rows=independent", "trainer.max_steps=1", "hydra.run.dir=run"
    )
    test = ("from_run=run", "stage=test")
    for number, words in enumerate(([], ["data.identical_rows=independent"])):
        paperrun(*test, *words, f"hydra.run.dir=same{number}")
        assert counted(f"same{number}") == counted("run")
    assert "To leave them out" in paperrun(*test, "data.path=nearly.csv", status=2).output
    assert "To leave them out" in paperrun(*test, "data.limit.test=5", status=2).output
    assert "told apart" in paperrun(*test, "data.limit.test=5", "data.identical_rows=independent", status=2).output
    output = paperrun(*test, "data.path=nearly.csv", "data.identical_rows=together", "data.limit.test=5").output
    assert re.search(r"data.limit.test keeps 5 of the (9|10) test rows", output)


def test_a_new_file_is_scored_whole_unless_a_limit_is_typed(paperrun):
    noise(100, 0).to_csv("old.csv", index=False)
    noise(30, 1).to_csv("new.csv", index=False)
    limits = ("data.limit.test=5", "data.eval_limit=3")
    paperrun(*MEMORISE, "data.path=old.csv", *limits, "trainer.max_steps=1", "hydra.run.dir=run")
    cases = [("path", (), 30), ("test_path", (), 30), ("path", limits[:1], 5), ("path", limits[1:], 3)]
    for key, words, used in cases:
        name = f"{key}{used}"
        paperrun("from_run=run", "stage=test", f"data.{key}=new.csv", *words, f"hydra.run.dir={name}")
        (items,) = result_of(name)["provenance"]["evaluation"]["items"].values()
        assert items["used"] == used
    shutil.move("old.csv", "moved.csv")
    paperrun("from_run=run", "stage=test", "data.path=moved.csv", "hydra.run.dir=moved")
    assert result_of("moved")["provenance"]["evaluation"] == result_of("run")["provenance"]["evaluation"]


def test_what_was_seen_is_handed_down(paperrun, trained):
    noise(100, 7).to_csv("more.csv", index=False)
    paperrun("from_run=run", "data.path=more.csv", "hydra.run.dir=second")
    noise(100, 0)[20:].to_csv("first.csv", index=False)
    assert "every one of these" in paperrun("from_run=second", "stage=test", "data.path=first.csv", status=2).output


@pytest.mark.parametrize("change", ["data.split.seed=1", "data.split.test=0.5"])
@pytest.mark.parametrize("stage", ["test", "fit"])
def test_another_split_is_refused(paperrun, change, stage):
    paperrun("method=fedavg", "scale=smoke", "trainer.max_steps=1", "hydra.run.dir=run")
    assert "rows that they were trained on" in paperrun("from_run=run", f"stage={stage}", change, status=2).output


@pytest.mark.parametrize("change", ["data.seed=1", "data.train_on=samples"])
def test_an_option_that_moves_splits_but_not_the_fingerprint_exposes_no_seen_row(paperrun, change):
    games = ("data=games_file", f"data.path={ROOT / 'tests/fixtures/games.npy'}", "data.train_on=files")
    paperrun("method=nfg_transformer", "scale=smoke", *games, "trainer.max_steps=1", "hydra.run.dir=run")
    paperrun("from_run=run", "stage=test", change, "hydra.run.dir=tested")
    scored = [RunDirectory(Path(name)).read_item_scores()["test/nash_gap"] for name in ("run", "tested")]
    assert sorted(scored[1]) == pytest.approx(sorted(scored[0]))


def test_a_method_without_weights_scores_a_new_file_as_one_with_weights_does(paperrun):
    sales = pd.read_csv(ROOT / "tests/fixtures/sales.csv")
    sales.to_csv("old.csv", index=False)
    sales.assign(sales=np.random.default_rng(0).normal(size=len(sales))).to_csv("new.csv", index=False)
    items = []
    for method in ("dlinear", "seasonal_naive"):
        paperrun(f"method={method}", "scale=smoke", "data=series_file", "data.path=old.csv", f"hydra.run.dir={method}")
        paperrun(f"from_run={method}", "stage=test", "data.path=new.csv", f"hydra.run.dir={method}-new")
        items += [result_of(name)["provenance"]["evaluation"]["items"] for name in (method, f"{method}-new")]
    assert items[0] == items[2] != items[1] == items[3]


def test_a_test_file_beside_the_training_file_is_held_out(paperrun):
    Path("folder").mkdir()
    noise(100, 0).to_csv("folder/patients.csv", index=False)
    noise(30, 1).to_csv("folder/test.csv", index=False)
    paperrun(*MEMORISE, "data.path=folder", "trainer.max_steps=1", "hydra.run.dir=run")
    assert counted("run") == {"train": 90, "val": 10, "test": 30}


def write_pictures(folder, numbers):
    for number in numbers:
        Path(folder, "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        pixels = np.random.default_rng(number).integers(0, 255, (4, 4), dtype=np.uint8)
        Image.fromarray(pixels).save(Path(folder, "ab"[number % 2], f"{number}.png"))


def test_pictures_too(paperrun):
    write_pictures("pictures", range(40))
    write_pictures("pictures/test", range(36, 46))
    words = ("data=image_folder", "data.path=pictures", "trainer.max_steps=1", "hydra.run.dir=run")
    paperrun(*(word for word in MEMORISE if word != "data=table_file"), *words)
    sizes = counted("run")
    assert (sizes["train"] + sizes["val"], sizes["test"]) == (36, 10)
    write_pictures("new", range(30, 60))
    paperrun("from_run=run", "stage=test", "data.path=new", "hydra.run.dir=tested")
    assert counted("tested")["test"] == 24


def test_a_stored_run_keeps_the_splits_that_it_was_made_with(paperrun):
    """Its file has every row twice, and so would be split otherwise today."""
    shutil.copytree(ROOT / "tests/fixtures/format_1_runs/repeated_rows", "old")
    pd.concat([pd.read_csv(ROOT / "tests/fixtures/patients.csv")] * 2).to_csv("twice.csv", index=False)
    facts = result_of("old")["provenance"]["data"]
    paperrun("from_run=old", "stage=test", "data.path=twice.csv", "hydra.run.dir=tested")
    assert result_of("tested")["metrics"]["test/accuracy"] == result_of("old")["metrics"]["test/accuracy"]
    assert "have a copy among the training rows" in result_of("tested")["provenance"]["evaluation"]["caveats"][0]
    first_command = ("method=fedbuff", "scale=smoke", "data=table_file", "data.path=twice.csv")
    assert "already finished" in paperrun(*first_command, "hydra.run.dir=old").output
    paperrun("resume=old", "data.path=twice.csv", "trainer.max_steps=6")
    assert result_of("old")["provenance"]["data"]["fingerprint"] == facts["fingerprint"]
    paperrun(*first_command, "hydra.run.dir=new")
    assert result_of("new")["provenance"]["data"]["fingerprint"] != facts["fingerprint"]
