"""Sparse matrices against SciPy's, line by line."""

import itertools

import numpy as np
import pytest

import clarray as ca

pytest.importorskip("scipy")

from sparse_cases import FORMATS, agree, dense, lines, matrix

STATES = ["messy", "tidy", "messy", "empty"]

FOR_ALL = lines("""
    A.nnz, A.tocsr(), A.tocsc(), A.tocoo(), A.todia(), A.copy(), A.T, A.toarray(), A.todense(), A.shape
    A.tocsr().nnz, A.tocsc().nnz, A.tocoo().nnz, A.count_nonzero(), A.toarray("F").flags.f_contiguous
    type(A)(A.toarray()), type(A)(A.toarray()[::-1, ::2]), type(A)((3, 0)), type(A)(B.tocoo(), dtype="f4")
    A @ x, A @ X[:, :1], A.dot(X[::-1, ::2]), y @ A, Y @ A
    A - B, A + B.tocsc(), A - A, 0 - A, sum([A, B])
    A.multiply(B), A.multiply(D), A.multiply(x), A.multiply(y[:, None]), 2 * A, A * 0.5, -A, A / 4
    A @ B.T, A.T @ B.tocsr(), (A.T @ B).tocsr().nnz
    A.sum(), A.sum(0), A.sum(1), A.sum(-1, dtype="f4"), A.mean(), A.mean(0), A.mean(1)
    A.diagonal(), A.diagonal(2), A.diagonal(-1), A.diagonal(9), A.trace()
    A *= 3; A /= 2; A += A; A
    A.setdiag(7); A.setdiag([1, 2], 3); A.setdiag(y, -1); A
    A.data *= 2; A @ x, y @ A
    sp.hstack([A, B]), sp.vstack([A, B]), sp.vstack([A, B.tocoo()], format="csr", dtype="f4")
    sp.bmat([[A, B], [B, A]]), sp.block_array([[A, None], [B, D]]), sp.block_diag([A, D, B])
""")
# These take the same path in every format, so the formats take turns.
FOR_ANY = lines("""
    A + D, D - A, A - x, A.maximum(D), A > D
    A.maximum(B), A.minimum(B), A != B, A < B, A > 1, A != 0, A.minimum(2), A.maximum(2)
    A == B, A >= B, A <= 1, A == 0
    abs(A), A.power(2), A.sign(), A.expm1(), A.astype("i4"), A.real, A.imag, A.conj()
    A.reshape(7, 5), A.reshape((-1, 1), order="F"), A.reshape(5, 7) is A
    A.resize(3, 9); A
    sp.kron(A, B, "csr"), sp.kron(D[:2], A, "coo"), sp.kronsum(A @ A.T, B.T @ B)
    sp.tril(A), sp.triu(A, 1, "csr"), sp.tril(A, -2, "csc"), sp.find(A)[2]
    la.norm(A.tocoo()), la.norm(A, 1), la.norm(A, -np.inf), la.norm(A, axis=0), la.norm(A, np.inf, 1)
""")
NOT_FOR_DIA = lines("""
    A.max(), A.min(), A.max(0), A.min(1), A.max(1, explicit=True), A.count_nonzero(0).tolist()
    A.argmax(0), A.argmin(1), A.argmax(1, explicit=True), A.argmax(), A.argmin()
    A.eliminate_zeros(); n = A.nnz; A.sum_duplicates(); n, A.nnz, A.data, A, A.has_canonical_format
""")
FOR_COMPRESSED = lines("""
    A[1], A[-1, 2], A[1:4], A[:, 2], A[::-2, 1:6:2], A[3:1], A[..., ::-1], A[2, 1:], A[:]
    A[[3, 0, 3]], A[:, [6, 1, 1, -2]], A[xp.array([1, 2]), 2:], A[2, [1, 0]], A[[], :], A[y > 0], A[:, x > 0]
    A[[0, 1, 4], [2, 2, -1]], A[np.ix_([2, 0], [1, 3, 1])], A[[[0, 1], [2, 3]], [1, 2]], A[[1, 3], 2], list(A)
    A[0, 0] = 5; A[-1, -1] = 6; A[[1, 2, 1], [3, 3, 3]] = [7, 8, 9]; A
    A[1:3, ::2] = D[:2, :4]; A[:, 1] = 2; A[4] = x; A
    A[:2] = B[1:3]; A[A > 2] = -1; A
    A.multiply(B[1:2]), A.multiply(B[:, 1:2]), A[:, :1].multiply(B[:1]), A[:1].multiply(D), A / (D + 9), A / B
    C = A.sorted_indices(); A.sort_indices(); A, C, A.nnz, A.indices.tolist(), A.has_sorted_indices
""")


