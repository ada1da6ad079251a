"""A project of files, with all that warehouses tend to do differently."""

from pathlib import Path

import duckdb

from liftmart.warehouse import literal

# New York's clocks go back on 1 November, and show each time from 01:00 to 02:00 twice.
AS_OF = "2026-11-17"
ODD = "it's \\ ${odd} {{ 1 }}"
CONFIG = f"""
timezone: America/New_York
ledger: {{path: ledger.csv}}
profiles: {{path: profiles.parquet}}
logs:
  views:
    path: views-*.parquet
    completeness_by: [platform]
    expectations:
      - {{type: expect_column_values_to_not_be_null, column: seconds, severity: info}}
      - {{type: expect_compound_columns_to_be_unique, column_list: [event_id, series], severity: info}}
      - {{type: expect_column_values_to_be_between, column: seconds, min_value: 0.3, strict_min: true, mostly: 0.9}}
      - {{type: expect_column_values_to_be_between, column: occurred_at, max_value: "2026-11-01", severity: info}}
      - {{type: expect_column_values_to_be_in_set, column: seconds, value_set: [0.1, 2], severity: info}}
      - {{type: expect_column_values_to_not_be_in_set, column: Genre, value_set: ['a\\b'], severity: info}}
      - {{type: expect_column_values_to_match_regex, column: Genre, regex: '(?i)^it\\b.\\w$|\\\\', severity: info}}
      - {{type: expect_column_value_lengths_to_be_between, column: series, min_value: 2, severity: info}}
      - {{type: expect_column_mean_to_be_between, column: series, max_value: 1}}
      - {{type: expect_table_row_count_to_be_between, min_value: 1000}}
    outages:
      - {{from: 2026-10-20 03:00, until: 2026-10-20 09:00}}
      - {{from: "2026-11-09T01:00+09:00", until: "2026-11-09T04:00+09:00", mask: true}}
      - {{from: 2026-11-12, until: 2026-11-12 02:00, only: {{genre: 'a\\b'}}}}
  orders: {{path: orders.csv, time_format: "%d/%m/%Y", thousands: ".", timezone: CET}}
metrics:
  Plays: {{log: views, aggregate: count, where: "genre = 'it''s' or \\"Genre\\" = 'a\\\\b'"}}
  seconds: {{log: views, aggregate: sum, value: seconds, cap: 0.9}}
  days: {{log: views, aggregate: active_days, window: 3d, delay: 12h}}
  series: {{log: views, aggregate: distinct, value: series, lookback: 9d}}
  ever: {{log: orders, aggregate: count, window: experiment}}
  bought: {{log: orders, aggregate: sum, value: amount, at_least: 0.3}}
  length: {{numerator: seconds, denominator: Plays}}
  median: {{column: score, quantile: 0.5}}
  huge: {{column: big}}
  rare: {{column: is_rare}}
  journey: {{steps: [{{log: views, where: "platform = 'tv'"}}, {{log: views}}, {{log: orders}}]}}
  net: {{formula: 2 * (ever - seconds) + 1}}
  wait: {{log: orders, aggregate: time_to_first}}
  longest: {{log: views, value: seconds, event_quantile: 0.8}}
experiments:
  ? |-
    {ODD}
  : control: "007"
    starts: 2026-10-23
    stopped: 2026-11-15
    where: plan <> 'staff'
    primary: [length]
    secondary: [days, median, series, ever, journey, net, wait]
    by_day: [length, days, series]
    covariates: [plan]
    segments: [plan]
  homes:
    control: "007"
    ends: 2026-11-05
    stopping: sequential
    cluster: home
    strata: [region]
    trigger: {{log: views, where: "platform = 'tv'", grace: 1d}}
    exposure: bought
    primary: [huge]
    secondary: [rare, longest]
    guardrails: [bought]
  turns:
    control: "007"
    switchback: {{period: 12h, washout: 1h}}
    primary: [seconds]
    segments: [switchback_place]
selection_bias:
  answers: {{sample: {{experiment: homes}}, outcomes: [median], auxiliaries: [pre_seconds, region]}}
observational:
  plans: {{data: {{path: ledger.csv}}, treatment: region, treated: r1, outcomes: [score], covariates: [big, is_rare]}}
impacts:
  orders: {{log: orders, aggregate: sum, value: amount, starts: 2026-11-10}}
  geo: {{log: views, aggregate: sum, value: seconds, by: series, response: "01", starts: 2026-11-10, method: sdid}}
  hours:
    {{log: views, aggregate: count, by: platform, response: [tv, web], every: hour, no_rows: zero, seasons: [24],
    since: 2026-10-30, starts: "2026-11-02 12:00", ends: 2026-11-03, draws: 400, chains: 2}}
"""


