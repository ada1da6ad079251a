"""How often an impact study finds a launch that never happened, or misses one, and how fast it is.

python -m benchmarks.impacts stations chicago_stations.csv [LAUNCHES] [--peer PYTHON]
python -m benchmarks.impacts simulated [RUNS]
python -m benchmarks.impacts speed [--peer PYTHON]

PYTHON is an interpreter that has tfcausalimpact and bsts-causalimpact. Times are CPU seconds.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from liftmart.stats.impact.analysis import (
    MAX_R_HAT,
    Sampling,
    average_effects,
    estimate_bsts,
    estimate_did,
    fit_bsts,
)
from liftmart.stats.impact.did import MIN_PRE_TREND_P, did_interval, pre_trend
from liftmart.stats.impact.effects import posterior_interval
from liftmart.stats.impact.model import Model, Series
from liftmart.stats.moments import Array

ALPHA = 0.05
WEEKLY = Model(seasons=(7,))
PLANTED = 1.1


def series_of(columns: Array, start: int) -> Series:
    return Series(columns[:, 0], columns[:, 1:], np.empty((len(columns), 0)), start)


def station_launches(path: Path, count: int) -> Iterator[Series]:
    """A year and then four weeks, at a random station and date, with four random controls."""
    riders = np.genfromtxt(path, delimiter=",", skip_header=1)[:, 1:]
    rng = np.random.default_rng(1)
    for _ in range(count):
        first, stations = rng.integers(len(riders) - 392), rng.permutation(riders.shape[1])[:5]
        yield series_of(riders[first : first + 393, stations], 365)


def simulated_launch(
    rng: np.random.Generator, memory: float, before: int, after: int, controls: int = 2
) -> Series:
    """The series share a random walk and a week. `memory` is the autocorrelation of the rest."""
    periods = before + after
    shared = rng.normal(size=periods).cumsum() + 3 * np.sin(2 * np.pi * np.arange(periods) / 7)
    lags = np.subtract.outer(np.arange(periods), np.arange(periods))
    own = np.tril(memory ** np.abs(lags)) @ rng.normal(size=(periods, 1 + controls))
    return series_of(100 + shared[:, None] + own, before)


def trial(series: Series, model: Model) -> dict[str, tuple[bool, bool]]:
    """Whether each interval gives a verdict as it is, and `better` with the planted lift.

    Nothing that is fitted depends on the response after the launch, so one fit serves both.
    """
    response = np.append(series.response[: series.start], series.after * PLANTED)
    lifted, fit = replace(series, response=response), fit_bsts(series, model, Sampling(), ALPHA)
    bsts = estimate_bsts(series, model, fit, 0, ALPHA)
    actual = lifted.after[~np.isnan(lifted.after)]
    bsts_lifted = replace(bsts.forecast, actual=actual)
    bsts_own = posterior_interval(average_effects(lifted, fit.posterior.paths), ALPHA)
    methods = [("bsts", bsts, bsts_lifted, bsts_own, fit.r_hat <= MAX_R_HAT)]
    if series.controls.size:
        did = estimate_did(series, model, ALPHA)
        did_lifted = replace(did.forecast, actual=actual)
        did_own = did_interval(lifted, model, did_lifted, ALPHA)
        is_level = pre_trend(series, model)[1] >= MIN_PRE_TREND_P
        methods.append(("did", did, did_lifted, did_own, is_level))
    outcomes = {}
    for name, estimate, forecast, own, is_trusted in methods:
        outcomes[f"{name}, own interval"] = estimate.own.p_value < ALPHA, own.low > 0
        outcomes[f"{name}, published"] = (
            is_trusted and estimate.published.p_value < ALPHA,
            is_trusted and estimate.trial.widen(forecast, own, ALPHA).low > 0,
        )
        outcomes[f"{name}, untrusted"] = not is_trusted, not is_trusted
    return outcomes


def ask_peer(python: str, peer: str, launches: list[Series]) -> list[dict[str, float]]:
    jobs = [(np.column_stack([s.response, s.controls]).tolist(), s.start) for s in launches]
    command = [python, str(Path(__file__).with_name("impact_peers.py")), peer]
    done = subprocess.run(
        command, input=json.dumps(jobs), text=True, stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def show(label: str, trials: list[dict[str, tuple[bool, bool]]]) -> None:
    for name in trials[0]:
        placebo, planted = np.mean([outcomes[name] for outcomes in trials], axis=0)
        print(f"{label}; {name}: placebo {placebo:.1%}; planted {planted:.1%}", flush=True)


def stations(path: Path, count: int, peer: str | None) -> None:
    launches, trials = list(station_launches(path, count)), []
    for series in launches:
        trials.append(trial(series, WEEKLY))
        print(f"{len(trials)} of {count}", end="\r", file=sys.stderr)
    show(f"{count} launches", trials)
    if peer:
        trials = []
        for series, found in zip(
            launches, ask_peer(peer, "bsts-causalimpact", launches), strict=True
        ):
            actual, low, high = series.after.mean(), found["low"], found["high"]
            trials.append(
                {"bsts-causalimpact": (not low <= actual <= high, actual * PLANTED > high)}
            )
        show(f"{count} launches", trials)


def simulated(runs: int) -> None:
    """A short past, which holds no three placebos as long as the launch."""
    for memory in 0, 0.8, 1:
        rng = np.random.default_rng(1)
        launches = (simulated_launch(rng, memory, 70, 30) for _ in range(runs))
        show(f"autocorrelation {memory}", [trial(series, Model()) for series in launches])


def speed(peer: str | None) -> None:
    series, fits, studies = simulated_launch(np.random.default_rng(1), 0.5, 470, 30, 10), [], []
    for seed in range(5):
        began = time.process_time()
        fit = fit_bsts(series, WEEKLY, Sampling(seed=seed), ALPHA)
        fits.append(time.process_time() - began)
        estimate_bsts(series, WEEKLY, fit, seed, ALPHA)
        studies.append(time.process_time() - began)
        print(f"seed {seed}: {len(fit.posterior.variances)} draws in {fits[-1]:.2f} s")
    print(f"liftmart: {np.median(fits):.2f} s; with its placebos {np.median(studies):.2f} s")
    for name in ("tfcausalimpact", "bsts-causalimpact") if peer else ():
        seconds = [found["seconds"] for found in ask_peer(peer, name, [series] * 2)]
        print(f"{name}: {min(seconds):.2f} s, the faster of {np.round(seconds, 2)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("what", choices=["stations", "simulated", "speed"])
    parser.add_argument("words", nargs="*")
    parser.add_argument("--peer")
    asked = parser.parse_args()
    if asked.what == "stations":
        stations(Path(asked.words[0]), int([*asked.words, 300][1]), asked.peer)
    elif asked.what == "simulated":
        simulated(int([*asked.words, 100][0]))
    else:
        speed(asked.peer)
