from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from paperrun.common.errors import InputError
from paperrun.configs.catalog import Catalog
from paperrun.data.series.calendars import Calendar, usual_step
from paperrun.data.series.clock import DAY, as_dates, as_times
from paperrun.data.series.sets import SeriesFile
from paperrun.data.series.windows import futures, recent_steps
from paperrun.data.splitting.holdout import Holdout
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.targets import instantiate

HOURS = pd.date_range("2024-03-20", periods=100, freq="h")
WIDE = pd.DataFrame({"date": HOURS, "a": np.arange(100.0), "b": np.arange(100) % 7 + 0.5})
LONG = WIDE.melt("date", var_name="id")
DEFAULTS = {
    **dict.fromkeys(("step", "horizons", "horizon", "origin", "times_path", "eval_limit", "val_limit")),
    **dict.fromkeys(("time_column", "time_unit", "id_column", "value_columns")),
    **{"batch_size": 64, "eval_batch_size": 1000, "num_workers": 0, "read": {}, "split": {}, "duplicates": "refuse"},
}


def load(content, stage="fit", holdout=None, **options):
    if content is not None:
        Path("own.csv").write_text(content if isinstance(content, str) else content.to_csv(index=False))
    data = SeriesFile(**DEFAULTS | {"path": "own.csv"} | options)
    data.holdout_rules = holdout or Holdout()
    data.load(stage)
    return data


