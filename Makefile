PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SIDE_BY_SIDE := -n logical --maxprocesses 4 --dist loadfile

.PHONY: run paper test quick test-lowest lint bench baseline reference companions field

# The demo, on built-in datasets: run, statistics, figures and the report page.
run: $(VENV)/installed
	$(BIN)/pcc run configs/demo.yaml
	$(BIN)/pcc stats results/demo
	$(BIN)/pcc plot results/demo
	@$(BIN)/pcc report results/demo

# The paper's study. Status 1 (a dataset unavailable, a job failed) still leaves results to
# analyse, so it is held back until the end.
paper: $(VENV)/installed
	$(BIN)/pcc run configs/paper.yaml $(ARGS); status=$$?; \
	[ $$status -le 1 ] || exit $$status; \
	$(BIN)/pcc stats results/paper && $(BIN)/pcc plot results/paper && \
	$(BIN)/pcc report results/paper && exit $$status

# ARGS="-n 0" runs the tests in one process.
test: $(VENV)/installed-dev
	$(BIN)/pytest $(SIDE_BY_SIDE) $(ARGS)

# All but the tests that are marked slow.
quick: $(VENV)/installed-dev
	$(BIN)/pytest $(SIDE_BY_SIDE) -m "not slow" $(ARGS)

# The tests on the lowest versions that pyproject.toml allows, in an environment of their own.
test-lowest: $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/lowest
	$(BIN)/uv pip install --quiet --python build/lowest --compile-bytecode \
	--resolution lowest-direct --editable '.[test]'
	build/lowest/bin/pytest $(SIDE_BY_SIDE) $(ARGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# For instance: make bench ARGS="weka --only yeast"
bench: $(VENV)/installed-dev
	@$(BIN)/python -m benchmarks $(ARGS)

# Renew the regression baseline, after a change that is meant to move the metrics.
baseline: $(VENV)/installed
	rm -rf build/baseline
	PCC_HOST_LABEL=baseline $(BIN)/pcc run configs/ci.yaml --out build/baseline
	mkdir -p tests/baseline
	cp build/baseline/study.json build/baseline/runs.csv tests/baseline/

# Renew the published runs, on an idle machine.
reference: $(VENV)/installed
	$(call run,paper,reference)
	$(call publish,reference)
	rm -rf $(addprefix results/reference/,stats figures tables report.html)
	for stage in stats plot report; do $(BIN)/pcc $$stage results/reference || exit; done

# `truth` starts from the reference run, so that only its one new method is run.
companions: $(VENV)/installed
	rm -rf build/truth && mkdir -p build/truth
	cp $(addprefix results/reference/,study.json runs.csv builds.csv.gz) build/truth/
	PCC_HOST_LABEL=reference $(BIN)/pcc run truth --out build/truth || [ $$? = 1 ]
	$(call publish,truth)
	$(call run,costly,costly)
	$(call publish,costly)
	$(call run,beam,beam)
	$(call publish,beam)

field: $(VENV)/installed
	$(call run,field,field,--jobs 2)
	$(call publish,field)
	$(BIN)/pcc plot build/field && cp build/field/figures/tradeoff_micro_f1.png docs/choosing.png

# Status 1 (a dataset unavailable) still leaves results.
define run
rm -rf build/$2
PCC_HOST_LABEL=reference $(BIN)/pcc run $1 --out build/$2 $3 || [ $$? = 1 ]
endef

# A published run has no journal, and keeps the builds of the first fold and seed only.
define publish
mkdir -p results/$1
cp build/$1/study.json build/$1/runs.csv results/$1/
gzip -dc build/$1/builds.csv.gz | awk -F, 'NR == 1 || ($$4 == 0 && $$5 == 0)' | \
gzip -9n > results/$1/builds.csv.gz
endef

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
	"pcc-bench needs Python 3.11 or later; name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml pcc_bench/version.py | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/installed-dev: pyproject.toml pcc_bench/version.py | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ $(VENV)/installed
