"""Scalar operations, and how their C expressions are applied to vectors of any width."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import Template
from typing import NamedTuple

import numpy as np

from clarray.ir.ops import spelling
from clarray.spec import dtypes
from clarray.spec.dtypes import BOOL, FLOAT16, FLOAT64, INT32, INT64, UINT32, UINT64, DType
from clarray.spec.errors import NoSoftwareFormError


class Term(NamedTuple):
    """An operand: a variable, a literal or a bracketed expression."""

    text: str
    dtype: DType
    width: int

    def widened(self, width: int) -> str:
        return self.text if self.width == width else f"({spelling.pack(self.dtype, width, [self.text])})"

    def lane(self, index: int) -> str:
        return spelling.lane(self.text, index, self.width)


@dataclass(frozen=True)
class Formula:
    """An expression of $a, $b, ... that is valid for scalars and vectors alike.

    It may use `spelling.placeholders`, which describe the type of $a.
    """

    text: str

    def render(self, terms: Sequence[Term], result: DType, width: int, math_width: int) -> str:
        return self._filled([term.widened(width) for term in terms], terms[0].dtype, width)

    def _filled(self, operands: Sequence[str], dtype: DType, width: int) -> str:
        names = dict(zip("abcd", operands, strict=False))
        return Template(self.text).substitute(
            spelling.placeholders(spelling.type_name(dtype, width)), **names
        )


class Wrapping(Formula):
    """Integer arithmetic, done unsigned: a compiler may assume that signed arithmetic never overflows."""

    def render(self, terms: Sequence[Term], result: DType, width: int, math_width: int) -> str:
        # A narrow scalar would be promoted to a signed int.
        unsigned = np.dtype(f"u{result.itemsize if width > 1 else max(4, result.itemsize)}")
        if unsigned == result:
            return super().render(terms, result, width, math_width)

        def retyped(text: str, dtype: DType) -> str:
            name = spelling.type_name(dtype, width)
            return f"({name})({text})" if width == 1 else f"as_{name}({text})"

        operands = [retyped(term.widened(width), unsigned) for term in terms]
        return retyped(self._filled(operands, unsigned, width), result)


class Bits(Formula):
    """An expression whose bits are taken as the result's type."""

    def render(self, terms: Sequence[Term], result: DType, width: int, math_width: int) -> str:
        return f"as_{spelling.type_name(result, width)}({super().render(terms, result, width, math_width)})"


class Test(Formula):
    """A condition. C makes it 1 for a scalar but -1 in a vector; a bool is always 0 or 1."""

    def render(self, terms: Sequence[Term], result: DType, width: int, math_width: int) -> str:
        if math_width == 1:  # a GPU keeps single conditions in predicates, but not vectors of them
            return Lanewise(self.text).render(terms, result, width, math_width)
        condition = super().render(terms, result, width, math_width)
        return condition if width == 1 else f"{spelling.convert(condition, BOOL, width)} & (uchar{width})(1)"


class Lanewise(Formula):
    """An expression for scalars only."""

    def render(self, terms: Sequence[Term], result: DType, width: int, math_width: int) -> str:
        parts = [self._filled([term.lane(i) for term in terms], terms[0].dtype, 1) for i in range(width)]
        if width > 1 and result.itemsize < 4:
            parts = [spelling.convert(part, result, 1) for part in parts]
        return spelling.pack(result, width, parts)


class Math(Lanewise):
    """A math function. It is always called at `math_width`, so its bits do not depend on the kernel."""

    def render(self, terms: Sequence[Term], result: DType, width: int, math_width: int) -> str:
        if math_width == 1:
            return super().render(terms, result, width, math_width)

        def call(first: int) -> str:
            wanted = [min(first + i, width - 1) for i in range(math_width)]
            operands = [
                term.widened(math_width)
                if term.width in (1, math_width)
                else spelling.lanes(term.text, wanted)
                for term in terms
            ]
            return self._filled(operands, terms[0].dtype, math_width)

        if width < math_width:
            return spelling.lanes(f"({call(0)})", range(width))
        calls = [call(first) for first in range(0, width, math_width)]
        return calls[0] if len(calls) == 1 else spelling.pack(result, width, calls)


class OwnMath(Math):
    """One of ours, with the same bits at any width. So a GPU tests a whole vector of floats at once."""

    def render(self, terms: Sequence[Term], result: DType, width: int, math_width: int) -> str:
        if math_width == 1 and result != FLOAT64:
            return Formula.render(self, terms, result, width, math_width)
        return super().render(terms, result, width, math_width)


class VectorMath(Math):
    """A built-in function for which `kernels/vector_math.cl` has a better one for vectors of floats."""

    def _filled(self, operands: Sequence[str], dtype: DType, width: int) -> str:
        if width == 1 or dtype == FLOAT64:
            return super()._filled(operands, dtype, width)
        return self._own("vector")._filled(operands, dtype, width)

    def _own(self, prefix: str) -> Formula:
        return Formula(f"{prefix}_{self.text.replace('(', '_$T(')}")


