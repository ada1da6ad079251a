"""Two runs serve every test here: one that publishes, and one that stops in part."""

import csv
import json
import re
import shutil
from importlib.resources import files

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import liftmart
from liftmart.report import page as report_page
from liftmart.report import sections
from tests.project import Project
from tests.report import world
from tests.report.snippets import assert_snippets_return_their_tables
from tests.report.world import LONG, ODD
from tests.test_cli import call

PHONE, DESKTOP = 360, 1200
AXE = files("axe_playwright_python").joinpath("axe.min.js")


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    project = world.write(Project(tmp_path_factory.mktemp("published")))
    done = call("run", "--config", project.config, "--as-of", world.AS_OF, "--fail-on-untrusted")
    assert done.exit_code == 3, done.output
    project.printed = done.stdout
    return project


@pytest.fixture(scope="module")
def stopped(published, tmp_path_factory):
    folder = shutil.copytree(
        published.folder, tmp_path_factory.mktemp("stopped"), dirs_exist_ok=True
    )
    project = world.break_it(Project(folder))
    done = call("run", "--config", project.config, "--as-of", world.AS_OF, "--take-over")
    assert done.exit_code == 2, done.output
    project.printed = done.stdout
    shutil.rmtree(folder / "report")
    markdown = call("report", "--config", project.config, "--format", "markdown").stdout
    assert markdown.startswith("**The last run stopped in part")
    return project


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    quiet = ["background-networking", "component-update", "sync", "quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=[f"--disable-{feature}" for feature in quiet]
        )


@pytest.fixture
def visit(browser):
    """Opens a project's page. No visit may log an error, open a dialog or make a request."""
    pages, events = [], []

    def route(asked):
        if asked.request.url.startswith("file:"):
            return asked.continue_()
        events.append(asked.request.url)
        return asked.abort()

    def opened(project, anchor="", width=DESKTOP, **options):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 740}, **options))
        page.set_default_timeout(10_000)
        page.route("**/*", route)
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda happened: events.append(str(happened)))
        page.goto(f"{(project.folder / 'report/index.html').as_uri()}#{anchor}")
        return page

    yield opened
    for page in pages:
        page.close()
    assert events == []


def unfold(page, folds="details"):
    page.evaluate(
        "folds => document.querySelectorAll(folds).forEach(fold => fold.open = true)", folds
    )


def listed(page):
    return page.locator(".entries > li:visible h3").all_inner_texts()


def test_a_phone_has_nothing_off_to_the_side_and_names_stay_text(visit, published):
    page = visit(published, "everything", PHONE)
    unfold(page)
    edges = page.evaluate("""[...document.querySelectorAll('td, th, .size, .badge, .plot text')]
        .map(own => own.getBoundingClientRect()).flatMap(box => [box.left, box.right])""")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE
    assert 0 <= min(edges) < max(edges) <= PHONE
    assert ODD in page.locator("article h2").all_inner_texts()
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("anchor", ["experiment-shop", "observational-win_back_offer"])
def test_a_phone_shows_the_size_and_its_interval_on_the_first_screen(visit, published, anchor):
    size = visit(published, anchor, PHONE).locator(".open .size").first
    box = size.bounding_box()
    assert box["y"] + box["height"] < 740
    assert re.search(r"\+[\d.]+(%| pp)\n.*95% interval \+[\d.]+%? to \+", size.inner_text(), re.S)


@pytest.mark.parametrize(("scheme", "width"), [("light", DESKTOP), ("dark", PHONE)])
def test_axe_finds_no_fault(visit, published, stopped, scheme, width):
    for project, anchor in (published, "everything"), (stopped, ""):
        page = visit(project, anchor, width, color_scheme=scheme)
        page.evaluate(AXE.read_text())
        faults = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in faults] == []
    red = page.evaluate("getComputedStyle(document.body).backgroundColor").split(",")[0]
    assert (int(red.removeprefix("rgb(")) < 50) == (scheme == "dark")


def test_each_chart_has_a_name_of_its_own(visit, published):
    page = visit(published, "everything")
    for study in page.locator("article").all():
        names = study.locator("[role=img]").evaluate_all("all => all.map(own => own.ariaLabel)")
        assert len(names) == len(set(names))
    assert page.locator("[role=img]").count() >= 20


def test_in_print_untrusted_is_black_and_its_numbers_are_struck_out(visit, published):
    page = visit(published, "experiment-mismatch", color_scheme="dark")
    page.emulate_media(media="print")
    study, colour = page.locator(".open"), "own => getComputedStyle(own).color"
    word, lift = study.locator("td .badge").first, study.locator("td[data-label=Lift] s")
    assert (word.text_content(), word.evaluate(colour)) == ("untrusted", "rgb(0, 0, 0)")
    assert lift.evaluate(colour) == study.locator(".quiet").first.evaluate(colour)
    assert study.locator(".size, .bar, figure").count() == 0
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert study.locator("details.block:not([open])").count() == 0
    assert study.locator("details.block").count() > study.locator("pre:visible").count() == 0


