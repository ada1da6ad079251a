"""Draws variants from a salted hash, and adds them to the ledger."""

import hashlib
import json
import math
import tempfile
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from fractions import Fraction
from pathlib import Path

import polars as pl

from liftmart.config import Config, Experiment, read_config
from liftmart.errors import InputError
from liftmart.ingest.needs import Needs
from liftmart.ingest.text_files import TextFiles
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
    """Assigns the profiles that the ledger lacks, appends them to it, and returns those rows."""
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
        fresh = people.unique(profile_id, keep="first", maintain_order=True).join(
            earlier, on=profile_id, how="anti", maintain_order="left"
        )
        unit = design.cluster or profile_id
        variants = _draw(fresh, earlier, unit, variant, design.strata, weights, f"{salt}\0{name}")
        rows = fresh.with_columns(
            pl.lit(name).alias(experiment_id),
            pl.Series(variant, variants, pl.String),
            pl.lit(_stamp(when, settings)).alias(assigned_at),
        ).select(header)
        partial = ledger.with_suffix(".partial")
        kept = stored.rstrip(b"\r\n") + b"\n" if stored else b""
        partial.write_bytes(kept + rows.write_csv(include_header=not stored).encode())
        swap_in(partial, ledger)
    return rows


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


def _draw(
    fresh: pl.DataFrame,
    earlier: pl.DataFrame,
    unit: str,
    variant: str,
    strata: list[str],
    weights: dict[str, float],
    salt: str,
) -> list[str]:
    """By the unit's hash or, within strata, by its place in a shuffled block."""

    def uniform(*parts: object) -> float:
        digest = hashlib.sha256(json.dumps([salt, *parts]).encode()).digest()
        return int.from_bytes(digest[:6]) / 2**48

    known = dict(earlier.select(unit, variant).rows())
    filled = Counter(row[1:] for row in earlier.select(unit, *strata).unique().rows())
    block = _block(weights) if strata else []
    names = sorted(weights)
    shares = [weights[name] / sum(weights.values()) for name in names]
    variants = []
    for key, *values in fresh.select(unit, *strata).rows():
        if key not in known and strata:
            number, place = divmod(filled[tuple(values)], len(block))
            filled[tuple(values)] += 1
            known[key] = _shuffled(block, uniform, values, number)[place]
        elif key not in known:
            point = uniform(key)
            known[key] = names[sum(point >= sum(shares[:end]) for end in range(1, len(names)))]
        variants.append(known[key])
    return variants


def _block(weights: dict[str, float]) -> list[str]:
    """The smallest list that holds the variants in their planned shares, twice over."""
    ratios = {
        v: Fraction(weight / min(weights.values())).limit_denominator(50)
        for v, weight in weights.items()
    }
    scale = 2 * math.lcm(*(ratio.denominator for ratio in ratios.values()))
    return [variant for variant in sorted(ratios) for _ in range(int(ratios[variant] * scale))]


def _shuffled(block: list[str], uniform: Callable[..., float], *label: object) -> list[str]:
    return [block[place] for place in sorted(range(len(block)), key=lambda p: uniform(*label, p))]
