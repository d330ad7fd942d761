"""Decides for each call whether the device or NumPy serves it."""

import contextlib
import inspect
import operator
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import clarray as ca
from clarray.compat.runner import callers, ledger, state
from clarray.compat.runner.arrays import budget, doubles, float_warnings, proxy
from clarray.compat.runner.arrays.adoption import received
from clarray.compat.runner.arrays.proxy import Proxy, wrap
from clarray.compat.runner.state import LARGE
from clarray.core import scalars
from clarray.core.array import ClArray
from clarray.core.guard import announce_fallback
from clarray.core.sharing import lending
from clarray.core.sharing.host_copies import leaves, mapped
from clarray.runtime import profiler
from clarray.spec import settings
from clarray.spec.errors import CompileError, DeviceError, HostFallbackWarning
from clarray.spec.layout import MAX_DIMS

Function = Callable[..., Any]

#: On fewer elements, NumPy is done long before the device has started.
_TINY = 4096
_NUMBERS = frozenset((bool, int, float, complex))
_PLAIN = frozenset((*scalars.KINDS, type(None), type(...), slice, range))
_SHARING = frozenset(("copy", "overwrite_input"))
_INDEXING = (operator.getitem, operator.setitem)
#: An array of objects can hold its operands themselves.
_OBJECTS = ("O", "|O", "object")
_NESTS = (list, tuple)
NOTHING, FIRST, ALL = slice(0), slice(1), slice(None)


@dataclass(frozen=True, slots=True)
class Route:
    """The two versions of a function, and how it treats its arguments."""

    name: str
    ours: Function | None
    theirs: Function
    #: The positional arguments of which it may return views, and those to which it writes.
    viewed: slice = field(default_factory=lambda: NOTHING)
    written: slice = field(default_factory=lambda: NOTHING)
    #: From the call's arguments, the size of its result, where that can exceed the operands'.
    size: Function | None = None
    #: It touches only as much of its first argument as `size` says.
    is_partial: bool = False
    #: It does so much for each element that a transfer pays even for a lent array.
    is_heavy: bool = False
    #: It warns of the values that it meets, and only in NumPy's version.
    warns: bool = False
    #: Its result can view more of the storage than its argument does.
    reaches_beyond: bool = False

    def work(self, args: Sequence[Any], options: dict[str, Any]) -> int:
        try:
            return 0 if self.size is None else int(self.size(*args, **options))
        except Exception:  # NumPy will say what is wrong with the arguments
            return 0


