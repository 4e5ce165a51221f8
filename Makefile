PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
# More processes than a small machine has cores: many tests wait for servers.
PYTEST := $(BIN)/pytest -n 4 --dist loadgroup
export SIZETRACK_HOME ?= $(CURDIR)/.sizetrack
unexport PYTHONDONTWRITEBYTECODE # the tests start many processes, and each would compile afresh

.PHONY: run test test-quick test-postgres test-wheels lint

run: .venv/installed
	$(BIN)/sizetrack serve --demo --port $(PORT)

test: .venv/dev-installed
	$(PYTEST)

test-quick: .venv/dev-installed
	$(BIN)/pytest -n 2 --ignore tests/browser -m 'not (slow or real_wheels)'

test-postgres: .venv/dev-installed
	TEST_ON_POSTGRES=1 $(PYTEST) tests/ingest tests/frontend --deselect tests/ingest/test_120_nights.py

test-wheels: .venv/dev-installed
	$(BIN)/pytest -m real_wheels

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python manage.py makemigrations --check --dry-run

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "sizetrack needs Python 3.11 or later; try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile -r requirements.txt -e .
	touch $@

.venv/dev-installed: .venv/installed requirements-dev.txt
	$(BIN)/pip install --quiet --no-compile -r requirements-dev.txt
	touch $@
