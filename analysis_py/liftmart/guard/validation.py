"""Applies rules to rows of counts. That gives checks for the experiments, and results to keep."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from liftmart.checks import Check, Status
from liftmart.guard.engine import Counts, Expected, validate
from liftmart.guard.rules import Rule, Words
from liftmart.guard.wording import statement
from liftmart.warehouse import Row

_STATUSES: dict[str, Status] = {"critical": "fail", "warning": "warn", "info": "pass"}


@dataclass
class Validation:
    checks: list[Check] = field(default_factory=list)
    results: list[Row] = field(default_factory=list)  # of the mart validation_results

    def apply(self, rules: Sequence[Rule], rows: Sequence[Row]) -> None:
        """A row's results go to the suite that it names, or else to its source's."""
        for rule in rules:
            for expected, alike in _pooled(rule, rows):
                result = validate(expected, rule.severity)
                self.checks += [_check(rule, row, result["success"]) for row in alike]
                self.results.append(_stored(rule, expected, alike[0], result))

    def suites(self) -> dict[str, list[Row]]:
        found = defaultdict(list)
        for result in self.results:
            found[result["suite"]].append(result)
        return found


def _pooled(rule: Rule, rows: Sequence[Row]) -> Iterator[tuple[Expected, list[Row]]]:
    """Experiments in which no row breaks a rule share one expectation, since there may be hundreds."""
    pools: dict[object, tuple[Expected, list[Row]]] = {}
    for number, row in enumerate(rows):
        own = rule.expect(row)
        # Of an expectation that is judged row by row, the rows add up. Any other must have the same counts.
        is_by_row = "_values_" in own.type
        same = row["subject"], repr(own.arguments), None if is_by_row else own.counts
        key = same if row.get("experiment_id") and not own.counts.n_unexpected else number
        pooled, alike = pools.get(key, (own, []))
        if alike and is_by_row:
            pooled = replace(pooled, counts=Counts(pooled.counts.n_rows + own.counts.n_rows))
        pools[key] = pooled, [*alike, row]
    for expected, alike in pools.values():
        names = [row["experiment_id"] for row in alike if row.get("experiment_id")]
        meta = {"check_name": rule.check_name} | ({"experiments": names} if names else {})
        yield replace(expected, meta=meta), alike


def _check(rule: Rule, row: Row, is_met: bool) -> Check:
    status: Status
    if not is_met:
        status, words = _STATUSES[rule.severity], rule.complaint
    elif rule.tolerated and row[rule.value]:
        status, words = "warn", rule.tolerated
    else:
        status, words = "pass", rule.all_clear
    return Check(
        rule.check_name,
        row["subject"],
        status,
        _said(words, row),
        None if row[rule.value] is None else float(row[rule.value]),
        experiment_id=row.get("experiment_id"),
        stops=row.get(f"{rule.check_name}_stops") or row.get("stops"),
    )


def _said(words: Words, row: Row) -> str:
    return words if isinstance(words, str) else words(row)


def _stored(rule: Rule, expected: Expected, row: Row, result: dict[str, Any]) -> Row:
    """Messages may quote an id, so none is among these."""
    found = result["result"]
    observed = found.get("observed_value")
    return {
        "suite": row.get("suite", row["subject"]),
        "source": row["subject"],
        "check_name": rule.check_name,
        "experiments": ", ".join(expected.meta.get("experiments", [])) or None,
        "expectation_type": expected.type,
        "description": statement(expected),
        "severity": rule.severity,
        "success": result["success"],
        "n_rows": found.get("element_count"),
        "n_unexpected": found.get("unexpected_count"),
        "observed_value": None if observed is None else str(observed),
        "result": json.dumps(result, ensure_ascii=False),
    }
