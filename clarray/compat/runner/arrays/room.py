"""Keeps the script's arrays within the device's memory. What would not fit is NumPy's.

The pool cannot tell in time: a result gets its buffer only when the tape runs, long after its call.
"""

import weakref
from typing import Any

import clarray as ca
from clarray.compat.runner import state

#: A sort or a transform may need this many times its operand, as scratch.
_SCRATCH = 6
#: So that the dead ones are dropped now and then.
_MOST_UNCOUNTED = 1 << 12

_owners: list[weakref.ref[Any]] = []
#: What can be given out before the live arrays must be counted again.
_slack = 0
#: There may be no room for scratch, so a call must run at once to learn whether it can.
is_tight = False


def note(owner: Any, nbytes: int) -> None:
    """A proxy that has a new storage."""
    global _slack
    _slack -= nbytes
    _owners.append(weakref.ref(owner))
    if not len(_owners) % _MOST_UNCOUNTED:
        _count(0)


def admits(nbytes: int, total: int = 0) -> bool:
    """Whether the device has room for one more array, or for a `total` of which that is the largest."""
    wanted = total or nbytes
    return nbytes <= state.most_bytes and (_SCRATCH * wanted < _slack or _count(wanted))


def is_still_tight() -> bool:
    _count(0)
    return is_tight


def _count(wanted: int) -> bool:
    global _owners, _slack, is_tight
    counted, _owners = _owners, []  # other threads may add to it meanwhile
    alive = [(reference, owner._array.nbytes) for reference in counted if (owner := reference()) is not None]
    _owners.extend([reference for reference, _ in alive])
    sizes = [nbytes for _, nbytes in alive]
    capacity = ca.get_default_memory_pool().get_limit() or ca.current_device().memory
    # The pool rounds sizes up, and the driver needs some memory too.
    free, largest = capacity * 7 // 8 - sum(sizes) - wanted, max([wanted, *sizes])
    # Half, so that the scratch is there also for a larger array that comes before the next count.
    _slack = (free - _SCRATCH * largest) // 2
    is_tight = _slack < 0
    return free >= largest  # a write may have to copy its target
