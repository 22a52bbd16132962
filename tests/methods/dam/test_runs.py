import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import LambdaCallback

from paperrun import build
from paperrun.common.errors import InputError
from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import result_of
from paperrun.data.series.clock import DAY
from paperrun.data.series.series import Series
from paperrun.data.series.windows import Window
from paperrun.methods.dam.history import History
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.trust import Trust
from tests.running import run_here

FLOORS = json.loads((Path(__file__).parent / "reference.json").read_text())["floors"]
HOURS = pd.date_range("2024-03-20", periods=400, freq="h")
NOISE = np.random.default_rng(0).normal(size=(2, 400))
DAILY = np.sin(2 * np.pi * np.arange(400) / 24)
WIDE = pd.DataFrame({"When": HOURS, "load": 5000 + 100 * DAILY + 5 * NOISE[0], "=heat": NOISE[1]})
OWN = ("data=series_file", "data.path=own.csv")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    directory = tmp_path_factory.mktemp("dam") / "run"
    assert run_here(["method=dam", "scale=smoke", f"hydra.run.dir={directory}"]) == 0
    return f"from_run={directory}"


@pytest.fixture
def predict(paperrun):
    def run(table, *settings, file="forecast.csv"):
        table.to_csv("own.csv", index=False)
        directory = f"run{len(list(Path().glob('run*')))}"
        paperrun(*settings, *OWN, "stage=predict", f"hydra.run.dir={directory}")
        return pd.read_csv(f"{directory}/artifacts/{file}", dtype={"id": str})

    return run


def test_draws_are_distinct_observed_past_and_shared_on_a_grid():
    rows = np.arange(3000)
    series = Series("", "v", rows * DAY, rows.astype(float), 0, 1, DAY, 2000, 2500, rows[:0])
    windows = [Window(series, row * DAY, row, 2000) for row in (1500, 1990, 20)]
    history = History(points=50, sigma=30, reach=10)
    days, values = (tensor.numpy() for tensor in history.contexts(windows, seed=0))
    assert (np.diff(days[0]) > 0).all()
    assert -300 <= days[0, 0] < -60 < days[0, -1] < 0
    assert np.array_equal(days[0], days[1])
    assert np.array_equal(values[1], 1990 + days[1])
    assert np.array_equal(values[2], [*range(20), *[np.nan] * 30], equal_nan=True)
    steps, targets = history.targets(windows, seed=0)
    assert steps[0].min() < -30 < 30 < steps[0].max()
    assert targets.max() < 2000
    assert History(points=3, sigma=1, sampling="latest").contexts(windows, 0)[0].tolist() == 3 * [[-3, -2, -1]]
    assert History(points=2000, sigma=1, drop=0.25).contexts(windows[:1], 0)[0].shape[1] == pytest.approx(1125, abs=50)


def test_forecast_has_the_users_shape_and_nothing_after_the_origin_changes_it(trained, predict):
    settings = (trained, "data.origin=2024-04-01T12:00", "data.horizon=1500")
    forecast = predict(WIDE, *settings)
    assert list(forecast) == ["When", "load", "'=heat"]
    assert pd.DatetimeIndex(forecast["When"]).equals(pd.date_range(HOURS[300], periods=1500, freq="h"))
    assert forecast["load"].between(4700, 5300).all()
    assert forecast["load"].std() > 0.1

    other_future = WIDE[300:].assign(When=pd.date_range(HOURS[300], periods=100, freq="min"), load=-1e9)
    assert predict(pd.concat([WIDE[:300], other_future]), *settings).equals(forecast)
    shifted = predict(WIDE[:300].assign(When=HOURS[:300] - pd.Timedelta("9000D 17min")), trained, "data.horizon=1500")
    assert shifted.drop(columns="When").equals(forecast.drop(columns="When"))


def test_long_table_at_listed_times_with_figures(trained, predict):
    irregular = WIDE.sample(150, random_state=0).assign(When=lambda t: t.When + pd.to_timedelta(t.index % 7, "min"))
    table = pd.concat([irregular.assign(id="007"), WIDE[:1].assign(id="new")]).drop(columns="=heat")
    Path("times.csv").write_text("id,when\n007,2024-05-01 09:13\nnew,2024-03-21\n007,2024-04-20\n")
    forecast = predict(table, trained, "data.times_path=times.csv")
    assert forecast[["id", "When"]].to_numpy().tolist() == [
        ["007", "2024-04-20 00:00:00"],
        ["007", "2024-05-01 09:13:00"],
        ["new", "2024-03-21 00:00:00"],
    ]
    assert forecast["load"].iloc[-1] == pytest.approx(WIDE["load"][0])
    assert {path.stem for path in Path("run0/figures").iterdir()} == {"forecast", "basis", "attention"}


