"""Where the elements that are not zero are."""

from typing import Any

from clarray.core import compaction, conversion
from clarray.core.array import ClArray
from clarray.core.registry import routine


@routine
def nonzero(a: Any) -> tuple[ClArray, ...]:
    """Their indices along each axis. This waits for the device, to learn how many there are."""
    a = conversion.as_array(a)
    if not a.ndim:
        raise ValueError("Calling nonzero on 0d arrays is not allowed. Use atleast_1d(scalar).nonzero().")
    return compaction.nonzero(a)


@routine
def flatnonzero(a: Any) -> ClArray:
    """Their indices in the flattened array."""
    return compaction.flat_nonzero(conversion.as_array(a).reshape(-1))
