"""Reads experiment_moments into the records that the estimators take."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from liftmart.stats.moments import Moments
from liftmart.warehouse import Row


@dataclass(frozen=True)
class Record:
    """One metric's moments in each variant that has a known outcome."""

    terms: list[str]
    covariates: list[str | None]  # the covariate that each term comes from
    arms: dict[str, Moments]
    is_rate: bool

    def ordered(self, control: str, treatment: str) -> list[Moments]:
        others = sorted(self.arms.keys() - {control, treatment})
        return [self.arms[variant] for variant in (control, treatment, *others)]


def read_records(moments: pl.DataFrame) -> dict[str | None, Record]:
    """By metric. The record under None holds the covariates alone, over everyone."""
    records = {}
    for (metric,), frame in moments.group_by("metric"):
        rows = frame.to_dicts()
        records[metric] = Record(
            terms=rows[0]["terms"],
            covariates=rows[0]["covariates"],
            arms={row["variant"]: _moments(row) for row in rows},
            is_rate=all(row["n_zero"] + row["n_one"] == row["n"] for row in rows),
        )
    return records


def _moments(row: Row) -> Moments:
    n, mean = row["n"], np.array(row["means"])
    covariance = np.zeros((len(mean), len(mean)))
    covariance[np.tril_indices(len(mean))] = row["covariances"]
    covariance += np.tril(covariance, -1).T
    third_moment = row["third_moment"]
    if row["lowest"] == row["highest"]:
        # Rounding must not give a constant outcome a variance, or a second value.
        mean[0], covariance[0], covariance[:, 0], third_moment = row["lowest"], 0, 0, 0
    counts = row["n_zero"], row["n_at_floor"], row["n_at_ceiling"]
    return Moments(n, mean, covariance * n / max(n - 1, 1), third_moment, *counts)
