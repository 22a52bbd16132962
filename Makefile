PYTHON ?= python3
CONDA ?= micromamba
BIN := .venv/bin
LOWEST ?= .venv/lowest
PEERS := .venv/peers
READY := .venv/.ready
EXTRAS := audio,chem,conformance,lora,maths,onnx,optuna,privacy,proteins,rl,sentences,slurm,tensorboard,vision
SMOKE_TESTS := tests/conformance/test_methods.py::TestMethods::test_run_directory_follows_the_contract \
  tests/conformance/test_methods.py::TestMethods::test_baseline_takes_a_step \
  tests/data/test_sources.py tests/parts/test_endpoint.py
CLAIMS := $(notdir $(wildcard conf/papers/*))
BENCHMARKS := $(basename $(notdir $(filter-out %/__init__.py %/measure.py %/page.py %/gpu_check.py,$(wildcard benchmarks/*.py))))

.PHONY: run setup test test-slow test-device test-lowest check-sources lint format peers bench claims tables docs gpu-check gpu-bench lean

run: $(READY)  ## Fine-tune distilgpt2 with EMO; ARGS adds settings
	$(BIN)/python run.py method=emo data=pydoc $(ARGS)

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

lean: $(READY)  ## Lean 4 without Mathlib (3.7 GB), for proof search; needs micromamba, or CONDA=conda
	test -x .venv/lean/bin/lean || $(CONDA) create --yes --quiet --prefix $(CURDIR)/.venv/lean --channel conda-forge lean4=4.33.0

test: $(READY)
	$(BIN)/pytest -n 2 -m 'not slow'

test-slow: $(READY)  ## Processes, kills and installs
	$(BIN)/pytest -n 2 -m slow

test-device: $(READY)  ## Every module on a simulated GPU, and Triton's kernels in its interpreter
	TRITON_INTERPRET=1 $(BIN)/pytest -n 2 tests/device

test-lowest:  ## The smoke tests, with each dependency at its lower bound, in a venv of their own
	test -x $(LOWEST)/bin/uv || { $(PYTHON) -m venv $(LOWEST) && $(LOWEST)/bin/python -m pip install --quiet uv; }
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --upgrade --resolution lowest-direct --editable '.[$(EXTRAS)]' 'hypothesis>=6.100'
	$(LOWEST)/bin/pytest -m 'not slow' $(SMOKE_TESTS)

check-sources: $(READY)  ## Asks every address and Hub name in the configs whether it is there; ARGS names other folders of configs
	$(BIN)/python -m tools.check_sources $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

peers: $(PEERS)/.ready  ## The libraries that benchmarks/jobs.py compares with, in a venv of their own

$(PEERS)/.ready: $(READY) benchmarks/peers/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	grep -E '^(torch|torch.geometric|transformers)==' constraints.txt > $(PEERS)/shared.txt
	$(PEERS)/bin/python -m pip install --quiet --constraint $(PEERS)/shared.txt --requirement benchmarks/peers/requirements.txt
	touch $@

bench: $(READY) peers  ## Needs a quiet machine, and writes docs/performance.md
	$(BIN)/python -m benchmarks.page docs/performance.md $(BENCHMARKS)

claims: $(READY)  ## Continues where it stopped, and renews docs/results
	status=0; for name in $(CLAIMS); do \
	  case $$name in */*) study=$$name;; *) study=$$name/claim;; esac; \
	  $(BIN)/python run.py experiment=$$study $(ARGS) hydra.sweep.dir=outputs/claims/$$name \
	    && finished="$$finished outputs/claims/$$name" || status=$$?; \
	  test $$status -lt 128 || break; \
	done; \
	$(BIN)/python -m tools.store_results docs/results $$finished && $(MAKE) docs && exit $$status

tables: $(READY)  ## As in: make tables PAPER=laser CELLS='mutag_*'. Continues where it stopped, and renews docs/results
	$(BIN)/python run.py experiment=$(PAPER)/table 'study.only=[$(CELLS)]' $(ARGS) hydra.sweep.dir=outputs/tables/$(PAPER); \
	status=$$?; $(BIN)/python -m tools.store_results docs/results outputs/tables/$(PAPER) && $(MAKE) docs && exit $$status

docs: $(READY)  ## The page of data sets, and the stored results in the other pages
	$(BIN)/python -m tools.sources_page docs/data-sets.md
	$(BIN)/python -m tools.results_page

gpu-check: $(READY)  ## Every method's smoke setting on a GPU, within eight minutes; ON=cpu tries the check itself
	$(BIN)/python -m benchmarks.gpu_check outputs/gpu-check.md $(ON)

gpu-bench: $(READY)  ## The benchmarks, into a page of their own
	$(BIN)/python -m benchmarks.page outputs/gpu-performance.md $(filter-out jobs,$(BENCHMARKS))
