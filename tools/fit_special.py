"""Fits the polynomials of the special functions, and writes `kernels/special/fits.cl`. It needs mpmath.

Each is the polynomial of the least degree whose weighted error, before its coefficients are rounded, is below
a sixth of an epsilon. Lawson's iteration takes a least squares fit towards the minimax one.
"""

import textwrap
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import mpmath as mp
import numpy as np

mp.mp.dps = 50
TARGET = Path(__file__).parents[1] / "kernels/special/fits.cl"
NODES = 96


class Fit(NamedTuple):
    name: str
    meaning: str
    function: Callable
    low: float
    high: float
    #: The polynomial is in powers of the distance from here. The default is the middle.
    centre: float | None = None
    #: Of the variable and the function's value. The default gives the relative error.
    weight: Callable = lambda x, y: 1 / abs(y)
    #: Where float32 needs a shorter interval.
    single: tuple[float, float] | None = None


def absolute(x, y):
    return 1


def of_square(function):
    return lambda z: function(mp.sqrt(z))


def of_inverse(function, power=1):
    return lambda u: function(u**-power)


def erfcx(x):
    return mp.exp(x * x) * mp.erfc(x)


def scaled_erfcx(u):
    x = 4 * u / (1 - u)
    return ((1 + 2 * x) * erfcx(x) - 1) / u


def dawson(x):
    return mp.sqrt(mp.pi) / 2 * mp.exp(-x * x) * mp.erfi(x)


def erfinv_tail(s):
    """The x at which 1 - erf(x)^2 is exp(-s^2), over s."""
    return mp.findroot(lambda x: mp.log(mp.erfc(x) * (2 - mp.erfc(x))) + s * s, (s - 0.2, s)) / s


def erfinv_centre(w):
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def stirling(x):
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def hankel(order, part):
    """P, or x Q, of the asymptotic form of J and Y."""

    def function(x):
        phase = x - (2 * order + 1) * mp.pi / 4
        value = mp.sqrt(mp.pi * x / 2) * mp.mpc(mp.besselj(order, x), mp.bessely(order, x)) * mp.expj(-phase)
        return value.real if part == "p" else x * value.imag

    weight = absolute if part == "p" else lambda u, y: u
    meaning = f"{'P' if part == 'p' else 'x Q'} of order {order}, in 1 / x"
    return Fit(f"hankel_{part}{order}", meaning, of_inverse(function), 0, 0.25, weight=weight)


def scaled_bessel(name, order):
    if name == "i":
        function = of_inverse(lambda x: mp.sqrt(x) * mp.exp(-x) * mp.besseli(order, x))
        return Fit(f"i{order}_far", f"sqrt(x) exp(-x) I{order}(x), in 1 / x", function, 0, 0.125)
    function = of_inverse(lambda x: mp.sqrt(x) * mp.exp(x) * mp.besselk(order, x), 2)
    return Fit(f"k{order}_far", f"sqrt(x) exp(x) K{order}(x), in 1 / sqrt(x)", function, 0, 1)


def y0_rest(x):
    return mp.bessely(0, x) - 2 / mp.pi * mp.log(x) * mp.j0(x)


def y1_rest(x):
    return (mp.bessely(1, x) - 2 / mp.pi * (mp.log(x) * mp.j1(x) - 1 / x)) / x


def k0_rest(x):
    return mp.besselk(0, x) + mp.log(x) * mp.besseli(0, x)


def k1_rest(x):
    return (mp.besselk(1, x) - 1 / x - mp.log(x) * mp.besseli(1, x)) / x


PSI_ROOT, EI_ROOT = mp.findroot(mp.digamma, 1.46), mp.findroot(mp.ei, 0.37)
DAWSON = "x times Dawson's integral, in 1 / x", of_inverse(lambda x: x * dawson(x))
ERFINV = "erfinv(x) / s, in 1 / s, where s^2 = -log(1 - x^2)", of_inverse(erfinv_tail)
EI = "x exp(-x) Ei(x), in 1 / x", of_inverse(lambda x: x * mp.exp(-x) * mp.ei(x))

