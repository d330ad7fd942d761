"""A GPU's decoder: neighbouring work-items load neighbouring words, and work on four bytes at once."""

import math

from clarray.codegen.library.quantized import fields
from clarray.codegen.library.quantized.fields import Number
from clarray.codegen.library.quantized.units import WIDTH, Decoder, Unit
from clarray.spec.stored_types import Bits, Factor, Field, StoredType

_WIDEST_LOAD = 16
_EACH_BYTE = 0x01010101
_MANTISSA = 23

#: A variable with 32 bits, or two with 16 each.
Word = tuple[str, ...]


def unit_of(stored: StoredType, size: int, alignment: int) -> Unit:
    """Of about `size` weights. Codes that share a byte are in one unit, so it is loaded once."""
    assert stored.codes is not None
    if stored.scale is None:
        return Unit(stored, WIDTH, 1, WIDTH, WIDTH, alignment)
    low = stored.codes.bits[0]
    spacing = min(bits.run for bits in stored.codes.bits if bits.run > 1)
    runs = low.run * low.per_byte // spacing
    run = min(max(size // runs, WIDTH if stored.scale.integers else 4), _WIDEST_LOAD)
    return Unit(stored, run, runs, spacing, stored.block, alignment)


class WordDecoder(Decoder):
    def weights(self, number: int) -> str:
        rows = (", ".join(self._four(first)) for first in (number, number + 4))
        return "(float8)(\n        {},\n        {})".format(*rows)

    def factor(self, factor: Factor, number: int) -> str:
        if (field := factor.integers) is None:
            return self.half(factor)
        group, count = self._index(number).digit(self.stored.group), self.stored.block // self.stored.group
        if field.second_half:  # each half lies in words, so the groups of a unit share the work on them
            second, first = (self._merged(parts, Number(), 4) for parts in (field.second_half, field.bits))
            own = group.digit(1, count // 2).times(8)
            chosen = f"({group.digit(count // 2)} ? {second} : {first})"
            word = self.named("uint", "word", fields.shifted(chosen, own._replace(constant=0)))
            return f"{self.half(factor)} * {self._float((word,), own.constant, field)}"
        c_type = "char" if field.is_signed else "uchar"
        terms = (
            fields.extracted(f"AT({c_type}, {fields.byte(bits, group)})", bits, group, position)
            for bits, position in fields.positioned(field.bits)
        )
        merged = f"({' | '.join(terms)})"
        return f"{self.half(factor)} * {merged if field.is_signed else fields.centred(merged, field)}"

    def _index(self, number: int) -> Number:
        """The number of a weight in its block."""
        unit = self.unit
        return Number("first", unit.block - 1 - unit.place(unit.size - 1), unit.place(number))

    def _four(self, number: int) -> list[str]:
        """Four neighbouring weights."""
        field, run = self.stored.codes, self.unit.run
        assert field is not None
        start, low, ahead = self._index(number - number % run), field.bits[0], number % run
        if len(field.bits) > 1:
            word: Word = (self._merged(field.bits, start, run, ahead),)
            first, step = 0, 8
        else:
            step, own = (low.width if low.run == 1 else 8), low.byte(ahead) - low.start
            word = self._word(fields.byte(low, start), run * step // 8, own // 4)
            first = own % 4 * 8 + fields.shift(low, start).constant
        if field.is_signed:
            signs = sum(1 << bit for bit in range(field.width - 1, 32 // len(word), field.width))
            word = tuple(self.named("uint", "word", f"{part} ^ {signs:#x}u") for part in word)
        places = range(first, first + 4 * step, step)
        if self.stored.levels:
            return [f"line.levels[{fields.shifted(*self._near(word, at, 32))} & 15]" for at in places]
        return [self._float(word, at, field) for at in places]

    def _float(self, word: Word, at: int, field: Field) -> str:
        zero = field.zero + (field.is_signed << field.width - 1)
        source, at = self._near(word, at, min(16, _MANTISSA - field.width))
        return f"FLOAT({source}, {at}, {field.width}, {zero if self.stored.scale else f'zero + {zero}'})"

    def _near(self, word: Word, at: int, most: int) -> tuple[str, int]:
        """A variable and a place in it, up to `most`, for the bits from `at` on."""
        if len(word) > 1:
            return word[at // 16], at % 16
        return (word[0], at) if at <= most else (self.named("uint", "word", f"{word[0]} >> 16"), at - 16)

    def _merged(self, parts: tuple[Bits, ...], start: Number, run: int, ahead: int = 0) -> str:
        """A word with four integers of a run in the low bits of its bytes. The other bits may be anything."""
        merged = ""
        for bits, position in fields.positioned(parts):
            if bits.run > 1:
                word = self._whole(self._word(fields.byte(bits, start), run, ahead // 4))
                shift = fields.shift(bits, start)
                word = fields.shifted(word, shift._replace(constant=0))
                word = fields.shifted(word, shift.constant - position)
            else:  # one word has a bit of each, and a product spreads four of them over the bytes
                word = self._whole(self._word(Number(constant=bits.start), 4, 0))
                word = f"({fields.shifted(word, start.plus(ahead))} & 15) * {0x204081 << position:#x}"
            lower = ((1 << position) - 1) * _EACH_BYTE
            merged = f"MERGED({merged}, {word}, {lower:#x}u)" if merged else word
        return self.named("uint", "word", merged)

    def _whole(self, word: Word) -> str:
        return word[0] if len(word) == 1 else self.named("uint", "word", "{} | {} << 16".format(*word))

    def _word(self, at: Number, length: int, number: int) -> Word:
        """A word of `length` bytes, which are loaded in the widest pieces that are aligned."""

        def loaded(c_type: str, place: Number | str) -> str:
            return self.named("uint" if c_type == "ushort" else c_type, "word", f"AT({c_type}, {place})")

        aligned = math.gcd(self.unit.alignment, at.mask & -at.mask, _WIDEST_LOAD)
        if not at.mask and length == 4 and aligned > 4:  # its neighbours in the header come with it
            number, at, length = at.constant % aligned // 4, at.plus(-(at.constant % aligned)), aligned
        piece = math.gcd(aligned, at.constant, length)
        if piece > 4:
            vector = loaded(f"uint{piece // 4}", at.plus(4 * number // piece * piece))
            return (f"{vector}.s{number % (piece // 4)}",)
        if piece == 4:
            return (loaded("uint", at.plus(4 * number)),)
        if self.unit.size == WIDTH or length == 4:
            return loaded("ushort", at.plus(4 * number)), loaded("ushort", at.plus(4 * number + 2))
        # Whole words from the boundary at or before it, and its last two bytes, so nothing beyond is read.
        slip = self.named(
            "int", "slip", f"(line.phase + (block + ahead) * BLOCK_BYTES + {at.constant % 4}) & 2"
        )
        low, high = (
            loaded("uint", f"{at.plus(n)} - {slip}") if n < length else loaded("ushort", at.plus(length - 2))
            for n in (4 * number, 4 * number + 4)
        )
        return (self.named("uint", "word", f"((ulong){high} << 32 | {low}) >> 8 * {slip}"),)
