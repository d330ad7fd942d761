"""Polynomials as arrays of coefficients, the highest power first, and `poly1d`, which wraps one."""

from __future__ import annotations

import numbers
from collections.abc import Iterator
from typing import Any

import numpy as np

from clarray import linalg
from clarray.core import conversion, precision
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.registry import routine
from clarray.routines.creation.arrays import arange, eye, ones, zeros_like
from clarray.routines.manipulation.joining import concatenate
from clarray.routines.math.convolution import convolve
from clarray.routines.operands import as_inexact, default_float, is_on_device, promoted
from clarray.routines.sorting.sorts import sort

# NumPy's `polydiv` drops the leading terms of a remainder that are no larger.
_NEGLIGIBLE = 1e-8


def _is_wrapped(p: Any) -> bool:
    return isinstance(p, poly1d | np.poly1d)


def _unwrapped(p: Any) -> Any:
    return p.coeffs if _is_wrapped(p) else p


def _like(coefficients: ClArray, *given: Any) -> Any:
    """A result is a `poly1d` if an argument is."""
    return poly1d(coefficients) if any(map(_is_wrapped, given)) else coefficients


def _coefficients(*given: Any) -> list[ClArray]:
    plain = list(map(_unwrapped, given))
    return [a if a.ndim else a[None] for a in (as_array_beside(p, *plain) for p in plain)]


def _of_one_degree(a1: Any, a2: Any) -> list[ClArray]:
    pair = _coefficients(a1, a2)
    count = max(map(len, pair))
    return [a if len(a) == count else concatenate([zeros_like(a, shape=count - len(a)), a]) for a in pair]


def _leading(mask: ClArray) -> int:
    """How many elements are true before the first that is not."""
    return int(((~mask).cumsum() == 0).sum())


def _without_leading_zeros(a: ClArray) -> ClArray:
    if a.ndim != 1:
        raise ValueError(f"a polynomial has one dimension, not {a.ndim}")
    first = _leading(a == 0)
    return a[first:] if first < a.size else zeros_like(a, shape=1)


@routine
def polyval(p: Any, x: Any) -> Any:
    """The value of the polynomial at each of `x`, by Horner's rule. At a `poly1d`, the composition."""
    p = _unwrapped(p)
    x = poly1d(x) if _is_wrapped(x) else as_array_beside(x, p)
    if is_on_device(p):
        p = as_array_beside(p, _unwrapped(x))
        coefficients: Any = (p[power, ...] for power in range(len(p)))
    else:  # these become a kernel's arguments
        coefficients = np.asarray(p)
        if precision.is_double(coefficients):  # a list takes the default float
            points = _unwrapped(x)
            coefficients = coefficients.astype(
                precision.derived(coefficients.dtype, points._storage.tape, p, points)
            )
    value = 0 if _is_wrapped(x) else zeros_like(x)
    for coefficient in coefficients:
        value = value * x + coefficient
    return value


@routine
def polyadd(a1: Any, a2: Any) -> Any:
    """The sum of two polynomials."""
    first, second = _of_one_degree(a1, a2)
    return _like(first + second, a1, a2)


@routine
def polysub(a1: Any, a2: Any) -> Any:
    """The difference of two polynomials."""
    first, second = _of_one_degree(a1, a2)
    return _like(first - second, a1, a2)


@routine
def polymul(a1: Any, a2: Any) -> Any:
    """The product of two polynomials, whose leading zeros are dropped."""
    first, second = map(_without_leading_zeros, _coefficients(a1, a2))
    return _like(convolve(first, second), a1, a2)