def operands(name, dtype="f8", state="tidy"):
    arrays = {"x": (7,), "X": (7, 3), "y": (5,), "Y": (2, 5), "D": (5, 7)}
    inputs = {key: dense(shape, dtype, 5, 0.8) for key, shape in arrays.items()}
    other = "tidy" if state == "empty" else state
    return inputs | {"A": matrix(name, (5, 7), dtype, 0, state), "B": matrix(name, (5, 7), dtype, 1, other)}


def cases(codes, formats):
    """Each line runs in each format. Arrays and matrices, and the states, take turns."""
    return [
        (code, f"{format}_{('array', 'matrix')[(i + j) % 2]}", STATES[(i // 2 + j) % 4])
        for (i, code), (j, format) in itertools.product(enumerate(codes), enumerate(formats))
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "name", "state"),
    [
        *cases(FOR_ALL, FORMATS[1:]),  # CSR shares the code of CSC, and the other tests use it
        *cases(FOR_ALL[:3], ["csr"]),
        *(case for i, format in enumerate(FORMATS) for case in cases(FOR_ANY[i::4], [format])),
        *cases(NOT_FOR_DIA, FORMATS[1:3]),
        *cases(FOR_COMPRESSED, FORMATS[:2]),
    ],
)
def test_operations(code, name, state):
    agree(code, **operands(name, state=state))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["?", "i1", "f4", "c8"])
def test_dtypes(dtype, each_simulator):
    code = "A @ x, A.todia() @ x, A @ x.astype('f4'), A - B, A != B, A @ B.T, A.sum(1)"
    agree(f"A.sum_duplicates(); {code}, A.sum(), A / 2", **operands("csr_array", dtype, "messy"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    lines("""
    sp.eye(3), sp.eye_array(3, 5, k=1, dtype="i4"), sp.identity(4, format="csr"), sp.eye(4, 2, -1, "f", "csc")
    sp.eye_array(3, format="coo"), sp.eye(0), sp.eye(2, 5, 4, format="csr"), sp.eye(3, k=-3, format="csr")
    sp.diags([1, -2, 1], [-1, 0, 1], (4, 5)), sp.diags(x), sp.diags([x, y], [0, -2], format="csr")
    sp.diags_array([1, 2], offsets=1, dtype=None), sp.spdiags(D, [0, 1, -1, 3, 9], 4, 6)
    sp.csr_array(([1.0, 2, 3], ([0, 2, 0], [1, 0, 1]))), sp.csc_matrix(([1, 2], [1, 0], [0, 1, 2]))
    sp.csr_matrix((x[::2], xp.arange(8)[::2], xp.array([0, 9, 1, 9, 3])[::2]), shape=(2, 7)) @ x
    sp.csr_matrix([1, 0, 2]), sp.coo_matrix(3), sp.csr_array((2, 3), dtype="i1"), sp.spdiags(Y, [0, 1])
    C = sp.csr_matrix(([1], [0], [0, 1])); C.indices.dtype, sp.csr_array(([1], [0], [0, 1])).indices.dtype
    v = sp.coo_array(x); v, v.tocsr(), v.sum(), v.max(), v @ x, v @ X, A @ v, v @ A.T, v @ v, D @ v
    v = sp.csr_array(x); v + v, v * x, v[2], v[1:5], v[[1, 1, 0]], v.T, v.argmin(), v.reshape(7, 1), A * v
    C = A.tocoo(); C[1], C[1:3, ::2], C[2, 3], C[:, [1, 0]]
    M = sp.csr_matrix(A); M * x, y * M, M * M.T, (M * M.T) ** 3, M.getH(), M.getrow(1), M.getcol(-1)
    M = sp.csc_matrix(A, dtype="i2"); M.asfptype(), M.getnnz(0).tolist(), M.getnnz(1).tolist()
    A * B, A * D, D * A, A**2, round(A / 3, 1), np.sqrt(abs(A)), np.sum(A), np.ones((2, 5)) @ A
    np.float64(2) * A, np.ones(7) * A, np.ones((5, 7)) - A, A * xp.float32(2), A * x.sum(), A > x.max()
    A.nonzero()[1].tolist(), bool(A[:1, :1]), A == A.T, A != A.T, A @ np.ones((7, 0)), A[:, :0] @ np.ones(0)
    A.data[1] = np.nan; A.max(), A.nanmax(), A.nanmax(1), A.max(0), A @ x, A != A
    A.T.data[0] = 9; A.tocoo().data[1] = 8; A.real.data[2] = 7; sp.csr_matrix(A).data[3] = 6; A
    d = A.data; C = A.copy(), A[:], A.tocoo(True), sp.vstack([A]), A + 0, A.sorted_indices(); d *= 0; C
    out = xp.ones(7); A.sum(0, out=out); E = xp.ones((5, 7)); A.toarray(out=E); out, E
    sp.csr_array(([1], [0], [1, 1]), shape=(1, 1))  # ValueError
    sp.csr_array(([1], [0], [0, 2]), shape=(1, 1))  # ValueError
    sp.csr_array(([1], [0], [0, 1]), shape=(2, 1))  # ValueError
    sp.csr_array(([1, 2], [0], [0, 1]), shape=(1, 1))  # ValueError
    sp.coo_array(([1], ([0], [3])), shape=(1, 3))  # ValueError
    sp.coo_array(([1], ([-1], [0])), shape=(1, 3))  # ValueError
    sp.coo_array(([], ([], [])))  # ValueError
    sp.coo_array((1.5, 2, 3))  # TypeError
    sp.csr_array((2, -1))  # ValueError
    sp.csr_array(3)  # ValueError
    sp.csc_array(x)  # ValueError
    sp.csr_array(D, dtype="f2")  # ValueError
    sp.dia_array((Y, [1, 1]), shape=(5, 5))  # ValueError
    sp.dia_array((Y, [1]), shape=(5, 5))  # ValueError
    sp.diags([x, y], [0, 1])  # ValueError
    sp.hstack([A, A.T])  # ValueError
    sp.kronsum(A, A)  # ValueError
    A + 1  # NotImplementedError
    A**0  # NotImplementedError
    -(A > 0)  # NotImplementedError
    A + A.T  # ValueError
    A * A.T  # ValueError
    A @ y  # ValueError
    A @ A  # ValueError
    A @ 2  # ValueError
    A @ None  # TypeError
    A.sum(2)  # ValueError
    A.sum(0.5)  # TypeError
    A[:0].max(0)  # ValueError
    A[5]  # IndexError
    A[:, [7]]  # IndexError
    A[xp.array([-6])]  # IndexError
    A[0, 0, 0]  # IndexError
    A[[0, 1], [0, 1, 2]]  # IndexError
    A[x > 0]  # IndexError
    A[0.5]  # IndexError
    A[0, 9] = 1  # IndexError
    A[0] = y  # ValueError
    A.todia()[0]  # TypeError
    A.setdiag(1, 7)  # ValueError
    A.reshape(3, 3)  # ValueError
    A.asformat("other")  # ValueError
    len(A)  # TypeError
    bool(A)  # ValueError
    la.norm(D)  # TypeError
    la.norm(A, 3)  # ValueError
    """),
)
def test_lines(code):
    agree(code, **operands("csr_array"))


def test_huge_shapes_take_wide_indices():
    row, col = np.array([0, 2, 0, 2]), np.array([2**40, 5, 2**40, 2**33])
    code = "A = sp.csr_array((d, (r, c)), shape=(3, 2**41)); B = (A + A)[::2, 5:]"
    agree(f"{code}; B.data, B.indices, A[0, 2**40]", d=np.arange(1.0, 5), r=row, c=col)


def test_a_total_is_summed_in_the_given_dtype():
    assert ca.scipy.sparse.csr_array([[1.5, 2.5]]).sum(dtype="i4") == 3
    assert ca.scipy.sparse.coo_array(ca.asarray([[2**24, 1]], "f4")).sum(dtype="i8") == 2**24 + 1
