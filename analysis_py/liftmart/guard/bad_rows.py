"""Counts the rows that can't be used, for each experiment or study that they bear on."""

import math
from collections.abc import Collection, Iterator
from datetime import timedelta

import polars as pl

from liftmart.config import Config, Log, place_of
from liftmart.config.sources import MAX_BAD_ROWS, Forgiving
from liftmart.guard.timeline import naive
from liftmart.ingest.conditions import condition_columns
from liftmart.stats.randomisation import even_loss
from liftmart.warehouse import Row, Warehouse

# Losses are uneven if chance would hardly make them so, and the arms differ by this much of the share allowed.
_CHANCE = 1e-3
_MATERIAL = 0.1
# However small the source, this many rows with a stray time may be left out.
_FEW_STRAYS = 10
_MAX_NAMED = 5


def assignment_counts(
    config: Config, ledger: pl.DataFrame, names: Collection[str]
) -> Iterator[Row]:
    """Of these experiments. `ledger` is int_liftmart__ledger_quality."""
    source, assigned = config.ledger, ledger.drop_nulls("variant").sort("variant")
    assert source
    # A row with no experiment could be that of any which has its variant.
    alike = assigned.group_by("variant").agg(
        n_alike=pl.sum("n_rows"),
        n_without_experiment=pl.col("n_rows").filter(pl.col("experiment_id").is_null()).sum(),
    )
    joined = assigned.join(alike, on="variant", maintain_order="left").with_columns(
        n_rows="n_entries", n_ever="n_rows"
    )
    by_experiment = joined.partition_by("experiment_id", as_dict=True)
    for name in (name for name in names if (name,) in by_experiment):
        own, declared = by_experiment[name,], config.experiments[name].declared_variants
        arms, strays = own.filter(~pl.col("is_stray")), own.filter("is_stray", pl.col("n_rows") > 0)
        largest = strays.sort("n_rows", descending=True, maintain_order=True).head(_MAX_NAMED)
        losses = [
            (source.name_of("experiment_id"), "n_without_experiment", "n_alike"),
            (source.name_of("profile_id"), "n_without_profile", "n_rows"),
            (source.name_of("assigned_at"), "n_without_time", "n_rows"),
            (f"believable {source.name_of('assigned_at')}", "n_stray_time", "n_ever"),
        ]
        yield (
            arms.select(pl.col("^n_.*$").sum()).row(0, named=True)
            | _scope(f"experiments.{name}", "ledger", source)
            | _evenness(arms, losses, source.bad_share)
            | {
                "n_rows": own["n_rows"].sum(),
                "n_of_strays": strays["n_rows"].sum(),
                "strays": ", ".join(
                    f"{v!r} ({n:,})" for v, n in largest["variant", "n_rows"].rows()
                ),
                "variants": declared or arms["variant"].to_list(),
                "has_allocation": bool(declared),
            }
        )


def timeless_counts(config: Config, warehouse: Warehouse, logs: list[Row]) -> Iterator[Row]:
    """Of the logs that have events with no time. An experiment is judged on its own profiles' events."""
    dirty = {row["log_name"]: row for row in logs if row["n_without_time"]}
    for key, study in config.studies.items():
        for name in sorted(study.logs & dirty.keys()):
            totals = {count: dirty[name][count] for count in ("n_rows", "n_without_time")}
            yield (
                totals | _scope(place_of(key), f"logs.{name}", config.logs[name]) | {"n_uneven": 0}
            )
    if not (dirty and config.experiments):
        return
    keys = "experiment_id", "log_name"
    rows = warehouse.read("int_liftmart__timeless_events").sort(*keys, "variant")
    for (experiment, name), arms in rows.group_by(keys, maintain_order=True):
        totals = arms.select(pl.sum("n_rows", "n_without_time", "sum_of_squares")).row(
            0, named=True
        )
        is_read = experiment in config.experiments and name in config.logs_of(experiment)
        if is_read and totals["n_without_time"]:
            log, burst = config.logs[name], totals["sum_of_squares"] / totals["n_without_time"]
            losses = [(log.name_of("occurred_at"), "n_without_time", "n_rows")]
            scope = _scope(f"experiments.{experiment}", f"logs.{name}", log)
            yield totals | scope | _evenness(arms, losses, log.bad_share, burst)


