"""Each unit's score, and what drives it, as the rows of the marts."""

import numpy as np
import polars as pl

from liftmart.stats.moments import Array
from liftmart.stats.observational.groups import GROUPS
from liftmart.studies.observational.ranking import Ranking, Scored
from liftmart.studies.observational.units import Covariate

EXPLAINED_UNITS = 1000


def score_rows(ranking: Ranking, scored: Scored, ids: pl.Series) -> pl.DataFrame:
    labels = ranking.groups(scored.scores)
    return pl.DataFrame(
        {
            "unit_id": ids,
            "propensity": scored.propensity,
            "cate": scored.scores.cate,
            "rank": scored.rank,
            "targeted": scored.top & (ranking.verdict[0] == "recommended"),
            "has_overlap": scored.has_overlap,
            "likeliest_group": None if labels is None else pl.Series(GROUPS).gather(labels),
        }
    ).sort("rank")


def driver_rows(ranking: Ranking, ids: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each covariate's importance, and the SHAP values of a seeded sample of the units."""
    sample, covariates = ranking.whole.sample, ranking.units.covariates
    rows = np.sort(
        np.random.default_rng(ranking.units.seed).permutation(sample.n)[:EXPLAINED_UNITS]
    )
    shap = ranking.model.contributions(sample.x[rows], ranking.model.fold[rows])
    gains = ranking.model.gains(len(covariates))
    importance = pl.DataFrame(
        {
            "covariate": [covariate.name for covariate in covariates],
            "mean_abs_shap": np.abs(shap).mean(axis=0),
            "gain_share": gains / (gains.sum() or np.nan),
            "favours": [
                _favoured(covariate, sample.x[rows, j], ranking.sign * shap[:, j])
                for j, covariate in enumerate(covariates)
            ],
        },
        schema_overrides={"favours": pl.String},
    )
    explained = ids.filter(ranking.whole.rows).gather(rows)
    values = [
        pl.DataFrame(
            {
                "unit_id": explained,
                "covariate": covariate.name,
                "value": pl.Series(map(covariate.spell, sample.x[rows, j]), dtype=pl.String),
                "shap": shap[:, j],
            }
        )
        for j, covariate in enumerate(covariates)
    ]
    return importance.sort("mean_abs_shap", descending=True, maintain_order=True), pl.concat(values)


def _favoured(covariate: Covariate, values: Array, benefit: Array) -> str | None:
    """None if it has no say, or if no one direction sums it up."""
    values, benefit = values[~np.isnan(values)], benefit[~np.isnan(values)]
    if not len(values) or not (np.ptp(values) and np.ptp(benefit)):
        return None
    if covariate.levels is not None:
        levels, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        return covariate.spell(levels[np.argmax(np.bincount(codes, benefit) / counts)])
    r = np.corrcoef(values, benefit)[0, 1]
    return None if abs(r) < 0.5 else "higher values" if r > 0 else "lower values"