@pytest.mark.parametrize(("method", "expected"), [("seasonal_naive", [7, 5, 9, 7]), ("seasonal_mean", [4, 3.5, 6, 4])])
def test_seasonal_baselines_pass_over_gaps(predict, method, expected):
    table = pd.DataFrame({"month": pd.date_range("2023-01", periods=9, freq="MS"), "v": range(1, 10)}).drop(7)
    forecast = predict(table, f"method={method}", "method.season=3", "data.horizon=4")
    assert forecast["month"].tolist() == ["2023-10-01", "2023-11-01", "2023-12-01", "2024-01-01"]
    assert forecast["v"].tolist() == pytest.approx(expected, abs=1e-4)


def test_scores_do_not_depend_on_the_batch_size_and_tuning_sees_only_validation(trained, paperrun):
    def tested(directory, table, *settings):
        table.to_csv("own.csv", index=False)
        paperrun(trained, *OWN, "stage=test", "method.tune=true", *settings, f"hydra.run.dir={directory}")
        return result_of(directory), pd.read_csv(f"{directory}/artifacts/tuning.csv").iloc[:, :-1]

    gappy = WIDE.drop([250, 330])
    result, trials = tested("first", gappy)
    assert tested("second", gappy, "data.eval_batch_size=3")[0]["metrics"] == pytest.approx(result["metrics"], rel=1e-5)
    assert tested("third", gappy.assign(load=gappy.load.where(gappy.index < 325, 0)))[1].equals(trials)
    best = trials.loc[trials["val_mse"].idxmin()]
    assert (len(trials), trials["val_mse"].nunique()) == (5, 5)
    assert list(result["provenance"]["evaluation"]["tuned"].values()) == [{"points": best.points, "sigma": best.sigma}]
    chosen = (f"method.history.points={best.points}", f"method.history.sigma={best.sigma}")
    assert tested("fourth", gappy, *chosen)[0]["metrics"]["test/mse"] == result["metrics"]["test/tuned_mse"]


@pytest.mark.slow
def test_dam_learns_a_daily_wave_and_fine_tuning_starts_from_its_weights(paperrun):
    WIDE[["When", "load"]].to_csv("own.csv", index=False)
    sizes = {"network.width": 8, "network.hidden": 8, "network.cross_basis_hidden": 16, "history.points": 64}
    sizes |= {"train_points": 64, "target_points": 32, "history.sigma": 30, "target_sigma": 20, "history.reach": 3}
    small = [f"method.{key}={value}" for key, value in sizes.items()]
    paperrun(
        "method=dam", *OWN, *small, "data.batch_size=8", "trainer.max_steps=100", "data.horizon=24", "hydra.run.dir=run"
    )
    # The median, which the untrained model predicts, scores about 1.
    assert result_of("run")["metrics"]["test/mse_24"] < 0.25
    paperrun("from_run=run", "trainer.max_steps=1", "method.lr=1e-4", "hydra.run.dir=tuned")
    assert result_of("tuned")["metrics"]["test/mse_24"] < 0.25


@pytest.mark.slow
def test_dlinear_learns_and_keeps_its_horizons_on_other_data(paperrun, predict):
    WIDE[["When", "load"]].drop(100).to_csv("own.csv", index=False)
    budget = ("trainer.max_steps=60", "trainer.val_check_interval=60", "method.lr=0.02")
    paperrun("method=dlinear", *OWN, "scale=smoke", *budget, "data.horizons=[6,24]", "hydra.run.dir=linear")
    assert max(result_of("linear")["metrics"][f"test/mse_{horizon}"] for horizon in (6, 24)) < 0.05
    forecast = predict(WIDE[:360], "from_run=linear", "data.horizon=20")
    assert forecast["load"].to_numpy() == pytest.approx(5000 + 100 * DAILY[360:380], abs=40)
    assert "at most 24 steps" in paperrun("from_run=linear", "stage=predict", "data.horizon=25", status=2).output


