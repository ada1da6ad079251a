"""One estimator for every design. It takes a `Moments.pair`: control first, treatment second.

In each stratum, an arm's outcome terms are moved along its slopes to the covariates' mean over
all arms. Strata are averaged by size, and the averages become the arm's value: a mean, or a ratio
of two. The covariance follows by the delta method, from every cell that has a say.

In the sums below, s is a stratum, a an arm, m an outcome term, k a covariate, and o one of the two
values that are compared.
"""

from collections.abc import Callable, Sequence

import numpy as np

from liftmart.stats.comparison import Comparison
from liftmart.stats.moments import Array, Moments, Numbers
from liftmart.stats.slopes import Fit, best_method, fit, no_slopes

Statistic = Callable[[Moments, Array], Array]


def level(pair: Moments, means: Array) -> Array:
    """Each arm's mean or ratio, less the record's centre."""
    return means[..., 0] / means[..., 1] if pair.has_denominator else means[..., 0]


def exposure(pair: Moments, means: Array) -> Array:
    return means[..., -1] / means[..., 1] if pair.has_denominator else means[..., -1]


def per_complier(pair: Moments, means: Array) -> Array:
    """Scaled so that the difference is Wald's estimate: the effect over that on exposure."""
    return np.asarray(level(pair, means) / np.diff(exposure(pair, means)))


def compare(pair: Moments, fits: Sequence[Fit] = (), statistic: Statistic = level) -> Comparison:
    """With no fits, one stratum and no denominator, this is Welch's test."""
    fits = fits or no_slopes(pair)
    n, m, shares = pair.n, pair.n_outcomes, pair.shares
    slopes = np.stack([own.slopes for own in fits], axis=-3)
    arm_shares = (n / n.sum(axis=-1, keepdims=True))[..., None]
    stratum_means = (arm_shares * pair.mean[..., m:]).sum(axis=-2, keepdims=True)
    offsets = pair.mean[..., :2, m:] - stratum_means
    moved = pair.mean[..., :2, :m] - np.einsum("...amk,...sak->...sam", slopes, offsets)
    means = np.einsum("...s,...sam->...am", shares, moved)
    values, jacobian = _linearised(lambda at: statistic(pair, at), means)  # ...aom

    # The covariates' mean is an estimate too. Its error cancels in a CUPED effect, but not in
    # the control's mean, so a lift interval that left it out would be too narrow.
    through_slopes = jacobian @ slopes
    gradient = np.zeros((*n.shape, 2, pair.mean.shape[-1]))
    gradient[..., m:] = arm_shares[..., None] * through_slopes.sum(axis=-3)[..., None, None, :, :]
    gradient[..., :2, :, :] += np.concatenate([jacobian, -through_slopes], -1)[..., None, :, :, :]
    is_thin = n[..., :2].min(axis=-1) < 2
    sizes = (shares**2 * ~is_thin)[..., None] / np.maximum(n, 1)
    parts = gradient @ pair.covariance @ gradient.mT
    # Where a ratio is the same in every unit, its terms cancel, and only rounding is left.
    rounding = 1e-13 * np.abs(gradient) @ np.abs(pair.covariance) @ np.abs(gradient).mT
    parts = sizes[..., None, None] * np.where(np.abs(parts) < rounding, 0, parts)

    df, covariance = pair.df.copy(), parts.sum(axis=(-4, -3))
    for arm, own in enumerate(fits):
        if own.residual is not None and own.inverse is not None:
            # Fitted slopes shrink the residuals, and carry their own error across the offset.
            arms = slice(None) if fits[0] is fits[1] else slice(arm, arm + 1)
            fitted_on = np.maximum(n[..., arms] - 1, 0).sum(axis=(-2, -1))
            offset = shares[..., None, :] @ offsets[..., arm, :]
            cost = (
                own.rank * sizes[..., arm].sum(-1) + (offset @ own.inverse @ offset.mT)[..., 0, 0]
            )
            residual = jacobian[..., arm, :, :] @ own.residual @ jacobian[..., arm, :, :].mT
            covariance += residual * (cost / np.maximum(fitted_on - own.rank, 1))[..., None, None]
            df[..., arm] *= np.maximum(1 - own.rank / np.maximum(fitted_on, 1), 0)[..., None]

    variances = _of_difference(parts)
    total, spread = variances.sum(axis=(-2, -1)), _spread(variances, df)
    if is_thin.any() and (n_strata := shares.shape[-1]) > 1:
        # A cell of one unit shows no variance, so such strata, as in matched pairs, are measured
        # by how far they fall from the whole. That errs wide.
        apart = np.einsum("...aom,...sam->...so", jacobian, moved - means[..., None, :, :])
        apart *= (shares * is_thin)[..., None]
        between = apart.mT @ apart * n_strata / (n_strata - 1)
        covariance, total = covariance + between, total + _of_difference(between)
        spread += _of_difference(between) ** 2 / is_thin.sum(axis=-1).clip(1, n_strata - 1)
    overall_df = _satterthwaite(total, spread)
    if (is_clustered := (pair.n_profiles > n).any(axis=(-2, -1)) & ~is_thin.any(axis=-1)).any():
        # Few clusters give noisy variances, so Bell and McCaffrey weigh the cells by size instead.
        by_size = shares[..., None] ** 2 / pair.n_profiles[..., :2]
        by_size_df = _satterthwaite(by_size.sum(axis=(-2, -1)), _spread(by_size, df[..., :2]))
        overall_df = np.minimum(overall_df, np.where(is_clustered, by_size_df, np.inf))

    if statistic is level:
        # Taking the centre off and putting it back must leave an exact zero exact.
        values = values + (centre := np.asarray(pair.centre)[..., None])
        values = np.where(np.abs(values) < 1e-12 * np.abs(centre), 0, values)
    return Comparison(values, covariance, overall_df)


