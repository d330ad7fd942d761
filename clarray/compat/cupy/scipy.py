"""What `clarray.scipy` gains when it is imported as `cupyx.scipy`."""

import functools
import importlib
from types import ModuleType
from typing import Any

import numpy as np

import clarray as ca
from clarray.compat.cupy import fft, helpers, signatures
from clarray.core.array import members_of
from clarray.core.sharing.host_copies import mapped
from clarray.interop.importing import when_imported
from clarray.interop.scipy_names import HostCallable

_on_host = HostCallable.__call__


def get_array_module(*args: Any) -> ModuleType:
    """`cupyx.scipy` if any argument is on a device, else `scipy`."""
    return ca.scipy if any(map(helpers.is_on_device, args)) else importlib.import_module("scipy")


def _uploaded(value: Any) -> Any:
    return ca.asarray(value) if type(value) is np.ndarray else value


def _adapt(module: str, adapters: dict[str, Any]) -> None:
    names = vars(importlib.import_module(module))
    for name, adapt in adapters.items():
        names[name] = helpers.exported(adapt(names[name]), module, name)


@functools.cache
def complete() -> None:
    for path, adapters in (signatures.SCIPY | {"fft": fft.ADAPTERS}).items():
        when_imported(module := f"clarray.scipy.{path}", functools.partial(_adapt, module, adapters))
    vars(ca.scipy)["get_array_module"] = get_array_module
    vars(ca.scipy.fft)["get_fft_plan"] = fft.get_fft_plan

    @members_of(HostCallable)
    class Designs:
        def __call__(self: Any, /, *args: Any, **options: Any) -> Any:
            """CuPy's filters and windows are on the device."""
            result = _on_host(self, *args, **options)
            return mapped(_uploaded, result) if self._is_design else result
