"""The kinds of value that the config holds, and the base of its sections."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    StringConstraints,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from liftmart.errors import suggest

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_LONGEST = timedelta(days=3660)


def parse_time(value: object, zone: ZoneInfo) -> datetime:
    """A time in UTC. One with no offset is on `zone`'s clock."""
    # ISO 8601, allowing the slashes and single digits of 2026/1/5 9:00.
    text = re.sub(r"(?<![\d.])(\d)(?![\d.])", r"0\1", str(value).strip().replace("/", "-"))
    try:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError(f"{value!r} is not a time. Write it like 2026-01-31 09:00") from None


def _time(value: object, info: ValidationInfo) -> datetime:
    return parse_time(value, (info.context or {})["zone"])


def check_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        hint = suggest(name, sorted(available_timezones()))
        hint = hint if hint.endswith("?") else "Use a name like Asia/Tokyo."
        raise ValueError(f"{name!r} is not a time zone. {hint}") from None


def _duration(value: object) -> timedelta:
    parts = re.fullmatch(r"(\d{1,9}) ?([smhdw])|0", str(value).lower())
    if not parts:
        raise ValueError(f"{value!r} is not a duration. Write a whole number and a unit: 6h or 7d")
    seconds = int(parts[1]) * _UNIT_SECONDS[parts[2]] if parts[1] else 0
    if seconds > _LONGEST.total_seconds():
        raise ValueError(f"{value} is longer than the limit of ten years")
    return timedelta(seconds=seconds)


def spell_duration(duration: timedelta) -> str:
    seconds = int(duration.total_seconds())
    unit = next(unit for unit in "dhms" if seconds % _UNIT_SECONDS[unit] == 0)
    return f"{seconds // _UNIT_SECONDS[unit]}{unit}"


def _share(value: object) -> float:
    parts = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(%?)", str(value))
    share = float(parts[1]) / (100 if parts[2] else 1) if parts else 1
    if share >= 0.5:
        raise ValueError(f"{value!r} is not a share below a half. Write it like 2%")
    return share


# An editor's YAML reads 0 and on as a number and a boolean, where liftmart reads text.
_SCALAR = {"type": ["string", "number", "boolean"]}

Time = Annotated[
    datetime,
    BeforeValidator(_time),
    PlainSerializer(datetime.isoformat),
    WithJsonSchema({"type": "string", "examples": ["2026-01-31", "2026-01-31 09:00"]}),
]
Duration = Annotated[
    timedelta,
    BeforeValidator(_duration),
    PlainSerializer(spell_duration),
    WithJsonSchema(
        {
            "type": ["string", "integer"],
            "pattern": r"^(\d+ ?[smhdwSMHDW]|0)$",
            "examples": ["6h", "7d"],
        }
    ),
]
Share = Annotated[
    float,
    BeforeValidator(_share),
    WithJsonSchema({"type": ["number", "string"], "examples": ["2%", 0.02]}),
]
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    WithJsonSchema(_SCALAR),
]
# Words for readers. No dump holds them, so editing them rebuilds nothing and breaks no lock.
Words = Annotated[str | None, Field(max_length=5000, exclude=True)]
Label = Annotated[str, WithJsonSchema(_SCALAR)]
Zone = Annotated[str, AfterValidator(check_zone)]
Names = Annotated[
    list[Name],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    WithJsonSchema({"type": ["array", "string"], "items": _SCALAR}),
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data:
            if key not in keys:
                hint = suggest(str(key), keys).replace("Found:", "The keys here are:")
                raise ValueError(f"unknown key {key!r}. {hint}")
        # A key with nothing after it is a key left out.
        return {key: value for key, value in data.items() if value is not None}
