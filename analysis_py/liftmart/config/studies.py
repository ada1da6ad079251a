"""What a study other than an experiment asks of the sources."""

from abc import abstractmethod
from datetime import datetime
from typing import Any, Self

from pydantic import model_validator

from liftmart.config.sources import Source
from liftmart.config.values import Name, Section


class Side(Source):
    """A source, or the profiles of an experiment."""

    places = ("path", "relation", "ref", "experiment")

    experiment: Name | None = None
    variant: Name | None = None

    @model_validator(mode="after")
    def _has_its_experiment(self) -> Self:
        if self.variant and not self.experiment:
            raise ValueError("variant needs experiment")
        if self.expectations and self.experiment:
            raise ValueError("expectations go on the sources of that experiment")
        return self


class StudyConfig(Section):
    @property
    @abstractmethod
    def sides(self) -> dict[str, Source]:
        """Its sources, by their key in its settings."""

    @abstractmethod
    def columns_of(self, side: str) -> list[str]:
        """The columns that it needs of that source."""

    @property
    def log_readers(self) -> list[dict[str, Any]]:
        """What it takes from the events: each has a `log`, and may have a `where` and a `value`."""
        return []

    @property
    def log_stretch(self) -> tuple[datetime | None, datetime | None]:
        """The times between which the guard looks for gaps in those logs. None is the log's end."""
        return None, None

    @property
    def experiments(self) -> list[str]:
        return [s.experiment for s in self.sides.values() if isinstance(s, Side) and s.experiment]

    @property
    def logs(self) -> set[str]:
        return {reader["log"] for reader in self.log_readers}
