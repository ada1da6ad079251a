"""The dbt project that a run uses, and how it is driven."""
