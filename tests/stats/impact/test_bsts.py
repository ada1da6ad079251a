from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks.impacts import series_of, simulated_launch
from liftmart.stats.impact.analysis import Sampling, average_effects, fit_bsts
from liftmart.stats.impact.bsts import Effort, Structure
from liftmart.stats.impact.model import Model, Priors


def posterior_of(series, model):
    rng, structure = np.random.default_rng(0), Structure(series, model)
    return structure.sample(structure.scattered_starts(1, rng), Effort(100, 150, 600), rng)


def forecast_error(series, model):
    return np.sqrt(np.mean((posterior_of(series, model).paths.mean(axis=0) - series.after) ** 2))


@pytest.mark.parametrize(
    ("file", "columns", "start", "total", "sd"),
    [
        ("arma", ["y", "X"], 70, 3610, 9.1),
        ("basque", ["Basque", "another"], 21, 189.8, 6.89),
        ("comparison", ["CHANGED", *(f"NOT_CHANGED_{i}" for i in "123")], 90, 1_426_171, 13_253),
        ("google", ["y", "x1", "x2"], 61, 3883, 134.2),
        ("volkswagen", ["VolksWagen", "BMW", "Allianz"], 246, 13_522, 438.5),
    ],
)
def test_the_total_prediction_is_the_one_published_from_r(
    real_data, file, columns, start, total, sd
):
    """R CausalImpact's summaries, as published with tfcausalimpact."""
    separator = " " if file == "volkswagen" else ","
    frame = pl.read_csv(real_data / f"impact_{file}.csv", separator=separator, infer_schema=False)
    series = series_of(frame[columns].cast(float).to_numpy(), start)
    totals = fit_bsts(series, Model(), Sampling(), 0.05).posterior.paths.sum(axis=1)
    assert totals.mean() == pytest.approx(total, abs=0.2 * sd)
    assert totals.std() == pytest.approx(sd, rel=0.1)


def test_the_response_after_the_launch_never_reaches_the_fit():
    series = simulated_launch(np.random.default_rng(0), 0, 40, 10)
    lifted = replace(series, response=series.response + 50 * (np.arange(50) >= 40))
    assert (posterior_of(series, Model()).paths == posterior_of(lifted, Model()).paths).all()


def test_units_and_origins_do_not_matter():
    series = simulated_launch(np.random.default_rng(0), 0, 40, 10)
    moved = replace(series, response=series.response * 1e6 - 1e12, controls=series.controls / 1e5)
    effects = (average_effects(s, posterior_of(s, Model()).paths) for s in (series, moved))
    assert next(effects) * 1e6 == pytest.approx(next(effects), abs=10)


def test_only_the_controls_that_matter_are_kept_even_beside_a_copy_and_a_constant():
    rng = np.random.default_rng(0)
    controls = rng.normal(size=(110, 8))
    controls[:, 6], controls[:, 7] = controls[:, 5], 3
    response = 2 * controls[:, 0] - 3 * controls[:, 1] + 0.5 * rng.normal(size=110)
    weights = posterior_of(series_of(np.column_stack([response, controls]), 100), Model()).weights
    assert weights.mean(axis=0) == pytest.approx([2, -3, 0, 0, 0, 0, 0, 0], abs=0.15)
    assert (weights != 0).mean(axis=0) == pytest.approx([1, 1, 0, 0, 0, 0, 0, 0], abs=0.12)


TIME = np.arange(160)
CONTROL = np.random.default_rng(1).normal(size=160)
PARTS = {
    "slope": (0.2 * TIME, Model(has_slope=True)),
    "two seasons": (3 * (TIME % 7 == 0) + 3 * (TIME % 5 == 1), Model(seasons=(7, 5))),
    "long season": (8 * (TIME % 52 == 40), Model(seasons=(52,))),
    "fractional season": (3 * np.sin(2 * np.pi * TIME / 30.4), Model(seasons=(30.4,))),
    "drifting coefficient": (CONTROL * TIME.clip(max=130) / 40, Model(is_dynamic=True)),
}


@pytest.mark.parametrize("part", PARTS)
def test_each_part_of_the_model_forecasts_its_own_pattern(part):
    pattern, model = PARTS[part]
    response = pattern + 0.2 * np.random.default_rng(0).normal(size=160)
    series = series_of(np.column_stack([response, CONTROL][: 1 + model.is_dynamic]), 140)
    assert forecast_error(series, model) < 0.5
    assert forecast_error(series, Model()) > 1


def test_a_holiday_is_forecast_and_one_never_seen_widens_its_day():
    holidays = np.column_stack([TIME % 30 == 0, TIME == 155]).astype(float)
    response = -5 * holidays[:, 0] + 0.2 * np.random.default_rng(0).normal(size=160)
    paths = posterior_of(
        replace(series_of(response[:, None], 140), holidays=holidays), Model()
    ).paths
    assert paths[:, 10].mean() == pytest.approx(-5, abs=0.3)
    assert paths[:, 15].std() > 3 * paths[:, 14].std()


def test_a_missing_period_is_not_zero_and_keeps_the_season_in_step():
    rng = np.random.default_rng(0)
    response = 100 + 5 * (TIME % 7 == 0) + 0.2 * rng.normal(size=160)
    response[:140][rng.random(140) < 0.3] = np.nan
    assert forecast_error(series_of(response[:, None], 140), Model(seasons=(7,))) < 0.4


def test_a_looser_prior_on_the_level_widens_the_forecast():
    series = simulated_launch(np.random.default_rng(0), 0, 60, 20)
    usual, loose = (posterior_of(series, Model(priors=Priors(level_sd=sd))) for sd in (0.01, 0.1))
    assert loose.paths.mean(axis=1).std() > 2 * usual.paths.mean(axis=1).std()
