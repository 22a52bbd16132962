"""What all sources of tables share: the split, the horizons, and the times that `stage=predict` is asked for."""

import dataclasses
import statistics
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from paperrun.common.errors import InputError
from paperrun.data.base import Stage
from paperrun.data.series.base import SeriesData
from paperrun.data.series.calendars import Calendar, usual_step
from paperrun.data.series.clock import Times
from paperrun.data.series.repeats import after_what_was_seen
from paperrun.data.series.series import MICROSECONDS, DataSet, Layout, Series, Table
from paperrun.data.series.splitting import TimeSplit, observed_times, split_series
from paperrun.data.series.windows import origins
from paperrun.data.splitting.holdout import TEST
from paperrun.options import Count, checked

STANDARD_HORIZONS = (96, 192, 336, 720)
_LONGEST_HORIZON = 1_000_000


class TabularSeries(SeriesData):
    @checked
    def __init__(
        self,
        *,
        split: TimeSplit,
        step: str | None,
        horizons: Annotated[list[Count], Field(min_length=1)] | None,
        horizon: Annotated[Count, Field(le=_LONGEST_HORIZON)] | None,
        origin: str | float | None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.split = split
        self.scored = horizons
        self.horizon = horizon
        self.origin = origin
        self.step = None if step is None else _interval(step)

    def listed_times(self, layout: Layout) -> dict[str | None, Times] | None:
        """{id, or None for all: times} if the user has listed what to forecast."""
        return None

    def data_set(self, table: Table, stage: Stage) -> DataSet:
        if stage != "predict":
            is_all_test = self.holdout_rules.tests_whole and not self.is_named_set and TEST not in table.held_out
            series = split_series(table, self.split, self.step, is_all_test=is_all_test)
            series = after_what_was_seen(series, self.holdout_rules)
            # A series is known by its last row, unless a file has only a part of it. Named sets are large, and whole.
            seen = [one.content[: one.test_start][-1 if self.is_named_set else 0 :] for one in series]
            self.holdout_rules.note_seen(np.concatenate(seen))
            horizons = self._horizons(series, "train" if is_all_test else "val")
            if not any(origins(one, "test", horizons[-1]) for one in series):
                raise InputError(
                    f"The test split of {table.name} is shorter than {horizons[-1]} steps. "
                    "Lower data.horizons, or raise data.split.test."
                )
            is_fitted = not (self.scored or self.horizon)
            return DataSet(table.name, table.layout, series, horizons, {}, is_fitted, self._history(table))
        return self._history(table)

    def _history(self, table: Table) -> DataSet:
        # Cut first, so that not even a scale or an interval can come from after the origin.
        origin = self._origin(table.layout)
        table = table if origin is None else _before(table, origin)
        series = split_series(table, self.split, self.step, is_history=True)
        horizons = self._horizons(series)
        listed = self.listed_times(table.layout)
        asked = {}
        if listed and (unknown := sorted(filter(None, listed.keys() - {one.id for one in series}))):
            raise InputError(f"data.times_path asks for {unknown[0]!r}, of which the data has no values.")
        for group, series_step in {one.id: one.step for one in series}.items():
            known = observed_times(table, group)
            if listed is None:
                step = self.step or usual_step(known, table.layout.zone) or series_step
                calendar = Calendar.of(known, step, table.layout.zone)
                asked[group] = calendar.following(int(known[-1]), self.horizon or horizons[0], origin)
            elif (times := listed.get(group, listed.get(None))) is not None:
                if times[0] <= known[-1]:
                    first, last = table.layout.written(np.array([times[0], known[-1]]))
                    raise InputError(
                        f"data.times_path asks for {first}, and the data reaches {last}. "
                        "To forecast from an earlier time, set data.origin."
                    )
                asked[group] = times
        is_fitted = not (self.scored or self.horizon or listed)
        return DataSet(table.name, table.layout, [one for one in series if one.id in asked], horizons, asked, is_fitted)

    def _horizons(self, series: list[Series], earlier: str = "val") -> list[int]:
        if self.scored or self.horizon:
            return sorted(set(self.scored or [self.horizon or 1]))
        room = statistics.median_high(min(len(one.rows(earlier)), len(one.rows("test"))) for one in series) // 2
        return [horizon for horizon in STANDARD_HORIZONS if horizon <= room] or [max(1, room)]

    def _origin(self, layout: Layout) -> int | None:
        if self.origin is None:
            return None
        try:
            if layout.time_unit:
                return round(float(self.origin) * MICROSECONDS[layout.time_unit])
            # Only ISO dates: nothing here could settle whether 03/04 is in March.
            moment = pd.Timestamp(pd.to_datetime(str(self.origin).removesuffix(".0"), format="ISO8601"))
            if moment.tzinfo and not layout.zone:
                raise InputError(f"data.origin={self.origin} has a time zone, and the data has none.")
            if layout.zone and not moment.tzinfo:
                moment = moment.tz_localize(layout.zone, ambiguous=True, nonexistent="shift_forward")
            return int(moment.as_unit("us").asm8.astype(np.int64))
        except InputError:
            raise
        except (ValueError, OverflowError, AttributeError) as error:
            example = "a number, as the data's times are" if layout.time_unit else "written as 2024-03-31T14:30"
            raise InputError(f"data.origin={self.origin} should be {example}.") from error


def _interval(text: str) -> int:
    try:
        step = pd.Timedelta(text) // pd.Timedelta(microseconds=1)
    except ValueError:
        step = 0
    if not step > 0:
        raise InputError(f"data.step={text} should be an interval such as 15min, 1h or 7D.")
    return int(step)


def _before(table: Table, origin: int) -> Table:
    groups = {group: (times[times < origin], rows[times < origin]) for group, (times, rows) in table.groups.items()}
    if all(np.isnan(rows).all() for _, rows in groups.values()):
        raise InputError(f"{table.name} has no values before data.origin.")
    return dataclasses.replace(table, groups=groups)
