"""The manual's recipes, as they are printed, on a raw table whose true effects are known."""

import json
import re
from collections import defaultdict
from datetime import datetime, timedelta

import numpy as np
import pytest

from liftmart.dbt.project import OWN_PROJECT

PAGE = (OWN_PROJECT / "docs/how-to/recipes.md").read_text()
START, DAY = datetime(2026, 1, 1), timedelta(days=1)


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def raw_table(n=3000):
    """The events, and what each person did on each day since their exposure, whichever id it was under."""
    rng, rows, people = np.random.default_rng(0), [], {"old": [], "new": []}

    def log(day, event, anonymous_id, user_id, **properties):
        sent_at = f"{START + day * DAY:%Y-%m-%dT%H:%M:%S.%f}Z"
        ids = {"id": f"e{len(rows)}", "anonymous_id": anonymous_id, "user_id": user_id}
        row = ids | {"event": event, "sent_at": sent_at, "properties": properties}
        rows.extend([{k: v for k, v in row.items() if v}] * (1 + (rng.random() < 0.002)))

    for i in range(n):
        arm, exposed, logs_in = rng.choice(list(people)), rng.uniform(10, 25), rng.uniform(0, 60)
        log(
            exposed,
            "exposure",
            f"A{i}",
            None,
            test="one_page_checkout",
            arm=arm,
            device=f"d{i % 2}",
        )
        if logs_in < 42:
            log(logs_in, "login", f"A{i}", f"U{i}")
        habit, slowness, done = rng.gamma(2, 0.5), rng.lognormal(0, 0.3), defaultdict(list)
        for event, rate in {"page": 0.4, "cart": 0.15, "order": 0.12, "refund": 0.01}.items():
            for day in np.sort(rng.uniform(0, 42, rng.poisson(42 * rate * habit))):
                is_treated = arm == "new" and day > exposed
                if event == "order" and not is_treated and rng.random() < 0.35:
                    continue
                size = round(
                    rng.lognormal(0, 0.4)
                    * (300 * slowness * (1 + 0.2 * is_treated) if event == "page" else 40),
                    2,
                )
                ids = (
                    (None if event == "order" else f"A{i}", f"U{i}")
                    if day > logs_in
                    else (f"A{i}", None)
                )
                log(
                    day,
                    event,
                    *ids,
                    **{"page": {"ms": size}, "cart": {}}.get(event, {"amount": size}),
                )
                done[event].append((day - exposed, size))
        people[arm].append(done)
    return rows, people


def expected(people):
    def within(done, event, start=0):
        return np.array([e for e in done[event] if start <= e[0] < start + 7]).reshape(-1, 2)

    def checked_out(done):
        pages, carts, orders = (within(done, e)[:, 0] for e in ("page", "cart", "order"))
        return any(pages.min(initial=99) <= cart <= orders.max(initial=-1) for cart in carts)

    orders = [within(done, "order") for done in people]
    retained = np.mean([len(within(done, "page", 7)) > 0 for done in people])
    refunded = sum(within(done, "refund")[:, 1].sum() for done in people)
    return {
        "converted": np.mean([len(own) > 0 for own in orders]),
        "net_revenue": (np.vstack(orders)[:, 1].sum() - refunded) / len(people),
        "order_value": np.vstack(orders)[:, 1].mean(),
        "checkout": np.mean(list(map(checked_out, people))),
        "retained": retained,
        "churned": 1 - retained,
        "days_to_order": np.mean([own[:, 0].min(initial=7) for own in orders]),
        "slow_pages": np.quantile(np.vstack([within(done, "page") for done in people])[:, 1], 0.95),
    }


def test_the_recipes_lead_from_a_raw_table_to_the_decision_on_the_page(project):
    rows, people = raw_table()
    project.configure("".join(blocks("yaml"))).write(
        "events.jsonl", "\n".join(map(json.dumps, rows))
    )
    run = project.run()

    for column, arm in ("observed_control_mean", "old"), ("observed_treatment_mean", "new"):
        assert dict(run.results["metric", column].rows()) == pytest.approx(
            expected(people[arm]), rel=1e-4
        )
    verdicts = {metric: verdict for metric, *_, verdict in project.rows(*blocks("sql"))}
    assert [verdicts[m] for m in ("converted", "days_to_order", "slow_pages")] == [
        "better",
        "better",
        "worse",
    ]
    assert run.recommendations["recommendation"].to_list() == ["do_not_ship"]
    assert set(run.marts["segment_results"]["segment"]) == {"d0", "d1"}
