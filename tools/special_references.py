"""Computes the special functions with mpmath, and writes the references of `tests/scipy/test_special.py`.

Run it as `python -m tools.special_references`.
"""

from pathlib import Path

import mpmath as mp
import numpy as np

from tests.scipy.special_cases import operands

mp.mp.dps = 60
TARGET = Path(__file__).parents[1] / "tests/scipy/data/special.npz"
COUNT = 96
#: mpmath fails on some huge arguments, at which these functions have long reached their limits.
FAR = 1e4


def held(x):
    return max(min(x, FAR), -FAR)


def erfcx(x):
    if x > FAR:
        return mp.polyval([-15 / 8, 3 / 4, -1 / 2, 1], x**-2) / (x * mp.sqrt(mp.pi))
    return mp.exp(held(x) ** 2) * mp.erfc(held(x))


def dawsn(x):
    if abs(x) > FAR:
        return mp.polyval([15 / 8, 3 / 4, 1 / 2, 1], x**-2) / (2 * x)
    return mp.sqrt(mp.pi) / 2 * mp.exp(-x * x) * mp.erfi(x)


def log_ndtr(x):
    return mp.log(erfcx(-x / mp.sqrt(2)) / 2) - x * x / 2 if x < 0 else mp.log1p(-mp.ncdf(-held(x)))


def erfcinv(q):
    if not 0 < q < 1e-10:
        return mp.erfinv(1 - q)
    return mp.findroot(lambda x: mp.log(mp.erfc(x) / q), mp.sqrt(-mp.log(q)))


def gammainc(a, x, is_upper):
    """By the series of positive terms, with enough digits for the complement."""
    if a * mp.log(x / a) + a - x < -800:
        return mp.mpf((x < a) == is_upper)
    with mp.workdps(400 if is_upper else 40):
        lower = mp.exp(a * mp.log(x) - x - mp.loggamma(a + 1)) * mp.hyp1f1(1, a + 1, x, maxterms=10**7)
        return 1 - lower if is_upper else lower


def betainc(a, b, x, is_upper):
    """By the continued fraction of DLMF 8.17.22, and Lentz's method."""
    with mp.workdps(60):
        y = 1 - x
        if x > (a + 1) / (a + b + 2):
            a, b, x, y, is_upper = b, a, y, x, not is_upper
        value, upper, lower, n = mp.mpf(1), mp.mpf(1), mp.mpf(0), 0
        while abs(upper * lower - 1) > 1e-40:
            m, n = (n + 1) // 2, n + 1
            term = (-(a + m) * (a + b + m) if n % 2 else m * (b - m)) * x / ((a + n - 1) * (a + n))
            upper, lower = 1 + term / upper, 1 / (1 + term * lower)
            value *= upper * lower
        tail = x**a * y**b / (a * mp.beta(a, b) * value)
        return 1 - tail if is_upper else tail


def boxcox(logarithm, power):
    return mp.expm1(power * logarithm) / power if power else logarithm


def inverse_exponent(y, power):
    return held(mp.log1p(power * y) / power if power else y)


def off_poles(function, at_pole):
    return lambda x: at_pole if x <= 0 and x == mp.floor(x) else function(x)


FUNCTIONS = {
    "erf": lambda x: mp.erf(held(x)),
    "erfc": lambda x: mp.erfc(held(x)),
    "erfcx": erfcx,
    "erfi": lambda x: mp.erfi(held(x)),
    "dawsn": dawsn,
    "ndtr": lambda x: mp.ncdf(held(x)),
    "log_ndtr": log_ndtr,
    "erfinv": mp.erfinv,
    "erfcinv": erfcinv,
    "ndtri": lambda p: -mp.sqrt(2) * erfcinv(2 * p),
    "gamma": lambda x: off_poles(mp.gamma, mp.nan)(x) if x else mp.nan,
    "rgamma": mp.rgamma,
    "gammaln": off_poles(lambda x: mp.loggamma(x).real, mp.inf),
    "loggamma": off_poles(mp.loggamma, mp.inf),
    "gammasgn": off_poles(lambda x: mp.sign(mp.gamma(held(x) if x > 0 else x)), mp.nan),
    "psi": off_poles(
        lambda x: mp.digamma(x) if x > 0 else mp.digamma(1 - x) - mp.pi * mp.cospi(x) / mp.sinpi(x), mp.nan
    ),
    "beta": mp.beta,
    "betaln": lambda a, b: mp.log(mp.beta(a, b)),
    "gammainc": lambda a, x: gammainc(a, x, False),
    "gammaincc": lambda a, x: gammainc(a, x, True),
    "betainc": lambda a, b, x: betainc(a, b, x, False),
    "betaincc": lambda a, b, x: betainc(a, b, x, True),
    **{f"j{n}": lambda x, n=n: mp.besselj(n, x) for n in (0, 1)},
    **{f"y{n}": lambda x, n=n: mp.bessely(n, x) for n in (0, 1)},
    **{f"i{n}": lambda x, n=n: mp.besseli(n, held(x)) for n in (0, 1)},
    **{f"k{n}": lambda x, n=n: mp.besselk(n, held(x)) for n in (0, 1)},
    **{f"i{n}e": lambda x, n=n: mp.besseli(n, x) * mp.exp(-abs(x)) for n in (0, 1)},
    **{f"k{n}e": lambda x, n=n: mp.besselk(n, x) * mp.exp(x) for n in (0, 1)},
    "exp1": lambda x: mp.e1(held(x)),
    "expi": lambda x: mp.ei(held(x)),
    "expit": lambda x: 1 / (1 + mp.exp(-held(x))),
    "log_expit": lambda x: min(x, 0) - mp.log1p(mp.exp(-abs(held(x)))),
    "logit": lambda p: mp.log(p) - mp.log1p(-p),
    "exprel": lambda x: mp.expm1(held(x)) / min(x, FAR),
    "log1p": mp.log1p,
    "expm1": lambda x: mp.expm1(held(x)),
    "xlogy": lambda x, y: x * mp.log(y),
    "xlog1py": lambda x, y: x * mp.log1p(y),
    "entr": lambda x: -x * mp.log(x),
    "rel_entr": lambda x, y: x * mp.log(x / y),
    "kl_div": lambda x, y: x * (mp.log(x / y) + (y - x) / x),
    "huber": lambda delta, r: r * r / 2 if abs(r) <= delta else delta * (abs(r) - delta / 2),
    "pseudo_huber": lambda delta, r: r * r / (1 + mp.hypot(1, r / delta)),
    "boxcox": lambda x, power: boxcox(mp.log(x), power),
    "boxcox1p": lambda x, power: boxcox(mp.log1p(x), power),
    "inv_boxcox": lambda y, power: mp.exp(inverse_exponent(y, power)),
    "inv_boxcox1p": lambda y, power: mp.expm1(inverse_exponent(y, power)),
}


def references(name, dtype, count):
    """A row for each argument, and last the values. Zeros are left to the tests of special values."""
    given = np.array(operands(name, dtype, count), float)
    given = given[:, given[0] != 0]
    return np.array([*given, [float(FUNCTIONS[name](*map(mp.mpf, column))) for column in given.T]])


if __name__ == "__main__":
    tables = {
        f"{name} {dtype}": references(name, dtype, COUNT)
        for name in FUNCTIONS
        for dtype in ("float32", "float64")
    }
    np.savez_compressed(TARGET, **tables)
