"""How a kind of study shows itself. Each has a module `section`."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import polars as pl

from liftmart.config import Config
from liftmart.report import wording
from liftmart.report.content import Block, Finding, Summary
from liftmart.report.queries import Query, Wanted, select
from liftmart.warehouse import Row, Warehouse

Marts = dict[str, pl.DataFrame]

MAX_RESULTS_IN_FULL = 1000  # a page with more gives detail only on those that decide


@dataclass(frozen=True)
class Origin:
    """Where the marts come from."""

    timezone: str
    warehouse: Warehouse  # only to spell SQL
    redacted: Callable[[str], str]  # an earlier release stored its errors with their ids


class Section(Protocol):
    LABEL: str
    ID_COLUMN: str  # that names a study in its marts
    CSV_FILE: str

    @property
    def READS(self) -> tuple[str, ...]:
        """Its marts that hold no row-level data. The first is exported as CSV_FILE."""

    @property
    def TERMS(self) -> Mapping[str, str]:
        """The words that the page explains where they first appear."""

    def design(self, config: Config, name: str) -> str:
        """What it compares and how, for analysis_status."""

    def summary(self, study: "StudyRows") -> Summary: ...

    def evidence(self, study: "StudyRows") -> Iterator[Block]:
        """The rest of its page, the most telling first."""

    def exported(self, marts: Marts) -> Mapping[str, pl.DataFrame]:
        """Its keys of results.json, from the rows of every such study."""


@dataclass(frozen=True)
class StudyRows:
    """One row of analysis_status, with its own rows of the marts."""

    status: Row
    section: Section
    marts: Marts
    is_in_full: bool

    @property
    def name(self) -> str:
        return str(self.status["name"])

    @property
    def anchor(self) -> str:
        """No two names share one, and none depends on what else is in the config."""
        name = re.sub(r"[^A-Za-z0-9_-]", lambda other: f".{ord(other[0]):x}.", self.name)
        return f"{self.section.LABEL.split()[0]}-{name}"

    @property
    def is_stopped(self) -> bool:
        return self.status["status"] in ("stale", "failed")

    @property
    def interval_name(self) -> str:
        return wording.interval_name(self.status["alpha"])

    @property
    def logs(self) -> list[str]:
        return (self.status.get("logs") or "").split(", ")

    @cached_property
    def summary(self) -> Summary:
        """After a stop, no decision, size or check of an earlier run is passed on."""
        found = self.section.summary(self)
        if self.is_stopped:
            return replace(found, findings=[self._stop()], warnings=[], checks="")
        nothing = Finding(
            "no results",
            "muted",
            "There is nothing to compare yet.",
            "No variant has any profiles.",
        )
        return found if found.findings else replace(found, findings=[nothing])

    def rows(self, mart: str) -> list[Row]:
        return self.marts[mart].to_dicts()

    def select(
        self, mart: str, columns: str, order: str = "row_order", **conditions: Wanted
    ) -> tuple[list[Row], Query | None]:
        """Some of its rows, and the query that returns them. `columns` are separated by spaces."""
        own = {self.section.ID_COLUMN: self.name} | conditions
        return select(self.marts[mart], Query(mart, columns.split(), own, order))

    def _stop(self) -> Finding:
        status = self.status
        place = "" if status["cause"] == "the run" else f" at {status['cause']}"
        if not status["run_id"]:
            why = status.get("note") or f"The run stopped{place}, before it had worked any out."
            return Finding("no results", "absent", "There are no results yet.", why)
        why = (
            f"The last run stopped{place}. The results in the warehouse are from an earlier run, as of "
            f"{status['as_of']:%Y-%m-%d %H:%M} UTC, and may change once that is put right."
        )
        return Finding("stale", "stale", "Do not act on this for now.", why)


def each_study(marts: Marts, sections: Mapping[str, Section]) -> Iterator[StudyRows]:
    parts = {
        name: marts[name].partition_by(section.ID_COLUMN, as_dict=True) if marts[name].width else {}
        for section in sections.values()
        for name in section.READS
    }
    empty = {name: marts[name].clear() for name in parts}
    for status in marts["analysis_status"].to_dicts():
        section = sections[status["kind"]]
        own = {name: parts[name].get((status["name"],), empty[name]) for name in section.READS}
        yield StudyRows(status, section, own, marts[section.READS[0]].height <= MAX_RESULTS_IN_FULL)
