"""Days outlive their events too. Where a log has expired, those that an earlier run published stand."""

from collections.abc import Sequence
from dataclasses import fields

from liftmart.checks import Check
from liftmart.studies.experiment.data import ExperimentData
from liftmart.warehouse import Row


def with_published_days(
    data: ExperimentData, days: Sequence[Row], novelty: Sequence[Check]
) -> tuple[list[Row], list[Check]]:
    """A published day stands if it rests on more profiles, and then its metric's check on novelty does too."""
    metrics = [metric for metric in data.experiment.followed if data.covered(metric, "n_kept")]
    if not metrics:
        return list(days), list(novelty)
    warehouse, found = data.built.warehouse, {_key(row): row for row in days}
    own = warehouse.among("experiment_id", [data.name])
    published = warehouse.read_published(
        "effect_by_day", f"{own} and {warehouse.among('metric', metrics)}"
    )
    fuller = [row for row in published.to_dicts() if _size(row) > _size(found.get(_key(row)))]
    found |= {_key(row): row for row in fuller}

    kept = {row["metric"] for row in fuller}
    checks = warehouse.read_published(
        "experiment_checks",
        f"{own} and check_name = 'novelty' and {warehouse.among('subject', kept)}",
    )
    return [found[key] for key in sorted(found)], [
        *(check for check in novelty if check.subject not in kept),
        *(
            Check(**{f.name: row[f.name] for f in fields(Check) if f.name in row})
            for row in checks.to_dicts()
        ),
    ]


def _key(row: Row) -> tuple[str, str, int]:
    return row["metric"], row["variant"], row["day"]


def _size(row: Row | None) -> int:
    return row["n_control"] + row["n_treatment"] if row else 0
