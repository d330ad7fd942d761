"""The operators, ufuncs and built-in functions that a kernel can use."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from clarray.compat.cupy.jit.values import C_TYPES, Array, Scalar, common_dtype, scalar
from clarray.spec.dtypes import BOOL, FLOAT32, FLOAT64, INT32, UINT32

#: Python's division rounds down, and its remainder has the divisor's sign.
PRELUDE = """#include <cupy/complex.cuh>
#include <cuda_fp16.h>
template <typename T> __device__ T int_remainder(T a, T b) {
    if (b == 0 || (b < 0 && b + 1 == 0)) return 0;
    T r = a % b;
    return r != 0 && (r < 0) != (b < 0) ? r + b : r;
}
template <typename T> __device__ T int_floor_divide(T a, T b) {
    if (b == 0 || (b < 0 && b + 1 == 0)) return a * b;
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}
template <typename T> __device__ T int_power(T a, T b) {
    T result = 1;
    for (; b > 0; b >>= 1, a *= a) if (b & 1) result *= a;
    return result;
}
template <typename T> __device__ T float_remainder(T a, T b) {
    T r = fmod(a, b);
    return r != 0 && (r < 0) != (b < 0) ? r + b : r;
}
template <typename T> __device__ T float_floor_divide(T a, T b) {
    return b == 0 ? a / b : rint((a - float_remainder(a, b)) / b);
}
template <typename T> __device__ T any_maximum(T a, T b) { return a > b || a != a ? a : b; }
template <typename T> __device__ T any_minimum(T a, T b) { return a < b || a != a ? a : b; }
"""
OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.Pow: "power",
    ast.FloorDiv: "floor_divide",
    ast.Mod: "remainder",
    ast.LShift: "left_shift",
    ast.RShift: "right_shift",
    ast.BitAnd: "bitwise_and",
    ast.BitOr: "bitwise_or",
    ast.BitXor: "bitwise_xor",
    ast.Invert: "invert",
    ast.USub: "negative",
    ast.UAdd: "positive",
    ast.Not: "logical_not",
    ast.And: "logical_and",
    ast.Or: "logical_or",
    ast.Eq: "equal",
    ast.NotEq: "not_equal",
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
}
_KEEPING_TYPE = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "negative": "-{}",
    "positive": "{}",
    "bitwise_and": "{} & {}",
    "bitwise_or": "{} | {}",
    "bitwise_xor": "{} ^ {}",
    "invert": "~{}",
    "left_shift": "{} << {}",
    "right_shift": "{} >> {}",
    "square": "{0} * {0}",
    "maximum": "any_maximum({}, {})",
    "minimum": "any_minimum({}, {})",
}
_TESTS = {
    "equal": "{} == {}",
    "not_equal": "{} != {}",
    "less": "{} < {}",
    "less_equal": "{} <= {}",
    "greater": "{} > {}",
    "greater_equal": "{} >= {}",
    "logical_not": "!{}",
    "logical_and": "{} && {}",
    "logical_or": "{} || {}",
}
_MATH = """arccos arccosh arcsin arcsinh arctan arctan2 arctanh cbrt ceil copysign cos cosh erf erfc erfcinv
    erfinv exp exp2 expm1 fabs floor fmax fmin fmod hypot log log10 log1p log2 nextafter rint sin sinh sqrt
    tan tanh trunc"""
_OF_FLOATS = {name: name.replace("arc", "a") for name in _MATH.split()} | {"power": "pow"}
_OF_FLOATS |= {name: f"float_{name}" for name in ("floor_divide", "remainder")}
_FLOAT_TESTS = ("isfinite", "isinf", "isnan", "signbit")


def ufunc(name: str, operands: list[Any], mode: str) -> Scalar:
    """NumPy's function of that name."""
    dtype = BOOL if name.startswith("logical_") else common_dtype(operands, mode)
    is_integer = dtype.kind in "biu"

    def codes(kind: np.dtype) -> list[str]:
        return [scalar(operand, mode, kind).code for operand in operands]

    if name in _TESTS or (name == "invert" and dtype == BOOL):
        return Scalar(f"({_TESTS.get(name, '!{}').format(*codes(dtype))})", BOOL)
    if name in _KEEPING_TYPE:
        return _typed(_KEEPING_TYPE[name].format(*codes(dtype)), dtype)
    if name == "divide":
        dtype = FLOAT64 if is_integer else dtype
        return _typed(" / ".join(codes(dtype)), dtype)
    if is_integer and name in ("floor_divide", "power", "remainder"):
        return Scalar(f"int_{name}({', '.join(codes(dtype))})", dtype)
    if name in ("absolute", "conjugate"):
        (code,) = codes(dtype)
        if name == "conjugate":
            return Scalar(f"conj({code})" if dtype.kind == "c" else code, dtype)
        return _typed(code if dtype.kind in "bu" else f"abs({code})", np.zeros(0, dtype).real.dtype)
    if name not in _OF_FLOATS and name not in _FLOAT_TESTS:
        raise NotImplementedError(f"a kernel of cupyx.jit cannot call {name} here")
    dtype = (FLOAT32 if mode == "cuda" else FLOAT64) if is_integer else dtype
    call = f"{_OF_FLOATS.get(name, name)}({', '.join(codes(np.promote_types(dtype, FLOAT32)))})"
    return _typed(call, BOOL if name in _FLOAT_TESTS else dtype)


