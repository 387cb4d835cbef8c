# Each target sets up what it needs in $(VENV).
PYTHON ?= python3
VENV ?= .venv
TORCH := torch==2.13.0
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet
HOME_VENV ?= build/home-assistant
PUBLIC := https://raw.githubusercontent.com
DEMO_MODEL := granite-4.0-350m
DEMO := $(BIN)/dtdr run --tools examples/home/tools.py --model $(DEMO_MODEL) --yes

.PHONY: assistant-bundle demo home-assistant test test-tools lint arm

demo: $(VENV)/.runtime
	$(DEMO) "Turn off the hall and kitchen lights, and start a timer for 2 minutes"
	$(DEMO) --explain "If it's below 18 degrees, set the heating to 21.5"
	$(DEMO) "Don't unlock the front door"
	$(BIN)/dtdr demo --folder .demo --model $(DEMO_MODEL)

test: test-tools lint
	$(BIN)/python -m pytest --numprocesses 2 --dist loadgroup

test-tools:
	@scripts/require npm:npm espeak-ng:espeak-ng pulseaudio:pulseaudio dbus-daemon:dbus-daemon

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

assistant-bundle: $(VENV)/.dev build/hwu.csv build/clinc.json
	$(BIN)/python models/assistant/generate.py build/assistant.jsonl --hwu build/hwu.csv --clinc build/clinc.json
	$(BIN)/dtdr export --tools models/assistant/tools.json --demos build/assistant.jsonl \
		--out models/assistant/bundle --layers 6 --epochs 4
	$(BIN)/python models/assistant/wording.py

# Public data, credited in models/assistant/public.py.
build/hwu.csv: URL := $(PUBLIC)/xliuhw/NLU-Evaluation-Data/master/AnnotatedData/NLU-Data-Home-Domain-Annotated-All.csv
build/clinc.json: URL := $(PUBLIC)/clinc/oos-eval/master/data/data_full.json
build/hwu.csv build/clinc.json:
	@scripts/require curl:curl
	curl --fail --location --create-dirs --remove-on-error --output $@ $(URL)

# Checks correctness on aarch64 under emulation. See docs/devices.md.
arm: $(VENV)/.runtime
	@scripts/require qemu-aarch64:qemu-user aarch64-linux-gnu-g++:g++-aarch64-linux-gnu apt-get:apt dpkg-deb:dpkg
	$(BIN)/python scripts/arm/run.py build/arm

$(BIN)/python:
	@scripts/require $(PYTHON):python3
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { echo "Missing: Python's venv module (Debian package python3-venv)" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml | $(BIN)/python
	@scripts/require cc:build-essential c++:build-essential
	wheel=$$($(BIN)/python scripts/llama_package.py wheel) && $(PIP) "$$wheel" --editable .
	@touch $@

# pip prefers a +cpu build of torch where one of its sources has it. On Linux, PyPI's own brings gigabytes
# of CUDA: set PIP_EXTRA_INDEX_URL to PyTorch's CPU index to avoid that.
$(VENV)/.dev: $(VENV)/.runtime
	$(PIP) $(TORCH) --editable '.[dev]'
	@touch $@

# Home Assistant gets a venv of its own, in the newer Python that it needs. See docs/home-assistant.md.
home-assistant: $(VENV)/.runtime $(HOME_VENV)/.installed
	$(HOME_VENV)/bin/python scripts/home_assistant/run.py --dtdr $(BIN)/dtdr --model $(DEMO_MODEL)

$(HOME_VENV)/.installed: scripts/home_assistant/install scripts/home_assistant/requirements.txt
	scripts/home_assistant/install $(HOME_VENV) $(HOME_ASSISTANT_PYTHON)
	@touch $@
