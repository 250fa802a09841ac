PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# The tests start hundreds of processes, and each would compile wsp anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup teleop test test-fast lint format clean

setup: .venv/installed

# Flags go in ARGS, as in: make teleop ARGS="--port 9000"
teleop: setup
	$(BIN)/wsp teleop $(ARGS)

# Choose tests with ARGS, as in: make test ARGS="-k undo"
test: lint
ifdef ARGS
	$(PYTEST) $(ARGS)
else
	$(PYTEST) test/unit
	$(PYTEST) --ignore test/unit
endif

# The unit tier runs by itself, which lets it check that it loads no ROS, SAPIEN or browser.
test-fast: .venv/installed-dev
	$(PYTEST) test/unit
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

.venv/installed: pyproject.toml constraints.txt $(wildcard msg/* srv/* cmake/* cmake/*/*/* src/wsp_msgs/*)
	scripts/system-packages.sh run $(PYTHON)
	test -x $(BIN)/pip || $(PYTHON) -m venv --clear .venv
	@echo "Installing wsp into .venv and compiling its messages. This takes a few minutes, once."
	$(BIN)/pip install --quiet -c constraints.txt -e ".[headset,humanoid]"
	$(BIN)/python -m compileall -q src
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install --quiet -c constraints.txt -r requirements-dev.txt
	touch $@

node_modules/installed: package.json | .venv/installed-dev
	scripts/system-packages.sh test $(PYTHON)
	npm install --no-package-lock --no-audit --no-fund --silent
	touch $@
