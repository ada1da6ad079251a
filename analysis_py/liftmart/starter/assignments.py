"""Works out the ledger from the rows that have a variant."""

from liftmart.starter import words
from liftmart.starter.arms import find_arms
from liftmart.starter.columns import Column, first_filled
from liftmart.starter.exposures import Exposures
from liftmart.starter.ledger import Ledger
from liftmart.starter.options import Options
from liftmart.starter.spelling import column_sql
from liftmart.starter.units import find_shape, randomised_ids
from liftmart.warehouse import literal


def work_out(exposures: Exposures, options: Options) -> Ledger:
    ledger = Ledger(exposures, options)
    ledger.experiment = _experiment_column(exposures, options)
    _keep_assignments(ledger)
    ledger.ids = randomised_ids(ledger)
    if exposures.event and ledger.ids:  # as where a visitor has refused cookies
        _require(ledger, ledger.ids)
    ledger.arms = find_arms(ledger)
    find_shape(ledger)
    _keep_own_events(ledger)
    return ledger


def _keep_own_events(ledger: Ledger) -> None:
    """Where every event names an experiment, someone who is in two has a copy of it for each."""
    column, person = ledger.experiment, first_filled(ledger.ids)
    if ledger.exposures.event or not (column and ledger.is_log and ledger.ids):
        return
    in_two = f"group by 1 having count(distinct {column.sql}) > 1 limit 1"
    if ledger.table.sheet.rows(person, f"{ledger.rows_sql} and {person} is not null", in_two):
        chosen, *others = sorted(ledger.arms, key=lambda name: -sum(ledger.arms[name].values()))
        ledger.arms = {chosen: ledger.arms[chosen]}
        theirs, ours = (
            f"({sql} = {literal(chosen)} or {sql} is null)"
            for sql in (column_sql(column), column.sql)
        )
        ledger.log_conditions[theirs] = ours
        if others:
            ledger.guesses.append(
                f"Each event belongs to the experiment that its {column.name} names, so this config is for "
                f"{chosen} alone. Choose another with --experiment: {', '.join(others[:10])}."
            )


def _experiment_column(exposures: Exposures, options: Options) -> Column | None:
    sheet = exposures.table.sheet
    if options.experiment and (stated := sheet.named([options.experiment])):
        return stated
    named = [c for c in sheet.columns if words.fits(c.leaf, *words.EXPERIMENT)]
    named.sort(key=lambda column: words.rank(column.leaf, words.EXPERIMENT))
    for column in [*exposures.vendor_fields("experiment"), *named]:
        # A column that numbers the rows, or repeats the variant, splits no experiment in two.
        splits = f"group by 1 having count(distinct {exposures.variant.sql}) > 1 limit 1"
        if sheet.rows(column.sql, f"{exposures.sql} and {column.sql} is not null", splits):
            return column
    return next(iter(exposures.vendor_fields("experiment")), None)


def _require(ledger: Ledger, columns: list[Column]) -> None:
    """Leaves out the rows that have none of these, unless that is all of them."""
    has_one = f"{first_filled(columns)} is not null"
    [(n_rows, n_kept)] = ledger.table.sheet.rows(
        f"count(*), count(*) filter ({has_one})", ledger.rows_sql
    )
    if 0 < n_kept < n_rows:
        either = " or ".join(f"cast({column_sql(column)} as text) <> ''" for column in columns)
        ledger.conditions[f"({either})" if len(columns) > 1 else either] = has_one
        ledger.guesses.append(
            f"Of the {n_rows:,} rows that have a variant, the {n_rows - n_kept:,} with no "
            f"{' or '.join(column.name for column in columns)} assign nobody."
        )


def _keep_assignments(ledger: Ledger) -> None:
    table, event, variant = ledger.table, ledger.exposures.event, ledger.exposures.variant
    if event:
        ledger.conditions[f"{column_sql(event.column)} = {literal(event.name)}"] = event.sql
    elif len(table.events) > 1 and variant.cells.n_filled < table.sheet.n_rows:
        ledger.conditions[f"{column_sql(variant)} is not null"] = "true"
    if ledger.experiment:
        _require(ledger, [ledger.experiment])
    for value in table.layout.unassigned if ledger.exposures.vendor_fields("variant") else ():
        if value != (ledger.options.control or "").lower():
            test = f"<> {literal(value)}"
            ledger.conditions[f"{column_sql(variant)} {test}"] = f"lower({variant.sql}) {test}"
            ledger.guesses.append(
                f"The variant {value} means that someone is not in the experiment. If it is a "
                f"randomised control, say --control {value}."
            )
