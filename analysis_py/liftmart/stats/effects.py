"""One estimator for every design. It takes a `Moments.pair`: control first, treatment second.

In each stratum, an arm's outcome terms are moved along its slopes to the covariates' mean over
all arms. Strata are averaged by size, and the averages become the arm's value: a mean, or a ratio
of two. The covariance follows by the delta method, from every cell that has a say.
"""

from collections.abc import Callable, Sequence

import numpy as np

from liftmart.stats.comparison import Comparison
from liftmart.stats.moments import Array, Moments
from liftmart.stats.slopes import Fit, best_fit, no_slopes

Statistic = Callable[[Moments, Array], Array]


def level(pair: Moments, means: Array) -> Array:
    """Each arm's mean or ratio, less the record's centre."""
    return means[:, 0] / means[:, 1] if pair.has_denominator else means[:, 0]


def exposure(pair: Moments, means: Array) -> Array:
    return means[:, -1] / means[:, 1] if pair.has_denominator else means[:, -1]


def per_complier(pair: Moments, means: Array) -> Array:
    """Scaled so that the difference is Wald's estimate: the effect over that on exposure."""
    return np.asarray(level(pair, means) / np.diff(exposure(pair, means)))


def compare(pair: Moments, fits: Sequence[Fit] = (), statistic: Statistic = level) -> Comparison:
    """With no fits, one stratum and no denominator, this is Welch's test."""
    fits = fits or no_slopes(pair)
    m, shares = pair.n_outcomes, pair.shares
    slopes = np.array([fit.slopes for fit in fits])
    arm_shares = pair.n / pair.n.sum(axis=1, keepdims=True)
    stratum_means = np.einsum("sa,sak->sk", arm_shares, pair.mean[..., m:])
    offsets = pair.mean[:, :2, m:] - stratum_means[:, None]
    moved = pair.mean[:, :2, :m] - np.einsum("amk,sak->sam", slopes, offsets)
    means = np.einsum("s,sam->am", shares, moved)
    values, jacobian = _linearised(lambda at: statistic(pair, at), means)

    # The covariates' mean is an estimate too. Its error cancels in a CUPED effect, but not in
    # the control's mean, so a lift interval that left it out would be too narrow.
    through_slopes = np.einsum("oam,amk->oak", jacobian, slopes)
    gradient = np.zeros((*pair.n.shape, 2, pair.mean.shape[2]))
    gradient[..., m:] = arm_shares[..., None, None] * through_slopes.sum(axis=1)
    gradient[:, :2] += np.concatenate([jacobian, -through_slopes], axis=2).swapaxes(0, 1)
    is_thin = pair.n[:, :2].min(axis=1) < 2
    sizes = (shares**2 * ~is_thin)[:, None] / np.maximum(pair.n, 1)
    parts = gradient @ pair.covariance @ gradient.swapaxes(2, 3)
    # Where a ratio is the same in every unit, its terms cancel, and only rounding is left.
    rounding = 1e-13 * np.abs(gradient) @ np.abs(pair.covariance) @ np.abs(gradient).swapaxes(2, 3)
    parts = sizes[..., None, None] * np.where(np.abs(parts) < rounding, 0, parts)

    df, extra = pair.df.copy(), np.zeros((2, 2))
    is_pooled = fits[0] is fits[1]
    for arm, fit in enumerate(fits):
        if fit.rank and fit.residual is not None and fit.inverse is not None:
            # Fitted slopes shrink the residuals, and carry their own error across the offset.
            fitted_on = np.maximum(pair.n[:, slice(None) if is_pooled else arm] - 1, 0).sum()
            offset = shares @ offsets[:, arm]
            cost = fit.rank * sizes[:, arm].sum() + offset @ fit.inverse @ offset
            residual = jacobian[:, arm] @ fit.residual @ jacobian[:, arm].T
            extra += residual * cost / max(fitted_on - fit.rank, 1)
            df[:, arm] *= max(1 - fit.rank / fitted_on, 0)
    parts, df = parts.reshape(-1, 2, 2), df.ravel()

    if is_thin.any() and len(shares) > 1:
        # A cell of one unit shows no variance, so such strata, as in matched pairs, are measured
        # by how far they fall from the whole. That errs wide.
        apart = np.einsum("oam,sam->so", jacobian, moved[is_thin] - means) * shares[is_thin, None]
        parts = np.concatenate([parts, [apart.T @ apart * len(shares) / (len(shares) - 1)]])
        df = np.append(df, min(is_thin.sum(), len(shares) - 1))

    if statistic is level:
        # Taking the centre off and putting it back must leave an exact zero exact.
        values = np.where(
            np.abs(values + pair.centre) < 1e-12 * abs(pair.centre), 0, values + pair.centre
        )
    variances = parts[:, 0, 0] + parts[:, 1, 1] - 2 * parts[:, 0, 1]
    overall_df = _satterthwaite(variances, df)
    if (pair.n_profiles > pair.n).any() and not is_thin.any():
        # Few clusters give noisy variances, so Bell and McCaffrey weigh the cells by size instead.
        by_size = shares[:, None] ** 2 / pair.n_profiles[:, :2]
        overall_df = min(overall_df, _satterthwaite(by_size, df.reshape(pair.n.shape)[:, :2]))
    return Comparison(values, parts.sum(axis=0) + extra, overall_df)


def adjusted(pair: Moments, statistic: Statistic = level) -> Comparison:
    """By as much of the covariates as can be fitted."""
    _, terms, fits = best_fit(pair)
    return compare(terms, fits, statistic)


def student(pair: Moments) -> Comparison:
    """Student's test on one stratum: it assumes that both arms have the same variance."""
    n = pair.n[0, :2]
    variance = (n - 1) @ pair.covariance[0, :2, 0, 0] / max(n.sum() - 2, 1)
    return Comparison(compare(pair).means, np.diag(variance / n), n.sum() - 2)


def diluted(triggered: Comparison, share: float, n_units: float) -> Comparison:
    """The effect on everyone, if it is 0 on those who never reach the trigger."""
    variance = (share * triggered.se) ** 2 + triggered.effect**2 * share * (1 - share) / n_units
    return Comparison(np.array([0, share * triggered.effect]), np.diag([0, variance]), triggered.df)


def _linearised(statistic: Callable[[Array], Array], means: Array) -> tuple[Array, Array]:
    """The values and their derivatives, by the complex step, which loses no precision."""
    steps = 1e-30j * np.eye(means.size).reshape(-1, *means.shape)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        values = statistic(means)
        jacobian = np.array([statistic(means + step).imag * 1e30 for step in steps]).T
    is_defined = np.isfinite(values)
    jacobian = np.where(is_defined[:, None], jacobian, np.nan)
    return np.where(is_defined, values, np.nan), jacobian.reshape(2, *means.shape)


def _satterthwaite(variances: Array, df: Array) -> float:
    total = variances.sum()
    if not total > 0:
        return 0
    spread = ((variances[df > 0] / total) ** 2 / df[df > 0]).sum()
    return float(1 / spread) if spread else 0
