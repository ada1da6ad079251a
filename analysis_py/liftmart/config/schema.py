"""The config as a JSON Schema, for editors. `python -m liftmart.config.schema` prints it."""

import json
from typing import Any

from liftmart.config.project import Config


def json_schema() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "liftmart.yml"}
    keys = _plain(Config.model_json_schema())
    del keys["$defs"]["Experiment"]["required"]  # any key may come from defaults
    return json.dumps(schema | keys, indent=1) + "\n"


def _plain(node: Any) -> Any:
    """Drops titles that only repeat a key, and defaults, which are not spelt as the config is."""
    if isinstance(node, dict):
        return {
            k: _plain(v) for k, v in node.items() if k not in ("title", "default", "propertyNames")
        }
    return [_plain(item) for item in node] if isinstance(node, list) else node


if __name__ == "__main__":
    print(json_schema(), end="")
