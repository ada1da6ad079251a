"""Records each experiment's plan, and whether its results had been published by then."""

from datetime import UTC, datetime
from pathlib import Path

from liftmart.config import read_config
from liftmart.dbt.project import DbtProject, find_project
from liftmart.errors import InputError
from liftmart.runs.locks import Lock, Locks, differences, plan_of
from liftmart.runs.workspace import reading


def lock(
    config: str | Path = "liftmart.yml",
    *,
    experiment: str | None = None,
    amend: str | None = None,
    target: str | None = None,
) -> dict[str, Lock]:
    """Locks one experiment or all, and returns the new locks. A change needs a reason: `amend`."""
    path = Path(config)
    settings, locks = read_config(path), Locks.beside(path)
    published = _with_results(find_project(settings, path, target))
    added = {}
    for name in [settings.pick_experiment(experiment)] if experiment else settings.experiments:
        plan, history = plan_of(settings, name), locks.locks.setdefault(name, [])
        changes = differences(history[-1].settings, plan) if history else []
        if changes and not amend:
            raise InputError(
                f"{name} is already locked, and has changed: {'; '.join(changes)}. "
                'Change it back, or record why with --amend "REASON".'
            )
        if changes or not history:
            added[name] = Lock(
                locked_at=datetime.now(UTC).replace(microsecond=0),
                after_results=name in published or any(old.after_results for old in history),
                amendment=amend if changes else None,
                settings=plan,
            )
            history.append(added[name])
    locks.save()
    return added


def _with_results(project: DbtProject) -> set[str]:
    with reading(project) as warehouse:
        results = warehouse.read_published("experiment_results", "effect is not null")
    return set(results["experiment_id"]) if results.height else set()
