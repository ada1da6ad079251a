"""Draws variants from a salted hash, and adds them to the ledger."""

import tempfile
from datetime import datetime
from pathlib import Path

import polars as pl

from liftmart.config import Config, Experiment, read_config
from liftmart.config.switchbacks import MAX_PERIODS
from liftmart.errors import InputError
from liftmart.ingest.needs import Needs
from liftmart.ingest.text_files import TextFiles
from liftmart.planning.shuffling import draw_schedule, draw_variants, period_starts
from liftmart.runs.build import moment
from liftmart.warehouse.files import exclusively, swap_in


def assign(
    profiles: str | Path,
    config: str | Path = "liftmart.yml",
    *,
    experiment: str | None = None,
    salt: str = "",
    at: str | datetime | None = None,
    out: str | Path | None = None,
) -> pl.DataFrame:
    """Assigns the profiles that the ledger lacks, appends them to it, and returns those rows.

    For a switchback the profiles are places, and each gets a row for every period that it lacks.
    """
    settings = read_config(Path(config))
    name = settings.pick_experiment(experiment)
    design, when = settings.experiments[name], moment(at, settings, "--at")
    source = settings.sources["ledger"]
    weights = _weights_at(name, design, when)
    ledger = Path(out) if out else Path(config).parent / (source.path or "")
    if ledger.suffix.lower() != ".csv" or any(mark in ledger.name for mark in "*?["):
        raise InputError("The ledger is not one CSV file. Name one to write with --out.")

    is_own = not out or ledger.resolve() == (Path(config).parent / (source.path or "")).resolve()
    if is_own and (source.where or source.lists):
        raise InputError(
            "The ledger has a where or a list of columns, so rows that are added to it might not be "
            "read back. Name a CSV file of their own with --out."
        )

    experiment_id, profile_id, variant, assigned_at = (source.choices(k)[0] for k in source.keys)
    keys = list(dict.fromkeys([profile_id, *design.strata, *design.attributes["cluster"]]))
    people = _read(Path(profiles), keys).drop(experiment_id, variant, assigned_at, strict=False)
    _check_people(profiles, people, profile_id, design)
    header = [experiment_id, profile_id, variant, assigned_at, *people.drop(profile_id).columns]
    with exclusively(ledger):
        stored = ledger.read_bytes() if ledger.exists() else b""
        empty = pl.DataFrame(schema=dict.fromkeys(header, pl.String))
        if stored and stored.splitlines()[0] != empty.write_csv().strip().encode():
            raise InputError(
                f"{ledger} does not have the header {','.join(header)}. Name a new file with --out."
            )
        earlier = (_read(ledger, header) if stored else empty).filter(pl.col(experiment_id) == name)
        salted, people = (
            f"{salt}\0{name}",
            people.unique(profile_id, keep="first", maintain_order=True),
        )
        if design.switchback:
            drawn = _schedule(
                settings, name, people[profile_id], when if at else None, weights, salted
            )
            drawn.columns = [profile_id, variant, assigned_at]
            rows = drawn.join(people, on=profile_id, maintain_order="left").join(
                earlier, on=[profile_id, assigned_at], how="anti", maintain_order="left"
            )
        else:
            fresh = people.join(earlier, on=profile_id, how="anti", maintain_order="left")
            unit = design.cluster or profile_id
            variants = draw_variants(fresh, earlier, unit, variant, design.strata, weights, salted)
            rows = fresh.with_columns(
                pl.Series(variant, variants, pl.String),
                pl.lit(_stamp(when, settings)).alias(assigned_at),
            )
        rows = rows.with_columns(pl.lit(name).alias(experiment_id)).select(header)
        partial = ledger.with_suffix(".partial")
        kept = stored.rstrip(b"\r\n") + b"\n" if stored else b""
        partial.write_bytes(kept + rows.write_csv(include_header=not stored).encode())
        swap_in(partial, ledger)
    return rows


def _schedule(
    config: Config,
    name: str,
    places: pl.Series,
    since: datetime | None,
    weights: dict[str, float],
    salt: str,
) -> pl.DataFrame:
    """The place, the variant and the start of each period of a switchback, or of those from `since`."""
    design = config.experiments[name]
    if not (design.switchback and design.starts and design.ends):
        raise InputError(
            f"experiments.{name} needs starts and ends, between which to draw its schedule."
        )
    if len(places) * (design.ends - design.starts) / design.switchback.period > MAX_PERIODS:
        raise InputError(
            f"experiments.{name}: {len(places):,} places would have more than the limit of {MAX_PERIODS:,} periods."
        )
    starts = period_starts(design.switchback, design.starts, design.ends, config.zone)
    stamps = {
        n: _stamp(start, config) for n, start in enumerate(starts) if not since or start >= since
    }
    if len(set(stamps.values())) < len(stamps):
        raise InputError(
            "The ledger's time_format would give two periods the same start. Add the time of day or %z."
        )
    drawn = {
        place: draw_schedule(design.switchback, place, len(starts), weights, salt)
        for place in places
    }
    rows = [(place, own[n], stamp) for n, stamp in stamps.items() for place, own in drawn.items()]
    return pl.DataFrame(rows, dict.fromkeys(["place", "variant", "start"], pl.String), orient="row")


def _weights_at(name: str, design: Experiment, when: datetime) -> dict[str, float]:
    begun = [phase.weights for phase in design.phases if phase.start <= when]
    if begun or 0 in design.allocations:
        return begun[-1] if begun else design.allocations[0]
    raise InputError(
        f"experiments.{name} needs an allocation, such as {{old: 1, new: 1}}, or a phase that has begun."
    )


def _stamp(when: datetime, config: Config) -> str:
    ledger = config.sources["ledger"]
    return (
        when.astimezone(config.zone_of(ledger)).strftime(ledger.time_format)
        if ledger.time_format
        else f"{when:%Y-%m-%dT%H:%M:%S}Z"
    )


def _read(path: Path, columns: list[str]) -> pl.DataFrame:
    needs = Needs(dict.fromkeys(columns, "which assign needs"), [])
    with tempfile.TemporaryDirectory() as folder:
        parquet = path
        if path.suffix.lower() != ".parquet":
            texts = TextFiles({path: str(path)}, "", "utf-8", needs, has_partitions=False)
            [parquet] = texts.load(Path(folder))
        try:
            rows = (
                pl.read_parquet(parquet, glob=False)
                .drop("liftmart_file", strict=False)
                .cast(pl.String)
            )
        except (OSError, pl.exceptions.PolarsError) as error:
            raise InputError(f"{path} can't be read: {error}") from None
    needs.check(str(path), rows.columns)
    rows = rows.rename({name: needs.spellings.get(name.lower(), name) for name in rows.columns})
    return rows.with_columns(pl.col(name).str.strip_chars().replace("", None) for name in columns)


def _check_people(
    path: str | Path, people: pl.DataFrame, profile_id: str, design: Experiment
) -> None:
    for column in filter(None, (profile_id, design.cluster)):
        if n_empty := people[column].null_count():
            raise InputError(
                f"{path}: {n_empty:,} rows have no {column}. Fill it in, or remove them."
            )
    if design.cluster and design.strata:
        strata = people.select(design.cluster, *design.strata).unique()
        if (split := strata.filter(pl.col(design.cluster).is_duplicated())).height:
            raise InputError(
                f"{path}: the cluster {split[design.cluster].min()!r} lies in more than one stratum."
            )
