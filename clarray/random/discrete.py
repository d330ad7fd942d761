"""Distributions of integers."""

from typing import Any

import numpy as np

from clarray.core import conversion, ufuncs, views
from clarray.core.array import ClArray
from clarray.random.draws import Sampler, as_shape
from clarray.random.parameters import count, holds, positive, probability, real, refuse
from clarray.routines.math.elementwise_functions import where
from clarray.routines.operands import as_given
from clarray.spec import dtypes
from clarray.spec.dtypes import BOOL, INT64, UINT64, DType, kind_of

# Ten standard deviations below the end of int64.
_LARGEST_MEAN = 2.0**63 - 10 * 2.0**31.5


def _saturated(whole: ClArray) -> ClArray:
    """Floats that are not negative, as int64."""
    return views.scalar_if_0d(where(whole < 2.0**63, whole.astype(INT64), 2**63 - 1))


def _bound(value: Any) -> Any:
    """A Python int, or an array. Host numbers that int64 or uint64 may not hold are Python's ints in it."""
    if type(value) is int:
        return value
    array = as_given(value)
    if type(array) is not ClArray and not array.ndim:
        return int(array)
    if array.dtype.kind in "iu":
        return array
    if array.dtype.kind == "b" or (
        kind_of(array.dtype) == "f" and not holds(~(abs(array) < np.float32(2**53)))
    ):
        return array.astype(INT64)
    # NumPy makes floats of a list with small and large integers, so they are read again.
    return array if type(array) is ClArray else np.frompyfunc(int, 1, 1)(np.array(value, object))


def _fitted(bound: Any, name: str, dtype: DType) -> Any:
    """An inclusive `_bound` as a Python int, or as an array of a dtype of integers."""
    if type(bound) is int or bound.dtype.kind in "iu":
        return bound
    wide = UINT64 if dtype.kind == "u" else INT64
    least, end = int(dtypes.lowest(wide)), int(dtypes.highest(wide)) + 1
    refuse(~((bound >= least) & (bound < end)), f"{name} is out of bounds for {dtype}")
    return bound.astype(wide)


def _wrapped(value: Any) -> Any:
    return value % 2**64 if type(value) is int else value.astype(UINT64)


def _check_mean(lam: Any) -> None:
    refuse((lam < 0) | (lam != lam) | (lam > _LARGEST_MEAN), "lam is negative, NaN or too large")


def _check_failures(n: Any, p: Any) -> None:
    refuse((n != n) | (p == 0), "n is NaN, or p is 0")
    refuse((1 - p) / p * (n + 10 * n**0.5) > _LARGEST_MEAN, "n is too large, or p too small")


def _check_urn(ngood: Any, nbad: Any, nsample: Any) -> None:
    refuse((ngood >= 10**9) | (nbad >= 10**9), "ngood and nbad must be less than 1000000000")
    refuse(ngood + nbad < nsample, "ngood + nbad < nsample")


class Discrete(Sampler):
    def _integers(self, low: Any, high: Any, size: Any, dtype: Any, endpoint: bool) -> ClArray:
        dtype = np.dtype(dtype)
        if dtype.kind not in "biu":
            raise TypeError(f"random integers cannot have the dtype {dtype}")
        low, high = (0, _bound(low)) if high is None else (_bound(low), _bound(high))
        disorder = "low > high" if endpoint else "low >= high"
        if not endpoint and getattr(high, "dtype", None) == np.dtype(object):  # no dtype holds 2**64
            high, endpoint = high - 1, True
        low, high = _fitted(low, "low", dtype), _fitted(high, "high", dtype)
        least, most = (0, 1) if dtype == BOOL else (int(dtypes.lowest(dtype)), int(dtypes.highest(dtype)))

        def check(low: Any, high: Any) -> None:
            refuse(low < least, f"low is out of bounds for {dtype}")
            refuse(high > most + (not endpoint), f"high is out of bounds for {dtype}")
            refuse(low > high if endpoint else low >= high, disorder)

        is_empty = 0 in (*as_shape(size), *getattr(low, "shape", ()), *getattr(high, "shape", ()))
        draws, low, high = self._begin(size, low, high, counts=2, check=None if is_empty else check)
        # Unsigned arithmetic wraps, and so is right for any pair of bounds.
        top = _wrapped(_wrapped(high) - _wrapped(low) - int(not endpoint))
        return views.scalar_if_0d((draws.up_to(top) + _wrapped(low)).astype(dtype, copy=False))

    def bytes(self, length: int) -> Any:
        """A `bytes` object of that length."""
        (length,) = as_shape((length,))
        (draws,) = self._begin(-(-length // 8))
        return conversion.to_host(draws.bits()).astype("<u8").tobytes()[:length]

    def poisson(self, lam: Any = 1.0, size: Any = None) -> ClArray:
        """Poisson's distribution of mean `lam`."""
        draws, lam = self._begin(size, real(lam), check=_check_mean)
        return draws.draw("poisson", lam)

    def binomial(self, n: Any, p: Any, size: Any = None) -> ClArray:
        """The successes in `n` trials of probability `p`."""
        draws, n, p = self._begin(size, count(n, "n"), probability(p, "p"), counts=1)
        return draws.draw("binomial", n, p)

    def negative_binomial(self, n: Any, p: Any, size: Any = None) -> ClArray:
        """The failures before the `n`th success."""
        draws, n, p = self._begin(size, positive(n, "n"), probability(p, "p"), check=_check_failures)
        return draws.draw("poisson", draws.gamma(n) * ((1 - p) / p))

    def geometric(self, p: Any, size: Any = None) -> ClArray:
        """The trials up to and including the first success."""
        draws, p = self._begin(size, probability(positive(p, "p"), "p"))
        return _saturated(ufuncs.floor(ufuncs.log(draws.open()) / ufuncs.log1p(-draws.array(p))) + 1)

    def hypergeometric(self, ngood: Any, nbad: Any, nsample: Any, size: Any = None) -> ClArray:
        """The good items among `nsample` that are taken without replacement."""
        urn = count(ngood, "ngood"), count(nbad, "nbad"), count(nsample, "nsample")
        draws, *numbers = self._begin(size, *urn, counts=3, check=_check_urn)
        return draws.draw("hypergeometric", *numbers)

    def logseries(self, p: Any, size: Any = None) -> ClArray:
        """The logarithmic series distribution."""
        refuse((p := probability(p, "p")) == 1, "p must be less than 1")
        draws, p = self._begin(size, p)
        # Kemp's mixture of geometric distributions.
        success = ufuncs.exp(draws.open() * ufuncs.log1p(-draws.array(p)))
        return _saturated(ufuncs.floor(ufuncs.log(draws.open()) / ufuncs.log1p(-success)) + 1)

    def zipf(self, a: Any, size: Any = None) -> ClArray:
        """Integers k from 1 on, with a probability proportional to k ** -a."""
        refuse(((a := real(a)) <= 1) | (a != a), "a <= 1 or a is NaN")
        draws, a = self._begin(size, a)
        return draws.draw("zipf", a)
