"""What a script calls in place of NumPy's functions, the clocks, and the few others that need one.

Each gives a result, or a `Pending` call.
"""

import datetime as dt
import functools
import os
import time
import timeit
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

import clarray as ca
from clarray.compat.runner import callers, state
from clarray.compat.runner.arrays import placing, routes
from clarray.compat.runner.arrays.adoption import received
from clarray.compat.runner.arrays.placing import Function, Route
from clarray.compat.runner.arrays.proxy import Proxy
from clarray.compat.runner.calls import borrowing, draws
from clarray.compat.runner.calls.borrowing import LEAVES, MOST_SEARCHED, NESTS, Pending, holds_proxies
from clarray.compat.runner.state import LARGE

_CLOCKS = "clock_gettime monotonic perf_counter process_time thread_time time"
_ndarray = np.ndarray


def routed(route: Route) -> Function:
    theirs, has_size, varies = route.theirs, route.size is not None, route.theirs in routes.VARYING

    def call(*args: Any, **options: Any) -> Any:
        for value in (*args, *options.values()) if options else args:
            if (kind := type(value)) is Proxy:
                break
            if kind is _ndarray:
                if value.size >= LARGE:
                    break
            elif kind in LEAVES or (
                kind is list and len(value) <= MOST_SEARCHED and LEAVES.issuperset(map(type, value))
            ):
                continue
            elif state.has_proxies and issubclass(kind, NESTS) and holds_proxies((value,)):
                break
        else:
            if not (has_size and route.work(args, options) >= LARGE):
                return Pending(theirs, *args, **options)
        result = placing.place(routes.refined(route, args, options) if varies else route, args, options)
        args, options, value = (), {}, None
        return result if type(result) is Proxy else placing.with_scalars(result)

    return call


@functools.lru_cache(maxsize=1024)
def of_ufunc_method(ufunc: np.ufunc, name: str) -> Function:
    return routed(routes.of_ufunc(ufunc, name))


def draw(method: Any, /, *args: Any, **options: Any) -> Any:
    """A method of one of NumPy's generators."""
    kind: type = type(method.__self__)
    if (args or options) and (route := draws.route_of(kind, method.__name__)) is not None:
        is_large = route.work(args, options) >= LARGE or (
            state.has_proxies and holds_proxies((*args, options))
        )
        if is_large and state.has_device and (on_device := draws.on_device(method, route)) is not None:
            return placing.with_scalars(placing.place(on_device, args, options))
    return borrowing.prepared(method, args, options)


def _default_rng(seed: Any = None) -> Any:
    if seed is None:
        return draws.note_unseeded(np.random.default_rng())
    return borrowing.prepared(np.random.default_rng, (seed,), {})


def _with_state(function: Function, /, *args: Any, **options: Any) -> Pending:
    draws.note_state_access()
    return Pending(function, *args, **options)


def wait() -> None:
    """So that a clock counts the work that has been asked for."""
    if state.has_device and state.has_proxies:
        ca.synchronize()


def read_clock(clock: Function, /, *args: Any, **options: Any) -> Pending:
    wait()
    return Pending(clock, *args, **options)


def is_date_clock(method: Any) -> bool:
    owner = method.__self__
    return (
        method.__name__ in ("now", "today", "utcnow")
        and isinstance(owner, type)
        and issubclass(owner, dt.date)
    )


def _timing(function: Function, /, *args: Any, **options: Any) -> Pending:
    """`timeit` reads the clock for the script."""
    clock = options.get("timer", timeit.default_timer)

    def timer() -> Any:
        wait()
        return clock()

    return Pending(function, *args, **(options if len(args) > 2 else {**options, "timer": timer}))


class _Archive(NpzFile):
    """Its arrays are read by indexing, where the script has no hook."""

    def __getitem__(self, key: str) -> Any:
        return received(super().__getitem__(key)) if callers.takes_proxies() else super().__getitem__(key)


_Archive.__name__, _Archive.__qualname__ = NpzFile.__name__, NpzFile.__qualname__


def _load(*args: Any, **options: Any) -> Any:
    if type(loaded := callers.call_as_caller(np.load, args, options)) is NpzFile:
        loaded.__class__ = _Archive
    return loaded


def _type(*args: Any, **options: Any) -> Any:
    if len(args) == 1 and not options:
        kind = type(args[0])
        return _ndarray if kind is Proxy else NpzFile if kind is _Archive else kind
    return Pending(type, *args, **options)


def _all() -> Iterator[tuple[Any, Function]]:
    for route in routes.BY_FUNCTION.values():
        yield route.theirs, routed(route)
    clocks = [getattr(time, name + unit, None) for name in _CLOCKS.split() for unit in ("", "_ns")]
    for stand_in, functions in (
        (read_clock, (*filter(None, clocks), os.times)),
        (_timing, (timeit.timeit, timeit.repeat, timeit.Timer)),
        (_with_state, (np.random.get_state, np.random.set_state)),
    ):
        for function in functions:
            yield function, functools.partial(stand_in, function)
    yield from ((np.load, _load), (np.random.default_rng, _default_rng), (type, _type))


#: By the identity of what they stand for. These functions live as long as their modules.
BY_FUNCTION = {id(function): stand_in for function, stand_in in _all()}
