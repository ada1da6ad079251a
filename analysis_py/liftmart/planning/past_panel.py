"""An impact study's regions before its launch, read as a run reads them, and never published."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from liftmart.config import Config
from liftmart.config.impacts import Impact
from liftmart.config.periods import is_date
from liftmart.config.project import STUDY_KINDS
from liftmart.dbt.project import find_project
from liftmart.runs.build import Builder, Progress, moment
from liftmart.runs.workspace import working
from liftmart.stats.impact.model import varies
from liftmart.stats.moments import Array
from liftmart.studies.impact.inputs import Tabulated, tabulate
from liftmart.studies.impact.regions import balance, summaries, while_open
from liftmart.studies.impact.values import read_values

RECENT = 0.1  # of the periods. A region with holes in these may have closed


@dataclass(frozen=True)
class PastPanel:
    values: Array  # a row for each period and a column for each region, with none missing
    regions: list[str]
    periods: list[str]
    unit: str  # hour, day or period
    left_out: dict[str, str]  # why, by region


def read_past(
    path: Path,
    config: Config,
    name: str,
    study: Impact,
    as_of: str | datetime | None,
    target: str | None,
    progress: Progress,
) -> PastPanel:
    study = study.model_copy(update={"ends": study.starts})
    others: dict[str, object] = {key: {} for key in (*STUDY_KINDS, "experiments", "metrics")}
    narrowed = config.model_copy(update=others | {"impacts": {name: study}})
    place, when = f"impacts.{name}", moment(as_of, config)
    with working(find_project(config, path, target)) as workspace:
        builder = Builder(narrowed, path.parent, workspace, progress, rehearsal={"study": name})
        with builder.tidying_up():
            values = read_values(place, name, study, builder.build(narrowed, when).warehouse)
    return _complete(study, tabulate(place, study, values, config.zone))


def _complete(study: Impact, laid: Tabulated) -> PastPanel:
    """Leaves out the regions and periods that the study itself would."""
    names = sorted(laid.totals)
    amounts = np.column_stack([laid.totals[name].amounts for name in names])
    amounts = while_open(amounts[: min(laid.start, laid.seen)])
    sums = summaries(amounts, names) if study.finds_controls else []
    reasons = dict.fromkeys(sums, "it looks like a total or an average of regions")
    for i, own in enumerate(amounts.T):
        known = own[~np.isnan(own)]
        if len(known) > 1 and not varies(known):
            reasons.setdefault(i, "it is constant")
    fit = np.array([i for i in range(len(names)) if i not in reasons], int)
    rows = np.flatnonzero(~np.isnan(amounts[:, fit]).all(axis=1))
    is_recent = np.arange(len(rows)) >= (1 - RECENT) * len(rows)
    has_period, has_region = balance(np.isnan(amounts[np.ix_(rows, fit)]), is_recent)
    reasons |= dict.fromkeys(fit[~has_region], "it opens late, closes early or lacks periods")
    rows, used = rows[has_period], fit[has_region]
    is_daily = is_date(study.starts) and bool((laid.grid.days == 1).all())
    return PastPanel(
        amounts[np.ix_(rows, used)],
        [names[i] for i in used],
        [laid.periods[at] for at in rows],
        "hour" if study.is_hourly else "day" if is_daily else "period",
        {names[i]: reason for i, reason in sorted(reasons.items())},
    )