@routine
def polydiv(u: Any, v: Any) -> tuple[Any, Any]:
    """The quotient and the remainder of two polynomials."""
    dividend, divisor = (a + 0.0 for a in _coefficients(u, v))
    rest, steps = dividend.astype((dividend[0] + divisor[0]).dtype), len(dividend) - len(divisor) + 1
    quotient, scale = zeros_like(rest, shape=max(steps, 1)), 1.0 / divisor[0]
    for step in range(steps):
        quotient[step] = factor = scale * rest[step]
        rest[step : step + len(divisor)] -= factor * divisor
    return _like(quotient, u, v), _like(rest[_leading(abs(rest[:-1]) <= _NEGLIGIBLE) :], u, v)


def _times(m: Any) -> range:
    if int(m) < 0:
        raise ValueError(f"the order of a derivative or an integral must not be negative, not {m}")
    return range(int(m))


@routine
def polyder(p: Any, m: int = 1) -> Any:
    """The `m`-th derivative."""
    terms = conversion.as_array(_unwrapped(p))
    for _ in _times(m):
        terms = terms[:-1] * arange(len(terms) - 1, 0, -1, device=terms.device)
    return _like(terms, p)


@routine
def polyint(p: Any, m: int = 1, k: Any = None) -> Any:
    """The `m`-th integral, with the constants `k`: one for all, or one for each integration in turn."""
    times, (terms, constants) = _times(m), _coefficients(p, 0.0 if k is None else k)
    if len(constants) == 1 and len(times) > 1:
        constants = constants * ones(len(times), device=terms.device)
    if len(constants) < len(times):
        raise ValueError(f"k must be a scalar, or have at least {len(times)} constants")
    for time in times:
        powers = arange(len(terms), 0, -1, default_float(terms, constants), device=terms.device)
        terms = concatenate([terms / powers, constants[time, None]])
    return _like(terms, p)


@routine
def poly(seq_of_zeros: Any) -> Any:
    """The coefficients of the polynomial with these roots, or of a matrix's characteristic one."""
    (zeros,) = _coefficients(seq_of_zeros)
    if zeros.ndim == 2 and zeros.shape[0] == zeros.shape[1] != 0:
        zeros = linalg.eigvals(zeros)
    elif zeros.ndim != 1:
        raise ValueError("input must be 1d or non-empty square 2d array.")
    if not len(zeros):
        return 1.0
    dtype = promoted(zeros, zeros.dtype, np.mintypecode(zeros.dtype.char))
    zeros = zeros.astype(dtype, copy=False)
    terms = zeros_like(zeros, shape=len(zeros) + 1)
    terms[0] = 1
    for index in range(len(zeros)):
        terms[1:] -= zeros[index, ...] * terms[:-1]
    is_real = zeros.dtype.kind == "c" and (sort(zeros) == sort(zeros.conj())).all()
    return terms.real.copy() if is_real else terms


@routine
def roots(p: Any) -> ClArray:
    """The roots: the eigenvalues of the companion matrix, which `linalg.eigvals` finds on the host."""
    (terms,) = _coefficients(p)
    if terms.ndim != 1:
        raise ValueError(f"a polynomial has one dimension, not {terms.ndim}")
    first, at_origin = _leading(terms == 0), _leading(terms[::-1] == 0)
    degree = len(terms) - first - at_origin - 1
    if degree <= 0:
        return zeros_like(terms, default_float(terms), shape=at_origin * (degree == 0))
    terms = as_inexact(terms[first : first + degree + 1])
    companion = eye(degree, k=-1, dtype=terms.dtype, device=terms.device)
    companion[0] = -terms[1:] / terms[0]
    found = linalg.eigvals(companion)
    if terms.dtype.kind != "c" and found.dtype.kind == "c" and not found.imag.any():
        found = found.real  # from NumPy 2.5 on, eigenvalues are always complex, but roots are not
    return concatenate([found, zeros_like(found, shape=at_origin)])


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Number) or (type(value) is ClArray and not value.ndim)