# fmt: off
FITS = [
    Fit("erf_near", "erf(x) / x - 1, in x^2", of_square(lambda x: mp.erf(x) / x - 1), 0, 1, 0, absolute),
    Fit("erf_far", "log(erfc(x))", lambda x: mp.log(mp.erfc(x)), 1, 6, 1,
        lambda x, y: max(2 * mp.exp(y), 1e-9 if x > 4 else 1e-6), (1, 4)),
    Fit("erfcx", "((1 + 2 x) erfcx(x) - 1) / u, in u = x / (x + 4)", scaled_erfcx, 0, 1,
        weight=lambda u, y: u + 0.02),
    Fit("dawson_near", "(1 + x^2) / x times Dawson's integral, in x^2",
        of_square(lambda x: (1 + x * x) / x * dawson(x)), 0, 4),
    Fit("dawson_low", "x times Dawson's integral", lambda x: x * dawson(x), 2, 4),
    Fit("dawson_high", *DAWSON, 0.125, 0.25),
    Fit("dawson_far", *DAWSON, 0, 0.125),
    Fit("erfinv_centre", "erfinv(x) / x, in -log(1 - x^2)", erfinv_centre, 0, 6.25, 3),
    Fit("erfinv_tail", *ERFINV, 1 / 6, 0.4, 0.25),
    Fit("erfinv_far", *ERFINV, 1 / 27.5, 1 / 6, 0.125, single=(1 / 10.5, 1 / 6)),
    Fit("sinpi", "sin(pi x) / (pi x), in x^2", of_square(mp.sincpi), 0, 0.25, 0),
    Fit("rgamma", "(1 / gamma(1 + x) - 1) / x", lambda x: (mp.rgamma(1 + x) - 1) / x, 0, 1, weight=absolute),
    Fit("gammaln", "log(gamma(2 + x)) / x", lambda x: mp.loggamma(2 + x) / x, -0.75, 0.25, 0),
    Fit("stirling", "x times the remainder of Stirling's formula, in 1 / x^2",
        of_inverse(stirling, 0.5), 0, 1 / 64, 0, lambda u, y: 0.5),
    Fit("psi_near", "x psi(x) / (x - its root), in x - 1",
        lambda f: (1 + f) * mp.digamma(1 + f) / (1 + f - PSI_ROOT), 0, 1),
    Fit("psi_far", "x^2 (log(x) - 1 / (2 x) - psi(x)), in 1 / x^2",
        of_inverse(lambda x: x * x * (mp.log(x) - 0.5 / x - mp.digamma(x)), 0.5), 0, 1 / 64, 0,
        lambda u, y: 1 / 64),
    Fit("atanh", "(atanh(x) - x) / x^3, in x^2", of_square(lambda x: (mp.atanh(x) - x) / x**3), 0, 1 / 9, 0,
        lambda z, y: 0.5),
    Fit("j0_near", "(J0(x) - 1) / x^2, in x^2", of_square(lambda x: (mp.j0(x) - 1) / x**2), 0, 16, 12,
        lambda z, y: 1 + 2 * z),
    Fit("j1_near", "J1(x) / x, in x^2", of_square(lambda x: mp.j1(x) / x), 0, 16, 12, lambda z, y: 8),
    Fit("y0_near", "Y0(x) - 2 / pi log(x) J0(x), in x^2", of_square(y0_rest), 0, 16, 8, lambda z, y: 2),
    Fit("y1_near", "(Y1(x) - 2 / pi (log(x) J1(x) - 1 / x)) / x, in x^2", of_square(y1_rest), 0, 16, 8,
        lambda z, y: 8),
    *(hankel(order, part) for order in (0, 1) for part in "pq"),
    Fit("i0_near", "(I0(x) - 1) / x^2, in x^2", of_square(lambda x: (mp.besseli(0, x) - 1) / x**2), 0, 64, 0),
    Fit("i1_near", "I1(x) / x, in x^2", of_square(lambda x: mp.besseli(1, x) / x), 0, 64, 0),
    Fit("k0_near", "K0(x) + log(x) I0(x), in x^2", of_square(k0_rest), 0, 1, 0, lambda z, y: 3),
    Fit("k1_near", "(K1(x) - 1 / x - log(x) I1(x)) / x, in x^2", of_square(k1_rest), 0, 1, 0),
    *(scaled_bessel(name, order) for name in "ik" for order in (0, 1)),
    Fit("exp1_near", "E1(x) + log(x)", lambda x: mp.e1(x) + mp.log(x), 0, 1, 0.75, lambda x, y: 5),
    Fit("exp1_far", "(x + 1) exp(x) E1(x), in 1 / sqrt(x)",
        of_inverse(lambda x: (x + 1) * mp.exp(x) * mp.e1(x), 2), 0, 1),
    Fit("expi_near", "(Ei(x) - log(x / root)) / (x - root)",
        lambda x: (mp.ei(x) - mp.log(x / EI_ROOT)) / (x - EI_ROOT), 0, 6, 0),
    Fit("expi_low", *EI, 1 / 16, 1 / 6, 0.125),
    Fit("expi_high", *EI, 1 / 40, 1 / 16, 0.046875),
    Fit("expi_far", *EI, 0, 1 / 40, 0),
]
# fmt: on


