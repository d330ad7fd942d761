"""Where a routine's operands are, and the dtypes that they make on that device."""

from typing import Any

import numpy as np

from clarray.core import conversion, precision
from clarray.core.array import ClArray
from clarray.core.indexing.flat import flatiter
from clarray.engine.tape.recorder import Tape, tape_of
from clarray.spec import dtypes
from clarray.spec.dtypes import DType, kind_of


def tape_beside(*values: Any) -> Tape:
    """That of the first array on a device, or else the current device's."""
    return next((x._storage.tape for x in values if type(x) is ClArray), None) or tape_of()


def is_on_device(value: Any) -> bool:
    """Whether NumPy would have to fetch something to make an array of `value`."""
    if isinstance(value, list | tuple):
        return conversion.holds_arrays(value)
    return type(value) in (ClArray, flatiter)


def as_given(value: Any, *others: Any) -> Any:
    """An array on the side where the data is, so that checking the host's does not wait for a device."""
    return conversion.as_array_beside(value, *others) if is_on_device(value) else np.asarray(value)


def promoted(beside: ClArray, *kinds: Any) -> DType:
    """What dtypes and Python's numbers promote to on the device of an array."""
    return precision.derived(np.result_type(*kinds), beside._storage.tape, *kinds)


def default_float(beside: ClArray, *others: Any) -> DType:
    """float64; but float32 if the device of the array lacks that, and none of these is a double."""
    return precision.derived(dtypes.FLOAT64, beside._storage.tape, beside, *others)


def as_inexact(a: ClArray, *others: Any) -> ClArray:
    """`a`, with integers and booleans as the default float beside `others`."""
    return a if kind_of(a.dtype) in "fc" else a.astype(default_float(a, *others))
