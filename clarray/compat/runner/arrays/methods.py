"""Gives `Proxy` all that `numpy.ndarray` has."""

import abc
import operator
import warnings
from collections.abc import Iterator
from types import FunctionType
from typing import Any
from weakref import ref

import numpy as np

import clarray as ca
from clarray.compat.runner import state
from clarray.compat.runner.arrays import budget, doubles, float_warnings, indexing, placing, proxy, routes
from clarray.compat.runner.arrays.placing import ALL, FIRST, NOTHING, Function, Route, with_scalars
from clarray.compat.runner.arrays.proxy import Proxy, lent, wrap
from clarray.core import scalars
from clarray.core.array import ClArray
from clarray.core.sharing.host_copies import mapped
from clarray.core.sharing.lending import is_lent

_ARITHMETIC = "add and floordiv lshift matmul mod mul or pow rshift sub truediv xor"
_COMPARISONS = "eq ge gt le lt ne"
_UNARY = "abs invert neg pos"
_VIEWING = "conj conjugate diagonal ravel reshape squeeze swapaxes to_device transpose view"
_WRITING = "byteswap fill partition put sort"
#: These give Python's objects or write files, from the values alone.
_READING = """dump dumps item tobytes tofile tolist __bool__ __complex__ __float__ __format__ __index__
    __int__ __repr__ __str__"""
#: What gives out an address, where we cannot see when it is last used.
_ADDRESSES = ("ctypes", "__array_interface__")
#: These are the lent array's. A `__getattr__` for them would slow down each use of a proxy's slots.
_LENT = ("data", "__array_struct__", "__array_wrap__", "__dlpack__", "__dlpack_device__", "__setstate__")
_SCALARS = frozenset(scalars.KINDS)
_SEQUENCE_FLAG = 1 << 5
_allocate = object.__new__


def _placed(route: Route, place: Function = placing.place_for_anyone) -> Function:
    def method(*args: Any, **options: Any) -> Any:
        result = place(route, args, options)
        del args, options
        return with_scalars(result)

    return method


def _operator(name: str, theirs: Function, written: slice = NOTHING) -> Function:
    """A binary operator. NumPy's goes through Python's rules again: the other operand may be anything."""
    ours, is_product = getattr(ClArray, name), "matmul" in name
    size = routes.product_size if is_product else routes.broadcast_size
    route = Route(f"ndarray.{name}", ours, theirs, written=written, size=size, is_heavy=is_product)

    def general(self: Proxy, other: Any) -> Any:
        is_plain = type(other) is Proxy or type(other) in _SCALARS
        result = (placing.place if is_plain else placing.place_for_anyone)(route, (self, other), {})
        del self, other
        return with_scalars(result)

    def elementwise(self: Proxy, other: Any) -> Any:
        """Most of a script's operations take this path, so it makes no call that it can do without."""
        if type(other) is Proxy:
            operand, is_large = other._array, self._is_large or other._is_large
            is_large = is_large and not (state.has_loans and is_lent(operand))
        else:
            operand, is_large = other, self._is_large and type(other) in _SCALARS
        if (
            not is_large
            or state.keeps_doubles
            or not state.has_device
            or warnings.filters != float_warnings.quiet_filters
            or (state.has_loans and is_lent(self._array))
        ):
            return general(self, other)
        try:
            array = ours(self._array, operand)
        except (TypeError, ValueError, OverflowError):  # before anything is recorded
            array = NotImplemented
        state.tiny_steps = 0
        if array is self._array:
            return self
        if array is NotImplemented or (
            (array.nbytes > budget.allowance or budget.credit <= 0) and not budget.admits(array.nbytes)
        ):
            del array  # or it would be computed
            return general(self, other)
        result = _allocate(Proxy)
        result._array, result._is_large = array, True
        result._base = result._loan = result._window = None
        budget.credit -= 1
        budget.owners.append(ref(result))
        return result

    return general if is_product or "divmod" in name else elementwise


def _reflected(function: Function) -> Function:
    return lambda host, other: function(other, host)


def _operators() -> Iterator[tuple[str, Function]]:
    for name in (*_ARITHMETIC.split(), "divmod"):
        theirs = getattr(operator, f"__{name}__", divmod)
        yield f"__{name}__", _operator(f"__{name}__", theirs)
        yield f"__r{name}__", _operator(f"__r{name}__", _reflected(theirs))
    for name in _ARITHMETIC.split():
        yield f"__i{name}__", _operator(f"__i{name}__", getattr(operator, f"__i{name}__"), FIRST)
    for name in _COMPARISONS.split():
        yield f"__{name}__", _operator(f"__{name}__", getattr(operator, name))
    for name in _UNARY.split():
        function = getattr(operator, name)
        yield f"__{name}__", _placed(Route(f"ndarray.__{name}__", function, function), placing.place)