def derive(file: Path, query: str) -> None:
    with duckdb.connect() as connection:
        connection.execute(f"copy ({query}) to {literal(file)}")


def draw(salt: str, size: int, key: str = "i") -> str:
    return f"(hash(md5({key} || '{salt}')) % {size})::int"


def write(folder: Path) -> None:
    """Times lie on a half-hour grid, so many events fall exactly on a window's edge.

    The switchback's places are profiles too, and each has one period with a second row.
    """
    at = f"timestamp '2026-10-22' + to_minutes(30 * {draw('at', 48 * 20)})"
    at = f"if(i % 50 = 0, timestamp '2026-11-01 01:30', {at})"
    spellings = ["%Y-%m-%d %H:%M:%S", "%Y/%-m/%-d %-H:%M", "%Y-%m-%dT%H:%M:%S+05:30"]
    spellings += ["%Y-%m-%d %H:%M:%S -0330", "%Y-%m-%dT%H:%M:%S.000Z", "%Y%m%d%H%M%S"]
    spelt = ", ".join([*(f"strftime({at}, '{s}')" for s in spellings), f"epoch_ms({at})::text"])
    (folder / "liftmart.yml").write_text(CONFIG, "utf-8")
    derive(
        folder / "ledger.csv",
        f"""(select name as experiment_id, if(i % 9 = 0, ' ', '') || printf('%04d', i) as profile_id,
            case when i % 211 = 0 then 'NA' when i = 5 and copy = 1 then 'other'
                else ['007', '7'][1 + {draw("arm", 2, "if(name = 'homes', i // 3, i) || name")}] end
                .replace('other', '007') || if(i = 77, 'stray', '') as variant,
            if(i = 78, '', [{spelt}][1 + i % 7]) as assigned_at, i // 3 as home, 'r' || i // 3 % 2 as region,
            if(i % 13 = 0, 'NA', ({draw("score", 400)} / 8 + copy)::text) as score,
            1e9 + {draw("big", 7)} as big, i % 97 = 3 as is_rare
        from (values ('{ODD.replace("'", "''")}'), ('homes')) e(name), range(900) t(i), range(2) c(copy)
        where copy = 0 or i % 100 = 5 order by copy, i)
        union all
        select 'turns', printf('%04d', place), ['007', '7'][1 + {draw("turn", 2, "place || ':' || k")}],
            strftime(timestamp '2026-10-28' + to_minutes(if(k = 16, 721, 720 * k)), '%Y-%m-%d %H:%M:%S') as assigned_at,
            place, 'r' || k % 2, k::text, 1e9 + k, false
        from unnest([1, 2, 20, 21, 22, 23]) t(place), range(17) u(k)""",
    )
    derive(
        folder / "profiles.parquet",
        f"""select printf('%04d', i) as profile_id, date '2026-10-01' + 31 * v::int as valid_from,
            ['basic', 'Premium', 'éco', 'staff', null][1 + {draw("plan", 5, "i || v")}] as plan
        from range(900) t(i), range(2) u(v)""",
    )
    derive(
        folder / "orders.csv",
        f"""select printf('%04d', {draw("buyer", 900)}) as profile_id,
            strftime(date '2026-10-10' + (i // 80)::int, '%d/%m/%Y') as occurred_at,
            ['0,1', '0,2', '', '1.003'][1 + {draw("amount", 4)}] as amount
        from range(80 * 45) t(i)""",
    )
    for part in (0, 1):
        write_views(folder, part)


def write_views(folder: Path, part: int, seconds: str = "1") -> None:
    derive(
        folder / f"views-{part}.parquet",
        f"""select i::double as event_id, printf('%04d', {draw("viewer", 950)}) as profile_id,
            timestamptz '2026-10-10 00:00+00' + to_minutes(if(i % 5000 = 7, null, 30 * (i // 12) + copy)) as occurred_at,
            occurred_at + to_minutes({draw("late", 100)} + 60 * copy) as ingested_at,
            if(i % 41 = 0, 'NaN'::double, {seconds} * {draw("seconds", 1000)} / 10) as seconds,
            ['it''s', 'a\\b', 'It''s.', null][1 + {draw("genre", 4)}] as "Genre",
            ['01', '1', ' 1', ''][1 + {draw("series", 4)}] as series, ['tv', 'web'][1 + i % 2] as platform
        from range(12 * 48 * 45) t(i), range(2) c(copy)
        where (copy = 0 and i % 2 = {part}) or (copy = 1 and i % 500 = {1 - part})""",
    )
