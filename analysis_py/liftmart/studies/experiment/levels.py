"""Turns the sums that SQL gives for each level of a category into means and covariances."""

import numpy as np

from liftmart.stats.moments import Array

# The slots in which sums over clusters bring each unit's count of profiles, and the constant 1.
SIZE, CONSTANT = 0, -1


def level_moments(n: Array, sums: dict[str, Array], n_extra: int) -> tuple[Array, Array, Array]:
    """For each cell: the levels' means, their covariances with the numbers, and those with each other.

    `sums` are as in int_liftmart__level_moments, by cell and level. If `n_extra` is 2, the first
    levels are the constant and the size. Each level is taken about its share of the profiles.
    """
    mean, total, product, mixed = (
        sums[k] for k in ("mean", "weighted_sum", "weighted_product", "with_numbers")
    )
    if n_extra:
        weight, offset = total[:, 0], mixed[:, 0]
        shares = n @ mean[:, 2:] / (n @ mean[:, 1])
        change = np.column_stack([0 * shares, -shares, np.eye(len(shares))])
        largest = product.diagonal(0, 1, 2)[:, 1:2]
        mean, total, mixed = mean @ change.T, total @ change.T, change @ mixed
        product, centre = change @ product @ change.T, 0 * shares
    else:
        weight = np.where(n > 1, n / np.maximum(n - 1, 1), 0)
        offset = np.zeros((len(n), mixed.shape[2]))
        largest, centre = product.diagonal(0, 1, 2), n @ mean / n.sum()

    crossed = mean[:, :, None] * total[:, None]
    among = (
        product - crossed - crossed.mT + weight[:, None, None] * mean[:, :, None] * mean[:, None]
    )
    # A level that is the same for a whole cell is left with rounding, which is no variance.
    varies = among.diagonal(0, 1, 2) > 1e-12 * largest
    mixed = (mixed - mean[:, :, None] * offset[:, None]) * varies[:, :, None]
    return mean - centre, mixed, among * varies[:, :, None] * varies[:, None]
