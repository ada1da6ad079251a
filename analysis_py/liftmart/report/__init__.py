"""The report and its plainer forms, made from the marts alone. No row-level data is read."""

from collections.abc import Callable, Mapping
from pathlib import Path

import polars as pl

from liftmart.errors import WarehouseError
from liftmart.report import exports, programme
from liftmart.report.page import render
from liftmart.report.sections import Marts, Origin, Section, each_study
from liftmart.report.stops import find_stop
from liftmart.warehouse.files import swap_in


def read_marts(read: Callable[[str], pl.DataFrame], sections: Mapping[str, Section]) -> Marts:
    """In the config's order. A mart that no run has built is a frame with no columns."""
    status = _in_order(read("analysis_status"), [])
    names = status["name"].unique(maintain_order=True).to_list() if status.height else []
    runs = read("run_history")
    marts = {
        "analysis_status": status,
        "run_history": runs.sort("started_at") if runs.width else runs,
    }
    rest = (mart for mart in marts_read(sections) if mart not in marts)
    return marts | {mart: _in_order(read(mart), names) for mart in rest}


def marts_read(sections: Mapping[str, Section]) -> list[str]:
    shared = (
        "analysis_status",
        "run_history",
        "log_volume",
        "log_outages",
        "log_reads",
        "validation_results",
    )
    own = (name for section in sections.values() for name in section.READS)
    return list(dict.fromkeys([*shared, *own, *programme.MARTS]))


def _in_order(rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    if "run_id" not in rows and "row_order" not in rows:
        return rows.sort(rows.columns, nulls_last=True) if rows.width else rows
    owners = [column for column in ("experiment_id", "study") if column in rows]
    keys = [
        pl.col(c).replace_strict(names, range(len(names)), default=None, return_dtype=pl.Int64)
        for c in owners
    ]
    keys += [pl.col("row_order")] if "row_order" in rows else []
    return (rows.sort(keys, maintain_order=True) if keys else rows).drop("row_order", strict=False)


def write_report(
    marts: Marts, sections: Mapping[str, Section], folder: Path, origin: Origin
) -> Path:
    results = {section.CSV_FILE: marts[section.READS[0]] for section in sections.values()}
    studies = list(each_study(marts, sections))
    stop = find_stop(marts, studies, origin)
    files = {
        "results.json": exports.as_json(marts, sections),
        **{name: exports.as_csv(rows) for name, rows in results.items() if rows.width},
        "results.md": exports.as_markdown(studies, stop),
        "index.html": render(marts, studies, stop, origin),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / f".{name}.partial").write_text(text, "utf-8")
            swap_in(folder / f".{name}.partial", folder / name)
    except OSError as error:
        raise WarehouseError(
            f"The marts are published, but {folder} can't be written: {error.strerror}. Try `liftmart report`."
        ) from None
    return folder / "index.html"
