"""What a script calls in place of SciPy's functions and interpolants.

Large arrays go to `clarray.scipy`. Whatever that refuses, SciPy answers as any library does.
"""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from clarray.compat.runner import state
from clarray.compat.runner.arrays import matrices, placing
from clarray.compat.runner.arrays.placing import Function, Route
from clarray.compat.runner.arrays.proxy import Proxy
from clarray.compat.runner.calls import borrowing, scipy_rules as rules
from clarray.compat.runner.state import LARGE
from clarray.interop.importing import when_imported

#: A route, the arguments that go with it, and those to which it writes.
_Call = tuple[Route, Sequence[Any], dict[str, Any], Sequence[Any]]
_ARRAYS = (Proxy, np.ndarray)

#: By the identity of SciPy's function, which the stand-in keeps alive.
_stand_ins: dict[int, Function] = {}
#: By the identity of their `__call__`, which subclasses share.
_interpolants: dict[int, str] = {}


def stand_in(callee: Any) -> Function | None:
    if (found := _stand_ins.get(id(callee))) is not None:
        return found
    if type(callee) is functools.partial and (found := _stand_ins.get(id(callee.func))) is not None:
        return functools.partial(found, *callee.args, **callee.keywords)
    if not _interpolants:
        return None
    if (kind := _interpolants.get(id(getattr(type(callee), "__call__", None)))) is None:  # noqa: B004
        return None
    return functools.partial(_routed, callee, "interpolate", kind, _of_interpolant)


def _routed(theirs: Any, module: str, name: str, prepare: Function, /, *args: Any, **options: Any) -> Any:
    is_wanted = state.has_device and _is_large(name, args, options) and rules.can_route(module, name)
    if is_wanted and not rules.reports_errors(module):
        try:
            call = prepare(theirs, module, name, args, options)
        except (AttributeError, TypeError, ValueError):  # SciPy will say what is wrong with the arguments
            call = None
        with np.errstate(all="ignore"):
            result = NotImplemented if call is None else placing.attempt(*call)
        if result is not NotImplemented:
            del call, args, options
            return placing.with_scalars(result)
    return borrowing.for_library(theirs, *args, **options)


def _is_large(name: str, args: Sequence[Any], options: dict[str, Any]) -> bool:
    """Tuples hold factors, and the coordinates of points."""
    for value in (*args, *options.values()):
        for each in value[:8] if type(value) in (tuple, list) else (value,):
            if type(each) in _ARRAYS and each.size >= LARGE:
                return True
    return name in rules.SIZES and _route("", name, None, None).work(args, options) >= LARGE


def _route(module: str, name: str, ours: Function | None, theirs: Any) -> Route:
    is_heavy = module != "special"
    return Route(
        f"scipy.{module}.{name}", ours, theirs, size=rules.SIZES.get(name), is_heavy=is_heavy, warns=True
    )


@functools.cache
def _device_version(module: str, name: str) -> Any:
    """The module's own names only: the others would go through the host."""
    return vars(importlib.import_module(f"clarray.scipy.{module}")).get(name)


_signature = functools.cache(inspect.signature)


def _of_function(
    theirs: Any, module: str, name: str, args: Sequence[Any], options: dict[str, Any]
) -> _Call | None:
    if (ours := _device_version(module, name)) is None:
        return None
    if hasattr(ours, "nin"):
        if ours._needs_host(args, options):
            return None
        return (
            _route(module, name, ours, theirs),
            args,
            options,
            _arrays(*args[ours.nin :], options.get("out")),
        )
    bound = _signature(ours).bind(*args, **options)
    if rules.differs(name, given := bound.arguments):
        return None
    # A solver converts a matrix of a format that the device lacks itself, once.
    is_solver = module == "sparse.linalg"
    apart = {key: x for key, x in given.items() if is_solver and _is_sparse(x) and not matrices.is_matrix(x)}
    apart |= {"function": given["function"]} if name == "generic_filter" else {}
    hidden = {id(x) for x in apart.values()}

    def call(*values: Any, **named: Any) -> Any:
        values, named = matrices.with_each(matrices.as_ours, (values, named))
        own = bound.signature.bind(*values, **named)
        own.arguments.update(apart)
        return rules.as_scipys(name, own.arguments, ours(*own.args, **own.kwargs))

    def shown(x: Any) -> Any:
        return None if id(x) in hidden else matrices.parts_of(x) if is_solver and matrices.is_matrix(x) else x

    args, options = [*map(shown, args)], {key: shown(x) for key, x in options.items()}
    return _route(module, name, call, theirs), args, options, _arrays(*map(given.get, rules.OUTPUTS))


def _arrays(*outputs: Any) -> list[Any]:
    """An output can also be a dtype, or a ufunc's tuple."""
    found = [x for output in outputs for x in (output if type(output) is tuple else (output,))]
    return [x for x in found if type(x) in _ARRAYS]


def _is_sparse(value: Any) -> bool:
    return type(value).__module__.startswith("scipy.sparse") and sys.modules["scipy.sparse"].issparse(value)


def _of_interpolant(
    theirs: Any, module: str, kind: str, args: Sequence[Any], options: dict[str, Any]
) -> _Call | None:
    """The script keeps SciPy's object, with all its methods. Each call reads that object's numbers."""
    ours, points = _device_version(module, kind), args[0] if args else options.get("x", options.get("xi"))
    make: Callable[..., Any]
    if kind == "RegularGridInterpolator":
        if (args[1] if len(args) > 1 else options.get("method")) not in (None, *rules.GRID_METHODS):
            return None
        make, table = ours, theirs.values
        parts = (theirs.grid, table, theirs.method, theirs.bounds_error, theirs.fill_value)
    else:
        make, table = ours.construct_fast, theirs.c
        numbers = (table, theirs.x) if kind == "PPoly" else (theirs.t, table, theirs.k)
        parts = (*numbers, theirs.extrapolate, theirs.axis)
    count = max(np.size(x) for x in (points if type(points) is tuple else (points,)))
    is_fitted = getattr(theirs, "method", "linear") not in rules.GRID_METHODS
    if is_fitted or type(table) not in _ARRAYS or table.size > 16 * count:  # its upload would not pay
        return None

    def evaluate(parts: Sequence[Any], /, *args: Any, **options: Any) -> Any:
        return make(*parts)(*args, **options)

    return _route(module, kind, evaluate, theirs), (parts, *args), options, ()


def _register(module: str) -> None:
    space = sys.modules[f"scipy.{module}"]
    for name in space.__all__:
        theirs = vars(space).get(name)
        if isinstance(theirs, type):
            if name in ("BSpline", "PPoly", "RegularGridInterpolator"):
                _interpolants[id(theirs.__call__)] = name
        elif callable(theirs):
            _stand_ins.setdefault(id(theirs), functools.partial(_routed, theirs, module, name, _of_function))


def install() -> None:
    for module in rules.MODULES:
        when_imported(f"scipy.{module}", functools.partial(_register, module))
