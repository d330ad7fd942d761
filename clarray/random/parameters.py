"""Checks of a distribution's parameters. Host values are checked on the host, so that nothing waits."""

from typing import Any

import numpy as np

from clarray.core import precision, ufuncs
from clarray.core.array import ClArray
from clarray.routines.operands import as_given, default_float
from clarray.spec.dtypes import kind_of


class Untyped(np.ndarray):
    """A parameter on the host that was not given as a double. It is checked as one, but asks for none."""


def is_double(parameter: Any) -> bool:
    """Whether a `real` parameter makes the draws doubles, whatever the default float."""
    return type(parameter) is not Untyped and precision.is_double(parameter)


def holds(condition: Any) -> bool:
    """Whether a bool is true, or any element of an array."""
    return condition if type(condition) is bool else bool(condition.any())


def refuse(condition: Any, message: str) -> None:
    if holds(condition):
        raise ValueError(message)


def real(value: Any) -> Any:
    """A float, or an array of real numbers."""
    if type(value) in (float, int):
        return float(value)
    array = as_given(value)
    if kind_of(array.dtype) not in "biuf":
        raise TypeError(f"a parameter must be real, not of dtype {array.dtype}")
    if type(array) is ClArray:
        return array
    if is_double(value):
        return array.astype(float)[()]
    return array.astype(float).view(Untyped) if array.ndim else float(array)


def count(value: Any, name: str) -> Any:
    """A Python int, or an array of integers. Neither is negative."""
    array = as_given(value)
    if type(array) is not ClArray and not array.ndim:
        array = int(np.int64(int(array)))
    elif array.dtype.kind not in "biu" and hasattr(value, "dtype"):  # NumPy truncates a list
        raise TypeError(f"{name} must hold integers, not {array.dtype}")
    else:
        array = array.astype(np.int64, copy=False)
    refuse(array < 0, f"{name} < 0")
    return array


def positive(value: Any, name: str) -> Any:
    refuse((value := real(value)) <= 0, f"{name} <= 0")
    return value


def non_negative(value: Any, name: str) -> Any:
    refuse((value := real(value)) < 0, f"{name} < 0")
    return value


def probability(value: Any, name: str) -> Any:
    value = real(value)
    refuse((value < 0) | (value > 1) | (value != value), f"{name} < 0, {name} > 1 or {name} is NaN")
    return value


def logarithm(value: Any) -> Any:
    """That of a `real` parameter. The host's is taken before a device without float64 can round it to 0."""
    if type(value) is ClArray:
        return ufuncs.log(value.astype(default_float(value), copy=False))
    with np.errstate(divide="ignore"):
        return float(np.log(value)) if type(value) is float else np.log(value)
