"""Gives `clarray.scipy`'s functions their macros, and SciPy as a fallback where doubles are software."""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from clarray.core import guard, precision, registry
from clarray.core.array import ClArray
from clarray.core.sharing import fallback
from clarray.core.sharing.host_copies import leaves
from clarray.interop.importing import when_imported
from clarray.routines.operands import tape_beside
from clarray.spec.errors import NoSoftwareFormError

#: Sparse matrices and the interpolants' classes compute in software.
_MODULES = ("fft", "interpolate", "linalg", "ndimage", "signal", "spatial.distance", "special")
#: The parameters that name a result's dtype.
_DTYPES = ("dtype", "output")


def _with_fallback(ours: Callable[..., Any], module: str) -> Callable[..., Any]:
    @functools.wraps(ours)
    def run(*args: Any, **options: Any) -> Any:
        tape = tape_beside(*args, *options.values())
        if not tape.features.soft_fp64:
            return ours(*args, **options)
        try:
            # Ours could have written to its output, or rounded a table, before it noticed.
            if not _works_on_doubles(inspect.signature(ours).bind(*args, **options).arguments):
                return ours(*args, **options)
        except NoSoftwareFormError:  # coefficients from the host made the result a double
            pass
        path = f"scipy.{module}.{ours.__name__}"
        try:
            theirs = getattr(importlib.import_module(f"scipy.{module}"), ours.__name__)
        except ImportError:
            raise NoSoftwareFormError(f"without SciPy, {path}") from None
        guard.announce_fallback(path, lacks_float64=True)
        with importlib.import_module("scipy.fft").set_backend("scipy"):  # ours would hand the call back
            return fallback.call_on_copies(theirs, args, options)

    return run


def _works_on_doubles(arguments: dict[str, Any]) -> bool:
    """Whether its data or its output is one. Beside arrays on a device, those on the host are parameters."""
    given = list(leaves(arguments))
    data: list[Any] = [x for x in given if type(x) is ClArray]
    data = data or [x for x in given if isinstance(x, np.ndarray)]
    asked = [np.dtype(x) for name in _DTYPES if isinstance(x := arguments.get(name), str | type | np.dtype)]
    return any(map(precision.is_double, (*data, *asked)))


def _adapt(module: str) -> None:
    names = vars(sys.modules[f"clarray.scipy.{module}"])
    for name in names["__all__"]:
        if inspect.isfunction(ours := names.get(name)) and ours.__module__.startswith("clarray.scipy"):
            whole = ours if module == "special" else _with_fallback(ours, module)  # ufuncs have their own
            names[name] = registry.repeated(whole, f"clarray.scipy.{module}")


for _module in _MODULES:
    when_imported(f"clarray.scipy.{_module}", functools.partial(_adapt, _module))
