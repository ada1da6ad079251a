"""A run: what it builds and what it reuses, its failures, and how it publishes."""
