"""Least squares over weights that are never negative and add up to 1.

As the weights add up to 1, matching a target is shortening `gaps @ weights`, where each column of
`gaps` is a candidate less the target. Non-negative least squares with one more row, of ones against
a 1, gives a multiple of that solution (Lawson and Hanson, 1974, chapter 23).
"""

import numpy as np
from scipy import linalg, optimize

from liftmart.stats.moments import Array

_ROUNDING = 1e-10
_NEWTON_STEPS = 50


def ridge_weights(gaps: Array, penalty: float) -> Array:
    """Minimises |gaps @ w|² + penalty |w|². The work grows with the columns, hardly with the rows."""
    products = gaps.T @ gaps
    # Each column is solved for in its own units, since regions can differ a millionfold in size.
    squares = products.diagonal() * (1 + _ROUNDING) + penalty
    if not squares.all():
        return np.asarray((squares == 0) / (squares == 0).sum())
    np.fill_diagonal(products, squares)
    inverse = np.sqrt(squares.min() / squares)
    system = (products / squares.min() + 1) * np.outer(inverse, inverse)
    lower = np.linalg.cholesky(system)
    target = linalg.solve_triangular(lower, inverse, lower=True, check_finite=False)
    weights = inverse * _nonnegative(lower.T, target)[0]
    return np.asarray(weights / weights.sum())


def evenest_weights(gaps: Array) -> Array:
    """The limit of `ridge_weights` as the penalty vanishes. It suits many more columns than rows."""
    size = np.sqrt(np.mean(gaps**2)) or 1
    system = np.vstack([gaps / size, np.ones(gaps.shape[1])])
    target = np.zeros(len(system))
    target[-1] = 1
    weights, miss = _nonnegative(system, target)
    if miss < _ROUNDING:
        weights = _shortest(system, weights)
    return np.asarray(weights / weights.sum())


def _nonnegative(system: Array, target: Array) -> tuple[Array, float]:
    solution, miss = optimize.nnls(system, target, maxiter=30 * system.shape[1])
    return solution, miss


def _shortest(system: Array, solution: Array) -> Array:
    """The shortest non-negative vector that fits as `solution` does, by Newton's method on the dual."""
    values, vectors = np.linalg.eigh(system @ system.T)
    is_kept = values > 1e-12 * values[-1]
    basis = (vectors[:, is_kept] / np.sqrt(values[is_kept])).T @ system
    target = basis @ solution
    damping = _ROUNDING * np.eye(len(basis))

    def loss(dual: Array) -> float:
        weights = np.maximum(dual @ basis, 0)
        return float(weights @ weights / 2 - dual @ target)

    dual = target
    for _ in range(_NEWTON_STEPS):
        weights = np.maximum(dual @ basis, 0)
        slope = basis @ weights - target
        if slope @ slope < 1e-14 * (target @ target):
            return np.asarray(weights)
        used = basis[:, weights > 0]
        step, now = np.linalg.solve(used @ used.T + damping, slope), loss(dual)
        while loss(dual - step) > now:
            step /= 2
        dual = dual - step
    # Newton stalls only at the edge of what can be fitted, where there is little left to choose.
    return solution
