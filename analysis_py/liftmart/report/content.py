"""What a study has to say, in a form that the page, the terminal and Markdown each lay out."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from liftmart.report import wording
from liftmart.report.charts import Chart
from liftmart.report.queries import Query
from liftmart.warehouse import Row

# In the order in which they call for attention.
Tone = Literal["alarm", "untrusted", "stale", "absent", "bad", "warn", "good", "plain", "muted"]

_TONES: dict[str, Tone] = {
    **dict.fromkeys(["better", "ship", "recommended"], "good"),
    **dict.fromkeys(["worse", "do_not_ship"], "bad"),
    **dict.fromkeys(["untrusted", "investigate", "fail"], "untrusted"),
    **dict.fromkeys(["insufficient_data", "cannot_bound", "warn"], "warn"),
    **dict.fromkeys(["pending", "wait", "pass"], "muted"),
    "harm": "alarm",
}
WARNING_WORDS = {"warn": "Warning", "fail": "Failed check"}


def tone_of(word: str) -> Tone:
    """Of a verdict, a recommendation or a check's status."""
    return _TONES.get(word, "plain")


class Bar(NamedTuple):
    """An estimate and its interval, to be drawn beside 0."""

    value: float
    low: float
    high: float
    tone: Tone


def bar(value: float | None, low: float | None, high: float | None, tone: Tone) -> Bar | None:
    if value is None or low is None or high is None or tone == "untrusted":
        return None
    return Bar(value, low, high, tone)


class Scale(NamedTuple):
    """The stretch that some bars share."""

    low: float
    high: float

    @classmethod
    def of(cls, bars: Sequence[Bar]) -> "Scale":
        """One very wide interval runs off the edge, so that it does not flatten the rest."""
        usual = statistics.median([max(-own.low, own.high) for own in bars] or [0])
        reach = max([5 * usual, *(1.2 * abs(own.value) for own in bars)])
        ends = [0, *(end for own in bars for end in own[:3])]
        low, high = max(min(ends), -reach), min(max(ends), reach)
        margin = 0.08 * (high - low) or 1
        return cls(low - margin, high + margin)

    def at(self, value: float) -> str:
        return f"{100 * min(max((value - self.low) / (self.high - self.low), 0), 1):.1f}%"


class Cell(NamedTuple):
    text: str
    detail: str = ""  # a second, quieter line
    style: Literal["number", "key", "void", "words", "badge", "range"] = "number"
    tone: Tone = "plain"  # of a badge
    bar: Bar | None = None


def badge(word: str, tone: Tone | None = None) -> Cell:
    return Cell(wording.spaced(word), style="badge", tone=tone or tone_of(word))


def estimate_cells(
    header: str, interval_name: str, row: Row, is_rate: bool, tone: Tone
) -> dict[str, Cell]:
    """A row's effect, and its ci_low and ci_high. An untrusted one is struck out, and not drawn."""
    value, low, high = row["effect"], row["ci_low"], row["ci_high"]
    is_void, bounds = tone == "untrusted", wording.effect_range(low, high, is_rate)
    return {
        header: Cell(wording.effect(value, is_rate), style="void" if is_void else "key"),
        interval_name: Cell(
            bounds, style="void" if is_void else "range", bar=bar(value, low, high, tone)
        ),
    }


@dataclass(frozen=True)
class Table:
    """A row for each of the query's. The first cell names the row."""

    rows: Sequence[Mapping[str, Cell]]
    query: Query | None

    @cached_property
    def scale(self) -> Scale:
        return Scale.of([cell.bar for row in self.rows for cell in row.values() if cell.bar])


@dataclass(frozen=True)
class Block:
    """A part of a study's page, under its own heading."""

    title: str
    text: str = ""
    table: Table | None = None
    charts: Sequence[Chart | None] = ()
    notes: Sequence[str] = ()
    query: Query | None = None  # for rows that the page does not show
    parts: Sequence["Block"] = ()
    is_folded: bool = False

    def words(self) -> Iterator[str]:
        """Its own text, in which to look for terms to explain."""
        yield from (self.title, self.text, *self.notes)
        yield from (f"{chart.title} {chart.text}" for chart in self.charts if chart)
        rows = self.table.rows if self.table else []
        yield from rows[0] if rows else ()
        for row in rows:
            name, *cells = row.values()
            yield name.detail
            yield from (cell.text for cell in cells if not cell.text[-1:].isdigit())


@dataclass(frozen=True)
class Figure:
    """The size of a finding, in large type."""

    label: str
    value: str
    interval: str
    bar: Bar | None = None
    detail: str = ""  # what is measured
    lift: float | None = None  # for the overview to sort by


@dataclass(frozen=True)
class Finding:
    """A decision or a conclusion, and why."""

    word: str  # on its badge, and in the overview's filter
    tone: Tone
    headline: str
    text: str
    figures: Sequence[Figure] = ()


@dataclass(frozen=True)
class PlainTable:
    """For the terminal and Markdown."""

    caption: str
    rows: list[dict[str, str]]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Summary:
    """What every form of the report says of a study."""

    findings: Sequence[Finding]
    tables: Sequence[PlainTable] = ()
    warnings: Sequence[tuple[str, str]] = ()  # each warn or fail, and its sentence
    checks: str = ""  # how many pass
    facts: Mapping[str, str | None] = field(default_factory=dict)
    # What the overview filters and sorts by.
    owner: str | None = None
    state: str | None = None
    began: str | None = None

    def words(self) -> Iterator[str]:
        """The text at the top of its page, in which to look for terms to explain."""
        for finding in self.findings:
            yield from (finding.headline, finding.text)
            yield from (f"{own.label} {own.value} {own.interval}" for own in finding.figures)
        yield from (sentence for _, sentence in self.warnings)
