"""A DataFrame gives the fingerprint of the same table in a file."""

import numpy as np
import pandas as pd
import pytest

from paperrun.common.errors import InputError
from paperrun.data.tables import Column, read_table
from tests.data.graphs.loading import load
from tests.data.test_series import load as load_series

RANDOM = np.random.default_rng(0)
VALUES = pd.DataFrame({"a": RANDOM.normal(size=60), 7: np.arange(60)})
DAYS = pd.date_range("2024-03-01", periods=60)
FEATURES = VALUES.assign(
    gaps=pd.array([None, 1, 2] * 20, dtype="Int64"),
    colour=pd.Categorical(["red", None, "blue"] * 20),
    mixed=["x", 1, "y"] * 20,
    flag=[True, False, False] * 20,
    label=[0.0, 1.0] * 30,
)
MOLECULES = pd.DataFrame({"smiles": [f"{'C' * (n + 1)}O" for n in range(40)], "label": [0, 1] * 20})


@pytest.mark.parametrize("stage", ["fit", "predict"])
@pytest.mark.parametrize(
    "frame",
    [
        VALUES.set_axis(DAYS),
        VALUES.set_axis(DAYS.tz_localize("Europe/Berlin").rename("when")),
        VALUES.set_axis(pd.period_range("2020-01", periods=60, freq="M", name="month")),
        VALUES.assign(date=DAYS)[::-1],
        VALUES.assign(id=["x", "y"] * 30, day=DAYS[:30].repeat(2)).set_index(["id", "day"]),
    ],
)
def test_series(frame, stage):
    frame.to_csv("saved.csv")
    given, saved = (load_series(None, stage, path=path) for path in (frame, "saved.csv"))
    assert given.facts.fingerprint == saved.facts.fingerprint
    assert given.facts.source == "<DataFrame>"


@pytest.mark.parametrize("stage", ["fit", "predict"])
@pytest.mark.parametrize(
    ("name", "frame"),
    [
        ("table_file", FEATURES),
        ("table_file", FEATURES.set_axis(DAYS)),
        ("table_file", FEATURES.set_axis(pd.RangeIndex(100, 160, name="id"))),
        ("smiles_file", MOLECULES),
    ],
)
def test_tables_and_molecules(name, frame, stage):
    frame.to_csv("saved.csv")
    given, saved = (load(name, stage, path=path) for path in (frame, "saved.csv"))
    assert (given.facts.fingerprint, given.ids) == (saved.facts.fingerprint, saved.ids)


def test_a_second_frame_is_the_test_split():
    assert load("table_file", path=FEATURES[:45], test_path=FEATURES[45:]).facts.sizes["test"] == 15


def test_an_error_names_the_row():
    with pytest.raises(InputError, match="<DataFrame>, row 2, column 'x': '12 kg' is not a number"):
        read_table(pd.DataFrame({"x": [1, "12 kg"]}), [Column("x", "number")])
