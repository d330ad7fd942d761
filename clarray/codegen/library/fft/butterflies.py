"""Transforms of a few elements, written out as OpenCL C without loops."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from clarray.codegen.library.fft.plan import prime_factors
from clarray.codegen.library.fft.roots import roots


class _Number(NamedTuple):
    """The C expressions of a complex number's parts."""

    x: str
    y: str


@functools.cache
def function(radix: int, real: str) -> str:
    """`butterfly<radix>`, which transforms an array of `Value` in place. Its constants have type `real`."""
    writer = _Writer("f" if real == "float" else "")
    results = writer.transform([writer.named(f"v[{i}].x", f"v[{i}].y") for i in range(radix)])
    lines = [*writer.lines, *(f"v[{i}].x = {x}, v[{i}].y = {y};" for i, (x, y) in enumerate(results))]
    return "\n    ".join([f"INLINE void butterfly{radix}(Value *v) {{", *lines]) + "\n}"


class _Writer:
    def __init__(self, suffix: str) -> None:
        self.lines: list[str] = []
        self._suffix = suffix

    def named(self, x: str, y: str) -> _Number:
        number = _Number(f"x{len(self.lines)}", f"y{len(self.lines)}")
        self.lines.append(f"const Part {number.x} = {x}, {number.y} = {y};")
        return number

    def transform(self, values: list[_Number]) -> list[_Number]:
        n = len(values)
        if n <= 2:
            return values if n == 1 else list(self._sum_and_difference(*values))
        radix = 4 if n % 4 == 0 and n > 4 else prime_factors(n)[0]
        if radix == n:
            return self._odd_transform(values)
        parts = [self.transform(values[start::radix]) for start in range(radix)]
        columns = [
            self.transform([self._twiddled(part[k], start * k, n) for start, part in enumerate(parts)])
            for k in range(n // radix)
        ]
        return [column[row] for row in range(radix) for column in columns]

    def _odd_transform(self, values: list[_Number]) -> list[_Number]:
        """Elements k and -k share their products."""
        n, first = len(values), values[0]
        pairs = [self._sum_and_difference(values[r], values[-r]) for r in range(1, n // 2 + 1)]
        sums, differences = zip(*pairs, strict=True)
        results = [self.named(*(" + ".join(parts) for parts in zip(first, *sums, strict=True)))] * n
        for k in range(1, n // 2 + 1):
            turns = roots(range(k, k * (n // 2 + 1), k), n)
            even = self.named(
                *(f"{first[p]} + {self._dot([s[p] for s in sums], turns.real)}" for p in (0, 1))
            )
            odd = self.named(*(self._dot([d[p] for d in differences], turns.imag) for p in (0, 1)))
            results[k] = self.named(f"{even.x} - {odd.y}", f"{even.y} + {odd.x}")
            results[-k] = self.named(f"{even.x} + {odd.y}", f"{even.y} - {odd.x}")
        return results

    def _sum_and_difference(self, a: _Number, b: _Number) -> tuple[_Number, _Number]:
        return self.named(f"{a.x} + {b.x}", f"{a.y} + {b.y}"), self.named(f"{a.x} - {b.x}", f"{a.y} - {b.y}")

    def _twiddled(self, value: _Number, power: int, n: int) -> _Number:
        if 4 * power % n == 0:
            for _ in range(4 * power // n):
                value = self.named(value.y, f"-{value.x}")
            return value
        root = complex(roots(power, n))
        return self.named(self._dot(value, (root.real, -root.imag)), self._dot(value, (root.imag, root.real)))

    def _dot(self, names: Iterable[str], factors: Iterable[float]) -> str:
        terms = zip(names, factors, strict=True)
        return " + ".join(f"{name} * {float(factor)!r}{self._suffix}" for name, factor in terms)