def _reading(name: str) -> Function:
    theirs = getattr(np.ndarray, name)
    return lambda self, /, *args, **options: theirs(proxy.values(self, f"ndarray.{name}"), *args, **options)


def method_route(name: str) -> Route:
    function = routes.BY_FUNCTION.get(id(getattr(np, name, None)))
    return Route(
        f"ndarray.{name}",
        getattr(ClArray, name, None),
        getattr(np.ndarray, name),
        viewed=FIRST if name in _VIEWING.split() else NOTHING,
        written=FIRST if name in _WRITING.split() else function.written if function else NOTHING,
        size=function.size if function else None,
        is_partial=function is not None and function.is_partial,
        is_heavy=name == "dot",
    )


def _public_methods() -> Iterator[tuple[str, Function]]:
    for name, member in vars(np.ndarray).items():
        if not name.startswith("_") and callable(member):
            yield name, _placed(method_route(name))


def _part(name: str) -> property:
    """`real`, `imag`, `T` or `mT`."""
    get = operator.attrgetter(name)
    getter = _placed(Route(f"ndarray.{name}", get, get, viewed=ALL))

    def assign(array: Any, value: Any) -> None:
        setattr(array, name, value)

    def transposed(self: Proxy) -> Proxy:
        return wrap(self._array.T, self)

    setter = _placed(Route(f"ndarray.{name}", assign, assign, written=FIRST))
    return property(transposed if name == "T" else getter, setter)


def _attribute(name: str, lend: Function) -> property:
    return property(lambda self: getattr(lend(self), name))


def _like(self: Proxy) -> np.ndarray:
    """A true array of the same layout, over memory that is not to be touched."""
    array = self._array
    return np.lib.stride_tricks.as_strided(
        np.empty(1, array.dtype), array.shape, array.strides, writeable=array.flags.writeable
    )


class Flags:
    """`ndarray.flags`."""

    __slots__ = ("_proxy",)

    def __init__(self, of: Proxy) -> None:
        object.__setattr__(self, "_proxy", of)

    def __getattr__(self, name: str) -> Any:
        return self._proxy._base is None if name == "owndata" else getattr(_like(self._proxy).flags, name)

    def __getitem__(self, key: Any) -> Any:
        return self.owndata if key in ("O", "OWNDATA") else _like(self._proxy).flags[key]

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(_like(self._proxy).flags, name, value)  # for its errors
        if name == "writeable":
            _Members.setflags(self._proxy, value)

    def __setitem__(self, key: str, value: Any) -> None:
        setattr(self, "writeable" if key == "W" else key.lower(), value)

    def __repr__(self) -> str:
        return repr(_like(self._proxy).flags).replace("OWNDATA : False", f"OWNDATA : {self.owndata}")


def _set_shape(self: Any, shape: Any) -> None:
    like = _like(self)
    like.shape = shape  # for its errors
    proxy.replace(self, self._array.reshape(like.shape))


def _set_dtype(self: Any, dtype: Any) -> None:
    if doubles.can_hold(np.dtype(dtype)):
        proxy.replace(self, self._array.view(dtype))
    else:
        self._kept = lent(self).view(dtype)
        vars(object)["__class__"].__set__(self, _Retyped)


def _set_strides(self: Proxy, strides: Any) -> None:
    loan = lent(self)
    loan.strides = strides
    proxy.follow(self, loan)


