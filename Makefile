PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check -r requirements.txt -e

.PHONY: run test test-all lint bench bench-gpu

# Options for the app or for pytest go in ARGS: make run ARGS="--port 9000"
run: .venv/has-app
	$(BIN)/lightgcn-explorer app $(ARGS)

# A process for each core, with one thread each: tests' tensors are too small to share out.
test: .venv/has-dev
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -m "not slow" -n auto --maxprocesses 8 --dist worksteal $(ARGS)

# The rest start servers, browsers and workers of their own, so they go one at a time.
test-all: test
	$(BIN)/python -m pytest -m slow $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.3.8 check --error-on-warnings

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

# Uses PYTHON's own packages, as a GPU server has the build of torch that suits its card.
bench-gpu:
	$(PYTHON) -m benchmarks.gpu $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Name one: make run PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/has-app: requirements.txt pyproject.toml | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/has-dev: requirements.txt pyproject.toml | $(BIN)/python
	$(INSTALL) '.[dev,cluster]'
	touch $@ .venv/has-app

.venv/has-bench: requirements.txt pyproject.toml | $(BIN)/python
	$(INSTALL) '.[bench,dev,cluster]'
	touch $@ .venv/has-dev .venv/has-app
