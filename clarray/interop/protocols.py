"""The protocols by which other libraries reach a `ClArray`: `np.sum(x)` and `host + x` run on the device."""

from __future__ import annotations

import sys
from collections.abc import Collection, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from clarray.core import scalars
from clarray.core.array import ClArray, members_of
from clarray.core.operators import defers_to
from clarray.core.registry import routines
from clarray.core.sharing.fallback import on_host
from clarray.core.ufuncs.classes import by_name
from clarray.interop import dlpack, scipy_ufuncs

#: The versions of the Python array API standard.
API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


def namespace(api_version: str | None) -> ModuleType:
    if api_version is not None and api_version not in API_VERSIONS:
        raise ValueError(f"version {api_version!r} of the array API standard is not supported")
    return sys.modules["clarray"]


def array_ufunc(ufunc: np.ufunc, method: str, operands: tuple[Any, ...], options: dict[str, Any]) -> Any:
    data = operands[:1] + operands[2:] if method == "at" else operands
    if ufunc in (np.equal, np.not_equal):
        data = tuple(x for x in data if not scalars.equals_no_number(x))
    if any(map(defers_to, (*data, *(out for out in options.get("out", ()) if out is not None)))):
        return NotImplemented
    writes_host = any(isinstance(out, np.ndarray) for out in options.get("out", ()))
    name = ufunc.__name__ if ufunc is getattr(np, ufunc.__name__, None) and not writes_host else ""
    if name in by_name:
        return getattr(by_name[name], method)(*operands, **options)
    if name in routines and method == "__call__":
        return routines[name](*operands, **options)
    is_elementwise = method in ("__call__", "outer") and not writes_host
    if is_elementwise and (special := scipy_ufuncs.device_version(ufunc, operands, options)):
        return getattr(special, method)(*operands, **options)
    return on_host(ufunc if method == "__call__" else getattr(ufunc, method), operands, options)


def array_function(
    function: Any, types: Collection[type], args: Sequence[Any], options: dict[str, Any]
) -> Any:
    if not all(issubclass(kind, ClArray | np.ndarray) for kind in types):
        return NotImplemented
    package, _, name = f"{function.__module__}.{function.__name__}".partition(".")
    ours = routines.get(name) if package == "numpy" else None
    return on_host(function, args, options) if ours is None else ours(*args, **options)


@members_of(ClArray)
class Protocols:
    __dlpack__, __dlpack_device__ = dlpack.to_dlpack, dlpack.dlpack_device

    def __array_namespace__(self: ClArray, /, *, api_version: str | None = None) -> ModuleType:
        return namespace(api_version)

    def __array_ufunc__(self: ClArray, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        return array_ufunc(ufunc, method, operands, options)

    def __array_function__(self: ClArray, function: Any, types: Any, args: Any, options: Any) -> Any:
        with self.device:  # where `like=` puts a new array
            return array_function(function, types, args, options)
