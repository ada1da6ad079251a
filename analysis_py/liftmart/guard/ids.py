"""Whether a source's ids are an experiment's. One that is not reads as a profile that did nothing."""

from collections.abc import Iterator

import polars as pl
from scipy import special

from liftmart.config import Config
from liftmart.warehouse import Row

# Fewer respelt ids than this, or this share of the matches, can't move a result.
_FEW = 3
_SMALL_SHARE = 0.01
# So many matches are not absent from a group of ids by chance.
_MIN_EXPECTED = 20
_LOW_RATE = 0.2
_LOW_SOURCE_RATE = 0.15
_ROW_LIMITS = {limit - header for limit in (2**16, 2**20) for header in (0, 1)}
_SAME_FOR_EACH_SHAPE = (
    *("n_ids", "n_rows", "n_ids_in_ledger", "n_ids_known", "n_ids_rounded", "n_ids_active"),
    *("n_active_in_ledger", "n_active_known", "n_near_misses", "n_namesakes"),
)


def id_counts(config: Config, matches: pl.DataFrame) -> Iterator[Row]:
    """A row for the guard's rules for each experiment and source that it reads."""
    keys = "experiment_id", "source_name"
    for (name, label), shapes in matches.sort(keys).group_by(keys, maintain_order=True):
        has_links = bool(config.identities and config.logs_of(str(name)))
        if has_links and label != "identities":
            shapes = shapes.with_columns(
                n_ids_in_ledger="n_ids_known", n_active_in_ledger="n_active_known"
            )
        row = _totals(shapes)
        is_trusted = getattr(config.sources[str(label)], "trust_ids", False)
        respelt = None if is_trusted else _respelling(row, has_links and label != "identities")
        if has_links:
            kinds = shapes.sort("is_link").partition_by("is_link")
            likeliest = max(map(_totals, kinds), key=lambda kind: kind["ledger_rate"])
            row |= {rate: likeliest[rate] for rate in ("ledger_rate", "source_rate", "is_link")}
            mismatch = _linked_mismatch(likeliest, kinds)
        else:
            mismatch = _foreign(row, shapes) or _accidental(row) or _cut(row)
        foreign = None if is_trusted or respelt else mismatch
        # With a rare outcome, the log's side of the match is still high, over all experiments.
        is_low = row["ledger_rate"] < _LOW_RATE and (
            row["n_active_in_ledger"] < _LOW_SOURCE_RATE * row["n_ids_active"]
        )
        is_log = str(label).startswith("logs.")
        yield row | {
            "experiment_id": name,
            "subject": label,
            "stops": {f"experiments.{name}" if row["n_ids_in_ledger"] else label: label},
            "ours": "the ledger or identities" if has_links and is_log else "the ledger",
            "ignores_links": bool(config.identities) and not has_links,
            "respelling": respelt or "",
            "is_respelt": int(bool(respelt)),
            "mismatch": foreign or "",
            "is_mismatched": int(bool(foreign)),
            "is_seldom_matched": int(is_low and not is_trusted and is_log),
            "n_similar": 0 if is_trusted else row["n_near_misses"],
        }


def _totals(shapes: pl.DataFrame) -> Row:
    row = shapes.select(
        pl.col("^n_.*$").exclude(_SAME_FOR_EACH_SHAPE).sum(),
        pl.col(*_SAME_FOR_EACH_SHAPE, "^.*_example$", "is_link").min(),
    ).row(0, named=True)
    return row | {
        "ledger_rate": row["n_matched"] / row["n_judged"],
        "source_rate": min(row["n_matched"] / max(row["n_ids_active"], 1), 1),
    }


def _linked_mismatch(likeliest: Row, kinds: list[pl.DataFrame]) -> str | None:
    """A log may use the profiles' own ids, their linked ids or both, so a kind that it lacks tells nothing.

    Such a kind may well sort after all the log's ids, and share its shape with them.
    """
    known_rate = likeliest["n_active_known"] / max(likeliest["n_ids_active"], 1)
    in_use = (kind.filter(pl.col("n_matched") > 0) for kind in kinds)
    cuts = (_cut(_totals(shapes), needs_round_count=True) for shapes in in_use if shapes.height)
    return _accidental(likeliest | {"source_rate": known_rate}) or next(filter(None, cuts), None)


