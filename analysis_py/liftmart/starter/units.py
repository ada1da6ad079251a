"""What was randomised: a device, a user, or a group of them."""

import math
import shlex

from liftmart.starter import words
from liftmart.starter.columns import Column, first_filled
from liftmart.starter.ledger import Ledger

_STRAY_REPEATS = 1.02  # rows to an id, in a file that is meant to have one each


def randomised_ids(ledger: Ledger) -> list[Column]:
    """Logging in is an outcome, so the user id serves only if everyone had one when assigned."""
    table = ledger.table
    if not (table.user and table.anonymous):
        return table.ids
    stated = table.sheet.named(ledger.options.ids)
    if stated is table.user:
        return [table.user]
    by_user = {} if stated else _is_by_user(ledger, table.user)
    if by_user and all(by_user.values()):
        ids = [table.user, *table.anonymous]
    else:
        ids = [*table.anonymous, table.user]
        _set_aside(ledger, table.user, [name for name, is_so in by_user.items() if is_so])
    needed: list[Column] = []
    for column in ids:
        lacking = f"{first_filled(needed)} is null and {column.sql} is not null"
        if table.sheet.rows("1", f"{ledger.rows_sql} and {lacking}", "limit 1"):
            needed.append(column)
    return needed


def _is_by_user(ledger: Ledger, user: Column) -> dict[str, bool]:
    """For each experiment, whether its variant stays with a user at least as well as with a device."""
    device, variant = first_filled(ledger.table.anonymous), ledger.exposures.variant.sql

    def switches(who: str) -> str:
        known = f"filter ({who} is not null)"
        return f"count(distinct ({who}, {variant})) {known} - count(distinct {who})"

    is_known = f"avg(({user.sql} is not null and {user.sql} is distinct from {device})::int) > 0.99"
    found = ledger.table.sheet.rows(
        f"{ledger.experiment_sql}, {is_known} and {switches(user.sql)} <= {switches(device)}",
        ledger.rows_sql,
        f"group by 1 having count(distinct {variant}) > 1 order by 1",
    )
    wanted = ledger.options.experiment
    return {name: is_so for name, is_so in found if name == wanted} or dict(found)


def _set_aside(ledger: Ledger, user: Column, experiments: list[str]) -> None:
    """A ledger has one order of ids, in which a user's second device would be a second profile."""
    device = first_filled([*ledger.table.anonymous, user])
    scattered = ledger.table.sheet.rows(
        ledger.experiment_sql,
        ledger.rows_sql,
        f"group by 1 having count(distinct {device}) > count(distinct {user.sql}) order by 1",
    )
    for name in (name for (name,) in scattered if name in experiments):
        ledger.set_aside.append(name)
        ledger.guesses.append(
            f"{name} is left out, since it assigns by {user.name} and the others do not. Write it a "
            f"config of its own, with --experiment {shlex.quote(name)}."
        )


def find_shape(ledger: Ledger) -> None:
    """Whether a row is a profile, an event of one, or a member of a group that was randomised."""
    table, sheet = ledger.table, ledger.table.sheet
    repeats = 1.0
    if ledger.ids:
        person = first_filled(ledger.ids)
        [(n_rows, n_profiles)] = sheet.rows(
            f"count(*), count(distinct ({ledger.experiment_sql}, {person}))",
            f"{ledger.rows_sql} and {person} is not null",
        )
        repeats = n_rows / max(n_profiles, 1)
    allowed = 1 if len(table.events) > 1 else _STRAY_REPEATS
    ledger.is_log = bool(ledger.exposures.event) or repeats > allowed
    if repeats > 1 and not ledger.is_log:
        ledger.guesses.append(
            f"{sheet.name} has a row for each profile. Its {n_rows - n_profiles:,} repeated rows add "
            "nothing, and a profile in two variants is left out."
        )
    ledger.cluster = _cluster(ledger)


def _cluster(ledger: Ledger) -> Column | None:
    """The widest grouping whose members share a variant far more than chance allows."""
    sheet, variant = ledger.table.sheet, ledger.exposures.variant.sql
    person = first_filled(ledger.ids) if ledger.ids else None
    likeliest = max(max(a.values()) / sum(a.values()) for a in ledger.arms.values())
    n_arms = sum(map(len, ledger.arms.values()))
    found = {}
    for column in sheet.columns:
        if column in ledger.keys or not words.fits(column.leaf, words.ID, words.GROUPING):
            continue
        group = f"{ledger.experiment_sql}, {column.sql}"
        members = f"count(distinct ({ledger.experiment_sql}, {person}))" if person else "count(*)"
        [(n_groups, n_split, n_members, is_full)] = sheet.rows(
            f"count(distinct ({group})), count(distinct ({group}, {variant})), {members}, count({column.sql}) = count(*)",
            ledger.rows_sql,
        )
        surprise = (n_members - n_groups) * -math.log(likeliest)
        # A few ids that each lie in one arm may as well be that arm's adverts or pages.
        fewest = n_arms * (2 if words.fits(column.leaf, words.GROUPING) else 10)
        if is_full and fewest <= n_groups == n_split and surprise > math.log(1e6):
            found[column] = n_groups
    return min(found, key=found.__getitem__, default=None)
