"""Says which covariates a headline leaves out, and why."""

from collections.abc import Iterator, Mapping

from liftmart.checks import Check, Status
from liftmart.stats import slopes
from liftmart.stats.moments import Moments
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.records import Reduced

_CONSTANT = "it is the same for everyone"


def late_attribute_checks(data: ExperimentData) -> Iterator[Check]:
    for attribute, cause in data.late_attributes.items():
        roles = [
            role
            for role, names in [
                ("a covariate", data.experiment.covariates),
                ("a segment", data.experiment.segments),
            ]
            if attribute in names
        ]
        message = f"{attribute} is left out as {' and as '.join(roles or ['a covariate'])}: {cause}"
        yield Check("late_attribute", attribute, "warn", message)


def covariate_checks(
    data: ExperimentData, metric: str, whole: Reduced | None, methods: Mapping[int, str]
) -> Iterator[Check]:
    """`methods` are those of its headlines, by arm."""
    # A quantile's own past is there for other metrics and for analysts, so it is not missed.
    pasts = data.config.catalogue.covariates(metric) if isinstance(whole, Moments) else []
    wanted = list(dict.fromkeys([*pasts, *data.experiment.covariates]))
    if whole is None or not wanted:
        return
    if not data.experiment.adjust:
        yield Check("covariates", metric, "pass", "None is used, as adjust is false.", len(wanted))
        return
    if isinstance(whole, Moments):
        reasons = _reasons(data, metric, whole, wanted, methods)
    else:
        reasons = dict.fromkeys(wanted, "a quantile takes no covariates")
    reasons |= {name: "it may be an outcome" for name in wanted if name in data.late_attributes}
    message = " ".join(
        f"{data.metric_name(metric)} is not adjusted for "
        f"{', '.join(n for n in reasons if reasons[n] == reason)}: {reason}."
        for reason in dict.fromkeys(reasons.values())
    )
    # A covariate that is the same for everyone had nothing to give.
    is_loss = any(reason != _CONSTANT for reason in reasons.values())
    status: Status = "warn" if is_loss else "pass"
    yield Check("covariates", metric, status, message or "Every one is used.", len(reasons))


def _reasons(
    data: ExperimentData, metric: str, whole: Moments, wanted: list[str], methods: Mapping[int, str]
) -> dict[str, str]:
    terms = data.record("outcome", metric).terms
    covariates = [term.covariate for term in terms]
    reasons, spread = {}, slopes.spread_of_covariates(whole)
    for name in (name for name in wanted if name in covariates):
        own = [i for i, covariate in enumerate(covariates) if covariate == name]
        if not any(spread[i - whole.n_outcomes] for i in own):
            is_unknown = any(terms[i].level == "" for i in own)
            reasons[name] = "it is unknown or the same for everyone" if is_unknown else _CONSTANT
    for arm, method in methods.items():
        if (pair := whole.pair(0, arm)).n.size:
            if method == "regression" or (method == "cuped" and not pair.past):
                continue
            used = {covariates[i] for i in pair.past} if method == "cuped" else set()
            for name in (name for name in wanted if name in covariates and name not in used):
                reasons.setdefault(name, f"there are too few {data.experiment.unit}s to fit it")
    return reasons