def lost_id_counts(
    config: Config, warehouse: Warehouse, logs: list[Row], windows: pl.DataFrame
) -> Iterator[Row]:
    """Events with no profile, in the stretch that each experiment relies on.

    A log that always has some, as of visitors who are not logged in, has lost nothing.
    """
    for name in (
        row["log_name"] for row in logs if row["n_without_profile"] and config.experiments
    ):
        log = config.logs[name]
        counts = "occurred_hour, n_events, n_without_profile"
        hours = warehouse.read(
            "int_liftmart__log_volume", warehouse.among("log_name", [name]), counts
        )
        if log.max_bad_rows is None and not _has_ids_as_a_rule(hours):
            continue
        hours = hours.filter(_is_undeclared(config, log))
        own = windows.filter(
            pl.col("owner").str.starts_with("experiments."),
            "is_outcome",
            log_name=name,
            status="complete",
        )
        reaches = own.group_by("owner").agg(
            pl.min("window_from").dt.truncate("1h"), pl.max("window_until")
        )
        for owner, since, until in reaches.sort("owner").rows():
            inside = hours.filter(pl.col("occurred_hour").is_between(since, until, "left"))
            totals = inside.select(pl.sum("n_without_profile"), n_rows=pl.sum("n_events")).row(
                0, named=True
            )
            if totals["n_without_profile"]:
                yield totals | _scope(owner, f"logs.{name}", log)


def stray_time_counts(config: Config, warehouse: Warehouse) -> Iterator[Row]:
    found: list[tuple[Row, Forgiving, str]] = []
    if config.ledger and config.experiments:
        for row in warehouse.read("int_liftmart__ledger_strays").sort("experiment_id").to_dicts():
            if row["experiment_id"] in config.experiments:
                scope = _scope(f"experiments.{row['experiment_id']}", "ledger", config.ledger)
                found.append((row | scope, config.ledger, "assigned_at"))
    for row in warehouse.read("int_liftmart__log_strays").sort("log_name").to_dicts():
        found.append(
            (
                row | {"subject": f"logs.{row['log_name']}"},
                config.logs[row["log_name"]],
                "occurred_at",
            )
        )
    for row, source, key in found:
        n, few = row["n_dated"], _FEW_STRAYS if source.max_bad_rows is None else 0
        # Half a row more keeps a count that is just allowed clear of any rounding.
        share = max(source.bad_share, few and (min(few, n // 2) + 0.5) / n)
        yield row | {"time_column": source.name_of(key), "share": share}


def _scope(place: str, label: str, source: Forgiving) -> Row:
    """What a row of counts says of whom it is about."""
    kind, name = place.split(".", 1)
    return {
        "subject": label,
        "owner": name,
        "experiment_id": name if kind == "experiments" else None,
        "stops": {place: label},
        "names": source.names,
        "share": source.bad_share,
    }


def _evenness(
    arms: pl.DataFrame, losses: list[tuple[str, str, str]], share: float, burst: float = 1
) -> Row:
    """Each loss is a column's name, the count of rows that lack it, and that of all rows."""
    findings = []
    for column, lost, among in losses:
        rows = [
            (variant, n, total)
            for variant, n, total in arms["variant", lost, among].rows()
            if total
        ]
        rates = [n / total for _, n, total in rows]
        if rates and max(rates) - min(rates) > _MATERIAL * share:
            counts, totals = [n / burst for _, n, _ in rows], [total for *_, total in rows]
            if even_loss(counts, totals) < _CHANCE:
                split = ", ".join(f"{n:,} of {total:,} in {variant}" for variant, n, total in rows)
                findings.append(
                    f"the rows with no {column} fall unevenly on the variants ({split})"
                )
    return {"n_uneven": len(findings), "unevenness": "; ".join(findings)}


def _is_undeclared(config: Config, log: Log) -> pl.Expr:
    """Whether an hour lies outside every stretch that is declared for all rows, or for those with an id."""
    own = [s for s in (*log.outages, *log.quiet) if not s.only or _names_the_id(s.only, log)]
    bounds = [(naive(s.start) - timedelta(hours=1), naive(s.until)) for s in (*config.quiet, *own)]
    return pl.all_horizontal(
        True, *(~pl.col("occurred_hour").is_between(*stretch, "none") for stretch in bounds)
    )


def _names_the_id(only: dict[str, str] | str, log: Log) -> bool:
    columns = condition_columns(only, "only") if isinstance(only, str) else only
    return bool({*map(str.lower, columns)} & {*map(str.lower, log.choices("profile_id"))})


def _has_ids_as_a_rule(hours: pl.DataFrame) -> bool:
    """Whether some week has so many events, and so few with no profile, that this can't be chance."""
    weeks = hours.sort("occurred_hour").group_by_dynamic(
        "occurred_hour", every="1d", period=timedelta(days=7)
    )
    totals = weeks.agg(pl.sum("n_without_profile", "n_events")).drop("occurred_hour").rows()
    return any(n + 3 * math.sqrt(n + 1) <= MAX_BAD_ROWS * total for n, total in totals)
