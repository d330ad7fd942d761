"""The paths of the sparse algorithms, and what is remembered about a matrix."""

import dataclasses
import pickle
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("scipy")

import scipy
from sparse_cases import FORMATS, agree, assert_alike, dense, matrix, on_device

import clarray as ca
from clarray.codegen.library import sparse as kernels
from clarray.scipy import sparse
from clarray.scipy.sparse.algorithms import merging, ordering


def uneven(lengths, width, seed=0):
    rng = np.random.default_rng(seed)
    indices = np.concatenate([rng.permutation(width)[:n] for n in lengths])
    data = rng.integers(1, 5, indices.size).astype("f4")
    return scipy.sparse.csr_array((data, indices, np.cumsum([0, *lengths])), shape=(len(lengths), width))


@pytest.fixture
def short_pieces(monkeypatch):
    monkeypatch.setattr(kernels, "GPU_PIECE", 4)
    monkeypatch.setattr(kernels, "CPU_PIECE", 4)
    monkeypatch.setattr(kernels, "_SMALLEST_SHARE", 16)
    monkeypatch.setattr(ordering, "_PAIRWISE_LENGTH", 4)
    monkeypatch.setattr(ordering, "_SHORTEST_CHUNK", 4)


@pytest.mark.slow
@pytest.mark.parametrize("code", ["A @ x, A @ X, A.sum(1), A.sum(0)", "A + B, A - A"])
def test_rows_of_uneven_length(code, each_simulator, short_pieces):
    a, b = uneven([0, 70, 1, 0, 0, 4, 5, 8, 0], 72), uneven([9, 50, 0, 0, 3, 4, 0, 30, 0], 72, 1)
    agree(code, A=a, B=b, x=dense(72, "f4", 1, 1), X=dense((72, 19), "f4", 2, 1))


def test_duplicates_in_long_rows(each_simulator, short_pieces, monkeypatch):
    features = dataclasses.replace(each_simulator.features, compute_units=3)
    monkeypatch.setattr(ca.ones(1)._storage.tape, "features", features)
    agree(
        "C = A.tocsr(); C.data, C.indices.tolist(), A @ x", A=matrix("coo_array", state="messy"), x=dense(7)
    )


def test_rows_of_many_pieces_beside_rows_of_few(short_pieces, monkeypatch):
    monkeypatch.setattr(kernels, "FEW_PIECES", 2)
    a = uneven([5, 70, 8, 9, 0, 30, 6], 72)
    agree("A @ x, A @ X", A=a, x=dense(72, "f4", 1, 1), X=dense((72, 3), "f4", 2, 1))


def test_a_group_takes_several_tiles():
    a = uneven([120, 128, 90, 129, *[1] * 140], 130)
    agree("A @ x", A=a, x=dense(130, "f4", 1, 1))


def test_a_product_adds_in_scipys_order(each_simulator):
    rng = np.random.default_rng(0)
    a, x = uneven([7, 0, 30, 3], 40).astype("f4"), rng.normal(size=40).astype("f4")
    a.data[:] = rng.normal(size=a.nnz)
    wanted = [np.cumsum(np.r_[np.float32(0), row.data * x[row.indices]], dtype="f4")[-1] for row in a]
    assert (on_device(a) @ ca.asarray(x)).tolist() == wanted


def test_a_large_sparse_product_is_made_in_parts(monkeypatch):
    monkeypatch.setattr(merging, "_MOST_TERMS", 60)
    agree("C = A @ B; C, C.nnz", A=uneven([18, 2, 0, 17], 20), B=uneven([3, 0, 2, 4] * 5, 6))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["f4", "c8", "i1", "?"])
def test_a_product_of_long_rows_drops_what_cancels(dtype, each_simulator):
    a, b = uneven([18, 2, 0, 17] * 9, 20), uneven([3, 0, 2, 4] * 5, 6)
    a.data[::2] *= -1
    agree("C = A @ B; C, C.nnz, C + C", A=a.astype(dtype), B=b.astype(dtype))


def test_diagonals_may_be_longer_than_the_matrix():
    host = scipy.sparse.dia_matrix((dense((3, 9), density=1), [2, -1, 0]), shape=(4, 4))
    a, wanted = on_device(host), host.toarray()
    found = (a.T.toarray(), (a + a**0).toarray(), a @ ca.ones(4), a.sum(0), sparse.linalg.norm(a))
    assert_alike(
        found, (wanted.T, wanted + np.eye(4), wanted.sum(1), wanted.sum(0)[None], np.linalg.norm(wanted))
    )


def test_many_diagonals(monkeypatch):
    monkeypatch.setattr("clarray.scipy.sparse.formats.diagonals._MOST_IN_PRODUCT", 2)
    agree("y = A @ x; A.data[1] += 1; y, A @ x", A=matrix("dia_array", state="messy"), x=dense(7, density=1))


