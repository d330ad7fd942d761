"""CuPy's generators, whose draws all take a `dtype`."""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import numpy as np

import clarray as ca
from clarray.compat.cupy.helpers import exported
from clarray.random.continuous import Continuous
from clarray.random.discrete import Discrete
from clarray.random.multivariate import Multivariate

#: The floats in which the present draw computes.
_floats: ContextVar[Any] = ContextVar("clarray_random_floats", default=None)


def _with_dtype(draw: Callable[..., ca.ClArray], is_real: bool) -> Callable[..., ca.ClArray]:
    parameters = inspect.signature(draw).parameters.values()
    takes_any_number = any(each.kind == each.VAR_POSITIONAL for each in parameters)

    @functools.wraps(draw, assigned=("__name__", "__doc__"))
    def typed(*args: Any, dtype: Any = None, **options: Any) -> ca.ClArray:
        if not takes_any_number and len(args) == len(parameters) + 1 and dtype is None:
            *args, dtype = args  # type: ignore[assignment]
        if dtype is None:
            return draw(*args, **options)
        if is_real and np.dtype(dtype) not in (np.float32, np.float64):
            raise TypeError(f"random floats are float32 or float64, not {np.dtype(dtype)}")
        token = _floats.set(dtype if is_real else None)
        try:
            return draw(*args, **options).astype(dtype, copy=False)
        finally:
            _floats.reset(token)

    return typed


def _typed(kind: Any) -> Any:
    """Give `dtype` to each of a generator's distributions that lacks it."""
    base = kind.__base__
    families = {name: family for family in (Continuous, Discrete, Multivariate) for name in vars(family)}
    for name in (*families, "rand", "randn", "random_sample"):
        draw = getattr(base, name, None)
        if draw and name[0] != "_" and name != "bytes" and "dtype" not in inspect.signature(draw).parameters:
            is_real = families.get(name) is not Discrete and name != "multinomial"
            setattr(kind, name, _with_dtype(draw, is_real))

    def begin(self: Any, *args: Any, dtype: Any = None, **options: Any) -> Any:
        return base._begin(self, *args, dtype=_floats.get() if dtype is None else dtype, **options)

    kind._begin = begin
    return kind


@_typed
class RandomState(ca.random.RandomState):
    """`cupy.random.RandomState`."""

    def __init__(self, seed: Any = None, method: Any = None) -> None:
        super().__init__(seed)


@_typed
class Generator(ca.random.Generator):
    """`cupy.random.Generator`."""


def default_rng(seed: Any = None) -> Generator:
    return seed if isinstance(seed, Generator) else Generator(ca.random.default_rng(seed).bit_generator)


_state = RandomState(ca.random._shared._bit_generator)


def get_random_state() -> RandomState:
    return _state


def set_random_state(rs: RandomState) -> None:
    global _state
    if not isinstance(rs, RandomState):
        raise TypeError(f"the state must be a cupy.random.RandomState, not {type(rs).__name__}")
    _state = rs


def _of_current_state(name: str) -> Callable[..., Any]:
    @functools.wraps(getattr(_state, name))
    def call(*args: Any, **options: Any) -> Any:
        return getattr(_state, name)(*args, **options)

    return call


FUNCTIONS = {
    name: exported(_of_current_state(method.__name__), "cupy.random", name)
    for name in dir(ca.random)
    if inspect.ismethod(method := getattr(ca.random, name))
}
