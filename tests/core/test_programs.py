"""Short programs on which deferring, fusing or running in parallel easily changes the answer."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from comparing import check, flushes_subnormals, sample
from snippets import agree, each

INPUTS = {
    "m": sample((12, 12), "int32") % 97,
    "v": np.array([1.5, -0.0, np.nan, -np.inf, 0.0, 7.0], "float32"),
}


@pytest.mark.slow
@each("""
    m -= m[1] * 2; m += m.T
    m[1:] = (m[1:] * m[0, 0] - m[1:, :1] * m[0]) % 89; m[2:] = (m[2:] * m[1, 1] - m[2:, 1:2] * m[1]) % 89
    m[::-2, ::-3] -= m[:6, 7:3:-1] * 5 + 2
    x = m[:, :8] * 1.0; x -= x.mean(1, keepdims=True); x *= x.min(0); x[...] = x - x[3] + x.max(); x
    wide = xp.broadcast_to(m[:2, :1], (3, 2, 5)); wide - 1, wide.sum((0, 2)), wide.ravel(), wide.cumsum(2)
    x = m.reshape(3, 4, 12).transpose(2, 0, 1) * 3; y = m.T + 1; y.reshape(-1)[0] = -1; x.ravel("K"), y
    row, column = m[0] * 2, m[:, :1] + 1; row * column, column, row + 5, row
    x = m + 1; rows, flat, old = x[4:], x.ravel(), x + 0; rows[:, 2] = 0; flat[::5] *= 7; x, rows, old
    x = xp.empty((11, 2)); x[:, 0] = m[0, 1:]; x[:, 1] = m[0, :-1]; x = (x * [2, 3]).sum(1); x
    step = xp.array(2); first = m * step; step += 5; first, m * step
    same = [m + 2, m + 2, +m, m * 1, m.copy()]; same[0][0] = same[2][1] = same[4][2] = -1; tuple(same)
    x, y = xp.zeros(4), xp.zeros(4); x[1] = 1; x, y
    tuple(xp.array(np.full(64, k))[::-3] + 1 for k in range(12))
    (xp.zeros((0, 3)) * 2).min(0)  # ValueError
    v * 0, v - v, v / v, v + 0, 0 - v, v * -0.0, v * inf, v * xp.zeros_like(v), xp.where(v > 0, nan, -inf)
    xp.sign(v), ~(v > 1), v != v, v.astype(bool), xp.logical_not(v), v % inf, v // -inf, -v % 3.5
    x = 1 + xp.arange(50, dtype="float32") / 8191; y = x.copy(); x * x - y * y, x * y - 1
    x = xp.arange(1, 400, dtype="float16"); x + 4096 - 4096, x * x / x, x * 1e-5 * 1e-3 * 1e4
    xp.array([65519, 65520, 2049, 2**-25, -1e-9]).astype("float16")
    x = xp.array([2**31 - 1, -(2**31), 3], "int32"); x + 1 > x, x * 2 // 2, abs(x) < 0, x // -1, x // 0, x % 0
    x = xp.array([2**64 - 1, 2**63, 1], "uint64"); x > 2**63, x & (2**64 - 4), x > m[0, :3] - 50, x + m[0, :3]
    m[0] << 32, -m[0] >> m[1], m[0] ** (m[1] + 60), m[0] + xp.int64(-(2**63))
    x = xp.array([1, 2, 8]); x**-1.0, x**2.0, x**0.0
    z = m[0] + 1j * m[1]; z**2, z**3, z**0
    x = xp.asarray(np.arange(9, dtype=">f4")); x / 2, x.sum()
    x = m % 5 * 1.0; xp.matmul(x, x.T, out=x); x
    x = xp.array([7, -128, 0], "int8"); y = x.astype("int64") << 56; x // -1, x % -1, y // -1, y % -1, y // 0
    x = xp.array([[1], [-1], [127]], "int8"); n = xp.array([7, 8, 64], "int8"); x << n, x >> n, x ** (n + 57)
    s = xp.sort(-v); xp.argsort(-v, stable=True), xp.searchsorted(s, v)
    x = xp.array([0, 2, 255, 1], "uint8").view(bool); x * 0.5, x ^ x[::-1], xp.logical_not(x)
    x = xp.full(300, 250, "uint8"); x.sum(), x[:6].prod(), (x > 0).cumsum(), (x > 0) + (x > 1)
    cell = m[2, 3, ...]; cell += 1000; cell[None], cell[cell > 0], m[0][xp.array(2)]
    picks = np.array([4, 0]); x = (m + 1)[picks]; picks[:] = 1; x
    x = xp.arange(3.0) * 1j; x.real[1:] = 4; x.imag[...] += x.real; x
    x = m[0] % 12; xp.add.at(x, x, x); x
    a, b = m[:6], m[6:]; xp.divmod(a, b + 1, out=(b, a)); m
    x, y = xp.array([[8], [-8], [inf], [0.5]], "float32"), xp.float32([-4, 4, 0, -inf]); x % y, x // y
    x, n = xp.array([[3], [2**64 - 1]], "uint64"), xp.array([63, 64, 100], "uint64"); x << n, x >> n
    x, n = xp.array([[-(2**63)], [5]]), xp.array([63, 64, 100]); x << n, x >> n
    x = xp.array([-nan, 2, nan, -inf, 2, inf], "float32"); xp.sort(x), x.argsort(stable=True), xp.unique(x)
    xp.array([65519, -65520, 2051, 2**-24, 2**-25, -1e-9], "float32").astype("float16")
    x = xp.array([9, 0, 128, 1], "uint8").view(bool); x.astype("int16"), x.sum()
    xp.full(40, 250, "uint8").cumsum()
    xp.zeros(2, "complex64") ** 0, xp.array([1, 2, 8], "int16") ** -2.0
    x = xp.array([2**64 - 1, 2**63], "uint64"); x == 2**64 - 1, x == xp.array([-1, 2**63 - 1])
    xp.array(m, dtype=m.dtype.newbyteorder()) - 1
    y = m.T * 2; y.ravel("A"), y.flags.f_contiguous
    host, row = np.arange(3), [1, 2, 3]; x = xp.asarray(host) * 2 + row; host[:], row[0] = -1, 9; x
    m[xp.arange(3) * 6] = 0  # IndexError
    m[0][xp.array([2**32])]  # IndexError
    m **= m - 50  # ValueError
    m += 2**31  # OverflowError
