"""What a script holds in place of an array that lives on the device. `methods.py` gives it its behaviour."""

from __future__ import annotations

import functools
import weakref
from typing import Any

import numpy as np

from clarray.compat.runner import callers, ledger, state
from clarray.compat.runner.arrays import budget
from clarray.compat.runner.state import LARGE
from clarray.core.array import ClArray
from clarray.core.sharing import lending

_MOST_WINDOWS = 16
#: A trip to the device takes about as long as a transfer of this many bytes.
_BYTES_PER_TRIP = 256 << 10
_FEWEST_TRIPS = 32
_LOOPS = "(a loop over small parts)"


class _Posing(type):
    """Libraries that would rather not import NumPy go by the name of a type."""

    @property
    def __name__(cls) -> str:  # type: ignore[override]
        return "ndarray"


class Proxy(metaclass=_Posing):
    __slots__ = ("__weakref__", "_array", "_base", "_is_large", "_kept", "_loan", "_window")

    _array: ClArray
    _is_large: bool
    #: What it is a view of.
    _base: Proxy | None
    #: The true array that stands for it in other code, while that lives.
    _loan: weakref.ref[np.ndarray] | None
    #: A loan that never ends, since its address was given out.
    _kept: np.ndarray
    #: A loan to ourselves, through which a loop reads and writes a few elements at a time.
    _window: np.ndarray | None

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """What `isinstance` goes by."""
        return np.ndarray


_allocate = object.__new__
#: By the identity of their loan.
_borrowed: dict[int, weakref.ref[Proxy]] = {}
#: The proxies that are no views, by their storage, if that was ever lent.
_owners: dict[object, weakref.ref[Proxy]] = {}
windows: list[weakref.ref[Proxy]] = []
#: By the identity of a large array: its share of `state.tiny_steps`.
_steps: dict[int, int] = {}


def wrap(array: ClArray, source: Proxy | None = None) -> Proxy:
    """A proxy for a new array, or for a view of `source`."""
    proxy = _allocate(Proxy)
    proxy._array, proxy._is_large = array, array.size >= LARGE
    proxy._base = source if source is None or source._base is None else source._base
    proxy._loan = proxy._window = None
    state.has_proxies = True
    if source is None:
        budget.credit -= 1
        budget.owners.append(weakref.ref(proxy))
    return proxy


def owner_of(proxy: Proxy) -> Proxy:
    return proxy if proxy._base is None else proxy._base


def replace(proxy: Proxy, array: ClArray) -> None:
    """Change a proxy's shape, dtype or flags in place."""
    proxy._array, proxy._is_large = array, array.size >= LARGE
    proxy._loan = proxy._window = None


def _borrow(name: str | None, fetch: Any, *args: Any) -> Any:
    state.has_loans = True
    return (
        fetch(*args)
        if ledger.current is None
        else ledger.current.fetching(name or callers.name(), fetch, *args)
    )


def lent(proxy: Proxy, name: str | None = None) -> np.ndarray:
    """The true array that shares the proxy's data. `name` is the borrower's, by default the asking code's."""
    if proxy._loan is not None and (host := proxy._loan()) is not None:
        return host
    if ledger.current is not None:
        close_windows()  # or this loan would be put down to them
    host = _borrow(name, lending.lend, proxy._array)
    _link(proxy, host)
    _enter(_owners, lending.storage_of(proxy._array), owner_of(proxy))
    if ledger.current is not None and host.base is not None:
        ledger.current.note_loan(name or callers.name(), host.base)
    return host


def _enter(table: dict[Any, weakref.ref[Proxy]], key: object, proxy: Proxy) -> None:
    """Unlike a `WeakValueDictionary`, this runs no Python code as the proxy dies, which could lose Ctrl-C."""
    table[key] = weakref.ref(proxy, functools.partial(table.pop, key))


def _look_up(table: dict[Any, weakref.ref[Proxy]], key: object) -> Proxy | None:
    return None if (found := table.get(key)) is None else found()


def _link(proxy: Proxy, host: np.ndarray) -> None:
    proxy._loan = weakref.ref(host, functools.partial(_borrowed.pop, id(host)))
    _enter(_borrowed, id(host), proxy)


