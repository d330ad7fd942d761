"""The factorisations by orthogonal transformations, judged by residuals and orthogonality."""

import functools

import numpy as np
import pytest
import variants
from comparing import narrowed, sample, tolerance
from conftest import large

import clarray as ca
from clarray.codegen.library.linalg import householder_kernels
from clarray.linalg import orthogonal
from clarray.linalg.orthogonal import bands

DEVICES = {
    "gpu": {"max_work_group_size": 8},
    "cpu": {"is_cpu": True, "vector_widths": (16, 16, 8, 4)},
    "modest": {"max_work_group_size": 1, "fp64": False, "local_memory": 1024},
}


@functools.cache
def variant_of(device, kind):
    return variants.variant(device, compute_units=3, **DEVICES[kind])


@pytest.fixture
def small_blocks(request, device, monkeypatch):
    """A device on which tiny matrices are split into panels, blocks, chunks and leaves as large ones are."""
    monkeypatch.setattr(bands, "LARGEST_LEAF", 4)
    monkeypatch.setattr(householder_kernels, "WIDEST_BLOCK", 6)
    monkeypatch.setattr(householder_kernels, "LONGEST_UNBLOCKED", (12, 12))
    monkeypatch.setattr(householder_kernels, "WIDEST_PANEL", 4)
    monkeypatch.setattr(householder_kernels, "LONE_ELEMENTS", (16, 16))
    monkeypatch.setattr(householder_kernels, "SHORTEST_CHUNK", 1)
    with variant_of(device, request.param):
        yield


def on(*kinds):
    return pytest.mark.parametrize("small_blocks", kinds, indirect=True)


def wide(array):
    return ca.asnumpy(array).astype(np.promote_types(array.dtype, "float64"))


def adjoint(matrices):
    return matrices.mT.conj()


def assert_small(errors, a, relative=True):
    """Each matrix's `errors` are a few roundings of its norm."""
    norms = np.linalg.norm(wide(a), 2, axis=(-2, -1)) if relative else 1
    largest = abs(errors).reshape(*a.shape[:-2], -1).max(axis=-1)
    roundings = 20 + 4 * max(a.shape[-2:]) ** 0.5
    # A constant matrix has constant reflectors, and the roundings in a sum of equal terms do not cancel.
    # LAPACK suffers alike: the Q of 1080 x 1080 ones is 90 roundings from orthonormal.
    roundings += (a == a[..., :1, :1]).all(axis=(-2, -1)) * min(a.shape[-2:]) / 4
    np.testing.assert_array_less(largest, roundings * np.finfo(a.dtype).eps * norms + 1e-300)


def assert_orthonormal(columns, a):
    assert_small(adjoint(columns) @ columns - np.eye(columns.shape[-1]), a, relative=False)


def check_qr(a, mode="reduced"):
    q, r = map(wide, orthogonal.qr(a, mode))
    assert (q.shape, r.shape) == tuple(x.shape for x in np.linalg.qr(a, mode))
    assert_small(q @ r - a, a)
    assert_orthonormal(q, a)
    assert not np.tril(r, -1).any()


def check_eigh(a):
    a = a / 2 + adjoint(a) / 2
    values, vectors = map(wide, orthogonal.eigh(a))
    assert_small(wide(a) @ vectors - vectors * values[..., None, :], a)
    assert_orthonormal(vectors, a)
    for found in (values, wide(orthogonal.eigvalsh(a))):
        assert (np.diff(found) >= 0).all()
        assert_small(found - np.linalg.eigvalsh(wide(a)), a)


def check_svd(a, full_matrices=False):
    u, values, vh = map(wide, orthogonal.svd(a, full_matrices))
    assert (u.shape, values.shape, vh.shape) == tuple(x.shape for x in np.linalg.svd(a, full_matrices))
    rank = values.shape[-1]
    assert_small(u[..., :rank] * values[..., None, :] @ vh[..., :rank, :] - a, a)
    assert_orthonormal(u, a)
    assert_orthonormal(adjoint(vh), a)
    for found in (values, wide(orthogonal.svdvals(a))):
        assert (np.diff(found, append=0) <= 0).all()
        assert_small(found - np.linalg.svdvals(wide(a)), a)


