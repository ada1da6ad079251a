"""What is known of the ledger, as init works it out."""

from dataclasses import dataclass, field

from liftmart.starter.columns import Column
from liftmart.starter.exposures import Exposures
from liftmart.starter.options import Options
from liftmart.starter.roles import Table
from liftmart.starter.variants import likeliest_control
from liftmart.warehouse import literal

UNNAMED = "experiment"

Arms = dict[str, int]  # each variant's number of profiles


@dataclass
class Ledger:
    exposures: Exposures
    options: Options
    guesses: list[str] = field(default_factory=list)
    ids: list[Column] = field(default_factory=list)
    experiment: Column | None = None
    conditions: dict[str, str] = field(default_factory=dict)  # the config's SQL, to ours
    log_conditions: dict[str, str] = field(default_factory=dict)  # the same, for its file as a log
    arms: dict[str, Arms] = field(default_factory=dict)
    set_aside: list[str] = field(default_factory=list)  # experiments that need another config
    cluster: Column | None = None
    is_log: bool = False

    @property
    def table(self) -> Table:
        return self.exposures.table

    @property
    def rows_sql(self) -> str:
        return " and ".join([self.exposures.sql, *self.conditions.values()])

    @property
    def experiment_sql(self) -> str:
        if self.experiment:
            return self.experiment.sql
        return literal(next(iter(self.arms), UNNAMED))

    @property
    def keys(self) -> list[Column]:
        others = self.exposures.variant, self.experiment, self.cluster
        return [*self.table.keys, *filter(None, others)]

    def control(self, experiment: str) -> str:
        variants, stated = list(self.arms[experiment]), self.options.control
        alike = [variant for variant in variants if variant.lower() == (stated or "").lower()]
        return next(iter(alike), None) or likeliest_control(variants) or variants[0]
