"""The project's holidays, as the search for gaps needs them."""

from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache

import numpy as np

from liftmart.config import Config
from liftmart.config.calendar import country_of, is_code
from liftmart.config.periods import widespread_holidays
from liftmart.stats.gaps import Kinds, kinds_of_day

# A holiday just outside a stretch still sways the days within it.
_MARGIN = 10


def holiday_entries(config: Config) -> list[str]:
    """The codes and dates in force."""
    return list(_default(config.timezone)) if config.holidays is None else config.holidays


def holidays_in(config: Config, first: date, last: date) -> dict[date, str]:
    """Each holiday's name, in those years. A date that the config lists has an empty one."""
    entries = holiday_entries(config)
    names = {date.fromisoformat(entry): "" for entry in entries if not is_code(entry)}
    for code in filter(is_code, entries):
        for year in range(first.year, last.year + 1):
            names |= _of_year(code, year)
    return names


def kinds_from(config: Config, first: date, n_days: int) -> Kinds:
    days = [first + timedelta(days=n) for n in range(-_MARGIN, n_days + _MARGIN)]
    names = holidays_in(config, days[0], days[-1])

    def is_year_end(day: date) -> bool:
        """From 23 December to 2 January, where Christmas or New Year is a holiday."""
        year = (day - timedelta(days=2)).year
        is_kept = date(year, 12, 25) in names or date(year + 1, 1, 1) in names
        return is_kept and day >= date(year, 12, 23)

    is_holiday = np.array([day in names for day in days])
    kinds = kinds_of_day(is_holiday, np.array([*map(is_year_end, days)]), days[0].weekday())
    return kinds[_MARGIN:-_MARGIN]


@lru_cache
def _default(timezone: str) -> tuple[str, ...]:
    if country := country_of(timezone):
        # A few countries have a zone and no calendar.
        with suppress(ValueError):
            widespread_holidays(country, [])
            return (country,)
    return ()


@lru_cache
def _of_year(code: str, year: int) -> dict[date, str]:
    return widespread_holidays(code, [year])
