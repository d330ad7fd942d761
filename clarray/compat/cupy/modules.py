"""The modules that are served under CuPy's names, and what each holds."""

import contextlib
import functools
import importlib
import importlib.metadata
import importlib.util
import inspect
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

import clarray as ca
from clarray.compat import cuda_kernels
from clarray.compat.cupy import (
    absent,
    arrays,
    devices,
    fft,
    helpers,
    memory,
    pointers,
    profiler,
    random,
    scipy,
    signatures,
    streams,
)
from clarray.compat.cupy.jit import functions as jit_functions, kernels as jit_kernels
from clarray.compat.serving import VERSION
from clarray.interop.host_names import host_attribute

_SCIPY = "cupyx.scipy"


def _of(owner: Any, names: str) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in names.split()}


_DEVICE = _of(devices, "Device get_device_id")
_MEMORY = {
    **_of(memory, "MemoryPool alloc get_allocator set_allocator"),
    **_of(pointers, "Memory MemoryPointer UnownedMemory"),
    "BaseMemory": pointers.Memory,
}
_PINNED = _of(memory, "PinnedMemoryPointer PinnedMemoryPool alloc_pinned_memory set_pinned_memory_allocator")
_STREAM = _of(streams, "Event Stream get_current_stream get_elapsed_time")
_KERNELS = {**_of(ca, "ElementwiseKernel ReductionKernel"), **_of(cuda_kernels, "RawKernel RawModule")}
_MEMOS = _of(helpers, "clear_memo memoize")

#: Each module's own names.
_NAMES: dict[str, dict[str, Any]] = {
    "cupy": {
        **arrays.OLD_NAMES,
        **{name: helpers.exported(each, "cupy", name) for name, each in signatures.NUMPY.items()},
        **_of(arrays, "array asarray asnumpy"),
        **_of(ca, "__array_api_version__ __array_namespace_info__"),
        **_of(helpers, "get_array_module show_config"),
        **_KERNELS,
        **_MEMOS,
        "__version__": VERSION,
        "asanyarray": arrays.asarray,
        "get_default_memory_pool": lambda: memory.default_pool,
        "get_default_pinned_memory_pool": lambda: memory.default_pinned_pool,
    },
    "cupy._core": {**_of(ca, "ndarray ufunc"), **_KERNELS},
    "cupy._core.core": _of(ca, "ndarray"),
    "cupy._util": _MEMOS,
    "cupy.cuda": {
        **_DEVICE,
        **_MEMORY,
        **_PINNED,
        **_STREAM,
        "is_available": ca.is_available,
        "using_allocator": memory.using_allocator,
    },
    "cupy.cuda.compiler": {"CompileException": ca.CompileError},
    "cupy.cuda.cufft": {**fft.CONSTANTS, **_of(fft, "Plan1d PlanNd")},
    "cupy.cuda.device": {**_DEVICE, "get_compute_capability": devices.get_compute_capability},
    "cupy.cuda.memory": {**_MEMORY, "OutOfMemoryError": ca.OutOfMemoryError},
    "cupy.cuda.nvtx": dict.fromkeys(("Mark", "MarkC", "RangePop", "RangePush", "RangePushC"), profiler.mark),
    "cupy.cuda.pinned_memory": _PINNED,
    "cupy.cuda.profiler": dict.fromkeys(("start", "stop"), profiler.mark),
    "cupy.cuda.runtime": devices.RUNTIME,
    "cupy.cuda.stream": _STREAM,
    "cupy.fft.config": fft.CONFIG,
    "cupy.random": {
        **random.FUNCTIONS,
        **_of(random, "Generator RandomState default_rng get_random_state set_random_state"),
        **dict.fromkeys(("MRG32k3a", "Philox4x3210", "XORWOW"), ca.random.Philox),
    },
    "cupy.typing": {"ArrayLike": Any, "DTypeLike": np.typing.DTypeLike, "NDArray": ca.ClArray},
    "cupy_backends": {},
    "cupy_backends.cuda": {},
    "cupy_backends.cuda.api": {},
    "cupy_backends.cuda.api.runtime": devices.RUNTIME,
    "cupyx": {
        **_of(helpers, "errstate geterr rsqrt seterr"),
        **_of(memory, "empty_like_pinned zeros_like_pinned"),
        "empty_pinned": np.empty,
        "zeros_pinned": np.zeros,
        "scatter_add": ca.add.at,
        "scatter_max": ca.maximum.at,
        "scatter_min": ca.minimum.at,
    },
    "cupyx.jit": {**jit_functions.NAMES, "rawkernel": jit_kernels.rawkernel},
    "cupyx.profiler": {**_of(profiler, "benchmark time_range"), "profile": contextlib.nullcontext},
    "cupyx.scipy.fftpack": fft.FFTPACK,
}
#: Where a module's further names come from.
_BASES: dict[str, Callable[[], ModuleType]] = {
    "cupy": lambda: ca,
    "cupy.exceptions": lambda: ca.exceptions,
    "cupy.fft": lambda: ca.fft,
    "cupy.lib": lambda: ca.lib,
    "cupy.lib.stride_tricks": lambda: ca.lib.stride_tricks,
    "cupy.linalg": lambda: ca.linalg,
    "cupy.polynomial": lambda: importlib.import_module("clarray").polynomial,
    "cupy.polynomial.polynomial": lambda: importlib.import_module("clarray").polynomial.polynomial,
    "cupy.random": lambda: ca.random,
    "cupy.testing": lambda: host_attribute("testing"),
}


