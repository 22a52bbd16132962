"""Time as whole microseconds since 1970, a series' sampling interval, and the timestamps that would come next."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paperrun.common.errors import InputError

Times = NDArray[np.int64]

DAY = 86_400_000_000
# The Gregorian mean, so that the number of steps between two months rounds to the right one however far apart.
MONTH = 2_629_746_000_000
_FEWEST_WORKING_DAYS = 15
# The start of the year 9999.
_LATEST = 2_932_532 * DAY


def as_dates(times: Times) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(times.astype("datetime64[us]"))


def as_times(dates: pd.Series | pd.DatetimeIndex) -> Times:
    """Dates with a zone count as their time in UTC."""
    return pd.DatetimeIndex(dates).as_unit("us").asi8


def describe_step(step: int) -> str:
    units = {"month": MONTH, "day": DAY, "hour": DAY // 24, "minute": DAY // 1440}
    name = next((name for name, size in units.items() if step % size == 0), "second")
    count = step / units.get(name, 1_000_000)
    return f"1 {name}" if count == 1 else f"{count:g} {name}s"


def usual_step(times: Times) -> int | None:
    """The median gap of sorted, distinct `times`: whole mean months for calendar data, None for a single time."""
    if len(times) < 2:
        return None
    step = int(np.quantile(np.diff(times), 0.5, method="lower"))
    if step >= 28 * DAY:
        dates = as_dates(times)
        if dates.is_month_end.all() or dates.day.nunique() == 1:
            return round(step / MONTH) * MONTH
    return step


def following(times: Times, step: int, count: int, start: int | None = None) -> Times:
    """The next `count` timestamps in the rhythm of `times`, from `start` on if that is later.

    Monthly data stays on its day of the month, and daily data that never has a weekend gets none.
    """
    last = int(times[-1])
    if max(last, start or last) + 2 * count * step > _LATEST:
        raise InputError(f"{count:,} steps of {describe_step(step)} reach too far for a date. Lower data.horizon.")
    first = 1 if start is None else max(1, -((last - start) // step))
    if step % MONTH == 0:
        dates = as_dates(times)
        shift = pd.offsets.MonthEnd if dates.is_month_end.all() else lambda n: pd.DateOffset(months=n)
        # Months are uneven, so the first one that is due may be on either side of the estimate.
        numbers = range(max(1, first - 1), first + count + 1)
        ahead = as_times(pd.DatetimeIndex([dates[-1] + shift(n * (step // MONTH)) for n in numbers]))
        return ahead[ahead >= (last if start is None else start)][:count]
    if step == DAY and len(times) >= _FEWEST_WORKING_DAYS and (as_dates(times).day_of_week < 5).all():
        ahead = last + step * np.arange(first, first + 2 * count + 2)
        return ahead[as_dates(ahead).day_of_week < 5][:count]
    return last + step * np.arange(first, first + count)
