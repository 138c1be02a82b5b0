PYTHON ?= python3
# Only a run that skips nothing can be held to a figure, so .ci/run sets it.
LEAST_COVERAGE ?= 0
# One more than CI has cores, since many tests wait for a download, the engine or a stall.
WORKERS ?= 3
BIN := .venv/bin
PYTEST := $(BIN)/pytest
# The tests start thousands of Python processes, and each would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-quick test-long test-windows test-windows-long lint bench releases check-packages sweep-releases sweep-cuda sweep-images

demo: .venv/installed
	cd examples/numpy2 && ../../$(BIN)/envbuild bisect train.py -r requirements.txt --gpu none

test: .venv/developing .venv/programs/fetched
	rm -rf .coverage
	$(BIN)/coverage run -m pytest --numprocesses $(WORKERS) --dist loadgroup --durations 40 -m "not long"
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report --fail-under $(LEAST_COVERAGE)

test-quick: .venv/developing
	$(PYTEST) --numprocesses 2 tests/unit tests/released -m "not uv and not real and not docker"

test-long: .venv/developing .venv/programs/fetched
	$(PYTEST) --numprocesses 2 --dist loadgroup --durations 40 -m long

test-windows: .venv/developing
	$(PYTEST) --durations 10 tests/windows -m "not long"

test-windows-long: .venv/developing
	$(PYTEST) --capture=no tests/windows -m long

lint: .venv/developing
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/mypy --platform win32
	$(if $(shell command -v actionlint),actionlint .github/workflows/*.yml examples/ci/github.yml,@echo "actionlint is not installed: skipped")

bench: .venv/installed .venv/programs/fetched
	$(BIN)/python -m benchmarks $(ONLY)

releases: .venv/installed
	$(BIN)/python scripts/refresh_releases.py
	$(BIN)/python scripts/refresh_resolved.py

check-packages: .venv/developing
	$(BIN)/python scripts/check_packages.py $(ONLY)

sweep-releases sweep-cuda sweep-images: sweep-%: .venv/developing
	$(PYTEST) --verbose --capture=no tests/sweeps/test_$*.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/developing: .venv/installed
	$(BIN)/pip install --quiet --editable '.[test,lint]'
	touch $@

.venv/programs/fetched: scripts/fetch_test_programs.sh | .venv/installed
	scripts/fetch_test_programs.sh
	mkdir -p $(@D) && touch $@
