import numpy as np
import pytest

from benchmarks.samples import moments_of
from liftmart.stats import effects, inference
from liftmart.stats.adequacy import shortfall


@pytest.mark.parametrize(
    ("draw", "sizes"),
    [
        (lambda rng, n: rng.random(n) < 0.002, (2000, 2000)),
        (lambda rng, n: rng.random(n) < 0.01, (5000, 300)),
        (lambda rng, n: rng.random(n) > 0.03, (3000, 300)),
        (lambda rng, n: rng.lognormal(0, 2, n), (2000, 100)),
        (lambda rng, n: rng.exponential(size=n), (300, 12)),
        (lambda rng, n: rng.exponential(size=n), (10, 10)),
    ],
)
def test_no_more_than_the_level_of_a_a_tests_pass_and_reject(draw, sizes):
    rng = np.random.default_rng(0)
    rejections = 0
    for _ in range(2000):
        arms = moments_of(*(draw(rng, n) for n in sizes))
        found = effects.compare(arms)
        rejections += (
            not shortfall(arms) and inference.p_value(found.effect / found.se, found.df) < 0.05
        )
    assert rejections / 2000 < 0.06


def test_ordinary_samples_are_enough():
    rng = np.random.default_rng(0)
    assert shortfall(moments_of(rng.normal(size=10), rng.normal(size=10))) is None
    assert shortfall(moments_of(rng.random(9000) < 0.2, rng.random(1000) < 0.2)) is None
    assert "Only 4 of 4,000" in shortfall(moments_of(np.zeros(2000), np.arange(2000) < 4))
