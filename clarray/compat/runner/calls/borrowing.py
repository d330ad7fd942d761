"""Prepares a call of installed code, with true arrays in place of the proxies."""

import functools
from collections.abc import Iterable, Sequence
from types import BuiltinFunctionType, GeneratorType
from typing import Any

import numpy as np

from clarray.compat.runner import ledger, libraries, state
from clarray.compat.runner.arrays import proxy
from clarray.compat.runner.arrays.proxy import Proxy
from clarray.compat.runner.source import originals
from clarray.core import scalars

#: Of a longer list or dict only the first item is looked at, or each call would take time for all of it.
MOST_SEARCHED = 64
_DEPTH = 3
LEAVES = frozenset((*scalars.KINDS, str, np.ndarray))
NESTS = (tuple, list, dict)


class Pending(functools.partial):
    """A call that the script makes itself, so that the callee finds no frame of ours above it."""

    #: Ends with the call, however that ends.
    swaps: "_Swaps"


class _Swaps(list[tuple[Any, Any, Any]]):
    """A list or a dict cannot be copied for the call, which may change or keep it. So its items are swapped.

    Each entry has a container, the loan in it, and what that replaced.
    """

    #: The arguments that are proxies, with their loans.
    loans: Sequence[tuple[Proxy, np.ndarray]] = ()

    def __del__(self) -> None:
        for each, loan in self.loans:
            proxy.follow(each, loan)
        replaced = {id(loan): item for _, loan, item in self}
        for container in {id(entry[0]): entry[0] for entry in self}.values():
            for key, item in list(_items(container)):  # the call may have moved them
                if id(item) in replaced:
                    container[key] = replaced[id(item)]


def _items(container: Any) -> Iterable[tuple[Any, Any]]:
    return dict.items(container) if issubclass(type(container), dict) else enumerate(container)


def holds_proxies(values: Iterable[Any], depth: int = _DEPTH) -> bool:
    for value in values:
        if (kind := type(value)) is Proxy:
            return True
        if depth and issubclass(kind, NESTS):
            items = dict.values(value) if issubclass(kind, dict) else value
            items = items if len(items) <= MOST_SEARCHED else [next(iter(items))]
            if not LEAVES.issuperset(map(type, items)) and holds_proxies(items, depth - 1):
                return True
    return False


def lent(value: Any, name: str | None = None, swaps: list[Any] | None = None, depth: int = _DEPTH) -> Any:
    """`value` with true arrays in it. Lists and dicts are changed in place, and only if there are `swaps`."""
    kind = type(value)
    if kind is Proxy:
        return proxy.lent(value, name)
    if not holds_proxies((value,), depth):
        return value
    if issubclass(kind, tuple):
        return tuple.__new__(kind, [lent(item, name, swaps, depth - 1) for item in value])
    if swaps is not None:
        for key, item in list(_items(value)):
            if (new := lent(item, name, swaps, depth - 1)) is not item:
                value[key] = new
                swaps.append((value, new, item))
    return value


def prepared(function: Any, args: Sequence[Any], options: dict[str, Any]) -> Pending:
    if not (state.has_proxies and (holds_proxies(args) or (options and holds_proxies(options.values())))):
        return Pending(function, *args, **options)
    name, swaps = libraries.name_of(function) if ledger.current else None, _Swaps()
    swaps.loans = [(x, proxy.lent(x, name)) for x in (*args, *options.values()) if type(x) is Proxy]
    args = [lent(value, name, swaps) for value in args]
    options = {key: lent(value, name, swaps) for key, value in options.items()}
    pending = Pending(function, *args, **options)
    pending.swaps = swaps
    return pending


def for_library(function: Any, /, *args: Any, **options: Any) -> Pending:
    if options and any(type(x) is str and x in libraries.COMPILERS for x in options.values()):
        return for_compiler(function, *args, **options)  # as in `engine="numba"`
    if GeneratorType in map(type, args):
        args = tuple(_lending_items(x, function) if type(x) is GeneratorType else x for x in args)
    return prepared(function, args, options)


def _lending_items(generator: Any, function: Any) -> Any:
    """A generator expression has no hook for its items, and a `yield` cannot see a compiled caller."""
    is_blind = generator.gi_code.co_name == "<genexpr>" or type(function) is BuiltinFunctionType
    if not (is_blind and id(generator.gi_code) in state.codes):
        return generator
    name = libraries.name_of(function)
    return (item if type(item) in LEAVES else lent(item, name) for item in generator)


def for_compiler(function: Any, /, *args: Any, **options: Any) -> Pending:
    for value in (*args, *options.values()):
        originals.restore(value)
    return prepared(function, args, options)


def for_forwarder(function: Any, /, *args: Any, **options: Any) -> Pending:
    """A thread or a `partial` passes its arguments to the function that it is given."""
    packages = {libraries.package_of(x) for x in (*args, *options.values()) if callable(x)}
    if packages <= libraries.KEEPING:
        return Pending(function, *args, **options)
    return for_library(function, *args, **options)
