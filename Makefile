PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo test test-cluster lint format docs

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "snpbench needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q workflow_scripts
	touch $@

demo: $(INSTALLED)
	$(BIN)/snpbench run --configfile config/demo.yaml --cores $(CORES) --scheduler greedy --quiet rules host reason

test: $(INSTALLED)
	$(BIN)/python -m pytest -n $(CORES) --dist loadgroup -m 'not cluster and not conda'

# Needs root, Slurm and conda: see CONTRIBUTING.md.
test-cluster: $(INSTALLED)
	$(BIN)/python -m pytest -n $(CORES) --dist loadgroup -m 'cluster or conda'

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

format: $(INSTALLED)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile rules

docs: $(INSTALLED)
	$(BIN)/python -m snpbench.config.reference config/README.md
