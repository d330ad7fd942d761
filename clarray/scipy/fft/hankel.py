"""The fast Hankel transform, by Hamilton's FFTLog: a convolution on a logarithmic grid."""

import functools
import math
from typing import Any

import numpy as np

from clarray.core import conversion, ufuncs
from clarray.core.array import ClArray
from clarray.core.warning import warn
from clarray.fft.transforms import irfft, rfft
from clarray.routines.creation.arrays import arange
from clarray.routines.operands import default_float, promoted
from clarray.scipy.fft.arguments import checked_input
from clarray.scipy.host import scipy_module


def fht(a: Any, dln: float, mu: float, offset: float = 0.0, bias: float = 0.0) -> ClArray:
    """The Hankel transform of order `mu` of the last axis, whose logarithms are `dln` apart."""
    return _transformed(
        checked_input(a, None, None), float(dln), float(mu), float(offset), float(bias), False
    )


def ifht(A: Any, dln: float, mu: float, offset: float = 0.0, bias: float = 0.0) -> ClArray:  # noqa: N803
    """The inverse of `fht`."""
    return _transformed(checked_input(A, None, None), float(dln), float(mu), float(offset), float(bias), True)


def _transformed(a: ClArray, dln: float, mu: float, offset: float, bias: float, is_inverse: bool) -> ClArray:
    n = a.shape[-1]
    if bias:
        logs = (arange(n, dtype=default_float(a), device=a.device) - (n - 1) / 2) * dln
        a = a * ufuncs.exp(bias * (logs + offset) if is_inverse else -bias * logs)
    spectrum = rfft(a)
    response = _response(n, dln, mu, offset, bias).copy()
    if (response[0] == 0) if is_inverse else np.isinf(response[0]):
        warn("singular transform; consider changing the bias", UserWarning)
        response[0] = np.inf if is_inverse else 0
    factors = 1 / response.conj() if is_inverse else response
    spectrum = spectrum * conversion.from_host(factors, a._storage.tape, promoted(a, a.dtype, 1j))
    result = irfft(spectrum, n)[..., ::-1]
    return result * ufuncs.exp(bias * logs if is_inverse else -bias * (logs + offset)) if bias else result


@functools.lru_cache(maxsize=4)
def _response(n: int, dln: float, mu: float, offset: float, bias: float) -> np.ndarray:
    """The filter's spectrum. As in the design of any filter, SciPy computes it on the host."""
    special = scipy_module("special")
    above, below = (mu + 1 + bias) / 2, (mu + 1 - bias) / 2
    phases = 1j * np.arange(n // 2 + 1) * (math.pi / (n * dln))
    with np.errstate(all="ignore"):
        ratios = special.loggamma(above + phases) - special.loggamma(below + phases).conj()
        response = np.exp(ratios + bias * math.log(2) + 2 * (math.log(2) - offset) * phases)
    if n % 2 == 0:
        response[-1] = response[-1].real
    if not np.isfinite(response[0]):  # a pole of one gamma function, or of both
        response[0] = 2**bias * special.poch(below, above - below)
    return response
