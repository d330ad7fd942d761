"""What is public: the modules' names, their classes' members, and how each is called."""

import ast
import importlib
import inspect
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import clarray as ca
from clarray.codegen.writer.tile import Variable
from clarray.core.flags import Flags
from clarray.interop import scipy_names
from clarray.routines.support.timing import Timing
from clarray.runtime.memory import MemoryPool
from clarray.runtime.profiler import KernelRun, Profile
from clarray.spec.features import Features

MODULES = ["", ".codegen", ".dask", ".fft", ".lib", ".lib.stride_tricks", ".linalg", ".random", ".scipy"]
MODULES += [f".scipy.{name}" for name in scipy_names.MODULES]
#: Classes that are not exported, by the expression that gives a user an instance.
RETURNED = {
    "clarray.profile()": Profile,
    "clarray.profile().kernels[i]": KernelRun,
    "clarray.benchmark()": Timing,
    "clarray.get_default_memory_pool()": MemoryPool,
    "clarray.Device().features": Features,
    "clarray.ClArray().flags": Flags,
    "clarray.codegen.KernelWriter.variable()": Variable,
}
_MODULE_DUNDERS = ["__array_api_version__", "__array_namespace_info__", "__version__"]
#: Members that serve the kernel generators, Dask or Python, and are no promise to users.
_UNPROMISED = {
    "Features": {"math_width", "ptx_arch", "vector_widths"},
    "DeviceCluster": {"new_worker_spec", "status"},
}
_MECHANICS = {f"__{name}__" for name in ("del", "getattr", "init", "new", "reduce", "repr", "setstate")}
#: Users are handed these, and never make one.
_NOT_CONSTRUCTED = (ca.codegen.TensorArgument, ca.codegen.Tile, ca.flatiter, ca.ufunc)
#: Special methods that are called by name, so that their parameters' names matter.
_CALLED_BY_NAME = {"__array__", "__array_namespace__", "__call__", "__dlpack__"}


class Entry(NamedTuple):
    """A public name. `value` is None for plain data, and `parameters` for what has no signature of ours."""

    path: str
    value: Any = None
    parameters: str | None = None
    members: tuple["Entry", ...] = ()

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]


def entries() -> Iterator[Entry]:
    for suffix in MODULES:
        module = importlib.import_module("clarray" + suffix)
        for name in (*module.__all__, *(() if suffix else ("bfloat16", *_MODULE_DUNDERS))):
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            if not is_ours(value):
                yield Entry(path)
            elif not inspect.isclass(value):
                yield Entry(path, value, None if isinstance(value, ca.ufunc) else _parameters(value))
            elif value.__name__ == name:
                yield Entry(path, value, _constructor(value), _members(path, value))
            else:
                yield Entry(path, value)  # another name for a class
    for path, kind in RETURNED.items():
        yield Entry(path, kind, None, _members(path, kind))


def is_ours(value: Any) -> bool:
    return callable(value) and str(getattr(value, "__module__", "")).startswith("clarray")


def _members(path: str, kind: type) -> tuple[Entry, ...]:
    found = {}
    for base in filter(is_ours, reversed(kind.__mro__)):
        found |= dict.fromkeys(_fields(base)) | vars(base)
    hidden = _MECHANICS | _UNPROMISED.get(kind.__name__, set())
    members = []
    for name, value in sorted(found.items()):
        is_special = name.startswith("__") and _is_written(value)
        if name in hidden or (name.startswith("_") and not is_special):
            continue
        function = getattr(value, "__func__", value)
        if hasattr(function, "__code__") and (not is_special or name in _CALLED_BY_NAME):
            skipped = 0 if isinstance(value, staticmethod) else 1
            members.append(Entry(f"{path}.{name}", function, _parameters(function, skipped)))
        else:
            members.append(Entry(f"{path}.{name}", value if isinstance(value, property) else None))
    return tuple(members)


def _is_written(value: Any) -> bool:
    """Whether this is a function in our source. What Python generates differs among its versions."""
    file = value.__code__.co_filename if hasattr(value, "__code__") else ""
    package = Path(ca.__file__).parent
    return (package.parent / file).is_relative_to(package)  # a compiled function has a relative path


def _fields(kind: type) -> Iterator[str]:
    """The attributes that a class declares, or that its methods assign."""
    yield from inspect.get_annotations(kind)
    for method in filter(inspect.isfunction, filter(_is_written, vars(kind).values())):
        for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(method)))):
            is_stored = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
            if is_stored and getattr(node.value, "id", "") == "self":
                yield node.attr


def _constructor(kind: type) -> str | None:
    methods = [method for method in (kind.__init__, kind.__new__) if inspect.isfunction(method)]
    return _parameters(methods[0], 1) if methods and kind not in _NOT_CONSTRUCTED else None


def _parameters(function: Any, skipped: int = 0) -> str | None:
    """The signature without annotations, as Python source that no version of Python or NumPy changes."""
    plain = [
        each.replace(annotation=each.empty, default=_spelled(each.default))
        for each in list(inspect.signature(function).parameters.values())[skipped:]
    ]
    text = str(inspect.Signature(plain))
    return None if text == "(*args, **options)" else text  # it hands them to a function, which is recorded


class _Source(str):
    __repr__ = str.__str__


def _spelled(default: Any) -> Any:
    if default is inspect.Parameter.empty or isinstance(default, None | int | float | str | tuple):
        return default
    if isinstance(default, np.dtype):
        return _Source(default.name)
    return _Source(getattr(default, "__name__", "..."))  # "..." is a marker for "not given"
