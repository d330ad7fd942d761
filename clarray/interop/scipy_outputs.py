"""Makes SciPy's `output=x` and `out=x` reach a `ClArray`. SciPy would write to a copy, and drop that."""

import functools
import inspect
import sys
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

from clarray.core import guard
from clarray.core.array import ClArray
from clarray.core.sharing.fallback import call_on_copies
from clarray.interop.importing import when_imported

#: The parameters through which a module's Python functions write. Its ufuncs ask the array themselves.
_OUTPUTS = {
    "scipy.ndimage": ("output", "distances", "indices"),
    "scipy.sparse": ("out",),
    "scipy.spatial.distance": ("out",),
    "scipy.special": ("out",),
}


def _writing_back(function: FunctionType, module: str) -> Callable[..., Any] | None:
    """A stand-in for `function`, if that has an output."""
    names = list(inspect.signature(function).parameters)
    outputs = [(name, names.index(name)) for name in _OUTPUTS[module] if name in names]
    if not outputs:
        return None

    @functools.wraps(function)
    def stand_in(*args: Any, **options: Any) -> Any:
        given = (args[at] if at < len(args) else options.get(name) for name, at in outputs)
        if not any(isinstance(output, ClArray) for output in given):
            return function(*args, **options)
        guard.note_implicit(f"{module}.{function.__name__} runs on the host, on copies of its arrays")
        return call_on_copies(function, args, options, uploads=False)

    return stand_in


def _adapt(name: str, was_imported: bool) -> None:
    module = sys.modules[name]
    public = [vars(module).get(each) for each in getattr(module, "__all__", ())]
    stand_ins = {f: new for f in public if type(f) is FunctionType and (new := _writing_back(f, name))}
    for kind in {base for each in public if isinstance(each, type) for base in each.__mro__}:
        method = vars(kind).get("toarray")  # the one method of sparse arrays that loses a write
        if type(method) is FunctionType and (new := _writing_back(method, name)):
            kind.toarray = new  # type: ignore[attr-defined]
    replace(name, stand_ins, was_imported)


def replace(name: str, stand_ins: dict[FunctionType, Callable[..., Any]], was_imported: bool) -> None:
    """Put stand-ins in the place of some functions of the module `name`."""
    for stand_in in stand_ins.values():
        stand_in.__module__ = name  # where pickle looks for it
    # A program that imported SciPy first may have taken the functions by name.
    others = [
        other for key, other in sys.modules.copy().items() if was_imported and not key.startswith("scipy.")
    ]
    for holder in (sys.modules[name], *others):
        names = vars(holder) if type(holder) is ModuleType else {}
        for key, value in list(names.items()):
            if type(value) is FunctionType and value in stand_ins:
                names[key] = stand_ins[value]


for _name in _OUTPUTS:
    when_imported(_name, functools.partial(_adapt, _name, _name in sys.modules))
