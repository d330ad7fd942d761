"""Scalars that users pass to their own kernels."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from clarray.core import scalars
from clarray.core.array import ClArray
from clarray.spec.dtypes import DType

_RANKS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


def converted(value: Any, dtype: DType, name: str) -> Any:
    """`value` as the Python number to pass for a parameter of `dtype`. Nothing but rounding may be lost."""
    if type(value) not in scalars.KINDS:
        if not (isinstance(value, ClArray | np.ndarray) and value.ndim == 0 and value.dtype.kind in _RANKS):
            raise TypeError(f"{name} is a scalar of type {dtype}, but got {type(value).__name__}")
        value = np.asarray(value)[()]
    given: type = type(value)
    if (convert := _converter(given, dtype)) is None:
        if (
            dtype.kind in "biu"
            and isinstance(value, int | float | np.integer | np.floating)
            and float(value).is_integer()
        ):
            if dtype.kind != "b":
                return converted(int(value), dtype, name)
            if value in (0, 1):
                return bool(value)
        raise TypeError(f"{name} has type {dtype}, which cannot hold {value!r}")
    return convert(value)


@functools.cache
def _converter(given: type, dtype: DType) -> Callable[[Any], Any] | None:
    kind = np.dtype(given).kind
    if _RANKS[kind] > _RANKS[dtype.kind]:
        return None
    if kind in "iu" and given is not int:  # only a Python int has its range checked
        return lambda value: scalars.converter(int, dtype)(int(value))
    return scalars.converter(given, dtype)
