"""The arguments, results and errors of the orthogonal factorisations, beside NumPy's."""

import numpy as np
import pytest
from comparing import assert_same, check, sample, table, tolerance
from numpy.linalg import LinAlgError

import clarray as ca
from clarray.linalg import orthogonal

SQUARE, TALL = sample((3, 3), "float64"), sample((4, 3), "float64")
DEFICIENT = np.arange(12.0).reshape(4, 3)


def same(name, *operands, part=lambda result: result, atol=1e-12, raises=None, **options):
    """NumPy's function, which dispatches for our arrays, gives the same `part` of its result for both."""
    check(
        lambda xp, *arrays: part(getattr(np.linalg, name)(*arrays, **options)),
        *operands,
        atol=atol,
        raises=raises,
    )


def sizes(result):
    return [abs(array) for array in result]


@pytest.mark.slow
@table("mode", ["reduced", "complete", "r", "raw"], ValueError=["thin"])
def test_qr_modes(mode, raises):
    same("qr", TALL, mode=mode, raises=raises)
    same("qr", np.stack([TALL.T, DEFICIENT.T**2]), mode=mode, raises=raises)


def test_qr_leaves_a_triangle_alone():
    same("qr", np.triu(SQUARE))


def test_qr_warns_of_old_modes():
    with pytest.warns(DeprecationWarning, match="economic"):
        packed = orthogonal.qr(TALL, "economic")
    assert_same(packed, np.linalg.qr(TALL, "raw")[0].T, atol=1e-12)


@pytest.mark.slow
@table("triangle", ["L", "u"], ValueError=["x"])
def test_one_triangle_is_read(triangle, raises):
    a = sample((3, 3), "complex128")
    a[(0, 2) if triangle == "L" else (2, 0)] = np.nan
    same("eigh", a, UPLO=triangle, part=sizes, raises=raises)
    same("eigvalsh", a, UPLO=triangle, raises=raises)


@pytest.mark.slow
def test_hermitian_svd():
    a = SQUARE + SQUARE.T
    u, values, vh = (part.get() for part in orthogonal.svd(np.tril(a), hermitian=True))
    np.testing.assert_allclose(u * values @ vh, a, atol=tolerance(1e-12))
    np.testing.assert_allclose(values, np.linalg.svdvals(a), rtol=tolerance(1e-7))
    same("svd", SQUARE, hermitian=True, compute_uv=False)
    same("pinv", SQUARE, hermitian=True)
    same("matrix_rank", np.tril(np.ones((3, 3))), hermitian=True)


def test_results_are_named_and_operands_are_kept():
    a = ca.asarray(TALL)[::-1][1:].T
    for name in ("qr", "eigh", "svd"):
        result = getattr(orthogonal, name)(a)
        assert result._fields == getattr(np.linalg, name)(SQUARE)._fields
        assert all(part.flags.c_contiguous and part.flags.writeable for part in result)
    assert_same(a, TALL[::-1][1:].T)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["qr", "eigvalsh", "svdvals", "pinv", "matrix_rank"])
def test_dtypes_and_ranks(name):
    for dtype, raises in (("int8", None), ("float16", TypeError), ("float32", None)):
        same(name, np.array([[2, 1], [1, 3]], dtype), atol=1e-5, raises=raises)
    same(name, np.ones(3), raises=None if name == "matrix_rank" else LinAlgError)
    same(name, TALL, raises=LinAlgError if name == "eigvalsh" else None)


@pytest.mark.parametrize("shape", [(0, 0), (3, 0), (0, 2), (0, 2, 2), (2, 0, 0)])
def test_empty_matrices(shape):
    a = np.zeros(shape)
    for name in ("qr", "eigh", "eigvalsh", "svd", "svdvals", "pinv"):
        same(name, a, raises=LinAlgError if "eig" in name and shape[-2] != shape[-1] else None)
    same("qr", a, mode="complete")
    same("qr", a, mode="raw")
    same("svd", a, full_matrices=False)
    same("lstsq", a, np.ones(shape[0]), raises=LinAlgError if a.ndim > 2 else None)
    assert_same(orthogonal.matrix_rank(a), np.zeros(shape[:-2], "int64"))


