# Each target sets up what it needs in $(VENV), and does so again when pyproject.toml changes.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-windows lint docs bench picture check-install check-floors check-pi

demo: $(VENV)/.light-installed
	$(BIN)/weedscout demo

# A file at a time on each of two cores. PyTorch's own threads would only wait for each other.
test: $(VENV)/.dev-installed tests/geo/node_modules
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

# Windows' Python and wheels under Wine. It needs wine, binutils and micromamba.
WINDOWS ?= .venv-windows
TESTS ?= tests/geo/test_lost_work.py tests/geo/test_commands.py \
	$(addprefix tests/detect/test_,windows.py full_disk.py output_folder.py resume.py command.py) \
	$(addprefix tests/video/test_,command.py live.py streams.py)
# Wine's own C runtime lacks functions that NumPy calls, so Microsoft's is used.
NATIVE := ucrtbase,vcruntime140,vcruntime140_1,msvcp140,msvcp140_1,msvcp140_2,concrt140
WINE := WINEPREFIX="$(abspath $(WINDOWS))/wine" WINEDEBUG=-all LC_ALL=C.UTF-8 \
	WINEDLLOVERRIDES="$(NATIVE)=n,b;mscoree,mshtml=" wine

# Under Wine, Python cannot start with its output in a file, hence the pipe.
test-windows: SHELL := bash -o pipefail
test-windows: $(WINDOWS)/.installed
	PYTHONPATH="Z:$(CURDIR)/src" WINEPATH="$(abspath $(WINDOWS))/python/Library/bin" \
		$(WINE) $(WINDOWS)/python/python.exe -m pytest $(TESTS) </dev/null 2>&1 | cat

lint: $(VENV)/.dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.dev-installed
	$(BIN)/mkdocs build

# Each of these installs weedscout afresh, in a temporary folder.
check-install:
	bash .ci/check-install

check-floors: tests/geo/node_modules
check-floors check-pi: $(VENV)/.dev-installed
	VENV=$(VENV) bash .ci/$@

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

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install uv

$(WINDOWS)/.created:
	micromamba create --yes --quiet --prefix "$(abspath $(WINDOWS))/python" --platform win-64 \
		--channel conda-forge python=3.11 ucrt vc14_runtime
	# It holds only pip, and Windows could not tell it from Lib.
	rm -rf $(WINDOWS)/python/lib
	# Wheels built with Rust take their random bytes from a library that Wine 8 lacks.
	cd $(WINDOWS)/python && echo 'EXPORTS ProcessPrng = advapi32.SystemFunction036' >random.def && \
		ld -m i386pep --shared --entry 0 -o bcryptprimitives.dll random.def
	$(WINE) winecfg -v win10
	touch $@

$(WINDOWS)/.installed: pyproject.toml $(WINDOWS)/.created | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --python-platform windows \
		--python-version 3.11 --target $(WINDOWS)/python/Lib/site-packages \
		'.[geo,video,heic]' pytest hypothesis onnx lxml
	touch $@

# An independent reader of ISOXML. Without npm, the test that uses it is skipped.
tests/geo/node_modules: tests/geo/package.json
	if command -v npm >/dev/null; then \
		npm install --no-package-lock --no-audit --no-fund --prefix tests/geo && touch $@; \
	fi
