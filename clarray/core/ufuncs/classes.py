"""The `ufunc` class."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from clarray.core import conversion, elementwise, float_errors, orders, precision, scalars, views
from clarray.core.array import SCALAR, ClArray
from clarray.core.errstate import is_calm
from clarray.core.primitives.choosing import select, write_where
from clarray.core.sharing import fallback
from clarray.engine.tape.recorder import tape_of
from clarray.ir.ops import type_rules
from clarray.ir.ops.scalar_ops import OPS
from clarray.ir.ops.type_rules import Loop
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import BOOL, DType, kind_of
from clarray.spec.errors import NoSoftwareFormError

if TYPE_CHECKING:
    from clarray.routines.methods import UfuncMethods as _Base
else:
    _Base = object

#: A call's `dtype` (or, as a tuple, its `signature`) and `casting`, or None for the defaults.
Options = tuple[DType | tuple[DType | None, ...] | None, str] | None

by_name: dict[str, ufunc] = {}


class ufunc(_Base):  # noqa: N801
    """An elementwise function with the name, the type rules and the results of NumPy's."""

    nin: int
    nout: int
    nargs: int
    identity: Any

    def __init__(self, name: str) -> None:
        original = getattr(np, name)
        self.__name__ = name
        self.__module__ = "clarray"  # where pickle looks the name up
        self.__doc__ = f"`numpy.{name}` on the device."
        self.nin = original.nin
        self.nout = original.nout
        self.nargs = original.nargs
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
        order: str | None = "K",
        subok: bool = True,
        signature: Any = None,
    ) -> ClArray:
        if len(operands) != self.nin:
            if len(operands) != self.nargs or out is not None:
                raise TypeError(
                    f"{self.__name__} takes {self.nin} operands and one output, got {len(operands)}"
                )
            *operands, out = operands  # type: ignore[assignment]
        if type(out) is tuple:
            out = single_out(out)
        options = None
        if dtype is not None or signature is not None or casting != "same_kind":
            options = self._options(dtype, signature, casting)
        if order != "K":
            letter = _order_of(order, operands)
            result = self(*operands, out=out, where=where, dtype=dtype, casting=casting, signature=signature)
            return _in_order(result, letter) if out is None else result
        if where is not True:
            return self._masked(operands, out, where, options)  # type: ignore[arg-type]
        return self._run(operands, out, options)  # type: ignore[arg-type]

    def _run(self, operands: Sequence[Any], out: ClArray | None = None, options: Options = None) -> ClArray:
        if not is_calm() and float_errors.in_force():
            return self._checked(self._again(out, options), operands, options)
        return self._by_rule(self._rule, operands, out, options)

    def _again(self, out: ClArray | None, options: Options) -> Callable[[Sequence[Any]], ClArray]:
        """A closure in `_run` itself would slow every call."""
        return lambda given: self._run(given, out, options)

    def _by_rule(
        self, rule: elementwise.Rule, operands: Sequence[Any], out: ClArray | None, options: Options = None
    ) -> ClArray:
        if (options is not None or out is not None) and list in map(type, operands):
            # Its floats keep their digits if the output or the dtype is a double.
            tape = next((x._storage.tape for x in (out, *operands) if type(x) is ClArray), None)
            operands = conversion.as_operands(operands, tape, out, options)
        try:
            if out is None:
                return elementwise.apply(rule, operands, options)
            return elementwise.apply_into(out, rule, operands, options)
        except NoSoftwareFormError:
            pass
        given = self._requirements(options) | ({} if out is None else {"out": out})
        return fallback.in_float64(self._original(), operands, given)

    def _original(self) -> Any:
        return getattr(np, self.__name__)

    def _checked(
        self, run: Callable[..., Any], operands: Sequence[Any], options: Options, mask: Any = True
    ) -> Any:
        return float_errors.checked(self.__name__, run, operands, mask, **self._requirements(options))

    def _loop(self, operands: Sequence[Any], out: DType | None, options: Options) -> Loop:
        return type_rules.resolve(self.__name__, operands, out, **self._requirements(options))

    def _options(self, dtype: DTypeLike | None, signature: Any, casting: str) -> Options:
        if signature is None:
            return None if dtype is None else dtypes.canonical(dtype), casting
        if dtype is not None:
            raise TypeError("cannot specify both 'signature' and 'dtype'")
        if not isinstance(signature, str | tuple):
            raise TypeError("the signature object to ufunc must be a string or a tuple")
        named = signature.replace("->", "") if isinstance(signature, str) else signature
        if len(named) != self.nargs or (isinstance(signature, str) and signature.find("->") != self.nin):
            raise ValueError(
                f"the signature of {self.__name__} must name {self.nargs} dtypes, not {signature!r}"
            )
        kinds: Any = (
            each.type if isinstance(each, type) and issubclass(each, np.dtype) else each for each in named
        )
        return tuple(None if kind is None else dtypes.canonical(kind) for kind in kinds), casting

    def _requirements(self, options: Options) -> dict[str, Any]:
        wanted, casting = options or (None, "same_kind")
        if wanted is None:
            return {"casting": casting}
        signature = wanted if isinstance(wanted, tuple) else (*[None] * self.nin, *[wanted] * self.nout)
        return {"casting": casting, "signature": signature}

    def _masked(self, operands: Sequence[Any], out: ClArray | None, where: Any, options: Options) -> ClArray:
        mask = conversion.as_mask(where, next((x for x in (out, *operands) if type(x) is ClArray), None))
        if float_errors.in_force():
            run = functools.partial(self._masked, out=out, where=mask, options=options)
            return self._checked(run, operands, options, mask.copy("K"))
        if out is None:
            result = self._run(operands, None, options)
            return _broadcast(result, layout.broadcast_shapes(result.shape, mask.shape))
        elementwise.check_writable(out)
        # The copy gives the result `out`'s checks and casts. It is overwritten, so it is never made.
        everywhere = self._run(operands, out.copy("K"), options)
        return write_where(out, mask, everywhere)


