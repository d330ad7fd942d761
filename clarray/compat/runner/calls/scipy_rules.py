"""Which calls of SciPy the device takes. A script must not notice, so SciPy keeps those where ours differ."""

import importlib
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from clarray.compat.runner import state

#: By their names in `clarray.scipy`'s function, which are SciPy's.
Arguments = Mapping[str, Any]

#: `sparse` has rules of its own, in `sparse_calls.py`.
MODULES = (
    "fft",
    "interpolate",
    "linalg",
    "ndimage",
    "signal",
    "sparse.linalg",
    "spatial.distance",
    "special",
)
#: The others work in float64 whatever they are given.
_IN_THEIR_DTYPE = ("fft", "special")
#: These give a choice or an operator, or by default stop before they converge.
_NEVER = ("choose_conv_method", "aslinearoperator", "matrix_power", "lobpcg")
#: The parameters that can name an array to write to.
OUTPUTS = ("out", "output", "distances", "indices")
#: Splines on a grid are not among them: SciPy fits those to about five digits.
GRID_METHODS = ("linear", "nearest")

#: How many results a call has, where small arrays can make a large one.
SIZES: dict[str, Callable[..., Any]] = {
    "cdist": lambda XA, XB, *_, **__: len(XA) * len(XB),  # noqa: N803
    "pdist": lambda X, *_, **__: len(X) * (len(X) - 1) // 2,  # noqa: N803
    "zoom": lambda input, zoom, *_, **__: input.size * np.prod(np.broadcast_to(zoom, input.ndim)),
}


def _has_complex(given: Arguments) -> bool:
    return any(getattr(getattr(x, "dtype", None), "kind", "") == "c" for x in given.values())


def _fails_on_a_line(given: Arguments) -> bool:
    return given.get("type", "linear") in ("linear", "l") and not np.isfinite(given["data"]).all()


def _calls_back(given: Arguments) -> bool:
    known = importlib.import_module("clarray.scipy.ndimage.vectorized").as_reduction(given["function"])
    return known is None or bool(given.get("extra_arguments") or given.get("extra_keywords"))


def _any_of(*names: str) -> Callable[[Arguments], bool]:
    return lambda given: any(given.get(name) is not None and given[name] is not False for name in names)


#: Whether ours would answer otherwise, or only through the host.
_DIFFERENCES: dict[str, Callable[[Arguments], Any]] = {
    "detrend": lambda given: given.get("overwrite_data") or _fails_on_a_line(given),
    "eigsh": lambda given: _any_of("M", "sigma")(given) or _has_complex(given),
    "filtfilt": lambda given: given.get("method") == "gust",
    "generic_filter": _calls_back,
    "histogram": lambda given: np.ndim(given.get("index", 0)),
    "interpn": lambda given: given.get("method", "linear") not in GRID_METHODS,
    "lsmr": _any_of("show"),
    "lsqr": _any_of("show"),
    "minres": lambda given: _any_of("show", "shift")(given) or _has_complex(given),
    "qr": _any_of("pivoting"),
    "svds": lambda given: given.get("solver", "arpack") != "arpack",
}


def can_route(module: str, name: str) -> bool:
    return name not in _NEVER and (module in _IN_THEIR_DTYPE or not state.keeps_doubles)


def differs(name: str, given: Arguments) -> bool:
    return name in _DIFFERENCES and bool(_DIFFERENCES[name](given))


def as_scipys(name: str, given: Arguments, result: Any) -> Any:
    """A result with SciPy's kinds of scalars, which print and promote in their own ways."""
    if name in ("lsmr", "lsqr"):
        return tuple(np.float64(x) if type(x) is float else x for x in result)
    if name != "norm" or "a" not in given or given.get("axis") is not None or given.get("keepdims"):
        return result
    a = given["a"]
    is_dense_matrix = a.ndim == 2 and (a.flags.c_contiguous or a.flags.f_contiguous)
    orders = (None, 2) if a.ndim == 1 else (1, np.inf) if is_dense_matrix else ()
    return float(result) if a.dtype.char in "fdFD" and given.get("ord") in orders else result  # from BLAS


def reports_errors(module: str) -> bool:
    """Whether the script wants to hear of overflows and their kin. Ours would meet others than SciPy's."""
    if not {"ignore", "warn"}.issuperset(np.geterr().values()):
        return True
    modes = sys.modules["scipy.special"].geterr() if module == "special" else {}
    return any(mode != "ignore" for kind, mode in modes.items() if kind != "memory")
