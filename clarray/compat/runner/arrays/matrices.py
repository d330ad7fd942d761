"""Lets SciPy's sparse matrices keep their arrays on the device, as proxies among their attributes.

They stay SciPy's objects, with all their methods. Whoever reads `data` or an index array is lent it, so no
write is missed.
"""

import functools
import importlib
import sys
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from clarray.compat.runner.arrays import adoption, proxy
from clarray.compat.runner.arrays.proxy import Proxy
from clarray.compat.runner.state import LARGE
from clarray.core.sharing import lending
from clarray.core.sharing.host_copies import leaves

#: By format: the attributes that hold its arrays.
_ATTRIBUTES = {
    "csr": ("data", "indices", "indptr"),
    "csc": ("data", "indices", "indptr"),
    "coo": ("data", "coords"),
    "dia": ("data", "offsets"),
}
_TRANSPOSED = {"csr": "csc", "csc": "csr", "coo": "coo"}
#: SciPy computes this many terms of a product while the device checks and plans for a new matrix.
_TERMS_PER_CHECK = 1 << 21
#: And this many products while a matrix goes to the host and back.
_PRODUCTS_PER_TRIP = 8

#: SciPy's classes of those formats, once it is imported. A subclass may have other ideas.
kinds: set[type] = set()


class Parts(NamedTuple):
    """A matrix, in a form that `placing` can see through."""

    #: The name of its class, which is the same in SciPy and in clarray.
    kind: str
    shape: tuple[int, ...]
    data: Any
    #: `indices` and `indptr`, the coordinates, or `offsets` and None.
    first: Any
    second: Any = None


def find_kinds() -> None:
    space = vars(sys.modules["scipy.sparse"])
    kinds.update(space[f"{form}_{interface}"] for form in _ATTRIBUTES for interface in ("array", "matrix"))


def is_matrix(value: Any) -> bool:
    return type(value) in kinds and value.ndim == 2


def size_of(matrix: Any) -> int:
    return getattr(vars(matrix).get("data"), "size", 0)


def is_on_device(value: Any) -> bool:
    """Whether it is a large array that is there, or a matrix whose `data` is one."""
    data = vars(value).get("data") if is_matrix(value) else value
    return type(data) is Proxy and data._is_large and not lending.is_on_host(data._array)


def parts_of(matrix: Any) -> Parts:
    """With proxies, if it is large and nobody else has its arrays. That moves nothing yet."""
    attributes, names = vars(matrix), _ATTRIBUTES[matrix.format]
    if size_of(matrix) >= LARGE:
        _guard_attributes()
        for name in names:
            attributes[name] = adoption.item(attributes, name)
    return Parts(type(matrix).__name__, matrix.shape, *leaves([attributes[name] for name in names]))


def transposed(parts: Parts) -> Parts | None:
    """Over the same arrays, if its format allows that."""
    form, interface = parts.kind.split("_")
    if form not in _TRANSPOSED:
        return None
    indices = parts[:2:-1] if form == "coo" else parts[3:]
    return Parts(f"{_TRANSPOSED[form]}_{interface}", parts.shape[::-1], parts.data, *indices)


def may_narrow(matrix: Any) -> bool:
    """Whether SciPy's constructor would look at its indices, to give a new matrix smaller ones."""
    indices = leaves([vars(matrix)[name] for name in _ATTRIBUTES[matrix.format][1:]])
    return type(matrix).__name__.endswith("matrix") and any(x.itemsize == 8 for x in indices)


def as_scipys(parts: Parts) -> Any:
    """SciPy's constructor would read the arrays, to check them."""
    kind, form = getattr(sys.modules["scipy.sparse"], parts.kind), parts.kind[:3]
    _guard_attributes()
    matrix = object.__new__(kind)
    arrays = (parts.data, parts[3:]) if form == "coo" else parts[2:]
    vars(matrix).update(
        _blank(kind), _shape=parts.shape, **dict(zip(_ATTRIBUTES[form], arrays, strict=False))
    )
    return matrix


