"""What `clarray.scipy` gains when it is imported as `cupyx.scipy`."""

import importlib
from types import ModuleType
from typing import Any

import numpy as np

import clarray as ca
from clarray.compat.cupy import fft, helpers
from clarray.core.array import members_of
from clarray.core.sharing.host_copies import mapped
from clarray.interop.scipy_names import HostCallable

_on_host = HostCallable.__call__


def get_array_module(*args: Any) -> ModuleType:
    """`cupyx.scipy` if any argument is on a device, else `scipy`."""
    return ca.scipy if any(map(helpers.is_on_device, args)) else importlib.import_module("scipy")


def _uploaded(value: Any) -> Any:
    return ca.asarray(value) if type(value) is np.ndarray else value


def complete() -> None:
    vars(ca.scipy)["get_array_module"] = get_array_module
    fft.complete_scipy()

    @members_of(HostCallable)
    class Designs:
        def __call__(self: Any, /, *args: Any, **options: Any) -> Any:
            """CuPy's filters and windows are on the device."""
            result = _on_host(self, *args, **options)
            return mapped(_uploaded, result) if self._is_design else result
