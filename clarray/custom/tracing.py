"""`vectorize` and `fuse`."""

from __future__ import annotations

import dataclasses
import functools
import importlib
import weakref
from collections.abc import Callable, Collection, Sequence
from typing import Any, NoReturn

import numpy as np

from clarray.core import conversion, elementwise, precision, scalars
from clarray.core.array import SCALAR, ClArray, wrap
from clarray.core.sharing import fallback
from clarray.engine.caches import Cache
from clarray.engine.memo import Memo
from clarray.engine.storage import Storage, Tensor, new_value
from clarray.engine.tape.recorder import Tape
from clarray.ir.operation import Operation
from clarray.ir.ops.formulas import ScalarOp
from clarray.ir.ops.type_rules import Loop
from clarray.routines.operands import tape_beside
from clarray.spec import dtypes, layout
from clarray.spec.errors import NoSoftwareFormError


def fuse(function: Any = None, *, kernel_name: str | None = None) -> Any:
    """CuPy's decorator, with or without brackets. It changes nothing: all operations fuse anyway."""
    return fuse if function is None else function


class vectorize:  # noqa: N801
    """Applies a function of scalars to whole arrays, by operations that fuse.

    The function is called with stand-ins for the elements. It may use operators, ufuncs, `where`
    and `clip`. Whatever needs an element's value, such as `if x > 0` or `math.exp(x)`, raises TypeError.
    Python scalars, strings, None and the arguments named or numbered in `excluded`, are passed as they are.
    """

    def __init__(
        self,
        pyfunc: Callable[..., Any] | None = None,
        otypes: Any = None,
        doc: str | None = None,
        excluded: Collection[int | str] | None = None,
        cache: bool = False,
        signature: str | None = None,
    ) -> None:
        if signature is not None:
            raise NotImplementedError("vectorize handles functions of scalars only, so no signature")
        self.otypes = None if otypes is None else [dtypes.canonical(otype) for otype in otypes]
        self.excluded, self._doc = frozenset(excluded or ()), doc
        self.pyfunc = None
        if pyfunc is not None:
            self._adopt(pyfunc)

    def _adopt(self, pyfunc: Callable[..., Any]) -> vectorize:
        if not callable(pyfunc):
            raise TypeError(f"vectorize takes a function, not {type(pyfunc).__name__}")
        functools.update_wrapper(self, pyfunc, updated=())
        self.pyfunc, self.__doc__ = pyfunc, self._doc or self.__doc__  # type: ignore[assignment]
        return self

    def __call__(self, /, *args: Any, **named: Any) -> Any:
        if self.pyfunc is None:  # used as `@vectorize(otypes=...)`
            return self._adopt(*args, **named)
        given: dict[int | str, Any] = {**dict(enumerate(args)), **named}
        tape = tape_beside(*given.values())
        arrays = {
            key: conversion.as_array_beside(value, *given.values())
            for key, value in given.items()
            if key not in self.excluded and type(value) not in (*scalars.KINDS, str, type(None))
        }
        shape = layout.broadcast_shapes(*(array.shape for array in arrays.values()))

        def traced(arrays: dict[int | str, ClArray]) -> tuple[list[ClArray], bool]:
            trace = _Trace(tape, any(map(precision.is_double, given.values())))
            own = given | {key: trace.stand_in(array) for key, array in arrays.items()}
            returned = self.pyfunc(*(own[at] for at in range(len(args))), **{key: own[key] for key in named})
            is_tuple = isinstance(returned, tuple)
            return [trace.behind(x) for x in (returned if is_tuple else (returned,))], is_tuple

        # NumPy computes with Python's integers, but takes the dtypes from a call with its own scalars.
        narrow = [key for key, array in arrays.items() if array.dtype.kind in "iu" and array.itemsize < 8]
        results, is_tuple = traced(arrays | {key: arrays[key].astype("int64") for key in narrow})
        typed = results
        if narrow and self.otypes is None:
            kinds = {key: array.dtype for key, array in arrays.items()}
            kinds |= {key: dtypes.INT64 for key in given.keys() - self.excluded if type(given[key]) is int}
            typed, _ = traced(
                {key: conversion.new(layout.dense((0,), kind), tape) for key, kind in kinds.items()}
            )
        if self.otypes is not None and len(self.otypes) != len(results):
            raise ValueError(
                f"otypes has {len(self.otypes)} dtypes, but the function returns {len(results)} values"
            )
        wanted = self.otypes or [result.dtype for result in typed]
        outputs = tuple(
            elementwise.cast(result, layout.dense(shape, precision.on_device(dtype, tape)))
            for result, dtype in zip(results, wanted, strict=True)
        )
        return outputs if is_tuple else outputs[0]


