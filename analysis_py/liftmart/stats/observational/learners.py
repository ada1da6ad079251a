"""What a candidate model is, and the linear ones. Each tunes itself on its training rows.

Those rows arrive shuffled. For a 0/1 target a model predicts log-odds.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from liftmart.stats.moments import Array
from liftmart.stats.observational.terms import Crossed, Terms

_PENALTIES = np.logspace(-2, 6, 25)


class Model(Protocol):
    def predict(self, x: Array) -> Array: ...

    def contributions(self, x: Array) -> Array:
        """SHAP values, a column for each covariate. With a constant, they sum to the prediction."""

    def gains(self, n_covariates: int) -> Array:
        """How much loss the trees' splits on each covariate removed."""


class Learner(Protocol):
    def fit(self, x: Array, y: Array, weight: Array | None, is_binary: bool) -> Model: ...


@dataclass(frozen=True)
class Constant:
    value: float

    @classmethod
    def of(cls, y: Array, weight: Array | None, is_binary: bool) -> "Constant":
        if is_binary:
            return cls(float(np.log((y.sum() + 0.5) / (len(y) - y.sum() + 0.5))))
        return cls(float(np.average(y, weights=weight)) if len(y) else 0)

    def predict(self, x: Array) -> Array:
        return np.full(len(x), self.value)

    def contributions(self, x: Array) -> Array:
        return np.zeros(x.shape)

    def gains(self, n_covariates: int) -> Array:
        return np.zeros(n_covariates)


@dataclass(frozen=True)
class Line:
    terms: Terms | Crossed
    centre: Array
    slopes: Array
    intercept: float

    def predict(self, x: Array) -> Array:
        return np.asarray(self.terms(x) @ self.slopes + self.intercept)

    def contributions(self, x: Array) -> Array:
        by_term = (self.terms(x) - self.centre) * self.slopes
        return np.asarray(by_term @ self.terms.shares(x.shape[1]))

    def gains(self, n_covariates: int) -> Array:
        return np.zeros(n_covariates)


@dataclass(frozen=True)
class Ridge:
    """Least squares or logistic regression, penalised by generalised cross-validation."""

    terms: Terms
    factors: Terms | None = None  # whose products may join the terms

    def fit(self, x: Array, y: Array, weight: Array | None, is_binary: bool) -> Model:
        if not len(self.terms.owners):
            return Constant.of(y, weight, is_binary)
        mean = float(np.average(y, weights=weight))
        root = np.ones(len(y)) if weight is None else np.sqrt(weight / weight.mean())

        def solve(terms: Terms | Crossed) -> tuple[Array, Array, Array, float]:
            design = terms(x)
            centre = root**2 @ design / len(y)
            design -= centre
            scaled = design if weight is None else design * root[:, None]
            return design, centre, *_ridge(scaled, (y - mean) * root)

        terms: Terms | Crossed = self.terms
        design, centre, slopes, penalty = solve(terms)
        if self.factors:
            residuals = (y - mean - design @ slopes) * root**2
            if (crossed := Crossed.screen(self.terms, self.factors, x, residuals)).pairs.size:
                terms, (design, centre, slopes, penalty) = crossed, solve(crossed)
        if is_binary:
            from sklearn.linear_model import LogisticRegression

            # Near the mean, this penalty shrinks log-odds as the other shrank probabilities.
            strength = max(penalty * mean * (1 - mean), 0.1)
            fit = LogisticRegression(C=1 / strength, solver="newton-cholesky").fit(
                design, y, weight
            )
            slopes, mean = fit.coef_[0], float(fit.intercept_[0])
        return Line(terms, centre, slopes, mean - float(centre @ slopes))


def _ridge(design: Array, y: Array) -> tuple[Array, float]:
    """Golub, Heath and Wahba (1979), on centred columns: one decomposition tries every penalty."""
    spread, axes = np.linalg.eigh(design.T @ design)
    spread, along = spread.clip(0), axes.T @ (design.T @ y)
    inverse = 1 / (spread + _PENALTIES[:, None])
    unexplained = (y @ y - (2 * inverse - spread * inverse**2) @ along**2).clip(0)
    free = len(y) - 1 - inverse @ spread
    # A fit that has almost no degrees of freedom left can't judge itself.
    best = np.where(free > 0.2 * len(y), unexplained / free.clip(1) ** 2, np.inf).argmin()
    return axes @ (inverse[best] * along), float(_PENALTIES[best])
