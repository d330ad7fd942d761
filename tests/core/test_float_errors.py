"""`errstate` and `seterr` stop a program where they stop NumPy's."""

import numpy as np
import pytest

import clarray as ca

VALUES = np.float32([0, 1, -2, 3e38, 1e-30])

CALLS = {
    "divide": lambda xp, x: 1 / x,
    "zero by zero": lambda xp, x: x / x,
    "overflow": lambda xp, x: x * 2,
    "underflow": lambda xp, x: x[4:] * x[4:],
    "log": lambda xp, x: xp.log(x),
    "root": lambda xp, x: x**0.5,
    "power": lambda xp, x: x**-3,
    "exp": lambda xp, x: xp.exp(-abs(x)),
    "in place": lambda xp, x: x.__imul__(x),
    "complex": lambda xp, x: 1j / x[:3],
    "scalar": lambda xp, x: x[1] / x[0],
    "large constant": lambda xp, x: x[1:2] * 1e300,
    "masked": lambda xp, x: xp.divide(1, x[:3], where=x[:3] != 0, out=xp.zeros(3, "f4")),
    "masked wrongly": lambda xp, x: xp.divide(1, x[:3], where=x[:3] == 0, out=xp.zeros(3, "f4")),
    "selected": lambda xp, x: 1 / x[:3][x[:3] != 0],
    "NaN passes": lambda xp, x: (x[:3] + np.nan) * 2 - np.inf,
    "infinities": lambda xp, x: (x[:3] + np.inf) - np.inf,
    "integers": lambda xp, x: 7 // xp.arange(3),
    "remainder": lambda xp, x: xp.arange(3) % 0,
    "least integer": lambda xp, x: xp.full(2, -128, "int8") // -1,
    "scalar sum": lambda xp, x: xp.full(2, 127, "int8")[0] + 1,
    "scalar difference": lambda xp, x: 0 - xp.ones(2, "uint32").max(),
    "scalar product": lambda xp, x: xp.full(2, 2**40).sum() * np.int64(2**40),
    "scalar negative": lambda xp, x: -xp.full(2, -128, "int8")[0],
    "scalar absolute": lambda xp, x: abs(xp.full(2, -128, "int8")[0]),
    "harmless scalars": lambda xp, x: xp.full(2, 126, "int8")[0] + 1,
    "scalars in a ufunc": lambda xp, x: xp.add(xp.full(2, 127, "int8")[0], 1),
    "no dimensions": lambda xp, x: xp.full((), 127, "int8") + 1,
    "divmod": lambda xp, x: xp.divmod(x[:3], x[:3]),
    "to integers": lambda xp, x: x.astype("int32"),
    "to halves": lambda xp, x: x.astype("float16"),
    "assigned": lambda xp, x: xp.zeros(4, "float16").__setitem__(..., x[:4]),
    "sum": lambda xp, x: xp.stack([x, x]).sum(0),
    "prod": lambda xp, x: xp.prod(x[2:4]),
    "cumsum": lambda xp, x: xp.cumsum(xp.stack([x, x])),
    "mean": lambda xp, x: xp.stack([x, x]).mean(),
    "var": lambda xp, x: x[:4].var(),
    "diff": lambda xp, x: xp.diff(xp.stack([x, -x]), axis=0),
    "product": lambda xp, x: x[:4] @ x[:4],
    "at": lambda xp, x: xp.add.at(x, [3, 3], 3e38),
    "at by zero": lambda xp, x: xp.divide.at(x, xp.asarray([1, 2]), x[:2].copy()),
    "unary at": lambda xp, x: xp.log.at(x, [0]),
    "harmless at": lambda xp, x: xp.divide.at(x, [1, 2], 2),
    "integers at": lambda xp, x: xp.floor_divide.at(xp.arange(3), [1], 0),
    "reduceat": lambda xp, x: xp.multiply.reduceat(x, [0, 2, 4]),
    "quotients": lambda xp, x: xp.divide.reduce(x[2::-1]),
    "running quotients": lambda xp, x: xp.divide.accumulate(x[2::-1]),
    "harmless quotients": lambda xp, x: xp.divide.reduce(x[:3], where=x[:3] != 0, initial=1),
    "round": lambda xp, x: x.round(2),
    "harmless round": lambda xp, x: xp.round(x[:3], 2),
    "norm": lambda xp, x: xp.linalg.norm(x[:4]),
    "negative norm": lambda xp, x: xp.linalg.norm(x[:3], -1),
    "harmless norm": lambda xp, x: xp.linalg.norm(xp.stack([x[:3], x[:3]]), 2),
    "harmless sum": lambda xp, x: (x[:3] + np.nan).sum(),
    "sinc": lambda xp, x: xp.sinc(x[:3]),
    "percentile": lambda xp, x: xp.percentile(x[:3], [0, 50, 100]),
    "nanmax": lambda xp, x: xp.nanmax(x),
    "interp": lambda xp, x: xp.interp(x[:3], xp.asarray([0, 0, 1.0]), x[:3]),
    "draws": lambda xp, x: xp.random.default_rng(0).gamma(0.5, size=4),
}


def outcome(xp, call, kind):
    x = xp.array(VALUES)
    with xp.errstate(all="ignore", **{kind: "raise"}):
        try:
            call(xp, x)
        except FloatingPointError as error:
            return str(error).partition(" encountered")[0], x.tolist()
    return None, x.tolist()


@pytest.mark.slow
@pytest.mark.parametrize("name", CALLS)
def test_it_raises_where_numpy_does(name):
    for kind in ("divide", "over", "under", "invalid"):
        assert outcome(ca, CALLS[name], kind) == outcome(np, CALLS[name], kind), kind


def test_a_repeated_operation_is_checked_too_and_only_while_it_is_in_force():
    x = ca.zeros(3, "float32")
    1 / x, ca.log(x)
    before = ca.seterr(divide="raise")
    try:
        for call in (lambda: 1 / x, lambda: ca.log(x)):
            with pytest.raises(FloatingPointError, match="divide by zero"):
                call()
    finally:
        ca.seterr(**before)
    with ca.profile() as counts:
        y = ca.log(1 / x).sum()
    assert (counts.launches, counts.bytes_to_host, y.item()) == (1, 0, np.inf)


def test_a_handler_is_called():
    heard = []
    with np.errstate(invalid="call", call=lambda kind, flag: heard.append(kind)):
        ca.sqrt(ca.asarray([-1.0, 1]))
    assert heard == ["invalid value"]
