"""Tells a fault in the input from a fault in the warehouse, in what dbt reports."""

import re
from collections.abc import Iterator

from liftmart.config import Config
from liftmart.errors import InputError, LiftmartError, WarehouseError

# The macro `blame` writes the marks. Postgres quotes the whole, and Spark adds a code.
_UNREADABLE = re.compile(
    r'(?:^\s*|Invalid Input Error: |(for type bigint: ")|\[USER_RAISED_EXCEPTION\] )'
    r'Unreadable input ⟦(?P<place>.*?)⟧⟦(?P<column>.*?)⟧ (?P<message>.*?)(?(1)")(?: SQLSTATE: \w+)?$',
    re.MULTILINE,
)
_BAD_SQL = re.compile(
    r"(?:^\s*|: (?=\[))((?:(?:Binder|Conversion|Parser) Error: |operator does not exist|invalid input syntax"
    r"|No matching signature for|Function not found|Syntax error:|Could not cast literal"
    r"|Bad (?:int64|double|bool) value|Invalid (?:date|timestamp)|division by zero"
    r"|\[(?:DATATYPE_MISMATCH|UNRESOLVED_ROUTINE|PARSE_SYNTAX_ERROR|WRONG_NUM_ARGS"
    r"|CAST_INVALID_INPUT|DIVIDE_BY_ZERO)).*)$",
    re.MULTILINE,
)
_NO_AGGREGATE = re.compile(r"No macro named 'aggregate_(\w+)'")
_MODELS_WITH_CONDITIONS = re.compile("events|assignments|log_counts|log_ids|repeated_keys")


class UnreadableValue(InputError):
    """A model met a value that it could not read, in this column of the source with this label."""

    def __init__(self, message: str, label: str = "", column: str = "") -> None:
        super().__init__(message, filter(None, [label]))
        self.label, self.column = label, column


def explain(node: str, message: str, config: Config) -> LiftmartError:
    if found := _UNREADABLE.search(message):
        return UnreadableValue(found["message"], found["place"], found["column"])
    if found := _NO_AGGREGATE.search(message):
        places = [
            f"metrics.{n}" for n, metric in config.metrics.items() if metric.aggregate == found[1]
        ]
        return InputError(
            f"{places[0]}: {found[1]} is not one of liftmart's aggregates, and your dbt "
            f"project has no macro default__aggregate_{found[1]}.",
            places,
        )
    if (found := _BAD_SQL.search(message)) and _MODELS_WITH_CONDITIONS.search(node):
        conditions = [c for c in _conditions(config, on_ledger="assignments" in node) if c[2]]
        # Most warehouses quote the line that they failed on.
        quoted = [c for c in conditions if str(c[2]).strip()[:30] in message]
        if suspects := quoted or conditions:
            keys = ", ".join(place + key for place, key, _ in suspects)
            return InputError(
                f"{'One of ' if suspects[1:] else ''}{keys} does not fit its columns' types or values. {found[1]}",
                (place for place, _, _ in suspects),
            )
    return WarehouseError(f"dbt failed at {node}: {message.strip()[:2000]}")


def _conditions(config: Config, on_ledger: bool) -> Iterator[tuple[str, str, str | None]]:
    """Each place that may have one, the key within it, and its SQL."""
    for name, experiment in config.experiments.items():
        if on_ledger:
            yield f"experiments.{name}", ".where", experiment.where
        elif experiment.trigger:
            yield f"experiments.{name}", ".trigger.where", experiment.trigger.where
    if on_ledger:
        return
    yield from (
        (f"metrics.{name}", f"{key}.where", reading.where)
        for name, metric in config.metrics.items()
        for key, reading in metric.readings.items()
    )
    yield from ((f"impacts.{name}", ".where", s.where) for name, s in config.impacts.items())
    for name, log in config.logs_in_use.items():
        yield f"logs.{name}", ".where", log.where
        yield from ((f"logs.{name}", "'s only", o) for o in log.selectors if isinstance(o, str))
