"""The names of NumPy that clarray serves through the host. `dir` does not list them."""

import functools
import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from clarray import lib
from clarray.core.sharing import fallback
from clarray.core.sharing.host_copies import HostCopies, fetched

#: Modules whose functions compute, and so fall back.
_COMPUTING = ("emath", "lib.scimath", "polynomial")
#: Modules whose results belong on the host. Calling them asks for the copy, so nothing warns.
_FETCHING = ("ma", "testing", "lib.format")
#: These take no array data.
_UNCHANGED = (
    *("dtypes", "frompyfunc", "getbufsize", "geterrcall", "setbufsize", "seterrcall"),
    *("lib.NumpyVersion", "lib.array_utils", "lib.mixins"),
)
#: These would describe NumPy's installation, or give what no device can hold.
_WITHHELD = ("asmatrix", "bmat", "get_include", "info", "nested_iters", "show_runtime", "test")


@functools.cache
def host_attribute(path: str) -> Any:
    """What stands for `numpy.<path>`, which clarray lacks."""
    parent, _, name = path.rpartition(".")
    space = functools.reduce(getattr, parent.split("."), np) if parent else np
    is_inside = parent.startswith(_COMPUTING + _FETCHING)
    is_public = name in getattr(space, "__all__", ()) or (is_inside and hasattr(space, name))
    missing = f"module {f'clarray.{parent}'.rstrip('.')!r} has no attribute {name!r}"
    if name.startswith("_") or not is_public:
        raise AttributeError(missing)
    theirs = getattr(space, name)
    if path in _UNCHANGED:
        return theirs
    if path in _ITERATORS:
        return _ITERATORS[path]
    if isinstance(theirs, ModuleType) and path.startswith(_COMPUTING + _FETCHING):
        return _mirror(path, importlib.import_module(theirs.__name__))
    if is_function(theirs) and path not in _WITHHELD:
        return HostFunction(path, theirs)
    if is_inside:
        return theirs
    raise AttributeError(f"{missing}: use NumPy's own")


def is_function(value: Any) -> bool:
    return (
        callable(value)
        and not isinstance(value, type)
        and type(value).__module__.startswith(("builtins", "numpy"))
    )


def _mirror(path: str, theirs: ModuleType) -> ModuleType:
    module = ModuleType(f"clarray.{path}", f"`numpy.{path}`, on host copies of device arrays.")
    vars(module).update(
        __getattr__=lambda name: host_attribute(f"{path}.{name}"), __dir__=lambda: dir(theirs)
    )
    return module


class HostFunction:
    """A function of NumPy that takes device arrays, and runs on the host."""

    def __init__(self, path: str, function: Callable[..., Any]) -> None:
        self._path, self._function = path, function
        self.__name__, self.__doc__ = path.rpartition(".")[2], function.__doc__

    def __repr__(self) -> str:
        return f"<numpy.{self._path}, on the host>"

    def __reduce__(self) -> tuple[Any, ...]:
        return HostFunction, (self._path, self._function)

    def __getattr__(self, name: str) -> Any:
        """A ufunc's methods and attributes."""
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self._function, name)
        return HostFunction(f"{self._path}.{name}", found) if callable(found) else found

    def __call__(self, /, *args: Any, **options: Any) -> Any:
        __tracebackhide__ = True  # pytest then shows a failed assertion at its caller
        if self._path.startswith("ma."):  # these can write to an argument, as `out=` and `put` do
            copies = HostCopies((args, options))
            result = self._function(*copies.arguments[0], **copies.arguments[1])
            copies.write_back()
            return result
        if self._path.startswith(_FETCHING):
            return self._function(*fetched(args), **fetched(options))
        fallback.announce(f"numpy.{self._path}", (args, options))
        return fallback.call_on_copies(self._function, args, options)


class nditer:  # noqa: N801
    """`numpy.nditer` over host copies. What is written reaches the device when it ends or is closed."""

    _copies: HostCopies
    _iterator: Any
    #: Whether the last item that `next` gave can be written to.
    _has_lent = False

    def __init__(self, *args: Any, **options: Any) -> None:
        fallback.announce("numpy.nditer", (args, options))
        copies = HostCopies((args, options))
        vars(self).update(_copies=copies, _iterator=np.nditer(*copies.arguments[0], **copies.arguments[1]))

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("_iterator"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._iterator, name, value)

    def __len__(self) -> int:
        return len(self._iterator)

    def __getitem__(self, index: Any) -> Any:
        return self._iterator[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        self._iterator[index] = value

    def __iter__(self) -> Any:
        try:
            for item in self._iterator:  # noqa: UP028 (`yield from` would close it after a `break`)
                yield item
        finally:
            self._copies.write_back()

    def __next__(self) -> Any:
        if self._has_lent:  # comparing the copies at every step would make mere reading quadratic
            self._copies.write_back()
        item = next(self._iterator)
        vars(self)["_has_lent"] = any(x.flags.writeable for x in (item if type(item) is tuple else (item,)))
        return item

    def iternext(self) -> bool:
        if not (has_more := self._iterator.iternext()):
            self._copies.write_back()
        return has_more

    def close(self) -> None:
        self._iterator.close()
        self._copies.write_back()

    def __enter__(self) -> "nditer":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


_ITERATORS = {"nditer": nditer, "ndenumerate": HostFunction("ndenumerate", np.ndenumerate)}


vars(lib)["__getattr__"] = lambda name: host_attribute(f"lib.{name}")
