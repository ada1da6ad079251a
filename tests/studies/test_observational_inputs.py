"""What a study refuses or distrusts, without a warehouse."""

import numpy as np
import polars as pl
import pytest
from pydantic import ValidationError
from scipy import special

from liftmart.config.experiments import Experiment
from liftmart.config.observational import Observational
from liftmart.errors import InputError
from liftmart.studies.observational.arms import arms_by_design, arms_by_value
from liftmart.studies.observational.columns import levels_of, outcome_values
from liftmart.studies.observational.effects import Assessor
from liftmart.studies.observational.units import Covariate, Units

SETTINGS = {"data": {"path": "a.csv"}, "treatment": "t", "outcomes": ["y"], "covariates": ["x"]}


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"covariates": ["x", "Y"]}, "as an outcome and as a covariate"),
        ({"covariates": ["t"]}, "as the treatment and as a covariate"),
        ({"treatment": None}, "give treatment"),
        ({"categories": ["z"]}, "not in covariates"),
        ({"uplift": {"top": 2.5}}, "whole number"),
        ({"population": {"path": "b.csv"}}, "add uplift"),
    ],
)
def test_settings_that_contradict_are_refused(change, complaint):
    with pytest.raises(ValidationError, match=complaint):
        Observational(**SETTINGS | change)


@pytest.mark.parametrize(
    ("values", "named", "flags"),
    [
        (["1.0", "0", None], {}, [1, 0, np.nan]),
        (["TRUE", "false", "Yes"], {}, [1, 0, 1]),
        (["1", "2"], {"treated": "2"}, [0, 1]),
        (["Sent", "sent", "HELD", "held"], {"treated": "sent"}, [1, 1, 0, 0]),
        (["Sent", "sent", "held"], {"treated": "Sent", "control": "held"}, [1, 1, 0]),
        (["1", "0"], {"control": "1"}, [0, 1]),
        (["a", "b", "c"], {"treated": "c", "control": "a"}, [0, np.nan, 1]),
    ],
)
def test_a_treatment_is_read_as_it_is_written(values, named, flags):
    found = arms_by_value(Observational(**SETTINGS | named), "here", pl.Series(values))
    np.testing.assert_array_equal(found, flags)


@pytest.mark.parametrize(
    ("values", "named", "complaint"),
    [
        (["0", "1", "2"], {}, "its values are '0', '1', '2'"),
        (["a", "b", "c"], {"treated": "a"}, "name the two values"),
        (["1", "1"], {}, "has only '1'"),
        (["sent", "held"], {"treated": "send"}, "Its values are 'held', 'sent'"),
        (["1", None], {}, "If an empty cell means untreated, fill it in"),
    ],
)
def test_a_treatment_is_never_guessed(values, named, complaint):
    with pytest.raises(InputError, match=complaint):
        arms_by_value(Observational(**SETTINGS | named), "here", pl.Series(values))


def test_a_stratums_propensity_is_its_own_share_of_the_two_arms():
    experiment = Experiment(control="a", primary=["y"], allocation="by_stratum", strata=["s"])
    rows = pl.DataFrame(
        {"treatment": list("aaabcabaa"), "stratum": list("xxxxxyyzz"), "unit_id": list("123456789")}
    )
    rows = rows.with_columns(phase=0, cluster_id=pl.lit(None, pl.String))
    treatment, design = arms_by_design(experiment, "b", "here", rows)
    np.testing.assert_array_equal(treatment, [0, 0, 0, 1, np.nan, 0, 1, 0, 0])
    assert design.tolist() == [0.25] * 5 + [0.5] * 2 + [0] * 2
    with pytest.raises(InputError, match="name the variant"):
        arms_by_design(experiment, None, "here", rows)


def test_numbers_with_a_stray_word_and_ids_are_not_taken_for_categories():
    ages = pl.Series([*map(str, range(30)), "n/a"] * 10)
    with pytest.raises(InputError, match="column age: 'n/a' is not a finite number"):
        levels_of("here", "age", ages, is_declared=False)
    assert len(levels_of("here", "age", ages, is_declared=True)) == 31
    with pytest.raises(InputError, match="200 levels"):
        levels_of("here", "email", pl.Series([f"u{i}" for i in range(200)]), is_declared=False)


@pytest.mark.parametrize("spelling", ["${}00", "1,{:03}", "{}%", "{} kg", "{:02}/01/2026", "{}"])
def test_numbers_and_dates_in_text_are_not_taken_for_categories(spelling):
    cells = pl.Series([spelling.format(i) for i in range(1, 30)] * 10)
    with pytest.raises(InputError, match="it is text, but holds numbers or dates"):
        levels_of("here", "x", cells, is_declared=False)
    assert len(levels_of("here", "x", "store " + cells, is_declared=False)) == 29


@pytest.mark.parametrize("known", [np.ones(60), np.arange(1.0, 61) ** 2])
def test_an_amount_that_is_often_empty_and_never_zero_counts_as_the_config_says(known):
    values = np.append(known, np.full(40, np.nan))

    def read(**stated):
        return outcome_values("here", Observational(**SETTINGS, empty_outcomes=stated), "y", values)

    with pytest.raises(InputError, match="empty_outcomes: {y: zero}"):
        read()
    assert read(y="zero").mean() == pytest.approx(known.sum() / 100)
    assert np.isnan(read(y="unknown")).sum() == 40


def verdict(outcome, copied=False):
    """Of the ATE, for an outcome that is made from the treatment and noise."""
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 300))
    treated = 1.0 * (rng.random(300) < special.expit(x))
    y = outcome(treated, noise)
    units = Units([Covariate("x")], (100 * y if copied else x)[:, None], treated, {"y": y})
    effect = Assessor(units, {}, [], 0.05).effects("y")["ate"]
    return " ".join(effect.judge("doubly_robust", effect.headline.p_value, 0.05, 1))


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        (lambda t, noise: t * 0, "insufficient_data The outcome does not vary"),
        (lambda t, noise: t * np.nan, "insufficient_data An arm has 0"),
        (lambda t, noise: t * (noise > 1.7), "insufficient_data Only"),
        (lambda t, noise: np.where(t * noise < -0.3, np.nan, noise), "untrusted y is unknown for"),
    ],
)
def test_an_outcome_that_cannot_answer_gets_no_verdict(outcome, expected):
    assert verdict(outcome).startswith(expected)


def test_the_outcome_under_another_name_is_named():
    assert verdict(lambda t, noise: t + noise, copied=True).startswith(
        "untrusted x is all but a copy"
    )
