"""Keeps the script's arrays within the device's memory. What would not fit is NumPy's.

The pool cannot tell in time: a result gets its buffer only when the tape runs, long after its call.
"""

import weakref
from typing import Any

import clarray as ca
from clarray.compat.runner import state

#: A sort or a transform may need this many times its operand, as scratch.
_SCRATCH = 6
#: Arrays are counted at least this often, so that the dead ones are dropped.
_MOST_UNCOUNTED = 1 << 12

#: The proxies that have a storage of their own. Whoever makes one adds it, and lowers `credit` by one.
owners: list[weakref.ref[Any]] = []
#: This many more arrays, of at most `allowance` bytes each, are sure to fit. So most calls need not ask.
credit = allowance = 0
#: There may be no room for scratch, so a call must run at once to learn whether it can.
is_tight = False


def admits(nbytes: int, total: int = 0) -> bool:
    """Whether the device has room for one more array, or for a `total` of which that is the largest."""
    wanted = total or nbytes
    return nbytes <= state.most_bytes and ((credit > 0 and wanted <= allowance) or _count(wanted))


def is_still_tight() -> bool:
    _count(0)
    return is_tight


def _count(wanted: int) -> bool:
    global owners, credit, allowance, is_tight
    counted, owners = owners, []  # other threads may add to it meanwhile
    alive = [(reference, owner._array.nbytes) for reference in counted if (owner := reference()) is not None]
    owners.extend([reference for reference, _ in alive])
    sizes = [nbytes for _, nbytes in alive]
    capacity = ca.get_default_memory_pool().get_limit() or ca.current_device().memory
    # The pool rounds sizes up, and the driver needs some memory too.
    free, largest = capacity * 7 // 8 - sum(sizes) - wanted, max([wanted, *sizes])
    allowance = min(max(largest, 1), state.most_bytes)
    credit = min(free // allowance - _SCRATCH, _MOST_UNCOUNTED)
    is_tight = credit < 0
    return free >= largest  # a write may have to copy its target
