PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
CXX_SOURCES := $(shell find pybridge ns3_scenarios examples benchmarks tests -name '*.cc' -o -name '*.h')
BUILD_INPUTS := $(filter pybridge/% ns3_scenarios/%,$(CXX_SOURCES)) $(wildcard CMakeLists.txt */CMakeLists.txt)

.PHONY: setup rebuild run test lint format pretrained sb3

setup: .venv/installed

# For a change that make cannot see, such as another Boost_ROOT.
rebuild:
	rm -f .venv/installed
	$(MAKE) setup

run: setup
	$(BIN)/python agents/run_dqn.py --scenario dense

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@$(BIN)/clang-format --dry-run --Werror $(CXX_SOURCES)

format: setup
	$(BIN)/ruff check --fix --quiet --exit-zero .
	$(BIN)/ruff format --quiet .
	@$(BIN)/clang-format -i $(CXX_SOURCES)

# The tests of Stable-Baselines3 are skipped without this. It brings PyTorch, which is large.
sb3: setup
	$(PIP) sb3-contrib

pretrained: setup
	$(BIN)/rachlab pretrain --out runs/pretrain
	cp runs/pretrain/*.keras agents/rachlab_agents/pretrained/

.venv/build-tools: constraints.txt
	@command -v $(PYTHON) >/dev/null || { echo "There is no $(PYTHON). Install Python 3.11 to 3.13" \
		"(sudo apt install python3-dev python3-venv), or name yours in PYTHON."; exit 1; }
	@$(PYTHON) buildtools/preflight.py
	$(PYTHON) -m venv .venv
	$(PIP) scikit-build-core nanobind cmake ninja numpy ns3 tensorflow-cpu
	touch $@

# Without build isolation, an edit to the C++ rebuilds only what it touches.
.venv/installed: .venv/build-tools pyproject.toml $(BUILD_INPUTS)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(PIP) --no-build-isolation --editable '.[dev]' \
		--config-settings=cmake.define.CMAKE_COMPILE_WARNING_AS_ERROR=$(if $(CI),ON,OFF)
	touch $@
