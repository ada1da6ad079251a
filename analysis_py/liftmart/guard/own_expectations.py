"""The user's own `expectations`, as rules like the guard's."""

from collections.abc import Mapping

from liftmart.config import Config
from liftmart.config.expectations import Expectation
from liftmart.guard.engine import Counts, Expected
from liftmart.guard.rules import Rule
from liftmart.guard.validation import Validation
from liftmart.guard.wording import rows_of, shown, statement
from liftmart.ingest.needs import place_of_source
from liftmart.ingest.scans import Scan
from liftmart.warehouse import Row, Warehouse

_COUNTS = "n_rows", "n_unexpected", "n_missing", "observed"
_EXTREMES = {"expect_column_min_to_be_between": min, "expect_column_max_to_be_between": max}


def validate_own(config: Config, warehouse: Warehouse, scans: Mapping[str, Scan]) -> Validation:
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
        own = config.sources[label].expectations[row["place"] - 1]
        row |= _given_scan(own, row, scans.get(label, Scan()))
        validation.apply([_rule(own, row)], [row])
    return validation


def _given_scan(own: Expectation, row: Row, scan: Scan) -> Row:
    """A stretch of a table has other totals than the whole, so those of the last whole read stand."""
    question, counts = f"{row['subject']} expectation {row['place']}", {k: row[k] for k in _COUNTS}
    if not scan.read_from:
        scan.findings[question] = counts
        return {"scope": ""}
    if own.type in _EXTREMES:
        seen = [
            c["observed"] for c in (counts, scan.findings[question]) if c["observed"] is not None
        ]
        scan.findings[question]["observed"] = _EXTREMES[own.type](seen, default=None)
        return {**scan.findings[question], "scope": ""}
    if "mostly" not in own.takes:
        return {**scan.findings[question], "scope": " That is as of the last whole read."}
    return {"scope": f" Only the partitions since about {scan.read_from:%Y-%m-%d} were read."}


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
    said = f"Expected: {statement(expected).removesuffix('.')}. {found}{row['scope']}"
    return Rule(
        own.type, lambda _: expected, own.severity, f"Your {rule} is not met. {said}", said, value
    )
