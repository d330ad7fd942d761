"""Lets pandas take a `ClArray` as a mask or an index.

pandas tells a mask from positions and labels by its type, and would read ours as the positions 0 and 1.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from clarray.core.array import ClArray
from clarray.interop.importing import when_imported


def _on_host(key: Any) -> Any:
    if type(key) is ClArray:
        return np.asarray(key)[()]  # a label without dimensions must be hashable
    if type(key) is tuple or (type(key) is list and ClArray in map(type, key)):
        parts = [_on_host(part) for part in key]
        return key if all(new is old for new, old in zip(parts, key, strict=True)) else type(key)(parts)
    return key


def _fetching_result(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def fetching(*args: Any, **options: Any) -> Any:
        return _on_host(function(*args, **options))

    return fetching


def _fetching_arguments(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def fetching(self: Any, *args: Any, **options: Any) -> Any:
        return method(self, *map(_on_host, args), **{name: _on_host(x) for name, x in options.items()})

    return fetching


def _adapt() -> None:
    pandas = sys.modules["pandas"]
    # Every key of a Series, a DataFrame and their indexers passes through this function. Wrapping their
    # methods would add a reference to `self`, by whose count pandas finds chained assignments.
    common: Any = sys.modules.get("pandas.core.common")
    if hasattr(common, "apply_if_callable"):
        common.apply_if_callable = _fetching_result(common.apply_if_callable)
    for kind in (pandas.Index, pandas.RangeIndex, pandas.MultiIndex):
        for name in ("__getitem__", "delete", "get_locs"):
            if name in vars(kind):
                setattr(kind, name, _fetching_arguments(getattr(kind, name)))


when_imported("pandas", _adapt)
