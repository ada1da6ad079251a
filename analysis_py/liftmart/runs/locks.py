"""The lock file: each experiment's plan as it was stated beforehand."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError

from liftmart.checks import Check
from liftmart.config import Config
from liftmart.config.experiments import DEFAULT_PROFILES
from liftmart.errors import InputError
from liftmart.warehouse.files import swap_in


class Lock(BaseModel):
    locked_at: datetime
    after_results: bool
    amendment: str | None
    settings: dict[str, Any]


class _File(BaseModel):
    format: Literal[1] = 1
    experiments: dict[str, list[Lock]] = {}


def plan_of(config: Config, name: str) -> dict[str, Any]:
    """The population, metrics, windows and tests, by dotted key. Sources and outages may change."""
    definition = config.definition(name)
    plan = {key: definition[key] for key in ("alpha", "timezone") if key in definition}
    for metric, settings in definition["metrics"].items():
        plan |= {f"metrics.{metric}.{key}": value for key, value in settings.items()}
    experiment = definition["experiments"][name]
    # Stating the default size turns the tuning off, so it is a choice too.
    plan["planned_profiles"] = config.experiments[name].stated_profiles
    # Segments and days are exploratory, and a stop or a next phase is an event, not a choice of analysis.
    return plan | {
        k: v
        for k, v in experiment.items()
        if k not in ("segments", "by_day", "also_measure", "stopped", "phases")
    }


@dataclass(frozen=True)
class Locks:
    path: Path
    locks: dict[str, list[Lock]]  # the first lock, then each amendment

    @classmethod
    def beside(cls, config: Path) -> Self:
        path = config.with_suffix(".lock")
        try:
            stored = _File.model_validate_json(path.read_bytes()) if path.exists() else _File()
        except (OSError, ValidationError) as error:
            raise InputError(
                f"{path} is not a lock file that this version can read. Restore it from version "
                f"control, or upgrade liftmart.\n{error}"
            ) from None
        return cls(path, stored.experiments)

    def save(self) -> None:
        partial = self.path.with_suffix(".lock.partial")
        try:
            partial.write_text(
                _File(experiments=self.locks).model_dump_json(indent=2) + "\n", "utf-8"
            )
            swap_in(partial, self.path)
        except OSError as error:
            raise InputError(f"{self.path} can't be written: {error.strerror}.") from None

    def checks(self, config: Config, name: str) -> Iterator[Check]:
        """Holds the config to the last plan that was locked before any result was published."""
        if not (locks := self.locks.get(name)):
            return
        blind = [lock for lock in locks if not lock.after_results]
        held = blind[-1] if blind else locks[0]
        changes = differences(held.settings, plan_of(config, name))
        when = f"{held.locked_at:%Y-%m-%d}"
        if changes:
            later = locks[locks.index(held) + 1 :]
            reasons = "".join(f" Amended after results: {lock.amendment}" for lock in later)
            message = f"The plan has changed since it was locked on {when}: {'; '.join(changes)}.{reasons}"
            yield Check("plan", "lock", "warn", message, len(changes))
        elif not blind:
            yield Check(
                "plan",
                "lock",
                "warn",
                f"The plan was locked on {when}, after results were published.",
                0,
            )
        else:
            yield Check("plan", "lock", "pass", f"The plan is as it was locked on {when}.", 0)


def differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    def shown(settings: dict[str, Any], key: str) -> str:
        return (
            json.dumps(settings[key], ensure_ascii=False)
            if settings.get(key) is not None
            else "unset"
        )

    # A lock that lacks this key could not tell a stated default from none.
    if "planned_profiles" not in old and new.get("planned_profiles") == DEFAULT_PROFILES:
        old = old | {"planned_profiles": DEFAULT_PROFILES}
    changed = sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key))
    return [f"{key} was {shown(old, key)} and is {shown(new, key)}" for key in changed]
