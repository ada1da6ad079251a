"""Which dbt project and profile a run uses: liftmart's own, or the user's with liftmart in it."""

import functools
import json
import os
import re
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import yaml

from liftmart.config import Config
from liftmart.errors import InputError, suggest
from liftmart.warehouse import Column, Table
from liftmart.warehouse.macros import OWN_PROJECT as OWN_PROJECT

_NOT_SECRET = "path", "schema", "threads", "port", "host", "user", "dbname", "database"


@dataclass(frozen=True)
class DbtProject:
    folder: Path
    profile: str
    target: str
    output: dict[str, Any]  # the target's settings, with any env_var() left for dbt to fill
    schema: str
    home: Path  # the folder that holds .liftmart
    name: str  # what its files there are named after
    file: Path | None = None  # on DuckDB

    @property
    def place(self) -> Path | str:
        """Where the marts are, as messages give it."""
        return self.file or f"{self.output['type']} schema {self.schema}"

    @property
    def secrets(self) -> list[str]:
        """Whatever the target takes from the environment, other than where the marts go."""
        settings = {key: value for key, value in self.output.items() if key not in _NOT_SECRET}
        names = re.findall(r"env_var\(\W+(\w+)", json.dumps(settings))
        return sorted(filter(None, map(os.environ.get, names)), key=len, reverse=True)

    def scrubbed(self, message: str) -> str:
        for secret in self.secrets:
            message = message.replace(secret, "*****")
        return message

    def pointed_at(self, file: Path) -> Self:
        # The variable keeps braces in a folder's name away from Jinja.
        os.environ["LIFTMART_DATABASE"] = str(file)
        location = {"path": "{{ env_var('LIFTMART_DATABASE') }}", "database": file.stem}
        return replace(self, output=self.output | location, file=file)

    def write_profile(self, folder: Path) -> None:
        profiles = {self.profile: {"target": self.target, "outputs": {self.target: self.output}}}
        (folder / "profiles.yml").write_text(yaml.safe_dump(profiles))

    def credentials(self) -> Any:
        """As dbt will read them from that profile."""
        from dbt.adapters.factory import load_plugin
        from dbt_common.dataclass_schema import ValidationError
        from dbt_common.exceptions import DbtRuntimeError

        try:
            settings = _renderer().render_data(self.output)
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
    if config.has_own_project:
        project = folder = (folder / Path(config.dbt_project or ".").expanduser()).resolve()
        if not (project / "dbt_project.yml").exists():
            raise InputError(
                f"{config_path}: a ref needs your dbt project, and {project} has no "
                "dbt_project.yml. Name its folder under dbt_project."
            )
        places = [os.environ.get("DBT_PROFILES_DIR"), project, Path.home() / ".dbt"]
    else:
        project, places = OWN_PROJECT, [OWN_PROJECT / "profiles"]

    files = [Path(place) / "profiles.yml" for place in places if place]
    file = next((file for file in files if file.exists()), files[0])
    try:
        name = _rendered(yaml.safe_load((project / "dbt_project.yml").read_bytes())["profile"])
        profile = yaml.safe_load(file.read_bytes())[name]
        target = target or _rendered(profile.get("target", "default"))
        outputs = profile["outputs"]
    except (OSError, KeyError, TypeError, yaml.YAMLError) as error:
        raise InputError(f"{file} has no readable profile for {project}: {error}") from None
    if target not in outputs:
        raise InputError(f"There is no target {target!r}. {suggest(target, outputs)}")
    output = outputs[target]
    if problem := _unsupported(output):
        raise InputError(f"{file}: the target {target!r} {problem}")
    schema = _rendered(output.get("schema", "main"))
    if output["type"] != "duckdb":
        return DbtProject(
            project, name, target, output, schema, folder.absolute(), f"target-{target}"
        )
    database = (folder / _rendered(output["path"])).absolute()
    home = database.resolve()
    return DbtProject(project, name, target, output, schema, home.parent, home.name, database)


def _unsupported(output: dict[str, Any]) -> str | None:
    kind = output.get("type")
    if kind == "duckdb":
        return (
            "must be a DuckDB file." if ":" in _rendered(output.get("path", ":memory:")) else None
        )
    if kind not in ("postgres", "spark"):
        return f"is {kind}. Plain `dbt build` makes the SQL marts there, but a run needs DuckDB, Postgres or Spark."
    if not find_spec({"postgres": "psycopg2", "spark": "pyspark"}[kind]):
        return f"needs the extra: in liftmart's folder, run pip install '.[{kind}]'."
    return (
        "must have method: session."
        if kind == "spark" and output.get("method") != "session"
        else None
    )


def _rendered(setting: str) -> str:
    if "{" not in setting:
        return setting
    from dbt_common.exceptions import DbtRuntimeError

    try:
        return str(_renderer().render_value(setting))
    except DbtRuntimeError as error:
        raise InputError(f"The dbt profile can't be read: {error}") from None


def _renderer() -> Any:
    from dbt.config.renderer import ProfileRenderer
    from dbt_common.context import set_invocation_context

    set_invocation_context(os.environ)
    return ProfileRenderer({})
