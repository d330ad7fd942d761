"""Grids, diagonals, triangles, windows and bits, against NumPy."""

import numpy as np
import pytest
from comparing import sample, tolerance
from snippets import LAYOUTS, agree, each

import clarray as ca

INPUTS = {
    "a": sample((2, 3, 4)),
    "m": sample((3, 4), seed=1),
    "v": sample(4, seed=2),
    "i": np.array([3, 0, 2, 0]),
    "b": sample((3, 10), "uint8"),
    "z": np.array(2.5, "float32"),
    "e": np.zeros((0, 4), "float32"),
}


def compare(code, **options):
    """`agree`, with the inputs that `code` names."""
    names = compile(code, "<table>", "exec").co_names
    agree(code, **options, **{name: value for name, value in INPUTS.items() if name in names})


@each("""
    xp.meshgrid(v, i[:2], z) + xp.meshgrid(m.T, e, indexing="ij") + xp.meshgrid(v) + tuple(xp.meshgrid())
    xp.meshgrid(v[::-1], i, sparse=True) + tuple(xp.meshgrid(v, i, sparse=True, copy=False))
    xp.meshgrid(v, indexing="yx")  # ValueError
    xp.indices((2, 3)), xp.indices(()), xp.indices((0, 2), "float32"), *xp.indices((2, 3), sparse=True)
    xp.indices((-1,))  # ValueError
    xp.fromfunction(lambda x, y, by: x * by + y, (2, 3), by=10), xp.fromfunction(abs, (3,), dtype=int)
    xp.ix_(i, [True, False, True], [])
    xp.ix_(m)  # ValueError
    xp.mgrid[:4], xp.mgrid[0:1:5j], xp.mgrid[:2, 1:7:2], xp.mgrid[0:1:3j, 2:3:0.25], xp.mgrid[1:2:1j]
    *xp.ogrid[:2, -1:1:3j], xp.ogrid[5:1:-1], xp.mgrid[: i[0], :0]
    xp.r_[v, 0, 1.5, v], xp.r_[1:4, 0:1:3j, [7]], xp.r_[m, e], xp.r_[z, 1], xp.r_[1, 2]
    xp.r_["1", m, m], xp.r_["0,2", v, v], xp.r_["0,2,0", v, v], xp.r_["0,3,1", v, v], xp.r_["0,3,-2", v]
    xp.c_[v, i], xp.c_[m.T, v], xp.c_[1, 2], xp.c_[0:3, 3:6]
    xp.r_[v, "0"]  # ValueError
    xp.r_["x", v]  # ValueError
    xp.c_[v, m]  # ValueError
""")
def test_grids(code):
    compare(code)


@pytest.mark.slow
@each("""
    xp.logspace(0, 2, 5), xp.logspace(0, 3, 3, False, 2, "float32"), xp.logspace(0, 1, 0)
    xp.logspace(v, 1, 3, axis=1), xp.logspace(0, 1, 3, base=[2, 3], axis=-1)
    xp.geomspace(1, 1000, 4), xp.geomspace(-8, -1, 3, False), xp.geomspace(2, 3, 1), xp.geomspace(2, 3, 0)
    xp.geomspace(abs(v), 9, 3, axis=1), xp.geomspace(1j, 8j, 4), xp.geomspace(z, z * 4, 3, dtype="float32")
    xp.geomspace(0, 1)  # ValueError
    xp.geomspace(1, i)  # ValueError
    xp.vander(v), xp.vander(i[::-1], 3, True), xp.vander(v, 0), xp.vander(v[:0], 2)
    xp.vander(m)  # ValueError
    xp.vander(v, -1)  # ValueError
    xp.trace(a, 0, 1, 2), xp.trace(m, 1), xp.trace(e), xp.trace(b), xp.trace(m, dtype="float64")
    xp.trace(a, out=v)
    xp.trace(v)  # ValueError
""")
def test_rounded_results(code):
    compare(code, rtol=1e-5, strides="geomspace" not in code)


