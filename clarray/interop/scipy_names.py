"""The names of SciPy that `clarray.scipy` serves through the host. `dir` does not list them."""

import functools
import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from clarray.core.array import ClArray
from clarray.core.sharing import fallback
from clarray.core.sharing.host_copies import can_hold, fetched, leaves, mapped
from clarray.interop.importing import when_imported

#: Our modules, each by its path below `scipy`.
MODULES = (
    *("fft", "interpolate", "linalg", "ndimage", "signal", "signal.windows"),
    *("sparse", "sparse.linalg", "spatial", "spatial.distance", "special"),
)
#: Modules of which nothing runs on the device.
_MIRRORED = ("sparse.csgraph",)
_FORMATS = ("coo", "csc", "csr", "dia")
#: Filter design and windows work on a few numbers, which belong on the host. So nothing warns.
_DESIGNING_MODULES = ("_filter_design", "_fir_filter_design", "_lti_conversion", "_windows")
_DESIGNING_NAMES = (
    *("check_COLA", "check_NOLA", "closest_STFT_dual_window", "invres", "invresz", "lfilter_zi", "lfiltic"),
    *("residue", "residuez", "savgol_coeffs", "sosfilt_zi", "unique_roots"),
    *("StateSpace", "TransferFunction", "ZerosPolesGain", "dlti", "lti"),
)
#: These take no array data.
_UNCHANGED = (
    *("fft.fhtoffset", "fft.get_workers", "fft.set_workers"),
    *("fft.register_backend", "fft.set_backend", "fft.set_global_backend", "fft.skip_backend"),
    *("special.errstate", "special.geterr", "special.seterr"),
)


@functools.cache
def host_attribute(module: str, name: str) -> Any:
    """What stands for `scipy.<module>.<name>`, which clarray lacks."""
    missing, path = f"module 'clarray.scipy.{module}' has no attribute {name!r}", f"{module}.{name}"
    if path in MODULES:
        return importlib.import_module(f"clarray.scipy.{path}")
    if name.startswith("_"):
        raise AttributeError(missing)
    try:
        space = importlib.import_module(f"scipy.{module}")
    except ImportError as error:
        raise AttributeError(f"{missing}, and SciPy is missing: pip install scipy") from error
    if name not in space.__all__:
        raise AttributeError(missing)
    if path in _MIRRORED:
        mirror = ModuleType(f"clarray.scipy.{path}", f"`scipy.{path}`, on host copies of device arrays.")
        vars(mirror)["__getattr__"] = functools.partial(host_attribute, path)
        return mirror
    theirs = getattr(space, name)
    if isinstance(theirs, ModuleType):
        raise AttributeError(f"{missing}: use SciPy's own")
    is_error = isinstance(theirs, type) and issubclass(theirs, Exception)
    if is_error or path in _UNCHANGED or not callable(theirs):
        return theirs
    home = str(getattr(theirs, "__module__", "")).rpartition(".")[2]
    is_design = module.startswith("signal") and (home in _DESIGNING_MODULES or name in _DESIGNING_NAMES)
    return HostCallable(f"scipy.{path}", theirs, is_design)


class HostCallable:
    """A function or a class of SciPy that takes device arrays, and runs on the host."""

    def __init__(self, path: str, theirs: Any, is_design: bool) -> None:
        self._path, self._theirs, self._is_design = path, theirs, is_design
        self.__name__, self.__doc__ = path.rpartition(".")[2], theirs.__doc__

    def __repr__(self) -> str:
        return f"<{self._path}, on the host>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self._path,)

    def __getattr__(self, name: str) -> Any:
        """A ufunc's or a class's methods and attributes."""
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self._theirs, name)
        return HostCallable(f"{self._path}.{name}", found, self._is_design) if callable(found) else found

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, self._theirs)

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[Any, ...]:
        return (self._theirs,)

    def __call__(self, /, *args: Any, **options: Any) -> Any:
        if self._is_design:
            return self._theirs(*fetched(args), **fetched(options))
        fallback.announce(self._path, (args, options))
        given = (x.data if _is_our_matrix(x) else x for x in leaves((args, options)))
        beside = next((x for x in given if type(x) is ClArray), None)
        args, options = mapped(_as_scipys, (args, options))
        result = fallback.call_on_copies(self._theirs, args, options)
        return mapped(functools.partial(_as_ours, beside=beside), result)


def _named(path: str) -> Any:
    return functools.reduce(getattr, path.split(".")[1:], importlib.import_module("clarray.scipy"))


def _is_our_matrix(value: Any) -> bool:
    return type(value).__module__.startswith("clarray.scipy.sparse") and hasattr(value, "get")


def _as_scipys(value: Any) -> Any:
    return value.get() if _is_our_matrix(value) else value


def _as_ours(value: Any, beside: ClArray | None) -> Any:
    """Our sparse matrix in place of SciPy's, if we have its format."""
    is_sparse = type(value).__module__.startswith("scipy.sparse") and hasattr(value, "tocsr")
    if not (is_sparse and value.format in _FORMATS and value.ndim <= 2 and can_hold(value.dtype)):
        return value
    return importlib.import_module("clarray.scipy.sparse.formats.base").as_sparse(value, beside)


def _complete(module: str) -> None:
    names = vars(sys.modules[f"clarray.scipy.{module}"])
    own: Callable[[str], Any] | None = names.get("__getattr__")

    def attribute(name: str) -> Any:
        return own(name) if own and name in names["__all__"] else host_attribute(module, name)

    names["__getattr__"] = attribute


for _module in MODULES:
    when_imported(f"clarray.scipy.{_module}", functools.partial(_complete, _module))