class _Trace(Tape):
    """The tape of the stand-ins: what is recorded here for one element is done to the arrays behind it."""

    def __init__(self, real: Tape, has_doubles: bool) -> None:
        self.device, self.features, self.stream, self.lock = (
            real.device,
            real.features,
            real.stream,
            real.lock,
        )
        self.checked, self.memo, self._real = real.checked, real.memo, real
        if has_doubles and real.features.soft_fp64:  # `record` deals with what software cannot do
            self.features = dataclasses.replace(real.features, fp64=True, soft_fp64=False)
            self.checked, self.memo = Cache(1 << 10), Memo()
        self._arrays: weakref.WeakKeyDictionary[Storage, ClArray] = weakref.WeakKeyDictionary()

    def stand_in(self, array: ClArray) -> ClArray:
        storage = Storage(self, new_value(element := layout.dense((), array.dtype)))
        self._arrays[storage] = array
        return wrap(storage, element, 0, SCALAR)

    def behind(self, value: Any) -> ClArray:
        """The array that a stand-in stands for, or a scalar as an array."""
        if not isinstance(value, Tensor):
            if not (np.isscalar(value) or isinstance(value, np.ndarray)):
                raise TypeError(f"a vectorized function must return numbers, not {type(value).__name__}")
            value = conversion.as_array(value, self._real)
        if value.shape:
            raise TypeError("a vectorized function works on single elements: pass arrays to it as arguments")
        if (array := self._arrays.get(value._storage)) is None:
            return value
        if array.dtype.kind == "c" and value.itemsize < array.itemsize:
            array = array.imag if value._offset else array.real
        return array if array.dtype == value.dtype else array.view(value.dtype)

    def record(
        self,
        operation: Operation,
        operands: Sequence[Tensor],
        scalars: Sequence[Any],
        target: Storage | None = None,
    ) -> Storage:
        if target is not None or operation.shape or not isinstance(operation.function, ScalarOp):
            raise TypeError(
                "a vectorized function works on single elements: it can use no arrays, and no `out`"
            )
        arrays, numbers = map(self.behind, operands), iter(scalars)
        given = [next(arrays) if a.layout else a.dtype.type(next(numbers)) for a in operation.arguments]
        loop = Loop(operation.function, tuple(a.dtype for a in operation.arguments), operation.dtype)
        try:
            result = elementwise.apply(elementwise.given_loop, given, loop)
        except NoSoftwareFormError:
            name = operation.function.name.removeprefix("scalar_")
            theirs = getattr(np if hasattr(np, name) else importlib.import_module("scipy.special"), name)
            result = fallback.in_float64(theirs, given, {})
        return self.stand_in(result.astype(operation.result.dtype, copy=False))._storage

    def record_call(self, operations: Sequence[Operation], *entry: Any) -> Any:
        return self.record(operations[0], (), ())

    def record_for(self, other: Tape, *entry: Any) -> Storage:
        return self.record(*entry)

    def number(self, *args: Any) -> None:
        return None

    def allocate(self, *args: Any, **options: Any) -> Storage:
        return self._real.allocate(*args, **options)

    def evaluate(self, storage: Storage) -> NoReturn:
        raise TypeError(
            "a vectorized function cannot look at an element's value, as `if`, `and`, `min` and the `math` "
            "module do: use `where`, `&`, `minimum` and the other ufuncs"
        )