class _Call:
    """A call's arguments, sorted by where their data is."""

    __slots__ = ("args", "hosts", "is_foreign", "options", "proxies", "route", "viewed", "written")

    def __init__(self, route: Route, args: Sequence[Any], options: dict[str, Any]) -> None:
        self.route, self.args, self.options = route, args, options
        self.proxies: list[Proxy] = []
        self.hosts: list[np.ndarray] = []
        #: Something in it means nothing to the device: a string array, a subclass, a callback, a buffer.
        self.is_foreign = False
        self._sort(args, MAX_DIMS)
        self.viewed, self.written = args[route.viewed], args[route.written]
        if options:
            self._sort(options.values(), MAX_DIMS)
            self._read_options()

    def _sort(self, values: Iterable[Any], depth: int) -> None:
        for value in values:
            if (kind := type(value)) is Proxy:
                self.proxies.append(value)
            elif kind in _PLAIN:
                continue
            elif kind is np.ndarray:
                self.hosts.append(value)
                self.is_foreign |= not doubles.can_hold(value.dtype)
            elif issubclass(kind, _NESTS) and depth:
                if not _NUMBERS.issuperset(map(type, value)):
                    self._sort(value, depth - 1)
            elif kind is str:
                self.is_foreign |= value.startswith(">") or value in _OBJECTS
            elif issubclass(kind, np.dtype):
                self.is_foreign |= not doubles.can_hold(value)
            else:
                self.is_foreign |= kind is not type or value is object

    def _read_options(self) -> None:
        route, options = self.route, self.options
        given = self.args or [*options.values()]
        if not options.get("copy", True) or (route.viewed is not NOTHING and not self.args):
            self.viewed = given
        if options.get("overwrite_input") or route.written is FIRST:
            self.written = self.written or given[:1]
        if (out := options.get("out")) is not None:
            self.written = [*self.written, out]

    def shared(self) -> list[Any]:
        """The arrays for which a copy will not do."""
        return [x for x in leaves((self.viewed, self.written)) if type(x) in (Proxy, np.ndarray)]

    def suits_device(self) -> bool:
        route, proxies = self.route, self.proxies
        if self.is_foreign or route.ours is None or not state.has_device:
            return False
        if self.hosts and any(type(x) is np.ndarray for x in (*self.viewed, *leaves(self.written))):
            return False
        if (
            state.keeps_doubles
            and route.theirs not in _INDEXING
            and doubles.are_given(self.args, self.options)
        ):
            return False
        if route.warns and float_warnings.are_wanted():
            return False
        if budget.is_tight and self.written and budget.is_still_tight():  # a write cannot be tried twice
            return False
        work = route.work(self.args, self.options)
        table = self.args[0] if route.is_partial and self.args else None
        operands = [each for each in proxies if each is not table]
        is_large = work >= LARGE
        for each in operands:
            is_large |= each._is_large
        for host in self.hosts:
            is_large |= host.size >= LARGE and host is not table
        if is_large:
            state.tiny_steps = 0
            return not state.has_loans or self._outweighs_loans()
        return self._is_better_left_on_device(max([work, *(each._array.size for each in operands)]))

    def _outweighs_loans(self) -> bool:
        """A lent array is uploaded for each use. That pays only where it keeps another from the host."""
        proxy.close_windows()
        is_lent = {id(each): lending.is_lent(each._array) for each in self.proxies}
        if not any(is_lent.values()):
            return True
        if ledger.current is not None:
            ledger.current.note_holders()
        if any(is_lent.get(id(each)) for each in leaves(self.written)):
            return False
        large = [each for each in self.proxies if each._is_large]
        if not any(is_lent[id(each)] for each in large):
            return True
        is_heavy = self.route.is_heavy and len(large) == len(self.proxies) + len(self.hosts)
        return is_heavy or any(not (is_lent[id(x)] or lending.is_on_host(x._array)) for x in large)

    def _is_better_left_on_device(self, work: int) -> bool:
        """Small work follows its data. A row's maximum must fuse, but a long loop must not launch."""
        away = [each for each in self.proxies if not lending.is_on_host(each._array)]
        if work < _TINY or not away:
            for each in self.proxies:
                proxy.count_step(each)
            if all(map(proxy.is_due, away)):
                for each in away:
                    proxy.fetch_all(each)
                return False
        if not any(host.ndim for host in self.hosts):
            return True
        anchors = [*self.shared(), *(self.args[:1] if self.route.is_partial else ())]
        return any(each is anchor for each in away for anchor in anchors)

    def on_device(self) -> Any:
        """The result, or `NotImplemented`. NumPy then has the last word, be it a result or an error."""
        route = self.route
        assert route.ours is not None
        args = [
            x._array if type(x) is Proxy else x if type(x) in _PLAIN else _unwrapped(x) for x in self.args
        ]
        options = self.options and _unwrapped(self.options)
        messages: list[str] = []
        try:
            if float_warnings.are_wanted():
                result, messages = float_warnings.collected(route.ours, args, options)
            else:
                result = route.ours(*args, **options)
        except (CompileError, DeviceError):
            raise
        except Exception as error:
            has_written = isinstance(error, FloatingPointError) and self.written
            if has_written or (isinstance(error, NotImplementedError) and not settings.allows_fallback()):
                raise
            return NotImplemented
        may_be_narrowed = state.keeps_doubles and not (self.written or route.is_partial)
        if may_be_narrowed and doubles.were_narrowed(result, route.theirs, self.args, self.options):
            return NotImplemented
        if not self.written and not (_fits(result, self.proxies) and _can_run()):
            return NotImplemented
        float_warnings.give(messages)
        return self.result_of(result)

    def result_of(self, ours: Any) -> Any:
        result = mapped(self.wrapped, ours)
        if issubclass(type(result), tuple) and type(result) is not tuple:  # NumPy has a type of that name
            names = getattr(inspect.unwrap(self.route.theirs), "__globals__", {})
            return tuple.__new__(names.get(type(result).__name__, type(result)), result)
        return result

    def wrapped(self, array: Any) -> Any:
        """Scalars are left for `with_scalars`."""
        if type(array) is not ClArray or lending.is_scalar(array):
            return array
        storage, source = lending.storage_of(array), None
        for each in self.proxies:
            if each._array is array:
                return each
            if lending.storage_of(each._array) is storage:
                source = each
        return wrap(array, source)

    def in_numpy(self, only_reads: bool) -> tuple[Sequence[Any], dict[str, Any]]:
        """The arguments for NumPy's version. With `only_reads`, it shares no more than the route says."""
        name, shared = self.route.name, {*map(id, self.shared())} if self.viewed or self.written else ()

        def change(value: Any) -> Any:
            if type(value) is not Proxy:
                return value
            if only_reads and id(value) not in shared:
                return proxy.values(value, name)
            if self.route.reaches_beyond:
                proxy.lent(proxy.owner_of(value), name)
            return proxy.lent(value, name)

        args = [mapped(change, x) if issubclass(type(x), _NESTS) else change(x) for x in self.args]
        return args, self.options and mapped(change, self.options)


