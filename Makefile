# Each target sets up what it needs in $(VENV).
PYTHON ?= python3
VENV ?= .venv
TORCH := torch==2.13.0
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet

.PHONY: demo test lint arm

demo: $(VENV)/.runtime
	$(BIN)/python -m dtdr.assistant.demo .demo

test: lint
	@scripts/require npm:npm git:git
	$(BIN)/python -m pytest

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Checks correctness on aarch64 under emulation. See docs/devices.md.
arm: $(VENV)/.runtime
	PYTHON=$(BIN)/python scripts/arm/run

$(BIN)/python:
	@scripts/require $(PYTHON):python3
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { echo "Missing: Python's venv module (Debian package python3-venv)" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml | $(BIN)/python
	@scripts/require cc:build-essential c++:build-essential
	wheel=$$($(BIN)/python scripts/llama_package.py wheel) && $(PIP) "$$wheel" --editable .
	@touch $@

# On Linux, PyPI's torch brings gigabytes of CUDA. Take a CPU build from pip's own sources, or else from PyTorch's.
$(VENV)/.dev: $(VENV)/.runtime
ifeq ($(shell uname -s),Linux)
	$(PIP) $(TORCH)+cpu 2>/dev/null || $(PIP) --index-url https://download.pytorch.org/whl/cpu $(TORCH)
endif
	$(PIP) $(TORCH) --editable '.[dev]'
	@touch $@
