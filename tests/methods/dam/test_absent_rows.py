"""Imputation fills the rows that a series' calendar has and its file lacks."""

import pandas as pd
import pytest

from paperrun.data.series.clock import as_times
from paperrun.methods.dam.imputation import missing_times
from tests.data.test_series import dated, load


@pytest.mark.parametrize(("frequency", "zone"), [("MS", None), ("BME", None), ("B", "Europe/Berlin"), ("h", None)])
def test_absent_rows_and_empty_cells(frequency, zone):
    dates = pd.date_range("2019-01-01", periods=100, freq=frequency, tz=zone)
    table = dated(dates).drop([7, 20, 21])
    table.loc[40, "v"] = None
    (series,) = load(table, "predict").series
    assert missing_times(series).tolist() == as_times(dates[[7, 20, 21, 40]]).tolist()
