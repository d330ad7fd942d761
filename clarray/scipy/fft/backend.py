"""The uarray protocol, by which `scipy.fft` hands its calls to a backend."""

import sys
from collections.abc import Sequence
from typing import Any

from clarray.core.array import ClArray
from clarray.core.conversion import as_array

__ua_domain__ = "numpy.scipy.fft"


def __ua_convert__(dispatchables: Sequence[Any], coerce: bool) -> Any:  # noqa: N807
    """Host arrays are left to the next backend, unless `set_backend` was told to coerce them."""
    if all(type(each.value) is ClArray or (coerce and each.coercible) for each in dispatchables):
        return [as_array(each.value) for each in dispatchables]
    return NotImplemented


def __ua_function__(method: Any, args: Sequence[Any], options: dict[str, Any]) -> Any:  # noqa: N807
    function = vars(sys.modules["clarray.scipy.fft"]).get(method.__name__)
    return function(*args, **options) if function else NotImplemented
