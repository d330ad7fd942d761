"""Kernels of `cupyx.jit`. Each case asserts for itself."""

import cupy as cp
import harness
import numpy as np
from cupyx import jit
from numpy.testing import assert_raises_regex


@jit.rawkernel(device=True)
def total(row):
    result = cp.float32(0)
    for at in range(len(row) - 1, -1, -1):
        if row[at] < 0:
            continue
        result += cp.sqrt(row[at])
    return result


def case_rows_and_shared_memory():
    @jit.rawkernel()
    def kernel(x, out):
        sums = jit.shared_memory(cp.float32, 4)
        sums[jit.threadIdx.x] = total(x[jit.grid(1)])
        jit.syncthreads()
        jit.atomic_add(out, (0, jit.blockIdx.x), sums[3 - jit.threadIdx.x] * jit.threadIdx.x)

    host = np.arange(-3, 21, dtype="f4").reshape(3, 8).T
    out = cp.zeros((1, 2), "f4")
    kernel[2, 4](cp.broadcast_to(cp.asarray(host), host.shape), out)
    sums = np.sqrt(host.clip(0)).sum(1).reshape(2, 4)
    cp.testing.assert_allclose(out[0], sums @ [3, 2, 1, 0], 1e-6)


def case_arithmetic_is_pythons():
    def formulas(a, b, out):
        i = jit.grid(1)
        p, q = a[i], b[i]
        p, q = q, p
        out[0, i], out[1, i], out[2, i] = q // p, q % p, q**2 - 2**3
        out[3, i] = max(p, q, -1) if -4 < q <= 5 and not p == 2 else abs(q)  # noqa: SIM201
        while p > 0:
            p -= 2
        out[4, i] = p

    kernel = jit.rawkernel()(formulas)
    for dtype in ("i4", "f4"):
        a, b = np.array([[7, -7, 5, -3, 0], [2, 2, -3, -1, 5]], dtype)
        out = cp.empty((5, 5), dtype)
        kernel((1,), (5,), (cp.asarray(a), cp.asarray(b), out))
        chosen = np.where((a > -4) & (a <= 5) & (b != 2), np.maximum(a, b).clip(-1), abs(a))
        assert out.tolist() == np.array([a // b, a % b, a**2 - 8, chosen, [0, 0, -3, -1, -1]]).tolist()


def case_warps_and_dynamic_shared_memory():
    @jit.rawkernel(mode="numpy")
    def kernel(x, out):
        doubled = jit.shared_memory(x.dtype, None)
        doubled[jit.laneid()] = x[jit.threadIdx.x] * 2
        jit.syncthreads()
        value = doubled[31 - jit.laneid()]
        for step in jit.range(5, unroll=True):
            value += jit.shfl_down_sync(0xFFFFFFFF, value, 1 << step)
        out[jit.threadIdx.x] = value + x.size

    kernel((1,), (32,), (cp.arange(32, dtype="i4"), out := cp.empty(32, "i4")), shared_mem=128)
    assert out[0] == 2 * sum(range(32)) + 32


def case_complex_numbers():
    @jit.rawkernel()
    def kernel(z, scale, out):
        i = jit.grid(1)
        out[i] = cp.exp(z[i] * 1j) * scale + cp.conj(z[i]) / 2 + abs(z[i]) - z[i].imag

    z = np.array([1 + 2j, -0.5j], "c8")
    kernel[1, 2](cp.asarray(z), 2.5, out := cp.empty(2, "c8"))
    cp.testing.assert_allclose(out, np.exp(z * 1j) * 2.5 + z.conj() / 2 + abs(z) - z.imag, 1e-5)


def case_errors_name_the_line():
    def listing(x):
        x[0] = [1][0]

    def narrowing(x):
        x[0] = 0.5

    for function, error, words in (
        (listing, NotImplementedError, r"`\[1\]`"),
        (narrowing, TypeError, "int32"),
    ):
        with assert_raises_regex(
            error, f"cupy_jit.py, line {function.__code__.co_firstlineno + 1}: .*{words}"
        ):
            jit.rawkernel()(function)[1, 1](cp.zeros(1, "i4"))


harness.main(globals())
