"""A CPU's decoder: a unit is a whole block, and each of its fields is widened to vectors of ints."""

from clarray.codegen.library.quantized import fields
from clarray.codegen.library.quantized.units import WIDTH, Decoder, Unit
from clarray.spec.stored_types import Bits, Factor, Field, StoredType

_INTEGERS = {1: "uchar", 2: "ushort", 4: "int"}


def unit_of(stored: StoredType, size: int, may_split: bool) -> Unit:
    """Neighbours that share a byte are quicker to decode if they need not stay neighbours."""
    size = stored.block if stored.scale else size
    return Unit(stored, size, 1, size, size, 1, may_split and stored.block == 2 and size > WIDTH)


class VectorDecoder(Decoder):
    def weights(self, number: int) -> str:
        assert self.stored.codes is not None
        codes = (self._nibbles if self.unit.is_split else self._integers)(self.stored.codes, number)
        if self.stored.levels:
            codes = self.named("int8", "codes", codes)
            codes = f"LEVEL({codes}, {fields.level(codes, self.stored.levels, 'int8')})"
        return f"convert_float8({codes}{'' if self.stored.scale else ' - zero'})"

    def factor(self, factor: Factor, number: int) -> str:
        if factor.integers is None:
            return self.half(factor)
        vector, lane = divmod(number // self.stored.group, WIDTH)
        integers = self._integers(factor.integers, vector * WIDTH)
        return (
            f"{self.named('float8', 'factors', f'{self.half(factor)} * convert_float8({integers})')}.s{lane}"
        )

    def _nibbles(self, field: Field, first: int) -> str:
        sixteen, is_odd = divmod(first // WIDTH, 2)
        pairs = self._part(Bits(0, 8), sixteen * WIDTH, WIDTH, field.is_signed)
        return (
            f"({pairs} >> 4)"
            if is_odd
            else f"({pairs} << 28 >> 28)"
            if field.is_signed
            else f"({pairs} & 15)"
        )

    def _integers(self, field: Field, first: int) -> str:
        if field.is_signed:
            return self._part(field.bits[0], first, WIDTH, True)
        if field.second_half:
            halves = (self._merged(parts, 0, WIDTH // 2) for parts in (field.bits, field.second_half))
            return fields.centred(f"(int8)({', '.join(halves)})", field)
        return fields.centred(self._merged(field.bits, first, WIDTH), field)

    def _merged(self, parts: tuple[Bits, ...], first: int, count: int) -> str:
        terms = [fields.shifted(self._part(bits, first, count), -at) for bits, at in fields.positioned(parts)]
        return f"({' | '.join(terms)})" if len(terms) > 1 else terms[0]

    def _part(self, bits: Bits, first: int, count: int, is_signed: bool = False) -> str:
        """Either each integer has a byte of its own, or all lie in one word."""
        start, indices, mask = bits.byte(first), range(first, first + count), (1 << bits.width) - 1
        span = bits.byte(indices[-1]) - start + 1
        if span == count:
            stored = f"loose_{'char' if is_signed else 'uchar'}{count}"
            loaded = self.named(f"int{count}", "part", f"convert_int{count}(AT({stored}, {start}))")
            return loaded if bits.width == 8 else f"({fields.shifted(loaded, bits.shift(first))} & {mask})"
        word = f"(int{count})(AT(loose_{_INTEGERS[span]}, {start}))"
        shifts = [8 * (bits.byte(index) - start) + bits.shift(index) for index in indices]
        if is_signed:
            lifts = ", ".join(str(32 - bits.width - shift) for shift in shifts)
            return f"({word} << (int{count})({lifts}) >> {32 - bits.width})"
        return f"({word} >> (int{count})({', '.join(map(str, shifts))}) & {mask})"
