# Each target installs what it needs into .venv. ARGS goes to pytest or to the demo.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Prints what is wrong, and exits with 3, if no device can do real work.
define CHECK_DEVICE
import sys
from clarray.runtime import drivers

reasons = [drivers.unusable_reason(d) for d in drivers.find_devices() if not drivers.is_simulator(d)]
if None not in reasons:
    print("No usable OpenCL device.", *(reasons or [drivers.driver_advice()]), file=sys.stderr)
    sys.exit(3)
endef
export CHECK_DEVICE

.PHONY: test demo bench lint
.NOTPARALLEL:

test: $(VENV)/.has-test
	$(ensure_device)
	$(BIN)/python -m pytest -n 2 $(ARGS)

demo: $(VENV)/.has-demo
	$(ensure_device)
	$(BIN)/python examples/hillshade.py $(ARGS)

bench: $(VENV)/.has-test
	$(ensure_device)
	$(BIN)/python -m pytest benchmarks $(ARGS)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Any other failure of the check is a bug, which Intel's 800 MB would not cure.
define ensure_device
@$(BIN)/python -c "$$CHECK_DEVICE" || { [ $$? = 3 ] && echo "Installing Intel's CPU runtime." \
	&& $(BIN)/python -m pip install --quiet --editable ".[intel]" && $(BIN)/python -c "$$CHECK_DEVICE"; }
endef

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: setup.cfg | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