class _Retyped(Proxy):
    """A proxy whose dtype was set to one that no device has. From then on it forwards to a true array."""

    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]

    def __getattribute__(self, name: str) -> Any:
        return object.__getattribute__(self, name) if name in Proxy.__slots__ else getattr(self._kept, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in Proxy.__slots__:
            object.__setattr__(self, name, value)
        else:
            setattr(self._kept, name, value)


def _forwarded(name: str) -> Function:
    def method(self: _Retyped, /, *args: Any, **options: Any) -> Any:
        args, options = mapped(lambda x: x._kept if type(x) is _Retyped else x, (args, options))
        if name == "__array_function__":
            return args[0](*args[2], **args[3])
        return getattr(self._kept, name)(*args, **options)

    return method


class _Members:
    """What `Proxy` has besides the operators and the plain methods."""

    __array_priority__ = 0.0
    __hash__ = None  # type: ignore[assignment]
    __getitem__, __setitem__, __iter__ = indexing.get, indexing.put, indexing.iterate

    shape = property(operator.attrgetter("_array.shape"), _set_shape)
    dtype = property(operator.attrgetter("_array.dtype"), _set_dtype)
    strides = property(operator.attrgetter("_array.strides"), _set_strides)
    base, flags, device = property(operator.attrgetter("_base")), property(Flags), "cpu"
    flat = property(lambda self: lent(self).flat, lambda self, value: setattr(lent(self), "flat", value))

    def __array_finalize__(self, source: Any, /) -> None:
        """Like NumPy's, it has nothing to do."""

    def __dir__(self) -> list[str]:
        return dir(np.ndarray)

    def __len__(self: Any) -> int:
        return len(self._array)

    def __delitem__(self, key: Any) -> None:
        raise ValueError("cannot delete array elements")

    def __contains__(self: Any, value: Any) -> bool:
        return bool((self == value).any())

    def __sizeof__(self: Any) -> int:
        return _like(self).__sizeof__() + (self.nbytes if self._base is None else 0)

    def __copy__(self: Any) -> Any:
        return self.copy("K")

    def __deepcopy__(self: Any, memo: Any) -> Any:
        return self.copy("K")

    def __reduce__(self: Any) -> Any:
        return lent(self).__reduce__()

    def __reduce_ex__(self: Any, protocol: Any) -> Any:
        """As NumPy's array, so that the script's files can be read without clarray."""
        return lent(self).__reduce_ex__(protocol)

    def __bytes__(self: Any) -> bytes:
        return bytes(proxy.values(self))

    def __array__(self: Any, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(lent(self), dtype, copy=copy)

    def __buffer__(self: Any, flags: int) -> memoryview:
        return lent(self).data

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        return np.empty(0).__array_namespace__(api_version=api_version)  # type: ignore[arg-type]

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *args: Any, **options: Any) -> Any:
        result = placing.place_for_anyone(routes.of_ufunc(ufunc, method), args, options)
        del self, args, options
        return with_scalars(result)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if mapped(lambda x: None if type(x) is Proxy else x, given := (args, options)) is given:
            # It is in a container that we do not know, so the dispatch would come here again.
            return getattr(function, "__wrapped__", function)(*args, **options)
        route = routes.BY_FUNCTION.get(id(function)) or Route(function.__name__, None, function)
        return with_scalars(placing.place_for_anyone(routes.refined(route, args, options), args, options))

    def setflags(self: Any, write: Any = None, align: Any = None, uic: Any = None) -> None:
        if write is not None:
            if write and self._base is not None and not self._base._array.flags.writeable:
                raise ValueError("cannot set WRITEABLE flag to True of this array")
            self._array.setflags(write=write)
            proxy.replace(self, self._array)

    def resize(self: Any, *shape: Any, refcheck: bool = True) -> None:
        resized = proxy.values(self).copy("K")
        resized.resize(*shape, refcheck=False)
        if resized.size == self.size:
            proxy.replace(self, self._array.reshape(resized.shape, order="A"))
        elif self._base is not None:
            raise ValueError("cannot resize this array: it does not own its data")
        else:
            proxy.replace(self, ca.asarray(resized))


def install() -> None:
    members: dict[str, Any] = {
        **dict(_public_methods()),
        **dict(_operators()),
        **{name: _reading(name) for name in _READING.split()},
        **{name: _part(name) for name in ("T", "imag", "mT", "real")},
        **{x: property(operator.attrgetter(f"_array.{x}")) for x in ("itemsize", "nbytes", "ndim", "size")},
        **{x: _attribute(x, lent) for x in _LENT},
        **{x: _attribute(x, proxy.lent_for_good) for x in _ADDRESSES},
        **{x: y for x, y in vars(_Members).items() if x not in ("__dict__", "__weakref__", "__module__")},
    }
    for name, member in members.items():
        if type(member) is FunctionType:
            member.__name__, member.__doc__ = name, getattr(np.ndarray, name, member).__doc__
        setattr(Proxy, name, member)
        if name.startswith("__") and callable(member) and hasattr(np.ndarray, name):
            setattr(_Retyped, name, _forwarded(name))
    if np.ndarray.__flags__ & _SEQUENCE_FLAG:  # from NumPy 2.5, `case [x, y]` matches an array
        abc.ABCMeta("Matching", (), {"__abc_tpflags__": _SEQUENCE_FLAG}).register(Proxy)
    Proxy.__module__, Proxy.__qualname__, Proxy.__doc__ = "numpy", "ndarray", np.ndarray.__doc__
    vars(type)["__name__"].__set__(Proxy, "numpy.ndarray")  # which Python's own error messages show
