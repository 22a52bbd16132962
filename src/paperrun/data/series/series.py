"""What a reader gives, and the single series and data sets that are made of it."""

from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from paperrun.data.series.calendars import Calendar
from paperrun.data.series.clock import DAY, Times, as_dates

Values = NDArray[np.float64]
TimeUnit = Literal["ms", "s", "min", "h", "day"]
MICROSECONDS: dict[TimeUnit, int] = {"ms": 1000, "s": 1_000_000, "min": DAY // 1440, "h": DAY // 24, "day": DAY}


@dataclass(frozen=True)
class Layout:
    """How the user wrote their table, so that results can be written the same way."""

    time_column: str
    value_columns: list[str]
    id_column: str | None = None
    # Set if times are plain numbers.
    time_unit: TimeUnit | None = None
    # Set if times have one.
    zone: tzinfo | None = None

    def written(self, times: Times, *, as_days: bool = False) -> list[str | int | float]:
        """As numbers if the user's are, else in ISO form. `as_days` leaves out the time of day."""
        if self.time_unit:
            unit = MICROSECONDS[self.time_unit]
            return (times / unit if (times % unit).any() else times // unit).tolist()
        if as_days and not self.zone:
            return as_dates(times).strftime("%Y-%m-%d").tolist()
        fraction = ".%f" if (times % 1_000_000).any() else ""
        written = as_dates(times, self.zone).strftime(f"%Y-%m-%d %H:%M:%S{fraction}%z").tolist()
        return [f"{text[:-2]}:{text[-2:]}" for text in written] if self.zone else written


@dataclass(frozen=True)
class Table:
    name: str
    layout: Layout
    # {id: (sorted, distinct times (T,), values (T, columns) with NaN)}. A wide table has the one id "".
    groups: dict[str, tuple[Times, Values]]
    # {split: {id: its first time in the files that are named after that split}}
    held_out: dict[int, dict[str, int]] = field(default_factory=dict)


def scale_of(values: Values) -> tuple[float, float]:
    """The mean and the standard deviation, which is 1 for a constant."""
    return (float(values.mean()), float(values.std())) if np.ptp(values) else (float(values[0]), 1.0)


@dataclass(frozen=True, eq=False)
class Series:
    """One column of one id: only what was observed, in z-scores of its training split."""

    id: str
    column: str
    times: Times
    values: Values
    mean: float
    std: float
    # The sampling interval. Horizons, seasons and sampling weights count in it.
    step: int
    # The rows at which validation and test begin.
    val_start: int
    test_start: int
    # Times whose cell was empty.
    blanks: Times
    # Each row's key, from `observation_keys`.
    content: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    zone: tzinfo | None = None

    @property
    def name(self) -> str:
        return f"{self.id}: {self.column}" if self.id else self.column

    @cached_property
    def is_on_grid(self) -> bool:
        """Whether all gaps are whole steps."""
        return not (np.diff(self.times) % self.step).any()

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar.of(
            np.union1d(self.times, self.blanks) if len(self.blanks) else self.times, self.step, self.zone
        )

    def rows(self, split: str) -> range:
        borders = {"val": (self.val_start, self.test_start), "test": (self.test_start, len(self.times))}
        return range(*borders.get(split, (0, self.val_start)))

    def in_own_units(self, scaled: Values) -> Values:
        return self.mean + self.std * scaled


@dataclass(frozen=True)
class DataSet:
    name: str
    layout: Layout
    series: list[Series]
    horizons: list[int]
    # In `stage=predict`: {id: the times to forecast}.
    asked: dict[str, Times]
    # Whether the horizons were chosen to fit the data, as the user gave none.
    has_fitted_horizons: bool = False
    # In the other stages: the same table as `stage=predict` takes it.
    history: "DataSet | None" = None

    @cached_property
    def places(self) -> dict[Series, int]:
        return {series: place for place, series in enumerate(self.series)}

    def origin_after(self, series: Series) -> int:
        return min(int(series.times[-1]) + series.step, int(self.asked[series.id][0]))

    @cached_property
    def steps_asked(self) -> int:
        """The horizon that reaches every time in `asked`."""
        return 1 + max(round((int(self.asked[one.id][-1]) - self.origin_after(one)) / one.step) for one in self.series)
