"""The basic draws as doubles, on a device that computes those in software.

Those that reject nothing take the steps of `kernels/random.cl`, and so give its numbers.
The others are NumPy's.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from clarray.core import conversion, guard, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.sharing.host_copies import fetched
from clarray.engine.tape.recorder import Tape
from clarray.spec.dtypes import FLOAT64, INT64
from clarray.spec.layout import Shape

#: A first counter and a key.
Stream = tuple[int, int]

# The kernels take any parameter, but NumPy refuses NaN and a mean near the end of int64.
_REJECTING: dict[str, Callable[..., Any]] = {
    "gamma": lambda rng, size, shape: rng.standard_gamma(shape, size),
    "vonmises": lambda rng, size, kappa: rng.vonmises(0, kappa, size),
    "poisson": lambda rng, size, mean: rng.poisson(np.fmin(np.fmax(mean, 0), 2.0**63 - 2.0**35), size),
    "zipf": lambda rng, size, a: rng.zipf(np.fmin(a, 100), size),
    "binomial": lambda rng, size, n, p: rng.binomial(n, np.fmax(p, 0), size),
}


def draw(
    name: str,
    parameters: Sequence[Any],
    shape: Shape,
    tape: Tape,
    stream: Stream,
    bits_of: Callable[[Stream], ClArray],
) -> ClArray:
    if name == "uniform":
        return (bits_of(stream) >> 11).astype(FLOAT64) * 2.0**-53
    if name == "open":
        return _open(bits_of(stream))
    if name == "normal":
        fraction = _open(bits_of((stream[0], (stream[1] + 1) % 2**32)))
        angle = (bits_of(stream) | 1).astype(INT64).astype(FLOAT64) * (2.0**-64 * math.pi)
        return ufuncs.sqrt(-2 * ufuncs.log(fraction)) * ufuncs.sin(angle)
    guard.announce_fallback(f"random.{name}", lacks_float64=True)
    drawn = _REJECTING[name](np.random.Generator(np.random.Philox(stream)), shape, *fetched(parameters))
    return views.scalar_if_0d(conversion.from_host(drawn, tape))


def _open(bits: ClArray) -> ClArray:
    return ufuncs.fmin((bits | 1).astype(FLOAT64) * 2.0**-64, 1 - 2.0**-53)
