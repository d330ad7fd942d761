"""C for the places of a block's bit fields, which every decoder uses."""

from typing import NamedTuple

from clarray.spec.stored_types import Bits, Field


class Number(NamedTuple):
    """`constant` plus the C expression `text`, which can have only the bits of `mask`."""

    text: str = ""
    mask: int = 0
    constant: int = 0

    def __str__(self) -> str:
        if not self.mask:
            return str(self.constant)
        return f"({self.text} + {self.constant})" if self.constant else self.text

    def plus(self, constant: int) -> "Number":
        return self._replace(constant=self.constant + constant)

    def times(self, factor: int) -> "Number":
        """`factor` is a power of two."""
        text = self.text if factor == 1 else f"({self.text} * {factor})"
        return Number(text, self.mask * factor, self.constant * factor)

    def digit(self, below: int, length: int = 0) -> "Number":
        """`self // below % length`, for powers of two. The constant must have none of the mask's bits."""
        text, mask, constant = self.text, self.mask // below, self.constant // below
        if below > 1:
            text = f"({text} >> {below.bit_length() - 1})"
        if length and mask >= length:
            text, mask = f"({text} & {length - 1})", mask % length
        return Number(text if mask else "", mask, constant % length if length else constant)

    def joined(self, other: "Number") -> "Number":
        """The sum with a number whose mask has other bits."""
        texts = [number.text for number in (self, other) if number.mask]
        text = f"({' + '.join(texts)})" if len(texts) > 1 else "".join(texts)
        return Number(text, self.mask | other.mask, self.constant + other.constant)


def byte(bits: Bits, index: Number) -> Number:
    if bits.per_byte == 1:
        return index.plus(bits.start)
    return (
        index.digit(bits.run * bits.per_byte)
        .times(bits.run)
        .joined(index.digit(1, bits.run))
        .plus(bits.start)
    )


def shift(bits: Bits, index: Number) -> Number:
    steps = index.digit(bits.run, bits.per_byte)
    return (steps.times(bits.width) if bits.per_byte > 1 else Number()).plus(bits.skipped)


def shifted(text: str, right: Number | int) -> str:
    """A negative constant shifts to the left."""
    right = Number(constant=right) if isinstance(right, int) else right
    if right.mask or right.constant > 0:
        return f"({text} >> {right})"
    return f"({text} << {-right.constant})" if right.constant else text


def positioned(parts: tuple[Bits, ...]) -> list[tuple[Bits, int]]:
    """Each part of an integer, with the number of its lowest bit."""
    return [(bits, sum(lower.width for lower in parts[:n])) for n, bits in enumerate(parts)]


def extracted(text: str, bits: Bits, index: Number, position: int) -> str:
    """The part of an integer that lies in the byte `text`."""
    if bits.width == 8:
        return text
    return shifted(f"({shifted(text, shift(bits, index))} & {(1 << bits.width) - 1})", -position)


def centred(text: str, field: Field) -> str:
    """The integer that has the bits `text`."""
    if field.is_signed:
        return f"(({text} ^ {1 << field.width - 1}) - {1 << field.width - 1})"
    return f"({text} - {field.zero})" if field.zero else text


def level(code: str, levels: tuple[int, ...], c_type: str) -> str:
    """The level of a code in an int or a vector of them. The table is four literals, so it needs no loads."""
    packed = bytes(level + 128 for level in levels)
    a, b, c, d = (
        f"({c_type})({int.from_bytes(packed[n : n + 4], 'little', signed=True)})" for n in range(0, 16, 4)
    )
    word = f"({code} < 8 ? ({code} < 4 ? {a} : {b}) : ({code} < 12 ? {c} : {d}))"
    return f"((({word} >> ({code} & 3) * 8) & 255) - 128)"
