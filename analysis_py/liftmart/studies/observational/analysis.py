"""One study from its rows to its marts."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from liftmart.config import Config
from liftmart.studies.kind import Built
from liftmart.studies.observational import effect_rows, uplift_rows
from liftmart.studies.observational.audience import audience_rows
from liftmart.studies.observational.effects import Assessor
from liftmart.studies.observational.inputs import Inputs, read_inputs
from liftmart.studies.observational.ranking import Ranking, basis_of
from liftmart.studies.observational.score_rows import driver_rows, score_rows
from liftmart.warehouse import Rows


def study_rows(built: Built, name: str) -> dict[str, Rows]:
    config = built.config
    study, alpha = config.observational[name], config.alpha
    inputs = read_inputs(built, name)
    units = inputs.units
    signs = {outcome: _sign(config, name, outcome) for outcome in study.outcomes}
    placebos = {placebo: units.fit(units.outcomes[placebo]) for placebo in study.placebos}
    assessor = Assessor(units, placebos, inputs.checks, alpha)
    found = {outcome: assessor.effects(outcome) for outcome in study.outcomes}
    effects = {
        (outcome, estimand): e for outcome in found for estimand, e in found[outcome].items()
    }
    marts: dict[str, Rows] = {
        "observational_results": list(effect_rows.result_rows(effects, signs, alpha)),
        "observational_checks": list(effect_rows.check_rows(effects)),
        "observational_balance": list(effect_rows.balance_rows(effects, units)),
        "observational_overlap": list(effect_rows.overlap_rows(effects)),
        "observational_sensitivity": list(effect_rows.sensitivity_rows(effects, alpha)),
    }
    if not study.uplift:
        return marts

    frames = defaultdict(list)
    for outcome, own in found.items():
        ranking = Ranking.learn(units, own, study.uplift, signs[outcome], alpha)
        unranked = "uplift_results", [uplift_rows.unranked_row(basis_of(own))]
        for mart, rows in _uplift_marts(ranking, inputs) if ranking else [unranked]:
            if len(rows):
                frames[mart].append(pl.DataFrame(rows).with_columns(outcome=pl.lit(outcome)))
    return marts | {
        mart: pl.concat(parts, how="vertical_relaxed") for mart, parts in frames.items()
    }


def _uplift_marts(ranking: Ranking, inputs: Inputs) -> Iterator[tuple[str, Rows]]:
    yield "uplift_results", [uplift_rows.verdict_row(ranking)]
    yield "uplift_scores", score_rows(ranking, ranking.own, inputs.ids)
    if new := inputs.population:
        yield (
            "uplift_population_scores",
            score_rows(ranking, ranking.score(new.x, new.is_familiar), new.ids),
        )
    yield "uplift_targeting", list(uplift_rows.policy_rows(ranking))
    yield "uplift_curve", list(uplift_rows.curve_rows(ranking))
    yield "uplift_calibration", list(uplift_rows.calibration_rows(ranking))
    yield "uplift_groups", list(uplift_rows.group_rows(ranking))
    yield "uplift_audience", audience_rows(ranking)
    yield from zip(
        ["uplift_importance", "uplift_shap"], driver_rows(ranking, inputs.ids), strict=True
    )


def _sign(config: Config, name: str, outcome: str) -> int:
    """−1 where lower is better. An experiment's metric says so itself, unless the study does."""
    study = config.observational[name]
    metrics = config.metrics if study.data.experiment else {}
    own = [metric.better for key, metric in metrics.items() if key.lower() == outcome.lower()]
    return -1 if (study.better or next(iter(own), None)) == "lower" else 1
