"""Which dbt project and profile a run uses: liftmart's own, or the user's with liftmart in it."""

import functools
import json
import os
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import yaml

from liftmart.config import Config
from liftmart.config.dbt_folder import has_users_project
from liftmart.dbt.profiles import (
    Target,
    own_target,
    rendered,
    renderer,
    scrubbed,
    secrets_of,
    users_target,
)
from liftmart.errors import InputError
from liftmart.warehouse import Column, Table
from liftmart.warehouse.macros import OWN_PROJECT as OWN_PROJECT

WITHOUT_THE_PROJECT = "To run without your dbt project, add `dbt_project: false` to the config."
_EXTRAS = "postgres", "snowflake", "bigquery", "databricks", "spark"  # each is an adapter's type


@dataclass(frozen=True)
class DbtProject:
    folder: Path
    profile: str
    target: str
    output: dict[str, Any]  # the target's settings, with any env_var() left for dbt to fill
    schema: str  # as the profile spells it
    home: Path  # the folder that holds .liftmart
    name: str  # what its files there are named after
    file: Path | None = None  # on DuckDB

    @property
    def place(self) -> Path | str:
        """Where the marts are, as messages give it."""
        return self.file or f"{self.output['type']} schema {self.schema}"

    @property
    def database(self) -> str | None:
        """BigQuery calls it a project, and Databricks a catalog. Spark has none."""
        database: str | None = self.credentials().database
        return database

    @property
    def secrets(self) -> list[str]:
        return secrets_of([self.output])

    def scrubbed(self, message: str) -> str:
        return scrubbed(message, self.secrets)

    def pointed_at(self, file: Path) -> Self:
        # The variable keeps braces in a folder's name away from Jinja.
        os.environ["LIFTMART_DATABASE"] = str(file)
        location = {"path": "{{ env_var('LIFTMART_DATABASE') }}", "database": file.stem}
        return replace(self, output=self.output | location, file=file)

    def in_schema(self, schema: str) -> Self:
        output = {key: value for key, value in self.output.items() if key != "dataset"}
        output["schema"] = f"{{{{ {json.dumps(schema)} }}}}"  # as a string, it stays text in Jinja
        name = self.name if self.file else f"{self.name}-{quote(schema, safe='')}"
        return replace(self, output=output, schema=schema, name=name)

    def with_own_models(self) -> Self:
        """liftmart's own dbt project in the same target, with none of the user's models, macros or hooks."""
        return replace(self, folder=OWN_PROJECT)

    def write_profile(self, folder: Path) -> None:
        profiles = {self.profile: {"target": self.target, "outputs": {self.target: self.output}}}
        (folder / "profiles.yml").write_text(yaml.safe_dump(profiles), "utf-8")

    def credentials(self) -> Any:
        """As dbt will read them from that profile."""
        from dbt.adapters.factory import load_plugin
        from dbt_common.dataclass_schema import ValidationError
        from dbt_common.exceptions import DbtRuntimeError

        try:
            settings = renderer().render_data(self.output)
            kind = load_plugin(settings.pop("type"))
            settings = kind.translate_aliases({k: v for k, v in settings.items() if k != "threads"})
            kind.validate(settings)
            return kind.from_dict(settings)
        except (DbtRuntimeError, ValidationError) as error:
            cause = error.message if isinstance(error, ValidationError) else error
            raise InputError(self.scrubbed(f"The dbt profile can't be read: {cause}")) from None


def result_tables(database: str | None, schema: str) -> dict[str, Table]:
    """The marts that Python writes, as models/results declares them."""
    return {
        table["name"]: Table(
            database,
            schema,
            table["name"],
            table["description"],
            [Column(c["name"], c["data_type"], c["description"]) for c in table["columns"]],
        )
        for table in _declared_results()
    }


@functools.cache
def _declared_results() -> list[dict[str, Any]]:
    files = sorted((OWN_PROJECT / "models/results").glob("*.yml"))
    declared = (yaml.load(file.read_bytes(), yaml.CSafeLoader) for file in files)
    return [
        table
        for file in declared
        for source in file.get("sources", [])
        for table in source["tables"]
    ]


def find_project(config: Config, config_path: Path, target: str | None) -> DbtProject:
    folder = config_path.parent
    if not config.has_own_project:
        return _project_of(own_target(target), folder)
    is_implied = not (config.dbt_project or config.has_refs)
    try:
        found = users_target(folder, config.dbt_project or None, target)
        project = _project_of(found, found.project)
    except InputError as error:
        raise InputError(f"{error}\n{WITHOUT_THE_PROJECT}") if is_implied else error from None
    own = _project_of(own_target("duckdb"), folder)
    is_elsewhere = (project.home, project.name, project.schema) != (own.home, own.name, own.schema)
    if is_implied and own.file and own.file.exists() and is_elsewhere:
        raise InputError(
            f"{own.file} holds earlier marts, but the dbt project beside {config_path} has its "
            f"marts in {project.place}. To keep to that file, add `dbt_project: false` to the config. "
            "To use the project, with no earlier results or history, add `dbt_project: .`"
        )
    return project


def project_beside(config_path: Path, target: str | None) -> DbtProject:
    """What a config there would use, if it named no project and had no ref."""
    if not has_users_project(folder := config_path.parent):
        return _project_of(own_target(target), folder)
    found = users_target(folder, None, target)
    return _project_of(found, found.project)


def _project_of(target: Target, folder: Path) -> DbtProject:
    output = target.output | {"type": rendered(target.output.get("type"))}
    if problem := _unsupported(output):
        raise InputError(f"{target.file}: the target {target.name!r} {problem}")
    schema = rendered(output.get("schema") or output.get("dataset") or "main")
    if output["type"] == "snowflake":
        output = {"query_tag": f"liftmart {schema}"} | output
    if output["type"] == "databricks":
        output = {"query_tags": json.dumps({"liftmart": schema})} | output
    common = target.project, target.profile, target.name, output, schema
    if output["type"] != "duckdb":
        return DbtProject(*common, folder.absolute(), f"target-{target.name}")
    database = (folder / rendered(output["path"])).absolute()
    home = database.resolve()
    return DbtProject(*common, home.parent, home.name, database)


def _unsupported(output: dict[str, Any]) -> str | None:
    kind = output["type"]
    if kind == "duckdb":
        return "must be a DuckDB file." if ":" in rendered(output.get("path", ":memory:")) else None
    if kind not in _EXTRAS:
        return f"is {kind}, and a run needs one of duckdb, {', '.join(_EXTRAS)}."
    if kind == "spark" and (method := rendered(output.get("method"))) != "session":
        return (
            f"has the method {method}, and a run on Spark needs `method: session`, which can reach "
            "a cluster through Spark Connect. For Databricks, use `type: databricks`."
        )
    if not find_spec(f"dbt.adapters.{kind}") or (kind == "spark" and not find_spec("pyspark")):
        return f"needs the extra {kind}. In liftmart's folder, run pip install '.[{kind}]'."
    return None
