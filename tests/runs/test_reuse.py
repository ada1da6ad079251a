"""Whatever changes between runs, the marts equal those of a full refresh, and the rest is reused."""

import os
import random
import shutil

import duckdb
import polars as pl
import pytest

from liftmart.ingest.conditions import is_self_contained
from tests.project import Project
from tests.warehouse.awkward import MARTS, assert_same_marts, draw, marts_of

# Each seed takes a minute or two. Set this for a longer search.
SEEDS = range(int(os.environ.get("LIFTMART_TEST_SEEDS", "1")))
ENROLMENTS = {"early": (8, 11), "middle": (24, 27), "late": (40, 60)}


class Service:
    """Its files and config, and the changes that they undergo. Days count from 1 January."""

    def __init__(self, project, seed):
        self.project, self.random, self.today = project, random.Random(seed), 46
        self.config = {
            "ledger": {"path": "ledger.parquet"},
            "profiles": {"path": "profiles.parquet"},
            "logs": {"views": {"path": "views/*.parquet", "outages": []}},
            "metrics": {
                "seconds": {"log": "views", "aggregate": "sum", "value": "seconds", "window": "3d"},
                "rare": {
                    "log": "views",
                    "aggregate": "any",
                    "where": "seconds > 995",
                    "window": "3d",
                },
                "median": {"log": "views", "aggregate": "count", "quantile": 0.5, "window": "3d"},
            },
            "experiments": {
                name: {"control": "a", "ends": self.date(closes), "primary": ["seconds", "rare"]}
                | {"secondary": ["median"] * (name == "early"), "covariates": ["device"]}
                | {"by_day": ["seconds"] * (name == "late")}
                for name, (_, closes) in ENROLMENTS.items()
            },
        }
        periods = ", ".join(f"('{name}', {a}, {b})" for name, (a, b) in ENROLMENTS.items())
        self.ledger = duckdb.sql(f"""
            select name as experiment_id, i as profile_id, if({draw("arm", 2, "i || name")} = 0, 'a', 'b') as variant,
                timestamp '2026-01-01' + to_days(opens + i::int % 3) as assigned_at, ['tv', 'web'][1 + copy] as device
            from (values {periods}) e(name, opens, closes), range(150) t(i), range(2) c(copy)
            where copy = i % 2 or i < 4 order by all
        """).pl()
        self.profiles = pl.DataFrame({"profile_id": range(150), "plan": ["basic", "plus"] * 75})
        (project.folder / "views").mkdir()
        for first in range(0, 46, 23):
            self.write_events(f"days-{first}", first * 240, (first + 23) * 240)

    def date(self, day):
        return str(pl.select(pl.date(2026, 1, 1) + pl.duration(days=day)).item())

    def write_events(self, name, first, last, shift=0, extra=0):
        self.project.derive(
            f"views/{name}.parquet",
            f"""select i + {shift} as event_id, {draw("who", 150)} as profile_id,
                timestamp '2026-01-01' + to_minutes(6 * i) as occurred_at, {draw("long", 1000)} + {extra} as seconds
            from range({first}, {last}) t(i)""",
        )

    def run(self, project, **options):
        self.ledger.write_parquet(self.project.folder / "ledger.parquet")
        self.profiles.write_parquet(self.project.folder / "profiles.parquet")
        self.project.configure(self.config)
        if project is not self.project:
            shutil.rmtree(project.folder / "views", ignore_errors=True)
            ignored = shutil.ignore_patterns(".liftmart", "*.duckdb")
            shutil.copytree(self.project.folder, project.folder, ignore=ignored, dirs_exist_ok=True)
        return project.run(as_of=self.date(self.today), **options)

    # Each change returns the experiments that it bears on.

    def add_a_day(self):
        """With copies of the last events of the day before."""
        self.write_events(f"day-{self.today}", self.today * 240 - 3, (self.today + 1) * 240)
        self.today += 1
        return ["late"]

    def add_late_events(self):
        name, day = self.random.choice([("early", 9), ("middle", 25)])
        self.write_events(f"late-{day}", 240 * day, 240 * day + 30, shift=10**6)
        return [name]

    def repeat_old_events(self):
        self.write_events("resent", 240 * 9, 240 * 9 + 20)
        return ["early"]

    def correct_an_old_file(self):
        """Its time of change is set back to what it was."""
        file = self.project.folder / "views/days-23.parquet"
        before, rows = file.stat(), pl.read_parquet(file)
        is_wrong = pl.col("event_id").is_between(240 * 25, 240 * 26)
        moved = pl.when(is_wrong).then(149 - pl.col("profile_id")).otherwise("profile_id")
        rows.with_columns(profile_id=moved).write_parquet(file)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        return ["middle"]

    def change_a_metric(self):
        self.config["metrics"]["median"]["where"] = f"seconds > {self.random.randrange(500)}"
        return ["early"]

    def declare_an_outage(self):
        name, day = self.random.choice([("early", self.date(12)), ("middle", self.date(28))])
        self.config["logs"]["views"]["outages"].append({"from": day, "until": f"{day} 02:00"})
        return [name]

    def remove_a_ledger_row(self):
        """A later experiment's checks on overlaps read it too."""
        profile = self.random.randrange(10, 150)
        self.ledger = self.ledger.remove(experiment_id="middle", profile_id=profile)
        return ["middle", "late"]

    def reorder_tied_rows(self):
        self.ledger = self.ledger.reverse()
        return ENROLMENTS

    def correct_a_profile(self):
        self.profiles[self.random.randrange(10), "plan"] = "family"
        return ENROLMENTS

    def look_back(self):
        self.today -= 4
        return ["late"]

    def remove_an_experiment(self):
        del self.config["experiments"]["late"]
        return []


