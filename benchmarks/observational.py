"""liftmart beside DoubleML and EconML: the same rows, the same learners, 5 folds and 3 splits.

pip install doubleml econml
OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python -m benchmarks.observational [FOLDER]

FOLDER may hold ihdp_1.csv to ihdp_3.csv (Hill, 2011). Times are CPU seconds on one thread.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from doubleml import DoubleMLData, DoubleMLIRM
from econml.dr import DRLearner, LinearDRLearner
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.ensemble import StackingClassifier, StackingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import StratifiedKFold

from benchmarks.confounding import Design
from liftmart.stats.moments import Array
from liftmart.stats.observational.averages import average_effects
from liftmart.stats.observational.boosting import default_learners
from liftmart.stats.observational.learners import Learner
from liftmart.stats.observational.nuisances import fit_nuisances
from liftmart.stats.observational.sample import Sample
from liftmart.stats.observational.uplift import INNER_FOLDS, Uplift

Case = tuple[Sample, Array]  # with each unit's true effect


class Regressor(RegressorMixin, BaseEstimator):
    """A liftmart learner in scikit-learn's form. It is passed in a function, which cloning keeps."""

    def __init__(self, learner: Callable[[], Learner]) -> None:
        self.learner = learner

    def fit(self, x: Array, y: Array, sample_weight: Array | None = None) -> Self:
        self.model_ = self.learner().fit(x, np.ravel(y), sample_weight, False)
        return self

    def predict(self, x: Array) -> Array:
        return self.model_.predict(x)


class ByArm(RegressorMixin, BaseEstimator):
    """EconML appends the treatment as a column. This fits each arm apart, as the others do."""

    def __init__(self, regressor: Any) -> None:
        self.regressor = regressor

    def fit(self, x: Array, y: Array, sample_weight: Array | None = None) -> Self:
        arms = (x[:, -1] == arm for arm in (0, 1))
        self.models_ = [clone(self.regressor).fit(x[rows, :-1], y[rows]) for rows in arms]
        return self

    def predict(self, x: Array) -> Array:
        predicted = np.empty(len(x))
        for arm in np.unique(x[:, -1]).astype(int):
            predicted[x[:, -1] == arm] = self.models_[arm].predict(x[x[:, -1] == arm, :-1])
        return predicted

    def score(self, x: Array, y: Array, sample_weight: Array | None = None) -> float:
        return 0  # EconML would otherwise spend time on a score that nothing here reads


class Classifier(ClassifierMixin, BaseEstimator):
    def __init__(self, learner: Callable[[], Learner]) -> None:
        self.learner = learner

    def fit(self, x: Array, y: Array, sample_weight: Array | None = None) -> Self:
        self.classes_ = np.array([0, 1])
        self.model_ = self.learner().fit(x, np.ravel(y) * 1.0, sample_weight, True)
        return self

    def predict_proba(self, x: Array) -> Array:
        return special.expit(np.outer(self.model_.predict(x), [-1, 1]))

    def predict(self, x: Array) -> Array:
        return self.predict_proba(x).argmax(axis=1)

    def score(self, x: Array, y: Array, sample_weight: Array | None = None) -> float:
        return 0


def for_peers(learners: Sequence[Learner]) -> tuple[Any, Any]:
    """A regressor and a classifier. Several learners are stacked, with the fewest inner folds."""
    regressors, classifiers = (
        [(str(i), kind(lambda learner=learner: learner)) for i, learner in enumerate(learners)]
        for kind in (Regressor, Classifier)
    )
    if len(learners) == 1:
        return regressors[0][1], classifiers[0][1]
    blend = LinearRegression(positive=True)
    return StackingRegressor(regressors, blend, cv=2), StackingClassifier(
        classifiers, LogisticRegression(), cv=2
    )


def liftmart_ate(sample: Sample, learners: Sequence[Learner], seed: int) -> float:
    fitted = fit_nuisances(sample, learners, seed)
    return average_effects(sample, fitted, "ate")["doubly_robust"].effect


