PYTHON ?= python3
BIN := .venv/bin
# The install links each file, so it is made again when a folder gains or loses one.
FOLDERS := $(shell find api connectors daemon models -type d -not -name __pycache__)
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --config-settings editable_mode=strict

.PHONY: demo test test-long kernels lint benchmark

demo: .venv/installed
	$(BIN)/termsieve demo

test: kernels
	PATH="$(CURDIR)/$(BIN):$$PATH" pytest --numprocesses 4 --dist loadgroup -m 'not long' $(ARGS)

test-long:
	$(MAKE) test ARGS='-m long'

# Or every process that the first tests start would compile them for itself.
kernels: .venv/installed-test
	$(BIN)/python deploy/container/compile_kernels.py

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/installed-benchmark
	PATH="$(CURDIR)/$(BIN):$$PATH" python -m benchmarks.speed $(CORPUS) $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt $(FOLDERS) | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt $(FOLDERS) | $(BIN)/pip
	$(INSTALL) --editable '.[$*]'
	touch $@ .venv/installed