CHANGES = [
    *(Service.look_back, Service.add_late_events, Service.repeat_old_events),
    *(Service.correct_an_old_file, Service.change_a_metric, Service.declare_an_outage),
    *(Service.remove_a_ledger_row, Service.reorder_tied_rows, Service.correct_a_profile),
]


@pytest.fixture
def fresh(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("fresh"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_each_change_rebuilds_what_it_bears_on_as_a_full_refresh_would(project, fresh, seed):
    service = Service(project, seed)
    assert service.run(project).reused == []
    assert project.rows("select count(exact_p_value) from experiment_results") != [(0,)]
    shuffled = service.random.sample(CHANGES, len(CHANGES))
    for step, change in enumerate([Service.add_a_day, *shuffled, Service.remove_an_experiment]):
        rebuilt = change(service)
        others = [name for name in service.config["experiments"] if name not in rebuilt]
        assert service.run(project).reused == others, change.__name__
        # A full refresh doubles the time, so it is taken at every other step. More seeds reach the rest.
        if others and step % 2 == 0:
            assert service.run(fresh, full_refresh=True).reused == []
            assert_same_marts(marts_of(project, marts=MARTS), marts_of(fresh, marts=MARTS))


@pytest.mark.slow
def test_dbt_is_spared_until_a_file_or_the_time_makes_a_difference(project, fresh):
    service = Service(project, 0)
    service.write_events("days-46", 46 * 240, 48 * 240)
    service.today = 49

    def builds(today, hour=0):
        steps = []
        project.run(as_of=f"{service.date(today)} {hour}:00", progress=steps.append)
        return "Reading the sources" in steps

    service.run(project)
    assert not builds(49, 23)
    assert builds(50)  # a running experiment has a day less to go
    assert builds(61)  # enrolment has ended since
    assert not builds(90)
    service.today = 90
    assert service.run(fresh).reused == []
    assert_same_marts(marts_of(project, marts=MARTS), marts_of(fresh, marts=MARTS))
    assert builds(44)
    assert builds(45)  # there were events that the last run could not see


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("lower(genre) like 'a%' and coalesce(seconds, 0) + 1 in (1, 2)", True),
        ("occurred_at > current_date - 7", False),
        ("occurred_at > now()", False),
        ("random() < 0.5", False),
        ("series_id in (select id from new_series)", False),
        ("my_own_macro(genre)", False),
    ],
)
def test_only_a_condition_on_its_own_row_is_trusted_to_hold(condition, expected):
    assert is_self_contained(condition) is expected
