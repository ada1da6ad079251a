"""Each kind of metric, against plain Python, NumPy and statsmodels."""

import functools

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

import liftmart
from tests.metrics.shop import AS_OF, DAY, ENDS, OUTAGE, Shop
from tests.project import Project

RATIOS = "order_size", "net_per_order"
SHARES = {"slow": 0.8, "typical": 0.75}


class Built:
    def __init__(self, folder, target):
        self.shop, self.target = Shop(), target
        self.project = self.shop.write(Project(folder))
        self.run = self.project.run(as_of=AS_OF, target=target)

    def mart(self, name):
        return liftmart.read_mart(name, self.project.config, target=self.target)

    @functools.cache  # noqa: B019
    def expected(self, name, when="outcome"):
        return [(p, self.shop.values(name, p, when)) for p in self.shop.cohort(name)]

    def statistic(self, row, variant, when="outcome", keeps=lambda profile: True):
        """How many profiles have the row's metric, and its plain value over them."""
        metric = row["metric"]
        key = f"{metric}_numerator" if metric in RATIOS else metric
        known = [
            own
            for profile, own in self.expected(row["experiment_id"], when)
            if profile.variant == variant and own[key] is not None and keeps(profile)
        ]
        values = [own[key] for own in known]
        if not known:
            return 0, None
        if metric in SHARES:
            return len(known), pytest.approx(np.quantile(np.hstack(values), SHARES[metric]))
        size = (
            sum(own[f"{metric}_denominator"] for own in known) if metric in RATIOS else len(known)
        )
        return len(known), pytest.approx(sum(values) / size)