def test_dlinear_at_the_papers_scale_halves_its_rate_from_the_third_epoch(tmp_path):
    WIDE.to_csv(tmp_path / "own.csv", index=False)
    method, data = build("method=dlinear", "scale=paper", "data=series_file", f"data.path={tmp_path / 'own.csv'}")
    rates = []
    record = LambdaCallback(on_train_batch_start=lambda *_: rates.append(method.optimizers().param_groups[0]["lr"]))
    Trainer(max_steps=30, accelerator="cpu", barebones=True, callbacks=[record]).fit(method, datamodule=data)
    assert rates == pytest.approx(np.repeat(0.005 / np.array([1, 1, 2, 4, 8, 16, 32, 64, 128, 256]), 3))


def test_imputation_fills_empty_cells_and_absent_rows(predict):
    table = WIDE[["When"]].assign(v=pd.Series(DAILY).drop([50, 51, 52])).drop(300)
    filled = predict(table, "method=dam_impute", file="imputed.csv")
    assert pd.DatetimeIndex(filled["timestamp"]).equals(HOURS[[50, 51, 52, 300]])
    assert filled["basis"].to_numpy() == pytest.approx(DAILY[[50, 51, 52, 300]], abs=0.03)
    assert filled["interpolated"][1] == pytest.approx((DAILY[49] + DAILY[53]) / 2, abs=1e-5)
    months = pd.DataFrame({"When": pd.date_range("2019-01", periods=48, freq="MS"), "v": range(48)}).drop([7, 20, 33])
    filled = predict(months, "method=dam_impute", file="imputed.csv")
    assert filled["timestamp"].tolist() == ["2019-08-01", "2020-09-01", "2021-10-01"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "floor", "settings"),
    [
        ("ETTh1", "snaive24", "method=seasonal_naive"),
        ("ETTh1", "smean14", "method=seasonal_mean"),
        ("ETTh2", "snaive24", "method=seasonal_naive"),
        ("ETTh2", "mean336", "method=seasonal_mean method.season=1 method.seasons=336"),
        ("exchange_rate", "last", "method=seasonal_naive method.season=1"),
        ("illness", "last", "method=seasonal_naive method.season=1"),
    ],
)
def test_simple_baselines_reproduce_the_floors_on_every_window(paperrun, shared, data, floor, settings):
    paperrun(*settings.split(), f"data={data.lower().removesuffix('_rate')}", "hydra.run.dir=run")
    scores = pd.read_csv("run/artifacts/scores.csv").set_index("horizon")
    cases = {int(key.split("/")[1]): case for key, case in FLOORS.items() if key.startswith(data)}
    assert cases
    for horizon, case in cases.items():
        assert scores.loc[horizon, ["mse", "mae"]].tolist() == pytest.approx(case[floor], abs=6e-5)
        assert (
            scores.loc[horizon, "windows"]
            == case["windows"] * result_of("run")["provenance"]["data"]["sizes"]["series"]
        )


def test_a_grown_file_is_scored_on_every_window_after_those_that_were_seen(paperrun):
    WIDE[:200].to_csv("own.csv", index=False)
    paperrun("method=dlinear", "scale=smoke", *OWN, "hydra.run.dir=run")
    WIDE.to_csv("new.csv", index=False)
    paperrun("from_run=run", "stage=test", "data.path=new.csv", "data.eval_limit=null", "hydra.run.dir=new")
    # Two series with 400 - 160 unseen rows each, at the 10 steps that the model was trained for.
    assert result_of("new")["provenance"]["evaluation"]["windows"] == {"your data": {"10": 2 * (240 - 9)}}


@pytest.mark.parametrize("settings", ["method=dam stage=predict", "method=dlinear stage=test"])
def test_random_weights_forecast_nothing(paperrun, settings):
    assert "needs a trained model" in paperrun(*settings.split(), "scale=smoke", status=2).output


def test_a_stored_mixture_cannot_choose_where_its_members_are_downloaded_from():
    composer = Composer(Catalog())
    stored = composer.config(["method=dam", "data=series_mix"])
    Trust(composer, []).config(stored, [], is_sealed=False)
    stored["data"]["sets"]["etth1"]["source"]["cached_as"] = "elsewhere"
    with pytest.raises(InputError, match=r"data\.sets\.etth1\.source"):
        Trust(composer, []).config(stored, [], is_sealed=False)