def _is_listed(name: str) -> bool:
    return name in _NAMES or name in _BASES


def _scipy_source(name: str) -> Callable[[], ModuleType] | None:
    """`cupyx.scipy` and all below it are `clarray.scipy`'s own modules. A finder must not import them yet."""
    if not f"{name}.".startswith(f"{_SCIPY}."):
        return None
    parent, _, last = (ours := name.replace("cupyx", "clarray", 1)).rpartition(".")
    owner = importlib.import_module(parent)
    if hasattr(owner, "__path__") and importlib.util.find_spec(ours):
        return functools.partial(importlib.import_module, ours)
    return functools.partial(getattr, owner, last) if inspect.ismodule(getattr(owner, last, None)) else None


def exists(name: str) -> bool:
    return _is_listed(name) or _scipy_source(name) is not None


def explain_absence(name: str) -> None:
    """Raise for the import of a module that cannot work here."""
    if reason := absent.REASONS.get(name.rpartition(".")[2]):
        # With `name=`, Python would drop this error in `from cupy import cublas`.
        raise ModuleNotFoundError(f"No module named {name!r}: clarray serves CuPy on OpenCL, and {reason}")


def load(module: ModuleType) -> None:
    name = module.__name__
    if not _is_listed(name) and (source := _scipy_source(name)):
        sys.modules[name] = source()
        if name == _SCIPY:
            scipy.complete()
            importlib.import_module(f"{_SCIPY}.fftpack")
        return
    base = _BASES[name]() if name in _BASES else None
    # clarray's `scipy` and `codegen` have no place in CuPy, and `cupy.fft` is a module of its own.
    inherited = {each: getattr(base, each) for each in getattr(base, "__all__", ())}
    names = {each: value for each, value in inherited.items() if not isinstance(value, ModuleType)}
    names.update(_NAMES.get(name, {}))
    inside = [each.rpartition(".")[2] for each in {*_NAMES, *_BASES} if each.rpartition(".")[0] == name]
    public = sorted(each for each in (*names, *inside) if not each.startswith("_"))
    vars(module).update(names, __getattr__=functools.partial(_attribute, name, base), __all__=public)
    vars(module)["__dir__"] = lambda: sorted({*vars(module), *public})


def _attribute(module: str, base: ModuleType | None, name: str) -> Any:
    """A submodule needs no import, and NumPy's functions that clarray lacks run on the host."""
    if _is_listed(path := f"{module}.{name}") or path == _SCIPY:
        return importlib.import_module(path)
    if base is not None and not name.startswith("_") and hasattr(base, name):
        return getattr(base, name)
    raise absent.error(f"module {module!r}", name)


class Distribution(importlib.metadata.Distribution):
    def read_text(self, filename: str) -> str | None:
        return f"Metadata-Version: 2.1\nName: cupy\nVersion: {VERSION}\n" if filename == "METADATA" else None

    def locate_file(self, path: Any) -> Any:
        raise FileNotFoundError(f"clarray serves CuPy without files, so there is no {path}")
