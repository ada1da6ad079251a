"""Finds the target that a run writes to: the one that dbt would, or one of liftmart's own."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from liftmart.config.dbt_folder import is_liftmart
from liftmart.dbt.flags import read_flags
from liftmart.errors import InputError, suggest
from liftmart.warehouse.macros import OWN_PROJECT

_NOT_SECRET = {
    *("path", "schema", "dataset", "dbname", "database", "project", "catalog"),
    *("type", "threads", "port", "host", "user", "method", "location", "warehouse", "role"),
}


@dataclass(frozen=True)
class Target:
    project: Path
    file: Path  # its profiles.yml
    profile: str
    name: str
    output: dict[str, Any]  # with any Jinja left for dbt to fill


def own_target(name: str | None) -> Target:
    """dbt's environment variables describe some other project, so none of them is followed."""
    file = OWN_PROJECT / "profiles/profiles.yml"
    profile = yaml.safe_load(file.read_bytes())["liftmart"]
    outputs, default = profile["outputs"], profile["target"]
    ambient = os.environ.get("DBT_ENGINE_TARGET") or os.environ.get("DBT_TARGET")
    if not name and ambient != default and ambient in outputs:
        raise InputError(
            f"DBT_TARGET is {ambient}, but this config uses liftmart's own dbt project, which does "
            f"not follow it. Say which you mean, with --target {ambient} or --target {default}."
        )
    if (name := name or default) not in outputs:
        raise InputError(f"There is no target {name!r}. {suggest(name, outputs)}")
    return Target(OWN_PROJECT, file, "liftmart", name, outputs[name])


def users_target(folder: Path, stated_project: str | None, name: str | None) -> Target:
    """What dbt would use if it were called in `folder`, and given whichever of the two is stated."""
    from dbt.config.profile import Profile, read_profile
    from dbt.config.project import load_raw_project
    from dbt_common.exceptions import DbtBaseException

    project = _project_folder(folder.absolute(), stated_project)
    beside = {"profiles_dir": str(project)} if (project / "profiles.yml").exists() else {}
    flags = read_flags([f"--project-dir={project}"], **beside)
    file, render = Path(flags.PROFILES_DIR) / "profiles.yml", renderer()
    outputs = {}
    try:
        stated = render.render_value(load_raw_project(str(project)).get("profile"))
        profile = Profile.pick_profile_name(flags.PROFILE, stated)
        profiles = read_profile(flags.PROFILES_DIR)
        if not isinstance(profiles, dict) or not isinstance(profiles.get(profile), dict):
            raise InputError(f"{file} has no profile {profile!r}, which {project} needs.")
        if not isinstance(outputs := profiles[profile].get("outputs"), dict):
            raise InputError(f"{file}: the profile {profile!r} has no outputs.")
        name, _ = Profile.render_profile(profiles[profile], profile, name or flags.TARGET, render)
    except DbtBaseException as error:
        secrets = secrets_of(output for output in outputs.values() if isinstance(output, dict))
        cause = scrubbed(str(error), secrets)
        raise InputError(f"{file} has no readable target for {project}: {cause}") from None
    return Target(project, file, profile, name, outputs[name])


def _project_folder(folder: Path, stated: str | None) -> Path:
    if stated:
        project = folder / Path(stated).expanduser()
    else:
        nearest = (f for f in (folder, *folder.parents) if (f / "dbt_project.yml").exists())
        project = Path(read_flags([], project_dir=str(next(nearest, folder))).PROJECT_DIR)
    if not (project / "dbt_project.yml").exists() or (not stated and is_liftmart(project)):
        raise InputError(
            f"The config needs your dbt project, and {project} has no dbt_project.yml of yours. "
            "Name its folder under dbt_project."
        )
    return project.resolve()


def secrets_of(outputs: Iterable[dict[str, Any]]) -> list[str]:
    """Whatever these targets take from the environment, other than where the marts go."""
    settings = [v for output in outputs for key, v in output.items() if key not in _NOT_SECRET]
    names = re.findall(r"env_var\(\W+(\w+)", json.dumps(settings, default=str))
    return sorted(filter(None, map(os.environ.get, names)), key=len, reverse=True)


def scrubbed(message: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        message = message.replace(secret, "*****")
    return message


def rendered(setting: object) -> str:
    if "{" not in str(setting):
        return str(setting)
    from dbt_common.exceptions import DbtRuntimeError

    try:
        return str(renderer().render_value(setting))
    except DbtRuntimeError as error:
        raise InputError(f"The dbt profile can't be read: {error}") from None


def renderer() -> Any:
    from dbt.config.renderer import ProfileRenderer
    from dbt_common.context import set_invocation_context

    set_invocation_context(os.environ)
    return ProfileRenderer({})