@pytest.fixture(
    scope="module",
    params=[
        None,
        pytest.param("postgres", marks=[pytest.mark.servers, pytest.mark.long]),
        pytest.param("spark", marks=[pytest.mark.servers, pytest.mark.long]),
    ],
)
def built(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIFTMART_SCHEMA", "kinds")
        yield Built(
            tmp_path_factory.mktemp("shop"),
            request.param and request.getfixturevalue(request.param),
        )


@pytest.mark.parametrize("name", ENDS)
def test_each_profiles_values_and_pasts(built, name):
    rows = built.mart("experiment_profiles").filter(experiment_id=name)
    found = rows.rows_by_key("profile_id", named=True, unique=True)
    assert len(found) == len(built.expected(name)) > 300
    for (profile, outcomes), (_, pasts) in zip(
        built.expected(name), built.expected(name, "past"), strict=True
    ):
        wanted = outcomes | {f"pre_{k}": v for k, v in pasts.items() if f"pre_{k}" in rows}
        wanted["slow_events"] = None if (slow := wanted.pop("slow")) is None else len(slow)
        assert {k: found[profile.id][k] for k in wanted} == pytest.approx(wanted, abs=1e-9), profile
    assert {
        "pre_checkout",
        "pre_profit",
        "pre_order_size_numerator",
        "pre_days_to_buy",
    } < wanted.keys()

    net = rows["net"].drop_nulls().to_numpy()
    cap = np.quantile(np.abs(net[net != 0]), 0.9)
    assert rows["capped_net"].drop_nulls().to_numpy() == pytest.approx(net.clip(-cap, cap))


def test_results_and_results_so_far(built):
    assert built.run.so_far["is_early"].sum() > 20
    for rows, when in (built.run.results, "outcome"), (built.run.so_far, "so_far"):
        for row in rows.filter(pl.col("metric") != "capped_net").to_dicts():
            found = row["n_treatment"], row["observed_treatment_mean"]
            assert found == built.statistic(row, "b", when), row


def test_coverage_counts_a_metric_as_known_only_where_all_its_parts_are(built):
    for row in built.run.coverage.filter(
        pl.col("metric").is_in(["checkout", "profit", *RATIOS])
    ).to_dicts():
        assert row["n_complete"] == built.statistic(row, row["variant"])[0], row


def test_funnel_steps(built):
    rows = built.mart("funnel_steps").filter(metric="checkout").to_dicts()
    assert len(rows) == 3 * 2 * 3
    for row in rows:
        depths = [
            own["checkout_steps"]
            for profile, own in built.expected(row["experiment_id"])
            if profile.variant == row["variant"] and own["checkout"] is not None
        ]
        before, now = (sum(depth >= row["step"] - back for depth in depths) for back in (1, 0))
        assert (row["n_profiles"], row["drop_off"]) == (now, pytest.approx(1 - now / before))


def test_a_quantile_in_each_segment_and_on_each_day(built):
    for row in built.mart("segment_results").filter(pl.col("metric").is_in(SHARES)).to_dicts():
        wanted = built.statistic(row, "a", keeps=lambda p, row=row: p.device == row["segment"])
        assert (row["n_control"], row["control_mean"]) == wanted
    days = built.mart("results_over_time").filter(experiment_id="running", metric="slow")
    assert days.height > 15
    for row in days.drop_nulls("control_mean").to_dicts():
        wanted = built.statistic(
            row, "a", keeps=lambda p, row=row: (row["day"] - p.anchor.date()).days >= 7
        )
        assert (row["n_control"], row["control_mean"]) == wanted


@pytest.mark.parametrize("name", ["running", "homes"])
@pytest.mark.parametrize("metric", SHARES)
def test_a_quantiles_error_is_woodruffs_with_statsmodels_cluster_robust_share(built, name, metric):
    variance, share = 0, SHARES[metric]
    for variant in "ab":
        pairs = [
            (value, profile.home if name == "homes" else int(profile.id[1:]))
            for profile, own in built.expected(name)
            if profile.variant == variant and own[metric] is not None
            for value in np.atleast_1d(own[metric])
        ]
        values, units = np.array(pairs).T
        below = (values <= np.quantile(values, share)).astype(float)
        fit = sm.OLS(below, np.ones(len(below))).fit(
            cov_type="cluster", cov_kwds={"groups": units.astype(int)}
        )
        low, high = np.quantile(values, share + 2 * fit.bse[0] * np.array([-1, 1]))
        variance += ((high - low) / 4) ** 2
    found = built.run.results.filter(experiment_id=name, metric=metric)
    # The homes' two strata hardly differ.
    assert found["se"].item() == pytest.approx(
        np.sqrt(variance), rel=0.06 if name == "homes" else 0.02
    )


def test_a_mean_over_events_has_statsmodels_error_by_profile(built):
    rows = [
        (own["order_size_numerator"] / n, n, profile.variant == "b")
        for profile, own in built.expected("running")
        if (n := own["order_size_denominator"])
    ]
    means, sizes, is_treated = np.array(rows).T
    fit = sm.WLS(means, sm.add_constant(is_treated), sizes).fit(cov_type="HC0")
    found = built.mart("experiment_estimates").filter(
        experiment_id="running", metric="order_size", method="welch"
    )
    assert found.select("effect", "se").row(0) == pytest.approx(
        (fit.params[1], fit.bse[1]), rel=0.003
    )


def test_each_mean_is_adjusted_by_its_own_past(built):
    results = built.run.results.filter(pl.col("experiment_id") == "running", pl.col("n_units") > 0)
    methods = dict(results.select("metric", "method").rows())
    assert (
        methods == {m: "quantile" if m in SHARES else "regression" for m in methods}
        and len(methods) == 12
    )


def test_a_formula_has_an_effect_by_day_and_a_funnel_has_none(built):
    days = built.mart("effect_by_day").filter(experiment_id="running")
    assert set(days["metric"]) == {"net", "order_size"}
    shop, net = built.shop, []
    for profile in shop.cohort("running"):
        start, end = profile.anchor + 2 * DAY, profile.anchor + 3 * DAY
        if profile.variant == "a" and end <= AS_OF and not (start < OUTAGE[1] and end > OUTAGE[0]):
            paid = [a or 0 for p, on, a in shop.orders if (p, on) == (profile.id, start.date())]
            back = [a for p, at, a in shop.refunds if p == profile.id and start <= at < end]
            net.append(sum(paid) - sum(back))
    found = days.filter(metric="net", day=2).select("n_control", "control_mean").row(0)
    assert found == (len(net), pytest.approx(np.mean(net)))


def test_a_quantile_says_what_it_is_over(built):
    for name in "index.html", "results.md":
        text = (built.project.folder / "report" / name).read_text()
        assert "typical (p75 over profiles)" in text and "slow (p80 over events)" in text
    assert "The steps of checkout" in (built.project.folder / "report/index.html").read_text()