def doubleml_ate(sample: Sample, learners: Sequence[Learner], seed: int) -> float:
    np.random.seed(seed)
    data = DoubleMLData.from_arrays(sample.x, sample.y, sample.treated * 1.0)
    return float(DoubleMLIRM(data, *for_peers(learners), n_folds=5, n_rep=3).fit().coef[0])


def _models(learners: Sequence[Learner]) -> dict[str, Any]:
    regressor, classifier = for_peers(learners)
    return {"model_regression": ByArm(regressor), "model_propensity": classifier}


def econml_ate(sample: Sample, learners: Sequence[Learner], seed: int) -> float:
    model = LinearDRLearner(**_models(learners), cv=5, mc_iters=3, random_state=seed)
    return float(model.fit(sample.y, sample.treated * 1, W=sample.x).ate())


def liftmart_cate(sample: Sample, learners: Sequence[Learner], seed: int) -> Array:
    return Uplift.fit(sample, learners, seed).held_out.cate


def econml_cate(sample: Sample, learners: Sequence[Learner], seed: int) -> Array:
    """Scored out of fold, as liftmart's are."""
    cate, final = np.empty(sample.n), for_peers(learners)[0]
    for learn, held in StratifiedKFold(5, shuffle=True, random_state=seed).split(
        cate, sample.treated
    ):
        model = DRLearner(**_models(learners), model_final=final, cv=INNER_FOLDS, random_state=seed)
        model.fit(sample.y[learn], sample.treated[learn] * 1, X=sample.x[learn], inference=None)
        cate[held] = model.effect(sample.x[held])
    return cate


def data_sets(folder: Path | None) -> Iterator[tuple[str, list[Case]]]:
    rng = np.random.default_rng(3)
    for design, runs in (
        (Design(2000, is_curved=True, spread=0.5), 12),
        (Design(10_000, is_curved=True, spread=0.5), 2),
    ):
        yield f"{design.n:,} simulated rows", [design.draw(rng) for _ in range(runs)]
    if folder:
        files = [np.loadtxt(folder / f"ihdp_{i}.csv", delimiter=",", skiprows=1) for i in (1, 2, 3)]
        shuffled = [rng.permutation(rows) for rows in files]
        yield (
            "IHDP",
            [
                (
                    Sample(rows[:, 6:], np.zeros(25, bool), rows[:, 1] == 1, rows[:, 2]),
                    rows[:, 5] - rows[:, 4],
                )
                for rows in shuffled
            ],
        )


def compare(cases: list[Case], methods: list[Callable[..., Any]], stacked: bool) -> Iterator[str]:
    """The methods take turns on each case, so that a busy machine slows them alike."""
    squares, seconds = np.empty((2, len(methods), len(cases)))
    for seed, (sample, effects) in enumerate(cases):
        learners = default_learners(
            sample.x, sample.is_category, undersmooth=liftmart_ate in methods
        )
        learners = learners if stacked else learners[-1:]
        for i, method in enumerate(methods):
            start = time.process_time()
            found = method(sample, learners, seed)
            seconds[i, seed] = time.process_time() - start
            squares[i, seed] = np.mean(
                (found - (effects if np.ndim(found) else effects.mean())) ** 2
            )
    for i, method in enumerate(methods):
        error, excess = np.sqrt(squares[i].mean()), squares[i] - squares[0]
        noise = excess.std(ddof=1) / np.sqrt(len(cases)) / (2 * error)
        yield f"{method.__name__} error {error:.3f} (± {noise:.3f} on its gap to ours), {seconds[i].mean():.2f} s"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    averages, individual = [liftmart_ate, doubleml_ate, econml_ate], [liftmart_cate, econml_cate]
    list(
        compare([Design(200).draw(np.random.default_rng(0))] * 2, averages, False)
    )  # pays for lazy imports
    for name, cases in data_sets(Path(sys.argv[1]) if len(sys.argv) > 1 else None):
        for stacked in True, False:
            for methods, some in (averages, cases), (individual, cases[: max(len(cases) // 3, 2)]):
                print(f"{name}, {'the stack' if stacked else 'one learner'}, {len(some)} runs")
                print(*compare(some, methods, stacked), sep="\n", flush=True)
