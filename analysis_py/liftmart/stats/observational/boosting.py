"""LightGBM as a candidate model, and the candidates that a study uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from liftmart.stats.moments import Array
from liftmart.stats.observational.learners import Constant, Learner, Model, Ridge
from liftmart.stats.observational.sample import Mask
from liftmart.stats.observational.terms import Terms

MIN_TREE_ROWS = 50
_LARGE = 5000
_ROWS_PER_TREE = 500


@dataclass(frozen=True)
class Trees:
    start: Model
    booster: Any
    scale: float

    def predict(self, x: Array) -> Array:
        raw = self.booster.predict(x, raw_score=True, num_threads=1)
        return np.asarray(self.start.predict(x) + self.scale * raw)

    def contributions(self, x: Array) -> Array:
        shap = self.booster.predict(x, pred_contrib=True, num_threads=1)
        return np.asarray(self.start.contributions(x) + self.scale * shap[:, :-1])

    def gains(self, n_covariates: int) -> Array:
        return np.asarray(self.booster.feature_importance("gain") * self.scale**2)


@dataclass(frozen=True)
class Boosting:
    """Trees grow with the sample, and stop when its last fifth no longer gains.

    With a `start`, they learn only what that model misses, such as steps and interactions.
    `undersmooth` gives a large sample more trees than predict best. What both the propensity and
    the outcome model miss biases an average effect, while their noise averages out.
    """

    is_category: Mask
    start: Learner | None = None
    undersmooth: bool = False

    def fit(self, x: Array, y: Array, weight: Array | None, is_binary: bool) -> Model:
        import lightgbm

        start: Model = Constant.of(y, weight, is_binary)
        if self.start:
            start = self.start.fit(x, y, weight, is_binary)
        cut, offset = len(y) * 4 // 5, start.predict(x)
        # LightGBM holds its target in four bytes, too few for a large mean.
        scale = 1.0 if is_binary else float((y - offset).std())
        if len(y) < MIN_TREE_ROWS or np.ptp(y[:cut]) == 0 or not scale:
            return start
        target = y if is_binary else (y - offset) / scale
        settings = {
            "objective": "binary" if is_binary else "l2",
            "learning_rate": 0.1,
            "num_leaves": int(np.clip(np.sqrt(len(y)) / 8, 4, 31)),
            "min_data_in_leaf": int(np.clip(np.sqrt(len(y)) / 2, 10, 200)),
            "lambda_l2": 1,
            "max_bin": 127,
            "min_data_per_group": 20,
            "feature_pre_filter": False,
            "num_threads": 1,  # more would make the sums, and so the answer, depend on the machine
            "force_col_wise": True,
            "verbosity": -1,
        }

        def data(rows: slice) -> Any:
            return lightgbm.Dataset(
                x[rows],
                target[rows],
                weight=None if weight is None else weight[rows] / weight.mean(),
                init_score=offset[rows] if is_binary else None,
                categorical_feature=np.flatnonzero(self.is_category).tolist(),
            )

        stop = lightgbm.early_stopping(10, verbose=False, min_delta=1e-5)
        booster = lightgbm.train(
            settings, data(slice(cut)), 500, [data(slice(cut, None))], callbacks=[stop]
        )
        size = 2 * min(y.sum(), len(y) - y.sum()) if is_binary else len(y)
        least = int(size) // _ROWS_PER_TREE if self.undersmooth and size > _LARGE else 0
        if booster.best_iteration < least:
            booster = lightgbm.train(settings | {"max_bin": 255}, data(slice(None)), least)
        return Trees(start, booster, scale)


def default_learners(x: Array, is_category: Mask, *, undersmooth: bool = True) -> Sequence[Learner]:
    """A straight line for small samples, and broken lines under trees for large ones.

    Undersmoothing serves averages. A unit's own score is better without it.
    """
    straight, curved = (Terms.of(x, is_category, curved=curved) for curved in (False, True))
    return [Ridge(straight), Boosting(is_category, Ridge(curved, straight), undersmooth)]
