PYTHON ?= python3
BIN := .venv/bin

.PHONY: audit test lint

audit: .venv/installed
	$(BIN)/proof-audit check proofs --html report/index.html $(FLAGS)

test: .venv/installed
	$(BIN)/pytest -n auto --dist loadfile $(FLAGS)

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
