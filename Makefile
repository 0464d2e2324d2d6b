PYTHON ?= python3
BIN := .venv/bin

.PHONY: gate test lint dashboard

gate: .venv/.installed
	$(BIN)/perfgate run

test: .venv/.installed-test
	$(BIN)/pytest -q -n auto --dist loadfile

lint: .venv/.installed-test .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

dashboard: .venv/.installed
	$(BIN)/python examples/history/build.py site

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
