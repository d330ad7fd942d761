"""`clarray.scipy.linalg` against SciPy."""

import numpy as np
import pytest
from comparing import assert_same, sample
from snippets import each, expected_error

import clarray as ca
from clarray.codegen.library.linalg import blocking, triangular_kernels
from clarray.scipy import linalg

pytest.importorskip("scipy", minversion="1.17")
theirs = pytest.importorskip("scipy.linalg")


def dominant(shape, dtype="float32"):
    """Matrices whose triangles are well conditioned, with or without their diagonals."""
    return (sample(shape, dtype) / (2 * shape[-1]) + 2 * np.eye(shape[-1])).astype(dtype)


Z = sample((3, 3), "complex64")
INPUTS = {
    "a": sample((4, 4)),
    "b": sample((4, 3), seed=1),
    "v": sample(4, seed=2),
    "d": dominant((4, 4)),
    "many": sample((2, 1, 4, 4), seed=3),
    "z": Z,
    "h": Z @ Z.conj().T + 9 * np.eye(3, dtype="complex64"),
    "i": np.array([[2, 1], [7, 5]], "int8"),
    "bad": np.array([[1, np.nan], [0, 1]], "float32"),
}


def agree(code, tolerance=300, **inputs):
    def run(module, xp):
        return eval(
            code, {**vars(module), "xp": xp, **{k: xp.array(v) for k, v in (inputs or INPUTS).items()}}
        )

    def compare(actual, expected):
        if isinstance(expected, tuple | list):
            for pair in zip(actual, expected, strict=True):
                compare(*pair)
        elif not isinstance(actual, ca.ClArray):
            assert (type(actual), actual) == (type(expected), expected)
        elif actual.dtype.kind in "fc":
            expected = np.asarray(expected, actual.dtype if type(expected) is float else None)
            eps = np.finfo("float32" if inputs == {} else actual.dtype).eps
            assert_same(actual, expected, atol=tolerance * eps * abs(expected).max(initial=1e-30))
        else:
            assert_same(actual, expected)

    if error := expected_error(code):
        for module, xp in ((theirs, np), (linalg, ca)):
            with pytest.raises(error):
                run(module, xp)
    else:
        compare(run(linalg, ca), run(theirs, np))


