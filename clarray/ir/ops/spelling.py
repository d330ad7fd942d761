"""OpenCL C's spelling of types, literals and lanes."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from clarray.spec import dtypes
from clarray.spec.dtypes import DType

_BITS = {"char": 8, "short": 16, "int": 32, "long": 64, "float": 32, "double": 64}
_SIGNED = {8: "char", 16: "short", 32: "int", 64: "long"}


def held_as(dtype: DType) -> DType:
    """The dtype of a variable. A narrow float is held in a float, so no device needs half arithmetic."""
    return dtypes.traits(dtype).held


def type_name(dtype: DType, width: int = 1) -> str:
    """The type of a variable of `width` lanes."""
    return dtypes.c_name(held_as(dtype)) + suffix(width)


def suffix(width: int) -> str:
    return "" if width == 1 else str(width)


def mask_type(dtype: DType) -> DType:
    """The integer type that comparing vectors of `dtype` gives, and selecting among them takes."""
    return np.dtype(f"i{held_as(dtype).itemsize}")


def lane(vector: str, index: int, width: int) -> str:
    return vector if width == 1 else f"{vector}.s{index:x}"


def lanes(vector: str, indices: Sequence[int]) -> str:
    return f"{vector}.s" + "".join(f"{index:x}" for index in indices)


def pack(dtype: DType, width: int, parts: Sequence[str]) -> str:
    """A vector made of `parts`; a single part fills every lane."""
    return parts[0] if width == 1 else f"({type_name(dtype, width)})({', '.join(parts)})"


def convert(text: str, dtype: DType, width: int) -> str:
    """C's own conversion, lane by lane."""
    name = type_name(dtype, width)
    return f"({name})({text})" if width == 1 else f"convert_{name}({text})"


def literal(value: Any, dtype: DType) -> str:
    """`value` as a C expression of exactly the type that holds `dtype`."""
    with np.errstate(over="ignore"):
        value = dtype.type(value)
    if dtype.kind == "c":
        real = dtypes.real_part(dtype)
        return f"(({type_name(dtype)})({literal(value.real, real)}, {literal(value.imag, real)}))"
    if dtypes.is_software(dtype):
        return f"{int(value.view(np.uint64)):#x}UL"
    if dtypes.kind_of(dtype) == "f":
        return _float_literal(value, dtype)
    number = int(value)
    ending = {"i4": "", "i8": "L", "u4": "u", "u8": "UL"}.get(f"{dtype.kind}{dtype.itemsize}")
    if ending is None:
        return f"(({type_name(dtype)}){number})"
    if number < 0 and number == dtypes.lowest(dtype):  # its magnitude is not a literal of this type
        return f"({number + 1}{ending} - 1)"
    return f"({number}{ending})" if number < 0 else f"{number}{ending}"


def _float_literal(value: Any, dtype: DType) -> str:
    is_double = dtype.itemsize == 8
    if math.isfinite(value):
        text = repr(abs(float(value))) if is_double else f"{abs(np.float32(value))!s}f"
    else:
        text = "NAN" if math.isnan(value) else "INFINITY"
        text = f"((double){text})" if is_double else text
    return f"(-{text})" if math.copysign(1, value) < 0 else text


def power_of_two_above(n: int) -> int:
    """The least power of two that is at least `n`."""
    return 1 << max(n - 1, 0).bit_length()


def power_of_two_below(n: int) -> int:
    """The greatest power of two that is at most `n`, or 1."""
    return 1 << max(n, 1).bit_length() - 1


@functools.cache
def placeholders(c_type: str) -> dict[str, str]:
    """What templates and formulas may use, shown for T = float8.

    $T float8, $S float (one lane), $I int8 and $U uint8 (integers of the same size), $N 8 (empty for
    a scalar), $BITS 32, $F, the suffix of a literal: f (empty for double), and $LIMIT, the prefix of
    FLT_MAX and its kin. For a complex number, T is float2 or double2.
    """
    scalar = c_type.rstrip("0123456789")
    count, bits = c_type[len(scalar) :], _BITS[scalar.removeprefix("u")]
    return {
        "T": c_type,
        "S": scalar,
        "I": _SIGNED[bits] + count,
        "U": f"u{_SIGNED[bits]}{count}",
        "N": count,
        "BITS": str(bits),
        "F": "f" if scalar == "float" else "",
        "LIMIT": "FLT" if scalar == "float" else "DBL",
    }