@pytest.mark.slow
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_entries_that_are_not_finite(bad):
    a = np.stack([SQUARE, SQUARE])
    a[1, 2, 0] = bad
    for name in ("eigh", "eigvalsh", "svdvals", "matrix_rank"):
        same(name, a, raises=LinAlgError if "eig" in name or np.isnan(bad) else None)
    same("eigvalsh", a[:, 1:, :2])
    same("eigh", a[:, 2:, :1])
    assert not np.isfinite(orthogonal.qr(a, "r").get()[1, 0]).any()
    with pytest.raises(LinAlgError):
        orthogonal.lstsq(np.full((3, 3), bad), np.ones(3))


@pytest.mark.slow
@pytest.mark.parametrize("a", [TALL, TALL.T, DEFICIENT, np.zeros((4, 3))])
def test_lstsq(a):
    same("lstsq", a, sample(len(a), "float64", 1))
    same("lstsq", a, sample((len(a), 2), "complex128", 1), rcond=0.5)


def test_lstsq_keeps_its_right_hand_sides_apart():
    same("lstsq", TALL, sample((4, 17), "float64", 1))
    b = sample((4, 2), "float64", 1)
    x, residuals, *_ = ca.linalg.lstsq(TALL, np.where([True, False], np.nan, b))
    alone = np.linalg.lstsq(TALL, b[:, 1])
    np.testing.assert_allclose(x[:, 1].get(), alone[0], 1e-4)
    np.testing.assert_allclose(residuals[1:].get(), alone[1], 1e-4)


def test_lstsq_shapes():
    same("lstsq", TALL, np.ones((4, 0)))
    same("lstsq", TALL, np.ones(3), raises=LinAlgError)
    same("lstsq", TALL, np.ones((4, 1, 1)), raises=LinAlgError)
    same("lstsq", TALL, np.ones(4, "float16"), raises=TypeError)
    same("lstsq", TALL, np.ones(4), rcond=-1)


@table(
    "options",
    [{}, {"rtol": None}, {"rcond": 0.5}, {"rtol": [0.5, 1e-5]}],
    ValueError=[{"rcond": 0.1, "rtol": 0.1}],
)
def test_pinv(options, raises):
    same("pinv", np.stack([TALL, DEFICIENT]), **options, raises=raises)


@pytest.mark.slow
@table("options", [{}, {"tol": 3}, {"tol": [3, 30]}, {"rtol": 0.5}], ValueError=[{"tol": 1, "rtol": 1}])
def test_matrix_rank(options, raises):
    same("matrix_rank", np.stack([TALL, DEFICIENT]), **options, raises=raises)


@pytest.mark.slow
def test_single_precision_rounding_does_not_raise_the_rank():
    a = DEFICIENT.astype("float32")
    same("pinv", a, atol=1e-6)
    same("lstsq", a, np.ones(4, "float32"), atol=1e-6)


@pytest.mark.parametrize("name", ["eig", "eigvals"])
def test_general_eigenvalues_say_that_they_use_the_host(name, monkeypatch, host_fallback):
    rotation = np.array([[0, -1], [1, 0]], "float32")
    with pytest.warns(ca.HostFallbackWarning, match=f"linalg.{name} "):
        found = getattr(orthogonal, name)(ca.asarray(rotation))
    assert_same(found.eigenvalues if name == "eig" else found, np.linalg.eigvals(rotation))
    with pytest.raises(LinAlgError):
        getattr(orthogonal, name)(TALL)
    monkeypatch.setenv("CLARRAY_FALLBACK", "error")
    with pytest.raises(NotImplementedError):
        getattr(orthogonal, name)(rotation)


def test_only_a_flag_goes_to_the_host():
    a = ca.asarray(SQUARE)
    with ca.profile() as profile:
        orthogonal.qr(a), orthogonal.eigh(a), orthogonal.svd(a)
    assert 0 < profile.bytes_to_host <= 8
