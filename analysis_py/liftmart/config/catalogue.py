"""How metrics rest on each other, and the columns that macros/metrics/columns.sql gives each."""

import graphlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from liftmart.config.metrics import DAY, Metric

MAX_PARTS = 100  # of a metric, once its formulas are written out


@dataclass(frozen=True)
class Catalogue:
    metrics: Mapping[str, Metric]

    def check(self) -> None:
        """Once every name is known to exist."""
        order = graphlib.TopologicalSorter({name: m.parts for name, m in self.metrics.items()})
        try:
            names = list(order.static_order())
        except graphlib.CycleError as error:
            name, *through = reversed(error.args[1])
            raise ValueError(
                f"metrics.{name} is made of itself, through {', '.join(through)}"
            ) from None
        sizes: dict[str, int] = {}
        for name in names:
            sizes[name] = 1 + sum(sizes[part] for part in self.metrics[name].parts)
            if sizes[name] > MAX_PARTS:
                raise ValueError(f"metrics.{name} has more than the limit of {MAX_PARTS} parts")
            self._check_parts(name, self.metrics[name])

    def with_parts(self, names: Iterable[str]) -> dict[str, Metric]:
        """These metrics, and all that they are made of."""
        found = {name: self.metrics[name] for name in names}
        parts = [part for metric in found.values() for part in metric.parts]
        return found | self.with_parts(parts) if parts else found

    def columns(self, name: str) -> list[str]:
        """All that it has in experiment_profiles."""
        metric = self.metrics[name]
        if metric.event_quantile:
            return [f"{name}_events"]
        steps = [f"{name}_steps"] if metric.steps else []
        return [*self._outcomes(name), *steps, *self.past_columns(name)]

    def past_columns(self, name: str) -> list[str]:
        """Its own pasts, the shortest first. A ratio of two other metrics has none."""
        return [f"pre_{own}{end}" for end in self._endings(name) for own in self._outcomes(name)]

    def cuped_columns(self, name: str) -> list[str]:
        """The pasts that match its outcome's window, which for a ratio are its parts'."""
        return [f"pre_{own}" for part in self._adjusted_as(name) for own in self._outcomes(part)]

    def covariates(self, name: str) -> list[str]:
        """Every past that adjusts it."""
        return [past for part in self._adjusted_as(name) for past in self.past_columns(part)]

    def has_days(self, name: str) -> bool:
        """False for the kinds of metric that macros/running.sql never follows by day."""
        return not any(
            m.quantile_share or m.steps or m.column or m.aggregate == "time_to_first"
            for m in self.with_parts([name]).values()
        )

    def _adjusted_as(self, name: str) -> list[str]:
        return self.metrics[name].parts if self.metrics[name].numerator else [name]

    def _outcomes(self, name: str) -> list[str]:
        is_ratio = self.metrics[name].is_ratio
        return [f"{name}_numerator", f"{name}_denominator"] if is_ratio else [name]

    def _endings(self, name: str) -> list[str]:
        """Of the names of its pasts. A formula has those that all its parts have."""
        metric = self.metrics[name]
        if metric.formula:
            first, *others = map(self._endings, metric.parts)
            return [ending for ending in first if all(ending in own for own in others)]
        if metric.event_quantile or not (metric.logs or metric.pre_column):
            return []
        days = [metric.lookback.days // 2, metric.lookback.days] if metric.lookback else []
        return ["", *(f"_{n}d" for n in days if n * DAY > metric.past)]

    def _check_parts(self, name: str, metric: Metric) -> None:
        for part in metric.parts:
            if self.metrics[part].is_ratio or self.metrics[part].quantile_share:
                raise ValueError(
                    f"metrics.{name}: {part} is a ratio, a mean or a quantile, so it has no sum"
                )
        # A ratio's cap takes the place of its parts' own, but not of those inside a formula.
        formulas = [name] if metric.formula else metric.parts
        inside = [part for own in formulas for part in self.metrics[own].parts]
        for part in self.with_parts(inside) if metric.cap else ():
            if self.metrics[part].cap:
                raise ValueError(
                    f"metrics.{name}: its part {part} has a cap too. Cap the whole or the part, not both"
                )
        if metric.theta is not None and not self.past_columns(name):
            raise ValueError(
                f"metrics.{name}: theta is the slope on its past, so each of its parts needs one"
            )