class Pair(ufunc):
    """Has two results. Each is an operation of its own, and the two fuse."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._rules = [functools.partial(self._part, part) for part in (0, 1)]

    def __call__(  # type: ignore[override]
        self,
        *operands: Any,
        out: tuple[ClArray | None, ClArray | None] | None = None,
        where: Any = True,
        dtype: DTypeLike | None = None,
        casting: str = "same_kind",
        order: str | None = "K",
        subok: bool = True,
        signature: Any = None,
    ) -> tuple[ClArray, ...]:
        if not self.nin <= len(operands) <= (self.nargs if out is None else self.nin):
            raise TypeError(f"{self.__name__} takes {self.nin} operands and two outputs, got {len(operands)}")
        outs = (*operands[self.nin :], None, None)[:2] if out is None else out
        if type(outs) is not tuple:
            raise TypeError("'out' must be a tuple of arrays")
        if len(outs) != 2:
            raise ValueError("the 'out' tuple must have exactly two entries")
        options = self._options(dtype, signature, casting)
        like = next((x for x in (*outs, *operands) if type(x) is ClArray), None)
        given = conversion.as_operands(operands[: self.nin], None if like is None else like._storage.tape)
        mask = None if where is True else conversion.as_mask(where, like)
        if float_errors.in_force():
            named: Any = {"dtype": dtype, "casting": casting, "order": order, "signature": signature}
            run = lambda each: self(*each, out=outs, where=where, **named)  # noqa: E731
            return self._checked(run, given, options, True if mask is None else mask)
        shape = layout.broadcast_shapes(*(getattr(x, "shape", ()) for x in (*given, *outs, mask)))
        letter = _order_of(order, given)
        results = []
        for rule, each in zip(self._rules, outs, strict=True):
            if each is None:
                results.append(_in_order(_broadcast(elementwise.apply(rule, given, options), shape), letter))
                continue
            elementwise.check_writable(each)
            if each.shape != shape:
                raise ValueError(f"an output has the shape {each.shape}, but the result has {shape}")
            results.append(elementwise.apply_into(each.copy("K"), rule, given, options))
        # Only now: an output may be an operand of the other result, whose checks may also fail.
        return tuple(_delivered(result, each, mask) for result, each in zip(results, outs, strict=True))

    def _part(self, part: int, operands: Sequence[Any], out: DType | None, options: Options) -> Loop:
        return type_rules.resolve_part(self.__name__, part, operands, out, **self._requirements(options))


def _delivered(result: ClArray, out: ClArray | None, mask: ClArray | None) -> ClArray:
    if out is None:
        return result
    if mask is None:
        return elementwise.apply_into(out, elementwise.copying, [result])
    return write_where(out, mask, result)


def single_out(out: Any) -> Any:
    if type(out) is tuple and len(out) != 1:
        raise ValueError("the 'out' tuple must have exactly one entry")
    return out[0] if type(out) is tuple else out


def _order_of(order: Any, operands: Sequence[Any]) -> str:
    """The order of a result. "A" depends on the operands."""
    letter = orders.order_letter(order, default="K")
    if letter != "A":
        return letter
    arrays = [x for x in operands if isinstance(x, ClArray | np.ndarray)]
    return "F" if all(x.flags.f_contiguous for x in arrays) else "C"


def _in_order(result: ClArray, letter: str) -> ClArray:
    return result if result._mode == SCALAR else views.in_order(result, letter)


def _broadcast(result: ClArray, shape: layout.Shape) -> ClArray:
    return result if shape == result.shape else views.broadcast_to(result, shape).copy()


class Comparison(ufunc):
    """Compares with any Python int, also one that the array's dtype cannot hold, and with mere objects."""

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
        except TypeError:
            others = [x for x in operands if not scalars.equals_no_number(x)]
            if self.__name__ not in ("equal", "not_equal") or len(others) != 1:
                raise
            array = conversion.as_array(others[0])
            never = elementwise.filled(orders.layout_like(array._layout, BOOL), False, array._storage.tape)
            return self._run((never, True), out)


