"""Signs that a covariate was filled in by the treatment or the outcome, and so came after them."""

import numpy as np

from liftmart.stats.moments import Array
from liftmart.stats.observational.sample import Mask, Sample

_MIN_EXPECTED = 15  # so many are not absent from a group by chance
_STRAYS = 0.02  # of those expected
_MIN_SHARE = 0.01


def is_usual(values: Array) -> Mask:
    """Whether each is the commonest value, which may be the unknown."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(codes == counts.argmax())


def varies_only_if_treated(sample: Sample, covariate: int) -> bool:
    """As clicks on an advert do. One that varies only among the untreated is a rule of eligibility."""
    column = sample.x[:, covariate]
    resting = column[~sample.treated][is_usual(column[~sample.treated])][0]
    differs = ~np.isnan(column) if np.isnan(resting) else column != resting
    return _never(sample, differs, ~sample.treated) and differs[sample.treated].mean() > _MIN_SHARE


def fixes_outcome(sample: Sample, is_unknown: Mask) -> bool:
    """Whether those who lack a covariate, or those who have it, never have an outcome that others do."""
    usual = is_usual(sample.y)
    return any(
        _never(sample, event, group)
        for event in (usual, ~usual)
        for group in (is_unknown, ~is_unknown)
        if _MIN_SHARE <= group.mean() < 1
    )


def _never(sample: Sample, event: Mask, group: Mask) -> bool:
    expected = float(event[~group].mean())
    is_telling = (
        expected * sample.count(group) >= _MIN_EXPECTED and sample.count(event) >= _MIN_EXPECTED
    )
    return bool(is_telling and event[group].mean() <= _STRAYS * expected)
