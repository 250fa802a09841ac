PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
MESSAGE_SOURCES := $(shell find msg srv cmake src/wsp_msgs -type f)

# uv saves the tests minutes. Running wsp needs only pip, which follows the user's own settings.
USE_UV ?= $(filter test% lint format,$(MAKECMDGOALS))
ifeq ($(USE_UV),)
INSTALLER := .venv/created
INSTALL := $(BIN)/pip install --quiet -c constraints.txt
else
INSTALLER := $(BIN)/uv
INSTALL := $(BIN)/uv pip install --quiet -c constraints.txt --python $(BIN)/python
endif

# The tests start hundreds of processes, and each would compile wsp anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup teleop example test test-unit test-fast lint format clean

setup: .venv/installed

# It installs only what a first take needs. Flags go in ARGS, as in: make teleop ARGS="--port 9000"
teleop: .venv/installed-core
	$(BIN)/wsp teleop $(ARGS)

# From ten demonstrations to a policy's score. Flags go in ARGS, as in: make example ARGS="--seeds 3"
example: .venv/installed-train
	$(BIN)/python examples/ten_demonstrations/run.py $(ARGS)

# Choose tests with ARGS, as in: make test ARGS="-k undo"
# The set-up, the linters and the unit tier overlap. The other tiers have the machine to themselves.
test:
ifdef ARGS
	$(MAKE) --no-print-directory --jobs=2 lint
	$(PYTEST) $(ARGS)
else
	$(MAKE) --no-print-directory --jobs=2 lint test-unit
	$(PYTEST) --ignore test/unit
endif

# The unit tier runs by itself, which lets it check that it loads no ROS, SAPIEN or browser.
test-unit: .venv/installed-dev
	$(PYTEST) test/unit

test-fast: test-unit
	$(PYTEST) test/sim -m "not slow"

lint: .venv/installed-dev node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	node_modules/.bin/eslint .

format: .venv/installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

clean:
	rm -rf .venv node_modules build install log

.venv/created: scripts/system-packages.sh
	scripts/system-packages.sh run $(PYTHON)
	test -x $(BIN)/pip || $(PYTHON) -m venv --clear .venv
	touch $@

# Without MAKEFLAGS, the compiler uses every core whatever --jobs says.
.venv/installed: EXTRAS := [arms,headset,humanoid,plots]
.venv/installed .venv/installed-core: pyproject.toml constraints.txt $(MESSAGE_SOURCES) | $(INSTALLER)
	@echo "Installing wsp into .venv and compiling its messages. This takes a few minutes, once."
	MAKEFLAGS= $(INSTALL) -e ".$(EXTRAS)"
	$(BIN)/python -m compileall -q src
	touch $@ .venv/installed-core

# Always with pip, as its settings are where a user chooses torch's build for their machine.
.venv/installed-train: .venv/installed
	$(BIN)/pip install --quiet -c constraints.txt onnx torch
	touch $@

.venv/installed-dev: .venv/installed-train requirements-dev.txt | $(INSTALLER)
	$(INSTALL) -r requirements-dev.txt
	touch $@

$(BIN)/uv: | .venv/created
	$(BIN)/pip install --quiet -c constraints.txt uv

node_modules/installed: package.json | .venv/created
	scripts/system-packages.sh test $(PYTHON)
	npm install --no-package-lock --no-audit --no-fund --silent
	touch $@
