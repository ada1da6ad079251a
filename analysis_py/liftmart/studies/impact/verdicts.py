"""Whether a study can be fitted, and what its estimate allows one to say."""

import math

import numpy as np

from liftmart.config.impacts import Impact
from liftmart.errors import InputError
from liftmart.stats.impact.analysis import Estimate
from liftmart.stats.impact.model import Model, varies
from liftmart.stats.impact.placebos import MIN_PLACEBOS, periods_needed
from liftmart.studies.impact.inputs import Inputs
from liftmart.studies.impact.wording import response_of

MIN_ALPHA = 0.001
MAX_WORK = 1e8  # multiplications in one pass of the smoother
MAX_KEPT = 2e7  # draws times periods


def check_limits(place: str, study: Impact, inputs: Inputs, model: Model, alpha: float) -> None:
    if alpha < MIN_ALPHA:
        raise InputError(f"{place}: its draws can't resolve an alpha under {MIN_ALPHA}.")
    if study.draws * len(inputs.periods) > MAX_KEPT:
        raise InputError(
            f"{place}: draws times its {len(inputs.periods):,} periods passes the limit of {MAX_KEPT:,.0f}. "
            "Lower draws, or give a later since."
        )
    parts = (
        1 + model.has_slope + len(model.drifting_seasons) + model.is_dynamic * len(inputs.controls)
    )
    memory = max([1 + model.has_slope, *(season - 1 for season in model.drifting_seasons)])
    if (work := inputs.series.start * parts**3 * memory**2) > MAX_WORK:
        raise InputError(
            f"{place}: a model with {parts} drifting parts over {inputs.series.start:,} periods is "
            f"{work / MAX_WORK:.1f} times the limit on work. Use static coefficients, fewer controls "
            "or seasons, or a later since."
        )


def nothing_after(study: Impact, inputs: Inputs) -> tuple[str, str] | None:
    """The verdict and its reason, if no treated period counts."""
    if not np.isnan(inputs.series.after).all():
        return None
    if inputs.is_running:
        return "pending", f"No period from {study.starts} on is complete yet."
    return "insufficient_data", (
        "No period after the launch is known to be whole, in the response and every control. "
        "If the only one is whole, give the next as ends."
    )


def obstacle(study: Impact, inputs: Inputs, model: Model) -> tuple[str, str] | None:
    """The verdict and its reason, if nothing can be estimated."""
    series, name = inputs.series, response_of(study)
    before = series.response[: series.start][series.is_known[: series.start]]
    if stopped := nothing_after(study, inputs):
        return stopped
    if len(before) < (needed := periods_needed(model)):
        seasons = " with these seasons" if needed > periods_needed(Model()) else ""
        weekly = " If the week has no pattern, state seasons: [24]." if model.cycles[1:] else ""
        return "insufficient_data", (
            f"The pre-period is too short: {name} has {len(before):,} usable periods before "
            f"{study.starts}, and a fit and its placebos need {needed:,}{seasons}.{weekly}"
        )
    if not varies(before):
        return "insufficient_data", (
            f"{name} is constant at {format(before[0], 'g')!r} before the launch, so "
            "nothing shows how far it strays by chance."
        )
    return None


def judge(
    study: Impact, inputs: Inputs, estimate: Estimate, doubt: str | None, alpha: float
) -> tuple[str, str]:
    """`doubt` is the method's own check, if that failed."""
    placebos, published = estimate.trial.placebos, estimate.published
    earlier = sum(placebo.control is None for placebo in placebos)
    if earlier < MIN_PLACEBOS:
        doubt = (
            f"{response_of(study)} is constant for so long that no placebos can check the interval."
        )
    reason = f"The interval holds up on {earlier} placebo launches."
    if not math.isclose(estimate.widening, 1, abs_tol=0.05):
        reason = f"The interval is {estimate.widening:.1f} times the method's own, to match {earlier} placebo launches."
    if moved := [
        inputs.controls[p.control] for p in placebos if p.control is not None and p.has_moved
    ]:
        reason += (
            f" It also allows for {', '.join(moved)}, which broke from the other controls at the "
            "launch. Remove any control that the launch reached."
        )
    effect = estimate.forecast.effect
    return conclude(study, inputs, effect, published.p_value < alpha, doubt, reason)


def conclude(
    study: Impact, inputs: Inputs, effect: float, is_clear: bool, doubt: str | None, reason: str
) -> tuple[str, str]:
    if doubt:
        return "untrusted", doubt
    if inputs.is_running:
        return "pending", f"The planned look is on {study.ends}, once every period is in."
    if not is_clear:
        return "inconclusive", reason
    is_better = (effect > 0) == (study.better == "higher")
    return "better" if is_better else "worse", reason