@pytest.mark.slow
@each("""
    solve_triangular(d, v), solve_triangular(d.T, b[::-1], lower=True)
    solve_triangular(h, z, "C"), solve_triangular(h, z[0], 1, True)
    solve_triangular(a - a * xp.eye(4, dtype="float32"), b, unit_diagonal=True)
    solve_triangular(many, b), solve_triangular(d, many), solve_triangular(many, v)
    solve_triangular(i, i), solve_triangular(d, b[:, :0]), solve_triangular(d[:0, :0], v[:0])
    solve_triangular(bad, v[:2], lower=True, check_finite=False)
    solve_triangular(bad, v[:2], lower=True)  # ValueError
    solve_triangular(b, v)  # ValueError
    solve_triangular(a, v[:3])  # ValueError
    solve_triangular(a * 0, v)  # LinAlgError
    lu_factor(a), lu_factor(z.T), lu_factor(i), lu_factor(many), lu_factor(a[:0, :0])
    lu_factor(b), lu_factor(b.T)
    lu_factor(bad)  # ValueError
    lu(a), lu(z, True), lu(many, p_indices=True), lu(a * 0)
    lu(b), lu(b.T, True), lu(b[:, :0]), lu(b[:0], True)
    lu(v)  # ValueError
    lu_solve(lu_factor(a), b), lu_solve(lu_factor(a), v, 1), lu_solve(lu_factor(z), h, 2)
    lu_solve(lu_factor(many), b), lu_solve(lu_factor(a), many), lu_solve(lu_factor(a), b[:, :0])
    lu_solve(lu_factor(a), v[:3])  # ValueError
    cholesky(h), cholesky(d, True), cholesky(4.0)
    xp.triu(cho_factor(h)[0]), xp.tril(cho_factor(d, True)[0]), bool(cho_factor(d, True)[1])
    cho_solve(cho_factor(h), z), cho_solve(cho_factor(h, True), z[0]), cho_solve(cho_factor(d), many)
    cho_factor(-d)  # LinAlgError
    cholesky(b)  # ValueError
    cho_solve((bad, False), v[:2])  # ValueError
    solve(a, v), solve(many, b, transposed=True), solve(i, i), solve(a[:1, :1], v), solve(a, b[:, :0])
    [solve(d, b, assume_a=kind) for kind in ("diagonal", "tridiagonal", "banded", "lower triangular")]
    [solve(h + z / 4, z, lower, assume_a=kind) for kind in ("sym", "her", "pos") for lower in (False, True)]
    solve(a, v, assume_a="round")  # ValueError
    solve(z, z, transposed=True)  # NotImplementedError
    solve(a * 0, v)  # LinAlgError
    inv(many), inv(i), inv(d, assume_a="pos"), inv(d, assume_a="upper triangular")
    inv(b)  # ValueError
    det(a), det(z), det(many), det(i), det(a[:0, :0])
    det(b)  # ValueError
    norm(v * 1e30), norm(v * 1e-30), norm(v * 0), norm(z[0]), norm(a, 1), norm(many, axis=-1)
    norm(bad)  # ValueError
    qr(b), qr(b, mode="economic"), qr(b, mode="r"), qr(b, mode="raw"), qr(b.T, mode="raw")
    qr(b, mode="reduced")  # ValueError
    [abs(x) for x in svd(b, False)], svdvals(i)
    svd(b, lapack_driver="other")  # ValueError
    [abs(x) for x in eigh(a, lower=False, subset_by_index=[1, 2])], eigvalsh(a, subset_by_value=[0, 99])
    [abs(x) for kind in (1, 2, 3) for x in eigh(z, h, type=kind, lower=kind != 2)]
    eigh(a, -d)  # LinAlgError
    eigh(a, subset_by_index=[1, 4])  # ValueError
    eigh(a, d, driver="evr")  # ValueError
    [(*r[:2], int(r[2]), r[3]) for r in (lstsq(b, v), lstsq(b, a), lstsq(b.T, v[:3]))]
    (r := lstsq(b, v, lapack_driver="gelsy"))[:2], int(r[2]), r[3]
    lstsq(b, v[:3])  # ValueError
    pinv(b), pinv(z, atol=3, return_rank=True), pinvh(a, lower=False), pinv(b[:0])
    pinv(b, rtol=-1)  # ValueError
    expm(a), expm(z), expm(i), expm(a[::-1] / 99), expm(a[:1, :1]), expm(a[:0, :0])
    expm(xp.stack([a / 9, a * 2, xp.triu(a), a * 0]))
    expm(b)  # LinAlgError
""")
@pytest.mark.needs_float64
def test_solvers_and_factorisations(code):
    agree(code)


@pytest.mark.slow
@each("""
    toeplitz(v), toeplitz(z[0]), toeplitz(v, i[0]), toeplitz(b, v), toeplitz(v[:0], v), toeplitz(2)
    circulant(v), circulant(b), hankel(v), hankel(i[0], v), hankel(v[:0])
    [convolution_matrix(v, n, mode) for n in (1, 3, 6) for mode in ("full", "same", "valid")]
    convolution_matrix(b, 2)
    convolution_matrix(v, 0)  # ValueError
    block_diag(i, v, 3, b[:0]), block_diag(), block_diag(many, z)
    leslie(v, v[1:]), leslie(a, b), companion(v), companion(b), companion(i[0])
    leslie(v, v)  # ValueError
    companion(v * 0)  # ValueError
    fiedler(v), fiedler(b), fiedler(v[:1]), khatri_rao(b, z)
    [fiedler_companion(a.ravel()[:n]) for n in range(2, 8)], fiedler_companion(a)
    hadamard(1), hadamard(8, "float32"), hilbert(3), hilbert(0), helmert(4), helmert(3, True)
    dft(5), dft(4, "sqrtn"), dft(3, "n")
    hadamard(6)  # ValueError
    dft(3, "half")  # ValueError
""")
@pytest.mark.needs_float64
def test_special_matrices(code):
    agree(code, tolerance=1)


