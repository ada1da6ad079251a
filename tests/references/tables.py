"""The data that each reference is given. NumPy has frozen the streams of `RandomState`."""

import numpy as np
import polars as pl
from numpy.random import RandomState
from scipy import special


def ledger():
    """An experiment for each design. Arms and clusters differ in size and in variance."""
    rng, n = RandomState(1), 2400
    account = np.sort(rng.choice(48, n, p=rng.dirichlet(np.full(48, 2))))
    index, region, age = np.arange(n), account // 16, rng.normal(size=n)
    by_profile, by_account = rng.rand(n) < 0.4, account % 8 < 3
    variants = {
        "three_arms": rng.choice(3, n),
        "ratio": by_profile,
        "covariates": by_profile,
        "compliers": by_profile,
        "strata": rng.rand(n) < 0.25 + 0.2 * region,
        "pairs": index % 2,
        "clusters": by_account,
        "equal_clusters": by_account,
        "clusters_in_strata": account % 16 < 5 + 2 * region,
    }
    experiments = []
    for name, variant in variants.items():
        visits, saw = 1 + rng.poisson(2, n), (variant > 0) & (rng.rand(n) < special.expit(age))
        usual = 10 + region + rng.normal(size=48)[account] + age + 0.5 * visits
        y = usual + saw * (1 + 0.5 * age) + (1 + variant) * rng.normal(size=n)
        experiments.append(
            pl.DataFrame(
                {
                    "experiment_id": name,
                    "profile_id": [f"{name}-{i}" for i in index],
                    "variant": np.array(["a", "b", "c"])[variant.astype(int)],
                    "account": account,
                    "region": region,
                    "pair": index // 2,
                    "age": age,
                    "visits": visits,
                    "saw": saw.astype(int),
                    "y": y,
                    "passed": (y > 13).astype(int),
                }
            ).head(80 if name == "pairs" else n)
        )
    return pl.concat(experiments)


def survey():
    """A whole population. Who answers depends on the outcomes as well as on the auxiliaries."""
    rng, n = RandomState(2), 5000
    age, tenure, plan = rng.normal(size=n), rng.gamma(4, 0.5, n), rng.choice(3, n)
    latent = 0.7 * age + 0.5 * tenure + np.array([0, 0.8, -0.4])[plan] + rng.normal(size=n)
    return pl.DataFrame(
        {
            "age": age,
            "tenure": tenure,
            "plan": np.array(["basic", "family", "student"])[plan],
            "score": 50 + 10 * latent,
            "renews": (latent > 1.8).astype(int),
            "answered": rng.rand(n) < special.ndtr(-0.7 + 0.15 * latent + 0.15 * age),
        }
    )


def launches():
    """For each case, 100 periods before the launch and 20 after. An unused control is empty."""
    rng, n = RandomState(3), 120
    cases = []
    for name, (n_controls, week) in {
        "no_control": (0, 0),
        "one_control": (1, 0),
        "eight_controls": (8, 0),
        "weekly": (2, 3),
    }.items():
        controls = 100 + rng.normal(size=(n, n_controls)).cumsum(axis=0)
        y = 20 + controls[:, :2] @ np.array([1.2, -0.7])[:n_controls] + rng.normal(size=n)
        y += week * np.sin(2 * np.pi * np.arange(n) / 7) + 5 * (np.arange(n) >= 100)
        columns = {f"x{i}": control for i, control in enumerate(controls.T)}
        cases.append(pl.DataFrame({"case": name, "y": y} | columns))
    return pl.concat(cases, how="diagonal")


def adopters():
    """Who is treated depends on income, as does the outcome. The true models come with the rows."""
    rng, n = RandomState(4), 2000
    income, age = rng.normal(size=(2, n))
    propensity = special.expit(0.7 * income - 0.3)
    treated, without = rng.rand(n) < propensity, income + age + 0.4 * income**2
    given = without + 0.5 + 0.3 * income
    return pl.DataFrame(
        {
            "income": income,
            "age": age,
            "treated": treated.astype(int),
            "y": np.where(treated, given, without) + rng.normal(size=n),
            "propensity": propensity,
            "without": without,
            "given": given,
        }
    )
