PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/pip install --quiet
# dbt 1.12 downloads from the internet while it installs, so only a Python that needs it gets it.
DBT := 'dbt-core<1.12; python_version < "3.14"'
PYTEST := $(BIN)/pytest --numprocesses auto --dist loadgroup --no-loadscope-reorder

export LIFTMART_TEST_OLD_DUCKDB := $(CURDIR)/.venv/old-duckdb

.PHONY: demo test test-slow test-servers test-all test-long lint benchmark install-all

demo: .venv/installed
	$(BIN)/liftmart demo liftmart-demo

test: .venv/installed-test
	$(PYTEST)

test-slow: .venv/installed-test .venv/old-duckdb
	$(PYTEST) -m 'slow and not long'

test-servers: .venv/installed-all
	$(PYTEST) -m 'servers and not long'

test-all: .venv/installed-all .venv/old-duckdb
	$(PYTEST) -m 'not long' --durations 25

test-long: .venv/installed-all
	$(BIN)/pytest -m long

benchmark: .venv/installed-test
	$(BIN)/python -m benchmarks.scale

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/dbt build --quiet  # the models read their parents' columns, so SQLFluff needs them built
	$(BIN)/sqlfluff lint models tests/dbt

install-all: .venv/installed-all .venv/old-duckdb

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable . $(DBT)
	touch $@

.venv/installed-all: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable '.[test,lint,postgres,spark,bigquery,snowflake,databricks,stand-ins]' $(DBT)
	touch $@ .venv/installed-test .venv/installed-lint

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable '.[$*]' $(DBT)
	touch $@

.venv/old-duckdb: | $(BIN)/pip
	$(INSTALL) --target $@ --requirement .ci/old-duckdb.txt
