"""What rewritten code calls. These run for most of a script's expressions, so the common case comes first."""

import atexit
import functools
import itertools
import operator
import sys
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any

import numpy as np

import clarray as ca
from clarray.compat import script
from clarray.compat.runner import callers, libraries, state
from clarray.compat.runner.arrays import budget, doubles, matrices, methods, proxy, routes
from clarray.compat.runner.arrays.adoption import received
from clarray.compat.runner.arrays.proxy import Proxy
from clarray.compat.runner.calls import borrowing, draws, scipy_calls, sparse_calls, stand_ins, texts
from clarray.compat.runner.calls.borrowing import Pending, holds_proxies, lent
from clarray.compat.runner.source import originals
from clarray.compat.runner.state import LARGE, codes
from clarray.core.sharing import lending

__all__ = ["lent", "operator", "received", "state"]

_ndarray, _partial = np.ndarray, functools.partial
containers, type_of = frozenset(libraries.CONTAINERS), type
_DIRECT_TARGETS = frozenset((dict, list, np.ndarray, Proxy))
_MOST_KNOWN = 4096
#: By the identity of a function or a class: what the script calls for it.
_known: dict[int, Any] = dict(stand_ins.BY_FUNCTION)
_HOST_DOT = stand_ins.routed(methods.method_route("dot"))


def callee(function: Any) -> Any:
    """What to call for `function`: itself, or what prepares the call.

    A prepared call comes back as a `Pending`, which the script then makes. So a library finds the script's
    frame above its own, as pandas' `query` and each warning need, and recursion takes no C stack.
    """
    if (found := _known.get(id(function))) is not None:
        return found
    kind = type(function)
    if kind is MethodType:
        inner, owner = function.__func__, type(function.__self__)
        if owner is Proxy or (type(inner) is FunctionType and id(inner.__code__) in codes):
            return function
        if owner in draws.SOURCES:
            return _partial(stand_ins.draw, function)
    elif kind is FunctionType:
        if id(function.__code__) in codes:
            return function
    elif kind is BuiltinFunctionType and (owner := type(function.__self__)) is not ModuleType:
        if owner in containers:
            return function
        if owner is _ndarray:
            if function.__name__ == "dot":
                return _partial(_HOST_DOT, function.__self__)
            return _partial(borrowing.for_library, function)
        if owner is np.ufunc:
            return stand_ins.of_ufunc_method(function.__self__, function.__name__)
        if owner in draws.SOURCES:
            return _partial(stand_ins.draw, function)
        if stand_ins.is_date_clock(function):
            return _partial(stand_ins.read_clock, function)
    found = _by_package(function)
    # What is kept here lives on, so it must not be a closure, a local class or a bound method.
    is_global_class = issubclass(kind, type) and "<locals>" not in function.__qualname__
    is_lasting = is_global_class or (kind is BuiltinFunctionType and owner is ModuleType)
    if is_lasting and len(_known) < _MOST_KNOWN:
        _known[id(function)] = found
    return found


def _by_package(function: Any) -> Any:
    if (found := scipy_calls.stand_in(function) or sparse_calls.stand_in(function)) is not None:
        return found
    package = libraries.package_of(function)
    if package in libraries.FORWARDING:
        return _partial(borrowing.for_forwarder, function)
    if package in libraries.COMPUTING:
        return _partial(_for_computing, function)
    if package in libraries.KEEPING or not callable(function):
        return function
    return _partial(
        borrowing.for_compiler if package in libraries.COMPILERS else borrowing.for_library, function
    )


def finisher(outcome: Any) -> Callable[[], Any]:
    """What gives the result of a call."""
    return outcome if type(outcome) is Pending else [outcome].pop


def _call(function: Any, /, *args: Any, **options: Any) -> Any:
    return received(finisher(callee(function)(*args, **options))())


def _for_computing(function: Any, /, *args: Any, **options: Any) -> Pending:
    """Such a library would hand proxies to a compiled function that it is given, as `apply_ufunc` does."""

    def guarded(value: Any) -> Any:
        if not (state.has_proxies and callable(value)) or issubclass(type(value), type):
            return value
        if (package := libraries.package_of(value)) in libraries.KEEPING or package == "numpy":
            return value
        return functools.update_wrapper(_partial(_call, value), value, updated=())

    return Pending(function, *map(guarded, args), **{key: guarded(value) for key, value in options.items()})


def passed_on(function: Any) -> Any:
    """A function that one of Python's own will call, such as a `key`."""
    return _hooked(function) if state.has_proxies else function


def _hooked(function: Any) -> Any:
    return function if callee(function) is function else _partial(_call, function)


def _mapping(kind: Any, at: int, /, *args: Any, **options: Any) -> Pending:
    """`map` and its kin call their function later, on items that we have not seen."""
    # A generator may be about to make the first proxy. `map(int, lines)` should not pay for that.
    is_early = GeneratorType in map(type, args) and type not in map(type, args)
    if not (state.has_proxies or is_early):
        return Pending(kind, *args, **options)
    given = [_hooked(x) if index == at else x for index, x in enumerate(args)]
    return Pending(
        kind, *given, **{key: _hooked(x) if key in ("func", "key") else x for key, x in options.items()}
    )