def _typed(code: str, dtype: np.dtype) -> Scalar:
    """C computes narrow types in wider ones."""
    return Scalar(f"(({C_TYPES[dtype]})({code}))" if dtype.itemsize < 4 else f"({code})", dtype)


@dataclass(frozen=True)
class Intrinsic:
    """A function of `cupyx.jit`. `translate` takes the mode, and then the call's arguments."""

    name: str
    translate: Callable[..., Any] | None = None

    def __call__(self, *args: Any, **options: Any) -> None:
        raise RuntimeError(f"jit.{self.name} can be called only inside a kernel")


def _atomic(name: str) -> Callable[..., Scalar]:
    def translate(mode: str, array: Array, index: Any, *operands: Any) -> Scalar:
        arguments = [f"&{element(array, index, mode).code}"]
        arguments += [scalar(operand, mode, array.dtype).code for operand in operands]
        return Scalar(f"atomic{name}({', '.join(arguments)})", array.dtype)

    return translate


def _shuffle(name: str) -> Callable[..., Scalar]:
    def translate(mode: str, mask: Any, var: Any, val_id: Any, width: Any = 32) -> Scalar:
        given = (
            scalar(mask, mode, UINT32),
            (var := scalar(var, mode)),
            scalar(val_id, mode),
            scalar(width, mode),
        )
        return Scalar(f"__{name}({', '.join(each.code for each in given)})", var.dtype)

    return translate


def _along_axes(code: str) -> Callable[..., Any]:
    def translate(mode: str, ndim: int) -> Any:
        if ndim not in (1, 2, 3):
            raise ValueError("a grid has 1, 2 or 3 dimensions")
        found = tuple(Scalar(code.format(axis), UINT32) for axis in "xyz"[:ndim])
        return found if ndim > 1 else found[0]

    return translate


def element(array: Any, index: Any, mode: str) -> Any:
    """An element, or the array of the axes that are left. As in CuPy, an index is not checked."""
    indices = index if type(index) is tuple else (index,)
    if not isinstance(array, Array):
        raise TypeError(f"a kernel cannot index a {type(array).__name__} with a variable")
    if len(indices) > len(array.shape):
        raise IndexError(f"{len(indices)} indices are too many for an array of {len(array.shape)} dimensions")
    terms = []
    for each, stride in zip(indices, array.strides, strict=False):
        if (each := scalar(each, mode)).dtype.kind not in "iu":
            raise TypeError(f"an index must be an integer, not {each.dtype}")
        wide = scalar(each, mode, np.dtype("q")).code
        terms.append(
            each.code if stride == 1 and len(indices) == 1 else f"{wide} * {scalar(stride, mode).code}"
        )
    offset, rest = " + ".join(terms) or "0", slice(len(indices), None)
    if len(indices) == len(array.shape):
        return Scalar(f"{array.pointer}[{offset}]", array.dtype)
    pointer = f"({array.pointer} + {offset})"
    return Array(pointer, array.dtype, array.shape[rest], array.strides[rest], array.is_const)


_TRANSLATIONS: dict[str, Callable[..., Any] | None] = {
    **{f"atomic_{name.lower()}": _atomic(name) for name in ("Add", "And", "CAS", "Dec", "Exch", "Inc")},
    **{f"atomic_{name.lower()}": _atomic(name) for name in ("Max", "Min", "Or", "Sub", "Xor")},
    **{f"shfl{way}_sync": _shuffle(f"shfl{way}_sync") for way in ("", "_down", "_up", "_xor")},
    "grid": _along_axes("(blockIdx.{0} * blockDim.{0} + threadIdx.{0})"),
    "gridsize": _along_axes("(gridDim.{0} * blockDim.{0})"),
    "laneid": lambda mode: Scalar(
        "(((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % 32)", UINT32
    ),
    "syncthreads": lambda mode: Scalar("__syncthreads()", BOOL),
    "syncwarp": lambda mode, mask=None: Scalar("__syncwarp()", BOOL),
    # These two declare things, so the translator does them itself.
    "range": None,
    "shared_memory": None,
}
NAMES: dict[str, Any] = {name: Intrinsic(name, translate) for name, translate in _TRANSLATIONS.items()}
NAMES["warpsize"] = Scalar("32", INT32)
for _name in ("blockDim", "blockIdx", "gridDim", "threadIdx"):
    NAMES[_name] = SimpleNamespace(**{axis: Scalar(f"{_name}.{axis}", UINT32) for axis in "xyz"})
