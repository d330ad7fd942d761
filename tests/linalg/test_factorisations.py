"""LU and Cholesky by their residuals, along every path: one kernel, panels, and blocks with products."""

import numpy as np
import pytest
import variants
from comparing import assert_same, narrowed, sample
from conftest import find_device, large

import clarray as ca
from clarray.codegen.library.linalg import blocking
from clarray.linalg import factorisations

LinAlgError = np.linalg.LinAlgError


@pytest.fixture
def tiny_blocks(monkeypatch):
    def choose(dtype, features):
        return blocking.Blocking(4, 4, 8, 100, min(features.vector_width(dtype), 2))

    monkeypatch.setattr(blocking, "choose", choose)


def wide(array):
    return ca.asnumpy(array).astype(np.promote_types(array.dtype, "float64"))


def assert_solves(a, x, b, slack=4):
    """The backward error of each column is a few roundings. It says nothing of the condition number."""
    tolerance = slack * np.sqrt(a.shape[-1]) * np.finfo(x.dtype).eps
    a, x, b = wide(a), wide(x), wide(b)
    scale = np.abs(a).sum(-1).max(-1)[..., None, None] * np.abs(x).max(-2, keepdims=True)
    assert (np.abs(a @ x - b) <= tolerance * scale).all()


def assert_factors(a, factor, upper=False):
    assert (factor.shape, factor.dtype, factor.flags.c_contiguous) == (a.shape, a.dtype, True)
    lower = wide(factor).conj().mT if upper else wide(factor)
    diagonal = np.diagonal(lower, 0, -2, -1)
    assert np.array_equal(lower, np.tril(lower))
    assert (diagonal.real > 0).all()
    assert not diagonal.imag.any()
    sizes = np.sqrt(np.diagonal(a, 0, -2, -1).real)
    tolerance = 4 * np.sqrt(a.shape[-1]) * np.finfo(a.dtype).eps
    assert (np.abs(lower @ lower.conj().mT - a) <= tolerance * sizes[..., None] * sizes[..., None, :]).all()


def conditioned(n, dtype, condition, batch=(), definite=False):
    u, _, vh = np.linalg.svd(wide(sample((*batch, n, n), dtype)))
    a = (u * np.geomspace(1, 1 / condition, n)) @ (u.conj().mT if definite else vh)
    return ((a + a.conj().mT) / 2 if definite else a).astype(dtype)


def check_everything(n, dtype, batch=(2,), columns=9):
    a, b = sample((*batch, n, n), dtype), sample((*batch, n, columns), dtype, 1)
    x = ca.linalg.solve(a, b)
    assert (x.shape, x.dtype, x.flags.c_contiguous) == (b.shape, b.dtype, True)
    assert_solves(a, x, b)
    assert_solves(a, ca.linalg.inv(a), np.eye(n))
    tolerance = 1000 * n * np.finfo(dtype).eps
    for got, wanted in zip(ca.linalg.slogdet(a), np.linalg.slogdet(a), strict=True):
        assert_same(got, wanted, rtol=tolerance, atol=tolerance)
    definite = conditioned(n, dtype, 100, batch, definite=True)
    assert_factors(definite, ca.linalg.cholesky(definite))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dtype", "batch", "n"),
    [("float64", 2, 3), ("complex64", 2, 3), ("float64", 2, 7), ("complex64", 2, 11), ("float64", 1, 19)],
)
def test_every_path(each_simulator, tiny_blocks, dtype, batch, n):
    """One kernel; a block of panels; and several blocks, the last of them ragged."""
    check_everything(n, dtype, (batch,))


@pytest.mark.parametrize(("dtype", "n", "lanes"), [("float32", 19, 4), ("complex128", 9, 1)])
def test_matrices_that_one_work_item_factors(monkeypatch, dtype, n, lanes):
    monkeypatch.setattr(blocking, "choose", lambda *_: blocking.Blocking(4, 4, 8, 100, lanes, alone=20))
    a = sample((2, n, n), dtype)
    with find_device("simulated-cpu"), ca.profile() as counts:
        check_everything(n, dtype)
        definite = conditioned(n, dtype, 100, definite=True)
        upper = np.where(np.tri(n, k=-1), np.nan, definite)
        assert_factors(definite, ca.linalg.cholesky(upper, upper=True), upper=True)
        with pytest.raises(LinAlgError):
            ca.linalg.cholesky(-definite)
        a[1, -1] = a[1, 2]
        with pytest.raises(LinAlgError):
            ca.linalg.inv(a)
    assert {"factor_alone", "solve_alone", "cholesky_alone"} <= {run.name for run in counts.kernels}


