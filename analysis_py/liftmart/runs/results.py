"""Gathers every active study's rows, estimated or reused, and stamps them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

import polars as pl

from liftmart.checks import Check
from liftmart.config import Key, place_of
from liftmart.errors import LiftmartError, blaming, combined
from liftmart.guard.suites import OF_SOURCES
from liftmart.ingest.resolve import CHECK_NAMES
from liftmart.runs.journal import Entry
from liftmart.runs.locks import Locks
from liftmart.runs.partitions import CHECK_NAME as PARTITIONS_READ
from liftmart.runs.plan import RunPlan
from liftmart.studies import KINDS
from liftmart.studies.kind import Built
from liftmart.warehouse import Row, Rows, Table, Warehouse

Frames = dict[str, pl.DataFrame]
_OF_SOURCES = OF_SOURCES | {*CHECK_NAMES, PARTITIONS_READ}


def upgraded(table: Table, stored: pl.DataFrame) -> pl.DataFrame:
    """Published rows under the declared columns, some of which an earlier release did not have."""
    return table.frame(pl.concat([table.frame([]), stored], how="diagonal_relaxed"))


@dataclass(frozen=True)
class Results:
    warehouse: Warehouse
    locks: Locks
    entry: Entry
    # Studies can be slow, so a later attempt does not repeat them.
    _estimated: dict[Key, Frames] = field(default_factory=dict)

    def estimate(self, plan: RunPlan, built: Built, checks: Sequence[Check]) -> None:
        """Every study is tried, so that one more attempt is enough however many fail."""
        built = replace(
            built,
            checks={name: self._checks_of(plan, name, built, checks) for name in built.experiments},
            meant_to_overlap=plan.config.holdouts.meant_to_overlap,
        )
        errors: list[LiftmartError] = []
        for key in plan.config.study_keys:
            if key in plan.active - plan.reused and key not in self._estimated:
                try:
                    with blaming(place_of(key)):
                        rows = KINDS[key[0]].analyse(built, key[1])
                    self._estimated[key] = self._frames(plan, key, rows)
                except LiftmartError as error:
                    errors.append(error)
        if failure := combined(errors):
            raise failure

    def frames(self, plan: RunPlan, source_checks: Sequence[Check] | None) -> Frames:
        """The run's own rows of every mart that Python writes. Without `source_checks`, the last run's stand."""
        parts = {
            mart: [self.warehouse.published[mart].frame([])]
            for kind in KINDS.values()
            for mart in kind.marts
        }
        for key in (key for key in plan.config.study_keys if key in plan.active - plan.reused):
            for mart, rows in self._estimated[key].items():
                parts[mart].append(rows)
        for name, kind in KINDS.items():
            hashes = {
                key[1]: plan.config.definition_hash(key) for key in plan.reused if key[0] == name
            }
            for mart in kind.marts if hashes else ():
                rows = self.warehouse.read_published(
                    mart, self.warehouse.among(kind.section.ID_COLUMN, hashes)
                )
                own_hash = pl.col(kind.section.ID_COLUMN).replace_strict(
                    hashes, return_dtype=pl.String
                )
                stamp = {column: pl.lit(value) for column, value in self._stamp.items()}
                rows = rows.with_columns(definition_hash=own_hash, **stamp)
                parts[mart].append(upgraded(self.warehouse.published[mart], rows))
        frames = {mart: pl.concat(rows) for mart, rows in parts.items()}
        if source_checks is not None:
            frames["experiment_checks"] = self._with_source_checks(
                plan, frames["experiment_checks"], source_checks
            )
        return frames

    def validations(self, plan: RunPlan, suites: Mapping[str, list[Row]]) -> pl.DataFrame:
        """The run's own rows of validation_results, after those of the sources that it did not validate."""
        table = self.warehouse.published["validation_results"]
        own = [row | self._stamp for _, rows in sorted(suites.items()) for row in rows]
        rows = table.frame(own, {"row_order": pl.int_range(1, pl.len() + 1)})
        earlier = self.warehouse.read_published("validation_results")
        if earlier.is_empty():
            return rows
        sources = plan.config.sources
        stated = [
            *sources,
            *(f"{label}.expectations" for label, s in sources.items() if s.expectations),
        ]
        stays = pl.col("suite").is_in([suite for suite in stated if suite not in suites])
        return pl.concat([table.frame(earlier.filter(stays)), rows])

    def statuses(self, plan: RunPlan, earlier: list[Row], is_built: bool) -> list[Row]:
        """A row of analysis_status for everything that has been tried, and whose rows stay."""
        config, rows = plan.config, list[Row]()
        added = dict.fromkeys(["note", "design", "logs"])  # an earlier release's rows lack these
        last: dict[Key, Row] = {(row["kind"], row["name"]): added | row for row in earlier}
        kept = self._kept_values(plan, is_built)
        untried: Row = dict.fromkeys(["run_id", "as_of", "control", "alpha"]) | added
        for key in [*config.study_keys, *sorted(plan.absent)]:
            (kind, name), row = key, last.get(key)
            if key in plan.active:
                is_experiment = kind == "experiment"
                row = self._stamp | {
                    "control": config.experiments[name].control if is_experiment else None
                }
                row |= {"status": "current", "cause": None, "note": None, "alpha": config.alpha}
                row |= kept.get(name, {}) if is_experiment else {}
            elif cause := plan.stopped.get(key):
                row = row or untried
                row = row | {"status": "stale" if row["run_id"] else "failed", "cause": cause}
            elif final := plan.final.get(key):
                row = row or untried
                row = row | {"status": "kept" if row["run_id"] else "failed"} | asdict(final)
            if row and key not in plan.absent:
                logs = config.studies[key].logs if key in config.studies else config.logs_of(name)
                design = KINDS[kind].section.design(config, name)
                row = row | {"design": design, "logs": ", ".join(sorted(logs)) or None}
            if row:
                rows.append(row | {"kind": kind, "name": name, "row_order": len(rows) + 1})
        return rows

    @property
    def _stamp(self) -> Row:
        return {"run_id": self.entry.run_id, "as_of": self.entry.as_of, "is_stale": False}

    def _frames(self, plan: RunPlan, key: Key, marts: Mapping[str, Rows]) -> Frames:
        stamp = self._stamp | {
            KINDS[key[0]].section.ID_COLUMN: key[1],
            "definition_hash": plan.config.definition_hash(key),
        }
        constants = {column: pl.lit(value) for column, value in stamp.items()}
        constants["row_order"] = pl.int_range(1, pl.len() + 1)
        return {
            mart: self.warehouse.published[mart].frame(rows, constants)
            for mart, rows in marts.items()
            if len(rows)
        }

    def _checks_of(
        self, plan: RunPlan, name: str, built: Built, checks: Sequence[Check]
    ) -> list[Check]:
        """Those that saw its own rows, and so stand for as long as those do."""
        has_rows = built.rows_of(name, "metric_coverage").height
        own = [
            c
            for c in checks
            if c.check_name not in _OF_SOURCES and c.experiment_id in (None, name) and has_rows
        ]
        return [*self.locks.checks(plan.config, name), *own]

    def _with_source_checks(
        self, plan: RunPlan, rows: pl.DataFrame, checks: Sequence[Check]
    ) -> pl.DataFrame:
        """They come last, and no verdict rests on them, so a reused experiment simply takes the new ones."""
        rows = rows.filter(~pl.col("check_name").is_in(_OF_SOURCES))
        counts = dict(rows.group_by("experiment_id").agg(pl.max("row_order")).rows())
        shared, added = [check for check in checks if check.check_name in _OF_SOURCES], []
        for name in plan.names("experiment"):
            logs = [f"logs.{log}" for log in plan.narrowed.logs_of(name)]
            read = {"ledger", "profiles", *logs, *(["identities"] if logs else [])}
            stamp = self._stamp | {
                "experiment_id": name,
                "definition_hash": plan.config.definition_hash(("experiment", name)),
            }
            own = (
                check
                for check in shared
                if check.subject in read and check.experiment_id in (None, name)
            )
            added += [
                vars(c) | stamp | {"row_order": n}
                for n, c in enumerate(own, counts.get(name, 0) + 1)
            ]
        return pl.concat([rows, self.warehouse.published["experiment_checks"].frame(added)])

    def _kept_values(self, plan: RunPlan, is_built: bool) -> dict[str, Row]:
        """The status of each experiment that rests on values which its log no longer has."""
        reused = self.warehouse.among(
            "experiment_id", [name for kind, name in plan.reused if kind == "experiment"]
        )
        parts = (
            [self.warehouse.read_published("metric_coverage", f"{reused} and n_kept > 0")]
            if plan.reused
            else []
        )
        if is_built and plan.names("experiment"):
            parts.append(self.warehouse.read("metric_coverage", "n_kept > 0"))
        found = {}
        for coverage in (rows for rows in parts if rows.height):
            totals = (
                coverage.group_by("experiment_id", "metric")
                .agg(pl.sum("n_kept"))
                .sort("n_kept", "metric")
            )
            for name, metric, n_kept in totals.rows():
                if metric in plan.config.experiments[name].metrics:
                    cause = f"logs.{plan.config.log_metrics_in([metric])[0].log}"
                    note = (
                        f"{cause} no longer reaches back to the windows of {n_kept:,} profiles, so their values "
                        f"stand as they were published. To drop them, call `liftmart run --reopen {name}`."
                    )
                    found[name] = {"status": "kept", "cause": cause, "note": note}
        return found
