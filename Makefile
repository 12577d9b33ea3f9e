PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint pytest manual site mutants bench

demo: .venv/installed
	@$(BIN)/python examples/demo.py

test: lint pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

manual: .venv/installed
	$(BIN)/python tools/reference.py
	OMP_NUM_THREADS=1 $(BIN)/python tools/pages.py $(PAGES)
	$(BIN)/python tools/screenshot.py

site: .venv/installed
	$(BIN)/mkdocs build

mutants: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/mutmut run
	$(BIN)/mutmut results

bench: .venv/installed .venv/peers/installed
	$(BIN)/python benchmarks/speed.py --scale 0.1 1
	$(BIN)/python benchmarks/growth.py
	.venv/peers/bin/python benchmarks/ratios.py
	$(BIN)/python benchmarks/peers.py .venv/peers/bin/python --plot docs/figures/peers.png

.venv/peers/installed: benchmarks/peers.txt
	$(PYTHON) -m venv .venv/peers
	.venv/peers/bin/pip install --quiet --requirement $< --editable .
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable ".[dev]"
	touch $@
