"""The report and its plainer forms, made from the marts alone. No row-level data is read."""

from concurrent.futures import Future
from pathlib import Path

import duckdb
import polars as pl

from liftmart.errors import WarehouseError
from liftmart.report import exports
from liftmart.report.page import render
from liftmart.warehouse import quoted

_READ = {
    **dict.fromkeys(["analysis_status", "run_history", "selection_bias_results"], ""),
    **dict.fromkeys(["experiment_results", "experiment_estimates", "experiment_checks"], ""),
    **dict.fromkeys(["experiment_recommendations", "segment_results", "results_over_time"], ""),
    **dict.fromkeys(
        ["metric_coverage", "experiment_enrolment", "experiment_funnel"], "order by all"
    ),
    **dict.fromkeys(["log_volume", "log_outages"], "order by all"),
}


def read_marts(connection: duckdb.DuckDBPyConnection, schema: str) -> dict[str, pl.DataFrame]:
    """A mart that no run has built is a frame with no columns."""
    marts = {}
    for name, order in _READ.items():
        try:
            marts[name] = connection.sql(f"from {quoted(schema)}.{name} {order}").pl()
        except duckdb.CatalogException:
            marts[name] = pl.DataFrame()
    return marts


def write_report(
    marts: dict[str, pl.DataFrame], folder: Path, timezone: str, chart_library: Future[str]
) -> Path:
    files = {
        "results.json": exports.as_json(marts),
        "results.csv": exports.as_csv(marts["experiment_results"]),
        "selection_bias.csv": exports.as_csv(marts["selection_bias_results"]),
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
