"""NumPy's functions by name, for `__array_function__` and the script runner."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

routines: dict[str, Callable[..., Any]] = {}


def routine(function: Function, name: str = "") -> Function:
    """Register clarray's version of the NumPy function of the same name, or of `name`."""
    function.__module__ = "clarray"  # what pickles refer to
    routines[name or function.__name__] = function
    return function


def routine_in(module: str) -> Callable[[Function], Function]:
    """Like `routine`, for a function of a submodule such as "linalg"."""

    def register(function: Function) -> Function:
        function.__module__ = f"clarray.{module}"
        routines[f"{module}.{function.__name__}"] = function
        return function

    return register
