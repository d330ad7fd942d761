"""The dtypes that a device can hold, each with its row of traits."""

import functools
import importlib
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

DType: TypeAlias = np.dtype[Any]

BOOL, INT8, INT32, INT64, UINT8, UINT32, UINT64 = map(np.dtype, ("?", "i1", "i4", "i8", "u1", "u4", "u8"))
FLOAT16, FLOAT32, FLOAT64, COMPLEX64, COMPLEX128 = map(np.dtype, ("f2", "f4", "f8", "c8", "c16"))

#: What a device without float64 uses by default.
NARROWED: dict[DType, DType] = {FLOAT64: FLOAT32, COMPLEX128: COMPLEX64}
#: What stands for a double in the kernels of such a device, which compute on its bits. The other byte order
#: only tells it apart, since no array has that.
SOFTWARE: dict[DType, DType] = {double: double.newbyteorder() for double in NARROWED}


class Traits(NamedTuple):
    #: The OpenCL C type of one element in memory.
    c_name: str
    #: The dtype of a variable.
    held: DType
    #: The keys of the formulas that serve it in the table of operations, the best first.
    formulas: str
    #: If memory and variables differ: the C that loads `{n}` elements from `{at}`, and that stores `{value}`
    #: there. `{a}` is "a" if they are aligned.
    load: str = ""
    store: str = ""
    #: The helper that rounds a variable to this dtype.
    rounding: str = ""


_PLAIN = {"?": "uchar", "i1": "char", "i2": "short", "i4": "int", "i8": "long"}
_PLAIN |= {"u1": "uchar", "u2": "ushort", "u4": "uint", "u8": "ulong"}
_PLAIN |= {"f4": "float", "f8": "double", "c8": "float2", "c16": "double2"}
_TRAITS: dict[DType, Traits] = {
    **{(own := np.dtype(code)): Traits(name, own, own.kind) for code, name in _PLAIN.items()},
    FLOAT16: Traits(
        "half",
        FLOAT32,
        "ef",
        "vload{a}_half{n}(0, {at})",
        "vstore{a}_half{n}({value}, 0, {at})",
        "round_to_half",
    ),
    SOFTWARE[FLOAT64]: Traits("ulong", SOFTWARE[FLOAT64], "d"),
    SOFTWARE[COMPLEX128]: Traits("ulong2", SOFTWARE[COMPLEX128], "z"),
}

_OF_BFLOAT16 = Traits(
    "ushort",
    FLOAT32,
    "Ef",
    "load{a}_bfloat_float{n}({at})",
    "store{a}_bfloat_float{n}({value}, {at})",
    "round_to_bfloat",
)


def traits(dtype: DType) -> Traits:
    return _OF_BFLOAT16 if is_bfloat16(dtype) else _TRAITS[dtype]


def bfloat16() -> DType:
    """It is no constant, since importing `ml_dtypes` takes longer than all of clarray."""
    return np.dtype(importlib.import_module("ml_dtypes").bfloat16)


def is_bfloat16(dtype: DType) -> bool:
    return dtype.kind == "V" and dtype.type.__name__ == "bfloat16"


def is_half(dtype: DType) -> bool:
    """Whether it is a float of two bytes, which is computed in float32."""
    return dtype.char == "e" or is_bfloat16(dtype)


def kind_of(dtype: DType) -> str:
    """`dtype.kind`, but "f" for bfloat16 too, which NumPy takes for raw bytes."""
    return "f" if is_bfloat16(dtype) else dtype.kind


#: NumPy's own dtypes that a device holds.
SUPPORTED = tuple(
    sorted((d for d in _TRAITS if d.isnative), key=lambda d: ("biufc".index(kind_of(d)), d.itemsize))
)
_CANONICAL = {dtype: dtype for dtype in SUPPORTED}
#: The dtype of each real type of OpenCL C.
BY_C_NAME = {_TRAITS[dtype].c_name: dtype for dtype in SUPPORTED if dtype.kind in "iuf"}


def canonical(dtype: DTypeLike | None) -> DType:
    """The supported dtype that `dtype` names, in native byte order."""
    if isinstance(dtype, np.dtype) and (known := _CANONICAL.get(dtype)) is not None:
        return known
    named = bfloat16() if type(dtype) is str and dtype == "bfloat16" else np.dtype(dtype)
    found = _CANONICAL.get(named if named.isnative else named.newbyteorder("="))
    if found is None and is_bfloat16(named):
        found = _CANONICAL.setdefault(bfloat16(), bfloat16())
    if found is None:
        raise TypeError(
            f"clarray does not support dtype {named}: a device holds bool, integers, "
            "float16, bfloat16, float32, float64, complex64 and complex128"
        )
    return found


def is_supported(dtype: DType) -> bool:
    """Whether a device holds it, in this byte order."""
    return dtype in _CANONICAL or is_bfloat16(dtype)


def is_software(dtype: DType) -> bool:
    return not dtype.isnative


def c_name(dtype: DType) -> str:
    """The OpenCL C type of one element in memory."""
    return traits(dtype).c_name


def index_dtype(*sizes: int) -> DType:
    """The narrowest dtype in which indices up to these sizes can also be added."""
    return INT32 if max(sizes) < 2**30 else INT64


def real_part(dtype: DType) -> DType:
    if dtype.kind != "c":
        return dtype
    return SOFTWARE[FLOAT64] if is_software(dtype) else FLOAT32 if dtype.itemsize == 8 else FLOAT64


def finfo(dtype: Any) -> Any:
    """The limits of a float dtype, as `numpy.finfo` gives them, also of bfloat16."""
    try:
        return np.finfo(dtype)
    except ValueError:
        return importlib.import_module("ml_dtypes").finfo(dtype)


@functools.cache
def lowest(dtype: DType) -> Any:
    """The value that no other sorts before."""
    if dtype.kind in "iu":
        return int(np.iinfo(dtype).min)
    return {"b": False, "f": -np.inf, "c": complex(-np.inf, -np.inf)}[kind_of(dtype)]


@functools.cache
def highest(dtype: DType) -> Any:
    """The value that only NaN sorts after."""
    if dtype.kind in "iu":
        return int(np.iinfo(dtype).max)
    return {"b": True, "f": np.inf, "c": complex(np.inf, np.inf)}[kind_of(dtype)]