def hard_matrices(n, dtype):
    eps, index, random = np.finfo(dtype).eps, np.arange(n), sample((n, n), dtype)
    left, right = (np.linalg.qr(wide(sample((n, n), dtype, seed))).Q for seed in (1, 2))
    grades, scatter = np.geomspace(1, eps**2, n), eps ** (5 * np.random.default_rng(3).random(n))

    def tridiagonal(diagonal, beside):
        return np.diag(diagonal) + np.diag(beside, 1) + np.diag(beside, -1)

    matrices = [
        np.zeros((n, n)),
        np.ones((n, n)),
        np.eye(n, k=1),
        left,  # all singular values are equal
        left * grades @ adjoint(right),
        left * (index % 3 - 1 + 9 * eps * index) @ adjoint(left),  # three clusters
        random[:, :2] @ adjoint(random[:, :2]),
        (grades[:, None] * random * grades)[::-1, ::-1],
        tridiagonal(abs(index - n // 2), np.ones(n - 1)),  # Wilkinson's, with eigenvalues in close pairs
        tridiagonal(scatter, scatter[:0:-1]),
        random * 1e-30,
        random * 1e30,
    ]
    return np.stack(matrices).astype(dtype)


@on("cpu")
@pytest.mark.parametrize("check", [check_qr, check_eigh, check_svd])
def test_hard_matrices(small_blocks, check):
    check(hard_matrices(9, "float32"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("small_blocks", "dtype"),
    [("gpu", "complex128"), ("cpu", "complex64"), ("modest", "float32")],
    indirect=["small_blocks"],
)
def test_matrices_that_are_split(small_blocks, dtype):
    check_eigh(sample((9, 9), dtype))
    check_svd(sample((9, 17), dtype))


@on("gpu", "cpu")
def test_qr_in_blocks_is_numpys(small_blocks):
    for shape in [(37, 7), (2, 14, 5), (5, 9)]:
        a = sample(shape, narrowed(complex))
        for found, expected in zip(orthogonal.qr(a), np.linalg.qr(a), strict=True):
            np.testing.assert_allclose(found.get(), expected, atol=tolerance(1e-13))


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (2, 1, 4, 2), (3, 3)])
def test_small_matrices_with_all_vectors(shape):
    a = sample(shape, narrowed(float))
    check_qr(a, "complete")
    check_svd(a, full_matrices=True)


@pytest.mark.slow
def test_a_real_device(real_device):
    a = sample((40, 40), narrowed(float))
    values, vectors = map(wide, orthogonal.eigh(a + a.T))
    assert_small(vectors * values @ vectors.T - (a + a.T), a + a.T)


def test_qr_keeps_the_digits_of_each_column():
    a = sample((4, 3)) * np.float32([1e30, 1e-30, 1])
    for found, expected in zip(orthogonal.qr(a), np.linalg.qr(a), strict=True):
        np.testing.assert_allclose(found.get(), expected, rtol=1e-4)


@on("cpu")
@pytest.mark.parametrize("n", [3, 6])
def test_tiny_singular_values_of_a_bidiagonal_matrix_are_accurate(small_blocks, n):
    grades = np.geomspace(1, 1e-20, n, dtype="float32")
    a = np.diag(grades) + np.diag(grades[:-1], 1)
    np.testing.assert_allclose(orthogonal.svdvals(a).get(), np.linalg.svdvals(a), rtol=1e-5)
    np.testing.assert_array_equal(orthogonal.eigvalsh(np.diag(grades)).get(), grades[::-1])


@on("cpu")
def test_a_singular_value_far_above_the_entries(small_blocks):
    check_svd(np.full((200, 5), 0.9, "float32"))


@large
@pytest.mark.parametrize("check", [check_qr, check_eigh, check_svd])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_large_matrices(check, dtype):
    for n in (31, 67, 270):
        check(hard_matrices(n, dtype))
    check(sample((520, 520), dtype))
    check(sample((1000, 3, 3), dtype))
    if check is not check_eigh:
        check(sample((20_000, 70), dtype))
        check(sample((70, 300), dtype))
