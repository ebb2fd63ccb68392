PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# PyPI's torch for Linux depends on gigabytes of CUDA, so the CPU build is tried first.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

.PHONY: demo test lint

demo: .venv/.installed
	$(BIN)/speechact waiting examples/project.jsonl
	$(BIN)/speechact actions examples/project.jsonl --open
	$(BIN)/speechact label examples/list.mbox

test: lint
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --no-deps --retries 0 --timeout 15 --index-url $(TORCH_INDEX) torch 2>/dev/null \
		|| echo "No CPU build of torch at $(TORCH_INDEX); using the default index."
	$(INSTALL) --editable .
	touch $@

.venv/.dev: .venv/.installed
	$(INSTALL) --editable ".[dev]"
	touch $@
