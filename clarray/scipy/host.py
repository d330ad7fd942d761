"""Where our functions need SciPy itself, which is optional, or a few numbers on the host."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from clarray.core import conversion, guard
from clarray.core.array import ClArray
from clarray.routines.operands import as_given, tape_beside
from clarray.spec import dtypes


def scipy_module(name: str) -> Any:
    try:
        return importlib.import_module(f"scipy.{name}")
    except ImportError as error:
        raise ImportError(f"this needs scipy.{name}: pip install 'clarray[scipy]'") from error


def on_host(value: Any) -> np.ndarray:
    """Coefficients that decide which kernels run. Reading them from a device waits for it."""
    given = as_given(value)
    return given.get() if type(given) is ClArray else given


def uploaded(value: Any, beside: ClArray, dtype: Any = None) -> ClArray:
    """Constants on the device of an array. They are no implicit transfer, and narrow without a warning."""
    given = as_given(value, beside)
    if type(given) is ClArray:
        return given if dtype is None else given.astype(dtype, copy=False)
    tape, given = beside._storage.tape, np.asarray(given, dtype)
    if not tape.features.fp64 and given.dtype in dtypes.NARROWED:
        given = given.astype(dtypes.NARROWED[given.dtype])
    return conversion.from_host(given, tape)


def through_host(module: str, name: str, call: Callable[..., np.ndarray], *arrays: Any) -> Any:
    """For a case with no device version: the warning, and `call(SciPy's module, *copies of the arrays)`."""
    guard.announce_fallback(f"scipy.{module}.{name}")
    result = call(scipy_module(module), *map(_fetched, arrays))
    return result if result.dtype == object else conversion.from_host(result, tape_beside(*arrays))


def _fetched(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_fetched, value))
    return value.get() if type(value) is ClArray else value
