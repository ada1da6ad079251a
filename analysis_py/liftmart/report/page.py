"""Assembles the page: one file, with its styles and its chart library inside."""

from collections.abc import Iterator
from datetime import timedelta

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from liftmart.report import charts, kinds, wording
from liftmart.report.experiments import experiment_view
from liftmart.warehouse import Row, literal

_MAX_POINTS = 1500


def render(marts: dict[str, pl.DataFrame], timezone: str, chart_library: str) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    status = marts["analysis_status"]
    return environment.get_template("report.html").render(
        experiments=[
            experiment_view(marts, row) for row in status.filter(kind="experiment").to_dicts()
        ],
        studies=[
            _study_view(marts, row) for row in status.to_dicts() if row["kind"] != "experiment"
        ],
        logs=list(_log_views(marts, timezone)),
        runs=marts["run_history"].tail(10).reverse().to_dicts(),
        timezone=timezone,
        chart_library=chart_library,
    )


def _study_view(marts: dict[str, pl.DataFrame], status: Row) -> Row:
    kind, own = kinds.module_of(status["kind"]), kinds.own_marts(marts, status)
    shared = {
        "label": kind.LABEL,
        "stale": wording.staleness(status),
        "summary": kind.summary(own, status) if own else None,
        "where": f"study = {literal(status['name'])}",
    }
    return status | shared | (kind.view(own, status) if own else {})


def _log_views(marts: dict[str, pl.DataFrame], timezone: str) -> Iterator[Row]:
    def local(column: str) -> pl.Expr:
        return (
            pl.col(column)
            .dt.replace_time_zone("UTC")
            .dt.convert_time_zone(timezone)
            .dt.replace_time_zone(None)
        )

    for log in marts["log_volume"].partition_by("log_name") if marts["log_volume"].height else []:
        name, last = log["log_name"][0], pl.max("x")
        hours = log.select(x=local("first_event_at"), value="n_events").filter(
            pl.col("x") > last - timedelta(days=_MAX_POINTS)
        )
        is_hourly = hours.select(
            (last - pl.min("x") < timedelta(days=21)) & (pl.col("x").dt.hour().n_unique() > 1)
        ).item()
        step = "1h" if is_hourly else "1d"
        counts = (
            hours.group_by(pl.col("x").dt.truncate(step))
            .agg(pl.sum("value"))
            .sort("x")
            .upsample("x", every=step)
        )
        first, end = counts.select(first=pl.min("x"), end=last.dt.offset_by(step)).row(0)
        counts = pl.concat(
            [counts, counts.tail(1).with_columns(x=pl.lit(end, counts["x"].dtype))]
        ).fill_null(0)
        outages = marts["log_outages"].filter(log_name=name)
        outages = outages.select(
            start=local("outage_from"),
            end=local("outage_until").clip(upper_bound=end),
            is_masked="is_masked",
            only=pl.col("only_rows") if "only_rows" in outages else pl.lit(None),
        )
        outages = outages.filter(pl.col("end") > first, pl.col("start") < end)
        stamped = pl.col(pl.Datetime).dt.strftime("%FT%TZ")
        shaded = (
            outages.drop("only")
            .with_columns(pl.col("start").clip(lower_bound=first))
            .with_columns(stamped)
        )
        title = "events an hour" if is_hourly else "events a day"
        yield {
            "name": name,
            "where": f"log_name = {literal(name)}",
            "outages": outages.to_dicts(),
            "chart": charts.volume(
                counts.with_columns(stamped).to_dicts(), shaded.to_dicts(), title
            ),
        }
