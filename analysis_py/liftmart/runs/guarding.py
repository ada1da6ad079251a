"""The steps of a run that guard its sources, and the results that they leave to be kept."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from liftmart.checks import Check
from liftmart.config import Config
from liftmart.guard.fit import check_fit
from liftmart.guard.own_expectations import validate_own
from liftmart.guard.runner import guard, stop_for_failures
from liftmart.guard.validation import Validation
from liftmart.ingest.scans import Scan
from liftmart.warehouse import Row, Warehouse


@dataclass
class Guarding:
    """It lasts for all of a run's attempts. Each method returns its checks, or stops for those that fail."""

    warehouse: Warehouse
    suites: dict[str, list[Row]] = field(default_factory=dict)  # rows of validation_results
    _own_checks: dict[str, list[Check]] = field(default_factory=dict)  # by source

    def apply_own(
        self,
        config: Config,
        labels: Collection[str],
        count: Callable[[list[str]], object],
        scans: Mapping[str, Scan],
    ) -> list[Check]:
        """The user's expectations. `count` builds the counts for some sources, which each take a pass."""
        labels = [label for label in labels if config.sources[label].expectations]
        if new := [label for label in labels if label not in self._own_checks]:
            count(new)
            checks = self._kept(validate_own(config, self.warehouse, scans))
            self._own_checks |= {label: [c for c in checks if c.subject == label] for label in new}
        checks = [check for label in labels for check in self._own_checks[label]]
        stop_for_failures(config, checks)
        return checks

    def apply_rules(
        self, config: Config, as_of: datetime, build_variant_volume: Callable[[], object]
    ) -> list[Check]:
        checks = self._kept(guard(config, self.warehouse, as_of, build_variant_volume))
        stop_for_failures(config, checks)
        if config.experiments:
            check_fit(config, self.warehouse)
        return checks

    def forget(self, labels: Collection[str]) -> None:
        """What was found of sources that are to be read anew."""
        for label in labels:
            self._own_checks.pop(label, None)
            for suite in label, f"{label}.expectations":
                self.suites.pop(suite, None)

    def _kept(self, validation: Validation) -> list[Check]:
        """A later attempt has fewer experiments, so its results count only where they show a first failure."""
        for suite, results in validation.suites().items():
            if suite not in self.suites or _stops(results) > _stops(self.suites[suite]):
                self.suites[suite] = results
        return validation.checks


def _stops(results: list[Row]) -> bool:
    return any(row["severity"] == "critical" and not row["success"] for row in results)
