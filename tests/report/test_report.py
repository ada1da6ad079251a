import csv
import json
import shutil

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

from liftmart import InputError
from tests.project import Project
from tests.test_cli import call

ODD = "=1+1 </script><img src=x onerror=alert(1)> {{ 7*7 }} | *新*"
CONFIG = {
    "timezone": "Asia/Tokyo",
    "ledger": {"path": "ledger.parquet"},
    "logs": {
        "views": {
            "path": "views.parquet",
            "outages": [{"from": "2026-01-02 03:00", "until": "2026-01-02 09:00"}],
        },
        "orders": {"path": "orders.csv"},
    },
    "metrics": {
        ODD: {"column": "y", "pre_column": "past"},
        "saw": {"column": "saw"},
        "plays": {"log": "views", "aggregate": "count"},
        "orders": {"log": "orders", "aggregate": "count"},
    },
    "experiments": {
        name: {"control": "a", "primary": [ODD]} | rest
        for name, rest in {
            ODD: {"segments": ["plan"], "exposure": "saw", "secondary": ["plays"]},
            "mismatch": {"allocation": {"a": 3, ODD: 1}},
            "running": {"ends": "2099-01-01"},
            "stale": {"secondary": ["orders"]},
        }.items()
    },
    "selection_bias": {
        ODD: {"sample": {"experiment": "running"}, "outcomes": ["rating"], "auxiliaries": ["past"]}
    },
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("report")).configure(CONFIG)
    names = ", ".join(f"('{name}')" for name in CONFIG["experiments"])
    project.derive(
        "ledger.parquet",
        f"""select experiment_id, 'person-' || experiment_id || i as profile_id, if(i % 2 = 0, 'a', '{ODD}') as variant,
            timestamp '2026-01-10' + to_days(i // 200) as assigned_at, hash(i) % 100 / 10 as past,
            past + 2 * (i % 2) + hash(-i) % 50 / 10 as y, i % 4 = 1 as saw, if(i % 3 = 0, y, null) as rating,
            case when i < 2 then 'loner' when i % 10 < 5 then '{ODD}' else 'basic' end as plan
        from range(2000) t(i), (values {names}) e(experiment_id)""",
    )
    events = f"""select profile_id, timestamp '2026-01-01' + to_minutes((hash(profile_id, k) % 50000)::int) as occurred_at
        from '{project.folder}/ledger.parquet', range(3) t(k)"""
    project.derive("views.parquet", events).derive("orders.csv", events)
    assert call("run", "--config", project.config, "--fail-on-untrusted").exit_code == 3
    with pytest.raises(InputError):
        project.write("orders.csv", "profile_id,occurred_at\nperson-1,person-secret\n").run()
    shutil.rmtree(project.folder / "report")
    assert call("report", "--config", project.config, "--format", "markdown").stdout.startswith(
        "### "
    )
    return project.folder / "report"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


def opened(browser, folder, width):
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    for event in "console", "pageerror", "dialog", "request":
        page.on(event, lambda happened: events.append(str(getattr(happened, "url", happened))))
    page.goto((folder / "index.html").as_uri())
    page.wait_for_function(
        "[...document.querySelectorAll('.chart')].every(chart => chart.querySelector('svg'))"
    )
    return page, events


@pytest.mark.parametrize("width", [1200, 360])
def test_it_draws_with_no_error_no_request_and_no_sideways_scroll(browser, folder, width):
    page, events = opened(browser, folder, width)
    assert events == [(folder / "index.html").as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator(".chart svg").count() >= 10
    assert page.locator("h2").first.inner_text() == ODD
    assert page.locator("img").count() == 0


def test_only_a_current_settled_win_is_green(browser, folder):
    page, _ = opened(browser, folder, 1200)
    sections = [page.locator(f"#study-{number}") for number in range(1, 5)]
    assert [bool(section.locator(".good, [fill='#17794a']").count()) for section in sections] == [
        True,
        False,
        False,
        False,
    ]
    for section, words in zip(
        sections[1:], ["Sample ratio mismatch", "Wait before", "Stale"], strict=True
    ):
        assert words in section.inner_text()
    assert "From assigned to exposed" in sections[0].inner_text()


def test_no_file_holds_a_row_or_a_tiny_segment(folder):
    for file in folder.iterdir():
        assert not any(text in file.read_text() for text in ("person-", "loner")), file.name


def test_names_stay_text_in_json_csv_and_markdown(folder):
    results = json.loads((folder / "results.json").read_text())["results"]
    with (folder / "results.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert (results[0]["variant"], rows[0]["variant"]) == (ODD, f"'{ODD}")
    assert [float(row["effect"]) for row in rows] == pl.DataFrame(results)["effect"].to_list()
    assert (
        r"| =1+1 \</script\>\<img src=x onerror=alert(1)\> {{ 7\*7 }} \| \*新\* | 2,000 |"
        in (folder / "results.md").read_text()
    )
