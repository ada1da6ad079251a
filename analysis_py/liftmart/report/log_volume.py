"""Each log's events over time, with its declared outages."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

import polars as pl

from liftmart.report.charts import Point, Series, chart
from liftmart.report.content import Block
from liftmart.report.queries import Query
from liftmart.report.sections import Marts, StudyRows
from liftmart.report.stops import Stop
from liftmart.warehouse import Row

_MAX_DAYS = 1500


def log_blocks(
    marts: Marts, studies: Sequence[StudyRows], stop: Stop | None, timezone: str
) -> Iterator[Block]:
    """A run that stops leaves the volume of an earlier one in the mart, and that is not drawn."""
    volume = marts["log_volume"]
    logs = (
        {log["log_name"][0]: log for log in volume.partition_by("log_name")}
        if volume.height
        else {}
    )
    read = {log for study in studies if not study.is_stopped for log in study.logs}
    gaps = stop.gaps if stop else {}
    for name in dict.fromkeys([*logs, *gaps]):
        if name in gaps or (stop and name not in read):
            withheld = (
                "Its events are not drawn, since the run stopped before it published their counts."
            )
            yield Block(f"The log {name}", f"{gaps.get(name, '')} {withheld}".strip())
        else:
            block = _drawn(name, logs[name], marts["log_outages"].filter(log_name=name), timezone)
            reads = (row for row in marts["log_reads"].to_dicts() if row["log_name"] == name)
            yield replace(block, text=" ".join(row["note"] for row in reads))


def _drawn(name: str, volume: pl.DataFrame, declared: pl.DataFrame, timezone: str) -> Block:
    def local(column: str) -> pl.Expr:
        in_zone = pl.col(column).dt.replace_time_zone("UTC").dt.convert_time_zone(timezone)
        return in_zone.dt.replace_time_zone(None)

    last = pl.max("x")
    hours = volume.select(x=local("first_event_at"), value="n_events")
    hours = hours.filter(pl.col("x") > last - timedelta(days=_MAX_DAYS))
    is_hourly = hours.select(
        (last - pl.min("x") < timedelta(days=21)) & (pl.col("x").dt.hour().n_unique() > 1)
    ).item()
    step = "1h" if is_hourly else "1d"
    counts = hours.group_by(pl.col("x").dt.truncate(step)).agg(pl.sum("value")).sort("x")
    counts = counts.upsample("x", every=step).fill_null(0)
    first, end = counts.select(first=pl.min("x"), end=last.dt.offset_by(step)).row(0)
    outages = (
        declared.with_columns(
            start=local("outage_from"), end=local("outage_until").clip(upper_bound=end)
        )
        .filter(pl.col("end") > first, pl.col("start") < end)
        .to_dicts()
    )
    columns, label = ["occurred_hour", "n_events"], "SQL for the counts by hour, in UTC"
    drawn = chart(
        f"Events {'an hour' if is_hourly else 'a day'} in {name}",
        f"From {first:%Y-%m-%d} to {counts['x'][-1]:%Y-%m-%d}, {timezone} time.",
        [Series([*(Point(*row) for row in counts.rows()), Point(end, 0)], mark="area")],
        y_rule=None,
        shaded=[(max(outage["start"], first), outage["end"]) for outage in outages],
        query=Query("log_volume", columns, {"log_name": name}, "occurred_hour", label),
    )
    return Block(f"The log {name}", charts=[drawn], notes=list(map(_outage, outages)))


def _outage(outage: Row) -> str:
    only = f" of only {outage['only_rows']}" if outage.get("only_rows") else ""
    outcome = (
        "Its hours are left out"
        if outage["is_masked"]
        else "Outcomes that it touches count as unknown"
    )
    return (
        f"A declared outage{only} is shaded, from {outage['start']:%Y-%m-%d %H:%M} to "
        f"{outage['end']:%Y-%m-%d %H:%M}. {outcome}."
    )
