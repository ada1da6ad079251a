"""The project's holidays, on which every log may have little traffic."""

import re
from importlib.resources import files
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from liftmart.config.periods import as_list, country_holidays, is_date, parse_period
from liftmart.config.values import Name

# tzdata links these names to a city that merely keeps the same time.
_MISLEADING_LINKS = {"Iceland": "Atlantic/Reykjavik"} | dict.fromkeys(
    ["CET", "EET", "EST", "MET", "WET"], "UTC"
)


def is_code(holiday: str) -> bool:
    """Whether an entry of `holidays` names a calendar, and not a date."""
    return holiday[0].isalpha()


def _as_entries(value: object) -> object:
    says_none = isinstance(value, str) and value.lower() in ("none", "false")
    return [] if says_none else as_list(value)


def _checked(holiday: str) -> str:
    if is_code(holiday):
        country_holidays(holiday, [])
        return holiday.upper()
    if re.fullmatch(r"\d{4}[-/]\d\d?|\d{1,7}|.*:.*", holiday) or not is_date(parse_period(holiday)):
        raise ValueError(
            f"{holiday!r} is not one whole day. Write it like 2026-03-01, or list it under quiet"
        )
    return parse_period(holiday)


ProjectHolidays = Annotated[
    list[Annotated[Name, AfterValidator(_checked)]],
    Field(max_length=1000),
    BeforeValidator(_as_entries),
    WithJsonSchema(
        {
            "type": ["array", "string", "boolean"],
            "items": {"type": ["string", "integer", "boolean"]},
            "examples": ["US", ["DE-BY", "AT", "2026-08-14"], "none"],
        }
    ),
]


def country_of(timezone: str) -> str | None:
    """By tzdata's own tables. None for a zone of no country, such as UTC."""
    folder = files("tzdata") / "zoneinfo"
    rows = re.findall(r"^(\w\w)\t\S+\t(\S+)", (folder / "zone.tab").read_text("utf-8"), re.M)
    countries: dict[str, str] = {zone: country for country, zone in rows}
    if timezone in countries:
        return countries[timezone]
    links = re.findall(r"^L (\S+) (\S+)$", (folder / "tzdata.zi").read_text("utf-8"), re.M)
    targets = {alias: zone for zone, alias in links} | _MISLEADING_LINKS
    return countries.get(targets.get(timezone, ""))
