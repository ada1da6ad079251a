"""What independent implementations print for seeded data. `record.py` says how to run them again."""

import json
from pathlib import Path

FOLDER = Path(__file__).parent


def recorded(name):
    return json.loads((FOLDER / f"{name}.json").read_text())["results"]