@pytest.mark.parametrize("n", [1, 2, 5, 9])
def test_small_matrices_beyond_one_group(n):
    check_everything(n, "float32", (64 // n + 1,), 2)


def test_full_panels():
    a, b = sample((37, 37), "float64"), sample((37, 1), "float64")
    assert_solves(a, ca.linalg.solve(a, b), b)


@pytest.mark.slow
@pytest.mark.parametrize(
    "n",
    [300, *(pytest.param(n, marks=pytest.mark.not_on_llvmpipe("cuts long loops short")) for n in (40, 530))],
)
def test_on_a_real_device(real_device, n):
    check_everything(n, narrowed(float), (), 20)


@large
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize(("batch", "n"), [(1000, 3), (300, 32), (200, 33), (40, 257), (1, 1500)])
def test_real_sizes(dtype, batch, n):
    check_everything(n, dtype, (batch,))


@pytest.mark.parametrize(
    ("limits", "n"),
    [
        ({"max_work_group_size": 1}, 9),
        ({"max_work_group_size": 2}, 4),
        ({"max_work_group_size": 2}, 35),  # too tall for the registers
        ({"local_memory": 1024}, 10),
    ],
)
def test_small_devices(device, monkeypatch, limits, n):
    if "local_memory" not in limits:
        monkeypatch.setattr(blocking, "choose", lambda *_: blocking.Blocking(4, 4, 64, 0, 1))
    a, b = sample((n, n), "float64"), sample((n, 1), "float64")
    definite = conditioned(min(n, 10), narrowed(float), 100, definite=True)
    with variants.variant(device, **limits):
        assert_solves(a, ca.linalg.solve(a, b), b)
        assert_same(ca.linalg.det(a), np.linalg.det(a), rtol=1e-11)
        assert_factors(definite, ca.linalg.cholesky(definite))


@pytest.mark.parametrize("n", [3, 7])
def test_without_float64(device, tiny_blocks, monkeypatch, n):
    a = sample((n, n), "int8")
    with variants.variant(device, fp64=False) as single:
        programs, sources = single._stream.programs, []
        build = programs.kernel
        monkeypatch.setattr(programs, "kernel", lambda source: sources.append(source.text) or build(source))
        results = [ca.linalg.inv(a), ca.linalg.det(a), ca.linalg.cholesky(np.eye(n, dtype=int))]
        assert {result.dtype for result in results} == {np.dtype("float32")}
        assert_solves(a, results[0], np.eye(n))
    assert sources
    assert not any("double" in source for source in sources)


@pytest.mark.parametrize("n", [4, 7])
@pytest.mark.usefixtures("each_simulator", "tiny_blocks")
class TestHardMatrices:
    def test_ill_conditioned(self, n):
        dtype = narrowed(float)
        condition = 10.0 ** np.finfo(dtype).precision
        a, b = conditioned(n, dtype, condition), sample((n, 2), dtype)
        assert_solves(a, ca.linalg.solve(a, b), b)
        definite = conditioned(n, dtype, condition / 100, definite=True)
        assert_factors(definite, ca.linalg.cholesky(definite))

    def test_badly_scaled(self, n):
        dtype = narrowed(float)
        widest = float(np.finfo(dtype).max) ** 0.45
        a, b = sample((n, n), dtype), sample((n, 1), dtype)
        scales = np.geomspace(1 / widest, widest, n).astype(dtype)
        assert_solves(a, ca.linalg.solve(a * scales, b) * scales[:, None], b)
        definite = conditioned(n, dtype, 10, definite=True) * scales * scales[:, None]
        assert_factors(definite, ca.linalg.cholesky(definite))

    @pytest.mark.parametrize("scale", [2.0**-127, 2.0**122, 2.0**-70])
    @pytest.mark.not_on_llvmpipe("flushes subnormals")
    def test_pivots_without_a_reciprocal_or_a_square(self, n, scale):
        a = sample((n, n), "complex64") / 4 + 8 * np.eye(n, dtype="float32")[::-1]
        b = sample((n, 1), "complex64")
        assert_solves(a, ca.linalg.solve(a * scale, b * scale), b, slack=20)

    def test_every_row_must_move(self, n):
        shifts = np.stack([np.roll(np.eye(n), shift, 0) for shift in (1, -1, n // 2)])
        assert np.array_equal(ca.linalg.inv(shifts).get(), shifts.mT)
        assert_same(ca.linalg.det(shifts), np.linalg.det(shifts))

    @pytest.mark.needs_float64
    def test_determinant_whose_partial_products_overflow(self, n):
        a = np.diag([1e200, -1e200, 1e-300, 3e-100] + [1] * (n - 4))
        assert_same(ca.linalg.det(a), -3.0, rtol=1e-14)
        for scale in (1e-300, 1e300):
            a = sample((n, n), "float64") * scale
            assert abs(float(ca.linalg.det(a))) == (np.inf if scale > 1 else 0)
            for got, wanted in zip(ca.linalg.slogdet(a), np.linalg.slogdet(a), strict=True):
                assert_same(got, wanted, rtol=1e-14)

    def test_a_single_precision_determinant_whose_partial_products_overflow(self, n):
        a = np.diag(np.float32([1e25, -1e25, 1e-35, 3e-15] + [1] * (n - 4)))
        assert_same(ca.linalg.det(a), np.float32(-3), rtol=1e-5)

    @pytest.mark.parametrize("dtype", ["float64", "complex64"])
    def test_singular(self, n, dtype):
        a = sample((3, n, n), dtype)
        a[1, :, n - 2] = 0
        with pytest.raises(LinAlgError, match="Singular"):
            ca.linalg.inv(a)
        with pytest.raises(LinAlgError, match="Singular"):
            ca.linalg.solve(a[1], a[0, 0])
        sign, logarithm = ca.linalg.slogdet(a)
        assert (sign == 0).tolist() == (logarithm == -np.inf).tolist() == [False, True, False]

    def test_equal_rows_cancel(self, n):
        a = sample((n, n), "float64")
        a[0] = a[-1] = 49 * a[1] + a[0]
        assert float(ca.linalg.det(a)) == 0

    @pytest.mark.parametrize("place", [0, -1])
    def test_indefinite(self, n, place):
        a = np.stack([np.eye(n)] * 2)
        a[1, place, place] = place
        with pytest.raises(LinAlgError, match="positive definite"):
            ca.linalg.cholesky(a)

    def test_nan_spreads_within_its_matrix_only(self, n):
        a = conditioned(n, "float64", 10, (2,), definite=True)
        a[0, 1:, 0] = np.nan
        for function in (ca.linalg.inv, ca.linalg.det, ca.linalg.cholesky):
            assert [bool(np.isnan(each).any()) for each in function(a).get()] == [True, False]

    @pytest.mark.parametrize("upper", [False, True])
    def test_cholesky_reads_one_triangle(self, n, upper):
        a = conditioned(n, "complex64", 10, definite=True)
        given = np.where(np.tri(n, dtype=bool).T if upper else np.tri(n, dtype=bool), a, np.nan)
        given += 5j * np.eye(n, dtype="float32")
        assert_factors(a, ca.linalg.cholesky(given, upper=upper), upper)

    def test_views_are_read_and_left_alone(self, n):
        host = sample((3, 2 * n + 1, n + 2), "float64")
        whole = ca.asarray(host)
        a, b = (lambda x: x[::-2, 1::2, :1:-1].mT), (lambda x: x[1:, :n, ::3])
        assert_solves(a(host), ca.linalg.solve(a(whole), b(whole)), b(host))
        assert_same(ca.linalg.det(a(whole)), np.linalg.det(a(host)), rtol=1e-11)
        assert_same(whole, host)


def test_a_batch_of_small_matrices_is_one_kernel():
    a = ca.asarray(conditioned(3, "float32", 10, (50,), definite=True))
    for function, launches in [(ca.linalg.det, 1), (ca.linalg.inv, 2), (ca.linalg.cholesky, 2)]:
        with ca.profile() as counts:
            function(a)
        assert (counts.launches, counts.bytes_to_host) == (
            launches,
            launches - 1,
        )  # the second finds a failure


def test_a_small_matrix_with_many_right_hand_sides(monkeypatch):
    monkeypatch.setattr(factorisations, "_MOST_SMALL_COLUMNS", 8)
    a, b = sample((2, 2), "float32"), sample((2, 20), "float32")
    assert_solves(a, ca.linalg.solve(a, b), b)


def test_tuning_keeps_the_answer(tiny_blocks):
    a, b = sample((6, 6), "float32"), sample((6, 1), "float32")
    with ca.Tuner("update", "rapid") as tuner:
        assert_solves(a, ca.linalg.solve(a, b), b)
    assert len(tuner)