def _install() -> None:
    filters = (filter, itertools.filterfalse, itertools.dropwhile, itertools.takewhile)
    for function in (map, itertools.starmap, functools.reduce, *filters):
        _known[id(function)] = _partial(_mapping, function, 0)
    for kind in (itertools.accumulate, itertools.groupby):
        _known[id(kind)] = _partial(_mapping, kind, 1)
    if sys.version_info >= (3, 11):
        _known[id(operator.call)] = lambda function, /, *args, **options: callee(function)(*args, **options)
    _known[id(setattr)] = lambda owner, name, value, /: Pending(setattr, target(owner), name, value)
    _known[id(operator.methodcaller)] = _partial(borrowing.for_library, operator.methodcaller)
    _known[id(compile)] = texts.compile_text
    for runner in (exec, eval):
        _known[id(runner)] = _partial(texts.run, sys.modules[__name__], runner)
    texts.install(sys.modules[__name__])
    methods.install()
    scipy_calls.install()
    sparse_calls.install()
    atexit.register(_forget, dict(_known))


def _forget(stand_ins: dict[int, Any]) -> None:
    """The script's classes hold its globals, which must die while its finalizers can still print."""
    for key in _known.keys() - stand_ins.keys():
        del _known[key]
    _keeps_proxies.cache_clear()
    callers.forget()


def converter(member: Any) -> Any:
    """What the script assigns to `__array__` or its kin."""
    if type(member) is not FunctionType:
        return member
    return functools.wraps(member)(lambda *args, **options: lent(member(*args, **options)))


def decorator(function: Any) -> Any:
    if libraries.package_of(function) not in libraries.COMPILERS:
        return function

    def decorate(decorated: Any) -> Any:
        originals.restore(decorated)
        return function(decorated)

    return decorate


def returned(value: Any) -> Any:
    """What a function of the script returns or yields. A library that called it gets true arrays."""
    if type(value) is Proxy or (type(value) is tuple and state.has_proxies and holds_proxies(value, 1)):
        if (caller := callers.asker(callers.asker())) is None or id(caller.f_code) in codes:
            return value
        if callers.package_of(caller) not in libraries.KEEPING:
            return lent(value, callers.name(caller))
    return value


def _takes_proxies(kind: type) -> bool:
    """Whether objects of this class can take a proxy as a key, an item or an attribute."""
    methods = ("__module__", "__getitem__", "__setitem__", "__setattr__")
    return all(libraries.package_of_class(kind, name) in libraries.KEEPING for name in methods) and (
        kind.__module__ in state.modules or kind.__module__.partition(".")[0] in libraries.KEEPING
    )


_keeps_proxies: Any = functools.lru_cache(maxsize=1024)(_takes_proxies)


def _uploaded(host: np.ndarray) -> Any:
    """A proxy for a copy, to be used at once."""
    if state.has_device and doubles.can_hold(host.dtype) and budget.admits(host.nbytes):
        return proxy.wrap(ca.asarray(host))
    return host


def indexed(owner: Any, key: Any) -> tuple[Any, Any]:
    kind = type(key)
    if (kind is Proxy or (kind is tuple and Proxy in map(type, key))) and type(owner) is not Proxy:
        is_small_table = type(owner) is _ndarray and owner.size < LARGE
        if is_small_table and kind is Proxy and key._is_large and not lending.is_on_host(key._array):
            return _uploaded(owner), key
        if not _keeps_proxies(type(owner)):
            key = lent(key, libraries.name_of(type(owner)))
    return owner, key


def _forwarding(function: Any) -> Any:
    def method(self: Any, *args: Any) -> Any:
        owner = object.__getattribute__(self, "owner")
        if holds_proxies(args):
            args = lent(args, libraries.name_of(type(owner)))
        return callers.call_as_caller(function, (owner, *args), {})

    return method


class _Target:
    """A library's object on the left of an assignment."""

    __slots__ = ("owner",)
    __getattribute__, __setattr__, __delattr__ = map(_forwarding, (getattr, setattr, delattr))
    __getitem__, __setitem__ = _forwarding(operator.getitem), _forwarding(operator.setitem)
    __delitem__ = _forwarding(operator.delitem)


def target(owner: Any) -> Any:
    """The object whose item or attribute is assigned."""
    if type(owner) in _DIRECT_TARGETS or _keeps_proxies(type(owner)):
        return owner
    object.__setattr__(wrapper := _Target(), "owner", owner)
    return wrapper


def operands(first: Any, second: Any) -> tuple[Any, Any]:
    """Of an operator. Small arrays whose result is large go to the device."""
    if matrices.kinds and (type(first) in matrices.kinds or type(second) in matrices.kinds):
        return sparse_calls.operands(first, second)
    if type(first) is _ndarray is type(second) and first.size < LARGE > second.size:
        try:
            if routes.broadcast_size(first, second) >= LARGE and doubles.can_hold(second.dtype):
                return _uploaded(first), second
        except ValueError:  # the operator will say that the shapes do not fit
            pass
    return first, second


def factors(first: Any, second: Any) -> tuple[Any, Any]:
    """Of `@`."""
    if matrices.kinds and (type(first) in matrices.kinds or type(second) in matrices.kinds):
        return sparse_calls.operands(first, second)
    if not (type(first) is _ndarray is type(second) and first.ndim > 1 and second.ndim > 1 and second.size):
        return first, second
    is_large = routes.product_size(first, second) >= LARGE and doubles.can_hold(second.dtype)
    return _uploaded(first) if is_large else first, second


def identities(first: Any, second: Any) -> tuple[Any, Any]:
    """Of `is`. A library holds the loan where the script holds the proxy."""
    if type(first) is Proxy and type(second) is _ndarray:
        return first, proxy.identity_of(second)
    if type(first) is _ndarray and type(second) is Proxy:
        return proxy.identity_of(first), second
    return first, second


def tidy_traceback() -> None:
    if (error := sys.exc_info()[1]) is not None:
        script.hide_our_frames(error)


_install()
