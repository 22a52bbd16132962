"""Forecasts as a table in the shape, units and timestamps of the user's own."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from paperrun.data.series.clock import DAY
from paperrun.data.series.series import DataSet, Series, Values
from paperrun.runner.base import Outputs

# Of a series' standard deviation. The networks compute in float32, and further digits would be noise.
_DIGITS = 6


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
    as_days = not any((times % DAY).any() for times in data_set.asked.values())
    for group, times in data_set.asked.items():
        cells = [columns[group].get(column, [""] * len(times)) for column in layout.value_columns]
        ids = [group] if layout.id_column else []
        rows += [(*ids, *row) for row in zip(layout.written(times, as_days=as_days), *cells, strict=True)]
    outputs.write_table(
        "forecast", [*filter(None, [layout.id_column]), layout.time_column, *layout.value_columns], rows
    )
