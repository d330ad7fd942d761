"""The small functions of `cupy` and `cupyx` that have no counterpart in NumPy."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from types import ModuleType
from typing import Any

import numpy as np

import clarray as ca

_memos: list[dict[Any, Any]] = []
_linalg = ContextVar("clarray_cupyx_linalg", default="ignore")


def exported(function: Any, module: str, name: str) -> Any:
    """So that pickle finds a wrapper where it is served."""
    function.__module__, function.__name__, function.__qualname__ = module, name, name
    return function


def is_on_device(value: Any) -> bool:
    if type(value) is ca.ClArray:
        return True
    sparse = sys.modules.get("clarray.scipy.sparse")
    return type(value) is not np.ndarray and sparse is not None and sparse.issparse(value)


def get_array_module(*args: Any) -> ModuleType:
    """`cupy` if any argument is on a device, else `numpy`."""
    return sys.modules["cupy"] if any(map(is_on_device, args)) else np


def memoize(for_each_device: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A decorator that keeps a function's results until `clear_memo`."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        memo: dict[Any, Any] = {}
        _memos.append(memo)

        @functools.wraps(function)
        def remembering(*args: Any, **options: Any) -> Any:
            key = for_each_device and ca.current_device(), args, frozenset(options.items())
            if key not in memo:
                memo[key] = function(*args, **options)
            return memo[key]

        return remembering

    return decorate


def clear_memo() -> None:
    for memo in _memos:
        memo.clear()


def rsqrt(x: Any, out: ca.ClArray | None = None, **options: Any) -> ca.ClArray:
    """`1 / sqrt(x)`."""
    return ca.reciprocal(ca.sqrt(x, dtype=options.get("dtype")), out=out, **options)


def geterr() -> dict[str, str | None]:
    return {"divide": None, "over": None, "under": None, "invalid": None, "linalg": _linalg.get()}


def seterr(
    *, divide: Any = None, over: Any = None, under: Any = None, invalid: Any = None, linalg: Any = None
) -> dict[str, str | None]:
    """CuPy's settings. A singular matrix raises under either setting of `linalg`."""
    if any(setting is not None for setting in (divide, over, under, invalid)):
        raise NotImplementedError(
            "as in CuPy, only linalg can be set here: use numpy.errstate for the others"
        )
    if linalg not in (None, "ignore", "raise"):
        raise ValueError(f"linalg must be 'ignore' or 'raise', not {linalg!r}")
    before = geterr()
    _linalg.set(linalg or _linalg.get())
    return before


@contextlib.contextmanager
def errstate(**settings: Any) -> Iterator[None]:
    before = seterr(**settings)
    try:
        yield
    finally:
        seterr(**before)


def show_config() -> None:
    print(f"clarray {ca.__version__} serves CuPy, on {ca.current_device().name}")
