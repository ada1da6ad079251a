"""What a run knows of a kind of study, and what it gives each study."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import polars as pl

from liftmart.checks import Check
from liftmart.config import Config
from liftmart.report.sections import Section
from liftmart.warehouse import Row, Rows, Warehouse

EXPERIMENTS_AT_ONCE = 20
OF_EACH_EXPERIMENT = (
    "experiment_moments",
    *(
        f"int_liftmart__{name}"
        for name in (
            *("analyses", "level_moments", "distributions", "period_moments"),
            *("conflicts", "crossovers", "unknown_attributes", "link_counts"),
        )
    ),
)


@dataclass(frozen=True)
class Built:
    """The models of a run, once they are built."""

    config: Config
    warehouse: Warehouse
    as_of: datetime
    has_times: bool = False  # whether the ledger has assigned_at
    experiments: Sequence[str] = ()  # those that have rows in the models
    has_days: bool = False  # whether the models of days were built
    # For each of those, what the run has checked of its plan, its sources and its SQL.
    checks: Mapping[str, Sequence[Check]] = field(default_factory=dict)
    # For each of those, its holdouts and the experiments that it is a holdout for.
    meant_to_overlap: Mapping[str, Sequence[str]] = field(default_factory=dict)
    _fetched: dict[str, dict[str, pl.DataFrame]] = field(default_factory=dict)

    @cached_property
    def spans(self) -> dict[str, Row]:
        """Each log's row of int_liftmart__log_spans."""
        return {
            row["log_name"]: row
            for row in self.warehouse.read("int_liftmart__log_spans").to_dicts()
        }

    def rows_of(self, experiment: str, model: str) -> pl.DataFrame:
        """The next few experiments' rows are fetched too, since each query is a scan."""
        if experiment not in self._fetched.get(model, {}):
            first = self.experiments.index(experiment)
            names = self.experiments[first : first + EXPERIMENTS_AT_ONCE]
            where = self.warehouse.among("experiment_id", names)
            self.warehouse.prefetch(OF_EACH_EXPERIMENT, where)
            rows = self.warehouse.read(model, where)
            self._fetched[model] = {name: rows.filter(experiment_id=name) for name in names}
        return self._fetched[model][experiment]


@dataclass(frozen=True)
class StudyKind:
    marts: tuple[str, ...]  # that Python writes. The first holds the results
    history: str
    analyse: Callable[[Built, str], Mapping[str, Rows]]  # one study's rows, by mart
    section: Section  # how the report shows it
    headline: pl.Expr = field(
        default_factory=lambda: pl.lit(True)
    )  # the results that history keeps
    is_optional: bool = False  # whether its marts appear only with the first such study
