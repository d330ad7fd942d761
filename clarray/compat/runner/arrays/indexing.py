"""Indexing a proxy, and iterating over it."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from clarray.compat.runner.arrays import placing, proxy
from clarray.compat.runner.arrays.placing import FIRST, Route
from clarray.compat.runner.arrays.proxy import Proxy, wrap
from clarray.compat.runner.state import LARGE
from clarray.core import scalars

_INTEGERS = frozenset((int, *(np.dtype(code).type for code in np.typecodes["AllInteger"])))
_BASIC = _INTEGERS | {slice, type(None), type(...)}
_WINDOW_KEYS = _INTEGERS | {slice, tuple}
_SCALARS = frozenset(scalars.KINDS)
_ndarray = np.ndarray


def _selected_size(array: Any, key: Any, *_: Any) -> int:
    """About how many elements arrays of indices select."""
    items = key if type(key) is tuple else (key,)
    picks = [np.size(item) if type(item) is list else getattr(item, "size", 1) for item in items]
    whole = [n for n, item in zip(array.shape, items, strict=False) if type(item) is slice]
    return max(picks, default=1) * int(np.prod([*whole, *array.shape[len(items) :]]))


_GATHER = Route(
    "ndarray.__getitem__", operator.getitem, operator.getitem, size=_selected_size, is_partial=True
)
_SCATTER = Route(
    "ndarray.__setitem__",
    operator.setitem,
    operator.setitem,
    written=FIRST,
    size=_selected_size,
    is_partial=True,
)
_ASSIGN = Route("ndarray.__setitem__", operator.setitem, operator.setitem, written=FIRST)
#: For keys of unknown types, which may give views.
_LOOK_UP = Route("ndarray.__getitem__", operator.getitem, operator.getitem, viewed=FIRST)


def _is_element(self: Proxy, key: Any) -> bool:
    if type(key) is tuple:
        return len(key) == self._array.ndim and _INTEGERS.issuperset(map(type, key))
    return type(key) in _INTEGERS and self._array.ndim == 1


def _view(self: Proxy, key: Any) -> Proxy | None:
    """What a basic key selects, as an array even if that is one element."""
    items = key if type(key) is tuple else (key,)
    if not _BASIC.issuperset(map(type, items)):
        return None
    try:
        return wrap(self._array[(*items, ...) if _is_element(self, key) else key], self)
    except (IndexError, TypeError, ValueError):  # NumPy words the error
        return None


def get(self: Any, key: Any) -> Any:
    if (window := self._window) is not None and type(key) in _WINDOW_KEYS:
        # A loop is under way on the host, where its small views are NumPy's own.
        if type(part := window[key]) is not _ndarray or (part.size < LARGE and window.flags.writeable):
            return part
        del part
    if _is_element(self, key):
        if (window := proxy.open_window(self, False)) is not None:
            return window[key]
        if (element := _view(self, key)) is not None:
            return element._array.get()[()]
    elif (view := _view(self, key)) is not None:
        if view._is_large or not (self._is_large and proxy.is_due(self)):
            return view
        return proxy.open_window(self, True)[key]  # type: ignore[index]
    window = None  # a variable would keep it open
    items = key if type(key) is tuple else (key,)
    copies = any(type(item) in (Proxy, np.ndarray, list) for item in items)
    result = placing.place_for_anyone(_GATHER if copies else _LOOK_UP, (self, key), {})
    del self, key, items
    return placing.with_scalars(result)


def put(self: Any, key: Any, value: Any) -> None:
    if (window := self._window) is not None and type(key) in _WINDOW_KEYS and window.flags.writeable:
        is_small = type(value) in _SCALARS or (type(value) is _ndarray and value.size < LARGE)
        if is_small and window[key].size < LARGE:
            window[key] = value
            return
    window = None  # a variable would keep it open
    if _is_element(self, key):
        if type(value) in _SCALARS and (window := proxy.open_window(self, True)) is not None:
            window[key] = value
            return
    elif (view := _view(self, key)) is not None:
        placing.place(_ASSIGN, (view, ..., value), {})
        return
    placing.place(_SCATTER, (self, key, value), {})


def iterate(self: Any) -> Iterator[Any]:
    if not self.ndim:
        raise TypeError("iteration over a 0-d array")
    return _elements(self) if self.ndim == 1 else map(self.__getitem__, range(len(self)))


def _elements(self: Any) -> Iterator[Any]:
    for index in range(len(self)):
        # No variable keeps the window, since the loop's body may have large work for the device.
        yield get(self, index) if self._window is None else self._window[index]
