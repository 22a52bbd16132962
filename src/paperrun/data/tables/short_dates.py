"""Dates that leave something open: which of their numbers is the day, the month or the year, and which century."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from paperrun.data.tables.columns import Column, Understood
from paperrun.data.tables.options import ReadOptions
from paperrun.data.tables.rows import Rows

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*"
_TIME = r"(?P<time>(?:[ T,].*)?)$"
_NUMBERS = rf"^(?P<a>\d{{1,2}})[/.\-] ?(?P<b>\d{{1,2}})[/.\-] ?(?P<c>\d{{4}}|\d\d){_TIME}"
_DAY_FIRST = rf"(?i)^(?P<a>\d{{1,2}})[-/. ]*(?P<b>{MONTH})[-/., ']*(?P<c>\d\d){_TIME}"
_MONTH_FIRST = rf"(?i)^(?P<a>{MONTH})[-/. ]*(?P<b>\d{{1,2}})[-/, ']+(?P<c>\d\d){_TIME}"
_MONTH_ALONE = (rf"(?i)^(?P<b>{MONTH})[-/. ']*(?P<c>\d\d)$", rf"(?i)^(?P<c>\d{{1,2}})[-/. ]*(?P<b>{MONTH})$")
_MONTH_BY_NUMBER = r"^(?P<b>\d{1,2})[-/](?P<c>\d\d)$"
# Fewer distinct dates say nothing by their spacing.
_ENOUGH_DATES = 8
# A column whose last year is one of these may be a history or a projection.
_OPEN_YEARS = range(40, 69)


def _days(parts: pd.DataFrame, order: str, first_year: int) -> pd.Series:
    """NaT where there is no such day."""
    year, month, day = (parts["abc"[order.index(letter)]] for letter in "ymd")
    year = year.where(year > 99, first_year + (year - first_year) % 100)
    return pd.to_datetime(pd.DataFrame({"year": year, "month": month, "day": day}).clip(upper=9999), errors="coerce")


def _first_year(years: pd.Series) -> int | None:
    """Of the century that keeps the years together. None if they leave no gap, or may end in either century."""
    used = np.unique(years)
    gaps = np.diff(used, append=used[0] + 100)
    last = int(used[gaps.argmax()])
    if gaps.max() == 1 or last in _OPEN_YEARS:
        return None
    return last + (1801 if last >= _OPEN_YEARS.stop else 1901)


def _is_a_run(days: pd.Series) -> bool:
    """Whether at least half of the steps from the first date to the last are there."""
    gaps = np.diff(np.unique(days))
    return not days.isna().any() and len(gaps) > 2 and bool(gaps.mean() <= 2 * gaps.min())


class ShortDates:
    """The column as a whole decides, or else the user is asked."""

    def __init__(self, rows: Rows, column: Column, options: ReadOptions, understood: Understood) -> None:
        self.rows = rows
        self.name = column.name
        self.options = options
        self.understood = understood

    def _refuse(self, is_bad: pd.Series, problem: str) -> None:
        if is_bad.any():
            raise self.rows.bad_value(int(is_bad.idxmax()), self.name, problem)

    def refuse_lookalikes(self, cells: pd.Series) -> None:
        """Columns whose every cell passes for a year or a month, though together they are something else."""
        if not cells.str.fullmatch(r"\d{4}(?:[-/.]\d\d?)?").all():
            return
        years, rest = cells.str[:4].astype(int), cells.str[5:].replace("", "0").astype(int)
        if years.nunique() < 2:
            return
        if (rest == (years + 1) % 100).all():
            self._refuse(years > 0, "may be a month, or a span of two years. Write its first day, as in 2024-04-01.")
        if rest.nunique() > 1 and (cells.str.len() < 7).all():
            self._refuse(rest > 0, "may be a month, or another part of a year. Write it as 2024-03 or 2024Q1.")
        if not rest.any() and (years // 100).nunique() > 1 and (years % 100).between(1, 12).all():
            problem = "may be a year, or a year and a month. Write it as 2024-01-01 or 2024-03."
            self._refuse((years % 100 == 12) & (years + 89).isin(years), problem)

    def as_iso(self, cells: pd.Series) -> pd.Series:
        """`cells` is indexed by row. Those in other forms stay as they are."""
        cells, asked = cells.copy(), self.options.date_order
        for pattern in (_NUMBERS, _DAY_FIRST, _MONTH_FIRST, *_MONTH_ALONE, _MONTH_BY_NUMBER):
            found = pc.extract_regex(pa.array(cells), pattern)
            if found.null_count == len(found):
                continue
            texts = pa.Table.from_struct_array(found).to_pandas().set_axis(cells.index)[np.asarray(found.is_valid())]
            parts = pd.DataFrame({name: _numbers(texts[name]) if name in texts else 1 for name in "abc"})
            if pattern == _MONTH_BY_NUMBER and not parts.b.max() <= 12 < parts.c.max():
                # The month may be the second number.
                continue
            if pattern == _NUMBERS:
                order = asked or self._or_year_first(parts, self._day_or_month_first(parts))
            elif pattern == _DAY_FIRST:
                order = ("ymd" if asked == "ymd" else "dmy") if asked else self._or_year_first(parts, "dmy")
            elif pattern == _MONTH_FIRST:
                order = "mdy"
            else:
                order = "dmy"
                if not asked:
                    self._check_years(parts)
            self.understood.facts.append(f"{self.name} as {order if 'a' in texts else 'month and year'}")
            days = _days(parts, order, self._century(parts, order))
            self._refuse(days.isna(), f"is not a date in the order {order}.")
            time = texts["time"].str.lstrip(",") if "time" in texts else ""
            cells[texts.index] = days.dt.strftime("%Y-%m-%d") + time
        return cells

    def _day_or_month_first(self, parts: pd.DataFrame) -> str:
        is_day, is_month = parts.a > 12, parts.b > 12
        if is_day.any() and is_month.any():
            if _days(parts, "ymd", 1969).notna().all():
                return "ymd"
            earlier, later = sorted((int(is_day.idxmax()), int(is_month.idxmax())))
            problem = f"has day and month the other way from {self.rows.unit} {self.rows.positions[earlier]}."
            raise self.rows.bad_value(later, self.name, problem)
        if not (is_day | is_month).any():
            problem = "may be day first or month first. Set data.read.date_order=dmy or data.read.date_order=mdy."
            self._refuse(parts.a != parts.b, problem)
        return "mdy" if is_month.any() else "dmy"

    def _or_year_first(self, parts: pd.DataFrame, order: str) -> str:
        """24/03/25 is taken for the 24th of March, unless the column makes more sense from the other end."""
        usual, other = _days(parts, order, 1969), _days(parts, "ymd", 1969)
        if other.isna().any() or usual.equals(other):
            return order
        if usual.isna().any() or (_is_a_run(other) and not _is_a_run(usual)):
            return "ymd"
        is_tighter = other.nunique() >= _ENOUGH_DATES and 2 * (other.max() - other.min()) < usual.max() - usual.min()
        if _is_a_run(other) or (is_tighter and not _is_a_run(usual)):
            problem = f"may have the year first or last. Set data.read.date_order=ymd or data.read.date_order={order}."
            self._refuse(usual != other, problem)
        return order

    def _check_years(self, parts: pd.DataFrame) -> None:
        """Excel shows January 2015 as Jan-15, and so may a program the 15th of January."""
        as_months, as_days = _days(parts, "dmy", 1969), _days(parts.assign(a=2000), "ymd", 1969)
        month_changes, number_changes = ((parts[name].diff().fillna(0) != 0).sum() for name in "bc")
        steps_by_month = month_changes > 2 * number_changes
        if not (as_days.isna().any() or steps_by_month or (_is_a_run(as_months) and not _is_a_run(as_days))):
            self._refuse(
                parts.a == 1,
                "may be a month and a year, or a day without a year. If it is a month, set data.read.date_order=dmy. "
                "If it is a day, save the dates with their years.",
            )

    def _century(self, parts: pd.DataFrame, order: str) -> int:
        years = parts["abc"[order.index("y")]]
        is_short = years < 100
        if self.options.first_year or len(parts[is_short].drop_duplicates()) < _ENOUGH_DATES:
            # As in POSIX.
            return self.options.first_year or 1969
        first_year = _first_year(years[is_short])
        if first_year is None:
            self._refuse(is_short, "may be in either century. Give the earliest year as data.read.first_year=YYYY.")
        return first_year or 1969


def _numbers(texts: pd.Series) -> pd.Series:
    meanings = {text: int(text) if text.isdigit() else MONTHS.index(text[:3].lower()) + 1 for text in texts.unique()}
    return texts.map(meanings)
