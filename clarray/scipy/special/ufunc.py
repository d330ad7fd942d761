"""Ufuncs with SciPy's type rules."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.ufuncs.classes import Options, ufunc
from clarray.ir.ops.special_ops import SPECIAL_OPS
from clarray.ir.ops.type_rules import Loop
from clarray.spec import dtypes
from clarray.spec.dtypes import FLOAT64, DType

_RANKS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


class SpecialUfunc(ufunc):
    """`loops` has the character of each dtype that it computes in, in the order in which SciPy tries them.

    One that `widens` computes float32 in float64, where the device has that.
    """

    def __init__(self, name: str, nin: int, loops: str, widens: bool = False) -> None:
        self.__name__, self.__module__ = name, "clarray.scipy.special"
        self.__doc__ = f"`scipy.special.{name}` on the device."
        self.nin, self.nout, self.nargs, self.identity = nin, 1, nin + 1, None
        self._rule = self._loop
        self._op, self._widens = SPECIAL_OPS[name], widens
        self._loops = [dtypes.canonical(each) for each in loops]

    def __call__(self, *operands: Any, **options: Any) -> ClArray:
        if not self._needs_host(operands, options):
            return super().__call__(*operands, **options)
        # SciPy's ufunc hands the call to the array, whose fallback announces it.
        return self._original()(as_array_beside(operands[0], *operands), *operands[1:], **options)

    def _original(self) -> Any:
        return getattr(importlib.import_module("scipy.special._ufuncs"), self.__name__)

    def _needs_host(self, operands: Sequence[Any], options: dict[str, Any]) -> bool:
        """Whether this is a call with complex numbers that only SciPy can compute."""
        if self._loops[-1].kind != "c" or "c" in self._op.formulas:
            return False
        return np.dtype(options.get("dtype")).kind == "c" or any(map(_is_complex, operands[: self.nin]))

    def _refuse(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError(f"on the device, {self.__name__} has no method but `outer`")

    reduce = accumulate = reduceat = at = _refuse

    def _checked(
        self, run: Callable[..., Any], operands: Sequence[Any], options: Options, mask: Any = True
    ) -> Any:
        with np.errstate(all="ignore"):  # SciPy's functions do not report to NumPy's errstate
            return run(operands)

    def _loop(self, operands: Sequence[Any], out: DType | None, options: Options) -> Loop:
        wanted: Any
        casting: Any
        wanted, casting = options or (None, "same_kind")
        named = {each for each in (wanted if type(wanted) is tuple else (wanted,)) if each is not None}
        given = _strong_dtypes(operands)
        if named:
            fitting = [each for each in self._loops if named == {each}]
        else:
            exact = [each for each in self._loops if all(x is each for x in operands)]
            fitting = exact or [each for each in self._loops if all(np.can_cast(x, each) for x in given)]
        if not fitting:
            raise TypeError(
                f"{self.__name__} is not supported for the types {', '.join(map(str, named or given))}"
            )
        result = fitting[0]
        for old, new in [*((x, result) for x in given), (result, result if out is None else out)]:
            if not np.can_cast(old, new, casting):
                raise TypeError(f"{self.__name__} cannot cast from {old} to {new} with the rule {casting!r}")
        self._op.formula(result)  # raises if there is none
        return Loop(self._op, [FLOAT64 if self._widens else result] * self.nin, result)


def _strong_dtypes(operands: Sequence[Any]) -> list[DType]:
    """A Python number counts only if no array is of its kind or a higher one."""
    highest = max((_RANKS[dtypes.kind_of(x)] for x in operands if not isinstance(x, type)), default=-1)
    return [np.dtype(x) for x in operands if not isinstance(x, type) or _RANKS[np.dtype(x).kind] > highest]


def _is_complex(operand: Any) -> bool:
    if type(operand) in (list, tuple):
        return any(map(_is_complex, operand))
    return operand.dtype.kind == "c" if hasattr(operand, "dtype") else type(operand) is complex
