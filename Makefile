PYTHON ?= python3
BIN := .venv/bin
export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST

.PHONY: install demo test lint reference

install: .venv/installed

# The install is editable, so only the build files and the kernels call for another.
.venv/installed: setup.py pyproject.toml $(wildcard c4_*/*.pyx c4_*/*.pxi c4_*/*/*.pxi c4_*/*.h)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[ros,eval,onnx,test,lint]'
	touch $@

demo: install
	$(BIN)/c4 demo --out out/demo

test: install
	$(BIN)/python -m pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: install
	$(BIN)/python -m c4_tools.reference docs
