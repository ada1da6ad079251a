"""How a kind of study shows itself. Each has a module `section`, with a template beside it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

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
    advice: Finding | None = None  # what to do, which stands out from the rest
    # For the terminal alone: each is a word to colour, and the rest of its line.
    remarks: list[tuple[str, str]] = field(default_factory=list)


class Section(Protocol):
    __name__: str
    LABEL: str
    ID_COLUMN: str  # that names a study in its marts
    CSV_FILE: str

    @property
    def READS(self) -> tuple[str, ...]:
        """Its marts that hold no row-level data. The first is exported as CSV_FILE."""

    def summaries(self, marts: Marts, status: Row) -> list[Summary]:
        """`marts` have only this study's rows."""

    def view(self, marts: Marts, status: Row) -> Row:
        """What its template needs beside the summaries."""

    def exported(self, marts: Marts) -> Mapping[str, pl.DataFrame]:
        """Its keys of results.json, from the rows of every such study."""


def tone_of(row: Row, otherwise: str = "muted") -> str:
    """Only a current result is coloured."""
    return "muted" if row["is_stale"] else _TONES.get(row["verdict"], otherwise)


def each_study(
    marts: Marts, sections: Mapping[str, Section]
) -> Iterator[tuple[Row, Section, Marts]]:
    """Each row of analysis_status, with its own rows of the marts. There are none until it has results."""
    parts = {
        name: marts[name].partition_by(section.ID_COLUMN, as_dict=True) if marts[name].width else {}
        for section in sections.values()
        for name in section.READS
    }
    for status in marts["analysis_status"].to_dicts():
        section = sections[status["kind"]]
        own = {
            name: parts[name].get((status["name"],), marts[name].clear()) for name in section.READS
        }
        yield (
            status,
            section,
            own if status["run_id"] and any(rows.height for rows in own.values()) else {},
        )
