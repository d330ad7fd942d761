"""The functions whose arguments in CuPy are not NumPy's or SciPy's."""

import functools
from collections.abc import Callable
from typing import Any

import clarray as ca

Function = Callable[..., Any]


def adapted(function: Function, positions: str = "", ignored: str = "", **renamed: str) -> Function:
    """`function` with CuPy's order of arguments, without those that only tune CuPy, and with its names."""

    @functools.wraps(function, updated=())
    def call(*args: Any, **options: Any) -> Any:
        if names := positions.split():
            if len(args) > len(names) + 1 or options.keys() & names[: max(len(args) - 1, 0)]:
                raise TypeError(f"{function.__name__} takes an array, and then {', '.join(names)}, each once")
            args, options = args[:1], dict(zip(names, args[1:], strict=False), **options)
        kept = {renamed.get(name, name): x for name, x in options.items() if name not in ignored.split()}
        return function(*args, **kept)

    return call


def _extreme(function: Function) -> Function:
    @functools.wraps(function)
    def call(a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False) -> Any:
        found = function(a, axis, out, keepdims=keepdims)
        return found if dtype is None or out is not None else found.astype(dtype)

    return call


def _distances(function: Function) -> Function:
    def call(*args: Any, float64_distances: bool = True, block_params: Any = None, **options: Any) -> Any:
        result = function(*args, **options)
        parts = result if type(result) is tuple else (result,)
        if float64_distances or result is None or parts[0].dtype.kind != "f":
            return result
        narrowed = parts[0].astype("float32")
        return (narrowed, *parts[1:]) if type(result) is tuple else narrowed

    return functools.wraps(function)(call)


NUMPY = {
    **{name: _extreme(getattr(ca, name)) for name in ("argmax", "argmin", "nanargmax", "nanargmin")},
    **{name: adapted(getattr(ca, name), interpolation="method") for name in ("percentile", "quantile")},
    "corrcoef": adapted(ca.corrcoef, "y rowvar bias ddof", "bias ddof"),
    "histogram2d": adapted(ca.histogram2d, "y bins range weights density"),
    "histogramdd": adapted(ca.histogramdd, "bins range weights density"),
    "unpackbits": adapted(ca.unpackbits, "axis bitorder"),
}
#: By the module below `scipy`.
SCIPY: dict[str, dict[str, Callable[[Function], Function]]] = {
    "ndimage": {
        "affine_transform": functools.partial(adapted, ignored="float64_coords texture_memory"),
        "distance_transform_edt": _distances,
        "value_indices": functools.partial(adapted, ignored="adaptive_index_dtype"),
    },
    "sparse.linalg": {
        **dict.fromkeys(("cg", "gmres"), functools.partial(adapted, tol="rtol")),  # as before CuPy 14
        "lsmr": functools.partial(adapted, positions="b x0 damp atol btol conlim maxiter"),
        "minres": functools.partial(adapted, positions="b x0 shift tol maxiter M callback check", tol="rtol"),
    },
}
