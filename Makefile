PYTHON ?= python3
BIN := .venv/bin

RUN_PACKAGES := bubblewrap binutils gcc git libc6-dev make python3-venv valgrind
TEST_PACKAGES := $(RUN_PACKAGES) postgresql redis-server openssl chromium docker-compose \
	python3-setuptools shellcheck binaryen ccache clang-14 clang-15 g++ ldc lld lld-14 llvm-14 \
	xz-utils zstd default-jdk-headless ghc golang-go libdevel-nytprof-perl \
	automake cabal-install cmake dub meson libbenchmark-dev librust-criterion-dev

# The tests that need no server and little building. They take about two minutes with the lint.
QUICK_TESTS := tests/core tests/report tests/timing tests/counter tests/test_manual.py \
	tests/test_structure.py tests/cli/test_compare.py \
	tests/upgrade/test_pinned_identities.py tests/service/test_command_parser.py \
	tests/test_install.py::test_each_library_that_we_import_is_declared

.PHONY: install demo check test lint run-packages test-packages

install: .venv/installed

demo: .venv/installed
	@$(BIN)/python -m demo $(ARGS)

check: lint test-packages
	$(BIN)/pytest -q -n auto --dist worksteal $(QUICK_TESTS)

test: run-packages
	@$(MAKE) --no-print-directory --jobs=2 lint test-packages
	@scripts/install-actionlint
	@scripts/install-ocaml
	@scripts/install-newest-python
	@scripts/install-arm64-valgrind
	@# The tests start hundreds of processes, and PYTHONDONTWRITEBYTECODE may be set.
	@$(BIN)/python -m compileall -q app workers cli demo
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

run-packages:
	@scripts/install-packages $(RUN_PACKAGES)

test-packages:
	@scripts/install-packages $(TEST_PACKAGES)
	@command -v npm >/dev/null || scripts/install-packages npm  # for GitHub's OpenAPI description
	@command -v rustc >/dev/null || scripts/install-packages rustc
	@command -v cargo >/dev/null || scripts/install-packages cargo

.venv/installed: pyproject.toml constraints.txt | run-packages
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/installed-for-tests: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test]'
	@touch $@