@pytest.mark.parametrize("name", ["bartlett", "blackman", "hamming", "hanning"])
@pytest.mark.parametrize("length", [-1, 0, 1, 2, 7, 8])
def test_windows(name, length):
    agree(f"xp.{name}({length})", atol=tolerance(1e-15))


@each("""
    xp.tri(np.int8(100)), xp.tri(2.5, True), xp.tri(np.array(6)), *xp.triu_indices(np.int64(4))
    xp.tri(3), xp.tri(2, 4, 1, int), xp.tri(0), xp.tri(3, k=-5, dtype=bool)
    xp.tril(m), xp.triu(m, 1), xp.tril(v, -1), xp.triu(e), xp.triu(b > 99)
    xp.tril(z)  # TypeError
    xp.tril_indices(3) + xp.triu_indices(3, 1, 4) + xp.tril_indices(0)
    xp.stack(xp.mask_indices(3, xp.triu, 1))
    xp.tril_indices_from(m, -1) + xp.triu_indices_from(m.T)
    xp.triu_indices_from(a)  # ValueError
    xp.diag(v), xp.diag(i[::-1], -2), xp.diag(m, 1), xp.diag(m, 9), xp.diag(e), xp.diag(v[:0], 1)
    xp.diag(a)  # ValueError
    xp.diagflat(m.T, 1), xp.diagflat(z), xp.diagonal(a, -1, 2, 0)
    xp.diagonal(m, 0, 1, 1)  # ValueError
    xp.diagonal(m, 0, 0, 2)  # AxisError
    xp.diag_indices(3, 3) + xp.diag_indices_from(m[:, 1:])
    xp.diag_indices_from(m)  # ValueError
    xp.fill_diagonal(m, 7)
    xp.fill_diagonal(m.T[::-1], [1, 2])
    xp.fill_diagonal(m, m[::-1])
    xp.fill_diagonal(b.T, [1, 2, 3, 4, 5], wrap=True)
    xp.fill_diagonal(b.T[:8], 1, wrap=True)
    xp.fill_diagonal(a[:, :2, :2], z)
    xp.fill_diagonal(e, 1)
    xp.fill_diagonal(a, 1)  # ValueError
    xp.fill_diagonal(v, 1)  # ValueError
""")
def test_matrices(code):
    compare(code)


@pytest.mark.parametrize("view", LAYOUTS)
def test_any_layout(view):
    compare(f"x = {view}; xp.tril(x), xp.triu(x, 1), xp.diagonal(x, 1), xp.packbits(x > 0, 1)")


@each("""
    xp.packbits(b > 99), xp.packbits(b & 2, 1, bitorder="little"), xp.packbits(b.T & 1, 0)
    xp.packbits(e > 0, 0), xp.packbits(z > 0), xp.packbits(i - 2)
    xp.packbits(v)  # TypeError
    xp.packbits(b, 2)  # AxisError
    xp.packbits(b, bitorder="other")  # ValueError
    xp.unpackbits(b), xp.unpackbits(b[::-1], 0, bitorder="little"), xp.unpackbits(b.T, 1)
    xp.unpackbits(b, 0, 5), xp.unpackbits(b, 0, -5), xp.unpackbits(b, 0, 30), xp.unpackbits(b[:0], 1)
    xp.unpackbits(b, 0, -25)  # ValueError
    xp.unpackbits(i)  # TypeError
""")
def test_bits(code):
    compare(code)


def test_data_stays_on_the_device():
    x = ca.array(sample((16, 16)))
    with ca.profile() as profile:
        ca.fill_diagonal(x, x[0])
        ca.synchronize(*ca.meshgrid(x[0], x[1]), *ca.triu_indices_from(x), ca.c_[x, x], ca.diag(x[0]))
        ca.synchronize(ca.tril(x), ca.trace(x), ca.vander(x[0]), ca.unpackbits(ca.packbits(x > 0)))
    assert profile.bytes_to_host < 16


def test_a_matrix_directive_is_refused():
    with pytest.raises(NotImplementedError, match="matrix"):
        ca.r_["r", 1, 2]
