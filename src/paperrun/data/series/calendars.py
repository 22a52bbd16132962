"""Where a series' steps fall: on the clock and the calendar of its own time zone."""

from dataclasses import dataclass
from datetime import tzinfo
from functools import cache

import numpy as np
import pandas as pd

from paperrun.common.errors import InputError
from paperrun.data.series.clock import DAY, MONTH, Times, as_dates, as_times, describe_step

_FEWEST_WORKING_DAYS = 15
_WEEK = tuple(range(7))
_ALL_DAY = (0, DAY)
# The start of the year 9999.
_LATEST = 2_932_532 * DAY
# Weekends and holidays move some dates by a few days.
_MOST_DAYS_MOVED = 4
_LEAST_SHARE_IN_PLACE = 0.6

# A pandas frequency that picks days in each month, or a day of the month.
Anchor = str | int


def _wall(times: Times, zone: tzinfo | None) -> Times:
    """As the zone's clocks show them."""
    return times if zone is None else as_times(as_dates(times, zone).tz_localize(None))


def _keeps_to(times: Times, step: int) -> bool:
    return not (np.diff(times) % step).any()


def _clock(times: Times, step: int, zone: tzinfo | None) -> tzinfo | None:
    """`zone` if the steps follow its clocks into summer time, as days do and hours do not."""
    fits_wall, fits_utc = (_keeps_to(clock, min(step, DAY)) for clock in (_wall(times, zone), times))
    return zone if (fits_wall if fits_wall != fits_utc else step >= DAY) else None


@cache
def _days_of_decade(anchor: Anchor, decade: int) -> Times:
    months = np.arange(120 * decade, 120 * decade + 121).astype("datetime64[M]").astype("datetime64[D]")
    if isinstance(anchor, int):
        return np.minimum(months[:-1] + anchor, months[1:]).astype(np.int64) - 1
    return as_times(pd.date_range(months[0], months[-1] - 1, freq=anchor)) // DAY


