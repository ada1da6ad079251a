"""Which dbt project and profile a run uses: liftmart's own, or the user's with liftmart in it."""

import copy
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from liftmart.config import Config
from liftmart.errors import InputError, suggest

_PACKAGE = Path(__file__).parent
# A wheel carries the project inside the package. In a clone it is at the top level.
OWN_PROJECT = next(
    folder
    for folder in (_PACKAGE / "dbt_project", _PACKAGE.parent.parent)
    if (folder / "dbt_project.yml").exists()
)


@dataclass(frozen=True)
class Host:
    project: Path
    profile: str
    target: str
    output: dict[str, Any]  # the target's settings, with any env_var() left for dbt to fill
    database: Path
    schema: str

    @property
    def secrets(self) -> list[str]:
        """Whatever the target takes from the environment, other than where the marts go."""
        settings = {
            key: value
            for key, value in self.output.items()
            if key not in ("path", "schema", "threads")
        }
        names = re.findall(r"env_var\(\W+(\w+)", json.dumps(settings))
        return sorted(filter(None, map(os.environ.get, names)), key=len, reverse=True)

    def write_profile(self, folder: Path, database: Path) -> None:
        """The same target, pointed at another file."""
        output = copy.deepcopy(self.output)
        output |= {"path": "{{ env_var('LIFTMART_DATABASE') }}", "database": database.stem}
        # The variable keeps braces in a folder's name away from Jinja.
        os.environ["LIFTMART_DATABASE"] = str(database)
        profiles = {self.profile: {"target": self.target, "outputs": {self.target: output}}}
        (folder / "profiles.yml").write_text(yaml.safe_dump(profiles))


def find_host(config: Config, config_path: Path, target: str | None) -> Host:
    folder = config_path.parent
    if config.dbt_project or any(source.ref for source in config.sources.values()):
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
    path = _rendered(output.get("path", ":memory:"))
    if output.get("type") != "duckdb" or ":" in path:
        raise InputError(f"{file}: the target {target!r} must be a DuckDB file.")
    schema = _rendered(output.get("schema", "main"))
    return Host(project, name, target, output, (folder / path).absolute(), schema)


def _rendered(setting: str) -> str:
    if "{" not in setting:
        return setting
    from dbt.config.renderer import ProfileRenderer
    from dbt_common.context import set_invocation_context
    from dbt_common.exceptions import DbtRuntimeError

    set_invocation_context(os.environ)
    try:
        return str(ProfileRenderer({}).render_value(setting))
    except DbtRuntimeError as error:
        raise InputError(f"The dbt profile can't be read: {error}") from None
