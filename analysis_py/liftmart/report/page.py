"""Assembles the page: one file, with its styles and its chart library inside."""

from collections.abc import Iterator, Mapping
from datetime import timedelta
from pathlib import Path

import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from liftmart.report import charts, wording
from liftmart.report.sections import Marts, Section, each_study
from liftmart.report.validations import suite_views
from liftmart.warehouse import Row, literal

_MAX_POINTS = 1500
_HERE = Path(__file__).parent


def render(marts: Marts, sections: Mapping[str, Section], timezone: str) -> str:
    environment = Environment(
        loader=FileSystemLoader([_HERE / "templates", _HERE.parents[1]]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        studies=[_study_view(*study) for study in each_study(marts, sections)],
        logs=list(_log_views(marts, timezone)),
        suites=suite_views(marts),
        runs=marts["run_history"].tail(10).reverse().to_dicts(),
        timezone=timezone,
        chart_library=(_HERE / "vega.js").read_text("utf-8"),  # made when the package is built
    )


def _study_view(status: Row, section: Section, marts: Marts) -> Row:
    shared = {
        "label": section.LABEL,
        "stale": wording.staleness(status),
        "summaries": section.summaries(marts, status) if marts else [],
        "template": section.__name__.replace(".", "/") + ".html" if marts else None,
        "where": f"{section.ID_COLUMN} = {literal(status['name'])}",
        "health": None,
    }
    return status | shared | (section.view(marts, status) if marts else {})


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
