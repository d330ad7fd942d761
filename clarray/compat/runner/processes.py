"""Sets up the script's process and its children. A forked child has no OpenCL, and computes in NumPy."""

import atexit
import gc
import multiprocessing.spawn
import os
import warnings
from typing import Any

import clarray as ca
from clarray.compat.runner import cupy_programs, importing, state
from clarray.compat.runner.arrays import proxy
from clarray.core.sharing import lending
from clarray.spec import settings as variables


class _SetUp:
    """A spawned child unpickles this before it imports the script."""

    def __reduce__(self) -> tuple[Any, ...]:
        return set_up, (state.settings,)


def set_up(settings: state.Settings) -> None:
    """Make this the process of a script. There is no way back."""
    state.settings = settings
    preparation = multiprocessing.spawn.get_preparation_data
    vars(multiprocessing.spawn)["get_preparation_data"] = lambda name: {
        **preparation(name),
        "clarray": _SetUp(),
    }
    has_doubles = _device(settings.float32).features.fp64
    state.has_device, state.keeps_doubles = True, not (has_doubles or settings.float32)
    state.most_bytes = lending.most_bytes()
    if not has_doubles and (settings.float32 or not settings.cupy):
        with warnings.catch_warnings():  # the device warns once, and narrows nothing here unasked
            warnings.simplefilter("ignore", ca.PrecisionWarning)
            ca.empty(0, "float64")
    if settings.cupy:
        cupy_programs.begin()
        return
    importing.install()
    atexit.register(_leave_device)  # finalizers run when Python can import nothing, so nothing compiles
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_fetch_everything, after_in_child=_leave_device)


def _device(without_doubles: bool) -> ca.Device:
    """The script's device. Its features are settled when it is first asked for."""
    if not without_doubles:
        return ca.current_device()
    changed = {
        "CLARRAY_DISABLE": ",".join({*variables.disabled_features(), "fp64"}),
        "CLARRAY_FLOAT64": "narrow",
    }
    before = {name: os.environ[name] for name in changed if name in os.environ}
    os.environ.update(changed)
    try:
        return ca.current_device()
    finally:  # the programs that the script starts have not asked for it
        for name in changed:
            del os.environ[name]
        os.environ.update(before)


def _fetch_everything() -> None:
    if not (state.has_device and state.has_proxies):
        return
    is_frozen = gc.get_freeze_count() > 0  # frozen objects are not listed
    gc.unfreeze()
    for value in gc.get_objects():
        if type(value) is proxy.Proxy:
            proxy.fetch_all(value, "os.fork")
    if is_frozen:
        gc.freeze()


def _leave_device() -> None:
    state.has_device = False
