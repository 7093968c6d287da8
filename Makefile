PYTHON ?= python3
BIN := .venv/bin

.PHONY: example test quick lint bench

example: .venv/run.stamp
	$(BIN)/python -m gen specs/i8_hpa.yaml

test: .venv/dev.stamp
	sh tests/install-tools.sh
	$(BIN)/python -m compileall -q gen
	$(BIN)/python -m pytest -n auto --dist worksteal

quick: .venv/dev.stamp
	$(BIN)/python -m pytest -n auto --dist worksteal -m 'not slow'

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/run.stamp
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/code_size.py
	$(BIN)/python benchmarks/gemm_counts.py

.venv/run.stamp: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev.stamp: .venv/run.stamp
	$(BIN)/pip install --quiet --editable '.[dev,ptx]'
	touch $@
