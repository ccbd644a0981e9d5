PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
SCHEMA := .cache/github/node_modules/@octokit/graphql-schema/schema.json
LOWEST := .cache/lowest
# A quick part of the suite that uses every run-time library.
QUICK := tests/rules tests/test_tokens_and_proxies.py tests/test_daemon.py tests/test_delivery.py tests/test_commands.py \
	-k "rules or proxy or certificate or file_events_alone or burst_reaches or status_puts"

.PHONY: run test lowest lint bench train

run: .venv/installed
	$(BIN)/anu-watcher --config config.toml run

test: lint $(SCHEMA)
	$(BIN)/pytest --numprocesses 4 --quiet

lowest: $(LOWEST)/installed
	PYTHONPATH=$(CURDIR)/$(LOWEST) $(BIN)/pytest --quiet $(QUICK)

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

# The lowest versions that pyproject.toml allows. On PYTHONPATH, they hide those of the venv.
$(LOWEST)/installed: .ci/floors.py .venv/installed-dev
	rm -rf $(LOWEST)
	floors=$$($(BIN)/python .ci/floors.py) && \
		$(BIN)/pip install --quiet --no-compile --no-warn-conflicts --target $(LOWEST) $$floors
	touch $@

# Without npm the GitHub tests are skipped, except in CI, where they fail.
$(SCHEMA):
	-npm install --silent --no-save --ignore-scripts --prefix .cache/github @octokit/graphql-schema@16.0.0
