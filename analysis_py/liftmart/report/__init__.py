"""The report and its plainer forms, made from the marts alone. No row-level data is read."""

from concurrent.futures import Future
from pathlib import Path

import polars as pl

from liftmart.config.project import STUDY_KINDS
from liftmart.errors import WarehouseError
from liftmart.publishing import swap_in
from liftmart.report import exports, kinds
from liftmart.report.page import render
from liftmart.warehouse import Warehouse

_READS = (
    *("experiment_results", "experiment_estimates", "experiment_checks"),
    *("experiment_recommendations", "segment_results", "results_over_time"),
    *("metric_coverage", "experiment_enrolment", "experiment_funnel", "log_volume", "log_outages"),
)


def read_marts(warehouse: Warehouse) -> dict[str, pl.DataFrame]:
    """In the config's order. A mart that no run has built is a frame with no columns."""
    status = _in_order(warehouse.read_published("analysis_status"), [])
    names = status["name"].unique(maintain_order=True).to_list() if status.height else []
    runs = warehouse.read_published("run_history")
    marts = {
        "analysis_status": status,
        "run_history": runs.sort("started_at") if runs.width else runs,
    }
    for mart in (*_READS, *(name for kind in STUDY_KINDS for name in kinds.module_of(kind).READS)):
        marts[mart] = _in_order(warehouse.read_published(mart), names)
    return marts


def _in_order(rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    if "run_id" not in rows:
        return rows.sort(rows.columns, nulls_last=True) if rows.width else rows
    owners = [column for column in ("experiment_id", "study") if column in rows]
    keys = [
        pl.col(c).replace_strict(names, range(len(names)), default=None, return_dtype=pl.Int64)
        for c in owners
    ]
    keys += [pl.col("row_order")] * ("row_order" in rows)
    return (rows.sort(keys, maintain_order=True) if keys else rows).drop("row_order", strict=False)


def write_report(
    marts: dict[str, pl.DataFrame], folder: Path, timezone: str, chart_library: Future[str]
) -> Path:
    files = {
        "results.json": exports.as_json(marts),
        "results.csv": exports.as_csv(marts["experiment_results"]),
        **{
            f"{kind}.csv": exports.as_csv(rows)
            for kind, s in STUDY_KINDS.items()
            if (rows := marts[s.marts[0]]).width
        },
        "results.md": exports.as_markdown(marts),
    }
    try:
        files["index.html"] = render(marts, timezone, chart_library.result())
        folder.mkdir(exist_ok=True)
        for name, text in files.items():
            (folder / f".{name}.partial").write_text(text, "utf-8")
            swap_in(folder / f".{name}.partial", folder / name)
    except OSError as error:
        raise WarehouseError(
            f"The marts are published, but {folder} can't be written: {error.strerror}. Try `liftmart report`."
        ) from None
    return folder / "index.html"
