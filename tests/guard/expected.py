"""A table with every kind of awkward value, and expectations on it for Great Expectations itself to judge."""

import numpy as np
import polars as pl

from liftmart.guard.engine import imported


def _on(kind, column, **arguments):
    return {"type": f"expect_column_{kind}", "column": column, "severity": "warning", **arguments}


EXPECTATIONS = [
    _on("values_to_not_be_null", "amount", mostly=0.8),
    _on("values_to_not_be_null", "plan"),
    _on("values_to_be_null", "plan", mostly=0.05),
    _on("values_to_be_unique", "code"),
    _on("values_to_be_unique", "profile_id"),
    _on("values_to_be_between", "amount", min_value=0, mostly=0.5),
    _on("values_to_be_between", "visits", min_value=1, max_value=4, strict_min=True),
    _on("values_to_be_between", "visits", max_value=4, strict_max=True, mostly=0.95),
    _on("values_to_be_in_set", "plan", value_set=["basic", "it's {{ 1 }}"]),
    _on("values_to_be_in_set", "amount", value_set=[1.5, 2], mostly=0.01),
    _on("values_to_not_be_in_set", "visits", value_set=[0, 5]),
    _on("values_to_match_regex", "code", regex=r"^[A-Z]\d{2}$", mostly=0.5),
    _on("values_to_match_regex", "plan", regex=r"\bs\b"),
    _on("values_to_not_match_regex", "plan", regex="(?i)BAS"),
    _on("value_lengths_to_be_between", "code", min_value=3, max_value=3),
    _on("mean_to_be_between", "amount", min_value=1),
    _on("min_to_be_between", "amount", min_value=0),
    _on("max_to_be_between", "visits", max_value=5),
    _on("sum_to_be_between", "visits", max_value=10),
    {
        "type": "expect_compound_columns_to_be_unique",
        "column_list": ["code", "plan"],
        "severity": "info",
    },
    {"type": "expect_table_row_count_to_be_between", "min_value": 100, "max_value": 400},
    {"type": "expect_table_row_count_to_equal", "value": 7, "severity": "warning"},
]


def table():
    rng, n = np.random.default_rng(5), 400

    def with_nulls(values):
        return [None if rng.random() < 0.1 else value for value in values.tolist()]

    return pl.DataFrame(
        {
            "profile_id": [f"secret{i}" for i in range(n)],
            "variant": ["a", "b"] * (n // 2),
            "y": rng.integers(0, 2, n),
            "amount": with_nulls(rng.integers(-2, 9, n) / 2),
            "visits": rng.integers(0, 6, n),
            "plan": with_nulls(rng.choice(["basic", "Basic", "premium", "it's {{ 1 }}"], n)),
            "code": with_nulls(np.char.add("X", rng.integers(0, 130, n).astype(str))),
        }
    )


def assert_as_great_expectations_finds(results, expectations=EXPECTATIONS):
    """`results` are rows of validation_results. The reference reads the rows themselves, in pandas."""
    gx = imported()
    from great_expectations.expectations.registry import get_expectation_impl

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    asset = context.data_sources.add_pandas("own").add_dataframe_asset("rows")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch(
        {"dataframe": table().to_pandas()}
    )
    for row, stated in zip(results.to_dicts(), expectations, strict=True):
        arguments = {key: value for key, value in stated.items() if key != "type"}
        wanted = batch.validate(get_expectation_impl(stated["type"])(**arguments))
        assert (row["expectation_type"], row["success"]) == (stated["type"], wanted.success), stated
        assert row["n_unexpected"] == wanted.result.get("unexpected_count"), stated
        if row["n_unexpected"] is None:
            assert np.isclose(float(row["observed_value"]), wanted.result["observed_value"]), stated
