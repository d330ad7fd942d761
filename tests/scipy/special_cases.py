"""Operands of the special functions, tails included, and the measure of an error."""

import numpy as np


def operands(name, dtype, count):
    """Each argument comes in equal shares from some ranges: even ones, and logarithmic ones."""
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    tiny, huge, eps = float(info.tiny), float(info.max) / 2, float(info.eps)
    reach = 1.05 * np.log(huge)

    def even(low, high):
        return rng.uniform(low, high, count)

    def spread(low, high):
        return np.exp(even(np.log(low), np.log(high)))

    def signed(values):
        return values * rng.choice([-1, 1], count)

    def mixed(*shares):
        return np.choose(rng.integers(len(shares), size=count), shares)

    def line(*limits):
        return mixed(*(even(-limit, limit) for limit in limits), signed(spread(tiny, huge)))

    def unit():
        return mixed(even(0, 1), spread(tiny, 1), 1 - spread(eps, 1), 0.5 + signed(spread(eps, 0.5)))

    def near(values):
        return values * (1 + signed(spread(eps, 1)))

    def shapes(largest):
        return mixed(even(0, 3), even(0, 40), spread(1e-12, 1), spread(1, largest))

    def gammas():
        return [mixed(line(3, 10, 30, reach / 4), even(0, 9), near(rng.integers(-9, 4, count) + 0.0))]

    def betas():
        return [mixed(shapes(1e4), shapes(1e20)), mixed(shapes(1e4), even(0, 100))]

    def incomplete_gammas():
        a = shapes(1e6)
        return a, mixed(even(0, 3), a * spread(0.1, 10), abs(a + even(-6, 6) * a**0.5), spread(1e-20, reach))

    def incomplete_betas():
        a, b = shapes(3e3), shapes(3e3)
        deviation = (a * b / (a + b + 1)) ** 0.5 / (a + b)
        return a, b, mixed(unit(), even(0, 1), (a / (a + b) + even(-5, 5) * deviation) % 1)

    def pairs():
        x = abs(line(1, 10))
        return x, mixed(near(x), x * spread(0.1, 1), abs(line(1)))

    def exponents():
        return mixed(even(-3, 3), signed(spread(tiny, 1)), rng.integers(-2, 3, count))

    def transformed():
        power, y = exponents(), line(1, 10, reach)
        return np.where(y / 4 * power > -0.249, y, -y), power

    makers = {
        "erf erfc erfcx erfi dawsn": lambda: [line(1, 3, 7, reach**0.5)],
        "ndtr log_ndtr": lambda: [line(1, 4, 10, (2 * reach) ** 0.5)],
        "erfinv": lambda: [signed(unit())],
        "erfcinv": lambda: [2 * unit()],
        "ndtri logit": lambda: [unit()],
        "gamma rgamma gammaln psi gammasgn": gammas,
        "loggamma": lambda: [abs(gammas()[0])],
        "beta betaln": betas,
        "gammainc gammaincc": incomplete_gammas,
        "betainc betaincc": incomplete_betas,
        "j0 j1 i0 i1 i0e i1e expit log_expit exprel expm1": lambda: [line(2, 5, 12, 50, reach)],
        "expi": lambda: [mixed(line(1, 7, 50, reach), line(1, 20), near(0.3725074107813666))],
        "y0 y1 k0 k1 k0e k1e exp1 entr": lambda: [abs(line(1, 2, 5, 20, reach))],
        "log1p": lambda: [mixed(abs(line(1, 9)), -unit())],
        "xlogy xlog1py": lambda: [line(9), abs(line(2, 9))],
        "rel_entr kl_div": pairs,
        "huber pseudo_huber": lambda: [abs(line(3)), line(1, 9)],
        "boxcox": lambda: [mixed(abs(line(2, 100)), near(1.0)), exponents()],
        "boxcox1p": lambda: [mixed(abs(line(2, 100)), -unit()), exponents()],
        "inv_boxcox inv_boxcox1p": transformed,
    }
    (make,) = (make for names, make in makers.items() if name in names.split())
    with np.errstate(all="ignore"):
        return [each.astype(dtype) for each in make()]


def errors(name, given, actual, exact):
    """In ULPs of `actual`'s dtype, as docs/scipy-special.md measures them. `exact` is float64."""
    info, x = np.finfo(actual.dtype), given[0].astype(float)
    with np.errstate(all="ignore"):
        size, factor = np.maximum(abs(exact), float(info.tiny)), 1
        if name in ("j0", "j1", "y0", "y1"):
            size = np.maximum(size, np.where(abs(x) > 0.5, (2 / np.pi / abs(x)) ** 0.5, 0))
        if name in ("gammaln", "psi"):
            size = np.maximum(size, np.where(x < 0, 1 + np.log1p(abs(x)) * (1 + (name != "psi") * abs(x)), 0))
        if name == "betaln":
            size = np.maximum(size, 1)
        if name.startswith(("gammainc", "betainc", "inv_boxcox")) or name == "beta":
            factor = 1 + abs(np.log(size + (name == "inv_boxcox1p")))
        ulps = abs(actual - exact) / 2 ** (np.floor(np.log2(size)) - info.nmant) / factor
        is_same = (actual == exact.astype(actual.dtype)) | (np.isnan(actual) & np.isnan(exact))
    return np.where(np.isfinite(ulps), ulps, np.where(is_same, 0, np.inf))
