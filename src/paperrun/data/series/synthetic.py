"""Generated series that need no download: waves, a trend and autoregressive noise, at three resolutions."""

from typing import Any

import numpy as np
from scipy.signal import lfilter

from paperrun.data.base import Stage
from paperrun.data.series.clock import DAY
from paperrun.data.series.series import DataSet, Layout, Table
from paperrun.data.series.tabular import TabularSeries
from paperrun.options import Count, Natural, checked

_STEPS = {"quarter_hourly": DAY // 96, "hourly": DAY // 24, "daily": DAY}
# {period in days: the largest amplitude}
_WAVES = {0.5: 0.5, 1.0: 1.5, 7.0: 1.0, 365.25: 1.5}
_FIRST_DAY = 14_610  # 2010-01-01


class SyntheticSeries(TabularSeries):
    @checked
    def __init__(self, *, channels: Count, length: Count, seed: Natural, **shared: Any) -> None:
        super().__init__(**shared)
        self.channels = channels
        self.length = length
        self.seed = seed

    def read_sets(self, stage: Stage) -> list[DataSet]:
        random = np.random.default_rng(self.seed)
        layout = Layout("date", [f"channel_{number}" for number in range(self.channels)])
        sets = []
        for name, step in _STEPS.items():
            times = _FIRST_DAY * DAY + step * np.arange(self.length)
            days = (times - times[0])[:, None] / DAY
            values = lfilter([0.15], [1, -0.9], random.normal(size=(self.length, self.channels)), axis=0)
            values += random.normal(0, 0.5, self.channels) * np.linspace(0, 1, self.length)[:, None]
            for period, largest in _WAVES.items():
                amplitude = random.uniform(0.3, 1, self.channels)
                phase = random.uniform(size=self.channels)
                values += largest * amplitude * np.sin(2 * np.pi * (days / period + phase))
            sets.append(self.data_set(Table(name, layout, {"": (times, values)}), stage))
        self.describe(sets, "generated waves", synthetic=True)
        return sets
