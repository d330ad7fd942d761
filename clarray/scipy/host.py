"""Where our functions need SciPy itself, which is optional, or a few numbers on the host."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from clarray.core import conversion, guard, precision, tables
from clarray.core.array import ClArray
from clarray.core.sharing.host_copies import fetched
from clarray.routines.operands import as_given, is_on_device, tape_beside
from clarray.spec import dtypes


def scipy_module(name: str) -> Any:
    try:
        return importlib.import_module(f"scipy.{name}")
    except ImportError as error:
        raise ImportError(f"this needs scipy.{name}: pip install scipy") from error


def on_host(value: Any, dtype: Any = None) -> np.ndarray:
    """A few numbers that decide which kernels run. Reading them from a device waits for it."""
    return np.asarray(conversion.as_array(value).get() if is_on_device(value) else value, dtype)


def uploaded(value: Any, beside: ClArray, dtype: Any = None) -> ClArray:
    """Constants on the device of an array. They are no implicit transfer.

    Where that lacks float64, they narrow without a warning, unless they go with a double.
    """
    return _sent(conversion.from_host, value, beside, dtype)


def constant(value: Any, beside: ClArray, dtype: Any = None) -> ClArray:
    """`uploaded`, for numbers that only our kernels read. Small ones are not sent again."""
    return _sent(tables.table, value, beside, dtype)


def _sent(send: Callable[..., ClArray], value: Any, beside: ClArray, dtype: Any) -> ClArray:
    given = as_given(value, beside)
    if type(given) is ClArray:
        return given if dtype is None else given.astype(dtype, copy=False)
    given = np.asarray(given, dtype)
    return send(narrowed(given, beside, None if dtype is None else given), beside._storage.tape)


def narrowed(numbers: Any, beside: ClArray, *sources: Any) -> Any:
    """The host's doubles as the default float, unless `beside` or what they were made from is a double."""
    if type(numbers) is ClArray or numbers.dtype not in dtypes.NARROWED:
        return numbers
    return numbers.astype(
        precision.derived(numbers.dtype, beside._storage.tape, beside, *sources), copy=False
    )


def through_host(module: str, name: str, call: Callable[..., np.ndarray], *arrays: Any) -> Any:
    """For a case with no device version: the warning, and `call(SciPy's module, *copies of the arrays)`."""
    guard.announce_fallback(f"scipy.{module}.{name}")
    result = call(scipy_module(module), *map(fetched, arrays))
    return result if result.dtype == object else conversion.from_host(result, tape_beside(*arrays))