""")
def test_programs(code):
    agree(code, **INPUTS)


# The simulator builds without optimising and traps nothing, so the next two need a real compiler.


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_compiler_keeps_each_float_operation(dtype, real_device):
    def program(xp, x, y):
        return x * x - y * y, x * 0, x - x, x / x, x + 0, 0 - x, x == x, x + big - big, x * big / big, x / big

    info = np.finfo(dtype)
    big = 4 / float(info.eps)
    near_one = 1 + np.arange(1, 9) * float(info.eps) * 3
    small = 1 if flushes_subnormals() else info.tiny * 64
    values = np.array([*near_one, np.nan, np.inf, -0.0, info.max / 2, small], dtype)
    check(program, values, values)


def test_the_compiler_lets_integers_wrap_and_never_trap(real_device):
    def program(xp, x, y):
        return x + 1 > x, x * 2 // 2, abs(x) < 0, -x == x, x // y, x % y

    check(program, np.array([2**63 - 1, -(2**63), 3]), np.array([0, -1, 0]))


def test_subnormals_are_kept():
    if flushes_subnormals():
        pytest.skip("the device flushes them")
    agree('x = xp.arange(1, 6, dtype="float32") * 2.0**-120 * 2.0**-20; x > 0, x * 2.0**90, x[1:] - x[:-1]')


@pytest.mark.needs_float64
def test_a_double_is_rounded_to_float16_only_once():
    agree('xp.array([1 + 2**-11 + 2**-45]).astype("float16")')


def deep_chain(xp, v):
    for _ in range(3000):
        v = v * 7 + 1
    return v


def changing_scalar(xp, v):
    position, speed = xp.zeros(v.shape, "float32"), v.astype("float32")
    for step in range(500):
        speed -= position / 64 + step * 1e-4
        position = position + speed / 64
    return position, speed


def many_operands(xp, v):
    return sum(xp.array(sample(5, seed=seed)) for seed in range(200))


def many_views(xp, v):
    signal = xp.arange(155, dtype="float32") * 0.7
    return sum(signal[start : start + 5] for start in range(150))


def threads(xp, v):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda k: [int((v * k + n).sum()) for n in range(10)], range(6)))


@pytest.mark.slow
@pytest.mark.parametrize(
    "program",
    [
        deep_chain,
        changing_scalar,
        threads,
        *(
            pytest.param(p, marks=pytest.mark.not_on_llvmpipe("compiles for minutes"))
            for p in (many_operands, many_views)
        ),
    ],
)
def test_long_programs(program):
    check(program, np.arange(8, dtype="uint32"))
