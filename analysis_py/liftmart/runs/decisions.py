"""What a run changes of the advice: its rows of decision_history, and what there is to tell."""

from collections.abc import Iterator, Mapping

import polars as pl

from liftmart.config import Config
from liftmart.report.wording import listed, metric_name
from liftmart.runs.redaction import Redactor
from liftmart.studies.experiment.sentences import headline
from liftmart.warehouse import Row, Warehouse

_Variant = tuple[str, str]  # with its experiment


class Decisions:
    """Made before the run's `rows` are published, since it compares them with what is."""

    def __init__(
        self, config: Config, warehouse: Warehouse, rows: Mapping[str, pl.DataFrame]
    ) -> None:
        self._config, self._redacted = config, Redactor(config)
        self._advice = rows["experiment_recommendations"].to_dicts()
        stored = warehouse.read_published("decision_history")
        in_order = sorted(stored.to_dicts(), key=lambda row: row["change_number"])
        self._last = {_key(row): row for row in in_order}
        # Advice from before there was a history is its first entry.
        earlier = (
            []
            if stored.width
            else warehouse.read_published("experiment_recommendations").to_dicts()
        )
        self.entries = list(self._entries(earlier))
        self._changes = {_key(row): row for row in self._entries(self._advice)}
        self.entries += self._changes.values()

        known = warehouse.read_published("results_so_far", "is_harm")
        raised = _alarms(rows["results_so_far"]) - _alarms(known)
        self._raised = sorted(raised) if known.width or not earlier else []

    def news(self) -> Iterator[str]:
        """A line for each variant whose advice has changed, or that has a new alarm.

        A long message keeps its last lines, so alarms come last.
        """
        alarmed = {tuple(own) for *own, _ in self._raised}
        for row in sorted(self._advice, key=lambda row: _key(row) in alarmed):
            change, key = self._changes.get(_key(row)), _key(row)
            harmed = [metric for *own, metric in self._raised if tuple(own) == key]
            # That a new experiment must be waited for is no news.
            if not harmed and (
                not change or (not change["previous"] and row["recommendation"] == "wait")
            ):
                continue
            owner = self._config.experiments[key[0]].owner
            sentences = [f"{key[0]} ({owner}):" if owner else f"{key[0]}:", headline(row)]
            if change and change["previous"]:
                sentences.append(f"(It was: {change['previous'].replace('_', ' ')}.)")
            if harmed and "Alarm" not in row["reason"]:
                names = (
                    metric_name({"metric": m, "percentile": self._config.metrics[m].percentile})
                    for m in harmed
                )
                sentences.append(f"Alarm on {listed(names)}.")
            yield " ".join([*sentences, self._redacted(row["reason"])])

    def _entries(self, advice: list[Row]) -> Iterator[Row]:
        for row in advice:
            last = self._last.get(_key(row), {"recommendation": None, "change_number": 0})
            if row["recommendation"] != last["recommendation"]:
                experiment = self._config.experiments.get(row["experiment_id"])
                self._last[_key(row)] = row | {
                    "reason": self._redacted(row["reason"]),
                    "previous": last["recommendation"],
                    "change_number": last["change_number"] + 1,
                    "owner": experiment and experiment.owner,
                    "hypothesis": experiment and experiment.hypothesis,
                }
                yield self._last[_key(row)]


def _key(row: Row) -> _Variant:
    return row["experiment_id"], row["variant"]


def _alarms(so_far: pl.DataFrame) -> set[tuple[str, str, str]]:
    rows = so_far.filter("is_harm").to_dicts() if so_far.width else []
    return {(*_key(row), row["metric"]) for row in rows}
