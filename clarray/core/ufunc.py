"""The `ufunc` class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from clarray.codegen import type_rules
from clarray.codegen.scalar_ops import OPS
from clarray.codegen.type_rules import Loop
from clarray.core import conversion, elementwise, scalars, views
from clarray.core.array import SCALAR, WRITABLE, ClArray
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import BOOL, DType

#: A call's `dtype` and `casting`, or None for the defaults.
Options = tuple[DType | None, str] | None

by_name: dict[str, ufunc] = {}


class ufunc:  # noqa: N801
    """An elementwise function with the name, the type rules and the results of NumPy's."""

    def __init__(self, name: str) -> None:
        original = getattr(np, name)
        self.__name__ = name
        self.__doc__ = f"`numpy.{name}` on the device."
        self.nin: int = original.nin
        self.nout: int = original.nout
        self.nargs: int = original.nargs
        self.identity = original.identity
        self._rule: elementwise.Rule = self._loop
        by_name[name] = self

    def __repr__(self) -> str:
        return f"<clarray.ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    def __call__(
        self,
        *operands: Any,
        out: ClArray | tuple[ClArray | None] | None = None,
        where: Any = True,
        dtype: DTypeLike | None = None,
        casting: str = "same_kind",
        order: str = "K",
    ) -> ClArray:
        if len(operands) != self.nin:
            if len(operands) != self.nargs or out is not None:
                raise TypeError(
                    f"{self.__name__} takes {self.nin} operands and one output, got {len(operands)}"
                )
            *operands, out = operands  # type: ignore[assignment]
        if type(out) is tuple:
            if len(out) != 1:
                raise ValueError("the 'out' tuple must have exactly one entry")
            (out,) = out
        options = None
        if dtype is not None or casting != "same_kind":
            options = (None if dtype is None else dtypes.canonical(dtype), casting)
        if where is not True:
            return self._masked(operands, out, where, options)  # type: ignore[arg-type]
        result = self._run(operands, out, options)  # type: ignore[arg-type]
        if order != "K" and out is None and result._mode != SCALAR:
            return views.in_order(result, order)
        return result

    def _run(self, operands: Sequence[Any], out: ClArray | None = None, options: Options = None) -> ClArray:
        if out is None:
            return elementwise.apply(self._rule, operands, options)
        return elementwise.apply_into(out, self._rule, operands, options)

    def _loop(self, operands: Sequence[Any], out: DType | None, options: Options) -> Loop:
        dtype, casting = options or (None, "same_kind")
        signature = {} if dtype is None else {"signature": (*[None] * self.nin, dtype)}
        return type_rules.resolve(self.__name__, operands, out, casting=casting, **signature)

    def _masked(self, operands: Sequence[Any], out: ClArray | None, where: Any, options: Options) -> ClArray:
        mask = conversion.as_mask(where, next((x for x in (out, *operands) if type(x) is ClArray), None))
        if out is None:
            result = self._run(operands, None, options)
            shape = layout.broadcast_shapes(result.shape, mask.shape)
            return result if shape == result.shape else views.broadcast_to(result, shape).copy()
        elementwise.check_writable(out)
        # The copy gives the result `out`'s checks and casts. It is overwritten, so it is never made.
        everywhere = self._run(operands, out.copy("K"), options)
        return elementwise.apply_into(out, choosing, [mask, everywhere, out])


class Comparison(ufunc):
    """Compares with any Python int, also one that the array's dtype cannot hold."""

    def _run(self, operands: Sequence[Any], out: ClArray | None = None, options: Options = None) -> ClArray:
        try:
            return super()._run(operands, out, options)
        except OverflowError:
            given = conversion.as_operands(operands)
            array = next((x for x in given if type(x) is not int), None)
            if array is not None and getattr(array, "dtype", BOOL).kind not in "iu":
                raise
            # Every element is on the same side of that number as 0 is.
            holds = getattr(np, self.__name__)(*(np.array(x if type(x) is int else 0, object) for x in given))
            same = False if array is None else array
            return by_name["equal" if holds else "not_equal"]._run((same, same), out)


class Power(ufunc):
    """Refuses negative integer exponents, and has cheaper kernels for common scalar ones."""

    def _run(self, operands: Sequence[Any], out: ClArray | None = None, options: Options = None) -> ClArray:
        base, exponent = operands
        if type(base) is ClArray and type(exponent) in (int, float) and options is None:
            kind = base._layout.dtype.kind
            if kind in "fc":
                if name := _SHORTCUTS.get(exponent):
                    return by_name[name]._run((base,), out)
                if kind == "f":
                    return _with_rule(_scalar_power, operands, out)
            elif kind != "b" and type(exponent) is int and exponent == 2:
                return by_name["square"]._run((base,), out)
        base, exponent = operands = conversion.as_operands(operands)
        kinds = [x.dtype if type(x) is ClArray else scalars.KINDS[type(x)] for x in operands]
        if self._loop(kinds, None, options).result.kind == "i" and _has_negative(exponent, base):
            raise ValueError("Integers to negative integer powers are not allowed.")
        return super()._run(operands, out, options)


_SHORTCUTS = {2: "square", 0.5: "sqrt", -1: "reciprocal"}


def _has_negative(exponent: Any, base: Any) -> bool:
    if 0 in layout.broadcast_shapes(*(getattr(x, "shape", ()) for x in (base, exponent))):
        return False
    if type(exponent) is not ClArray:
        return bool(exponent < 0)
    return exponent.dtype.kind == "i" and bool(exponent.min() < 0)


def _scalar_power(operands: Sequence[Any], out: DType | None, options: None) -> Loop:
    return type_rules.resolve("power", operands, out)._replace(op=OPS["scalar_power"])


def _with_rule(rule: elementwise.Rule, operands: Sequence[Any], out: ClArray | None) -> ClArray:
    return elementwise.apply(rule, operands) if out is None else elementwise.apply_into(out, rule, operands)


def choosing(operands: Sequence[Any], out: DType | None, options: None) -> Loop:
    """The rule of `where`."""
    dtype = dtypes.canonical(np.result_type(*(x() if isinstance(x, type) else x for x in operands[1:])))
    return Loop(OPS["where"], [BOOL, dtype, dtype], dtype)


def select(condition: Any, if_true: Any, if_false: Any) -> ClArray:
    result = elementwise.apply(choosing, (condition, if_true, if_false))
    result._mode = WRITABLE
    return result
