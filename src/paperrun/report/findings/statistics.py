"""Confidence intervals over seeds (Student's t) and over items (paired bootstrap)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv, ndtr, stdtrit

_RESAMPLES = 4000
_DRAWS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Interval:
    """`low` and `high` are None where the data allow no bounded interval."""

    estimate: float | None
    low: float | None = None
    high: float | None = None


def _critical(n: int, confidence: float) -> float:
    return float(stdtrit(n - 1, (1 + confidence) / 2))


def mean_interval(values: ArrayLike, confidence: float = 0.95) -> Interval:
    """mean ± t s / sqrt(n). Give it differences for a paired interval."""
    sample = np.asarray(values, dtype=float)
    mean = float(sample.mean())
    if len(sample) < 2:
        return Interval(mean)
    half = _critical(len(sample), confidence) * float(sample.std(ddof=1)) / math.sqrt(len(sample))
    return Interval(mean, mean - half, mean + half)


def ratio_interval(top: ArrayLike, bottom: ArrayLike, confidence: float = 0.95) -> Interval:
    """Fieller's interval for mean(top) / mean(bottom), paired: the r for which top - r bottom may have mean 0."""
    x, y = np.asarray(top, dtype=float), np.asarray(bottom, dtype=float)
    if y.mean() == 0:
        return Interval(None)
    estimate = float(x.mean() / y.mean())
    if len(x) < 2:
        return Interval(estimate)
    spread = np.cov(x, y) * _critical(len(x), confidence) ** 2 / len(x)
    a, b, c = y.mean() ** 2 - spread[1, 1], x.mean() * y.mean() - spread[0, 1], x.mean() ** 2 - spread[0, 0]
    if a <= 0:
        return Interval(estimate)
    root = math.sqrt(max(b * b - a * c, 0.0))
    return Interval(estimate, float((b - root) / a), float((b + root) / a))


def item_interval(
    scores: NDArray[np.float64],
    other: NDArray[np.float64] | None = None,
    *,
    ratio: bool = False,
    confidence: float = 0.95,
) -> Interval:
    """For the mean of `scores`, (seeds, items), or its difference from or ratio to the mean of `other`.

    Items are resampled in pairs, and the percentiles are widened as a t interval is wider than a normal one
    (Hesterberg's expanded interval). With several seeds, the t interval over seeds is added in quadrature.
    """
    num_seeds, num_items = scores.shape
    if other is not None and not ratio:
        return _widened_for_rare(item_interval(scores - other, confidence=confidence), scores, other, confidence)
    per_item = scores.mean(0)
    bottom = np.ones(num_items) if other is None else other.mean(0)
    if bottom.mean() == 0:
        return Interval(None)
    estimate = float(per_item.mean() / bottom.mean())
    if num_items < 2:
        return Interval(estimate)
    generator = np.random.default_rng(0)
    at_once = max(1, min(_RESAMPLES, _DRAWS_AT_ONCE // num_items))
    draws = (generator.integers(num_items, size=(at_once, num_items)) for _ in range(0, _RESAMPLES, at_once))
    with np.errstate(divide="ignore", invalid="ignore"):
        resampled = np.concatenate([per_item[picked].sum(1) / bottom[picked].sum(1) for picked in draws])
    if not np.isfinite(resampled).all():
        return Interval(estimate)
    tail = float(ndtr(-math.sqrt(num_items / (num_items - 1)) * _critical(num_items, confidence)))
    below, above = np.abs(np.quantile(resampled, [tail, 1 - tail]) - estimate)
    if num_seeds > 1:
        seeds = (
            mean_interval(scores.mean(1), confidence)
            if other is None
            else ratio_interval(scores.mean(1), other.mean(1), confidence)
        )
        if seeds.low is None or seeds.high is None:
            return Interval(estimate)
        below, above = math.hypot(below, estimate - seeds.low), math.hypot(above, seeds.high - estimate)
    interval = Interval(estimate, float(estimate - below), float(estimate + above))
    return _widened_for_rare(interval, scores, other, confidence, ratio=other is not None)


def _widened_for_rare(
    interval: Interval,
    scores: NDArray[np.float64],
    other: NDArray[np.float64] | None,
    confidence: float,
    *,
    ratio: bool = False,
) -> Interval:
    """For right/wrong scores. A bootstrap cannot draw an outcome that it has not seen, so rare ones look too certain.

    The interval is made to contain the exact binomial one. For a difference, those of the shares of items won and
    lost are combined in quadrature (Newcombe's method). A ratio is 1 + that difference / the mean of `other`.
    """
    is_binary = np.isin(scores, (0, 1)).all() and (other is None or np.isin(other, (0, 1)).all())
    if not is_binary or interval.estimate is None or interval.low is None or interval.high is None:
        return interval
    per_item = (scores if other is None else scores - other).mean(0)
    fewer_won, more_won = _binomial_margins(per_item.clip(min=0), confidence)
    fewer_lost, more_lost = (0.0, 0.0) if other is None else _binomial_margins(-per_item.clip(max=0), confidence)
    unit = float(other.mean()) if other is not None and ratio else 1.0
    low = min(interval.low, interval.estimate - math.hypot(fewer_won, more_lost) / unit)
    high = max(interval.high, interval.estimate + math.hypot(more_won, fewer_lost) / unit)
    least, most = (0.0, math.inf) if ratio else (0.0 if other is None else -1.0, 1.0)
    return Interval(interval.estimate, max(low, least), min(high, most))


def _binomial_margins(shares: NDArray[np.float64], confidence: float) -> tuple[float, float]:
    """How far Clopper and Pearson's interval reaches below and above the mean of `shares`, (items,) in [0, 1]."""
    hits, misses, tail = shares.sum(), (1 - shares).sum(), (1 - confidence) / 2
    low = betaincinv(hits, misses + 1, tail) if hits else 0.0
    high = betaincinv(hits + 1, misses, 1 - tail) if misses else 1.0
    return float(shares.mean() - low), float(high - shares.mean())
