from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from benchmarks import switchbacks as simulated
from liftmart.stats import inference, schedules, switchback

LAGS, CYCLES = [*range(1, 13), 24, 168], {24, 168}
TICKETS = np.array([0, 0, 1, 1])


def market(seed, **settings):
    rng = np.random.default_rng(seed)
    return simulated.simulate(simulated.Market(**settings), simulated.coin_flips, rng)[0]


def frame_of(periods):
    return pd.DataFrame(
        {"y": periods.terms[:, 0], "w": periods.arm, "place": periods.place, "hour": periods.hour}
    ).assign(stretch=switchback.stretches(periods.number))


def test_the_effect_and_its_error_are_those_of_statsmodels():
    rng = np.random.default_rng(1)
    schedule, hours = rng.integers(2, size=(3, 8 * 168)), np.arange(8 * 168)
    own_weeks = rng.normal(0, 5, (3, 168))[:, hours % 168]
    periods = simulated.as_periods(
        schedule, hours, own_weeks + schedule + rng.normal(size=schedule.shape)
    )
    fit, rows = switchback.compare(periods, 0, 1), frame_of(periods)
    assert fit.adjusted_for == "each place's hours of the week"

    rows["cell"] = 168 * rows.place + rows.hour % 168
    within = rows[["y", "w"]] - rows.groupby("cell")[["y", "w"]].transform("mean")
    first = smf.ols("y ~ 0 + w", within).fit()
    level = rows.y - first.resid - first.params["w"] * rows.w
    product = (rows.w - rows.w.mean()) * (level - level.mean())
    within["product"] = product - product.groupby(rows.cell).transform("mean")
    wanted = smf.ols("y ~ 0 + w + product", within).fit(
        cov_type="cluster", cov_kwds={"groups": rows.stretch}
    )
    assert fit.comparison.effect == pytest.approx(wanted.params["w"], rel=1e-9)
    # statsmodels is not told of the 504 means that were taken out.
    unshrunk = wanted.bse["w"] * np.sqrt(len(rows) / (len(rows) - 504))
    assert fit.comparison.se == pytest.approx(unshrunk, rel=0.02)


def test_without_adjustment_it_is_the_difference_of_means_with_clustered_errors():
    periods = market(2)
    rows, found = frame_of(periods), switchback.compare(periods, 0, 1, adjust=False).comparison
    wanted = smf.ols("y ~ w", rows).fit(cov_type="cluster", cov_kwds={"groups": rows.stretch})
    assert found.means == pytest.approx(rows.groupby("w").y.mean().to_numpy())
    assert found.se == pytest.approx(wanted.bse["w"], rel=0.02)
    assert switchback.compare(periods, 0, 1).comparison.se < found.se / 2


@pytest.mark.parametrize("seed", range(3))
def test_it_does_not_depend_on_units_order_or_which_arm_is_the_baseline(seed):
    periods = market(seed, n_days=8)
    plain = switchback.compare(periods, 0, 1).comparison
    shuffled = periods.only(np.random.default_rng(seed).permutation(len(periods.arm)))
    other = switchback.compare(replace(shuffled, terms=1e3 * shuffled.terms - 7), 1, 0).comparison
    assert [-other.effect / 1e3, other.se / 1e3, other.df] == pytest.approx(
        [plain.effect, plain.se, plain.df]
    )


def test_a_ratio_with_a_constant_denominator_is_the_mean_over_it():
    periods = market(3, n_days=8)
    ratio = replace(periods, terms=np.column_stack([periods.terms, np.full(len(periods.arm), 4)]))
    mean, found = (switchback.compare(own, 0, 1).comparison for own in (periods, ratio))
    assert [4 * found.effect, 4 * found.se] == pytest.approx([mean.effect, mean.se])


def test_a_ratio_is_undefined_where_an_arm_has_no_denominator():
    periods = market(3, n_days=2)
    events = (periods.arm == 1) / 3
    ratio = replace(periods, terms=np.column_stack([periods.terms[:, 0] * events, events]))
    assert np.isnan(switchback.compare(ratio, 0, 1).comparison.effect)


def test_places_that_never_switch_and_outcomes_that_never_vary_give_no_error_bar():
    periods = market(4, n_days=3)
    assert np.isnan(switchback.compare(replace(periods, arm=periods.place % 2), 0, 1).comparison.se)
    assert np.isnan(
        switchback.compare(replace(periods, terms=0 * periods.terms), 0, 1).comparison.se
    )
    assert np.isnan(switchback.compare(periods.only(slice(0)), 0, 1).comparison.se)


@pytest.mark.slow
def test_intervals_cover_even_where_places_switch_together():
    rng, covered = np.random.default_rng(5), []
    for scheduler in simulated.SCHEDULERS * 100:
        periods, effect, _ = simulated.simulate(simulated.Market(n_days=7), scheduler, rng)
        found = switchback.compare(periods, 0, 1).comparison
        covered.append(
            abs(found.effect - effect) < inference.critical_value(found.df, 0.05) * found.se
        )
    assert 0.92 < np.mean(covered) < 0.98


def test_carry_over_is_found_past_the_washout_and_not_within_it():
    within, past = (market(6, lift=0.3, carried_slots=slots) for slots in (1, 3))
    none, some = (switchback.carry_over(periods, 0, 1) for periods in (within, past))
    assert abs(none.effect) < 2.5 * none.se
    own = switchback.compare(past, 0, 1).comparison
    assert some.effect / own.effect == pytest.approx(2 / 3, abs=0.15)


@pytest.mark.parametrize(
    "tickets", [TICKETS, np.array([0, 0, 0, 0, 1, 1]), np.repeat([0, 1, 2], 2)]
)
@pytest.mark.parametrize(("n_days", "cycle"), [(6, 24), (42, 168)])
def test_a_drawn_schedule_is_balanced_in_each_block_and_hour(tickets, n_days, cycle):
    drawn = schedules.draw(tickets, 24 * n_days, [24, 168], np.random.default_rng(7))
    assert (np.sort(drawn.reshape(-1, len(tickets))) == tickets).all()
    assert (drawn.reshape(-1, cycle) == 0).mean(axis=0) == pytest.approx((tickets == 0).mean())


@pytest.mark.parametrize("scheduler", simulated.SCHEDULERS)
@pytest.mark.parametrize("n_days", [2, 14])
def test_random_schedules_show_no_pattern(scheduler, n_days):
    rng = np.random.default_rng(8)
    drawn = [scheduler(6, 24 * n_days, [24, 168], rng) for _ in range(50)]
    assert min(schedules.strongest_pattern(own, LAGS, CYCLES).p_value for own in drawn) > 0.001
    n_tied = np.median([schedules.places_per_draw(own) for own in drawn])
    assert n_tied == pytest.approx(6 if scheduler is simulated.all_together else 1)


@pytest.mark.parametrize(
    "arms",
    [
        np.arange(168) % 2,
        np.arange(168) // 2 % 2,
        np.arange(168) % 3,
        (np.arange(168) + np.arange(168) // 24) % 2,
        np.tile(np.random.default_rng(9).integers(2, size=24), 7),
        np.random.default_rng(9).integers(2, size=56).repeat(3),
    ],
    ids=["alternating", "in twos", "rotating", "flipped daily", "same each day", "longer draws"],
)
def test_regular_schedules_are_found(arms):
    assert schedules.strongest_pattern(np.tile(arms, (3, 1)), LAGS, CYCLES).p_value < 0.001
