PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --locked --python $(PYTHON)

.PHONY: run test lint soak bench

run: $(UV)
	$(RUN) --no-dev gpukb serve $(ARGS)

test: $(UV)
	$(RUN) pytest $(ARGS)

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports
	$(RUN) python manage.py makemigrations --check --dry-run
	$(RUN) gpukb check fixtures/cases

soak: $(UV)
	$(RUN) pytest -m soak $(ARGS)

bench: $(UV)
	$(RUN) --group bench python -m benchmarks $(ARGS)

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv==0.14.1
