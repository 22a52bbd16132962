"""Forecasts and their intervals as tables, in the units and timestamps of the user's own."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from paperrun.data.series.clock import DAY, Times
from paperrun.data.series.series import DataSet, Series, Values
from paperrun.data.series.windows import Window
from paperrun.methods.dam.intervals import LEVELS
from paperrun.runner.base import Outputs

# Of a series' standard deviation. The networks compute in float32, and further digits would be noise.
_DIGITS = 6


@dataclass(frozen=True)
class Predicted:
    data_set: DataSet
    window: Window
    times: Times
    # In z-scores at `times`: (Q,), and (Q, levels) with NaN where there is no interval.
    forecast: Values
    half_widths: Values


def _are_days(data_set: DataSet) -> bool:
    return not any((times % DAY).any() for times in data_set.asked.values())


def as_written(series: Series, scaled: Values) -> list[float]:
    decimals = _DIGITS - math.floor(math.log10(series.std))
    return [round(value, decimals) for value in series.in_own_units(scaled).tolist()]


def write_forecasts(sets: Sequence[DataSet], forecasts: Mapping[Series, Values], outputs: Outputs) -> None:
    """One data set keeps its columns. Several share a long table."""
    rows: list[Sequence[object]] = []
    if len(sets) > 1:
        for data_set in sets:
            for series in data_set.series:
                written = data_set.layout.written(data_set.asked[series.id])
                pairs = zip(written, as_written(series, forecasts[series]), strict=True)
                rows += [(data_set.name, series.name, *pair) for pair in pairs]
        outputs.write_table("forecast", ["data_set", "series", "timestamp", "forecast"], rows)
        return

    (data_set,) = sets
    layout = data_set.layout
    columns = defaultdict[str, dict[str, list[float]]](dict)
    for series in data_set.series:
        columns[series.id][series.column] = as_written(series, forecasts[series])
    as_days = _are_days(data_set)
    for group, times in data_set.asked.items():
        cells = [columns[group].get(column, [""] * len(times)) for column in layout.value_columns]
        ids = [group] if layout.id_column else []
        rows += [(*ids, *row) for row in zip(layout.written(times, as_days=as_days), *cells, strict=True)]
    outputs.write_table(
        "forecast", [*filter(None, [layout.id_column]), layout.time_column, *layout.value_columns], rows
    )


def write_intervals(predictions: Sequence[Predicted], outputs: Outputs) -> None:
    """A long table, so that forecast.csv keeps the shape of the user's."""
    as_days = {name: _are_days(one) for name, one in {one.data_set.name: one.data_set for one in predictions}.items()}
    rows: list[Sequence[object]] = []
    for one in predictions:
        series, name = one.window.series, one.data_set.name
        bounds = [one.forecast + sign * widths for widths in one.half_widths.T for sign in (-1, 1)]
        cells = ([None if math.isnan(x) else x for x in as_written(series, line)] for line in (one.forecast, *bounds))
        times = one.data_set.layout.written(one.times, as_days=as_days[name])
        rows += [(name, series.id, series.column, *row) for row in zip(times, *cells, strict=True)]
    ends = [f"{end}_{level}" for level in LEVELS for end in ("lower", "upper")]
    outputs.write_table("forecast_intervals", ["data_set", "id", "column", "timestamp", "forecast", *ends], rows)
