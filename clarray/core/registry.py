"""NumPy's functions by name, for `__array_function__` and the script runner."""

import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from clarray.core.sharing import fallback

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
        name = f"{module}.{function.__name__}"
        function = fallback.or_in_float64(function, lambda: operator.attrgetter(name)(np))
        function.__module__, routines[name] = f"clarray.{module}", function
        return function

    return register
