PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS := commands screen plugins servers builtin scenarios proxy frameworks lint probe evals large_results

.PHONY: run test frameworks lint bench soak conformance

run: .venv/installed
	$(BIN)/tuiconsole --trust

test: .venv/installed .venv/node/installed
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

# The tests against the real agent frameworks, which get environments of their own.
frameworks: .venv/installed .venv/frameworks/installed
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile tests/frameworks/test_*.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed .venv/node/installed .venv/frameworks/installed
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit 1; done

soak: .venv/installed
	$(BIN)/python -m benchmarks.soak

# The official MCP client suite. Needs Node 22.
conformance: .venv/installed
	npm install --silent --no-package-lock --prefix .venv/conformance @modelcontextprotocol/conformance@0.2.0-alpha.12
	$(BIN)/python -m tests.conformance.run

.venv/installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[dev]'
	touch $@

.venv/frameworks/installed: $(wildcard tests/frameworks/environments/*.txt) | .venv/installed
	for list in $^; do \
		place=.venv/frameworks/$$(basename $$list .txt); \
		$(BIN)/uv venv --quiet --clear --python $(BIN)/python $$place && \
		$(BIN)/uv pip install --quiet --python $$place -r $$list || exit 1; \
	done
	touch $@

# The reference MCP server. Without npm, the tests that use it are skipped.
.venv/node/installed: | .venv/installed
	if command -v npm >/dev/null; then \
		npm install --silent --no-package-lock --prefix .venv/node @modelcontextprotocol/server-everything && touch $@; \
	fi
