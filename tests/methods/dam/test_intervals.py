from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from paperrun.conformance.runs import result_of
from paperrun.data.series.clock import DAY
from paperrun.data.series.series import Series
from paperrun.data.series.windows import Window
from paperrun.methods.dam.intervals import calibrate

OWN = ("data=series_file", "data.path=own.csv")
NORMAL_QUANTILES = np.array([1.2816, 1.96])


def daily(values, val_start, test_start):
    rows = np.arange(len(values))
    return Series("", "v", rows * DAY, values, 0, 1, DAY, val_start, test_start, rows[:0])


def last_value(windows, steps):
    return np.array([[window.series.values[window.row - 1]] for window in windows]) + 0 * steps


def widths(intervals, series, *ahead):
    return intervals.half_widths([Window(series, 0, 1, 1)], np.array([ahead]) - 1.0)[0]


def write(size=1500):
    noise = np.random.default_rng(0).normal(size=(2, size))
    load = 5000 + 300 * np.sin(2 * np.pi * np.arange(size) / 24) + 20 * noise[0]
    table = pd.DataFrame({"when": pd.date_range("2024", periods=size, freq="h"), "load": load, "heat": noise[1]})
    table.to_csv("own.csv", index=False)
    return table


def test_each_series_has_the_widths_that_its_own_noise_implies():
    noise = np.random.default_rng(0).normal(size=(2, 20_000))
    walk, white, flat = (daily(values, 100, 19_000) for values in (noise[0].cumsum(), 5 * noise[1], 0 * noise[1]))
    intervals = calibrate(last_value, [walk, white, flat], 64)
    assert widths(intervals, walk, 1, 16, 64) == pytest.approx(np.outer([1, 4, 8], NORMAL_QUANTILES), rel=0.2)
    assert widths(intervals, white, 1, 64) == pytest.approx(np.outer([50**0.5] * 2, NORMAL_QUANTILES), rel=0.2)
    assert widths(intervals, flat, 1, 64).max() < 1e-6
    assert np.isnan(widths(intervals, walk, 65)).all()


def test_test_rows_do_not_move_the_intervals_that_are_scored_on_them():
    values = np.random.default_rng(0).normal(size=400)
    found = []
    for factor in (1, 100):
        series = daily(np.r_[values[:300], factor * values[300:]], 200, 300)
        found.append(widths(calibrate(last_value, [series], 50), series, 1, 50))
    assert np.array_equal(*found)


@pytest.mark.parametrize(("rows", "expected"), [(3, [False, False]), (4, [True, False]), (19, [True, True])])
def test_a_level_needs_enough_validation_values(rows, expected):
    series = daily(np.random.default_rng(0).normal(size=60), 20, 20 + rows)
    assert np.isfinite(widths(calibrate(last_value, [series], 2), series, 1))[0].tolist() == expected


def test_errors_in_units_mase_and_coverage(paperrun):
    table = write()
    paperrun("method=seasonal_naive", *OWN, "data.horizon=1", "hydra.run.dir=run")
    metrics, errors = result_of("run")["metrics"], pd.read_csv("run/artifacts/errors.csv").set_index("column")
    changes = table[["load", "heat"]].diff(24)
    mae, rmse = changes[1200:].abs().mean(), changes[1200:].pow(2).mean() ** 0.5
    assert errors["mae"].tolist() == pytest.approx(mae.tolist(), rel=1e-5)
    assert errors["rmse"].tolist() == pytest.approx(rmse.tolist(), rel=1e-5)
    assert metrics["test/mae_in_units/load"] == pytest.approx(mae["load"], rel=1e-5)
    assert metrics["test/mase"] == pytest.approx((mae / changes[:1050].abs().mean()).mean(), rel=1e-5)
    assert metrics["test/coverage_80"] == pytest.approx(0.8, abs=0.06)
    assert metrics["test/coverage_95"] == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("method", ["dam", "dam_basis", "dlinear", "seasonal_mean"])
def test_a_run_ends_with_the_forecast_that_predict_gives_and_stands_beside_seasonal_naive(paperrun, method):
    write(400)
    output = paperrun(f"method={method}", *OWN, "scale=smoke", "data.horizon=12", "hydra.run.dir=run").output
    paperrun("from_run=run", "stage=predict", "hydra.run.dir=predicted")
    for name in ("forecast.csv", "forecast_intervals.csv"):
        assert Path("run/artifacts", name).read_text() == Path("predicted/artifacts", name).read_text()
    intervals = pd.read_csv("run/artifacts/forecast_intervals.csv")
    assert intervals["timestamp"].min() == "2024-01-17 16:00:00"
    assert (np.diff(intervals[["lower_95", "lower_80", "forecast", "upper_80", "upper_95"]]) > 0).all()
    assert Path("run/figures/forecast.png").exists()

    paperrun("method=seasonal_naive", *OWN, "scale=smoke", "data.horizon=12", "hydra.run.dir=naive")
    trivial = result_of("run")["provenance"]["evaluation"]["trivial"]
    assert trivial["value"] == pytest.approx(result_of("naive")["metrics"]["test/mse"], rel=1e-5)
    has_lost = result_of("run")["metrics"]["test/mse"] > trivial["value"]
    assert f"{method} {'LOST to' if has_lost else 'beat'} seasonal naive" in output


def test_what_the_rows_are_too_few_for_is_left_out_with_the_reason(paperrun):
    write(60)
    output = paperrun("method=seasonal_mean", *OWN, "hydra.run.dir=run").output
    assert "test/coverage_95 is left out. An interval of 95% needs 19 validation values" in output
    assert "test/coverage_95" not in result_of("run")["metrics"]
    assert "up to 18 steps" in paperrun("from_run=run", "stage=predict", "data.horizon=30", "hydra.run.dir=far").output
    far = pd.read_csv("far/artifacts/forecast_intervals.csv").query("column == 'load'")
    assert far["lower_80"].notna().tolist() == 18 * [True] + 12 * [False]


def test_a_fixed_window_model_forecasts_a_longer_file_as_far_as_it_reaches(paperrun):
    write(200)
    paperrun("method=dlinear", *OWN, "scale=smoke", "hydra.run.dir=run")
    write(1000)
    paperrun("from_run=run", "stage=predict", "hydra.run.dir=new")
    assert len(pd.read_csv("new/artifacts/forecast.csv")) == 10


def test_a_run_warns_when_the_test_period_breaks_its_intervals(paperrun):
    table = write(400)
    table.loc[320:, ["load", "heat"]] *= np.linspace(2, 20, 80)[:, None]
    table.to_csv("own.csv", index=False)
    assert "The 80% intervals are too narrow" in paperrun("method=seasonal_mean", *OWN).output
