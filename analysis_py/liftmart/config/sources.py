"""Where rows come from."""

from datetime import timedelta
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, field_validator, model_validator

from liftmart.config.expectations import Expectation
from liftmart.config.values import Duration, Label, Name, Names, Section, Share, Time, Zone

MAX_BAD_ROWS = 0.01  # as models/quality/int_liftmart__ledger_quality.sql has it
_NOTHING = None, "null", "~"

Choices = Annotated[
    Annotated[Name, Tag("name")]
    | Annotated[list[Name], Field(min_length=1, max_length=10), Tag("list")],
    Discriminator(lambda value: "list" if isinstance(value, list) else "name"),
    AfterValidator(
        lambda names: names[0] if isinstance(names, list) and len(names) == 1 else names
    ),
]


class Source(Section):
    keys: ClassVar[tuple[str, ...]] = ()
    places: ClassVar[tuple[str, ...]] = ("path", "relation", "ref")

    path: str | None = None
    relation: str | None = None
    ref: Name | None = None
    sheet: Name | None = None
    where: str | None = None
    columns: dict[str, Choices | None] = Field(default_factory=dict)
    encoding: str = "utf-8"
    time_format: str | None = None
    timezone: Zone | None = None
    decimal: Literal[".", ","] | None = None
    thousands: Literal[",", ".", " ", "'"] | None = None
    exact_labels: bool = False
    # They change no number, so no dump holds them, and editing them breaks no lock.
    expectations: list[Expectation] = Field(default_factory=list, max_length=100, exclude=True)

    @field_validator("columns")
    @classmethod
    def _lacks_only_event_id(cls, columns: dict[str, Choices | None]) -> dict[str, Choices | None]:
        for ours in (key for key, theirs in columns.items() if theirs is None):
            if ours != "event_id":
                raise ValueError(f"{ours} needs the name of a column")
        return columns | ({"event_id": None} if columns.get("event_id", "") in _NOTHING else {})

    @field_validator("encoding")
    @classmethod
    def _is_known_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError(f"{encoding!r} is not an encoding. Try utf-8 or shift_jis") from None
        return encoding

    @model_validator(mode="after")
    def _is_one_source(self) -> Self:
        if sum(bool(getattr(self, place)) for place in self.places) != 1:
            raise ValueError(f"give exactly one of {', '.join(self.places)}")
        if self.thousands and self.thousands == self.decimal:
            raise ValueError("thousands and decimal must differ")
        if self.sheet and not self.path:
            raise ValueError("sheet needs a path to a workbook")
        if self.columns and not self.keys:
            raise ValueError("columns does not apply here. Use the source's own names")
        for ours in self.columns:
            if ours not in self.keys:
                raise ValueError(
                    f"columns maps our name to yours, and {ours!r} is not one of ours: "
                    + ", ".join(self.keys)
                )
        return self

    def choices(self, ours: str) -> list[str]:
        """Its own names for one of `keys`, of which the first that is not empty counts."""
        names = self.columns.get(ours, ours)
        return [names] if isinstance(names, str) else names or []

    def name_of(self, ours: str) -> str:
        """The one column that those come to, as macros/sources/open_source.sql names it."""
        return " or ".join(self.choices(ours))

    @property
    def names(self) -> dict[str, str]:
        """That column for each of `keys`."""
        return {key: self.name_of(key) for key in self.keys}

    @property
    def lists(self) -> dict[str, list[str]]:
        """Those that are several, by that name."""
        return {
            self.name_of(k): names for k, names in self.columns.items() if isinstance(names, list)
        }

    @property
    def time_columns(self) -> list[str]:
        """Its own names for those of `keys` that hold times."""
        return [self.name_of(key) for key in self.keys if key.endswith(("_at", "_from"))]

    @property
    def origin(self) -> str | None:
        """Where it is, as messages give it."""
        return self.path or self.relation or self.ref


class Forgiving(Source):
    """A source of which a few rows may lack an id or a time."""

    max_bad_rows: Share | None = None

    @property
    def bad_share(self) -> float:
        return MAX_BAD_ROWS if self.max_bad_rows is None else self.max_bad_rows


class Ledger(Forgiving):
    keys = ("experiment_id", "profile_id", "variant", "assigned_at")


class Profiles(Forgiving):
    keys = ("profile_id", "valid_from")

    predates_assignment: bool = False
    trust_ids: bool = False


class Identities(Source):
    keys = ("profile_id", "alias_id", "linked_at")

    trust_ids: bool = False


Selector = Annotated[
    Annotated[dict[Name, Label], Field(max_length=5), Tag("values")] | Annotated[str, Tag("where")],
    Discriminator(lambda value: "where" if isinstance(value, str) else "values"),
]


class Span(Section):
    start: Time = Field(alias="from")
    until: Time | None = None

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.until and self.until <= self.start:
            raise ValueError("until is exclusive, and must come after from")
        return self


class Stretch(Span):
    only: Selector = Field(default_factory=dict)  # the rows that it holds for, if not all


class Outage(Stretch):
    mask: bool = False

    @model_validator(mode="after")
    def _masks_every_row(self) -> Self:
        if self.mask and self.only:
            raise ValueError("mask blanks the whole log, so it can't be combined with only")
        return self


class Partitions(Section):
    """How a table is laid out, so that a run can leave its older rows unread."""

    column: Name | None = None  # if not the log's own time
    format: Literal["%Y-%m-%d", "%Y%m%d", "seconds", "milliseconds", "microseconds"] | None = None
    look_back: Duration | None = None
    whole_every: Duration = timedelta(days=28)

    @field_validator("look_back")
    @classmethod
    def _is_a_day_or_more(cls, look_back: timedelta) -> timedelta:
        if look_back < timedelta(days=1):
            raise ValueError("it must be at least 1d")
        return look_back


PartitionsOrSwitch = Annotated[
    Annotated[bool, Tag("switch")] | Annotated[Partitions, Tag("settings")],
    Discriminator(lambda value: "settings" if isinstance(value, dict | Partitions) else "switch"),
]


class Log(Forgiving):
    keys = ("profile_id", "occurred_at", "event_id", "ingested_at")

    complete_from: Time | None = None
    complete_until: Time | None = None
    lateness: Duration | None = None
    freshness: Duration | None = None
    completeness_by: Names = Field(default_factory=list, max_length=5)
    outages: list[Outage] = Field(default_factory=list)
    quiet: list[Stretch] = Field(default_factory=list)
    repeated_rows: Literal["count_once", "count_each"] | None = None
    trust_ids: bool = False
    # It says how to read the rows and not what they mean, so editing it breaks no lock.
    partitions: PartitionsOrSwitch | None = Field(None, exclude=True)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.partitions and self.path:
            raise ValueError("partitions is for a relation or a ref, and not for a path")
        if self.complete_from and self.complete_until and self.complete_until <= self.complete_from:
            raise ValueError("complete_until must come after complete_from")
        return self

    @property
    def selectors(self) -> list[dict[str, str] | str]:
        return [stretch.only for stretch in (*self.outages, *self.quiet) if stretch.only]