class Power(ufunc):
    """Refuses negative integer exponents, and has cheaper kernels for common scalar ones."""

    def __call__(self, *operands: Any, **options: Any) -> ClArray:
        # NumPy's `bools ** 2` is `square`, which gives int8; its function gives int64.
        is_bool = len(operands) > 1 and getattr(operands[0], "dtype", None) is BOOL
        if is_bool and type(operands[1]) is int and options.get("dtype") is options.get("signature") is None:
            operands = (operands[0], np.int64(operands[1]), *operands[2:])
        return super().__call__(*operands, **options)

    def _run(self, operands: Sequence[Any], out: ClArray | None = None, options: Options = None) -> ClArray:
        if not is_calm() and float_errors.in_force():
            return self._checked(self._again(out, options), operands, options)
        base, exponent = operands
        if type(base) is ClArray and type(exponent) in (int, float) and options is None:
            kind = dtypes.kind_of(base._layout.dtype)
            if kind in "fc":
                if name := _SHORTCUTS.get(exponent):
                    return by_name[name]._run((base,), out)
                if kind == "f":
                    return self._by_rule(_scalar_power, operands, out)
            elif type(exponent) is int and exponent == 2:
                return by_name["square"]._run((base,), out)
        base, exponent = operands = conversion.as_operands(operands)
        result = _power_dtype(_kind(base), _kind(exponent), options)
        if result.kind == "i" and _has_negative(exponent, base):
            raise ValueError("Integers to negative integer powers are not allowed.")
        if kind_of(result) == "f" and type(exponent) is not ClArray and options is None:
            if name := _SHORTCUTS.get(exponent):
                tape = base._storage.tape if type(base) is ClArray else tape_of()
                result = precision.derived(result, tape, base, exponent, out)
                return by_name[name]._run((base,), out, (result, "same_kind"))
            return self._by_rule(_scalar_power, operands, out)
        return super()._run(operands, out, options)

    def _masked(self, operands: Sequence[Any], out: ClArray | None, where: Any, options: Options) -> ClArray:
        base, exponent = conversion.as_operands(operands)
        if (
            type(exponent) is ClArray and exponent.dtype.kind == "i"
        ):  # it may be negative where it is not used
            where = conversion.as_mask(where, exponent)
            exponent = select(where, exponent, 0)
        return super()._masked((base, exponent), out, where, options)


def _kind(operand: Any) -> Any:
    return operand.dtype if type(operand) is ClArray else scalars.KINDS[type(operand)]


@functools.lru_cache(maxsize=None, typed=True)  # a dtype equals the Python type that it is named by
def _power_dtype(base: Any, exponent: Any, options: Options) -> DType:
    return by_name["power"]._loop((base, exponent), None, options).result


_SHORTCUTS = {2: "square", 0.5: "sqrt", -1: "reciprocal"}


def _has_negative(exponent: Any, base: Any) -> bool:
    if 0 in layout.broadcast_shapes(*(getattr(x, "shape", ()) for x in (base, exponent))):
        return False
    if type(exponent) is not ClArray:
        return bool(exponent < 0)
    return exponent.dtype.kind == "i" and bool(exponent.min() < 0)


def _scalar_power(operands: Sequence[Any], out: DType | None, options: None) -> Loop:
    return type_rules.resolve("power", operands, out)._replace(op=OPS["scalar_power"])
