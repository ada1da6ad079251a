import math

import numpy as np
import pytest

from liftmart.stats.panel.analysis import estimate_panel
from liftmart.stats.panel.design import MAX_TRIED, Planner
from liftmart.stats.panel.estimators import Panel
from tests.stats.panel.markets import markets


def test_the_quietest_regions_rank_first():
    noise = np.array([5, 5, 1, 5, 5, 1, 5, 5]) / 100
    planner = Planner(markets(0, 90, 8, 0.1, noise), [7])
    assert planner.rank(2, (), tuple(range(8)))[0] == (2, 5)
    assert planner.rank(2, (0,), (1, 3, 5))[0] == (0, 5)


def test_many_possible_sets_are_sampled_by_the_seed():
    planner = Planner(markets(0, 40, 20), [5])
    ranked = planner.rank(6, (0,), tuple(range(1, 20)))
    assert MAX_TRIED - 10 < len(ranked) <= MAX_TRIED
    assert all(len(set(group)) == 6 and 0 in group for group in ranked)
    assert ranked == planner.rank(6, (0,), tuple(range(1, 20)))


def test_the_synthetic_control_is_not_planned_for_a_region_that_it_cannot_match():
    values = markets(0, count=6) * [1, 1, 1, 1, 1, 5]
    planner = Planner(values, [5], "synthetic_control")
    assert (5,) not in planner.rank(1, (), tuple(range(6)))
    assert planner.rehearse((5,), 5).effect == math.inf


def test_values_below_zero_have_an_effect_and_no_lift():
    values = markets(0, count=6)
    amounts, changes = (Planner(v, [5]).rehearse((2,), 5) for v in (values, values - 100))
    assert changes.effect == pytest.approx(amounts.effect, rel=0.05)
    assert math.isnan(changes.lift)
    assert amounts.lift == pytest.approx(amounts.effect / values[40:, 2].mean(), rel=0.05)


@pytest.mark.slow
def test_the_promised_lift_is_found_about_four_times_in_five_in_later_periods():
    found = []
    for seed in range(20):
        values = markets(seed, 65, 6, 0.2)
        planner = Planner(values[:60], [5])
        group = planner.rank(1, (), tuple(range(6)))[0]
        added = planner.rehearse(group, 5).lift * values[60:, group].mean()
        panel = Panel(values[:, group], np.delete(values, group, axis=1), 60)
        interval = estimate_panel(panel, "sdid").interval
        found += [interval.low + added > 0, interval.high - added < 0]
    assert 0.7 < np.mean(found) < 0.95
