"""How often an hourly impact study finds a launch that never happened, or misses one.

python -m benchmarks.impacts_hourly simulated [LAUNCHES FOR EACH DESIGN]
python -m benchmarks.impacts_hourly hour.csv [LAUNCHES FOR EACH DESIGN]

hour.csv is the UCI Bike Sharing data set (Fanaee-T and Gama, 2013). The model's settings were chosen
on the simulated series alone. Choose none by the real ones: once one is, the figure needs other data.
"""

import sys
import time
from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy import signal

from benchmarks.impacts import series_of, show, trial
from liftmart.stats.impact.model import Model
from liftmart.stats.moments import Array

HOURLY = Model(seasons=(24, 168), cycles=(24, 168))
# Hours before the launch and after it, and whether there is a control.
DESIGNS = (4 * 168, 6, False), (6 * 168, 72, False), (6 * 168, 72, True), (12 * 168, 168, True)


def simulated(rng: np.random.Generator, hours: int) -> Array:
    """Two counts with rush hours on weekdays, which share a drift and spells of their own."""
    times = rng.integers(168) + np.arange(hours)
    hour, is_weekend = times % 24, times % 168 >= 120
    rush = np.exp(-((hour - 8) ** 2) / 3) + np.exp(-((hour - 18) ** 2) / 5)
    shape = 0.05 + np.where(is_weekend, np.exp(-((hour - 14) ** 2) / 30), rush)
    memory = rng.uniform(0.6, 0.98)
    spells = signal.lfilter([(1 - memory**2) ** 0.5], [1, -memory], rng.normal(size=(3, hours)))
    shared = 0.1 * spells[2] + rng.normal(0, 0.003, hours).cumsum()
    return rng.poisson(400 * shape * np.exp(shared + 0.05 * spells[:2])).T.astype(float)


def rentals(path: str) -> Array:
    """Registered and casual riders. An hour with no row is unknown."""
    rows = pl.read_csv(path)
    hours = (24 * rows["dteday"].rle_id() + rows["hr"]).to_numpy()  # every day has rows
    table = np.full((hours[-1] + 1, 2), np.nan)
    table[hours] = rows["registered", "casual"].to_numpy()
    return table


def windows(source: str, hours: int, count: int) -> Iterator[Array]:
    rng, table = np.random.default_rng(0), None if source == "simulated" else rentals(source)
    for _ in range(count):
        if table is None:
            yield simulated(rng, hours)
        else:
            yield table[(first := rng.integers(len(table) - hours)) : first + hours]


def main(source: str, count: int) -> None:
    for before, after, has_control in DESIGNS:
        began = time.process_time()
        trials = [
            trial(series_of(window[:, : 1 + has_control], before), HOURLY)
            for window in windows(source, before + after, count)
        ]
        label = f"{before} + {after} hours, {'a' if has_control else 'no'} control"
        show(label, trials)
        print(f"{label}: {(time.process_time() - began) / count:.1f} CPU seconds a launch")


if __name__ == "__main__":
    main(sys.argv[1], int([*sys.argv[2:], 50][0]))
