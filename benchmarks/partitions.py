"""The rows that a daily run reads of three years of events, against a whole read, as Postgres counts them.

python -m benchmarks.partitions

It uses the server that the PG* variables name, and makes and drops the schemas partitions_benchmark*.
"""

import os
import tempfile
import time
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import psycopg2
import yaml

import liftmart

SCHEMA, DAYS, EVENTS_A_DAY, PROFILES = "partitions_benchmark", 1095, 2880, 20_000
FIRST_DAY = date(2023, 1, 1)
# The day on which each experiment opens. Each enrols for two weeks, and the last two are running.
OPENINGS = [*range(100, 1000, 110), DAYS - 20, DAYS - 10]
CONFIG = {
    "ledger": {"relation": f"{SCHEMA}_data.ledger"},
    "logs": {"views": {"relation": f"{SCHEMA}_data.views", "partitions": True}},
    "metrics": {
        "seconds": {"log": "views", "aggregate": "sum", "value": "seconds"},
        "dramas": {"log": "views", "aggregate": "count", "where": "genre = 'drama'"},
    },
    "experiments": {
        f"from_{day}": {"control": "a", "primary": ["seconds"], "secondary": ["dramas"]}
        for day in OPENINGS
    },
}


def create(cursor: Any) -> None:
    cursor.execute(f"""
        create schema {SCHEMA}_data;
        create table {SCHEMA}_data.views (event_id bigint, profile_id int, occurred_at timestamp, seconds int, genre text)
        partition by range (occurred_at);
        create table {SCHEMA}_data.ledger as
        select 'from_' || opens as experiment_id, i as profile_id, chr(97 + (hashtext(i || ' ' || opens) & 1)) as variant,
            timestamp '{FIRST_DAY}' + interval '10 minutes' * (opens * 144 + i) as assigned_at
        from unnest(array{OPENINGS}) as opens, generate_series(0, 2015) as i
    """)
    for number in range(DAYS + 1):
        day, first = FIRST_DAY + timedelta(number), number * EVENTS_A_DAY
        cursor.execute(f"""
            create table {SCHEMA}_data.views_{number} partition of {SCHEMA}_data.views
            for values from ('{day}') to ('{day + timedelta(1)}');
            insert into {SCHEMA}_data.views_{number}
            select i, abs(hashint8(i)) % {PROFILES}, timestamp '{FIRST_DAY}' + interval '1 day' * i / {EVENTS_A_DAY},
                abs(hashtext(i::text)) % 1000, (array['drama', 'news', 'sport'])[1 + i % 3]
            from generate_series({first}::bigint, {first + EVENTS_A_DAY - 1}) as i
        """)
    cursor.execute("analyze")


def rows_read(cursor: Any) -> tuple[int, int]:
    """Of the log in all, and of yesterday's partition."""
    time.sleep(2)  # a session reports its counts as it ends
    cursor.execute(f"""
        select sum(seq_tup_read), sum(seq_tup_read) filter (where relname = 'views_{DAYS - 1}')
        from pg_stat_user_tables where schemaname = '{SCHEMA}_data' and relname like 'views%'
    """)
    return tuple(map(int, cursor.fetchone()))  # type: ignore[return-value]


def main() -> None:
    os.environ["LIFTMART_SCHEMA"] = SCHEMA
    os.environ["PGOPTIONS"] = "-c jit=off"  # it would compile each expression for every partition
    with closing(psycopg2.connect()) as connection, tempfile.TemporaryDirectory() as folder:
        connection.autocommit = True
        cursor, config = connection.cursor(), Path(folder, "liftmart.yml")
        config.write_text(yaml.safe_dump(CONFIG), "utf-8")
        try:
            create(cursor)
            print(f"{(DAYS + 1) * EVENTS_A_DAY:,} events, in a partition for each day")
            for name, day in ("first run", DAYS), ("next day", DAYS + 1):
                before = rows_read(cursor)
                run = liftmart.run(config, target="postgres", as_of=str(FIRST_DAY + timedelta(day)))
                n_rows, n_recent = (a - b for a, b in zip(rows_read(cursor), before, strict=True))
                print(f"{name}: {n_rows:,} rows read, in {n_recent / EVENTS_A_DAY:.0f} passes")
                print(f"  {run.marts['log_reads']['note'].item()}")
        finally:
            cursor.execute(
                f"drop schema if exists {SCHEMA}, {SCHEMA}_liftmart, {SCHEMA}_data cascade"
            )


if __name__ == "__main__":
    main()
