"""The experiments in a ledger, and the size of each variant."""

import math
from collections import defaultdict

from liftmart.config.experiments import MAX_VARIANTS
from liftmart.errors import InputError, suggest
from liftmart.starter.columns import first_filled
from liftmart.starter.ledger import UNNAMED, Arms, Ledger
from liftmart.starter.spelling import column_sql
from liftmart.warehouse import literal

_MOST_EXPERIMENTS = 500


def find_arms(ledger: Ledger) -> dict[str, Arms]:
    sheet, variant = ledger.table.sheet, ledger.exposures.variant
    size = f"count(distinct {first_filled(ledger.ids)})" if ledger.ids else "count(*)"
    found = defaultdict[str, Arms](dict)
    # As in a run, Control and control are one variant, under its commoner spelling.
    for experiment, arm, n in sheet.rows(
        f"{ledger.experiment_sql}, mode({variant.sql}), {size}",
        ledger.rows_sql,
        f"group by 1, lower({variant.sql}) order by 1, 2",
    ):
        if n:
            found[experiment][arm] = n
    if not found and sheet.rows("1", ledger.rows_sql, "limit 1"):
        raise InputError(
            f"In {sheet.name}, no row that has a variant has an id. Name its column with --id."
        )
    joint = sheet.fields(ledger.table.layout.experiment_and_variant)
    is_joint = not ledger.experiment and variant in joint
    arms = _usable(ledger, _by_prefix(found[UNNAMED]) if is_joint else found)
    largest = _wanted(ledger, sorted(arms, key=lambda name: -sum(arms[name].values())))
    if is_joint:
        _keep_one(ledger, largest, arms)
    kept = {name: arms[name] for name in sorted(largest[: 1 if is_joint else _MOST_EXPERIMENTS])}
    control, every = ledger.options.control, [v for sizes in kept.values() for v in sizes]
    if control and control.lower() not in map(str.lower, every):
        raise InputError(
            f"--control: {variant.name} has no variant {control!r}. {suggest(control, every)}"
        )
    weights = ledger.options.allocation
    is_whole = any(weights.keys() == sizes.keys() for sizes in kept.values())
    if weights and not (is_whole and all(0 < weight < math.inf for weight in weights.values())):
        example = ",".join(f"{name}=1" for name in next(iter(kept.values())))
        raise InputError(f"--allocation needs a weight above 0 for each variant, as in {example}.")
    return kept


def _by_prefix(sizes: Arms) -> dict[str, Arms]:
    """Of values such as TOOL-EXPERIMENT-VARIANT, where a variant's name may have a dash too."""
    groups = defaultdict[str, Arms](dict)
    for value, n in sizes.items():
        groups[value.rpartition("-")[0] or UNNAMED][value] = n
    for name in sorted(groups, key=len, reverse=True):
        wider = max((other for other in groups if name.startswith(other + "-")), default=None)
        if wider and 1 in (len(groups[name]), len(groups[wider])):
            groups[wider] |= groups.pop(name)
    return groups


def _usable(ledger: Ledger, found: dict[str, Arms]) -> dict[str, Arms]:
    unfit = [name for name, sizes in found.items() if not 1 < len(sizes) <= MAX_VARIANTS]
    if len(unfit) == len(found):
        hints = (
            f" If {v} is a randomised control, say --control {v}."
            for v in ledger.table.layout.unassigned
        )
        raise InputError(
            f"In {ledger.table.sheet.name}, {ledger.exposures.variant.name} gives no experiment between 2 and "
            f"{MAX_VARIANTS} variants. Name the right columns with --variant and --experiment.{''.join(hints)}"
        )
    if unfit:
        ledger.guesses.append(
            f"These have one variant, or over {MAX_VARIANTS}, and are left out: {', '.join(unfit[:10])}."
        )
    return {name: sizes for name, sizes in found.items() if name not in unfit + ledger.set_aside}


def _wanted(ledger: Ledger, names: list[str]) -> list[str]:
    sheet, stated = ledger.table.sheet, ledger.options.experiment
    if not stated or sheet.named([stated]):
        return names
    if stated not in names:
        hint = suggest(stated, [*names, *(column.name for column in sheet.columns)])
        raise InputError(
            f"--experiment: {sheet.name} has no column or experiment {stated!r}. {hint}"
        )
    return [stated]


def _keep_one(ledger: Ledger, names: list[str], arms: dict[str, Arms]) -> None:
    variant, (chosen, *others) = ledger.exposures.variant, names
    test = f"in ({', '.join(map(literal, arms[chosen]))})"
    ledger.conditions[f"{column_sql(variant)} {test}"] = f"{variant.sql} {test}"
    if others:
        ledger.guesses.append(
            f"{variant.name} names the experiment too, so a config can hold only one. This is "
            f"{chosen}. Choose another with --experiment: {', '.join(others[:10])}."
        )
