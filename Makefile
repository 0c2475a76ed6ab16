# Each target sets up what it needs in .venv. Slicer 5.12 has Python 3.12, so that is used where it can be found.
PYTHON ?= $(shell for python in python3.12 $$HOME/.pyenv/versions/3.12*/bin/python python3; do \
	$$python -c '' 2>/dev/null && { echo $$python; break; }; done)
MARKED := not slow
BIN := .venv/bin
PINS := $(wildcard RadiomicsHCCLib/worker/packages/*.txt)
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses 2 --dist loadfile --durations 10

# pip compiles nothing, since most of what it installs is never imported. Python keeps what it does compile.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-library test-modules test-desktop lint benchmark screenshots package models \
	system-libraries desktop-tools

demo: .venv/runtime-installed
	$(BIN)/radiomics-hcc demo demo-output

# Two runs, as in use: the library's tests never load Slicer's libraries. Side by side, they leave no core idle.
test: .venv/dev-installed system-libraries
	$(MAKE) --jobs 2 --keep-going --output-sync test-library test-modules

test-slow:
	$(MAKE) test MARKED=slow

test-library:
	$(PYTEST) -m "$(MARKED)" Testing/Lib

test-modules:
	$(PYTEST) -m "$(MARKED)" Testing/Slicer

test-desktop: .venv/dev-installed desktop-tools
	SLICER="$(SLICER)" $(BIN)/pytest --durations 10 Testing/desktop

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/dev-installed system-libraries
	failed=; for script in $$(grep -l __main__ Testing/benchmarks/*.py); do \
		name=$$(basename $$script .py); echo "== $$name"; \
		$(BIN)/python -m Testing.benchmarks.$$name || failed="$$failed $$name"; done; \
	test -z "$$failed" || { echo "Failed or missed a target:$$failed"; exit 1; }

screenshots: .venv/dev-installed desktop-tools
	SLICER="$(SLICER)" $(BIN)/python -m Testing.desktop.screenshots

package:
	$(PYTHON) scripts/package.py $(if $(MACOS_REVISION),--macos-revision $(MACOS_REVISION))

models: .venv/dev-installed
	$(BIN)/python scripts/train_embedded_models.py \
		"$${RADIOMICS_HCC_TEST_DATA:-../shared/data}/tables/hcc_vs_cholangiocarcinoma/radiomiques_global.xlsx"

system-libraries:
	sh scripts/install_system_libraries.sh

desktop-tools:
	@test -x "$(SLICER)" || { echo "Name desktop Slicer's launcher: make $(MAKECMDGOALS) SLICER=/path/to/Slicer"; exit 2; }
	sh scripts/install_system_libraries.sh xvfb xdotool openbox

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runtime-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable .
	touch $@

# The tests run on the very versions that Slicer's users get.
.venv/dev-installed: pyproject.toml $(PINS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile $(addprefix --constraint ,$(PINS)) --editable '.[dev]'
	touch $@ .venv/runtime-installed
