"""The types that quantized values are stored in. The kernels that decode one are generated from its row."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from clarray.spec import dtypes
from clarray.spec.dtypes import DType


class Bits(NamedTuple):
    """Where a block keeps `width` bits of each of several integers.

    From the byte `start` on, `run` integers in a row have a byte each. The next `run` have the next higher
    bits of the same bytes, and so on until those are full. `run` is a power of two.
    """

    start: int
    width: int
    run: int = 1
    #: The low bits of each byte that belong to something else.
    skipped: int = 0

    @property
    def per_byte(self) -> int:
        return 8 // self.width

    def byte(self, index: int) -> int:
        return self.start + index // (self.run * self.per_byte) * self.run + index % self.run

    def shift(self, index: int) -> int:
        return self.skipped + index // self.run % self.per_byte * self.width


class Field(NamedTuple):
    """Integers in a block: their bits, from the lowest on, less `zero`."""

    bits: tuple[Bits, ...]
    zero: int = 0
    #: Whether they are in two's complement.
    is_signed: bool = False
    #: The bits of the second half of the integers, where those lie differently. Each half counts from 0.
    second_half: tuple[Bits, ...] = ()

    @property
    def width(self) -> int:
        return sum(bits.width for bits in self.bits)


class Factor(NamedTuple):
    """The float16 at the byte `start` of a block, times an integer for each group if there are `integers`."""

    start: int
    integers: Field | None = None
    is_negated: bool = False


class StoredType(NamedTuple):
    """Where its blocks hold their own scales, an element is `scale * code + offset`, in float32."""

    name: str
    #: So many elements are stored together, in so many bytes.
    block: int
    block_bytes: int
    #: None for codes of more than a byte.
    codes: Field | None
    scale: Factor | None = None
    offset: Factor | None = None
    #: So many elements in a row share their scale and offset.
    group: int = 32
    #: What the 16 codes stand for, if not for themselves.
    levels: tuple[int, ...] = ()

    @property
    def limits(self) -> tuple[int, int] | None:
        """The least and the greatest code; None where each block holds its own scales."""
        if self.scale:
            return None
        count = 1 << 8 * self.block_bytes // self.block
        return (0, count - 1) if self.name.startswith("u") else (-count // 2, count // 2 - 1)

    @property
    def itemsize(self) -> Fraction:
        return Fraction(self.block_bytes, self.block)

    @property
    def unit(self) -> DType:
        """The dtype in which its memory is read."""
        return np.dtype(self.name) if self.block == 1 else dtypes.UINT8

    @property
    def code_dtype(self) -> DType:
        """The least dtype that holds a code."""
        return dtypes.INT8 if self.name == "int4" else self.unit

    @property
    def spelled(self) -> Any:
        """As `TensorInfo.dtype` gives it: NumPy's dtype where there is one."""
        return self.unit if self.block == 1 else self.name


def _field(*bits: tuple[int, ...], **options: Any) -> Field:
    return Field(tuple(Bits(*each) for each in bits), **options)


_SIX_BIT_SCALES = Factor(0, _field((4, 6, 4), second_half=(Bits(12, 4, 4), Bits(4, 2, 4, 6))))
_SIX_BIT_MINIMA = Factor(2, _field((8, 6, 4), second_half=(Bits(12, 4, 4, 4), Bits(8, 2, 4, 6))), True)
_LEVELS = (-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113)

STORED_TYPES = {
    stored.name: stored
    for stored in (
        # ONNX's
        StoredType("uint8", 1, 1, _field((0, 8))),
        StoredType("int8", 1, 1, _field((0, 8), is_signed=True)),
        StoredType("uint16", 1, 2, None),
        StoredType("int16", 1, 2, None),
        StoredType("uint4", 2, 1, _field((0, 4))),
        StoredType("int4", 2, 1, _field((0, 4), is_signed=True)),
        # GGUF's
        StoredType("q4_0", 32, 18, _field((2, 4, 16), zero=8), Factor(0)),
        StoredType("q4_1", 32, 20, _field((4, 4, 16)), Factor(0), Factor(2)),
        StoredType("q5_0", 32, 22, _field((6, 4, 16), (2, 1), zero=16), Factor(0)),
        StoredType("q5_1", 32, 24, _field((8, 4, 16), (4, 1)), Factor(0), Factor(2)),
        StoredType("q8_0", 32, 34, _field((2, 8, 32), is_signed=True), Factor(0)),
        StoredType(
            "q2_k",
            256,
            84,
            _field((16, 2, 32)),
            Factor(80, _field((0, 4, 16))),
            Factor(82, _field((0, 4, 16, 4)), True),
            group=16,
        ),
        StoredType(
            "q3_k",
            256,
            110,
            _field((32, 2, 32), (0, 1, 32), zero=4),
            Factor(108, _field((96, 4, 8), (104, 2, 4), zero=32)),
            group=16,
        ),
        StoredType("q4_k", 256, 144, _field((16, 4, 32)), _SIX_BIT_SCALES, _SIX_BIT_MINIMA),
        StoredType("q5_k", 256, 176, _field((48, 4, 32), (16, 1, 32)), _SIX_BIT_SCALES, _SIX_BIT_MINIMA),
        StoredType(
            "q6_k",
            256,
            210,
            _field((0, 4, 64), (128, 2, 32), zero=32),
            Factor(208, _field((192, 8), is_signed=True)),
            group=16,
        ),
        StoredType("iq4_nl", 32, 18, _field((2, 4, 16)), Factor(0), levels=_LEVELS),
        StoredType(
            "iq4_xs", 256, 136, _field((8, 4, 16)), Factor(0, _field((4, 4), (2, 2), zero=32)), levels=_LEVELS
        ),
    )
}
#: Those that NumPy does not have.
PACKED_TYPES = tuple(name for name, stored in STORED_TYPES.items() if stored.block > 1)


def is_packed(dtype: Any) -> bool:
    return isinstance(dtype, str) and dtype.lower() in PACKED_TYPES


def stored_type(dtype: Any) -> StoredType:
    try:
        return STORED_TYPES[dtype.lower() if is_packed(dtype) else np.dtype(dtype).name]
    except (KeyError, TypeError):
        raise ValueError(f"quantized values are stored as {', '.join(STORED_TYPES)}, not {dtype!r}") from None
