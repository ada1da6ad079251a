"""From the YAML file to a Config, with errors that name the key."""

import itertools
from pathlib import Path
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

import yaml
from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from liftmart.config.dbt_folder import has_users_project
from liftmart.config.notify import Channel
from liftmart.config.project import Config
from liftmart.config.values import check_zone
from liftmart.errors import InputError

MAX_BYTES = 1_000_000
MAX_VALUES = 200_000


class _TextLoader(yaml.SafeLoader):
    """Leaves every value as text for its key to type: YAML would make `on` true and `010` 8."""

    yaml_implicit_resolvers: ClassVar[dict[Any, list[Any]]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith(":merge") or not first]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                problem = f"{key.value!r} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_config(path: Path) -> Config:
    data = _read_yaml(path)
    zone, is_beside_project = _zone(path, data.get("timezone")), has_users_project(path.parent)
    try:
        context = {"zone": zone, "is_beside_project": is_beside_project}
        return Config.model_validate(data, context=context)
    except ValidationError as error:
        problems = [f"{path}: {_explain(problem)}" for problem in error.errors()[:10]]
        raise InputError("\n".join(problems)) from None


def read_channels(path: Path) -> list[Channel]:
    """Only `notify`, so that a mistake elsewhere in the config can be told of."""
    try:
        return TypeAdapter(list[Channel]).validate_python(_read_yaml(path).get("notify") or [])
    except (InputError, ValidationError):
        return []


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(
                f"{path} is larger than the limit of {MAX_BYTES:,} bytes. Is it the config?"
            )
        with path.open("rb") as file:
            loader = _TextLoader(file)
            root = loader.get_single_node()
        if root and _size(root, {}) > MAX_VALUES:
            raise InputError(f"{path} expands to more than the limit of {MAX_VALUES:,} values.")
        data = root and loader.construct_document(root)
    except RecursionError:
        raise InputError(f"{path} is nested too deeply, or refers to itself.") from None
    except OSError as error:
        hint = "Name the config with --config, or write one with `liftmart init FILE...`."
        raise InputError(f"{path}: {error.strerror}. {hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(data, dict):
        raise InputError(f"{path} needs keys such as ledger, metrics and experiments.")
    return data


def _size(node: yaml.Node, known: dict[int, int]) -> int:
    """How many values there are once aliases are followed, counted without following them twice."""
    if isinstance(node, yaml.ScalarNode):
        return 1
    if id(node) not in known:
        children = (
            itertools.chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
        )
        known[id(node)] = 1 + sum(_size(child, known) for child in children)
    return known[id(node)]


def _zone(path: Path, name: object) -> ZoneInfo:
    try:
        return ZoneInfo(check_zone(str(name or "UTC")))
    except ValueError as error:
        raise InputError(f"{path}: timezone: {error}") from None


def _explain(problem: ErrorDetails) -> str:
    place = ".".join(str(part) for part in problem["loc"]).replace(".window.length", ".window")
    for shape in "switch", "settings":
        place = place.replace(f".partitions.{shape}", ".partitions")
    if problem["type"] == "value_error":
        cause = problem["msg"].removeprefix("Value error, ")
    elif problem["type"] == "missing":
        cause = "this key is required"
    elif problem["type"] in ("model_type", "dict_type"):
        cause = "expected keys and values, as in {key: value}"
    else:
        given = f" (got {problem['input']!r})" if isinstance(problem["input"], str) else ""
        cause = problem["msg"].replace("Input should", "should") + given
    return (f"{place}: " if place else "") + cause + ("" if cause[-1] in ".?" else ".")