def coefficients(fit, dtype):
    """From the highest power down."""
    low, high = fit.single if fit.single and dtype == np.float32 else (fit.low, fit.high)
    middle, radius = (mp.mpf(high) + low) / 2, (mp.mpf(high) - low) / 2
    nodes = np.cos((np.arange(NODES) + 0.5) * np.pi / NODES)
    points = [middle + radius * float(node) for node in nodes]
    exact = [fit.function(x) for x in points]
    values = np.array([np.longdouble(str(y)) for y in exact])
    weights = np.array([float(fit.weight(x, y)) for x, y in zip(points, exact, strict=True)])
    for degree in range(1, 40):
        basis = np.polynomial.chebyshev.chebvander(nodes.astype(np.longdouble), degree)
        series, emphasis = np.zeros(degree + 1, np.longdouble), np.ones(NODES)
        for step in range(12):  # each solves for a correction, which also gains the digits that LAPACK lacks
            rows = weights * np.sqrt(emphasis)
            residual = (values - basis @ series).astype(float)
            series += np.linalg.lstsq(basis.astype(float) * rows[:, None], residual * rows, rcond=0)[0]
            errors = abs(values - basis @ series).astype(float) * weights
            if step > 1:
                emphasis *= errors / errors.max() + 0.01
                emphasis /= emphasis.max()
        if errors.max() < np.finfo(dtype).eps / 6:
            return in_powers(
                [mp.mpf(str(term)) for term in series], (centre_of(fit) - middle) / radius, radius
            )
    raise ArithmeticError(f"{fit.name} does not converge")


def centre_of(fit):
    return (fit.low + fit.high) / 2 if fit.centre is None else fit.centre


def in_powers(series, shift, radius):
    """A Chebyshev series in `shift + x / radius`, as a polynomial in x."""
    variable = np.polynomial.Polynomial(np.array([shift, 1 / radius], object))
    previous, current, total = variable, variable**0, variable * 0
    for term in series:
        total = total + current * term
        previous, current = current, 2 * variable * current - previous
    return list(total.coef[::-1])


def temme_series(count):
    """The Taylor coefficients of eta / mu, where eta^2 / 2 = mu - log(1 + mu), from that of eta up."""
    mu = [Fraction(0), Fraction(1)]
    for n in range(2, count + 2):  # mu mu' = eta (1 + mu)
        mu.append(mu[n - 1] / (n + 1) - sum(mu[k] * mu[n + 1 - k] for k in range(2, n)) / 2)
    inverse = [Fraction(1)]
    for n in range(1, count + 1):
        inverse.append(-sum(mu[k + 1] * inverse[n - k] for k in range(1, n + 1)))
    return inverse[1:]


def table(single, double):
    def declaration(terms, spell):
        text = f"const $S terms[] = {{{', '.join(spell(float(term)) for term in terms)}}};"
        return textwrap.fill(text, 116, initial_indent=" " * 4, subsequent_indent=" " * 8)

    singles = declaration(single, lambda term: f"{np.float32(term)!s}f")
    return f"#if $BITS == 32\n{singles}\n#else\n{declaration(double, repr)}\n#endif"


def polynomial(fit):
    variable = f"x - {centre_of(fit)}f" if centre_of(fit) else "x"
    variable = variable if "." in variable or variable == "x" else variable.replace("f", "")
    return f"""// {fit.meaning}, from {fit.low:.4g} to {fit.high:.4g}.
inline $T fit_{fit.name}_$T($T x) {{
{table(coefficients(fit, np.float32), coefficients(fit, np.float64))}
    return horner_$T({variable}, terms, sizeof(terms) / sizeof($S));
}}"""


def main():
    temme = f"""// Temme's sum for the incomplete gamma function, from the Taylor series of eta / mu.
inline $T fit_temme_$T($T eta, $T inverse) {{
{table(temme_series(12), temme_series(28))}
    return temme_sum_$T(eta, inverse, terms, sizeof(terms) / sizeof($S));
}}"""
    head = "// Written by tools/fit_special.py. codegen/writer/helpers.py explains the placeholders."
    TARGET.write_text("\n\n".join([head, *map(polynomial, FITS), temme]) + "\n")


if __name__ == "__main__":
    main()
