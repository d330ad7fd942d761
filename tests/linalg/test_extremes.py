"""Single precision near the ends of its range, where NumPy answers because it works in double."""

import functools

import numpy as np
import pytest
import variants
from comparing import flushes_subnormals, sample

import clarray as ca
from clarray.codegen.library.linalg import blocking
from clarray.linalg import factorisations

#: The powers of two that scale the rows and the columns of a well-conditioned matrix, in turn.
SCALINGS = {
    "huge": ([126], [0]),
    "subnormal": ([-138], [0]),
    "rows": ([100, -100, 0], [0]),
    "columns": ([0], [-100, 100, 0]),
    "both": ([60, -60, 0], [-60, 0, 60]),
}
_without_float64 = functools.cache(lambda device: variants.variant(device, fp64=False))


@pytest.fixture(params=["float64", "no-float64"])
def any_precision(request, each_device, monkeypatch):
    """3 x 3 matrices take one kernel. 6 x 6 ones take panels, or on a real CPU one work-item."""
    alone = 8 * (each_device.features.is_sequential and each_device.platform != "Oclgrind")
    monkeypatch.setattr(factorisations, "_JUDGED_COLUMNS", 1)
    monkeypatch.setattr(blocking, "choose", lambda *_: blocking.Blocking(4, 4, 8, 100, 1, alone))
    with _without_float64(each_device) if request.param == "no-float64" else each_device:
        yield


def scaled(name, n, dtype):
    """A matrix, and the sizes of its rows and columns."""
    if name == "subnormal" and flushes_subnormals():
        rows, columns = [-116], [0]
    else:
        rows, columns = SCALINGS[name]
    rows, columns = 2.0 ** np.resize(rows, (n, 1)), 2.0 ** np.resize(columns, n)
    # Elimination doubles the last column at each step.
    plain = 2 * (np.eye(n) - np.tri(n, k=-1)) + sample((n, n), dtype) / 16
    plain[:, -1] += 1.5 - 2 * (np.arange(n) == n - 1)
    return (plain * rows * columns).astype(dtype), rows, columns


CASES = [("huge", "float32"), ("huge", "complex64"), ("subnormal", "float32"), ("rows", "float32")]
CASES += [("columns", "float32"), ("both", "complex64")]


@pytest.mark.slow
@pytest.mark.parametrize("n", [3, 6])
@pytest.mark.parametrize(("name", "dtype"), CASES)
@pytest.mark.not_on_llvmpipe("flushes subnormals")
def test_lu(name, dtype, n, any_precision):
    a, rows, columns = scaled(name, n, dtype)
    b = (rows * sample((n, 2), dtype) / 4).astype(dtype)
    wide = a.astype(complex) / rows / columns
    x = ca.linalg.solve(a, b).get()
    np.testing.assert_allclose(x * columns[:, None], np.linalg.solve(wide, b / rows), atol=1e-5)
    if name not in ("huge", "subnormal"):  # whose inverses are out of range
        inverse = ca.linalg.inv(a).get()
        np.testing.assert_allclose(inverse * columns[:, None] * rows.T, np.linalg.inv(wide), atol=1e-5)
        np.testing.assert_allclose(ca.linalg.det(a).get(), np.linalg.det(wide), rtol=1e-5)
    sign, logarithm = ca.linalg.slogdet(a)
    wanted = np.linalg.slogdet(wide)
    np.testing.assert_allclose(sign.get(), wanted.sign, atol=1e-5)
    total = wanted.logabsdet + np.log(rows).sum() + np.log(columns).sum()
    np.testing.assert_allclose(logarithm.get(), total, rtol=1e-6, atol=1e-5)


@pytest.mark.parametrize("n", [3, 6])
def test_extreme_right_hand_sides(n, any_precision):
    a = (np.eye(n) - np.tri(n, k=-1) + np.tri(n, k=-1).T).astype("float32")
    huge = np.full(n, 3e38, "float32")
    np.testing.assert_allclose(ca.linalg.solve(a, huge).get(), np.linalg.solve(a, huge), atol=3e32)
    spread = np.resize(np.float32([1e30, 1e-30]), n)
    np.testing.assert_allclose(ca.linalg.solve(np.diag(spread), spread**0).get(), 1 / spread, rtol=1e-6)
    if not flushes_subnormals():
        a, tiny = a * np.float32(3e-10), np.full(n, 1e-43, "float32")
        np.testing.assert_allclose(ca.linalg.solve(a, tiny).get(), np.linalg.solve(a, tiny), atol=1e-39)


@pytest.mark.slow
@pytest.mark.parametrize("n", [3, 6])
def test_an_extreme_matrix_leaves_its_neighbours_alone(n, any_precision):
    plain = sample((2, n, n))
    mixed = np.stack([plain[0], scaled("rows", n, "float32")[0]])
    for function in (ca.linalg.inv, ca.linalg.det):
        np.testing.assert_array_equal(function(mixed)[0].get(), function(plain)[0].get())
    mixed[1, 1] = mixed[1, 0] / 2
    assert ca.linalg.det(mixed)[1] == 0
    with pytest.raises(np.linalg.LinAlgError):
        ca.linalg.inv(mixed)


@pytest.mark.parametrize("n", [3, 6])
def test_a_determinant_does_not_wait(n, any_precision):
    a = ca.asarray(scaled("rows", n, "float32")[0])
    with ca.profile() as profile:
        ca.linalg.det(a), ca.linalg.cond(a, 1)
    assert profile.bytes_to_host == 0


@pytest.mark.slow
@pytest.mark.parametrize("n", [3, 6])
@pytest.mark.parametrize("upper", [False, True])
def test_cholesky_of_tiny_pivots(n, upper, any_precision):
    least = -70 if not flushes_subnormals() else -60
    sizes = 2.0 ** np.resize([least, 60, least], n)
    a = ((np.eye(n) * 2 + 1) * sizes * sizes[:, None]).astype("float32")
    wanted = np.linalg.cholesky(a, upper=upper)
    np.testing.assert_allclose(ca.linalg.cholesky(a, upper=upper).get(), wanted, rtol=1e-5)


@pytest.mark.parametrize("size", [3e38, 1e-37])
def test_least_squares_and_condition_without_float64(size, device):
    a = (np.array([[1, 1], [-1, 1], [1, 0.5]]) * size).astype("float32")
    with _without_float64(device):
        x, _, rank, _ = ca.linalg.lstsq(a, a[:, 0] / 2 + a[:, 1] / 2)
        np.testing.assert_allclose(x.get(), [0.5, 0.5], rtol=1e-5)
        assert rank == 2
        np.testing.assert_allclose(ca.linalg.cond(a[:2], 1).get(), 2, rtol=1e-5)