def _anchored_days(anchor: Anchor, first: int, last: int) -> Times:
    """Days since 1970, from before the time `first` to after `last`."""
    decades = range((first // MONTH - 2) // 120, min(last // MONTH + 2, _LATEST // MONTH - 120) // 120 + 1)
    return np.concatenate([_days_of_decade(anchor, decade) for decade in decades])


def _distances(points: Times, to: Times) -> Times:
    """From each point to the nearest of the sorted `to`."""
    after = to.searchsorted(points)
    return np.minimum(np.abs(to.take(after, mode="clip") - points), np.abs(to.take(after - 1, mode="clip") - points))


def _anchor(wall: Times, step: int) -> Anchor | None:
    """The days of the month that the times keep to, if their step is half a month or more."""
    if step < 13 * DAY or 17 * DAY < step < 27 * DAY:
        return None
    days, dates = wall // DAY, wall.astype("datetime64[us]")
    numbers = days - dates.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) + 1
    anchors: list[Anchor] = ["SME", "SMS"] if step < 27 * DAY else ["ME", int(np.bincount(numbers).argmax())]
    # Four weeks are not a month, though they stay in its last week for a while.
    is_fixed = _keeps_to(wall, step)
    if step >= 27 * DAY and not is_fixed:
        weekday = pd.Timestamp(dates[-1]).day_name()[:3].upper()
        anchors += ["BME", "BMS", f"WOM-{min(4, (numbers[-1] + 6) // 7)}{weekday}", f"LWOM-{weekday}"]
    shares = {}
    for anchor in anchors:
        moved = _distances(days, _anchored_days(anchor, int(wall[0]), int(wall[-1])))
        if not moved.any():
            return anchor
        shares[anchor] = (moved == 0).mean() if moved.max() <= _MOST_DAYS_MOVED and not is_fixed else 0
    best = max(shares, key=lambda anchor: shares[anchor])
    return best if shares[best] >= _LEAST_SHARE_IN_PLACE else None


def usual_step(times: Times, zone: tzinfo | None = None) -> int | None:
    """The median gap of sorted, distinct `times`: whole mean months for calendar data, None for a single time."""
    if len(times) < 2:
        return None
    step = int(np.quantile(np.diff(times), 0.5, method="lower"))
    if step >= 27 * DAY and _anchor(_wall(times, _clock(times, step, zone)), step):
        return round(step / MONTH) * MONTH
    return step


@dataclass(frozen=True)
class Calendar:
    step: int
    zone: tzinfo | None
    # The zone by whose clocks the steps go, if they do.
    clock: tzinfo | None
    anchor: Anchor | None
    weekdays: tuple[int, ...]
    # The times of day from and before which there are steps.
    hours: tuple[int, int]

    @classmethod
    def of(cls, times: Times, step: int, zone: tzinfo | None = None) -> "Calendar":
        clock = _clock(times, step, zone)
        wall = _wall(times, clock)
        anchor = _anchor(wall, step) if step % MONTH == 0 or step < 27 * DAY else None
        weekdays, hours, local = _WEEK, _ALL_DAY, _wall(times, zone)
        if step <= DAY and len(days := pd.unique(local // DAY)) >= _FEWEST_WORKING_DAYS:
            seen = set(((days + 3) % 7).tolist())
            weekdays = _WEEK[:5] if max(seen) < 5 else tuple(seen) if len(seen) >= 5 else _WEEK
            opens, closes = int((local % DAY).min()), int((local % DAY).max()) + 1
            if DAY % step == 0 and DAY // 24 < closes - opens < DAY - 2 * step:
                hours = (opens, closes)
        return cls(step, zone, clock, anchor, weekdays, hours)

    @property
    def _share(self) -> float:
        """About this share of all steps is within the weekdays and hours."""
        return len(self.weekdays) / 7 * (self.hours[1] - self.hours[0]) / DAY

    def _steps_from(self, time: int, numbers: Times) -> Times:
        """The times that many steps later, less those on days off and after hours."""
        wall = int(_wall(np.array([time]), self.clock)[0])
        if self.anchor is None:
            times = wall + self.step * numbers
        else:
            days = _anchored_days(self.anchor, wall, wall + int(numbers[-1] + 1) * (self.step + 3 * DAY))
            places = np.abs(days - wall // DAY).argmin() + numbers * max(1, self.step // MONTH)
            times = days[places] * DAY + wall % DAY
        if self.clock is not None:
            is_summer = np.ones(len(times), bool)
            times = np.unique(as_times(as_dates(times).tz_localize(self.clock, is_summer, "shift_forward")))
        if self._share < 1:
            days, hours = np.divmod(_wall(times, self.zone), DAY)
            # 1970 began on a Thursday.
            times = times[np.isin((days + 3) % 7, self.weekdays) & (self.hours[0] <= hours) & (hours < self.hours[1])]
        return times

    def following(self, last: int, count: int, start: int | None = None) -> Times:
        """The `count` times after `last`, from `start` on if that is later."""
        if max(last, start or last) + 2 * count * self.step > _LATEST - 250 * MONTH:
            raise InputError(
                f"{count:,} steps of {describe_step(self.step)} reach too far for a date. Lower data.horizon."
            )
        # Steps are uneven, so the first one that is due may be on either side of the estimate.
        skipped = 0 if start is None else (start - last) // (self.step + 3 * DAY * bool(self.anchor))
        needed = count + 2 + (0 if start is None else max(0, (start - last) // self.step - skipped))
        needed = needed if self._share == 1 else int(2 * needed / self._share) + 3 * DAY // self.step
        ahead = self._steps_from(last, max(1, skipped - 1) + np.arange(needed + 2))
        return ahead[ahead >= (last if start is None else start)][:count]

    def absent(self, times: Times, most: int) -> Times | None:
        """The steps that have no row. None if the rows keep to no steps, or span over `most` more than they fill."""
        span = int(times[-1] - times[0]) // self.step
        is_regular = self.anchor is not None or _keeps_to(_wall(times, self.clock), self.step)
        if not is_regular or int(span * self._share) >= len(times) + most:
            return None
        steps = self._steps_from(int(times[0]), np.arange(span + span // 8 * bool(self.anchor) + 2))
        steps = steps[steps < times[-1]]
        return steps[2 * _distances(steps, times) >= self.step]

    def is_complete(self, times: Times) -> bool:
        absent = self.absent(times, most=len(times))
        return absent is not None and not len(absent)