def adjusted(pair: Moments, statistic: Statistic = level) -> Comparison:
    """One record, by as much of the covariates as can be fitted."""
    return compare(*fit(best_method(pair), pair), statistic)


def student(pair: Moments) -> Comparison:
    """Student's test on one stratum: it assumes that both arms have the same variance."""
    n = pair.n[..., 0, :2]
    df = n.sum(axis=-1) - 2
    variance = ((n - 1) * pair.covariance[..., 0, :2, 0, 0]).sum(axis=-1) / np.maximum(df, 1)
    return Comparison(compare(pair).means, np.eye(2) * (variance[..., None] / n)[..., None], df)


def diluted(triggered: Comparison, share: float, n_units: float) -> Comparison:
    """The effect on everyone, if it is 0 on those who never reach the trigger."""
    variance = (share * triggered.se) ** 2 + triggered.effect**2 * share * (1 - share) / n_units
    return Comparison(np.array([0, share * triggered.effect]), np.diag([0, variance]), triggered.df)


def _linearised(statistic: Callable[[Array], Array], means: Array) -> tuple[Array, Array]:
    """The values and their derivatives, by the complex step, which loses no precision."""
    m = means.shape[-1]
    steps = 1e-30j * np.eye(2 * m).reshape(2, m, 2, m)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        values = statistic(means)
        jacobian = statistic(means[..., None, None, :, :] + steps).imag.mT * 1e30
    is_defined = np.isfinite(values)
    return np.where(is_defined, values, np.nan), np.where(
        is_defined[..., None, :, None], jacobian, np.nan
    )


def _of_difference(covariance: Array) -> Numbers:
    return covariance[..., 0, 0] + covariance[..., 1, 1] - 2 * covariance[..., 0, 1]


def _spread(variances: Array, df: Array) -> Numbers:
    return (variances**2 / np.where(df > 0, df, np.inf)).sum(axis=(-2, -1))


def _satterthwaite(total: Numbers, spread: Numbers) -> Numbers:
    is_defined = (total > 0) & (spread > 0)
    return np.where(is_defined, total**2 / np.where(is_defined, spread, 1), 0)[()]