@pytest.fixture
def tiny_blocks(monkeypatch):
    def choose(dtype, features):
        return blocking.Blocking(4, 4, 8, 50, min(features.vector_width(dtype), 2))

    monkeypatch.setattr(blocking, "choose", choose)
    monkeypatch.setattr(triangular_kernels, "block_rows", lambda features: 4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "dtype"), [((2, 19, 19), "float32"), ((21, 10), "complex64"), ((11, 21), "float64")]
)
def test_lu_in_blocks(shape, dtype, tiny_blocks, each_simulator):
    agree("lu_factor(a), lu(a, p_indices=True)", a=sample(shape, dtype))


def test_lu_of_middle_size(real_device):
    agree("lu_factor(a)", a=sample((2, 43, 43), "float32"))


@pytest.mark.slow
@pytest.mark.parametrize(("columns", "dtype"), [(3, "float32"), (11, "float32"), (2, "complex128")])
def test_substitution_in_blocks(columns, dtype, tiny_blocks, each_simulator):
    code = "solve_triangular(a, b), solve_triangular(a, b, 2, False, True)"
    agree(code, a=dominant((2, 13, 13), dtype), b=sample((13, columns), dtype))


@pytest.mark.parametrize(("columns", "dtype"), [(1, "float64"), (9, "float32"), (2, "complex64")])
def test_substitution_by_a_work_group(columns, dtype):
    code = "solve_triangular(a, b), solve_triangular(a, b, 0, True, True)"
    agree(code, a=dominant((2, 19, 19), dtype), b=sample((19, columns), dtype))


def test_lu_solve_with_more_pivots_than_are_loaded_together():
    a, b = sample((37, 37), "float32"), sample((37,), "float32")
    factors, pivots = theirs.lu_factor(a)
    agree("lu_solve((a, p), b), lu_solve((a, p), b, 1)", 1e3, a=factors, p=pivots, b=b)


def test_extreme_diagonals():
    for scale in (2.0**126, 2.0**-125):
        agree("solve_triangular(a, a[:, 3].copy())", a=np.eye(17, dtype="float32") * scale)


@pytest.mark.slow
@pytest.mark.needs_float64
def test_real_block_sizes(real_device):
    code = "lu_factor(a), lu_solve(lu_factor(a), b), lu_solve(lu_factor(a), b[:, 0], 1)"
    code += ", lu_solve(lu_factor(a), b[:, 0])"
    agree(code, 1e4, a=sample((300, 300), "float64"), b=sample((300, 37), "float64"))


@pytest.mark.slow
@pytest.mark.needs_float64
@pytest.mark.parametrize(
    "matrix",
    [
        [[0, 30], [-30, 0]],
        [[1, 1e8], [0, -1]],
        [[-1e9, 1], [0, 1e-3]],
        [[-1e80, 1], [1, -1e80]],
        [[-49, 24], [-64, 31]],
    ],
)
def test_hard_exponentials(matrix):
    expected = np.zeros((2, 2)) if matrix[0][0] == -1e80 else theirs.expm(np.array(matrix, float))
    assert_same(linalg.expm(ca.asarray(matrix, float)), expected, rtol=1e-12)


def test_a_singular_matrix_warns():
    with pytest.warns(theirs.LinAlgWarning, match="singular"):
        linalg.lu_factor(ca.ones((2, 2), "float32"))


def test_pivots_outside_the_matrix():
    factors, sides = (ca.eye(2, dtype="float32"), [5, -1]), ca.ones(2, "float32")
    with pytest.raises(ValueError, match="pivot"):
        linalg.lu_solve(factors, sides)
    assert linalg.lu_solve(factors, sides, check_finite=False).tolist() == [1, 1]


def test_qr_with_pivoting_runs_on_the_host(host_fallback):
    with pytest.warns(ca.HostFallbackWarning, match="pivoting"):
        agree("qr(b, pivoting=True)")


def test_details_in_which_versions_of_scipy_differ():
    h = INPUTS["h"]
    assert_same(ca.tril(linalg.cho_factor(ca.asarray(h))[0], -1), np.tril(h, -1))
    assert linalg.fiedler_companion(ca.ones(1)).size == 0