def all_windows(data, split):
    (items,) = data.item_sets(split).values()
    return data.windows(items.fetch(items.indices(0)))


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (WIDE, {}),
        (WIDE[::-1].rename(columns={"date": "Measured at"}), {}),
        (WIDE.rename(columns={"date": ""}), {}),
        (WIDE.rename(columns={"date": "Unnamed: 0"}), {}),
        (WIDE.reset_index(names="Unnamed: 0"), {}),
        (WIDE.reset_index(), {}),
        (WIDE.to_csv(index=False).replace("\n", "\nUTC,kW,kW\n", 1), {}),
        (pd.concat({"x": WIDE.set_index("date")}, axis=1).swaplevel(axis=1).to_csv(), {}),
        (pd.concat([WIDE, WIDE[:3]]), {}),
        (WIDE.assign(remarks=["checked"] + 99 * [""]), {}),
        (LONG.assign(id=["shop\u00a0a", *("shop " + LONG.id[1:])], unit="kg"), {}),
        (LONG.sample(frac=1, random_state=0), {}),
        (LONG.rename(columns={"id": "shop"}).assign(note="x"), {"id_column": "shop", "value_columns": "value"}),
        (WIDE.assign(date=HOURS.strftime("%d.%m.%Y"), Time=HOURS.strftime("%I:%M %p")), {}),
        (WIDE.drop(columns="date").assign(year=2024, month=3, day=HOURS.day, hour=HOURS.hour), {}),
        (WIDE.assign(date=HOURS.as_unit("s").asi8), {"time_unit": "s"}),
        (WIDE.assign(date=HOURS.tz_localize("UTC").tz_convert("Asia/Tokyo")), {}),
    ],
)
def test_every_layout_gives_the_same_series(table, options):
    series = load(table, **options).series
    assert len(series) == 2
    for one, column in zip(series, "ab", strict=True):
        assert as_dates(one.times).equals(HOURS)
        assert one.in_own_units(one.values) == pytest.approx(WIDE[column])
        assert (one.step, one.val_start, one.test_start) == (DAY // 24, 70, 80)
        assert (one.mean, one.std) == pytest.approx((WIDE[column][:70].mean(), WIDE[column][:70].std(ddof=0)))


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_parquet_with_a_time_index_in_any_unit(unit):
    WIDE.set_index(HOURS.as_unit(unit)).drop(columns="date").to_parquet("own.parquet")
    assert load(None, path="own.parquet").facts.fingerprint == load(WIDE).facts.fingerprint


def test_empty_cells_are_the_same_as_absent_rows_and_stay_unfilled():
    absent = [5, 6, 85]
    blank = load(WIDE.assign(a=WIDE.a.drop(absent), b=WIDE.b.drop(absent)), horizons=[6])
    assert blank.facts.fingerprint == load(WIDE.drop(absent), horizons=[6]).facts.fingerprint
    windows = {as_dates(np.array([w.origin]))[0]: w for w in all_windows(blank, "test") if w.series.column == "a"}
    series = blank.series[0]
    steps, values = futures([windows[HOURS[83]]], 4)
    assert steps.tolist() == [[0, 1, 2, 3]]
    assert series.in_own_units(values[0]) == pytest.approx([83, 84, np.nan, 86], nan_ok=True)
    assert series.in_own_units(recent_steps(windows[HOURS[87]], 3)) == pytest.approx([84, np.nan, 86], nan_ok=True)


def test_windows_cover_each_split_and_training_stays_in_its_own():
    data = load(WIDE, horizons=[4, 8])
    assert [w.row for w in all_windows(data, "val")] == 2 * list(range(70, 77))
    assert [w.longest_horizon for w in all_windows(data, "test")] == 2 * list(range(20, 3, -1))
    batch = data.train_batch(3, 0, 1)
    assert all(1 <= w.row < w.end == 70 for w in data.windows(batch))
    assert np.array_equal(batch["windows"][32:], data.train_batch(3, 1, 2)["windows"])


def test_each_file_can_be_a_data_set_and_they_are_drawn_equally():
    Path("sets").mkdir()
    WIDE.to_csv("sets/large.csv", index=False)
    WIDE[:25].assign(a=1.0).drop(columns="b").to_csv("sets/small.csv", index=False)
    with pytest.raises(InputError, match=r"data\.per_file"):
        load(None, path="sets")
    data = load(None, path="sets", per_file=True, batch_size=2000)
    assert list(data.sets) == ["large", "small"]
    assert np.bincount(data.train_batch(0, 0, 1)["windows"][:, 0]) == pytest.approx([500, 500, 1000], abs=70)


def test_series_that_starts_late_is_split_by_itself_on_request():
    late = WIDE.assign(b=WIDE.b[75:])
    assert [series.column for series in load(late).series] == ["a"]
    assert [series.val_start for series in load(late, split={"per_series": True}).series] == [70, 17]
    assert len(load(late, "predict").series) == 2


@pytest.mark.parametrize(("how", "value"), [("mean", 5), ("sum", 10), ("last", 8)])
def test_repeated_timestamps(how, value):
    (series,) = load("date,v\n2024-01-01,2\n2024-01-01,8\n2024-01-02,1\n", "predict", duplicates=how).series
    assert series.in_own_units(series.values) == pytest.approx([value, 1])


@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "America/New_York"])
@pytest.mark.parametrize(
    "frequency",
    [
        *(
            "15min",
            "D",
            "B",
            "W-TUE",
            "4W",
            "SME",
            "SMS",
            "MS",
            "ME",
            "BME",
            "BMS",
            "WOM-3FRI",
            "QS",
            "BQE",
            "YE",
            "BYE",
        ),
        pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu"),
        pd.DateOffset(months=1, day=30),
    ],
    ids=str,
)
def test_steps_keep_the_calendar(frequency, zone):
    dates = pd.date_range("1999-01-30", periods=90, freq=frequency, tz=zone)
    times = as_times(dates)
    known = np.delete(times[:30], 7)
    calendar = Calendar.of(known, usual_step(known, dates.tz), dates.tz)
    assert as_dates(calendar.following(known[-1], 60), dates.tz).equals(dates[30:])
    assert as_dates(calendar.following(known[-1], 5, times[80]), dates.tz).equals(dates[80:85])
    assert calendar.absent(known, most=30).tolist() == [times[7]]
    assert calendar.is_complete(times)


def forecast_times(content, **options):
    (data_set,) = load(content, "predict", horizon=3, **options).sets.values()
    return data_set.layout.written(data_set.asked[""])


def dated(dates):
    return pd.DataFrame({"when": dates, "v": np.arange(len(dates)) % 7})


def test_a_holiday_does_not_end_a_series_of_last_working_days():
    dates = pd.date_range("2022-01-01", "2024-02-29", freq="BME").append(pd.to_datetime(["2024-03-28"]))
    assert [text[:10] for text in forecast_times(dated(dates))] == ["2024-04-30", "2024-05-31", "2024-06-28"]


def test_forecasts_come_back_in_the_zone_behind_the_offsets():
    table = dated(pd.date_range("2023-01-02", "2024-03-28", freq="B", tz="Europe/Berlin"))
    expected = ["2024-03-29 00:00:00+01:00", "2024-04-01 00:00:00+02:00", "2024-04-02 00:00:00+02:00"]
    assert forecast_times(table) == forecast_times(None, path=table) == expected
    assert forecast_times(table, origin="2024-03-27")[0] == "2024-03-27 00:00:00+01:00"


