import json
from dataclasses import replace
from datetime import timedelta

import pytest
import yaml

import liftmart
from liftmart import InputError
from tests.starter import exports
from tests.starter.exports import Event, flattened, save

EVENTS, TRUTH = exports.shop()
FEW = exports.shop(40)[0]
FORMS = {
    "segment.jsonl.gz": exports.segment,
    "segment_dotted.csv": lambda event: flattened(exports.segment(event), "."),
    "segment_warehouse.csv": exports.segment_warehouse,
    "snowplow.parquet": exports.snowplow,
    "ga4.json": exports.ga4,
    "ga4.parquet": exports.ga4,
    "posthog.csv": exports.posthog,
    "amplitude.json.gz": exports.amplitude,
}


def written(project, rows, name="events.jsonl", **options):
    project.config.unlink(missing_ok=True)
    save(list(rows), project.folder / name)
    guesses = liftmart.init([name], **options)
    return yaml.load(project.config.read_text(), yaml.BaseLoader), " ".join(guesses)


def exposure(n, experiment, variant, device, user=None):
    details = {"experiment": experiment, "variant": variant}
    return Event("exposure", exports.START + timedelta(days=9), device, user, details, f"x-{n}")


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("segment.jsonl.gz", "anonymousId timestamp receivedAt messageId properties.revenue"),
        ("segment_dotted.csv", "anonymousId timestamp receivedAt messageId properties.revenue"),
        ("segment_warehouse.csv", "anonymous_id timestamp received_at id revenue"),
        ("snowplow.parquet", "domain_userid derived_tstamp etl_tstamp - se_value"),
        ("ga4.json", "user_pseudo_id event_timestamp - - event_params.value"),
        ("ga4.parquet", "user_pseudo_id event_timestamp - - event_params.value"),
        ("posthog.csv", "properties.$device_id timestamp created_at uuid properties.revenue"),
        (
            "amplitude.json.gz",
            "device_id event_time server_upload_time uuid event_properties.$revenue",
        ),
    ],
)
def test_an_export_is_read_by_its_vendors_layout(project, name, wanted):
    config, guesses = written(project, map(FORMS[name], FEW), name)
    ledger, log = config["ledger"]["columns"], config["logs"]["events"]["columns"]
    takings = next(m for m in config["metrics"].values() if m["aggregate"] == "sum")
    times = log["occurred_at"], log.get("ingested_at", "-")
    assert [
        ledger["profile_id"],
        *times,
        log.get("event_id", "-"),
        takings["value"],
    ] == wanted.split()
    assert ledger["assigned_at"] == config["identities"]["columns"]["linked_at"] == times[0]
    [experiment] = config["experiments"].values()
    assert experiment["control"].endswith("control")
    assert config["metrics"][experiment["primary"][0]]["where"] == takings["where"]
    assert f"from {name[:3]}" in guesses.lower()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "segment.jsonl.gz",
        "ga4.json",
        *(
            pytest.param(name, marks=pytest.mark.long)
            for name in ("snowplow.parquet", "posthog.csv", "amplitude.json.gz")
        ),
    ],
)
def test_a_run_of_what_it_wrote_finds_what_each_visitor_spent(project, name):
    config, _ = written(project, map(FORMS[name], EVENTS), name)
    takings = next(key for key, m in config["metrics"].items() if m["aggregate"] == "sum")
    project.run()
    found = project.rows(
        f"select profile_id, variant, round({takings}, 2), round(net_{takings}, 2) from experiment_profiles"
    )
    assert {who: (arm.split("-")[-1], *spent) for who, arm, *spent in found} == TRUTH


