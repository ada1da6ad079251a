"""Up to 0.7, the project's generate_schema_name chose where a run kept its state, and targets could share that schema."""

from dataclasses import replace

from liftmart.dbt.runner import Dbt
from liftmart.warehouse import Warehouse


def adopt_misplaced_state(dbt: Dbt, warehouse: Warehouse) -> None:
    """Copies it to the target's own schema for state, once. Without it, expired events would go unnoticed."""
    state = {name: t for name, t in dbt.published.items() if t.schema != warehouse.schema}
    own, former = next(iter(state.values())), dbt.projects_schema_for_state
    if former == own.schema or warehouse.dialect not in ("duckdb", "postgres", "spark"):
        return
    has_marts = "liftmart_format" in warehouse.descriptions(warehouse.schema)
    if not has_marts or state.keys() & warehouse.descriptions(own.schema).keys():
        return
    if not (names := state.keys() & warehouse.descriptions(former).keys()):
        return
    warehouse.execute(f"create schema if not exists {warehouse.relation(own.named(''))}")
    old = {name: replace(state[name], schema=former) for name in names}
    warehouse.clear(dbt.tables[name] for name in names)
    for name in names:
        copy, rows = warehouse.relation(dbt.tables[name]), warehouse.relation(old[name])
        warehouse.execute(f"create table {copy} as select * from {rows}")
    with warehouse.transaction():
        for name in names:
            warehouse.put(state[name], dbt.tables[name], None)
    if former == warehouse.schema:  # another target may still need those of any other schema
        warehouse.clear(old.values())
