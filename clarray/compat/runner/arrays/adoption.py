"""Turns the arrays that come back from NumPy or a library into the script's own."""

import weakref
from sys import getrefcount
from typing import Any

import numpy as np

from clarray.compat.runner import state
from clarray.compat.runner.arrays import budget, doubles, proxy
from clarray.compat.runner.state import LARGE
from clarray.core.sharing import lending

_ndarray = np.ndarray
_NESTS = frozenset((dict, list, tuple))
_HOLDERS = _NESTS | {np.ndarray}
#: How far to look into a result, such as a pickle of a model's weights.
_DEPTH, _MOST_ITEMS = 4, 4096


def _references_to_argument(value: Any) -> int:
    return getrefcount(value)


def _references_to_item(container: Any, key: Any) -> int:
    return getrefcount(container[key])


def _references_to_base(array: np.ndarray) -> int:
    return getrefcount(array.base)


# The counts of an object that nobody else has. They depend on Python's version.
_ONLY_ARGUMENT = _references_to_argument(np.empty(1))
_ONLY_ITEM = _references_to_item([np.empty(1)], 0)
_ONLY_BASE = _references_to_base(np.empty(1)[:])


def received(value: Any) -> Any:
    """The result of a call, with proxies for lent arrays and for large ones that nobody else has."""
    if type(value) not in _HOLDERS:
        return value
    if type(value) is _ndarray and value.size < LARGE and not state.has_loans:
        return value
    is_alone = getrefcount(value) == _ONLY_ARGUMENT
    return _taken(value, is_alone, _DEPTH) if state.has_device else value


def item(container: Any, key: Any) -> Any:
    """An array or a tuple of them, with proxies for those that are lent or that nobody else has."""
    is_alone = _references_to_item(container, key) == _ONLY_ITEM
    if type(value := container[key]) is tuple:
        return tuple(item(value, at) for at in range(len(value))) if is_alone else value
    if type(value) is not _ndarray:
        return value
    if (known := proxy.reclaimed(value)) is not None:
        return known
    return _adopted(value) if is_alone else value


def _taken(value: Any, is_alone: bool, depth: int) -> Any:
    if type(value) is _ndarray:
        if value.base is not None:
            is_in_a_loop = proxy.windows and value.size < LARGE
            if (known := (proxy.lender_of if is_in_a_loop else proxy.reclaimed)(value)) is not None:
                return known
        return _adopted(value) if is_alone and value.size >= LARGE else value
    if not (is_alone and depth) or len(value) > _MOST_ITEMS:
        return value
    is_dict = type(value) is dict
    if _HOLDERS.isdisjoint(map(type, value.values() if is_dict else value)):
        return value
    changes = {}
    for key in value if is_dict else range(len(value)):
        if type(value[key]) in _HOLDERS:
            is_only_here = _references_to_item(value, key) == _ONLY_ITEM
            changes[key] = _taken(value[key], is_only_here, depth - 1)
    if type(value) is tuple:
        return tuple(changes.get(index, item) for index, item in enumerate(value))
    for key, item in changes.items():
        value[key] = item
    return value


def _has_its_memory_alone(array: np.ndarray) -> bool:
    while not weakref.getweakrefcount(array):
        if array.base is None:
            return bool(array.flags.owndata)
        if _references_to_base(array) != _ONLY_BASE:
            break
        if type(array.base) is not _ndarray:
            return isinstance(array.base, bytes | bytearray)  # as a pickle gives
        array = array.base
    return False


def _adopted(host: np.ndarray) -> Any:
    """The data stays where it is until the device needs it, so a chain of library calls moves nothing."""
    if not (doubles.can_hold(host.dtype) and host.flags.writeable and _has_its_memory_alone(host)):
        return host
    if not budget.admits(host.nbytes):
        return host
    try:
        array = lending.adopt(doubles.narrowed(host))
    except MemoryError:
        return host
    if array is None:
        return host
    return proxy.wrap(array, None if host.base is None else proxy.wrap(array))