def test_the_user_id_is_the_profile_only_where_it_was_randomised(project):
    # Each user has two devices.
    by_user = [
        exposure(n, "prices", "ab"[n // 2 % 2], f"p-{n}", f"u-{n // 2:04}") for n in range(40)
    ]
    rows = [exports.segment(event) for event in FEW + by_user]
    config, guesses = written(project, rows)
    assert config["ledger"]["columns"]["profile_id"] == "anonymousId"
    assert list(config["experiments"]) == ["banner"]
    assert "--experiment prices" in guesses
    config, _ = written(project, rows, experiment="prices")
    assert config["ledger"]["columns"]["profile_id"][0] == "userId"
    assert list(config["experiments"]) == ["prices"]


def test_exposures_from_a_server_share_the_ledger_with_a_browsers(project):
    served = [exposure(n, "prices", "ab"[n % 2], None, f"u-{n:04}") for n in range(40)]
    config, _ = written(project, map(exports.segment, FEW + served))
    assert config["ledger"]["columns"]["profile_id"] == ["anonymousId", "userId"]
    assert list(config["experiments"]) == ["banner", "prices"]


def test_a_flag_that_is_only_on_or_off_is_no_experiment_unless_it_is_said_to_be(project):
    flags = [exposure(n, "dark_mode", n % 2 == 0, f"d-{n:04}") for n in range(40)]
    outside = [exposure(99, "banner", False, "d-9999")]
    rows = [exports.posthog(event) for event in FEW + flags + outside]
    config, _ = written(project, rows)
    assert list(config["experiments"]) == ["banner"]
    assert config["ledger"]["where"].endswith("<> 'false'")
    config, _ = written(project, rows, experiment="dark_mode", control="false")
    assert config["experiments"]["dark_mode"]["control"] == "false"


def test_one_of_ga4s_joint_names_is_kept_with_all_its_variants(project):
    others = [exposure(n, "", ["2-control", "2-new"][n % 2], f"d-{n:04}") for n in range(20)]
    dashed = [exposure(n, "", "very-bold", f"e-{n}") for n in range(5)]
    config, guesses = written(project, map(exports.ga4, FEW + others + dashed))
    assert config["ledger"]["where"].endswith(
        "in ('ABC-banner-bold', 'ABC-banner-control', 'ABC-banner-very-bold')"
    )
    assert "--experiment: ABC-banner-2" in guesses


def test_an_exposure_under_the_teams_own_names_is_found(project):
    text = json.dumps([exports.amplitude(event) for event in FEW])
    for theirs, own in ("Exposure", "Saw Test"), ("Flag Key", "test"), ("Variant", "side"):
        text = text.replace(f"[Experiment] {theirs}", own)
    config, _ = written(project, json.loads(text))
    assert config["ledger"]["where"] == "event_type = 'Saw Test'"
    assert config["ledger"]["columns"]["variant"] == "event_properties.side"
    assert list(config["experiments"]) == ["banner"]


def test_an_export_with_no_exposures_lists_its_events(project):
    with pytest.raises(InputError, match="--variant.*--exposure.*Order Completed"):
        written(project, (exports.segment(e) for e in FEW if e.kind != "exposure"))


def test_every_file_of_a_glob_is_looked_at(project):
    for week in range(5):
        rows = [exports.segment(e) for e in FEW if (e.at - exports.START).days // 7 == week]
        save(rows, project.folder / f"week-{week}.jsonl")
    liftmart.init(["week-*.jsonl"])
    assert list(yaml.safe_load(project.config.read_text())["experiments"]) == ["banner"]


def test_a_table_for_each_of_segments_events_gives_the_ledger_the_links_and_a_log(project):
    names = {"exposure": "experiment_viewed", "order": "order_completed", "login": "identifies"}
    for kind, name in names.items():
        own = (replace(e, user=None) if kind == "exposure" else e for e in FEW if e.kind == kind)
        rows = [exports.segment_warehouse(event) for event in own]
        save(rows, project.folder / f"{name}.csv")
    liftmart.init([f"{name}.csv" for name in sorted(names.values())])
    config = yaml.safe_load(project.config.read_text())
    assert config["ledger"]["path"] == "experiment_viewed.csv"
    assert config["identities"]["path"] == "identifies.csv"
    assert list(config["logs"]) == ["order_completed"]
    assert config["metrics"]["order_completed_revenue"]["value"] == "revenue"


def test_exposures_with_no_id_assign_nobody(project):
    nameless = [exposure(n, "banner", "bold", blank) for n, blank in enumerate([None, None, ""])]
    config, guesses = written(project, map(exports.ga4, FEW + nameless))
    assert "cast(user_pseudo_id as text) <> ''" in config["ledger"]["where"]
    assert "the 3 with no user_pseudo_id" in guesses
