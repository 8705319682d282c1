# Each target does its own set-up, in .venv. Only the PGXS targets at the end need none.

PYTHON ?= python3
PG_CONFIG ?= pg_config
BIN := .venv/bin
PINS := cli/pg_memory_cli/embedded/pins.txt
BUILD ?= build/extension
CHROOT ?= /var/tmp/pg_memory-debian13
INSTALL_CHECKOUT := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraints $(PINS) --editable

.DEFAULT_GOAL := extension
.PHONY: soak load limits stock dump
.PHONY: demo dsn setup test lint lint-python lint-sql test-runtime test-extension bench bench-peers \
	test-chunkshop pins freeze extension install uninstall clean

demo: .venv/.embedded
	@$(BIN)/pg-memory demo

dsn: .venv/.embedded
	@$(BIN)/pg-memory up

setup: .venv/.dev

test: setup
	@$(MAKE) --no-print-directory --jobs=3 --output-sync lint test-runtime
	$(BIN)/pytest --numprocesses=auto

# The behaviour tests again, on CREATE EXTENSION's install.
test-extension: test-runtime
	$(BIN)/pytest --numprocesses=auto --route=extension tests/sql

# Against the real chunkshop and pg-raggraph, which need the runtime's Python 3.12.
test-chunkshop: test-runtime
	$(BIN)/uv venv --quiet --clear build/chunkshop --python \
		"$$($(BIN)/python -c 'from tests.cluster import RUNTIME; print(RUNTIME.prefix)')/bin/python"
	$(BIN)/uv pip install --quiet --python build/chunkshop chunkshop==0.9.1 pg-raggraph==0.9.9 -e .
	$(BIN)/pytest tests/sql/test_chunkshop.py

test-runtime: setup
	$(BIN)/python -m tests.cluster

lint: lint-python lint-sql

lint-python: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lint-sql: setup
	$(BIN)/sqlfluff lint --disable-progress-bar .
	$(BIN)/python .ci/spot.py

# Writes docs/sql.md.
docs: setup
	$(BIN)/python -m tests.reference

bench: setup
	$(BIN)/python -m bench $(DATA) $(if $(ONLY),--only $(ONLY)) $(OPTIONS)

bench-peers: setup
	$(BIN)/python -m bench.peers $(DATA) $(OPTIONS)

# `make soak OPTIONS=--help` lists the options.
soak: setup
	$(BIN)/python -m tests.operations.soak $(OPTIONS)

load: setup
	$(BIN)/python -m bench.operations $(DATA) $(OPTIONS)

limits: setup
	$(BIN)/pytest --durations=7 tests/operations/test_limits.py tests/operations/largest_inputs.py

stock:
	tests/operations/stock_server.sh "$(CHROOT)"

dump: setup
	$(BIN)/python -m tests.operations.dumps

# Pins what is new in pyproject.toml. `make pins UPGRADE=--upgrade` moves the rest too.
pins: $(BIN)/uv
	@$(BIN)/uv pip compile --quiet --no-annotate --no-header --python $(BIN)/python --all-extras \
		--excludes $(dir $(PINS))excludes.txt $(UPGRADE) --output-file $(PINS) pyproject.toml

freeze:
	PYTHONPATH=cli $(PYTHON) -B -m pg_memory_cli.schema.freeze "$(NEXT)"

$(BIN)/uv: $(PINS)
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv >&2
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint $(PINS) uv >&2
	@touch $@

.venv/.embedded: $(BIN)/uv pyproject.toml
	@$(INSTALL_CHECKOUT) '.[embedded,mcp]'
	@touch $@

.venv/.dev: $(BIN)/uv pyproject.toml
	@$(INSTALL_CHECKOUT) '.[dev]'
	@$(BIN)/python -m pg_memory_cli.embedded.conda
	@touch $@ .venv/.embedded

# The extension, for the server that PG_CONFIG names.

extension:
	rm -rf "$(BUILD)"
	PYTHONPATH=cli $(PYTHON) -B -m pg_memory_cli.schema.extension "$(BUILD)"
	cp sql/extension/pgxs.mk "$(BUILD)/Makefile"

install uninstall: extension
	$(MAKE) -C "$(BUILD)" PG_CONFIG="$(PG_CONFIG)" $@

clean:
	rm -rf build dist
