PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow test-servers test-long lint benchmark install-all

demo: .venv/installed
	$(BIN)/liftmart demo liftmart-demo

test: .venv/installed-test
	$(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder

test-slow: .venv/installed-test
	$(BIN)/pytest --numprocesses auto -m 'slow and not long'

test-servers: .venv/installed-test .venv/installed-postgres .venv/installed-spark
	$(BIN)/pytest -m 'servers and not long'

test-long: .venv/installed-test .venv/installed-spark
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

install-all: | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[test,lint,postgres,spark]'
	touch $(addprefix .venv/installed-,test lint postgres spark)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