class Sinusoid(VectorMath):
    """`sin` or `cos`, for which `kernels/scalar_sines.cl` also has a better one for single floats."""

    def _filled(self, operands: Sequence[str], dtype: DType, width: int) -> str:
        if width == 1 and dtype != FLOAT64:
            return self._own("scalar")._filled(operands, dtype, width)
        return super()._filled(operands, dtype, width)


class WithScalar(Formula):
    """An expression whose last operand is a kernel's scalar, and stays one beside vectors."""

    def render(self, terms: Sequence[Term], result: DType, width: int, math_width: int) -> str:
        operands = [*(term.widened(width) for term in terms[:-1]), terms[-1].text]
        return self._filled(operands, terms[0].dtype, width)


class Choose(Formula):
    """`$a ? $b : $c` for a bool $a. In a vector the condition must be as wide as the values."""

    def render(self, terms: Sequence[Term], result: DType, width: int, math_width: int) -> str:
        condition, *values = terms
        if math_width == 1 and condition.width > 1:
            return Lanewise(self.text).render(terms, result, width, math_width)
        if_true, if_false = (value.widened(width) for value in values)
        if condition.width == 1:
            return self._filled([condition.text, if_true, if_false], result, width)
        mask = spelling.convert(condition.text, spelling.mask_type(result), width)
        return f"select({if_false}, {if_true}, -{mask})"


@dataclass(frozen=True, eq=False)
class ScalarOp:
    """An operation on single values."""

    name: str
    #: By the keys that a dtype's traits list.
    formulas: Mapping[str, Formula]
    #: Roughly how many instructions it takes.
    cost: int = 1
    #: Whether the result is always representable, so that a narrow float needs no rounding after it.
    exact: bool = False
    #: C that the formulas need at file scope.
    preamble: str = ""

    def formula(self, dtype: DType) -> Formula:
        for key in dtypes.traits(dtype).formulas:
            if key in self.formulas:
                return self.formulas[key]
        if dtypes.is_software(dtype):
            raise NoSoftwareFormError(self.name)
        raise TypeError(f"{self.name} is not supported for dtype {dtype}")

    def formula_for(self, inputs: Sequence[DType], result: DType) -> Formula:
        """That of the last operand, unless a double is computed in software."""
        return self.formula(next(filter(dtypes.is_software, (*inputs, result)), inputs[-1]))

    def render(self, terms: Sequence[Term], result: DType, width: int, math_width: int) -> str:
        formula = self.formula_for([term.dtype for term in terms], result)
        text = formula.render(terms, result, width, math_width)
        return text if self.exact else _rounded(text, result, result, width)


def _rounded(text: str, held: DType, dtype: DType, width: int) -> str:
    rounding = dtypes.traits(dtype).rounding
    return f"{rounding}_{spelling.type_name(held, width)}({text})" if rounding else text


def render_cast(term: Term, dtype: DType, math_width: int = 1) -> str:
    """`term` converted as NumPy's `astype` converts it."""
    text, source, width = term
    if source == dtype:
        return text
    if "c" in (source.kind, dtype.kind):
        real, part = dtypes.real_part(source), dtypes.real_part(dtype)
        given = [f"{text}.x", f"{text}.y"] if source.kind == "c" else [text]
        parts = [render_cast(Term(each, real, 1), part) for each in given]
        if dtype.kind == "c":
            return f"({spelling.type_name(dtype)})({parts[0]}, {parts[1] if parts[1:] else 0})"
        return " || ".join(parts) if dtype == BOOL else parts[0]
    if dtypes.is_software(source) or dtypes.is_software(dtype):
        return Lanewise(_software_cast(source, dtype)).render([term], dtype, width, 1)
    if dtype == BOOL:
        return Test("$a != ($T)(0)").render([term], BOOL, width, math_width)
    if (source, dtype) == (FLOAT64, FLOAT16):  # going through float would round twice, as `ml_dtypes` does
        return spelling.convert(_rounded(text, source, dtype, width), dtype, width)
    if dtypes.kind_of(source) == "f" and dtype.kind in "iu":
        # Through a wider signed type, so that -1.0 wraps to 255 as it does in NumPy, and does not saturate.
        if dtype == UINT64:
            return Lanewise("wrap_to_ulong_$T($a)").render([term], dtype, width, 1)
        if dtype.itemsize < 4 or dtype == UINT32:
            text = spelling.convert(text, INT64 if dtype == UINT32 else INT32, width)
    return _rounded(spelling.convert(text, dtype, width), dtype, dtype, width)


def _software_cast(source: DType, dtype: DType) -> str:
    if dtypes.is_software(dtype):
        return (
            f"soft_from_{({'f': 'single', 'u': 'unsigned'}).get(dtypes.kind_of(source), 'signed')}_ulong($a)"
        )
    if dtypes.kind_of(dtype) == "f":
        return _rounded(f"soft_to_single_ulong($a, {int(dtype == FLOAT16)})", dtype, dtype, 1)
    return (
        "!soft_is_zero_ulong($a)"
        if dtype == BOOL
        else spelling.convert("soft_to_integer_ulong($a)", dtype, 1)
    )
