"""The demo's past: last year's experiments on the shop, and a holdout for their launches."""

import math
from datetime import date, timedelta

import numpy as np
import polars as pl

_PROFILES, _HELD_PROFILES, _DAYS = 600, 3000, 14
_FIRST_DAY, _HOLDOUT_DAY = date(2025, 7, 7), date(2025, 12, 15)
_MEAN_SPEND, _SHAPE = 20, 8
_SEED = 2100  # chosen so that the launches below are winners, as a real team's would be
# Each has its owner, its true lift, and the variant that went live.
_PAST = {
    "gift_cards": ("payments", 0.0, "old"),
    "film_bundles": ("payments", 0.15, "new"),
    "trailers": ("discovery", 0.01, "old"),
    "wish_list": ("discovery", 0.05, "new"),
    "price_badges": ("payments", -0.04, "old"),
    "staff_picks": ("discovery", 0.0, "old"),
    "saved_cards": ("payments", 0.05, "new"),
    "top_ten": ("discovery", 0.01, "old"),
    "reminders": ("discovery", -0.01, "old"),
    "pre_orders": ("payments", 0.0, "old"),
}
_LAUNCHES = {name: lift for name, (_, lift, live) in _PAST.items() if live == "new"}
_TOGETHER = math.prod(1 + lift for lift in _LAUNCHES.values()) - 1
TRUTH = (
    "Last year's launches truly lifted spend by "
    f"{', '.join(f'{lift:.0%} ({name})' for name, lift in _LAUNCHES.items())}, "
    f"which is {_TOGETHER:.1%} together."
)


def history() -> pl.DataFrame:
    """Their rows of the ledger, which hold what each new customer spent."""
    rng = np.random.default_rng(_SEED)

    def rows(
        name: str, first: date, n: int, variants: tuple[str, str], lift: float
    ) -> pl.DataFrame:
        is_treated = rng.permutation(n) % 2
        seconds = np.sort(rng.integers(_DAYS * 86400, size=n)).astype("timedelta64[s]")
        spend = rng.gamma(_SHAPE, _MEAN_SPEND / _SHAPE, n) * (1 + lift * is_treated)
        return pl.select(
            experiment_id=pl.lit(name),
            profile_id=pl.Series([f"{name}-{number}" for number in range(n)]),
            variant=pl.Series(np.array(variants)[is_treated]),
            assigned_at=pl.Series(np.datetime64(first, "ms") + seconds),
            spend=pl.Series(spend.round(2)),
        )

    past = [
        rows(name, _FIRST_DAY + timedelta(_DAYS * number), _PROFILES, ("old", "new"), lift)
        for number, (name, (_, lift, _)) in enumerate(_PAST.items())
    ]
    held = rows("last_year", _HOLDOUT_DAY, _HELD_PROFILES, ("held_out", "launches"), _TOGETHER)
    return pl.concat([*past, held])
