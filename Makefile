PYTHON ?= python3
BIN := .venv/bin
COMMA := ,
PIP := -m pip install --disable-pip-version-check --prefer-binary

# The tested versions, or else any allowed ones that exist for this Python and system.
install = $(BIN)/python $(PIP) -r requirements.txt -e '$(1)' \
	|| { echo "Trying the other versions that pyproject.toml allows."; $(BIN)/python $(PIP) -e '$(1)'; } \
	|| { echo "If torch has no build for this Python, name another: make run PYTHON=python3.13"; exit 1; }

# A PYTHON that is named, and is not the one in .venv, makes .venv anew.
WHICH := -c 'import sys; print(sys.base_prefix, sys.version_info[:2])' 2>/dev/null
ifeq ($(origin PYTHON),command line)
RENEW := $(shell [ "$$($(PYTHON) $(WHICH))" = "$$($(BIN)/python $(WHICH))" ] || echo renew)
endif

# What the readers import, each at the lowest version that pyproject.toml allows.
READERS := chardet|clevercsv|dateparser|filelock|lazy-loader|networkx|numpy|pandas|platformdirs|pooch|psutil|pyarrow|python-calamine|rich|scipy|typer|XlsxWriter|xopen

.PHONY: run test test-all test-lowest test-platforms lint demo bench bench-gpu renew

# Options for the app or for pytest go in ARGS: make run ARGS="--port 9000"
run: .venv/has-app
	$(BIN)/lightgcn-explorer app $(ARGS)

# A process for each core, with one thread each: tests' tensors are too small to share out.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --dist worksteal

test: .venv/has-dev
	$(PYTEST) -m "not slow" --maxprocesses 8 $(ARGS)

# Each process of the rest starts a server and a browser of its own.
test-all: test
	$(PYTEST) -m slow --maxprocesses 4 $(ARGS)

test-lowest: .venv/has-lowest
	.venv/lowest/bin/python -m pytest tests/formats tests/datasets/test_load.py -k "not real_data" $(ARGS)

# Firefox, WebKit and Windows Python. First run tests/platforms/install.sh, as root.
test-platforms: .venv/has-platforms
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m pytest tests/platforms/tour.py $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.3.8 check --error-on-warnings

# The page for the recipes example, in a folder that any static host can serve.
demo: .venv/has-app
	$(BIN)/lightgcn-explorer compare recipes --out build/demo/index.html

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

# Installs nothing, as a GPU server may have its own build of torch to suit its card.
bench-gpu:
	$(if $(filter command,$(origin PYTHON)),$(PYTHON),$(firstword $(wildcard $(BIN)/python) $(PYTHON))) -m benchmarks.gpu

$(BIN)/python: $(RENEW)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Name one: make run PYTHON=python3.11")'
	$(PYTHON) -m venv --clear .venv

.venv/has-app: requirements.txt pyproject.toml $(RENEW) | $(BIN)/python
	$(call install,.)
	touch $@

.venv/has-dev: requirements.txt pyproject.toml $(RENEW) | $(BIN)/python
	$(call install,.[dev$(COMMA)cluster])
	touch $@ .venv/has-app

.venv/has-bench: requirements.txt pyproject.toml $(RENEW) | $(BIN)/python
	$(call install,.[bench$(COMMA)dev$(COMMA)cluster])
	touch $@ .venv/has-dev .venv/has-app

.venv/has-platforms: .venv/has-dev
	$(call install,.[platforms])
	touch $@

.venv/has-lowest: pyproject.toml $(RENEW) | $(BIN)/python
	$(BIN)/python -m venv --clear .venv/lowest
	.venv/lowest/bin/python $(PIP) --quiet pytest hypothesis \
		$$(sed -nE 's/^ *"($(READERS))>=([0-9.]+).*/\1==\2/p' pyproject.toml)
	touch $@
