PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
SCHEMA := .cache/github/node_modules/@octokit/graphql-schema/schema.json

.PHONY: run test lint bench train

run: .venv/installed
	$(BIN)/anu-watcher --config config.toml run

test: lint $(SCHEMA)
	$(BIN)/pytest --numprocesses 4 --quiet

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/anu-watcher --config config.toml preflight --base "$$(git hash-object -t tree /dev/null)"

bench: .venv/installed-dev $(SCHEMA)
	$(PIP) pre-commit lefthook
	FINDINGS="$(FINDINGS)" COMMITS="$(COMMITS)" REPOSITORIES="$(REPOSITORIES)" $(BIN)/python -m benchmarks $(ONLY)

train: .venv/installed-dev
	$(BIN)/python -m training $(DATA)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[notify]'
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[dev]'
	touch $@ .venv/installed

# Without npm the GitHub tests are skipped, except in CI, where they fail.
$(SCHEMA):
	-npm install --silent --no-save --ignore-scripts --prefix .cache/github @octokit/graphql-schema@16.0.0
