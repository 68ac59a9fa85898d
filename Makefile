# Every target sets up what it needs: uv in .tools/, and the locked packages in .venv/.
PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --locked

BENCHMARKS := planning regret real_genes recruitment splitting rivals survival_split fairness \
	blend classifiers elastic_net several_classes survival competing continuous decisions comparisons \
	coverage intervals final_model noise batches shift transfer absent_genes \
	reading scale limits waiting whole_study memory
REPRODUCTIONS := dobbin_simon thakur thakur_metabric cohorts

.PHONY: demo test test-extended transcripts test-slow test-versions test-oldest lint docs bench reproduce mutants

demo: $(UV)
	$(RUN) cohortsplit demo --out demo

# A file's tests share their studies, so each file goes to one worker.
PYTEST_OPTIONS ?= -n auto --maxprocesses 4 --dist loadfile

test: $(UV)
	$(RUN) --all-extras pytest $(PYTEST_OPTIONS)

test-extended: $(UV)
	$(RUN) --all-extras pytest $(PYTEST_OPTIONS) -m 'extended and not slow'

# In one process, since the mishaps share their files.
transcripts: $(UV)
	REWRITE_TRANSCRIPTS=1 $(RUN) --all-extras pytest -m '' tests/claims/test_transcripts.py tests/claims/test_mishaps.py

test-slow: $(UV)
	$(RUN) --all-extras pytest -n auto --maxprocesses 4 -m slow

# The oldest versions that pyproject.toml allows, then the newest on each Python. Any warning fails a test, and
# PYTHONWARNINGS carries that to workers and subprocesses. uv finds or downloads each Python.
STRICT := PYTHONWARNINGS=error::DeprecationWarning,error::FutureWarning
NO_ANNDATA := dask,r,spss
AS_IN_CI := -m 'not slow and not manual'

test-versions: test-oldest test-newest-3.11 test-newest-3.12 test-newest-3.13

# The estimator checks of scikit-learn 1.6 cannot be imported beside anndata without SCIPY_ARRAY_API.
test-oldest: $(UV)
	PYENV_VERSION=3.11 $(UV) venv --clear --python 3.11 .venv-oldest
	$(UV) pip install --python .venv-oldest --resolution lowest-direct --editable '.[all]' --group test
	SCIPY_ARRAY_API=1 .venv-oldest/bin/pytest $(PYTEST_OPTIONS) $(AS_IN_CI)

# On Python 3.11 anndata would hold pandas at 2.
test-newest-%: $(UV)
	PYENV_VERSION=$* $(UV) venv --clear --python $* .venv-$*
	$(UV) pip install --python .venv-$* --upgrade --editable '.[$(if $(filter 3.11,$*),$(NO_ANNDATA),all)]' --group test
	$(STRICT) .venv-$*/bin/pytest $(PYTEST_OPTIONS) $(AS_IN_CI)

lint: $(UV)
	$(RUN) --all-extras --group lint ruff check
	$(RUN) --all-extras --group lint ruff format --check
	$(RUN) --all-extras --group lint mypy
	$(RUN) --all-extras --group lint lint-imports

docs: $(UV)
	$(RUN) --all-extras --group docs mkdocs build --strict
	$(RUN) --all-extras --group docs pytest -n auto --maxprocesses 4 -m manual tests/test_manual.py

bench: $(UV)
	$(RUN) --group bench python -m benchmarks $(BENCHMARKS)

reproduce: $(UV)
	$(RUN) --group bench python -m benchmarks $(REPRODUCTIONS)

# Too slow for CI.
mutants: $(UV)
	$(RUN) --all-extras --group mutants python -m benchmarks.mutants

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet 'uv>=0.9'
