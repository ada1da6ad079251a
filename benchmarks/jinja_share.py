"""How much of a dbt project's models is Jinja, by characters other than white space.

python -m benchmarks.jinja_share [FOLDER OF MODELS]
"""

import re
import sys
from pathlib import Path

JINJA = re.compile(r"{{.*?}}|{%.*?%}|{#.*?#}", re.DOTALL)


def share(folder: Path) -> float:
    text = "".join("".join(path.read_text().split()) for path in folder.rglob("*.sql"))
    return sum(map(len, JINJA.findall(text))) / len(text)


if __name__ == "__main__":
    print(f"{share(Path(sys.argv[1] if sys.argv[1:] else 'models')):.1%}")
