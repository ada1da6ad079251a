"""Counts what two runs of the demo send to Snowflake's stand-in: `python -m benchmarks.round_trips`."""

import tempfile
from datetime import timedelta
from pathlib import Path

import liftmart
from liftmart.example import write_demo
from liftmart.example.checkout import AS_OF
from tests.warehouse.snowflake_stand_in import standing_in


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, standing_in() as traffic:
        config = write_demo(Path(folder))[0]
        for day in AS_OF, AS_OF + timedelta(days=1):
            traffic.reset()
            liftmart.run(config, as_of=day, target="snowflake")
            # fakesnow forgets the comments on columns, so a later run gives them all again.
            statements = [s for s in traffic.statements if not s.startswith("comment on")]
            print(
                f"{day:%F}: {len(traffic.requests)} requests, {len(statements)} statements, "
                f"the longest of {max(map(len, statements)):,} characters"
            )


if __name__ == "__main__":
    main()