def lent_for_good(proxy: Proxy) -> np.ndarray:
    """For a raw address, which can reach all of the storage, and of whose use we see no end."""
    owner = owner_of(proxy)
    owner._kept = lent(owner)
    return lent(proxy)


def values(proxy: Proxy, name: str | None = None) -> np.ndarray:
    """An array only to be read, at once. It causes no upload afterwards."""
    array = proxy._array
    if proxy._is_large or lending.is_on_host(array):
        return _borrow(name, lending.lend, array, False)
    return array.get()  # a loan of a column would fetch all the rows


def lender_of(host: np.ndarray) -> Proxy | None:
    """The proxy for which exactly this array stands."""
    proxy = _look_up(_borrowed, id(host))
    return proxy if proxy is not None and proxy._loan is not None and proxy._loan() is host else None


def reclaimed(host: np.ndarray) -> Proxy | None:
    """The proxy for a lent array or a view of one, if the device can express it."""
    if (proxy := lender_of(host)) is None and (array := lending.reclaim(host)) is not None:
        owner = _look_up(_owners, lending.storage_of(array))
        proxy = wrap(array, wrap(array) if owner is None else owner)
        _link(proxy, host)
    return proxy


def identity_of(host: np.ndarray) -> Proxy | None:
    """Like `lender_of`. But the `base` of a lent view stands for the owner, as NumPy's would be."""
    is_root = host.base is not None and not isinstance(host.base, np.ndarray)
    if is_root and (array := lending.reclaim(host)) is not None:
        return _look_up(_owners, lending.storage_of(array))
    return lender_of(host)


def follow(proxy: Proxy, loan: np.ndarray) -> None:
    """Take over what other code has set on the loan: its shape, strides, dtype or flags."""
    ours = proxy._array
    is_same = (loan.shape, loan.strides, loan.dtype) == (ours.shape, ours.strides, ours.dtype)
    if (is_same and loan.flags.writeable == ours.flags.writeable) or lender_of(loan) is not proxy:
        return
    if (array := lending.reclaim(loan)) is not None:
        proxy._array, proxy._window = array, None


def count_step(proxy: Proxy) -> None:
    """Note an operation on a few of its elements."""
    if not state.tiny_steps:
        _steps.clear()
    state.tiny_steps += 1
    if (owner := owner_of(proxy))._is_large:
        _steps[id(owner)] = _steps.get(id(owner), 0) + 1


def is_due(proxy: Proxy) -> bool:
    """Whether such operations in a row have cost as much as it would to fetch all of the array."""
    if state.tiny_steps <= _FEWEST_TRIPS:
        return False
    owner = owner_of(proxy)
    trips = _FEWEST_TRIPS + owner._array.nbytes // _BYTES_PER_TRIP
    return not owner._is_large or _steps.get(id(owner), 0) > trips


def fetch_all(proxy: Proxy, name: str = _LOOPS) -> None:
    _borrow(name, lending.fetch_all, proxy._array)


def open_window(proxy: Proxy, writable: bool) -> np.ndarray | None:
    """Serve elements and small views from the host, if they are there or the trips have added up."""
    count_step(proxy)
    if not lending.is_on_host(proxy._array):
        if state.has_device and not is_due(proxy):
            return None
        fetch_all(proxy)
    state.has_loans = True
    _keep_open(proxy, window := lending.lend(proxy._array, writable))
    if ledger.current is not None and window.base is not None:
        ledger.current.note_loan(_LOOPS, window.base)
    return window


def lent_for_a_while(proxy: Proxy) -> np.ndarray:
    """For code that asks again and again, as a loop does for an attribute. It serves as a window."""
    if (loan := lent(proxy)) is not proxy._window:
        _keep_open(proxy, loan)
    return loan


def _keep_open(proxy: Proxy, window: np.ndarray) -> None:
    if len(windows) >= _MOST_WINDOWS:
        close_windows()
    windows.append(weakref.ref(proxy))
    proxy._window = window


def close_windows() -> None:
    """Before large work, which they would keep from the device."""
    closing = windows[:]
    del windows[: len(closing)]
    for reference in closing:
        if (proxy := reference()) is not None and (window := proxy._window) is not None:
            follow(proxy, window)
            proxy._window = None
