"""Each unit's score, and what drives it, as the rows of the marts."""

import numpy as np
import polars as pl

from liftmart.stats.observational.groups import GROUPS
from liftmart.studies.observational.ranking import Ranking, Scored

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
    rows = np.sort(np.random.default_rng(ranking.units.seed).permutation(sample.n)[:EXPLAINED_UNITS])
    shap = ranking.model.contributions(sample.x[rows], ranking.model.fold[rows])
    gains = ranking.model.gains(len(covariates))
    importance = pl.DataFrame(
        {
            "covariate": [covariate.name for covariate in covariates],
            "mean_abs_shap": np.abs(shap).mean(axis=0),
            "gain_share": gains / (gains.sum() or np.nan),
        }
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
