"""The routes of NumPy's functions: which have a device version, and what each does with its arguments."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import clarray as ca
from clarray.compat.runner.arrays.placing import ALL, FIRST, NOTHING, Function, Route
from clarray.compat.runner.state import LARGE
from clarray.interop.host_names import is_function

#: These may return their first argument or a view of it, or only look at its shape and dtype.
_VIEW_THE_FIRST = """array_split as_strided asanyarray asarray asarray_chkfinite ascontiguousarray
    asfortranarray astype broadcast_to can_cast diag diagonal diff dsplit expand_dims flip fliplr flipud
    hsplit imag iscomplexobj isfortran isrealobj matrix_power matrix_transpose moveaxis ndim permute_dims
    polyder polyint ravel real real_if_close require reshape rollaxis rot90 shape size sliding_window_view
    split squeeze swapaxes transpose trim_zeros unstack vsplit"""
_VIEW_ANY = """atleast_1d atleast_2d atleast_3d broadcast_arrays common_type ix_ may_share_memory result_type
    shares_memory"""
_WRITE_THE_FIRST = "copyto fill_diagonal place put put_along_axis putmask"
_HEAVY = "dot einsum inner matmul tensordot"
#: These belong on the host, and are called as any library is: they use files, buffers, text or callbacks.
_HOST = """apply_along_axis apply_over_axes array2string array_repr array_str from_dlpack frombuffer fromfile
    fromfunction fromiter fromregex fromstring genfromtxt load loadtxt mask_indices piecewise save savetxt
    savez savez_compressed show_config"""


def _count(shape: Any, *_: Any, **__: Any) -> Any:
    return math.prod(shape) if type(shape) in (tuple, list) else shape


def _range_size(start: Any, stop: Any = None, step: Any = None, *_: Any, **__: Any) -> Any:
    return (float(start) if stop is None else float(stop) - float(start)) / float(step or 1)


def broadcast_size(first: Any, second: Any, *_: Any, **__: Any) -> int:
    """Of the result of two arrays. It may be 0 for a result that is small, or no larger than they are."""
    if (
        not (isinstance(first, np.ndarray) and isinstance(second, np.ndarray))
        or first.size * second.size < LARGE
    ):
        return 0
    return 0 if first.shape == second.shape else math.prod(np.broadcast_shapes(first.shape, second.shape))


def product_size(first: Any, second: Any, *_: Any, **__: Any) -> int:
    if min(first.ndim, second.ndim) < 2:
        return 0
    return max(
        math.prod(first.shape[:-1]) * second.shape[-1], first.shape[-2] * second.size // second.shape[-2]
    )


def _outer_size(*arrays: Any, **_: Any) -> int:
    return math.prod(map(np.size, arrays))


_SIZES_OF: dict[str, Function] = {
    "arange": _range_size,
    "dot matmul": product_size,
    "empty full ones zeros": _count,
    "eye tri": lambda N, M=None, *_, **__: N * (M or N),  # noqa: N803
    "geomspace linspace logspace": lambda start, stop, num=50, *_, **__: num,
    "identity": lambda n, *_, **__: n * n,
    "indices": lambda dimensions, *_, sparse=False, **__: not sparse and _count(dimensions),
    "kron outer": _outer_size,
    "meshgrid": lambda *axes, sparse=False, **_: not sparse and _outer_size(*axes),
    "repeat": lambda a, repeats, *_, **__: a.size * repeats,
    "searchsorted": lambda a, v, *_, **__: len(v) if type(v) is list else getattr(v, "size", 1),
    "tile": lambda a, reps: a.size * _count(reps),
}
_SIZES = {name: size for names, size in _SIZES_OF.items() for name in names.split()}


def _outputs(theirs: Function) -> slice:
    """Where `out` stands among the positional arguments."""
    if isinstance(theirs, np.ufunc):
        return slice(theirs.nin, None)
    code = getattr(getattr(theirs, "__wrapped__", theirs), "__code__", None)
    names = () if code is None else code.co_varnames[: code.co_argcount]
    at = names.index("out") if "out" in names else {"concatenate": 2, "dot": 2}.get(theirs.__name__)
    return NOTHING if at is None else slice(at, at + 1)


def _route(path: str, ours: Function | None, theirs: Function) -> Route:
    name = path.rpartition(".")[2]
    is_binary = isinstance(theirs, np.ufunc) and theirs.nin == 2 and theirs.signature is None
    return Route(
        path,
        ours,
        theirs,
        viewed=FIRST if name in _VIEW_THE_FIRST.split() else ALL if name in _VIEW_ANY.split() else NOTHING,
        written=FIRST if name in _WRITE_THE_FIRST.split() else _outputs(theirs),
        size=broadcast_size if is_binary else _SIZES.get(name),
        is_heavy=name in _HEAVY.split() or path.startswith(("numpy.fft", "numpy.linalg")),
        is_partial=name == "searchsorted",
        warns=name.startswith("nan") or name in ("cov", "median", "polyfit"),
        reaches_beyond=name == "as_strided",
    )


def _all_routes() -> Iterator[Route]:
    spaces = (
        (np, ca),
        (np.fft, ca.fft),
        (np.linalg, ca.linalg),
        (np.lib.stride_tricks, ca.lib.stride_tricks),
    )
    for theirs, ours in spaces:
        for name, function in vars(theirs).items():
            version = vars(ours).get(name)
            if name.startswith("_") or name in _HOST.split() or version is function:
                continue
            if is_function(function) and hasattr(function, "__name__"):
                yield _route(f"{theirs.__name__}.{name}", version, function)


#: By the identity of NumPy's function.
BY_FUNCTION = {id(route.theirs): route for route in _all_routes()}
VARYING = (np.einsum, np.nan_to_num)
#: With one operand, `einsum` can give a view.
_EINSUM_OF_ONE = Route("numpy.einsum", ca.einsum, np.einsum, viewed=ALL)
_NAN_TO_NUM_IN_PLACE = Route("numpy.nan_to_num", ca.nan_to_num, np.nan_to_num, written=FIRST)


def refined(route: Route, args: Any, options: dict[str, Any]) -> Route:
    """The route of one call, for the functions whose arguments decide whether they share memory."""
    if route.theirs is np.einsum and len(args) <= (2 if args and type(args[0]) is str else 3):
        return _EINSUM_OF_ONE
    if route.theirs is np.nan_to_num and not options.get("copy", args[1] if len(args) > 1 else True):
        return _NAN_TO_NUM_IN_PLACE
    return route


@functools.lru_cache(maxsize=1024)
def of_ufunc(ufunc: np.ufunc, method: str) -> Route:
    known = BY_FUNCTION.get(id(ufunc))
    if method == "__call__":
        return known or Route(ufunc.__name__, None, ufunc)
    written = {"at": FIRST, "reduceat": slice(4, 5), "outer": NOTHING}.get(method, slice(3, 4))
    return Route(
        f"{known.name if known else ufunc.__name__}.{method}",
        getattr(known and known.ours, method, None),
        getattr(ufunc, method),
        written=written,
        size=_outer_size if method == "outer" else None,
    )
