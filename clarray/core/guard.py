"""Finds the transfers between the host and a device that a program does not ask for by name."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

from clarray.core.warning import warn
from clarray.runtime import profiler
from clarray.spec import settings
from clarray.spec.errors import HostFallbackWarning, TransferError, TransferWarning

_MODES = ("allow", "warn", "error")
_mode = ContextVar("clarray_transfer_guard", default="allow")


@contextlib.contextmanager
def transfer_guard(mode: str = "error") -> Iterator[None]:
    """Within this, an implicit transfer of an array raises ("error"), warns ("warn") or passes ("allow").

    Implicit are `np.asarray(x)`, a NumPy array as an operand, and a function that falls back to the host.
    `ca.asarray`, `x.get()`, `x.set()`, printing, indices and the conversion of a single number are not.
    """
    if mode not in _MODES:
        raise ValueError(f"mode must be one of {_MODES}, not {mode!r}")
    token = _mode.set(mode)
    try:
        yield
    finally:
        _mode.reset(token)


def note_implicit(what: str) -> None:
    """Called before an implicit transfer, which `what` describes."""
    if (mode := _mode.get()) == "error":
        raise TransferError(f"{what}, which transfer_guard forbids")
    if mode == "warn":
        warn(what, TransferWarning)


def announce_fallback(name: str, lacks_float64: bool = False) -> None:
    """Say that the function `name` is about to run on the host, or refuse that."""
    note_implicit(f"{name} runs on the host, on copies of its arrays")
    lack = f"{name} has no device version"
    if lacks_float64:
        lack = f"{name} has no float64 version on this device (CLARRAY_FLOAT64=narrow computes in float32)"
    if not settings.allows_fallback():
        raise NotImplementedError(f"{lack}, and CLARRAY_FALLBACK=error forbids the host")
    profiler.note_fallback(name)
    warn(f"{lack}: it runs in NumPy, on copies of its arrays", HostFallbackWarning)
