import pytest

from liftmart import GuardError

CONFIG = """
ledger: {path: ledger.parquet}
logs: {broken: {path: broken.parquet}, lossy: {path: lossy.parquet}}
metrics: {orders: {log: broken, aggregate: count}, views: {log: lossy, aggregate: count}}
experiments:
  checkout: {control: a, primary: [orders], allocation: {a: 1, b: 3}}
  player: {control: a, primary: [views], allocation: {a: 1, b: 3}}
"""
LEDGER = """
    select name as experiment_id, i as profile_id, if(i % 4 = 0, 'a', 'b') as variant,
        timestamp '2026-01-26' as assigned_at
    from range(2000) t(i), (values ('checkout'), ('player')) e(name)
"""
# For three days, the variant has none of its events.
EVENTS = """
    select md5_number_lower(i::text) % 2000 as profile_id, timestamp '2026-01-01' + to_seconds(40 * i) as occurred_at
    from range(2160 * 45) t(i)
    where not (profile_id % 4 > 0 and occurred_at between '2026-01-26' and '2026-01-29')
"""


def test_a_dip_that_a_variant_made_is_harm_and_one_in_every_arm_is_a_gap(project):
    project.configure(CONFIG).derive("ledger.parquet", LEDGER).derive("broken.parquet", EVENTS)
    lost = "occurred_at between '2026-01-30' and '2026-02-01' and hash(occurred_at) % 4 > 0"
    project.derive("lossy.parquet", f"from ({EVENTS}) where not ({lost})")
    with pytest.raises(GuardError, match="logs.lossy") as stop:
        project.run()
    assert "logs.broken" not in str(stop.value)
    assert "2026-01-30" in str(stop.value)
    assert stop.value.run.recommendations["experiment_id", "recommendation"].rows() == [
        ("checkout", "do_not_ship")
    ]
