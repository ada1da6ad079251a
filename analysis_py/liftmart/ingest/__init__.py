"""Finds each source, checks its columns, and hands dbt typed rows that it can read."""
