"""A holdout's measured lift, beside what the launches that it covers add up to."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date

from liftmart.config import Metric
from liftmart.config.formulas import parse_formula
from liftmart.config.metrics import DAY
from liftmart.report.wording import listed
from liftmart.stats.lifts import Amount, compounded, differ, total
from liftmart.studies.programme.inputs import Programme, amount, grows_evenly
from liftmart.studies.programme.launches import Fate
from liftmart.studies.programme.shrinking import shrunk_lift
from liftmart.warehouse import Row

_RAW = "lift", "decision_lift_low", "decision_lift_high"
_BEARS_ON_NO_VALUE = {"lookback", "theta", "pre_column", "better", "margin"}
_STATUSES = {"not_shipped": "not_launched", "running": "not_finished"}


@dataclass(frozen=True)
class Part:
    """One covered experiment, on one of the holdout's metrics."""

    fate: Fate
    status: str
    metric: str | None = None
    raw: Amount | None = None
    shrunk: Amount | None = None
    share_live: float = 1
    is_narrower: bool = False  # whether it reached only some of the holdout's profiles


@dataclass(frozen=True)
class Covered:
    result: Row  # the holdout's own
    parts: list[Part]

    def launch_rows(self) -> Iterator[Row]:
        for part in self.parts:
            yield self._key | {
                **{"launch": part.fate.experiment_id, "launch_variant": part.fate.variant},
                **{"launch_metric": part.metric, "status": part.status},
                **{"outcome_from": part.fate.outcome_from, "launched_on": part.fate.launched_on},
                "share_live": part.share_live if part.raw else None,
                "lift": part.raw and part.raw.value,
                "shrunk_lift": part.shrunk and part.shrunk.value,
            }

    def result_rows(self) -> Iterator[Row]:
        measured, counted = amount(self.result, *_RAW), [p for p in self.parts if p.raw]
        is_whole = all(part.raw or part.status in _STATUSES.values() for part in self.parts)
        for basis in "raw", "shrunk":
            lifts = [(lift, part.share_live) for part in counted if (lift := getattr(part, basis))]
            summed = expected = None
            if lifts and len(lifts) == len(counted):
                summed = total([lift for lift, _ in lifts])
                expected = compounded([lift.times(share) for lift, share in lifts])
            yield {
                **self._key,
                **{"basis": basis, "role": self.result["role"]},
                **{"n_covered": len(self.parts), "n_counted": len(counted)},
                **{"effect": self.result["effect"] if measured else None},
                **{"ci_low": self.result["decision_ci_low"] if measured else None},
                **{"ci_high": self.result["decision_ci_high"] if measured else None},
                **_columns("holdout_lift", measured),
                **_columns("summed_lift", summed),
                **_columns("expected_lift", expected),
                "disagrees": differ(measured, expected)
                if measured and expected and is_whole
                else None,
                "note": " ".join(self._notes(basis, measured)) or None,
                "is_stale": self.result["is_stale"] or any(p.fate.is_stale for p in self.parts),
            }

    @property
    def _key(self) -> Row:
        return {key: self.result[key] for key in ("experiment_id", "metric", "variant")}

    def _notes(self, basis: str, measured: Amount | None) -> Iterator[str]:
        metric, parts = self.result["metric"], self.parts
        if not measured:
            yield f"The holdout has no lift on {metric} that can be relied on."
        if not any(part.fate.variant for part in parts):
            yield "None of the experiments that it covers has been launched."
        notes = {
            "The total lacks {}, with no result on {metric} or its like. List it under secondary there.": [
                part for part in parts if part.status == "no_metric"
            ],
            "The total lacks {}, with no result that can be relied on.": [
                part for part in parts if part.status == "no_result"
            ],
            "A trigger or a where narrowed {}, so the total may be too large for the holdout's profiles.": [
                part for part in parts if part.is_narrower
            ],
            "Too few experiments have finished to shrink {}.": [
                part for part in parts if basis == "shrunk" and part.raw and not part.shrunk
            ],
        }
        for note, own in notes.items():
            if own:
                yield note.format(listed(part.fate.experiment_id for part in own), metric=metric)


def compared(programme: Programme, fates: Mapping[str, Fate]) -> Iterator[Covered]:
    config = programme.config
    for name, names in config.holdouts.covered.items():
        covered = [fates[own] for own in names if fates[own].outcome != "holdout"]
        for row in programme.results_of[name] if covered else ():
            if row["metric"] in config.metrics:
                windows = _windows(programme, name, row["metric"])
                yield Covered(row, [_part(programme, row, fate, windows) for fate in covered])


def _part(
    programme: Programme, holdout: Row, fate: Fate, windows: list[tuple[float, float, int]]
) -> Part:
    name, config = fate.experiment_id, programme.config
    rows = [row for row in programme.results_of[name] if row["variant"] == fate.variant]
    if not rows:
        return Part(fate, _STATUSES.get(fate.outcome, "no_result"))
    wanted = _quantity(config.as_measured_in(holdout["experiment_id"]).metrics, holdout["metric"])
    metrics = config.as_measured_in(name).metrics
    alike = [
        row
        for row in rows
        if row["metric"] in metrics and _quantity(metrics, row["metric"]) == wanted
    ]
    if not alike:
        return Part(fate, "no_metric")
    row = min(alike, key=lambda row: row["metric"] != holdout["metric"])
    if not (raw := amount(row, *_RAW)):
        return Part(fate, "no_result", row["metric"])
    own, wider = config.experiments[name], config.experiments[holdout["experiment_id"]]
    is_narrower = own.trigger not in (None, wider.trigger) or own.where not in (None, wider.where)
    share = _share_live(windows, fate.launched_on)
    return Part(fate, "counted", row["metric"], raw, shrunk_lift(row), share, is_narrower)


def _quantity(metrics: Mapping[str, Metric], name: str) -> object:
    """What it measures, whatever its name, and whatever its window where that changes no lift."""
    metric = metrics[name]
    ignored = {"formula", "numerator", "denominator"}
    ignored |= {"window", "delay"} if grows_evenly(metric) else set()
    formula = parse_formula(metric.formula) if metric.formula else None
    weights = formula and [*formula.weights.values(), formula.constant]
    parts = [_quantity(metrics, part) for part in metric.parts]
    return metric.model_dump(exclude=_BEARS_ON_NO_VALUE | ignored), weights, parts


def _windows(programme: Programme, name: str, metric: str) -> list[tuple[float, float, int]]:
    """For each day's profiles: when the holdout began and ceased to measure them, and their number."""
    experiment, window = programme.config.experiments[name], programme.window(name, metric)
    cut = experiment.stopped or (None if window else experiment.ends)
    last = programme.day(min(filter(None, [cut, programme.as_of]))).toordinal()
    found = []
    for day, n in programme.arrivals[name].items():
        noon = day.toordinal() + 0.5
        opens, closes = (noon + own / DAY for own in window) if window else (noon, last)
        if opens < closes <= last + 0.5:
            found.append((opens, closes, n))
    return found


def _share_live(windows: list[tuple[float, float, int]], launched_on: date | None) -> float:
    """Of all the time that the holdout measured. Without dates it is taken to be all."""
    if not (windows and launched_on):
        return 1
    day = launched_on.toordinal()
    live = sum(n * max(closes - max(opens, day), 0) for opens, closes, n in windows)
    return live / sum(n * (closes - opens) for opens, closes, n in windows)


def _columns(name: str, lift: Amount | None) -> Row:
    values = lift[:3] if lift else [None] * 3
    return dict(zip([name, f"{name}_low", f"{name}_high"], values, strict=True))
