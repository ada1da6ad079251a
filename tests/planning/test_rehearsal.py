import numpy as np
import polars as pl
import pytest
from scipy import stats

import liftmart
from tests.project import Project

CONFIG = """
ledger: {path: not_yet.csv}
profiles: {path: profiles.parquet}
logs: {orders: {path: orders.parquet}}
metrics:
  orders: {log: orders, aggregate: count}
  spend: {log: orders, aggregate: sum, value: amount}
  basket: {numerator: spend, denominator: orders}
  top_spend: {log: orders, aggregate: sum, value: amount, quantile: 0.9}
  top_order: {log: orders, value: amount, event_quantile: 0.9}
  slow: {log: orders, aggregate: count, window: 90d}
experiments:
  by_profile: {control: a, primary: [orders], secondary: [basket, top_spend], allocation: {a: 2, b: 1}}
  by_account: {control: a, primary: [orders], guardrails: [top_order], cluster: account}
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Four profiles to an account, with the same weekly rate: gamma, of mean 8 and variance 8."""
    project, rng = Project(tmp_path_factory.mktemp("shop")), np.random.default_rng(0)
    who = np.repeat(np.arange(4000), rng.poisson(np.repeat(rng.gamma(8, 1, 1000), 4) * 10))
    times = np.datetime64("2026-01-01", "ms") + rng.integers(70 * 86_400_000, size=len(who))
    orders = pl.DataFrame(
        {"profile_id": who, "occurred_at": times, "amount": rng.gamma(2, 5, len(who))}
    )
    orders.write_parquet(project.folder / "orders.parquet")
    return project.configure(CONFIG).derive(
        "profiles.parquet", "select i as profile_id, i // 4 as account from range(4000) t(i)"
    )


def test_power_measures_the_baseline_variance_gain_and_traffic(shop):
    plan = liftmart.power_from_warehouse("orders", shop.config, experiment="by_profile", mde=0.4)
    assert (plan.baseline, plan.sd, plan.correlation) == pytest.approx((8, 4, 0.5), rel=0.07)
    assert (
        plan.n_total
        == liftmart.power(
            plan.baseline, sd=plan.sd, correlation=plan.correlation, ratio=0.5, mde=0.4
        ).n_total
    )
    # Two in three profiles order on any day. A week's window and a day's lateness follow.
    assert (2500 < plan.n_total < 3000, plan.days_to_enrol, plan.days_to_run) == (True, 2, 10)
    assert not shop.database.exists()


@pytest.mark.slow
def test_power_for_a_quantile_of_events_has_the_textbook_error(shop):
    plan = liftmart.power_from_warehouse(
        "top_order", shop.config, experiment="by_account", profiles=4000
    )
    value = stats.gamma.ppf(0.9, 2, scale=5)
    sd = np.sqrt(0.9 * 0.1 / 8) / stats.gamma.pdf(value, 2, scale=5)
    assert (plan.baseline, plan.sd) == pytest.approx((value, sd), rel=0.12)


def test_power_measures_the_icc_and_does_not_wait_for_a_slow_secondary(shop):
    shop.write("slow.yml", CONFIG.replace("cluster: account", "cluster: account, secondary: slow"))
    plan = liftmart.power_from_warehouse(
        "orders", shop.folder / "slow.yml", experiment="by_account", profiles=4000
    )
    assert plan.days_to_run - plan.days_to_enrol == 8
    assert (plan.cluster_size, plan.icc) == pytest.approx((4, 0.5), abs=0.05)


@pytest.mark.parametrize("experiment", ["by_profile", "by_account"])
def test_a_a_tests_hold_their_level(shop, experiment):
    found = liftmart.aa(shop.config, experiment=experiment, cohort="orders")
    assert found["n_without_verdict"].sum() == 0
    assert found["false_positive_rate"].is_between(0.03, 0.07).all()
    assert (found["coverage"] + found["false_positive_rate"]).to_list() == pytest.approx(
        [1] * found.height
    )


@pytest.mark.slow
def test_a_a_tests_on_a_real_purchase_log(project, real_data):
    project.configure(f"""
        ledger: {{path: not_yet.csv}}
        logs:
          purchases: {{path: {real_data / "cdnow_purchases.csv"}, columns: {{profile_id: customer_id, occurred_at: date}}}}
        metrics:
          bought: {{log: purchases, aggregate: any, window: 90d}}
          spend: {{log: purchases, aggregate: sum, value: dollar_value, window: 90d}}
        experiments: {{aa: {{control: a, primary: [bought, spend]}}}}
    """)
    found = liftmart.aa(project.config, cohort="purchases", days=180, draws=2000)
    assert found["false_positive_rate"].is_between(0.035, 0.065).all()
