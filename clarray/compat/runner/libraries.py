"""Tells the script's code from installed code, and which installed code can work with a proxy."""

import builtins
import collections
import functools
import inspect
import operator
import types
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from clarray.compat.runner import state

#: What stands for the package of the script's own code.
SCRIPT = "<script>"
#: These call a function that they are given, so they can take a proxy if that function can.
FORWARDING = frozenset(("_functools", "asyncio", "concurrent", "functools", "itertools", "threading"))
#: These only store, compare or pass on objects. Lending to them would pin an array for nothing.
_STORING = """_asyncio _collections _collections_abc _contextvars _heapq _operator _queue _weakref abc
    builtins collections contextlib copy dataclasses heapq inspect logging math operator queue sys timeit
    types typing weakref"""
#: These compute through an array's own methods and NumPy's dispatch, and so on the device.
COMPUTING = frozenset(("dask", "einops", "opt_einsum", "xarray"))
KEEPING = frozenset((SCRIPT, *FORWARDING, *_STORING.split(), *COMPUTING))
#: These read a function's bytecode.
COMPILERS = frozenset(("numba", "torch"))

CONTAINERS = (list, dict, set, str, tuple, collections.deque)
#: Built-in types whose constructors or methods read buffers.
_BYTES = (bytes, bytearray, memoryview, int)
#: Any compiled class that names no module, such as SciPy's `SuperLU`, also claims to be of `builtins`.
_PYTHONS = frozenset(
    (
        *(kind for module in (builtins, types) for kind in vars(module).values() if type(kind) is type),
        *map(type, ({}.keys(), {}.values(), {}.items(), iter([]), iter(()), iter({}), iter(range(0)))),
    )
)


def package_of_code(code: CodeType, names: dict[str, Any]) -> str:
    """The package of code that has these globals."""
    return SCRIPT if id(code) in state.codes else str(names.get("__name__")).partition(".")[0]


def package_of_class(kind: type, *methods: str) -> str:
    """The package of the class from which `kind` has the first of these methods."""
    for owner in kind.__mro__:
        if not vars(owner).keys().isdisjoint(methods):
            break
    module = str(owner.__module__)
    if owner in _BYTES or (module == "builtins" and owner not in _PYTHONS):
        return owner.__name__
    return SCRIPT if module in state.modules else module.partition(".")[0]


def _package_of_compiled(kind: type, method: str) -> str:
    """Through `super()`, a compiled method is reached past the classes that override it."""
    known = (*kind.__mro__, *inspect.getmro(type(kind)))  # `ctypes` has its class methods from metaclasses
    bases = (base for base in known if method in vars(base) and base.__module__ not in state.modules)
    return package_of_class(next(bases, kind), method)


def package_of(callee: Any) -> str:
    """The package whose code a call of `callee` runs."""
    kind = type(callee)
    if kind is FunctionType:
        return package_of_code(callee.__code__, callee.__globals__)
    if kind is MethodType:
        return package_of(callee.__func__)
    if kind is functools.partial:
        return package_of(callee.func)
    if kind is BuiltinFunctionType:
        owner = callee.__self__
        if type(owner) is ModuleType:
            return owner.__name__.partition(".")[0]
        if issubclass(type(owner), CONTAINERS):
            return "builtins"
        if owner is None:
            return str(callee.__module__).partition(".")[0]
        return _package_of_compiled(owner if issubclass(type(owner), type) else type(owner), callee.__name__)
    if kind is operator.methodcaller:  # whose method is not known
        return "methodcaller"
    if issubclass(kind, type):
        package = package_of_class(kind, "__call__")  # a metaclass gets the arguments first
        return package_of_class(callee, "__init__", "__new__") if package in KEEPING else package
    if kind.__module__ == "builtins" and hasattr(callee, "__objclass__"):  # a method of a compiled class
        return package_of_class(callee.__objclass__, callee.__name__)
    return package_of_class(kind, "__call__")


def name_of(callee: Any) -> str:
    """What a report calls a function."""
    if type(callee) is functools.partial:
        return name_of(callee.func)
    name = getattr(callee, "__qualname__", None) or getattr(callee, "__name__", type(callee).__qualname__)
    module = getattr(callee, "__module__", None) or package_of(callee)
    # A private module is not where users find the function.
    public = [part for part in str(module).split(".") if not part.startswith("_")] or [module.lstrip("_")]
    return ".".join([*public, str(name)])
