"""`liftmart init`: a first config, from the files' own columns."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import duckdb

from liftmart.config.schema import json_schema
from liftmart.errors import InputError, suggest
from liftmart.starter.assignments import work_out
from liftmart.starter.draft import SCHEMA, Draft
from liftmart.starter.exposures import find_exposures
from liftmart.starter.files import sort_files
from liftmart.starter.joins import joined, with_own_id
from liftmart.starter.metrics import propose
from liftmart.starter.options import Options
from liftmart.starter.primaries import choose_metrics
from liftmart.starter.roles import find_roles
from liftmart.starter.sheets import Sheet
from liftmart.starter.survey import survey


def init(
    files: Sequence[str | Path],
    config: str | Path = "liftmart.yml",
    *,
    encoding: str = "utf-8",
    sheet: str | None = None,
    variant: str | None = None,
    id: str | Sequence[str] = (),
    time: str | Sequence[str] = (),
    event: str | None = None,
    experiment: str | None = None,
    exposure: str | None = None,
    control: str | None = None,
    primary: str | None = None,
    allocation: Mapping[str, float] | None = None,
) -> list[str]:
    """Writes the config and its schema, and returns the guesses that it made."""
    path = Path(config)
    if path.exists():
        raise InputError(
            f"{path} exists already. Name another with --config, and give `liftmart run` the same."
        )
    try:
        "a".encode(encoding)
    except LookupError:
        raise InputError(
            f"--encoding: {encoding!r} is not an encoding. Try shift_jis or cp1252."
        ) from None
    ids, times = ([names] if isinstance(names, str) else names for names in (id, time))
    options = Options(
        encoding,
        sheet,
        variant,
        ids,
        times,
        event,
        experiment,
        exposure,
        control,
        primary,
        allocation or {},
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        duckdb.connect(config={"temp_directory": f"{folder}/spill"}) as connection,
    ):
        connection.execute("set timezone = 'UTC'")
        sheets = survey(dict.fromkeys(map(str, files)), options, connection, Path(folder))
        text, guesses = _draft(sheets, options, path.parent)
    try:
        path.with_name(SCHEMA).write_text(json_schema(), "utf-8")
        path.write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror}.") from None
    return guesses


def _draft(sheets: list[Sheet], options: Options, folder: Path) -> tuple[str, list[str]]:
    _check_columns(sheets, options)
    tables = [find_roles(sheet, options) for sheet in sheets]
    exposures = find_exposures(tables, options)
    others = [table for table in tables if table is not exposures.table]
    own = with_own_id(exposures.table, exposures.variant, others)
    ledger = work_out(replace(exposures, table=own), options)
    files = sort_files(ledger, joined(others, ledger))
    proposals = propose(files)
    draft = Draft(files, choose_metrics(files, proposals), folder)
    text = draft.text(proposals)
    return text, list(dict.fromkeys(draft.guesses + ledger.guesses))


def _check_columns(sheets: list[Sheet], options: Options) -> None:
    stated: dict[str, list[str | None]] = {
        "variant": [options.variant],
        "event": [options.event],
        "id": list(options.ids),
        "time": list(options.times),
    }
    known = [column.name for sheet in sheets for column in sheet.columns]
    for option, names in stated.items():
        for name in filter(None, names):
            if not any(sheet.named([name]) for sheet in sheets):
                raise InputError(
                    f"--{option}: no file has a column {name!r}. {suggest(name, known)}"
                )