def test_only_a_current_win_with_no_doubt_on_its_cause_is_green(visit, published, stopped):
    def green(project):
        return set(visit(project).locator(".entries > li:has(.good) h3").all_inner_texts())

    assert green(published) == {ODD, "shop", "leaky", "east_campaign"}
    assert green(stopped) == {ODD, "leaky"}


def test_the_overview_can_be_searched_filtered_and_sorted(visit, published):
    page = visit(published)
    assert listed(page)[:2] == ["harmful", "mismatch"]
    page.get_by_label("Search").fill("BUTTON bigger")
    assert listed(page) == [ODD]
    page.get_by_label("Search").fill("")
    page.select_option("[name=owner]", "bo")
    assert listed(page) == ["mismatch", "running"]
    page.select_option("[name=state]", "running")
    assert (listed(page), page.get_by_role("status").inner_text()) == (
        ["running"],
        "Showing 1 of 9.",
    )
    page.select_option("[name=state]", "")
    page.select_option("[name=owner]", "")
    page.select_option("[name=decision]", "ship")
    page.select_option("[name=sort]", "name")
    assert listed(page) == [ODD, "leaky", "shop"]
    page.select_option("[name=decision]", "better")
    page.get_by_text("Show these in full").click()
    page.wait_for_selector(".open")
    assert page.locator("article:visible h2").all_inner_texts() == ["east_campaign"]


def test_a_link_follows_its_name_and_there_is_a_way_back(visit, published, stopped):
    link = visit(published).locator(".entries > li:has-text('owner: ann') a").get_attribute("href")
    page = visit(stopped, link.removeprefix("#"))
    assert page.locator("h2:visible").all_inner_texts() == [ODD]
    assert "A bigger button helps." in page.locator(".open").inner_text()
    page.get_by_role("link", name="All results").click()
    page.wait_for_selector(".entries")
    assert page.locator("article:visible").count() == 0
    assert visit(stopped, "experiment-removed").locator("#unknown").is_visible()


def test_a_large_report_builds_a_page_when_it_is_opened_and_needs_no_script(
    visit, published, project, monkeypatch
):
    for name in "liftmart.yml", "liftmart.duckdb":
        shutil.copy(published.folder / name, project.folder)
    monkeypatch.setattr(report_page, "_MAX_BUILT_AT_LOAD", 2)
    monkeypatch.setattr(sections, "MAX_RESULTS_IN_FULL", 2)
    liftmart.rebuild_report(project.config)
    page = visit(project)
    assert page.locator("article table").count() == 0
    page.get_by_role("link", name="running").click()
    page.wait_for_selector(".open table")
    assert page.locator("article:has(table)").count() == page.locator(".open figure").count() == 1
    assert "only for primaries and guardrails" in page.locator(".open").inner_text()
    assert (
        visit(project, java_script_enabled=False).locator("article:has(.decision:visible)").count()
        == 9
    )


def test_a_stop_gives_the_gap_what_not_to_trust_and_what_to_do(visit, stopped):
    page = visit(stopped)
    happened, distrusted, _ = page.locator("#stop dd").all_inner_texts()
    assert re.search(r"orders has .* from 2026-01-1[45] \S+ to 2026-01-1[56]", happened)
    assert "shop" in distrusted and "leaky" not in distrusted
    assert re.search(r"logs:\n  orders:\n    outages:\n +- \{from:", page.inner_text("#stop pre"))
    assert page.locator("#data figcaption").all_inner_texts() == ["Events a day in views"]

    page = visit(stopped, "experiment-shop")
    unfold(page)
    text = page.locator(".open").inner_text()
    assert "Do not act on this" in text and "orders has far fewer events" in text
    assert not re.search(r"Ship|better|checks pass", text)
    assert "There are no results yet." in visit(stopped, "impact-never_run").inner_text(".open")


@pytest.mark.parametrize("run", ["published", "stopped"])
def test_the_terminal_and_markdown_have_the_pages_sentences(visit, request, run):
    project = request.getfixturevalue(run)
    markdown = re.sub(r"\\(.)", r"\1", (project.folder / "report/results.md").read_text())
    sentences = visit(project).locator(".finding > p > strong, .why").all_text_contents()
    assert len(sentences) >= 20
    assert [s for s in sentences if s not in project.printed or s not in markdown] == []


