"""The manual's examples that these tests do not run, each with its reason."""

# By page, and by text that the example holds.
EXAMPLES = {
    ("README.md", "make demo"): "They install packages. The demo itself is run.",
    ("docs/how-to/recipes.md", ""): "tests/metrics/test_recipes.py runs the whole page.",
    ("docs/how-to/extending.md", "dbt deps"): "tests/test_example_project.py runs it.",
    ("docs/how-to/extending.md", "{% macro"): "They match the files of that example project.",
    ("docs/how-to/dbt.md", "dbt build"): "tests/marts/test_dbt_project.py runs it.",
    ("docs/how-to/own-data.md", "liftmart init"): "The README's same commands are run.",
    ("docs/how-to/scheduling.md", "15 6 * * * cd"): "It needs cron.",
    ("docs/how-to/scheduling.md", "runs-on:"): "It needs GitHub Actions.",
    ("docs/how-to/scheduling.md", "BashOperator"): "It needs Airflow.",
    ("docs/how-to/scheduling.md", "LIFTMART_MEMORY_LIMIT"): "It would limit the tests' process.",
    ("docs/how-to/warehouses.md", "check-warehouse"): "tests/warehouse/test_snowflake.py runs it.",
    **{
        (f"docs/reference/{name}.md", ""): "They need a server or a service of the reader's."
        for name in ("bigquery", "databricks", "spark")
    },
    ("docs/how-to/warehouses.md", "--target postgres"): "It needs a server of the reader's.",
}
# Single commands, in examples that are otherwise run.
COMMANDS = {"pip install .": "It installs packages. .ci/run tries the package that it builds."}
# Blocks that only show what a few rows of a file look like.
LANGUAGES = {"csv", "json"}


def covers(key, example):
    page, text = key
    return example.page == page and text in example.text


def is_exempt(example):
    is_only_shown = example.language in LANGUAGES and not example.file
    return is_only_shown or any(covers(key, example) for key in EXAMPLES)
