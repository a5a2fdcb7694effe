PYTHON ?= python$(file < .python-version)
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
CXX_SOURCES := $(shell find pybridge ns3_scenarios examples benchmarks tests -name '*.cc' -o -name '*.h')
BUILD_INPUTS := $(filter pybridge/% ns3_scenarios/%,$(CXX_SOURCES)) $(wildcard CMakeLists.txt */CMakeLists.txt)

.PHONY: setup rebuild run test lint format pretrained sb3

setup:
	@$(MAKE) --no-print-directory --silent --jobs 3 .venv/installed

# For a change that make cannot see, such as another Boost_ROOT.
rebuild:
	rm -f .venv/built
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

.venv/created: .python-version
	@command -v $(PYTHON) >/dev/null || { echo "There is no $(PYTHON). Install Python $(file < .python-version)," \
		"with its headers, or name yours in PYTHON."; exit 1; }
	@$(PYTHON) buildtools/preflight.py
	$(PYTHON) -m venv --clear .venv
	touch $@

# ns-3's Python bindings need cppyy, which takes one core as long as all the rest takes the other.
.venv/cppyy: .venv/created constraints.txt
	PIP_COMPILE=0 CFLAGS="-g0 -DNDEBUG" CXXFLAGS="-g0 -DNDEBUG" \
		$(BIN)/pip wheel --quiet --constraint constraints.txt --wheel-dir .venv/wheels cppyy
	touch $@

.venv/libraries: .venv/created constraints.txt pyproject.toml
	echo "Installing the libraries into .venv."
	$(BIN)/python buildtools/requirements.py dev > .venv/requirements.txt
	$(BIN)/python buildtools/ns3_wheel.py .venv/wheels
	$(PIP) --no-deps --no-index --find-links .venv/wheels ns3
	$(PIP) --no-compile --no-warn-conflicts --requirement .venv/requirements.txt \
		scikit-build-core nanobind cmake ninja tensorflow-cpu
	touch $@

# Without build isolation, an edit to the C++ rebuilds only what it touches.
.venv/built: .venv/libraries $(BUILD_INPUTS)
	echo "Compiling rachlab's ns-3 programs."
	PATH="$(CURDIR)/$(BIN):$$PATH" nice $(PIP) --no-build-isolation --no-deps --editable . \
		--config-settings=cmake.define.CMAKE_COMPILE_WARNING_AS_ERROR=$(if $(CI),ON,OFF)
	touch $@

# pip would do this before anything else could start, and for the libraries' own tests too.
.venv/bytecode: .venv/libraries
	nice $(BIN)/python -m compileall -qq -x '/tests?/' .venv/lib rachlab agents pybridge || true
	touch $@

.venv/installed: .venv/cppyy .venv/built .venv/bytecode
	$(PIP) --no-index --find-links .venv/wheels cppyy
	touch $@
