"""Cross-fitting, with the learners blended by their out-of-fold loss."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from liftmart.stats.moments import Array
from liftmart.stats.observational.learners import Constant, Learner, Model
from liftmart.stats.observational.sample import Indices, Mask, Split

FIT_ROWS = 100_000  # no model learns from more
BATCH_ROWS = 50_000
_MIN_ROWS = 5
_MAX_LOG_ODDS = 15


@dataclass(frozen=True)
class Stack:
    models: Sequence[Sequence[Model]]  # by fold, then by learner
    weights: Array
    intercept: float
    is_binary: bool
    held_out: Array  # each row's prediction, by the models that never saw it

    def predict(self, x: Array) -> Array:
        """For new rows: the mean over the folds' models."""
        raw = self.intercept + self._blend(lambda model: in_batches(model.predict, x))
        return np.asarray(special.expit(raw)) if self.is_binary else raw

    def contributions(self, x: Array) -> Array:
        return self._blend(lambda model: model.contributions(x))

    def gains(self, n_covariates: int) -> Array:
        return self._blend(lambda model: model.gains(n_covariates))

    def _blend(self, of: Callable[[Model], Array]) -> Array:
        used = np.flatnonzero(self.weights).tolist() if self.weights.any() else [0]
        total = sum(self.weights[j] * of(fold[j]) for fold in self.models for j in used)
        return np.asarray(total) / len(self.models)


def in_batches(predict: Callable[[Array], Array], x: Array) -> Array:
    starts = range(0, len(x), BATCH_ROWS)
    return np.concatenate([np.empty(0), *(predict(x[i : i + BATCH_ROWS]) for i in starts)])


def cross_fit(
    learners: Sequence[Learner],
    x: Array,
    y: Array,
    split: Split,
    *,
    is_binary: bool,
    among: Mask | None = None,
    weight: Array | None = None,
) -> Stack:
    """Learns `y` from the rows `among`, and predicts it for every row.

    One blend serves all folds: the short-stacking of Ahrens, Hansen, Schaffer and Wiemann.
    """
    raw, models = np.empty((len(y), len(learners))), []
    for fold in range(split.n_folds):
        rows = _sample(split.outside(fold, among), y, is_binary)
        learned = x[rows], y[rows], None if weight is None else weight[rows], is_binary
        if len(rows) < _MIN_ROWS or np.ptp(y[rows]) == 0:
            fitted: list[Model] = [Constant.of(*learned[1:])] * len(learners)
        else:
            fitted = [learner.fit(*learned) for learner in learners]
        is_held = split.fold == fold
        held = x[is_held]
        raw[is_held] = np.column_stack([in_batches(model.predict, held) for model in fitted])
        models.append(fitted)

    seen = slice(None) if among is None else among
    if is_binary:
        raw = raw.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
        intercept, weights = calibrate(raw[seen], y[seen])
        return Stack(models, weights, intercept, True, special.expit(intercept + raw @ weights))
    root = 1 if weight is None else np.sqrt(weight[seen, None])
    weights = blend((raw[seen] - y[seen, None]) * root)
    return Stack(models, weights, 0, False, raw @ weights)


def _sample(rows: Indices, y: Array, is_binary: bool) -> Indices:
    """A rare class is kept whole. That shifts the log-odds, and calibration shifts them back."""
    if len(rows) <= FIT_ROWS or not is_binary:
        return rows[:FIT_ROWS]
    is_rare = y[rows] == (y[rows].mean() < 0.5)
    n_rare = min(int(is_rare.sum()), FIT_ROWS // 2)
    rate = np.where(is_rare, n_rare / max(is_rare.sum(), 1), (FIT_ROWS - n_rare) / (~is_rare).sum())
    # Evenly spaced within each class, so that the rows stay shuffled.
    place = np.where(is_rare, is_rare.cumsum(), (~is_rare).cumsum())
    return np.compress(np.floor(place * rate) > np.floor((place - 1) * rate), rows)


def blend(errors: Array) -> Array:
    """The weights, at least 0 and summing to 1, with the least squared error (Breiman, 1996)."""
    scale, n_learners = np.sqrt((errors**2).sum(axis=0).min()), errors.shape[1]
    if not scale:
        return np.asarray(np.eye(n_learners)[np.abs(errors).sum(axis=0).argmin()])
    # Asking softly for a sum of 1 changes the weights' scale, but not their proportions.
    system = np.vstack([np.linalg.qr(errors / scale, mode="r"), np.ones(n_learners)])
    weights = optimize.nnls(system, np.eye(len(system))[-1])[0]
    return np.asarray(weights / weights.sum())


def calibrate(log_odds: Array, y: Array) -> tuple[float, Array]:
    """Platt (1999) scaling of several models at once: an intercept, and slopes of at least 0."""
    centre = log_odds.mean(axis=0)
    design = np.column_stack([np.ones(len(y)), log_odds - centre])
    # Platt's softened labels keep the fit finite when the classes separate.
    ones = y.sum()
    target = np.where(y == 1, (ones + 1) / (ones + 2), 1 / (len(y) - ones + 2))

    def loss(coefficients: Array) -> tuple[float, Array]:
        z, slopes = design @ coefficients, np.append(0, coefficients[1:])
        value = (np.logaddexp(0, z) - target * z).sum() + slopes @ slopes / 2
        return value, design.T @ (special.expit(z) - target) + slopes

    start = np.append(special.logit(target.mean()), np.full(len(centre), 1 / len(centre)))
    bounds = [(None, None), *[(0, None)] * len(centre)]
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(found[0] - centre @ found[1:]), found[1:]
