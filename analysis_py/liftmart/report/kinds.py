"""How a kind of study shows itself. Each has a module here and a template, named after it."""

from dataclasses import dataclass
from importlib import import_module
from typing import Protocol, cast

import polars as pl

from liftmart.warehouse import Row

Marts = dict[str, pl.DataFrame]

_TONES = {
    **dict.fromkeys(["better", "recommended"], "good"),
    **dict.fromkeys(["inconclusive", "no_evidence"], "plain"),
    "worse": "bad",
    "untrusted": "alarm",
}


@dataclass(frozen=True)
class Finding:
    """A line of the page's overview."""

    verdict: str
    tone: str  # good, bad, plain, warn or alarm
    subject: str
    text: str


@dataclass(frozen=True)
class Summary:
    """What the terminal and Markdown show, and the overview's lines."""

    caption: str
    table: list[dict[str, str]]
    notes: list[str]
    findings: list[Finding]


class Kind(Protocol):
    LABEL: str
    READS: tuple[str, ...]  # its marts that hold no row-level data

    def summary(self, marts: Marts, status: Row) -> Summary:
        """`marts` have only this study's rows, and the first has some."""

    def view(self, marts: Marts, status: Row) -> Row:
        """What its template needs beside the summary."""

    def exported(self, results: pl.DataFrame) -> pl.DataFrame:
        """The rows of its first mart that go in results.json."""


def tone_of(row: Row, otherwise: str = "muted") -> str:
    """Only a current result is coloured."""
    return "muted" if row["is_stale"] else _TONES.get(row["verdict"], otherwise)


def module_of(kind: str) -> Kind:
    return cast(Kind, import_module(f"liftmart.report.{kind}"))


def own_marts(marts: Marts, status: Row) -> Marts:
    """One study's rows. Empty if it has no results yet."""
    own = {
        name: marts[name].filter(study=status["name"]) if marts[name].width else marts[name]
        for name in module_of(status["kind"]).READS
    }
    return own if next(iter(own.values())).height else {}


def summary_of(marts: Marts, status: Row) -> Summary | None:
    own = own_marts(marts, status)
    return module_of(status["kind"]).summary(own, status) if own else None
