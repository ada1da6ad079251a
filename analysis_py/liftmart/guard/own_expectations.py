"""The user's own `expectations`, as rules like the guard's."""

from liftmart.config import Config
from liftmart.config.expectations import Expectation
from liftmart.guard.engine import Counts, Expected
from liftmart.guard.rules import Rule
from liftmart.guard.validation import Validation
from liftmart.guard.wording import rows_of, shown, statement
from liftmart.ingest.needs import place_of_source
from liftmart.warehouse import Row, Warehouse


def validate_own(config: Config, warehouse: Warehouse) -> Validation:
    """Of the sources that int_liftmart__expectation_counts was built for."""
    validation = Validation()
    for row in (
        warehouse.read("int_liftmart__expectation_counts").sort("source_name", "place").to_dicts()
    ):
        label = row["source_name"]
        row |= {
            "subject": label,
            "suite": f"{label}.expectations",
            "stops": dict.fromkeys([place := place_of_source(label, config)], place),
        }
        validation.apply([_rule(config.sources[label].expectations[row["place"] - 1], row)], [row])
    return validation


def _rule(own: Expectation, row: Row) -> Rule:
    counts = Counts(row["n_rows"], row["n_unexpected"], row["n_missing"], row["observed"])
    expected = Expected(own.type, own.arguments, counts, own.description)
    if own.type.startswith("expect_table_row_count"):
        value, found = "n_rows", f"It has {counts.n_rows:,}."
    elif "mostly" not in own.takes:
        value = "observed"
        found = (
            "It has no values." if counts.observed is None else f"It is {shown(counts.observed)}."
        )
    else:
        n_judged = counts.n_rows - (0 if own.type.endswith("be_null") else counts.n_missing)
        value, found = "n_unexpected", f"{rows_of(counts.n_unexpected, n_judged, 'rows')} break it."
    rule = f"{own.type} on {shown(own.columns)}" if own.columns else own.type
    said = f"Expected: {statement(expected).removesuffix('.')}. {found}"
    return Rule(
        own.type, lambda _: expected, own.severity, f"Your {rule} is not met. {said}", said, value
    )
