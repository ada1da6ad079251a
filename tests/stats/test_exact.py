import numpy as np
import pytest
from scipy import stats

from liftmart.stats import exact
from liftmart.stats.exact import Stratum, randomisation_p_value


def stratum(control, treated, share=1.0):
    values = np.unique(np.concatenate([control, treated])).astype(float)
    return Stratum(
        values,
        *(
            (np.array(arm)[:, None] == values).sum(axis=0).astype(float)
            for arm in (control, treated)
        ),
        share,
    )


@pytest.mark.parametrize(
    ("hits", "sizes"), [((0, 4), (2000, 2000)), ((3, 6), (90_000, 10_000)), ((40, 1), (50, 8))]
)
def test_a_rate_gives_fishers_exact_test(hits, sizes):
    arms = [np.arange(n) < k for k, n in zip(hits, sizes, strict=True)]
    effect = arms[1].mean() - arms[0].mean()
    table = [[k, n - k] for k, n in zip(hits, sizes, strict=True)]
    wanted = 2 * stats.fisher_exact(table, alternative="less" if effect > 0 else "greater").pvalue
    assert randomisation_p_value([stratum(*arms)], effect) == pytest.approx(wanted)


@pytest.mark.parametrize("seed", range(5))
def test_enumeration_and_draws_agree_with_scipy(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    control, treated = rng.exponential(1, 8).round(1), rng.exponential(2, 5).round(1)
    effect = treated.mean() - control.mean()
    side = "greater" if effect > 0 else "less"
    wanted = stats.permutation_test(
        (treated, control), lambda t, c: t.mean() - c.mean(), alternative=side
    ).pvalue
    assert randomisation_p_value([stratum(control, treated)], effect) == pytest.approx(
        min(2 * wanted, 1)
    )
    monkeypatch.setattr(exact, "MAX_ENUMERATED", 1)
    assert randomisation_p_value([stratum(control, treated)], effect) == pytest.approx(
        min(2 * wanted, 1), abs=0.02
    )


def test_units_are_shuffled_only_within_strata():
    pairs = [stratum([100 * k], [100 * k + 1], 1 / 7) for k in range(7)]
    assert randomisation_p_value(pairs, 1) == pytest.approx(2 / 2**7)
