"""The programs that are timed: ordinary NumPy code, written against a module `xp`, and their inputs."""

import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

Array = Any
Function = Callable[..., Any]


class Program(NamedTuple):
    name: str
    function: Function
    inputs: int
    #: Whether it adds so many float32 values in a row that NumPy's and CuPy's own answers are off.
    drifts: bool
    in_place: bool


WORKLOADS: list[Program] = []
#: Other programs of the same kinds, which show whether the speed comes from general rules.
OTHERS: list[Program] = []


def _listed(
    programs: list[Program], drifts: bool = False, in_place: bool = False
) -> Callable[[Function], Function]:
    def add_to_list(function: Function) -> Function:
        inputs = len(inspect.signature(function).parameters) - 1
        programs.append(Program(function.__name__, function, inputs, drifts, in_place))
        return function

    return add_to_list


def matrix(xp: ModuleType, side: int, seed: int) -> Array:
    """Float32 values, uniform in [0.1, 1.1). As a hash of the position, they are alike in every library."""
    bits = xp.arange(side * side, dtype=np.uint32) + np.uint32(seed * 0x3C6EF372)
    for odd in (0x9E3779B1, 0x85EBCA77):
        bits = (bits ^ (bits >> np.uint32(15))) * np.uint32(odd)
    return ((bits >> np.uint32(8)).astype(np.float32) * 2.0**-24 + 0.1).reshape(side, side)


# The twelve workloads


@_listed(WORKLOADS)
def add(xp: ModuleType, a: Array, b: Array) -> Array:
    return a + b


@_listed(WORKLOADS)
def gelu(xp: ModuleType, x: Array) -> Array:
    return 0.5 * x * (1 + xp.tanh(0.79788456 * (x + 0.044715 * x * x * x)))


def _normal_cdf(xp: ModuleType, x: Array) -> Array:
    """Abramowitz and Stegun's polynomial."""
    t = 1 / (1 + 0.2316419 * xp.abs(x))
    polynomial = 0.31938153 + t * (-0.35656378 + t * (1.78147794 + t * (-1.82125598 + t * 1.33027443)))
    beyond = 0.39894228 * xp.exp(-0.5 * x * x) * t * polynomial
    return xp.where(x > 0, 1 - beyond, beyond)


@_listed(WORKLOADS)
def black_scholes(xp: ModuleType, price: Array, strike: Array, years: Array) -> Array:
    """A call option at 2% interest and 30% volatility."""
    spread = 0.3 * xp.sqrt(years)
    d1 = (xp.log(price / strike) + 0.065 * years) / spread
    return price * _normal_cdf(xp, d1) - strike * xp.exp(-0.02 * years) * _normal_cdf(xp, d1 - spread)


@_listed(WORKLOADS)
def haversine(xp: ModuleType, latitude: Array, longitude: Array) -> Array:
    """Kilometres to one place."""
    chord = xp.sin((latitude - 0.7) / 2) ** 2 + 0.76 * xp.cos(latitude) * xp.sin((longitude - 0.2) / 2) ** 2
    return 12742 * xp.arcsin(xp.sqrt(chord))


@_listed(WORKLOADS)
def softmax(xp: ModuleType, x: Array) -> Array:
    powers = xp.exp(x - xp.max(x, axis=1, keepdims=True))
    return powers / xp.sum(powers, axis=1, keepdims=True)


@_listed(WORKLOADS)
def layernorm(xp: ModuleType, x: Array) -> Array:
    centred = x - xp.mean(x, axis=1, keepdims=True)
    return centred / xp.sqrt(xp.mean(centred * centred, axis=1, keepdims=True) + 1e-5)


@_listed(WORKLOADS)
def mse(xp: ModuleType, a: Array, b: Array) -> Array:
    return xp.mean((a - b) ** 2)


@_listed(WORKLOADS)
def jacobi(xp: ModuleType, u: Array) -> Array:
    return 0.2 * (u[1:-1, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] + u[2:, 1:-1] + u[:-2, 1:-1])


@_listed(WORKLOADS)
def sum_all(xp: ModuleType, x: Array) -> Array:
    return xp.sum(x)


@_listed(WORKLOADS)
def sum_columns(xp: ModuleType, x: Array) -> Array:
    return xp.sum(x, axis=0)


@_listed(WORKLOADS)
def add_transposed(xp: ModuleType, a: Array, b: Array) -> Array:
    return a + b.T


@_listed(WORKLOADS, drifts=True)
def cumsum(xp: ModuleType, x: Array) -> Array:
    return xp.cumsum(x)


# Other programs of the same kinds


def _rows_of(x: Array, length: int) -> Array:
    return x.reshape(-1)[: x.size // length * length].reshape(-1, length)


@_listed(OTHERS)
def window_product(xp: ModuleType, a: Array, b: Array) -> Array:
    return a[3:-4, 5:-2] * b[1:-6, 2:-5] + 1


@_listed(OTHERS, drifts=True)
def window_sum(xp: ModuleType, x: Array) -> Array:
    return x[1:, 1:].sum()


@_listed(OTHERS)
def window_columns(xp: ModuleType, x: Array) -> Array:
    return x[1:, 1:].sum(axis=0)


@_listed(OTHERS)
def window_softmax(xp: ModuleType, x: Array) -> Array:
    return softmax(xp, x[:, 1:])


@_listed(OTHERS)
def unit_vectors(xp: ModuleType, x: Array) -> Array:
    points = _rows_of(x, 3)
    return points / xp.sqrt((points * points).sum(axis=1))[:, None]


@_listed(OTHERS)
def scale_points(xp: ModuleType, x: Array) -> Array:
    points = _rows_of(x, 3)
    return points * points[0] + 1


@_listed(OTHERS, drifts=True)
def centroid(xp: ModuleType, x: Array) -> Array:
    return _rows_of(x, 3).mean(axis=0)


@_listed(OTHERS)
def argmin_of_10(xp: ModuleType, x: Array) -> Array:
    return _rows_of(x, 10).argmin(axis=1)


@_listed(OTHERS)
def softmax_of_100(xp: ModuleType, x: Array) -> Array:
    return softmax(xp, _rows_of(x, 100))


@_listed(OTHERS, drifts=True)
def four_statistics(xp: ModuleType, x: Array) -> tuple[Array, ...]:
    return x.min(), x.max(), x.mean(), x.std()


@_listed(OTHERS)
def sum_rows(xp: ModuleType, x: Array) -> Array:
    return x.sum(axis=1)


@_listed(OTHERS)
def column_scores(xp: ModuleType, x: Array) -> Array:
    return (x - x.mean(axis=0)) / x.std(axis=0)


@_listed(OTHERS)
def cumsum_rows(xp: ModuleType, x: Array) -> Array:
    return x.cumsum(axis=1)


@_listed(OTHERS)
def cumsum_columns(xp: ModuleType, x: Array) -> Array:
    return x.cumsum(axis=0)


@_listed(OTHERS)
def mask(xp: ModuleType, a: Array, b: Array) -> Array:
    return (a > b) & (a < 0.875)


@_listed(OTHERS, in_place=True)
def heat_in_place(xp: ModuleType, u: Array) -> Array:
    u[1:-1, 1:-1] += 0.01 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])
    return u


def large_side(is_cpu: bool, memory: int) -> int:
    """The side for a device: CuPy's temporaries need room for about thirty matrices."""
    return next((side for side in (16384, 8192) if not is_cpu and 32 * 4 * side**2 <= memory), 4096)
