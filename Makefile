PYTHON ?= python3
BIN := .venv/bin
PARALLEL := --numprocesses auto --maxprocesses 4 --dist worksteal
OLDEST := .venv/oldest
# What `make oldest` runs: the tests of the code that is in closest touch with each dependency. TESTS="tests src" runs them all.
TESTS := $(addprefix tests/,cli covariance data finding io problem report rows text page/test_server.py) \
	$(patsubst %,tests/models/test_%.py,designs draws estimators networks new_rows)

.PHONY: demo test lint pytest oldest installs manual site mutants bench

demo: .venv/installed
	@$(BIN)/python examples/demo.py

test: lint pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest $(PARALLEL)

# Two versions of numba would overwrite each other's cache. The manual shows the newest versions' figures.
# The warning is pytest's, about the way in which an old scikit-learn hands over its checks.
oldest: $(OLDEST)/installed
	OMP_NUM_THREADS=1 NUMBA_CACHE_DIR=$(abspath $(OLDEST))/numba $(OLDEST)/bin/pytest $(PARALLEL) $(TESTS) \
		--ignore tests/test_manual.py -W "ignore:Passing a non-Collection iterable to parametrize"

installs: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/python tools/installs.py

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

# Each floor is found by itself, so that floors which clash fail to install, instead of giving way unseen.
# pyAgrum wants a later scikit-learn than we do, but for a part of it that we do not use.
$(OLDEST)/installed: .venv/installed
	$(BIN)/uv venv --quiet --clear --python 3.11 $(OLDEST)
	$(BIN)/uv pip compile --quiet --python $(OLDEST) --resolution lowest-direct --no-deps --extra all pyproject.toml > $(OLDEST)/floors.txt
	grep ^scikit-learn $(OLDEST)/floors.txt > $(OLDEST)/overrides.txt
	$(BIN)/uv pip install --quiet --python $(OLDEST) --constraints $(OLDEST)/floors.txt --overrides $(OLDEST)/overrides.txt --editable ".[test]"
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable ".[dev]"
	touch $@
