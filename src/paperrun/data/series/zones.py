"""The time zone behind a column of offsets. Text has only these, and a forecast must know the changes to come."""

import zoneinfo
from collections import defaultdict
from datetime import UTC, datetime, timedelta, timezone, tzinfo

import numpy as np
import pandas as pd

from paperrun.data.series.clock import DAY, Times, as_dates, as_times

_DAYS_COMPARED = range(0, 2 * 365, 7)
_MOST_CHANGES_TRIED = 16


def _minutes_at(time: int, zone: tzinfo) -> float:
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=time)
    return (moment.astimezone(zone).utcoffset() or timedelta()) / timedelta(minutes=1)


def offsets_in(zone: tzinfo, times: Times) -> Times:
    """In minutes."""
    return (as_times(as_dates(times, zone).tz_localize(None)) - times) // 60_000_000


def zone_behind(times: Times, minutes: Times) -> tzinfo:
    """A zone that has these offsets at these times, and goes on as most such zones do. UTC if there is none."""
    if not np.ptp(minutes):
        return timezone(timedelta(minutes=int(minutes[0])))
    order = times.argsort()
    changes = np.flatnonzero(np.diff(minutes[order]))[-_MOST_CHANGES_TRIED:]
    probes = [(int(times[row]), int(minutes[row])) for row in order[np.concatenate([changes, changes + 1])]]
    last, alike = int(times.max()), defaultdict(list)
    for zone in map(zoneinfo.ZoneInfo, sorted(zoneinfo.available_timezones())):
        if all(_minutes_at(time, zone) == offset for time, offset in probes):
            alike[tuple(_minutes_at(last + days * DAY, zone) for days in _DAYS_COMPARED)].append(zone)
    likeliest = (zone for zones in sorted(alike.values(), key=len, reverse=True) for zone in zones)
    return next((zone for zone in likeliest if (offsets_in(zone, times) == minutes).all()), UTC)


def common_zone(columns: list[tuple[pd.Series, str | Times]]) -> tzinfo:
    """Of several files' dates, each with its zone's name or its offsets."""
    names = {zone if isinstance(zone, str) else None for _, zone in columns}
    if len(names) == 1 and (name := names.pop()):
        return pd.DatetimeTZDtype(tz=name).tz
    times = [as_times(dates) for dates, _ in columns]
    minutes = [
        offsets_in(pd.DatetimeTZDtype(tz=zone).tz, part) if isinstance(zone, str) else zone
        for part, (_, zone) in zip(times, columns, strict=True)
    ]
    return zone_behind(np.concatenate(times), np.concatenate(minutes))
