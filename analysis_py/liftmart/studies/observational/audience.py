"""What sets the targeted units apart, as the rows of uplift_audience."""

from collections.abc import Iterator

import numpy as np

from liftmart.stats.moments import Array
from liftmart.stats.observational.sample import Mask
from liftmart.studies.observational.ranking import Ranking
from liftmart.studies.observational.units import Covariate
from liftmart.warehouse import Row

_MIN_UNITS = 10  # a trait that fewer share could point to someone
_CUTS = np.arange(1, 10) / 10
_DAY = 86400


def audience_rows(ranking: Ranking) -> list[Row]:
    """For each covariate, the trait that is commonest among the targeted beside everyone."""
    if ranking.verdict[0] != "recommended":
        return []
    top, rows = ranking.own.top, []
    for covariate, values in zip(ranking.units.covariates, ranking.units.x.T, strict=True):
        traits = [
            {"covariate": covariate.name, "trait": trait}
            | {"targeted_share": has_it[top].mean(), "overall_share": has_it.mean()}
            for trait, has_it in _traits(covariate, values, top)
            if has_it[top].sum() >= _MIN_UNITS
        ]
        rows += [max(traits, key=_excess)] if traits else []
    return sorted(rows, key=_excess, reverse=True)


def _excess(row: Row) -> float:
    return float(row["targeted_share"] - row["overall_share"])


def _traits(covariate: Covariate, values: Array, top: Mask) -> Iterator[tuple[str, Mask]]:
    is_known = ~np.isnan(values)
    yield "is unknown", ~is_known
    if covariate.levels is not None or len(np.unique(values[is_known])) <= 2:
        levels, counts = np.unique(values[top & is_known], return_counts=True)
        for level in levels[counts >= _MIN_UNITS]:
            yield f"is {covariate.spell(level)}", values == level
        return
    digits = 1 - int(np.floor(np.log10(values[is_known].std())))
    for decile in np.unique(np.quantile(values[is_known], _CUTS, method="nearest")):
        # A round number is easier to act on.
        if covariate.is_time:
            days = int(decile // _DAY)
            cut, day = float(days * _DAY), np.datetime64(days, "D")
            below, above = f"is before {day}", f"is {day} or later"
        else:
            cut = round(float(decile), digits)
            below, above = f"is under {cut:.12g}", f"is {cut:.12g} or more"
        yield below, values < cut
        yield above, values >= cut
