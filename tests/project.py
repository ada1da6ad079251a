"""A folder with a config and sources, as a user would have."""

import duckdb
import yaml

import liftmart

TWO_RATES = """
    select i as profile_id, if(i < 1000, 'a', 'b') as variant,
        (i % 1000 < if(i < 1000, 200, 250))::int as y
    from range(2000) t(i)
"""
SIMPLE = {
    "ledger": {"path": "ledger.csv"},
    "metrics": {"y": {"column": "y"}},
    "experiments": {"test": {"control": "a", "primary": ["y"]}},
}


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.config = folder / "liftmart.yml"
        self.database = folder / "liftmart.duckdb"

    def configure(self, config):
        text = config if isinstance(config, str) else yaml.safe_dump(config, sort_keys=False)
        return self.write("liftmart.yml", text)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def derive(self, name, query):
        with duckdb.connect() as connection:
            connection.execute(f"copy ({query}) to '{self.folder / name}'")
        return self

    def run(self, **options):
        return liftmart.run(self.config, **options)

    def validate(self):
        return liftmart.validate(self.config)

    def rows(self, sql):
        with duckdb.connect(self.database, read_only=True) as connection:
            return connection.sql(sql).fetchall()

    def execute(self, sql):
        with duckdb.connect(self.database) as connection:
            connection.execute(sql)
