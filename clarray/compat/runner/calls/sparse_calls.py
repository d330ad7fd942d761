"""What a script calls in place of `scipy.sparse`'s functions, and of its matrices' methods and operators.

Products with dense arrays take a matrix to the device. All other work follows its data: it runs there
only if an operand is there. Whatever `clarray.scipy.sparse` refuses, SciPy answers.
"""

import dis
import functools
import importlib
import operator
import sys
import warnings
from collections.abc import Sequence
from types import MethodType
from typing import Any

import numpy as np

from clarray.compat.runner import callers, state
from clarray.compat.runner.arrays import matrices, placing, proxy
from clarray.compat.runner.arrays.matrices import Parts, is_matrix
from clarray.compat.runner.arrays.placing import Function, Route
from clarray.compat.runner.arrays.proxy import Proxy
from clarray.compat.runner.calls import borrowing, scipy_rules as rules
from clarray.compat.runner.source import rewriting
from clarray.compat.runner.state import LARGE
from clarray.core.sharing.host_copies import leaves, mapped
from clarray.interop.importing import when_imported

_ARRAYS = (Proxy, np.ndarray)
_METHODS = (
    *("astype", "copy", "toarray", "tocsc", "tocsr", "transpose"),
    *("diagonal", "dot", "mean", "multiply", "power", "sum", "trace"),
)
_OPERATORS = ("__add__", "__matmul__", "__mul__", "__neg__", "__rmul__", "__sub__", "__truediv__")
_PROPERTIES = ("T", "nnz", "size")
_FUNCTIONS = (
    *("block_array", "block_diag", "bmat", "hstack", "vstack"),
    *("diags", "diags_array", "kron", "spdiags", "tril", "triu"),
)
#: SciPy adds up their operands' duplicates in place, or keeps them where ours would not.
_FOR_CANONICAL = ("mean", "power", "sum", *_FUNCTIONS)
#: So it does for these, with a dense operand.
_SCALING = ("__mul__", "__truediv__", "multiply")
_CONSTRUCTORS = ("coo_", "csc_", "csr_", "dia_")
#: Matrices lie no deeper than in a grid of blocks.
_DEPTH = 4
_CALLS = frozenset(code for name, code in dis.opmap.items() if "CALL" in name)

#: By the identity of SciPy's function or class.
_stand_ins: dict[int, Function] = {}


def stand_in(callee: Any) -> Function | None:
    if type(callee) is MethodType and is_matrix(callee.__self__):
        name = getattr(callee.__func__, "__name__", "")
        if name in _METHODS:
            return functools.partial(_called, callee, name, (callee.__self__,))
    return _stand_ins.get(id(callee))


def _called(theirs: Any, name: str, owner: Sequence[Any], /, *args: Any, **options: Any) -> Any:
    result = _attempt(name, (*owner, *args), options)
    return borrowing.for_library(theirs, *args, **options) if result is NotImplemented else result


def operands(first: Any, second: Any) -> tuple[Any, Any]:
    """Of an operator that has a hook, if either is a sparse matrix."""
    return _Operand(first) if _is_large(first) or _is_large(second) else first, second


class _Operand:
    def __init__(self, left: Any) -> None:
        self.left = left


def _hooked(name: str) -> Function:
    def method(self: _Operand, right: Any) -> Any:
        result = _attempt(name, (self.left, right), {}) if name in _OPERATORS else NotImplemented
        if result is NotImplemented:
            return callers.call_as_caller(getattr(operator, name), (self.left, right), {})
        return result

    return method


def _patched(name: str, theirs: Function) -> Function:
    """An operator or a property that the script uses without a hook."""
    own = {"T": "transpose", "__rmul__": "__mul__"}.get(name, name)

    @functools.wraps(theirs)
    def method(*args: Any) -> Any:
        if not (_is_large(args[0]) or _is_large(args[-1])):
            return theirs(*args)
        # Compiled code has no frame, and must get no proxy. So the script's must be at the operator itself.
        frame, result = sys._getframe(1), NotImplemented
        if id(frame.f_code) in state.codes and frame.f_code.co_code[frame.f_lasti] not in _CALLS:
            result = _attempt(own, args[::-1] if name == "__rmul__" else args, {})
        return callers.call_as_caller(theirs, args, {}) if result is NotImplemented else result

    return method


def _is_large(value: Any) -> bool:
    if type(value) in matrices.kinds:
        return matrices.size_of(value) >= LARGE
    return type(value) in _ARRAYS and value.size >= LARGE


def _vectors_in_product(name: str, args: Sequence[Any]) -> int:
    """0 unless it is a product with a dense array."""
    is_star = name == "__mul__" and any(is_matrix(x) and type(x).__name__.endswith("matrix") for x in args)
    if not (is_star or name in ("__matmul__", "dot")) or len(args) != 2:
        return 0
    for at, x in enumerate(args):
        if type(x) in _ARRAYS and x.ndim in (1, 2):
            return x.shape[at] if x.ndim == 2 else 1
    return 0


