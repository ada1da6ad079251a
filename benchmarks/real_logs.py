"""Public series of real traffic, each split into a part to tune on and a part to measure on.

docs/measurements.md says where each file comes from. A file that is absent is skipped.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from liftmart.stats.moments import Array

# A column `at` of local dates or times, and a column of counts for each series.
Reader = Callable[[Path], pl.DataFrame]


@dataclass(frozen=True)
class Series:
    name: str
    first_day: date
    counts: Array  # by local day and hour, or one column for dates. NaN if the source lacks the day
    first_judged: int = 0  # the days before this one are only there as its past


@dataclass(frozen=True)
class Source:
    file: str
    read: Reader
    timezone: str
    held_out_from: date = date.min
    holidays: tuple[str, ...] | None = None
    lacks_days: bool = False  # whether a day with no row is unknown, and not 0

    def series(self, folder: Path, is_held_out: bool) -> Iterator[Series]:
        """Where there are several series, every other one is held out, and only its later days."""
        table = self.read(folder / self.file)
        names = [name for name in table.columns if name != "at"]
        if not is_held_out:
            table = table.filter(pl.col("at").cast(pl.Date) < self.held_out_from)
        if table.is_empty():
            return
        has_times = table["at"].dtype != pl.Date
        dates = table["at"].cast(pl.Date).to_numpy()
        days = (dates - dates.min()).astype(int)
        hours = table["at"].dt.hour().to_numpy() if has_times else 0
        for name in names[is_held_out::2] if len(names) > 1 else names:
            counts = np.zeros((days.max() + 1, 24 if has_times else 1))
            np.add.at(counts, (days, hours), table[name].to_numpy())
            if self.lacks_days:
                counts[np.setdiff1d(np.arange(len(counts)), days)] = np.nan
            first_day = dates.min().item()
            first_judged = max((self.held_out_from - first_day).days, 0) if is_held_out else 0
            yield Series(name, first_day, counts.round(), first_judged)


def _chicago(riders_per_unit: int) -> Reader:
    return lambda path: pl.read_csv(path, try_parse_dates=True).select(
        pl.exclude("date") * riders_per_unit, at=pl.col("date") - timedelta(days=14)
    )


def _cdnow(path: Path) -> pl.DataFrame:
    rows = pl.read_csv(path, infer_schema=False)
    return rows.select(at=pl.col("date").str.to_date("%Y%m%d"), purchases=1)


def _columns(time: str, *counts: str) -> Reader:
    return lambda path: pl.read_csv(path, try_parse_dates=True).select(*counts, at=time)


def _groceries(path: Path) -> pl.DataFrame:
    baskets = pl.read_parquet(path).unique("basket_id")
    return baskets.select(at="transaction_timestamp", baskets=1)


def _wikipedia(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, try_parse_dates=True).select(at="ds", views=pl.col("y").exp())


def _website(path: Path) -> pl.DataFrame:
    return pl.read_csv(path).select("users", at=pl.col("date").str.to_date("%d/%m/%y"))


def _invoices(path: Path) -> pl.DataFrame:
    invoices = pl.read_csv(path / "*.csv", infer_schema=False).unique("InvoiceNo", keep="first")
    return invoices.select(at=pl.col("InvoiceDate").str.to_datetime(), invoices=1)


_MADRID = Source(
    "public-transport-madrid.csv",
    _columns("date", "metro", "bus", "road", "train"),
    "Europe/Madrid",
    date(2024, 1, 1),
)
SOURCES = {
    "Chicago stations": Source(
        "chicago_stations.csv", _chicago(1000), "America/Chicago", date(2015, 1, 1)
    ),
    "Chicago stations, a tenth": Source(
        "chicago_stations.csv", _chicago(100), "America/Chicago", date(2015, 1, 1)
    ),
    "Madrid transport": _MADRID,
    "Madrid transport, with the city's holidays": replace(
        _MADRID, holidays=("ES-MD", "2023-05-15", "2023-11-09", "2024-05-15", "2024-11-09")
    ),
    "New York taxis": Source("nyc_taxi.csv", _columns("timestamp", "value"), "America/New_York"),
    "Spanish website": Source("visitas_por_dia_web_cienciadedatos.csv", _website, "Europe/Madrid"),
    "Wikipedia page": Source(
        "example_wp_log_R.csv", _wikipedia, "America/New_York", date(2012, 1, 1), lacks_days=True
    ),
    "Groceries": Source("transactions.parquet", _groceries, "America/New_York", date(2017, 7, 1)),
    "CDNOW": Source("cdnow_purchases.csv", _cdnow, "America/New_York", date(1998, 1, 1)),
    "British wholesaler": Source("online_retail", _invoices, "Europe/London"),
    "Washington bicycles": Source(
        "bike_sharing_dataset_clean.csv",
        _columns("date_time", "users"),
        "America/New_York",
        date(2012, 1, 1),
    ),
}
