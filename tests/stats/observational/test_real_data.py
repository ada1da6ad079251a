"""Published values, on public data."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from liftmart.stats.observational.averages import average_effects
from liftmart.stats.observational.boosting import default_learners
from liftmart.stats.observational.nuisances import fit_nuisances
from liftmart.stats.observational.sample import Sample
from liftmart.stats.observational.twins import find_twins


def read(path, treatment, outcome, covariates):
    rows = pl.read_csv(path, infer_schema_length=None).cast(pl.Float64)
    x = rows.select(covariates).to_numpy()
    return Sample(
        x, np.zeros(x.shape[1], bool), rows[treatment].to_numpy() == 1, rows[outcome].to_numpy()
    )


def test_401k_eligibility_adds_about_8000_dollars_and_not_the_naive_19559(real_data):
    others = pl.exclude("net_tfa", "e401", "p401")
    sample = read(real_data / "pension_401k.csv", "e401", "net_tfa", others)
    fitted = fit_nuisances(sample, default_learners(sample.x, sample.is_category), repeats=1)
    found = average_effects(sample, fitted, "ate")
    assert found["naive"].effect == pytest.approx(19_559, abs=1)
    assert 6800 < found["doubly_robust"].effect < 9000
    assert 1000 < found["doubly_robust"].se < 1500


def test_the_resampled_advert_panel_has_twins_and_the_survey_has_none(real_data):
    others = pl.exclude("cm_dummy", "^game.*$")
    panel = read(real_data / "iwanami_tv_ads.csv", "cm_dummy", "gamesecond", others)
    assert replace(panel, cluster=find_twins(panel)).count(panel.y >= 0) < panel.n / 5
    assert (
        find_twins(
            read(real_data / "lalonde_cps.csv", "treat", "re78", pl.exclude("treat", "re78"))
        )
        is None
    )
