import numpy as np
import pytest

from benchmarks.impacts import series_of
from liftmart.stats.impact.analysis import Sampling, average_effects, fit_bsts
from liftmart.stats.impact.effects import posterior_interval
from liftmart.stats.impact.model import Model
from tests.references import recorded, tables


@pytest.mark.parametrize("case", recorded("impacts"))
def test_the_models_own_effect_and_interval_agree_with_causalimpact(case):
    columns = tables.launches().filter(case=case).drop("case").to_numpy()
    series = series_of(columns[:, ~np.isnan(columns[0])], 100)
    fit = fit_bsts(series, Model(seasons=(7,) if case == "weekly" else ()), Sampling(), 0.05)
    effects, wanted = average_effects(series, fit.posterior.paths), recorded("impacts")[case]
    interval = posterior_interval(effects, 0.05)
    # Both sides sample, so the tolerances allow for another stream of random numbers.
    assert effects.mean() == pytest.approx(wanted["effect"], abs=0.15 * wanted["se"])
    assert effects.std() == pytest.approx(wanted["se"], rel=0.07)
    assert (interval.low, interval.high) == pytest.approx(
        (wanted["low"], wanted["high"]), abs=0.25 * wanted["se"]
    )
