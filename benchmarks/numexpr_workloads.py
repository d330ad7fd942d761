"""The workloads as numexpr's users write them.

Reductions are left to NumPy, since numexpr's own run on one thread and add float32 values in a row. So the
workloads that are only a reduction or a scan are missing.
"""

import functools
import re

import numexpr
import numpy as np
from numpy import ndarray


@functools.cache
def _in_float32(expression: str) -> tuple[str, dict[str, np.float32]]:
    """A literal with a point would make the work float64, so each becomes a float32 variable."""
    names = {literal: f"c{n}" for n, literal in enumerate(re.findall(r"\d+\.\d+", expression))}
    rewritten = re.sub(r"\d+\.\d+", lambda literal: names[literal[0]], expression)
    return rewritten, {name: np.float32(literal) for literal, name in names.items()}


def _evaluate(expression: str, **arrays: ndarray) -> ndarray:
    rewritten, constants = _in_float32(expression)
    return numexpr.evaluate(rewritten, arrays | constants, {})


def add(a: ndarray, b: ndarray) -> ndarray:
    return _evaluate("a + b", a=a, b=b)


def gelu(x: ndarray) -> ndarray:
    return _evaluate("0.5 * x * (1 + tanh(0.79788456 * (x + 0.044715 * x * x * x)))", x=x)


def _normal_cdf(x: str) -> str:
    """numexpr computes a repeated part once."""
    t = f"(1 / (1 + 0.2316419 * abs({x})))"
    polynomial = (
        f"0.31938153 + {t} * (-0.35656378 + {t} * (1.78147794 + {t} * (-1.82125598 + {t} * 1.33027443)))"
    )
    beyond = f"(0.39894228 * exp(-0.5 * {x} * {x}) * {t} * ({polynomial}))"
    return f"where({x} > 0, 1 - {beyond}, {beyond})"


_CALL_PRICE = (
    f"price * {_normal_cdf('d')} - strike * exp(-0.02 * years) * {_normal_cdf('(d - 0.3 * sqrt(years))')}"
)


def black_scholes(price: ndarray, strike: ndarray, years: ndarray) -> ndarray:
    inputs = {"price": price, "strike": strike, "years": years}
    d = _evaluate("(log(price / strike) + 0.065 * years) / (0.3 * sqrt(years))", **inputs)
    return _evaluate(_CALL_PRICE, d=d, **inputs)


def haversine(latitude: ndarray, longitude: ndarray) -> ndarray:
    chord = "sin((y - 0.7) / 2.0) ** 2 + 0.76 * cos(y) * sin((x - 0.2) / 2.0) ** 2"
    return _evaluate(f"12742 * arcsin(sqrt({chord}))", y=latitude, x=longitude)


def softmax(x: ndarray) -> ndarray:
    powers = _evaluate("exp(x - top)", x=x, top=x.max(axis=1, keepdims=True))
    return _evaluate("powers / total", powers=powers, total=powers.sum(axis=1, keepdims=True))


def layernorm(x: ndarray) -> ndarray:
    mean = x.mean(axis=1, keepdims=True)
    variance = _evaluate("(x - mean) ** 2", x=x, mean=mean).mean(axis=1, keepdims=True)
    return _evaluate("(x - mean) / spread", x=x, mean=mean, spread=np.sqrt(variance + 1e-5))


def mse(a: ndarray, b: ndarray) -> ndarray:
    return _evaluate("(a - b) ** 2", a=a, b=b).mean()


def jacobi(u: ndarray) -> ndarray:
    sides = {"west": u[1:-1, :-2], "east": u[1:-1, 2:], "south": u[2:, 1:-1], "north": u[:-2, 1:-1]}
    return _evaluate("0.2 * (middle + west + east + south + north)", middle=u[1:-1, 1:-1], **sides)


def add_transposed(a: ndarray, b: ndarray) -> ndarray:
    return _evaluate("a + b", a=a, b=b.T)


def _periodic(name: str, grid: ndarray) -> tuple[str, dict[str, ndarray]]:
    """The expression of a periodic Laplacian, and its arrays."""
    rolled = {f"{name}{n}": np.roll(grid, 1 - n % 2 * 2, n // 2) for n in range(4)}
    return f"({' + '.join(rolled)} - 4 * {name})", {name: grid, **rolled}


def reaction_diffusion(u: ndarray, v: ndarray) -> tuple[ndarray, ndarray]:
    (of_u, u_arrays), (of_v, v_arrays) = _periodic("u", u), _periodic("v", v)
    return (
        _evaluate(f"u + 0.16 * {of_u} - u * v * v + 0.035 * (1 - u)", v=v, **u_arrays),
        _evaluate(f"v + 0.08 * {of_v} + u * v * v - 0.1 * v", u=u, **v_arrays),
    )


def phase_separation(phase: ndarray) -> ndarray:
    laplacian, arrays = _periodic("u", phase)
    laplacian, arrays = _periodic("mu", _evaluate(f"u * u * u - u - 0.5 * {laplacian}", **arrays))
    return _evaluate(f"u + 0.01 * {laplacian}", u=phase, **arrays)


def padded_laplacian(grid: ndarray) -> ndarray:
    u = np.pad(grid, 1)
    sides = {"west": u[1:-1, :-2], "east": u[1:-1, 2:], "south": u[2:, 1:-1], "north": u[:-2, 1:-1]}
    return _evaluate("south + north + east + west - 4 * middle", middle=grid, **sides)


def slope(elevation: ndarray) -> ndarray:
    down, across = np.gradient(elevation)
    return _evaluate("sqrt(down * down + across * across)", down=down, across=across)


def upwind_flux(density: ndarray, wind: ndarray) -> ndarray:
    face = "(0.5 * (u + v) - 0.6)"
    sides = {"u": wind[:, :-1], "v": wind[:, 1:], "left": density[:, :-1], "right": density[:, 1:]}
    flux = _evaluate(f"where({face} > 0, left, right) * {face}", **sides)
    return _evaluate("x - 0.1 * (right - left)", x=density[:, 1:-1], left=flux[:, :-1], right=flux[:, 1:])


def total_variation(image: ndarray) -> ndarray:
    x = _evaluate("sqrt(image)", image=image)
    vertical = _evaluate("abs(a - b)", a=x[1:], b=x[:-1]).sum()
    return vertical + _evaluate("abs(a - b)", a=x[:, 1:], b=x[:, :-1]).sum()


def rotate_halves(x: ndarray, cosines: ndarray, sines: ndarray) -> ndarray:
    rotated = np.concatenate([-x[:, x.shape[1] // 2 :], x[:, : x.shape[1] // 2]], axis=1)
    return _evaluate("x * cosines + rotated * sines", x=x, cosines=cosines, rotated=rotated, sines=sines)


def symmetrise(a: ndarray, b: ndarray) -> ndarray:
    weighted = _evaluate("a * b", a=a, b=b)
    return _evaluate("0.5 * (x + transposed)", x=weighted, transposed=weighted.T)
