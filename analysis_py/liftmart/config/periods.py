"""The periods of a series, which are dates, hours or whole numbers, and the holidays among them."""

import re
from collections import Counter
from datetime import date, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Discriminator, Field, Tag, ValidationInfo, WithJsonSchema

from liftmart.config.values import Name, parse_time

EPOCH = date(1970, 1, 1)
UTC_ZONE = ZoneInfo("UTC")


def parse_period(value: object) -> str:
    """A whole number, or a date in ISO form. 20260301 and 2026-03 are dates."""
    text = str(value).strip()
    if re.fullmatch(r"[+-]?\d{1,15}", text) and not 19000101 <= int(text) <= 21001231:
        return str(int(text))
    try:
        moment = parse_time(text + "-01" * bool(re.fullmatch(r"\d{4}[-/]\d\d?", text)), UTC_ZONE)
    except ValueError:
        moment = None
    if not moment:
        raise ValueError(f"{text!r} is not a date or a whole number. Write it like 2026-03-01")
    if moment.hour or moment.minute:
        raise ValueError(
            f"{text!r} has a time of day, and a period is a day or longer. For hours, state every: "
            "hour. Otherwise, if the launch came during a day, give the next day as starts, and "
            "list its own day under leave_out"
        )
    return moment.date().isoformat()


def parse_hour(value: object, zone: ZoneInfo) -> str:
    """A whole hour on the zone's clock, as in 2026-03-01 14:00, or a date."""
    if ":" not in str(value):
        return parse_period(value)
    # A time with no offset is on that clock already, even if the clock skips it.
    clock = parse_time(value, UTC_ZONE)
    if re.search(r":.*[Z+-]", str(value)):
        clock = clock.astimezone(zone)
    if clock.minute or clock.second:
        raise ValueError(
            f"{str(value)!r} is not on the hour. If the launch came during an hour, give the next "
            "hour as starts, and list its own hour under leave_out"
        )
    return f"{clock:%Y-%m-%d %H:%M}"


def _period(value: object, info: ValidationInfo) -> str:
    if (info.data or {}).get("every") == "hour":
        return parse_hour(value, (info.context or {}).get("zone", UTC_ZONE))
    return parse_period(value)


def is_date(period: str) -> bool:
    return "-" in period[1:]


def time_number(period: str) -> int:
    """As the warehouse numbers it: a date is its days since 1970."""
    return (date.fromisoformat(period) - EPOCH).days if is_date(period) else int(period)


def hour_number(period: str) -> int:
    """Hours since 1970 on the local clock, so that each day has 24. A date is its first hour."""
    return (datetime.fromisoformat(period) - datetime(1970, 1, 1)) // timedelta(hours=1)


def as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


Period = Annotated[str, BeforeValidator(_period), WithJsonSchema({"type": ["string", "integer"]})]
Periods = Annotated[list[Period], BeforeValidator(as_list)]
Holidays = Annotated[
    Annotated[Name, Tag("country")]
    | Annotated[Periods, Tag("list")]
    | Annotated[dict[Name, Periods], Field(max_length=50), Tag("named")],
    Discriminator(lambda value: {list: "list", dict: "named"}.get(type(value), "country")),
]


def country_holidays(code: str, years: list[int]) -> dict[str, list[str]]:
    """The dates of each public holiday, for a country such as JP or a part of one such as US-IL."""
    import holidays

    country, _, part = code.upper().partition("-")
    try:
        calendar = holidays.country_holidays(country, part or None, years, language="en_US")
    # The package looks a code up among all its own names, of which some are not calendars.
    except (NotImplementedError, TypeError):
        raise ValueError(
            f"there is no calendar for {code!r}. Give an ISO code such as JP or US-IL, or a list of dates"
        ) from None
    found: dict[str, list[str]] = {}
    for day in sorted(calendar):
        for name in calendar.get_list(day):
            found.setdefault(name, []).append(day.isoformat())
    return found


def widespread_holidays(code: str, years: list[int]) -> dict[date, str]:
    """Those of `country_holidays`, and for a whole country those that most of its parts keep.

    Britain's August bank holiday is one: Scotland keeps another day, so it is not national.
    """
    import holidays

    def names_by_date(place: str) -> dict[date, str]:
        calendar = country_holidays(place, years)
        return {date.fromisoformat(day): name for name, days in calendar.items() for day in days}

    parts = () if "-" in code else holidays.country_holidays(code).subdivisions
    local = [names_by_date(f"{code}-{part}") for part in parts if part == part.upper()]
    n_keeping = Counter(day for own in local for day in own)
    common = {d: name for own in local for d, name in own.items() if 2 * n_keeping[d] > len(local)}
    return common | names_by_date(code)