def test_hours_go_through_the_change_of_clocks():
    table = dated(pd.date_range("2023-03-01", "2023-10-29 01:00", freq="h", tz="Europe/Berlin"))
    assert [text[11:] for text in forecast_times(table)] == ["02:00:00+02:00", "02:00:00+01:00", "03:00:00+01:00"]


@pytest.mark.parametrize(
    ("frequency", "form", "expected"),
    [
        ("MS", "%b-%y", ["2024-01-01", "2024-02-01", "2024-03-01"]),
        ("ME", "%Y-%m-%d", ["2024-01-31", "2024-02-29", "2024-03-31"]),
        ("BME", "%Y-%m-%d", ["2024-01-31", "2024-02-29", "2024-03-29"]),
    ],
)
def test_months_are_a_complete_series(frequency, form, expected, caplog):
    with caplog.at_level("INFO", "paperrun"):
        times = forecast_times(dated(pd.date_range("2015-01-01", "2023-12-31", freq=frequency).strftime(form)))
    assert [text[:10] for text in times] == expected
    assert "a step of 1 month, 0 with uneven gaps" in caplog.text


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,b\n1,2\n", {}, "no column of timestamps. Found: 'a', 'b'"),
        ("date\n2024-01-01\n", {}, "no column of values"),
        ("date,shop,v\n2024-01-01,x,1\n", {}, "line 2, column 'shop'.*data.id_column"),
        ("date,v\n2024-01-01,1\n2024-01-01,2\n", {}, "line 3, column 'date'.*data.duplicates"),
        ("date,v\n2024-01-01,1\n,2\n", {}, "line 3, column 'date'"),
        ("date,v\n2024-01-01,\n2024-01-02,\n", {}, "too small"),
        ("id,date,v\n1,2024-01-01,1\n2,2024-01-02,2\n", {}, "names no series"),
        ("year,month,day,v\n2023,2,30,1\n", {}, "line 2.*makes no date"),
        ("date,time,v\n2024-01-01,25:00,1\n", {}, "'25:00' is not a time"),
        ("date,v\n2024-01-01,1\n", {"stage": "predict"}, "data.step"),
        (WIDE, {"time_column": "when"}, "no column 'when'"),
        (WIDE, {"value_columns": ["c"]}, "no column 'c'"),
        (WIDE, {"horizons": [21]}, "shorter than 21 steps"),
        (WIDE, {"stage": "predict", "step": "7D", "horizon": 10**6}, "too far for a date"),
        (WIDE, {"step": "often"}, "such as 15min"),
        (WIDE, {"stage": "predict", "origin": "03/04/2024"}, "2024-03-31T14:30"),
        (WIDE, {"stage": "predict", "origin": "2020-01-01"}, "no values before"),
        (WIDE, {"stage": "predict", "times_path": "own.csv"}, "set data.origin"),
    ],
)
def test_bad_input_is_named(content, options, message):
    with pytest.raises(InputError, match=message):
        load(content, **options)


