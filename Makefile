# Each target does its own set-up. `make install` alone is for a server of your own (PGXS).

PYTHON ?= python3
PG_CONFIG ?= pg_config
BIN := .venv/bin
PINS := cli/pg_memory_cli/embedded/pins.txt
SQL := sql plpython/wrappers

.DEFAULT_GOAL := extension
.PHONY: setup demo dsn test lint pytest bench bench-peers pins freeze extension install uninstall clean

$(BIN)/uv: $(PINS)
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --constraint $(PINS) uv >&2
	@touch $@

.venv/.embedded: $(BIN)/uv pyproject.toml
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --constraints $(PINS) --editable '.[embedded,mcp]'
	@touch $@

.venv/.dev: $(BIN)/uv pyproject.toml
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --constraints $(PINS) --editable '.[dev]'
	@$(BIN)/python -m pg_memory_cli.embedded.conda
	@touch $@ .venv/.embedded

setup: .venv/.dev

demo: .venv/.embedded
	@$(BIN)/pg-memory demo

dsn: .venv/.embedded
	@$(BIN)/pg-memory up

test: lint pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

pytest: setup
	$(BIN)/python -m tests.cluster
	$(BIN)/pytest --numprocesses=auto

bench: setup
	$(BIN)/python -m bench $(DATA)

bench-peers: setup
	$(BIN)/python -m bench.peers $(DATA)

# Pins what is new in pyproject.toml. `make pins UPGRADE=--upgrade` moves the rest too.
pins:
	$(BIN)/uv pip compile --quiet --no-annotate --no-header --python $(BIN)/python \
		--extra dev $(UPGRADE) --output-file $(PINS) pyproject.toml