@pytest.mark.parametrize("format", FORMATS[:3])
def test_changes_are_seen_after_a_product(format):
    index = "A.col" if format == "coo" else "A.indices"
    changes = ["seen = []", "A.data[2] = 9", f"{index}[0] = 4", "A.data = A.data + 1"]
    code = "".join(f"{change}; seen += [A @ x, y @ A]; " for change in changes) + "seen"
    agree(code, A=matrix(f"{format}_array"), x=dense(7, density=1), y=dense(5, density=1))


def mapped_write(a):
    with a.indices.map() as host:
        host[0] = 99


SPOILERS = {
    "csr": [
        "A.indices[1] = 7",
        "A.indices[0] = -1",
        "A.indptr[2] = 1000",
        "A.indptr[-1] += 1",
        "A.T.indices += 7",
    ],
    "csc": [
        "A.indices = A.indices + 2**40 * np.int64(1)",
        "A.data = A.data[:2]",
        "A.indptr = A.indptr[1:]",
        "write(A)",
    ],
    "coo": ["A.row[0] = 5", "A.col -= 1", "A.col = A.col[1:]"],
    "dia": ["A.offsets[:2] = 0", "A.data = A.data[1:]"],
}


@pytest.mark.slow
@pytest.mark.parametrize(("format", "code"), [(f, code) for f, codes in SPOILERS.items() for code in codes])
def test_spoiled_indices_are_an_error(format, code):
    a, x = on_device(matrix(f"{format}_array")), ca.ones(7)
    a @ x
    exec(code, {"A": a, "np": np, "write": mapped_write})
    for use in (
        "A @ x",
        "x[:5] @ A",
        "A + A",
        "A.toarray()",
        "A.sum(1)",
        "A.T.tocsr() @ A",
        "A.get()",
        "2 * A",
    ):
        with pytest.raises(ValueError):
            eval(use, {"A": a, "x": x})


@pytest.mark.parametrize(
    "parts", [([1], [3], [0, 1, 1]), ([1], [-1], [0, 1, 1]), ([1, 1], [0, 1], [0, 2, 1])]
)
def test_a_constructor_checks_every_index(parts):
    with pytest.raises(ValueError):
        sparse.csr_array(parts, shape=(2, 3))


def test_a_false_claim_of_order_changes_nothing():
    host = matrix("csr_array", state="messy")
    a = on_device(host)
    a.has_canonical_format = True
    assert_alike(a + a, host + host)


def test_a_repeated_product_is_one_launch_and_no_read():
    a, x = on_device(matrix("csc_array")), ca.asarray(dense(7))
    (a @ x).get()
    with ca.profile() as profile:
        kept = a @ x, a.T @ x[:5]
    assert (profile.launches, profile.bytes_to_host) == (len(kept), 0)


def test_scipys_matrices_are_operands():
    host = matrix("csr_array")
    assert_alike(on_device(host) + host.tolil(), host + host)
    assert_alike(sparse.coo_matrix(host.tobsr()), scipy.sparse.coo_matrix(host))
    assert not sparse.issparse(host)


def test_growing_and_filling_warn():
    a = sparse.eye_array(3, format="csr")
    with pytest.warns(sparse.SparseEfficiencyWarning):
        a[0, 1] = 2
    with pytest.warns(sparse.SparseEfficiencyWarning):
        assert (a == 0).nnz == 5


def test_printing():
    a = sparse.csr_array([[0, 1.5, 2], [3, 0, 4]], maxprint=2)
    assert str(a).splitlines() == [repr(a), "  (0, 1)\t1.5", "  :\t:", "  (1, 2)\t4.0"]
    assert "4 stored elements and shape (2, 3)" in repr(a)


@pytest.mark.parametrize("name", ["csr_array", "csc_matrix", "coo_array", "dia_matrix"])
def test_a_pickle_is_a_call_of_the_public_class(name):
    host = matrix(name, state="messy")
    stored = pickle.dumps(on_device(host), protocol=0)
    assert stored.startswith(f"cclarray.scipy.sparse\n{name}\n".encode())
    assert stored.count(b"clarray.") == 1
    assert_alike(pickle.loads(stored), host)


def test_stored_pickles_load():
    stored = pickle.loads((Path(__file__).parent / "data" / "sparse-v1.pickle").read_bytes())
    assert [type(a).__name__ for a in stored] == [f"{f}_{k}" for f in FORMATS for k in ("array", "matrix")]
    assert all(a.get().toarray().tolist() == [[0, 1.5, 2], [3, 0, 0]] for a in stored)
