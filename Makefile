# Each target sets up what it needs in $(VENV), and does so again when pyproject.toml changes.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench picture

demo: $(VENV)/.light-installed
	$(BIN)/weedscout demo

# A file at a time on each of two cores. PyTorch's own threads would only wait for each other.
test: $(VENV)/.dev-installed tests/geo/node_modules
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: $(VENV)/.dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev-installed
	$(BIN)/python -m benchmarks all

picture: $(VENV)/.light-installed
	$(BIN)/python docs/images/demo.py

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.light-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

$(VENV)/.dev-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[dev]'
	touch $@ $(VENV)/.light-installed

# An independent reader of ISOXML. Without npm, the test that uses it is skipped.
tests/geo/node_modules: tests/geo/package.json
	if command -v npm >/dev/null; then \
		npm install --no-package-lock --no-audit --no-fund --prefix tests/geo && touch $@; \
	fi
