"""NumPy's functions by name, for `__array_function__` and the script runner."""

import functools
import operator
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from clarray.core.macros import Repeater
from clarray.core.sharing import fallback

Function = TypeVar("Function", bound=Callable[..., Any])

routines: dict[str, Callable[..., Any]] = {}


def routine(function: Function) -> Function:
    """Register clarray's version of the NumPy function of the same name."""
    return _registered(function, function.__name__, "clarray")


def alias(function: Function, name: str) -> Function:
    """Register a routine under a second name."""
    routines[name] = function
    return function


def routine_in(module: str) -> Callable[[Function], Function]:
    """Like `routine`, for a function of a submodule such as "linalg"."""

    def register(function: Function) -> Function:
        name = f"{module}.{function.__name__}"
        function = fallback.or_in_float64(function, lambda: operator.attrgetter(name)(np))
        return _registered(function, name, f"clarray.{module}")

    return register


def _registered(function: Function, name: str, module: str) -> Function:
    routines[name] = run = repeated(function, module)
    return run


def repeated(function: Function, module: str) -> Function:
    """`function` behind its macros, as a member of the `module` that pickles will refer to."""
    call = Repeater(function).call

    @functools.wraps(function)
    def run(*args: Any, **options: Any) -> Any:
        return call(args, options)

    run.__module__ = module
    return cast(Function, run)