def _respelling(row: Row, has_links: bool) -> str | None:
    ours = "the ledger's and identities'" if has_links else "the ledger's"
    few = max(_FEW - 1, _SMALL_SHARE * row["n_matched"])
    # Where letter case tells people apart, some pairs are on both sides, and others on one.
    on_both = row["ledger_rate"] * row["n_matched"] / max(row["n_ids"], 1)
    by_chance = row["n_namesakes"] * (1 - on_both) / on_both if on_both else 0
    if row["n_near_misses"] > few + 3 * by_chance:
        our_id, their_id = row["near_miss_example"].split("\n", 1)
        return (
            f"{row['n_near_misses']:,} of {ours} profile_ids are spelt another way in some of "
            f"its rows, such as {their_id!r} for {our_id!r}"
        )
    sides = {
        "its": (row["n_ids_rounded"], row["n_ids"]),
        ours: (row["n_rounded"], row["n_judged"]),
    }
    for whose, (rounded, n) in sides.items():
        other_rounded, other_n = next(side for key, side in sides.items() if key != whose)
        surplus = rounded - n * other_rounded / max(other_n, 1)
        chance = special.bdtrc(rounded - 1, rounded + other_rounded, n / (n + other_n))
        if rounded and surplus > max(_FEW - 1, _SMALL_SHARE * n, rounded / 4) and chance < 1e-4:
            return f"{rounded:,} of {whose} profile_ids look rounded, as a spreadsheet rounds them"
    return None


def _foreign(row: Row, shapes: pl.DataFrame) -> str | None:
    """A kind of id that the log never uses, such as one given before logging in."""
    n, n_matched = row["n_mature"], row["n_mature_matched"]
    for shape in shapes.sort("n_mature", descending=True).to_dicts():
        size, found = shape["n_mature"], shape["n_mature_matched"]
        expected = size * (n_matched - found) / max(n - size, 1)
        is_absent = expected >= _MIN_EXPECTED and found < 0.02 * expected
        is_unlike = not found and size >= _MIN_EXPECTED and not shape["is_shape_of_source"]
        if size >= 0.05 * n and (is_absent or (is_unlike and size > 0.5 * n)):
            return (
                f"{size / n:.0%} of the ledger's profile_ids are like {shape['ledger_example']!r}, "
                f"and it has {'hardly any' if found else 'none'} of them. Its own are like "
                f"{row['source_example']!r}. Point columns: {{profile_id: ...}} at the same id in "
                "both, or leave those profiles out with where."
            )
    return None


def _accidental(row: Row) -> str | None:
    """Ids of two kinds that look alike, of which a few coincide."""
    n, n_matched = row["n_mature"], row["n_mature_matched"]
    # Were the rest merely less active, many of those who matched would have just one event.
    is_all_or_nothing = n_matched >= 100 and row["n_seen_once"] < 0.01 * n_matched
    if is_all_or_nothing and max(n_matched / n, row["source_rate"]) < _LOW_RATE:
        return (
            f"It has only {n_matched / n:.0%} of the ledger's profile_ids, though each of those has "
            f"many events, and {1 - row['source_rate']:.0%} of its own are not in the experiment. "
            "Point columns: {profile_id: ...} at the same id in both."
        )
    return None


def _cut(row: Row, needs_round_count: bool = False) -> str | None:
    """An export that was sorted by id and stopped at a limit has no id beyond some point."""
    n, n_rows = row["n_mature"], row["n_rows"]
    is_at_limit = n_rows % 1000 == 0 or n_rows in _ROW_LIMITS
    for side in "after", "before":
        beyond = max(row[f"n_{side}_by_text"], row[f"n_{side}_by_number"])
        expected = beyond * row["n_mature_matched"] / max(n - beyond, 1)
        # A log of newcomers lacks the oldest ids too, so only a round count tells of a cut there.
        is_telling = is_at_limit or (
            side == "after" and beyond >= 0.1 * n and not needs_round_count
        )
        if n_rows >= 1000 and expected >= _MIN_EXPECTED and is_telling:
            end = "last" if side == "after" else "first"
            return (
                f"{beyond / n:.0%} of the ledger's profile_ids sort {side} its {end}, so it seems to "
                f"have been cut at {n_rows:,} rows. Export all of it."
            )
    return None