def _fits(result: Any, operands: Iterable[Any]) -> bool:
    """Asked before the work runs. Too large a result then fails unseen, since nothing holds it."""
    known = {lending.storage_of(x._array) for x in operands if type(x) is Proxy}
    arrays = (x for x in leaves(result, 1) if type(x) is ClArray and not lending.is_scalar(x))
    sizes = [x.nbytes for x in arrays if lending.storage_of(x) not in known]
    return not sizes or budget.admits(max(sizes), sum(sizes))


def _can_run() -> bool:
    """Whether there is room for the scratch of the call that was just recorded."""
    try:
        if budget.is_tight:
            ca.synchronize()
    except MemoryError:
        return False
    return True


def _unwrapped(value: Any) -> Any:
    return mapped(lambda x: x._array if type(x) is Proxy else x, value)


def _at_once(route: Route, args: Sequence[Any], options: dict[str, Any]) -> Any:
    """The usual call makes a new array from device arrays and numbers. The device idles while we decide."""
    if route.viewed is not NOTHING or args[route.written] or state.keeps_doubles or not state.has_device:
        return NotImplemented
    if budget.is_tight or warnings.filters != float_warnings.quiet_filters:
        return NotImplemented
    arrays, is_large, is_away = [], False, False
    for value in args:
        if type(value) is Proxy:
            array = value._array
            if state.has_loans and lending.is_lent(array):
                return NotImplemented
            if value._is_large:
                is_large = True
            elif array.size >= _TINY and not lending.is_on_host(array):
                is_away = True
            arrays.append(array)
        elif type(value) in _PLAIN:
            arrays.append(value)
        else:
            return NotImplemented
    if route.ours is None or route.is_partial or not (is_large or is_away):
        return NotImplemented
    if options and not (_PLAIN.issuperset(map(type, options.values())) and _SHARING.isdisjoint(options)):
        return NotImplemented
    try:
        result = route.ours(*arrays, **options)
    except (TypeError, ValueError, IndexError, OverflowError, MemoryError):  # the general way deals with them
        return NotImplemented
    if is_large:
        state.tiny_steps = 0
    if type(result) is ClArray and result is not arrays[0]:
        if lending.is_scalar(result):
            return result
        if budget.credit > 0 and result.nbytes <= budget.allowance:
            return wrap(result)
    is_fine = _fits(result, args) and not budget.is_tight
    return _Call(route, args, options).result_of(result) if is_fine else NotImplemented


def place(route: Route, args: Sequence[Any], options: dict[str, Any]) -> Any:
    """Make a call for the script. Pass the result through `with_scalars`."""
    if (result := _at_once(route, args, options)) is not NotImplemented:
        return result
    call = _Call(route, args, options)
    if call.suits_device() and (result := call.on_device()) is not NotImplemented:
        return result
    is_lacking = route.ours is None and not call.is_foreign and state.has_device
    if is_lacking and any(each._is_large and not lending.is_on_host(each._array) for each in call.proxies):
        _announce(route.name)
    args, options = call.in_numpy(only_reads=route.ours is not None and not call.is_foreign)
    return received(callers.call_as_caller(route.theirs, args, options))


def attempt(route: Route, args: Sequence[Any], options: dict[str, Any], written: Sequence[Any]) -> Any:
    """The device's half of `place`: the result, or `NotImplemented` if the call is for the host."""
    call = _Call(route, args, options)
    call.written = written
    return call.on_device() if call.suits_device() else NotImplemented


def _announce(name: str) -> None:
    """A script that examines each warning, or makes errors of them, expects none but NumPy's."""
    if float_warnings.are_wanted() and settings.allows_fallback():
        profiler.note_fallback(name)
        return
    with contextlib.suppress(HostFallbackWarning):
        announce_fallback(name)


def place_for_anyone(route: Route, args: Sequence[Any], options: dict[str, Any]) -> Any:
    """Like `place`. But a library that found a proxy inside another object expects true arrays from it."""
    if callers.takes_proxies():
        return place(route, args, options)
    args, options = mapped(lambda x: proxy.lent(x) if type(x) is Proxy else x, (args, options))
    return callers.call_as_caller(route.theirs, args, options)


def with_scalars(result: Any) -> Any:
    """Scripts give scalars to `json` and pandas, so they get NumPy's own.

    This waits for the device. Drop the operands first: a temporary that is still held would be stored.
    """
    if type(result) is ClArray:
        return result.get()[()] if lending.is_scalar(result) else result
    return mapped(with_scalars, result, depth=1) if issubclass(type(result), tuple) else result