def test_every_metric_has_its_definition_its_course_and_its_segments(visit, published):
    page = visit(published)
    page.locator(".entries > li:has-text('owner: ann') a").click()
    unfold(page, "details.block")
    text, quantile = page.inner_text(".open"), f"{LONG} (p90 over profiles)"
    for metric in ODD, "plays", quantile:
        assert f"{metric}, {ODD} against a: the lift over time" in text
        assert f"{metric}, {ODD} against a: by plan" in text
    assert not re.search(rf"{LONG}(?! \(p90 over profiles\))", text + published.printed)
    assert text.count("its last day is the one in the table") == 3
    assert (
        "For each profile, the number of its events in views, in the 7 days from entering" in text
    )
    assert "as a share of the control's value" in page.locator(".open > .terms").inner_text()


def test_the_studies_say_whom_how_much_and_when(visit, published):
    page = visit(published, "everything")
    offer, launch = (
        page.locator(f"#{a}") for a in ("observational-win_back_offer", "impact-east_campaign")
    )
    assert "but a hidden cause could erase that" in offer.inner_text()
    assert "For all of them, plan is basic" in offer.inner_text()
    assert re.search(
        r"raised east by about \d+ signups a day.*From 2026-01-19 to", launch.inner_text(), re.S
    )
    missed = (
        "select count(*) from impact_placebos where method = 'did' and not is_covered and kind = "
    )
    earlier = launch.locator("figure:has-text('Placebo launches: Difference') [role=img] .dots.bad")
    dots = earlier.evaluate_all("all => all.map(own => own.getAttribute('d')).join('')").count("M")
    bars = launch.locator("tr:has-text('(did)') .bar.bad").count()
    assert [(dots,), (bars,)] == published.rows(f"{missed} 'earlier' union all {missed} 'control'")
    assert bars


def test_each_snippet_returns_the_table_that_it_stands_under(published, stopped):
    assert assert_snippets_return_their_tables(published) >= {
        *("experiment_attrition", "result_attrition", "results_so_far", "segment_results"),
        *("experiment_checks", "selection_bias_results", "observational_results"),
        *("uplift_audience", "uplift_targeting", "impact_results", "impact_placebos"),
    }
    assert "validation_results" in assert_snippets_return_their_tables(stopped)


def steps_of(project, experiment):
    own = f"experiment_id = '{experiment}' and n_removed > 0"
    return dict(project.rows(f"select step, n_removed from experiment_attrition where {own}"))


def test_each_rule_is_a_step_and_late_rows_count_without_a_rebuild(published, stopped):
    leaks = {step: n for step, (n, _) in world.LEAKS.items()}
    assert steps_of(published, "leaky") == leaks | {"repeated": 8, "conflict": 1}
    assert steps_of(published, "running") == {"after_as_of": 11}
    assert (steps_of(published, ODD), steps_of(stopped, ODD)) == ({}, {"after_ends": 9})
    assert ODD in stopped.printed.split("not rebuilt:")[1]


def test_the_steps_add_up_from_the_ledger_to_each_result(stopped):
    ledger = f"select experiment_id, count(*) from '{stopped.folder}/ledger.parquet' group by all"
    analysed = "select experiment_id, count(*) from experiment_profiles group by all"
    steps = "select experiment_id, n_left from experiment_attrition where step = "
    assert sorted(stopped.rows(f"{steps} 'ledger'")) == sorted(stopped.rows(ledger))
    assert sorted(stopped.rows(f"{steps} 'analysed'")) == sorted(stopped.rows(analysed))
    assert stopped.rows("""
        select distinct n_analysed = n_left, n_unmatched,
            n_analysed - n_in_other_variants - n_immature - n_log_gap - n_missing = n_control + n_treatment
        from experiment_results
        left join result_attrition using (experiment_id, metric, variant)
        left join (from experiment_attrition where step = 'analysed') using (experiment_id)
    """) == [(True, 0, True)]


def test_no_file_holds_an_id_or_a_tiny_segment(published, stopped):
    for file in (
        file for run in (published, stopped) for file in (run.folder / "report").iterdir()
    ):
        assert not re.search(r"person-|loner|\bM\d{4}\b", file.read_text()), file.name


def test_names_stay_text_in_json_csv_and_markdown(published):
    folder = published.folder / "report"
    results = json.loads((folder / "results.json").read_text())["results"]
    with (folder / "results.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert (results[0]["variant"], rows[0]["variant"]) == (ODD, f"'{ODD}")
    assert [float(row["effect"] or 0) for row in rows] == pl.DataFrame(results)["effect"].fill_null(
        0
    ).to_list()
    escaped = r"| =1+1 \</script\>\</noscript\>\<img src=x onerror=alert(1)\> {{ 7\*7 }} \| \*新\* | 2,000 |"
    assert escaped in (folder / "results.md").read_text()
