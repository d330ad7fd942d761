"""What an expression of a kernel can be. Anything that is none of these is a Python constant."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from clarray.spec.dtypes import DType

_NAMES = (
    "bool,signed char,unsigned char,short,unsigned short,int,unsigned int,long long,unsigned long long,"
    "half,float,double,complex<float>,complex<double>"
)
#: In the order of C's conversions: the later of two types wins.
C_TYPES = dict(zip(map(np.dtype, "?bBhHiIqQefdFD"), _NAMES.split(","), strict=True))
_RANKS = {dtype: rank for rank, dtype in enumerate(C_TYPES)}


@dataclass(frozen=True)
class Scalar:
    code: str
    dtype: DType


@dataclass(frozen=True)
class Array:
    pointer: str
    dtype: DType
    #: Each is a `Scalar` or an int. Strides count elements.
    shape: tuple[Any, ...]
    strides: tuple[Any, ...]
    is_const: bool = False


def is_constant(value: Any) -> bool:
    return all(map(is_constant, value)) if type(value) is tuple else not isinstance(value, Scalar | Array)


def dtype_of(number: Any, mode: str) -> DType:
    """In the mode "cuda", Python's numbers are of 32 bits."""
    if isinstance(number, np.generic) and number.dtype in C_TYPES:
        return number.dtype
    if not isinstance(number, int | float | complex):
        raise TypeError(f"a kernel cannot compute with a {type(number).__name__}")
    if isinstance(number, bool) or mode == "numpy":
        return np.dtype(type(number))
    if isinstance(number, int):
        return np.dtype("i" if -(2**31) <= number < 2**31 else "q" if number < 2**63 else "Q")
    return np.dtype("f" if isinstance(number, float) else "F")


def _literal(number: Any, dtype: DType) -> str:
    if dtype.kind == "c":
        parts = (_literal(part, np.finfo(dtype).dtype) for part in (number.real, number.imag))
        return f"{C_TYPES[dtype]}({', '.join(parts)})"
    if dtype.kind != "f":
        return f"(({C_TYPES[dtype]}){int(number) % 2**64 if dtype.kind != 'b' else int(bool(number))}ULL)"
    if not math.isfinite(number):
        return f"(({C_TYPES[dtype]}){'NAN' if number != number else '-INFINITY'[int(number > 0) :]})"
    return f"({float(number)!r})" if dtype == np.float64 else f"(({C_TYPES[dtype]}){float(number):.9e}f)"


def scalar(value: Any, mode: str, dtype: DType | None = None) -> Scalar:
    """`value` as code, by default of its own type."""
    if isinstance(value, Scalar):
        if dtype is None or dtype == value.dtype:
            return value
        code = f"{value.code}.real()" if value.dtype.kind == "c" != dtype.kind else value.code
        return Scalar(
            f"{C_TYPES[dtype]}({code})" if dtype.kind == "c" else f"(({C_TYPES[dtype]}){code})", dtype
        )
    own = dtype_of(value, mode)
    return Scalar(_literal(value, own if dtype is None else dtype), own if dtype is None else dtype)


def common_dtype(values: list[Any], mode: str) -> DType:
    given = [scalar(value, mode).dtype for value in values]
    if mode == "numpy":
        return np.result_type(*given)
    widest = max(given, key=_RANKS.__getitem__)
    return np.dtype("D") if widest.kind == "c" and np.float64 in given else widest
