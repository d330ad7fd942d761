"""Distributions of real numbers."""

import math
from typing import Any

from clarray.core import elementwise, ufuncs, views
from clarray.core.array import ClArray
from clarray.random.draws import Draws, Sampler
from clarray.random.parameters import holds, logarithm, non_negative, positive, real, refuse
from clarray.routines.math.elementwise_functions import where


def _delivered(values: ClArray, out: ClArray | None) -> ClArray:
    return values if out is None else elementwise.apply_into(out, elementwise.copying, [values])


def _noncentral_chisquare(draws: Draws, df: Any, nonc: Any) -> ClArray:
    """A Poisson mixture of central ones. Where no count holds `nonc`, the mean stands for it."""
    nonc = draws.array(nonc)
    mixed = draws.chisquare(df + 2 * draws.draw("poisson", nonc / 2).astype(draws.dtype))
    return where(nonc < 2.0**63, mixed, nonc + df)


def _check_corners(left: Any, mode: Any, right: Any) -> None:
    refuse((left > mode) | (mode > right) | (left == right), "need left <= mode <= right and left < right")


class Continuous(Sampler):
    def random(self, size: Any = None, dtype: Any = None, out: ClArray | None = None) -> ClArray:
        """Uniform floats in [0, 1)."""
        (draws,) = self._begin(size, dtype=dtype, out=out)
        return _delivered(draws.uniform(), out)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> ClArray:
        """Uniform floats from `low` up to `high`."""
        draws, low, high = self._begin(size, real(low), real(high), check=self._check_bounds)
        return low + (high - low) * draws.uniform()

    def _check_bounds(self, low: Any, high: Any) -> None:
        span = high - low
        if holds((abs(span) == math.inf) | (span != span)):
            raise OverflowError("high - low is not finite")
        self._check_span(span)

    def _check_span(self, span: Any) -> None:
        refuse(span < 0, "high - low < 0")

    def standard_normal(self, size: Any = None, dtype: Any = None, out: ClArray | None = None) -> ClArray:
        """The normal distribution of mean 0 and variance 1."""
        (draws,) = self._begin(size, dtype=dtype, out=out)
        return _delivered(draws.normal(), out)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> ClArray:
        """The normal distribution of mean `loc` and standard deviation `scale`."""
        draws, loc, scale = self._begin(size, real(loc), non_negative(scale, "scale"))
        return loc + scale * draws.normal()

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> ClArray:
        """Numbers whose logarithm is normal."""
        return ufuncs.exp(self.normal(mean, non_negative(sigma, "sigma"), size))

    def standard_exponential(
        self, size: Any = None, dtype: Any = None, method: str = "zig", out: ClArray | None = None
    ) -> ClArray:
        """The exponential distribution of mean 1. Every `method` is inversion."""
        (draws,) = self._begin(size, dtype=dtype, out=out)
        return _delivered(draws.exponential(), out)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> ClArray:
        """The exponential distribution of mean `scale`."""
        draws, scale = self._begin(size, non_negative(scale, "scale"))
        return scale * draws.exponential()

    def standard_gamma(
        self, shape: Any, size: Any = None, dtype: Any = None, out: ClArray | None = None
    ) -> ClArray:
        """The gamma distribution of scale 1."""
        draws, shape = self._begin(size, non_negative(shape, "shape"), dtype=dtype, out=out)
        return _delivered(draws.gamma(shape), out)

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> ClArray:
        """The gamma distribution."""
        draws, shape, scale = self._begin(size, non_negative(shape, "shape"), non_negative(scale, "scale"))
        return scale * draws.gamma(shape)

    def beta(self, a: Any, b: Any, size: Any = None) -> ClArray:
        """The beta distribution."""
        a, b = positive(a, "a"), positive(b, "b")
        draws, a, b, log_a, log_b = self._begin(size, a, b, logarithm(a), logarithm(b))
        (second, second_rank), (first, first_rank) = draws.log_gamma(b, log_b), draws.log_gamma(a, log_a)
        are_tiny = (first == -math.inf) & (second == -math.inf)
        share = 1 / (1 + ufuncs.exp(second - first))
        return views.scalar_if_0d(where(are_tiny, first_rank > second_rank, share))

    def chisquare(self, df: Any, size: Any = None) -> ClArray:
        """The chi-square distribution of `df` degrees of freedom."""
        draws, df = self._begin(size, positive(df, "df"))
        return draws.chisquare(df)

    def noncentral_chisquare(self, df: Any, nonc: Any, size: Any = None) -> ClArray:
        """The noncentral chi-square distribution."""
        return _noncentral_chisquare(*self._begin(size, positive(df, "df"), non_negative(nonc, "nonc")))

    def f(self, dfnum: Any, dfden: Any, size: Any = None) -> ClArray:
        """Fisher's F distribution."""
        draws, dfnum, dfden = self._begin(size, positive(dfnum, "dfnum"), positive(dfden, "dfden"))
        return ufuncs.exp(draws.log_mean_square(dfnum) - draws.log_mean_square(dfden))

    def noncentral_f(self, dfnum: Any, dfden: Any, nonc: Any, size: Any = None) -> ClArray:
        """The noncentral F distribution."""
        draws, dfnum, dfden, nonc = self._begin(
            size, positive(dfnum, "dfnum"), positive(dfden, "dfden"), non_negative(nonc, "nonc")
        )
        squares = _noncentral_chisquare(draws, dfnum, nonc)
        return ufuncs.exp(ufuncs.log(where(squares == 0, 0, squares / dfnum)) - draws.log_mean_square(dfden))

    def standard_t(self, df: Any, size: Any = None) -> ClArray:
        """Student's t distribution."""
        draws, df = self._begin(size, positive(df, "df"))
        return draws.normal() * ufuncs.exp(-0.5 * draws.log_mean_square(df))

    def standard_cauchy(self, size: Any = None) -> ClArray:
        """The Cauchy distribution around 0, of scale 1."""
        (draws,) = self._begin(size)
        return ufuncs.tan(math.pi * (draws.open() - 0.5))

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> ClArray:
        """The double exponential distribution."""
        draws, loc, scale = self._begin(size, real(loc), non_negative(scale, "scale"))
        return loc + scale * ufuncs.log(draws.open() / draws.open())

    def logistic(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> ClArray:
        """The logistic distribution."""
        draws, loc, scale = self._begin(size, real(loc), non_negative(scale, "scale"))
        fraction = draws.open()
        return loc + scale * ufuncs.log(fraction / (1 - fraction))

    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> ClArray:
        """Gumbel's distribution of maxima."""
        draws, loc, scale = self._begin(size, real(loc), non_negative(scale, "scale"))
        return loc - scale * ufuncs.log(draws.exponential())

    def pareto(self, a: Any, size: Any = None) -> ClArray:
        """Pareto's distribution of the second kind, which starts at 0."""
        draws, a = self._begin(size, positive(a, "a"))
        return ufuncs.expm1(draws.exponential() / a)

    def power(self, a: Any, size: Any = None) -> ClArray:
        """Numbers in [0, 1] of a density proportional to x ** (a - 1)."""
        draws, a = self._begin(size, positive(a, "a"))
        return ufuncs.exp(ufuncs.log(draws.open()) / a)

    def rayleigh(self, scale: Any = 1.0, size: Any = None) -> ClArray:
        """Rayleigh's distribution."""
        draws, scale = self._begin(size, non_negative(scale, "scale"))
        return scale * ufuncs.sqrt(2 * draws.exponential())

    def weibull(self, a: Any, size: Any = None) -> ClArray:
        """Weibull's distribution of scale 1."""
        draws, a = self._begin(size, non_negative(a, "a"))
        return where(draws.array(a) == 0, 0, ufuncs.exp(ufuncs.log(draws.exponential()) / a))

    def triangular(self, left: Any, mode: Any, right: Any, size: Any = None) -> ClArray:
        """The triangular distribution."""
        draws, left, mode, right = self._begin(
            size, real(left), real(mode), real(right), check=_check_corners
        )
        span, fraction = right - left, draws.uniform()
        rising = left + span * ufuncs.sqrt(fraction * ((mode - left) / span))
        falling = right - span * ufuncs.sqrt((1 - fraction) * ((right - mode) / span))
        return views.scalar_if_0d(where(fraction * span <= mode - left, rising, falling))

    def vonmises(self, mu: Any, kappa: Any, size: Any = None) -> ClArray:
        """Angles in [-pi, pi] around `mu`, of concentration `kappa`."""
        draws, mu, kappa = self._begin(size, real(mu), non_negative(kappa, "kappa"))
        angle = mu + draws.draw("vonmises", kappa)
        return angle - math.tau * ufuncs.rint(angle / math.tau)

    def wald(self, mean: Any, scale: Any, size: Any = None) -> ClArray:
        """The inverse Gaussian distribution."""
        draws, mean, scale = self._begin(size, positive(mean, "mean"), positive(scale, "scale"))
        # Michael, Schucany and Haas: the two roots are the mean over and times `ratio`.
        half = ufuncs.square(draws.normal()) * mean / (2 * scale)
        ratio = 1 + half + ufuncs.sqrt(half) * ufuncs.sqrt(half + 2)
        return mean * where(draws.uniform() * (1 + ratio) <= ratio, 1 / ratio, ratio)
