"""The demo: a made-up streaming service whose true effects are known."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import polars as pl

from liftmart.config.dbt_folder import has_users_project
from liftmart.errors import InputError
from liftmart.example import history, streams
from liftmart.example.campaign import campaign
from liftmart.example.checkout import AS_OF, TRUTH, checkout
from liftmart.example.launch import launch
from liftmart.example.parts import Part
from liftmart.example.service import simulate
from liftmart.example.survey import survey
from liftmart.runs.pipeline import Run, run

_MARKER = ".liftmart-demo"


@dataclass(frozen=True)
class Demo:
    config: Path
    run: Run
    truth: pl.DataFrame  # each true effect, beside its estimate and the interval of its verdict
    true_satisfaction: float  # of every profile, whether or not it answered the survey
    planted: list[str]  # what the other studies should find


def demo(
    folder: str | Path = "liftmart-demo", *, progress: Callable[[str], None] = lambda step: None
) -> Demo:
    """Writes the demo's files and runs them. It overwrites no file, so edits to them last."""
    progress("Making up a streaming service")
    config, true_effects, satisfaction, planted = write_demo(Path(folder))
    done = run(config, as_of=AS_OF, progress=progress)
    keys = ["experiment_id", "variant", "metric"]
    truth = done.results.join(true_effects, on=keys, maintain_order="left").select(
        *keys,
        "is_rate",
        "true_effect",
        "effect",
        low="decision_ci_low",
        high="decision_ci_high",
    )
    return Demo(config, done, truth, satisfaction, planted)


def write_demo(folder: Path) -> tuple[Path, pl.DataFrame, float, list[str]]:
    """Returns the config, and the truth about the experiments, the survey and the other studies."""
    service = simulate(seed=2026)
    answers, satisfaction = survey(service.profiles, seed=2026)
    running, rentals = checkout(service.profiles["profile_id"], seed=2026)
    schedule, stalls = streams.streams(seed=2026)
    ledger = pl.concat([service.ledger, running, schedule, history.history()], how="diagonal")
    parts: list[Part] = [campaign(seed=2026), launch(seed=2026)]
    template = resources.files(__name__).joinpath("liftmart.yml").read_text("utf-8")
    template = "\n".join([template, *(part.settings for part in parts)])
    writers: dict[str, Callable[[Path], object]] = {
        "liftmart.yml": lambda path: path.write_text(template, "utf-8"),
        "ledger.csv": lambda path: ledger.write_csv(path, datetime_format="%F %T"),
        "profiles.csv": service.profiles.write_csv,
        "views.parquet": service.views.write_parquet,
        "rentals.parquet": rentals.write_parquet,
        "stalls.parquet": stalls.write_parquet,
        "survey.csv": answers.write_csv,
        "true_effects.csv": service.true_effects.write_csv,
        **{name: rows.write_csv for part in parts for name, rows in part.files.items()},
    }
    try:
        if has_users_project(folder):
            raise InputError(
                f"{folder} is a dbt project, which a run would use. Name another folder."
            )
        taken = [name for name in [*writers, "liftmart.duckdb"] if (folder / name).exists()]
        if taken and not (folder / _MARKER).exists():
            raise InputError(f"{folder / taken[0]} is not the demo's. Name another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _MARKER).touch()
        for name in (name for name in writers if name not in taken):
            writers[name](folder / f"{name}.partial")
            (folder / f"{name}.partial").replace(folder / name)
    except OSError as error:
        raise InputError(f"The demo can't be written to {folder}: {error.strerror}.") from None

    planted = [TRUTH, streams.TRUTH, history.TRUTH, *(part.truth for part in parts)]
    return folder / "liftmart.yml", service.true_effects, satisfaction, planted
