"""The report and its plainer forms, made from the marts alone. No row-level data is read."""

from concurrent.futures import Future
from pathlib import Path

import polars as pl

from liftmart.config.project import STUDY_KINDS
from liftmart.errors import WarehouseError
from liftmart.report import exports, kinds
from liftmart.report.page import render
from liftmart.warehouse import Warehouse

_IN_OWN_ORDER = (
    *("analysis_status", "experiment_results", "experiment_estimates", "experiment_checks"),
    *("experiment_recommendations", "segment_results", "results_over_time"),
)
_TO_SORT = (
    "metric_coverage",
    "experiment_enrolment",
    "experiment_funnel",
    "log_volume",
    "log_outages",
)


def read_marts(warehouse: Warehouse) -> dict[str, pl.DataFrame]:
    """A mart that no run has built is a frame with no columns."""
    of_studies = [name for kind in STUDY_KINDS for name in kinds.module_of(kind).READS]
    marts = {}
    for name in (*_IN_OWN_ORDER, *of_studies, *_TO_SORT, "run_history"):
        rows = warehouse.read_published(name).drop("row_order", strict=False)
        keys = rows.columns if name in _TO_SORT else ["started_at"] * (name == "run_history")
        marts[name] = rows.sort(keys, nulls_last=True) if keys and rows.width else rows
    return marts


def write_report(
    marts: dict[str, pl.DataFrame], folder: Path, timezone: str, chart_library: Future[str]
) -> Path:
    files = {
        "results.json": exports.as_json(marts),
        "results.csv": exports.as_csv(marts["experiment_results"]),
        **{f"{kind}.csv": exports.as_csv(marts[s.marts[0]]) for kind, s in STUDY_KINDS.items()},
        "results.md": exports.as_markdown(marts),
    }
    try:
        files["index.html"] = render(marts, timezone, chart_library.result())
        folder.mkdir(exist_ok=True)
        for name, text in files.items():
            (folder / f".{name}.partial").write_text(text, "utf-8")
            (folder / f".{name}.partial").replace(folder / name)
    except OSError as error:
        raise WarehouseError(
            f"The marts are published, but {folder} can't be written: {error.strerror}. Try `liftmart report`."
        ) from None
    return folder / "index.html"