@functools.cache
def _blank(kind: type) -> dict[str, Any]:
    """The attributes of a matrix of which nothing is known, such as whether it is sorted."""
    empty = np.zeros(0, int)
    return vars(kind((empty, (empty, empty)), shape=(1, 1)) if kind.__name__[:3] == "coo" else kind((1, 1)))


def as_ours(parts: Parts) -> Any:
    kind = getattr(importlib.import_module("clarray.scipy.sparse"), parts.kind)
    arrays = (parts.data, parts[3:]) if kind.format == "coo" else parts[2 : 2 + len(_ATTRIBUTES[kind.format])]
    return kind(tuple(arrays), shape=parts.shape)


def with_each(change: Callable[[Parts], Any], value: Any) -> Any:
    """`value` with each matrix in its lists, tuples and dicts changed."""
    if type(value) is Parts:
        return change(value)
    if type(value) is dict:
        return {key: with_each(change, item) for key, item in value.items()}
    if type(value) in (list, tuple) and any(isinstance(item, list | tuple | dict) for item in value):
        return type(value)(with_each(change, item) for item in value)
    return value


@dataclass
class _Account:
    storage: weakref.ref[Any]
    #: How many more terms SciPy is to compute before the matrix is sent.
    due: int = _TERMS_PER_CHECK


#: By the identity of the storage of a matrix's `data`, which its transposes share.
_accounts: dict[int, _Account] = {}


def is_worth_sending(parts: Parts, vectors: int) -> bool:
    """For a product. It is once SciPy's have cost as much, so a matrix that is used briefly stays there."""
    terms = parts.data.size * vectors
    if parts.data.size < LARGE:
        return terms >= _TERMS_PER_CHECK
    proxy.close_windows()
    large = [x for x in parts[2:] if x is not None and x.size >= LARGE]
    if any(type(x) is not Proxy or lending.is_lent(x._array) for x in large):
        return False
    if not any(lending.is_on_host(x._array) for x in large):
        return True
    key = id(storage := lending.storage_of(parts.data._array))
    if (account := _accounts.get(key)) is None:
        account = _accounts[key] = _Account(weakref.ref(storage, functools.partial(_accounts.pop, key)))
    account.due -= terms
    if is_due := account.due <= 0:
        account.due = _TERMS_PER_CHECK + _PRODUCTS_PER_TRIP * parts.data.size
    return is_due


def _lending(name: str) -> property:
    """Compiled code reads these too, and takes nothing but true arrays."""

    def get(matrix: Any) -> Any:
        try:
            value = matrix.__dict__[name]
        except KeyError:
            raise AttributeError(f"{type(matrix).__name__!r} object has no attribute {name!r}") from None
        return tuple(map(_lent, value)) if type(value) is tuple else _lent(value)

    def put(matrix: Any, value: Any) -> None:
        matrix.__dict__[name] = tuple(map(_taken_back, value)) if type(value) is tuple else _taken_back(value)

    return property(get, put, lambda matrix: matrix.__dict__.__delitem__(name))


def _lent(value: Any) -> Any:
    return proxy.lent_for_a_while(value) if type(value) is Proxy else value


def _taken_back(value: Any) -> Any:
    """A loan that stayed there would keep its storage on the host, or outlive it."""
    is_view = type(value) is np.ndarray and value.base is not None
    return found if is_view and (found := proxy.reclaimed(value)) is not None else value


@functools.cache
def _guard_attributes() -> None:
    """Not before a matrix holds a proxy, since this slows all of them down."""
    for kind in kinds:
        for name in _ATTRIBUTES[kind.__name__[:3]]:
            setattr(kind, name, _lending(name))
        theirs = kind.dtype  # type: ignore[attr-defined]
        kind.dtype = theirs.getter(lambda matrix: matrix.__dict__["data"].dtype)  # type: ignore[attr-defined]
