# Each target installs what it needs into .venv. ARGS goes to pytest or to the demo.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Prints what is wrong, and exits with 3, if no device can do real work.
define CHECK_DEVICE
import sys
from clarray.runtime.drivers import discovery

reasons = [discovery.unusable_reason(d) for d in discovery.find_devices() if not discovery.is_simulator(d)]
if None not in reasons:
    print("No usable OpenCL device.", *(reasons or [discovery.driver_advice()]), file=sys.stderr)
    sys.exit(3)
endef
export CHECK_DEVICE

.PHONY: test test-quick test-slow test-all test-uncompiled test-masked test-rusticl test-intel test-drivers demo bench measure lint
.NOTPARALLEL:

export CLARRAY_TEST_KERNELS ?= $(abspath $(VENV))/kernels

test: TIER = --tier default
test-quick: TIER = --tier quick
test-slow: TIER = --tier slow
test-masked: export CLARRAY_DISABLE = fp16,fp64,subgroups,non_uniform_work_groups,images,ptx,vectors,tables

# Many tests start a process, and under PYTHONDONTWRITEBYTECODE each would compile the package again.
test test-quick test-slow test-all test-masked: $(VENV)/.has-test
	@$(BIN)/python -c "import clarray.compiled as c, sys; sys.exit(bool(c.why_not))" \
		|| $(BIN)/python -m pip install --quiet --no-deps --editable .
	@$(BIN)/python -m compileall -q clarray
	$(ensure_device)
	$(BIN)/python -m pytest -n 2 --dist worksteal $(TIER) $(ARGS)

# The tests closest to the modules that are compiled, as they run without a C compiler.
CORE_TESTS := $(patsubst %,tests/engine/test_%.py,calls faults host_reads interpreter updates) \
	$(patsubst %,tests/core/test_%.py,indexing scalars) tests/test_compatibility.py
test-uncompiled: $(VENV)/.has-test
	CLARRAY_COMPILED=0 $(BIN)/python -m pytest -n 2 --dist worksteal $(CORE_TESTS) -k "not every_ufunc" $(ARGS)

# Mesa's software device, which has no float64. Mesa 22 turns it on by LP_CL, later ones by RUSTICL_ENABLE.
test-rusticl: export RUSTICL_ENABLE = llvmpipe
test-rusticl: export LP_CL = 1
test-rusticl: export CLARRAY_DEVICE = rusticl
test-rusticl: $(VENV)/.has-test
	@$(BIN)/python -c "import clarray, sys; sys.exit(not clarray.is_available())" \
		|| { echo "No Rusticl device. On Debian 12: apt install mesa-opencl-icd libclc-15" >&2; exit 1; }
	$(BIN)/python -m pytest -n 2 --dist worksteal $(ARGS)

# Its own environment keeps the runtime out of other runs. A folder without drivers hides Intel's GPUs.
test-intel: export OCL_ICD_VENDORS = $(abspath $(VENV))/intel
test-intel: export CLARRAY_DEVICE = Intel(R) OpenCL
test-intel:
	$(MAKE) VENV=$(VENV)/intel $(VENV)/intel/.has-test $(VENV)/intel/.has-intel
	$(VENV)/intel/bin/python -m pytest -n 2 --dist worksteal $(ARGS)

# Debian's package is unpacked rather than installed, so that no other run sees the driver.
INTEL_DRIVER ?= $(VENV)/intel-gpu/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so
test-drivers: $(VENV)/.has-test $(INTEL_DRIVER)
	$(BIN)/python -m tests.drivers --intel-driver $(INTEL_DRIVER) $(ARGS)

$(VENV)/intel-gpu/%/libigdrcl.so:
	rm -rf $(VENV)/intel-gpu && mkdir -p $(VENV)/intel-gpu
	cd $(VENV)/intel-gpu && apt-get download -qq intel-opencl-icd && dpkg-deb --extract *.deb .

demo: $(VENV)/.has-demo
	$(ensure_device)
	$(BIN)/python examples/hillshade.py $(ARGS)

# CuPy, JAX and PyTorch join in if they are installed in the environment.
bench: $(VENV)/.has-bench
	$(ensure_device)
	$(BIN)/python -m pytest benchmarks --quiet --benchmark-quiet --chart=.benchmarks/chart.svg $(ARGS)

# Writes the device's file in benchmarks/results. `python -m benchmarks.report --write` puts it into the manual.
measure: $(VENV)/.has-bench
	$(ensure_device)
	$(BIN)/python -m benchmarks.measure $(ARGS)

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