@pytest.mark.slow
def test_real_series_keep_their_gaps(shared):
    def named(name):
        data = instantiate(Composer(Catalog()).config(["method=dam", f"data={name}"]), "data")
        data.load("fit")
        assert data.facts.subset is None
        assert all(items.size for split in ("val", "test") for items in data.item_sets(split).values())
        return data

    sets = named("series_mix").sets
    assert [len(series.times) for series in sets["beijing_pm25"].series] == [43_824 - 2067] + 3 * [43_824]
    assert np.diff(sets["office_temperature"].series[0].times).max() == 7.25 * DAY
    assert np.diff(sets["melbourne_temperature"].series[0].times).max() == 2 * DAY
    for name, length, minutes in (("travel_time", 2500, 10), ("road_occupancy", 2380, 5)):
        (series,) = named(name).series
        assert (len(series.times), series.step, series.is_on_grid) == (length, minutes * DAY // 1440, False)


def walk(rows, seed=0):
    values = np.random.default_rng(seed).normal(size=rows).cumsum()
    return pd.DataFrame({"date": pd.date_range("2024-01-01", periods=rows, freq="h"), "v": values})


def borders(data):
    return [(one.val_start, one.test_start, len(one.times)) for one in data.series]


@pytest.mark.parametrize(("repeats", "expected"), [(None, (70, 80, 200)), ("unchecked", (140, 160, 200))])
def test_a_longer_copy_under_another_name_is_not_trained_on_the_shorter_ones_test_rows(repeats, expected):
    table = pd.concat([walk(200).assign(id="a"), walk(200)[:100].assign(id="b"), walk(200, 1).assign(id="c")])
    data = load(table, split={"per_series": True}, holdout=Holdout(repeats))
    assert borders(data) == [expected, (70, 80, 100), (140, 160, 200)]
    assert data.series[0].mean == pytest.approx(walk(200).v[: expected[0]].mean())


def test_series_that_agree_by_chance_keep_their_borders():
    counts = np.random.default_rng(0).poisson(0.3, (40, 200))
    counts[:2, :150] = 0
    table = pd.concat(walk(200).assign(id=f"{n:02}", v=row)[: 100 if n % 2 else 200] for n, row in enumerate(counts))
    assert borders(load(table, split={"per_series": True})) == [(140, 160, 200), (70, 80, 100)] * 20


def test_a_test_file_beside_the_others_is_the_test_split():
    Path("folder").mkdir()
    walk(200)[:100].to_csv("folder/history.csv", index=False)
    walk(200)[100:].to_csv("folder/test.csv", index=False)
    assert borders(load(None, path="folder")) == [(80, 100, 200)]
    assert borders(load(None, path="folder", holdout=Holdout("unchecked"))) == [(140, 160, 200)]
    with pytest.raises(InputError, match=r"test\.csv would be trained on"):
        load(None, path="folder", per_file=True)
    walk(200).to_csv("folder/test.csv", index=False)
    with pytest.raises(InputError, match="must continue"):
        load(None, path="folder")


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (walk(300, 1), (30, 30, 300)),
        (walk(300).rename(columns={"v": "renamed"}), (30, 160, 300)),
        (walk(300)[100:], (20, 60, 200)),
        (walk(300).assign(v=lambda rows: rows.v.where(rows.index != 50, 0)), (30, 160, 300)),
    ],
)
def test_a_new_file_is_tested_from_a_short_past_on_and_after_what_was_seen(table, expected):
    seen = load(walk(300)[:200]).holdout_rules.seen
    assert borders(load(table, "test", Holdout(None, True, lambda: seen))) == [expected]
    with pytest.raises(InputError, match="every one of these"):
        load(walk(300)[20:150], "test", Holdout(None, True, lambda: seen))


def test_forecasts_keep_to_working_hours():
    dates = pd.date_range("2024-03-01", "2024-04-05 15:00", freq="bh", tz="Europe/Berlin")
    assert forecast_times(dated(dates)) == [f"2024-04-{when}:00:00+02:00" for when in ("05 16", "08 09", "08 10")]
    times = as_times(dates)
    known = np.delete(times, 7)
    assert Calendar.of(known, DAY // 24, dates.tz).absent(known, most=30).tolist() == [times[7]]


@pytest.mark.parametrize(
    ("top", "row", "cause"),
    [("", "{},1.5", "has no header"), ("date,y\n", "{},1,5", "line 2 has 3 cells"), ("date,y\n", "r,{},1", "3 cells")],
)
def test_a_row_of_data_never_becomes_the_header(top, row, cause):
    with pytest.raises(InputError, match=cause):
        load(top + "\n".join(map(row.format, HOURS)))


def test_what_pandas_saves_around_the_values():
    def layout_and_start(name):
        (data_set,) = load(None, path=name).sets.values()
        return data_set.layout.value_columns, as_dates(data_set.series[0].times)[0]

    WIDE.sample(frac=1, random_state=0).reset_index().to_csv("shuffled.csv", index=False)
    assert layout_and_start("shuffled.csv") == (["a", "b"], HOURS[0])
    WIDE[["a"]].set_axis(pd.period_range("2024-01-01", periods=100, freq="W")).to_parquet("weeks.parquet")
    assert layout_and_start("weeks.parquet") == (["a"], pd.Timestamp("2024-01-01"))
    levels = pd.MultiIndex.from_product([["close"], ["A", "B"]], names=["Price", "Ticker"])
    WIDE.set_index("date").set_axis(levels, axis=1).to_excel("levels.xlsx")
    assert layout_and_start("levels.xlsx") == (["close A", "close B"], HOURS[0])


def test_a_title_may_have_a_usual_name():
    (data_set,) = load("Time,10:00\n\n" + WIDE.rename(columns={"date": "day"}).to_csv(index=False)).sets.values()
    assert (data_set.layout.time_column, data_set.layout.value_columns) == ("day", ["a", "b"])
