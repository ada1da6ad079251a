"""The parity project of one raw table, in each warehouse's own types, and what its marts must hold."""

from liftmart.parity.raw_table import AS_OF as AS_OF
from liftmart.parity.raw_table import CONFIG, EVENTS, N_PROFILES

QUERY = (
    'select profile_id, revenue, seconds, tips, score, "properties.age" from experiment_profiles'
)
WANTED = sorted(
    (
        f"A{i}",
        i % 7 / 2 * (i % 7 > 2),
        i * (i % 3 > 0),
        i % 7 / 2 * (i % 5 == 0),
        i / 4,
        20 + i % 37,
    )
    for i in range(10, N_PROFILES)
    if i % 11 and i % 13
)
_OWN_TYPES = {
    "postgres": "properties::json as properties, context, device::jsonb as device, params::jsonb as params",
    "spark": "parse_json(properties) as properties, context, device, params",
}


def write(project):
    return project.configure(CONFIG).derive("events.parquet", EVENTS)


def load(warehouse, project):
    """Makes raw_events in a server's default schema."""
    (loaded,) = warehouse.expose([[project.folder / "events.parquet"]], warehouse.mart("loaded"))
    warehouse.execute("drop table if exists raw_events")
    warehouse.execute(f"""
        create table raw_events {"using parquet" if warehouse.dialect == "spark" else ""} as
        select event, anonymous_id, user_id, sent_at, {_OWN_TYPES[warehouse.dialect]}
        from {loaded} as loaded
    """)