class poly1d:  # noqa: N801
    """A polynomial with operators, from its coefficients or with `r` from its roots. They are on a device."""

    __module__ = "clarray"  # what pickles refer to
    __array_priority__ = 100  # so that a NumPy scalar leaves an operator to this class

    def __init__(self, c_or_r: Any, r: bool = False, variable: str | None = None) -> None:
        self._variable: str = variable or (c_or_r.variable if _is_wrapped(c_or_r) else "x")
        (terms,) = _coefficients(poly(c_or_r) if r and not _is_wrapped(c_or_r) else c_or_r)
        self._coeffs = _without_leading_zeros(terms)

    @property
    def coeffs(self) -> ClArray:
        """The coefficients, the highest power first."""
        return self._coeffs

    @coeffs.setter
    def coeffs(self, value: ClArray) -> None:
        if value is not self._coeffs:  # `p.coeffs += 1` assigns them back
            raise AttributeError("the coefficients of a poly1d can be changed only in place")

    @property
    def variable(self) -> str:
        """The letter that it prints with."""
        return self._variable

    @property
    def order(self) -> int:
        """The degree."""
        return len(self._coeffs) - 1

    @property
    def roots(self) -> ClArray:
        """Where the polynomial is zero. They are found on the host."""
        return roots(self._coeffs)

    c = coef = coefficients = coeffs
    r, o = roots, order

    def get(self) -> np.poly1d:
        """This polynomial as NumPy's."""
        return np.poly1d(self._coeffs.get(), variable=self._variable)

    def deriv(self, m: int = 1) -> poly1d:
        """The `m`-th derivative."""
        return polyder(self, m)

    def integ(self, m: int = 1, k: Any = 0) -> poly1d:
        """The `m`-th integral, with the constants `k`."""
        return polyint(self, m, k)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self._coeffs.__array__(dtype, copy)

    def __repr__(self) -> str:
        return repr(self.get())

    def __str__(self) -> str:
        return str(self.get())

    def __len__(self) -> int:
        return self.order

    def __iter__(self) -> Iterator[ClArray]:
        return iter(self._coeffs)

    def __getitem__(self, power: int) -> ClArray:
        is_there = 0 <= power <= self.order
        return self._coeffs[self.order - power] if is_there else zeros_like(self._coeffs, shape=())[()]

    def __setitem__(self, power: int, value: Any) -> None:
        if power < 0:
            raise ValueError("a polynomial has no negative powers")
        if power > self.order:
            self._coeffs = concatenate([zeros_like(self._coeffs, shape=power - self.order), self._coeffs])
        self._coeffs[self.order - power] = value

    def __call__(self, val: Any) -> Any:
        return polyval(self._coeffs, val)

    def __eq__(self, other: Any) -> bool:
        if not _is_wrapped(other):
            return NotImplemented
        return self.order == other.order and bool((self._coeffs == other.coeffs).all())

    def __neg__(self) -> poly1d:
        return poly1d(-self._coeffs)

    def __pos__(self) -> poly1d:
        return self

    def __add__(self, other: Any) -> poly1d:
        return polyadd(self, other)

    def __sub__(self, other: Any) -> poly1d:
        return polysub(self, other)

    def __rsub__(self, other: Any) -> poly1d:
        return polysub(other, self)

    def __mul__(self, other: Any) -> poly1d:
        return poly1d(self._coeffs * other) if _is_number(other) else polymul(self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Any:
        return poly1d(self._coeffs / other) if _is_number(other) else polydiv(self, self._beside(other))

    def __rtruediv__(self, other: Any) -> Any:
        return poly1d(other / self._coeffs) if _is_number(other) else polydiv(self._beside(other), self)

    def __pow__(self, exponent: int) -> poly1d:
        if not _is_number(exponent) or int(exponent) != exponent or exponent < 0:
            raise ValueError("Power to non-negative integers only.")
        power = self._beside(1)
        for _ in range(exponent):
            power *= self
        return power

    def _beside(self, other: Any) -> poly1d:
        return poly1d(_coefficients(other, self)[0])
