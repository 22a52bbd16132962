"""Time as whole microseconds since 1970."""

from datetime import tzinfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Times = NDArray[np.int64]

DAY = 86_400_000_000
# The Gregorian mean, so that the number of steps between two months rounds to the right one however far apart.
MONTH = 2_629_746_000_000


def as_dates(times: Times, zone: tzinfo | None = None) -> pd.DatetimeIndex:
    dates = pd.DatetimeIndex(times.astype("datetime64[us]"))
    return dates if zone is None else dates.tz_localize("UTC").tz_convert(zone)


def as_times(dates: pd.Series | pd.DatetimeIndex) -> Times:
    """Dates with a zone count as their time in UTC."""
    return pd.DatetimeIndex(dates).as_unit("us").asi8


def describe_step(step: int) -> str:
    units = {"month": MONTH, "day": DAY, "hour": DAY // 24, "minute": DAY // 1440}
    name = next((name for name, size in units.items() if step % size == 0), "second")
    count = step / units.get(name, 1_000_000)
    return f"1 {name}" if count == 1 else f"{count:g} {name}s"
