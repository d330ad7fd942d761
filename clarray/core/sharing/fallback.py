"""Runs a NumPy function that has no device version on the host."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from clarray.core.array import ClArray
from clarray.core.guard import announce_fallback
from clarray.core.sharing.host_copies import HostCopies, leaves
from clarray.spec.errors import NoSoftwareFormError

Function = TypeVar("Function", bound=Callable[..., Any])


def name_of(function: Any) -> str:
    """What a user calls a function, a ufunc or a ufunc's method."""
    if isinstance(owner := getattr(function, "__self__", None), np.ufunc):
        return f"{name_of(owner)}.{function.__name__}"
    name = getattr(function, "__name__", repr(function))
    if isinstance(function, np.ufunc):
        return f"numpy.{name}" if getattr(np, name, None) is function else f"the ufunc {name}"
    module = getattr(function, "__module__", None)
    return f"{module}.{name}" if module else getattr(function, "__qualname__", name)


def announce(name: str, arguments: Any) -> None:
    """Refuse, or warn, before anything is copied."""
    if len({x.device for x in leaves(arguments) if type(x) is ClArray}) > 1:
        raise ValueError(f"{name} was given arrays on different devices: move them with to_device")
    announce_fallback(name)


def on_host(function: Callable[..., Any], args: Sequence[Any], options: dict[str, Any]) -> Any:
    """Announce the fallback, and call `function` on host copies of its arrays."""
    announce(name_of(function), (args, options))
    return call_on_copies(function, args, options)


def in_float64(function: Callable[..., Any], args: Sequence[Any], options: dict[str, Any]) -> Any:
    """`on_host`, for a function that the device has, but not for doubles in software."""
    announce_fallback(name_of(function), lacks_float64=True)
    return call_on_copies(function, args, options)


def or_in_float64(ours: Function, theirs: Callable[[], Callable[..., Any]]) -> Function:
    """`ours`, which gives way to the function that `theirs` finds if it meets a `NoSoftwareFormError`.

    Until then it must not have written to its arguments.
    """

    @functools.wraps(ours)
    def run(*args: Any, **options: Any) -> Any:
        try:
            return ours(*args, **options)
        except NoSoftwareFormError:
            pass
        result = in_float64(theirs(), args, options)
        # A named tuple of NumPy's has its like beside our function.
        return ours.__globals__[type(result).__name__](*result) if hasattr(result, "_fields") else result

    return cast(Function, run)


def call_on_copies(
    function: Callable[..., Any], args: Sequence[Any], options: dict[str, Any], uploads: bool = True
) -> Any:
    """Call `function` in NumPy. What it writes reaches the device arrays, unless it raises."""
    copies = HostCopies((args, options))
    args, options = copies.arguments
    result = function(*args, **options)
    copies.write_back()
    return copies.returned(result, uploads)
