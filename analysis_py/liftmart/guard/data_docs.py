"""Builds Great Expectations' Data Docs from the validation results that runs have kept."""

import html
import json
import re
from datetime import UTC
from pathlib import Path
from typing import Any

import polars as pl

from liftmart.guard.engine import imported
from liftmart.warehouse import Row

# Each page would fetch the logo from here, with the time and an id, which tells of every visit.
_REMOTE_LOGO = re.compile(r"https://great-expectations-web-assets[^\"']*")
_LOOK_ALIKES = str.maketrans('<>"', "\u2039\u203a\u201d")


def build_data_docs(history: pl.DataFrame, folder: Path) -> None:
    """`history` are rows of validation_history, with their run's `started_at`.

    Each suite is also written as JSON, under suites/."""
    gx, context = imported(), _context(folder)
    names = _file_names(history["suite"].unique().sort().to_list())
    by_run = history.sort("started_at", "row_order").partition_by(
        "run_id", "suite", maintain_order=True
    )
    (folder / "suites").mkdir(parents=True)
    # A suite's latest validation comes last, and so is the one that its own page and file show.
    for rows in by_run:
        name, results = names[rows["suite"][0]], list(map(json.loads, rows["result"]))
        configs = [result["expectation_config"] for result in results]
        stated = json.dumps({"name": name, "expectations": configs}, indent=2, ensure_ascii=False)
        (folder / "suites" / f"{name}.json").write_text(stated + "\n", "utf-8")
        shown = list(map(_as_shown, rows.to_dicts(), configs))
        suites = context.expectations_store
        suites.set(suites.get_key(name, None), gx.ExpectationSuite(name, shown))
        results = [r | {"expectation_config": own} for r, own in zip(results, shown, strict=True)]
        _store_validation(context, name, rows, results)
    context.build_data_docs()
    for page in folder.rglob("*.html"):
        logo = "../" * (len(page.relative_to(folder).parts) - 1) + "static/images/logo-long.png"
        page.write_text(_REMOTE_LOGO.sub(logo, page.read_text("utf-8")), "utf-8")


def _context(folder: Path) -> Any:
    from great_expectations.data_context.types import base

    site = {
        "class_name": "SiteBuilder",
        "show_how_to_buttons": False,
        "store_backend": {
            "class_name": "TupleFilesystemStoreBackend",
            "base_directory": str(folder.resolve()),
        },
        "site_index_builder": {"class_name": "DefaultSiteIndexBuilder"},
    }
    settings = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        data_docs_sites={"liftmart": site},
        analytics_enabled=False,
    )
    return imported().get_context(project_config=settings, mode="ephemeral")


def _store_validation(context: Any, name: str, rows: pl.DataFrame, results: list[Any]) -> None:
    from great_expectations.core import RunIdentifier
    from great_expectations.core.expectation_validation_result import (
        ExpectationSuiteValidationResultSchema,
    )
    from great_expectations.data_context.types import resource_identifiers as keys

    run = RunIdentifier(rows["run_id"][0], rows["started_at"][0].replace(tzinfo=UTC))
    n, n_met = rows.height, rows["success"].sum()
    stored = {
        "suite_name": name,
        # What is only routine does not mark a validation as failed.
        "success": rows.filter(pl.col("severity") != "info")["success"].all(),
        "results": results,
        "statistics": {
            "evaluated_expectations": n,
            "successful_expectations": n_met,
            "unsuccessful_expectations": n - n_met,
            "success_percent": 100 * n_met / n,
        },
        "meta": {
            "expectation_suite_name": name,
            "run_id": run.to_json_dict(),
            "great_expectations_version": imported().__version__,
            "active_batch_definition": {"data_asset_name": name.removesuffix(".expectations")},
        },
    }
    key = keys.ValidationResultIdentifier(keys.ExpectationSuiteIdentifier(name), run, "all")
    context.validation_results_store.set(key, ExpectationSuiteValidationResultSchema().load(stored))


def _as_shown(row: Row, config: dict[str, Any]) -> dict[str, Any]:
    """Data Docs takes a description, and a column's name in a heading, for HTML."""
    arguments, description = dict(config["kwargs"]), config.get("description")
    if row["experiments"] and (description or row["n_unexpected"]):
        description = f"For {row['experiments']}: {row['description']}"
    if "column" in arguments:
        arguments["column"] = arguments["column"].translate(_LOOK_ALIKES)
    return config | {"kwargs": arguments, "description": description and html.escape(description)}


def _file_names(suites: list[str]) -> dict[str, str]:
    """A suite's name becomes a path, with a folder for each part between dots."""
    names: dict[str, str] = {}
    for suite in suites:
        name = ".".join(re.sub(r"[^\w-]", "_", part)[:60] or "_" for part in suite.split(".")[:8])
        is_taken = name.lower() in map(str.lower, names.values())
        names[suite] = f"{name}_{len(names)}" if is_taken else name
    return names