def _attempt(name: str, args: Sequence[Any], options: dict[str, Any]) -> Any:
    """The result, or `NotImplemented` if the call is for SciPy."""
    given = [*leaves((args, options), _DEPTH)]
    if not (state.has_device and any(map(_is_large, given)) and rules.can_route("sparse", name)):
        return NotImplemented
    is_transpose = name == "transpose" and len(args) == 1 and not options and is_matrix(args[0])
    if is_transpose and matrices.may_narrow(args[0]):
        return NotImplemented
    if is_transpose and (parts := matrices.transposed(matrices.parts_of(args[0]))) is not None:
        return matrices.as_scipys(parts)  # through SciPy's, the two would share arrays on the host
    vectors = _vectors_in_product(name, args)
    is_wanted = vectors or any(map(matrices.is_on_device, given))
    if not is_wanted or rules.reports_errors("sparse") or _differs(name, args, options):
        return NotImplemented
    args, options = mapped(lambda x: matrices.parts_of(x) if is_matrix(x) else x, (args, options), _DEPTH)
    if vectors and not all(matrices.is_worth_sending(x, vectors) for x in args if type(x) is Parts):
        return NotImplemented
    if _shares_arrays(name, args) and any(type(x) is np.ndarray for x in leaves(args)):
        return NotImplemented  # the device would have a copy
    is_scaling = name in _SCALING and not vectors and any(type(x) in _ARRAYS for x in args)
    ours = functools.partial(_on_device, name, is_scaling or name in _FOR_CANONICAL)
    route = Route(f"scipy.sparse.{name}", ours, _attempt, is_heavy=True, warns=True)
    with np.errstate(all="ignore"):
        result = placing.attempt(route, args, options, ())
    if type(result) is Parts:
        matrix = matrices.as_scipys(result)
        if is_scaling and matrix.format == "coo":
            matrix.has_canonical_format = not any(x.kind[:3] == "csc" for x in args if type(x) is Parts)
        return matrix
    if type(result) is Proxy and name in ("mean", "sum") and result._array.ndim == 2:
        with warnings.catch_warnings():  # SciPy has silenced that of `np.matrix` for itself
            warnings.simplefilter("ignore", PendingDeprecationWarning)
            return np.asmatrix(proxy.lent(result))
    return placing.with_scalars(result)


def _shares_arrays(name: str, args: Sequence[Any]) -> bool:
    """Whether SciPy's result keeps the arrays that it is given."""
    if not name.startswith(_CONSTRUCTORS):
        return name == "spdiags"
    return isinstance(args[0], tuple) and not (name.startswith("cs") and len(args[0]) == 2)


def _differs(name: str, args: Sequence[Any], options: dict[str, Any]) -> bool:
    """Whether ours would answer otherwise."""
    if not args or any(type(x) in _ARRAYS and not x.ndim for x in args):
        return True
    if name in ("__add__", "__sub__"):  # a dense result may be an `np.matrix`
        return not all(map(is_matrix, args))
    if name == "__truediv__":
        return is_matrix(args[1])
    if name in ("diags", "diags_array"):  # SciPy warns that it will stop turning integers into floats
        kinds = {x.dtype.kind for x in leaves(args[:1]) if type(x) in _ARRAYS}
        return not kinds <= {"f", "c"} and "dtype" not in options
    if name == "kron":  # by default it may give BSR
        return (args[2] if len(args) > 2 else options.get("format")) is None
    if name.startswith(_CONSTRUCTORS):
        if "maxprint" in options or type(args[0]) is not tuple:
            return "maxprint" in options or name.startswith("coo")  # which notes whether it is in order
        return any(type(x) in _ARRAYS and x.dtype.kind not in "iu" for x in leaves(args[0][1:]))
    return options.get("out") is not None or any(type(x) in _ARRAYS for x in args[2:])


def _on_device(name: str, needs_canonical: bool, /, *args: Any, **options: Any) -> Any:
    sparse = importlib.import_module("clarray.scipy.sparse")
    args, options = matrices.with_each(matrices.as_ours, (args, options))
    inputs = [x for x in leaves((args, options), _DEPTH) if sparse.issparse(x)]
    if needs_canonical and not all(getattr(x, "has_canonical_format", True) for x in inputs):
        return NotImplemented
    if hasattr(sparse, name):
        result = getattr(sparse, name)(*args, **options)
    elif name in _OPERATORS:
        result = getattr(operator, name)(*args)
    else:
        member = getattr(args[0], name)
        result = member(*args[1:], **options) if callable(member) else member
    if not sparse.issparse(result):
        return result
    if result.ndim != 2 or any(result is x for x in inputs):
        return NotImplemented
    data, *indices = leaves(result._parts())
    dtype = _index_dtype(name, result, inputs, args)
    return Parts(type(result).__name__, result.shape, data, *(x.astype(dtype, copy=False) for x in indices))


def _index_dtype(name: str, result: Any, inputs: Sequence[Any], args: Sequence[Any]) -> np.dtype:
    """A sparse array keeps wide indices once it has been given any. A matrix takes the narrowest that fit."""
    given = [x for matrix in inputs for x in leaves(matrix._parts()[1:])]
    if name.startswith(_CONSTRUCTORS) and type(args[0]) is tuple:
        parts = args[0][1:] if args[0][2:] or result.format == "dia" else args[0][1]
        given += [x if hasattr(x, "dtype") else np.asarray(x) for x in parts]
    keeps_wide = type(result).__name__.endswith("array") and result.format != "dia"
    is_wide = keeps_wide and not all(np.can_cast(x.dtype, np.int32) for x in given)
    return np.dtype(np.int64 if is_wide or max(*result.shape, result.data.size) >= 2**31 else np.int32)


def _register() -> None:
    matrices.find_kinds()
    space = vars(sys.modules["scipy.sparse"])
    for name in (*_FUNCTIONS, *(kind.__name__ for kind in matrices.kinds)):
        if name in space:
            _stand_ins[id(space[name])] = functools.partial(_called, space[name], name, ())
    for kind in matrices.kinds:
        for name in _OPERATORS:
            setattr(kind, name, _patched(name, getattr(kind, name)))
        for name in _PROPERTIES:
            theirs = getattr(kind, name)
            setattr(kind, name, theirs.getter(_patched(name, theirs.fget)))


def install() -> None:
    for word in rewriting.OPERATORS.values():
        setattr(_Operand, name := f"__{word.rstrip('_')}__", _hooked(name))
    when_imported("scipy.sparse", _register)
