"""Checks on the data that may stop a run."""
