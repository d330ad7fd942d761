"""A script's use of `scipy.sparse`. What is in `on_device` must fetch no array; under Python nothing can."""

import contextlib
import copy
import io
import pickle
import warnings
import zlib

import numpy as np
from harness import BYTES, COUNT, SIDE, main, outcome, ramp, square

import clarray as ca

KINDS = [f"{form}_{interface}" for form in ("csr", "csc", "coo", "dia") for interface in ("array", "matrix")]


@contextlib.contextmanager
def on_device(uploads=True):
    with ca.profile() as counts:
        yield
    assert counts.bytes_to_host < BYTES // 10, counts.bytes_to_host
    assert uploads or counts.bytes_to_device < BYTES // 10, counts.bytes_to_device


def banded(kind="csr_array"):
    """Made on the host. Its values are whole numbers, so that no order of summing shows."""
    from scipy import sparse

    bands = sparse.diags([-1.0, 8, -3], [-SIDE, 0, 1], shape=(COUNT, COUNT))
    return getattr(sparse, kind)(bands.asformat(kind[:3]), copy=True)


def send(a):
    """Enough products to take it to the device."""
    x = np.ones(a.shape[1])
    for _ in range(48):
        a @ x
    return a


def sent(kind="csr_array"):
    return send(banded(kind))


def with_wide_indices(kind):
    a = banded(kind)
    a.indices, a.indptr = a.indices.astype("int64"), a.indptr.astype("int64")
    return send(a)


def digest(x):
    return x.dtype.name, x.shape, zlib.crc32(np.ascontiguousarray(x) + 0)


def show(*results):
    for x in results:
        if not hasattr(x, "nnz"):
            print(type(x).__name__, digest(x) if np.ndim(x) else x)
            continue
        names = ("indices", "indptr", "row", "col", "offsets")
        arrays = [getattr(x, name) for name in names if hasattr(x, name)]
        rows = x.tocsr().sorted_indices()
        print(
            repr(x),
            [each.dtype.name for each in arrays],
            *map(digest, (rows.data, rows.indices, rows.indptr)),
        )


def case_products_keep_the_matrix_on_the_device():
    x, block = ramp(), ramp()[:, None] * [1, 2]
    for kind in KINDS:
        a = banded(kind)
        send(a.T), send(a)
        with on_device(uploads=False):
            results = [a @ x, x @ a, a.T @ x, a.transpose().dot(x), a @ block, block.T @ a]
            results += [a * x, a.T * x] if kind.endswith("matrix") else []
            facts = a.shape, a.dtype, a.nnz, a.size, a.format
        show(*results)
        print(facts)


def case_every_write_is_seen():
    x = ramp()

    def by_alias(a):
        held = a.data
        a @ x
        held *= 2

    def by_a_shallow_copy(a):
        copy.copy(a).data[:] = 5

    def by_an_element(a):
        a[3, 3] = 100

    def by_an_operator(a):
        a *= 3

    def by_a_transpose(a):
        a.T.data[7] = 9

    def by_replacing(a):
        a.data = a.data + 1

    def by_indices(a):
        a.indices[:] = 0

    writes = (
        by_alias,
        by_a_shallow_copy,
        by_an_element,
        by_an_operator,
        by_a_transpose,
        by_replacing,
        by_indices,
    )
    for write in (*writes, lambda a: a.setdiag(2), lambda a: vars(a)["data"].fill(4)):
        write(a := sent())
        show(a @ x, send(a) @ x)


def case_arrays_stay_shared_with_the_script():
    from scipy import sparse

    data, x = ramp() + 1, ramp()
    a = sparse.csr_array((data, np.arange(COUNT)[::-1].copy(), np.arange(COUNT + 1)))
    send(a)
    with on_device():
        before = a @ x
        data *= 2
        after = a @ x
    a.data[:5] = -1
    show(before, after, data, a)
    held, ends = np.frombuffer(bytearray(BYTES)), np.array([0, COUNT // 2, COUNT])
    first = sparse.csr_array((held, np.arange(COUNT) % COUNT, ends))
    held += 1
    second, third = (sparse.csr_array((data, np.arange(COUNT) % COUNT, ends)) for _ in range(2))
    data[::2] = 0
    second.eliminate_zeros()
    print(first.sum(), third.nnz)


def case_a_read_only_matrix_stays_so():
    a = sent()
    a.data.flags.writeable = False
    print(outcome(send(a).__imul__, 2), a.sum())


def case_factorisations_get_true_arrays():
    from scipy import sparse
    from scipy.linalg import blas
    from scipy.sparse.linalg import factorized, splu

    a, y = sparse.identity(COUNT, format="csc") * 2, ramp()
    show(splu(a).solve(ramp()), factorized(a)(ramp()), blas.daxpy(ramp(), y), y)


def case_a_matrix_that_is_used_briefly_stays_with_scipy():
    a, x = banded(), ramp()
    with ca.profile() as counts:
        results = [a[: COUNT // 2 + i] @ x for i in range(3)] + [a[i : i + 4] @ x for i in range(3)]
    assert counts.bytes_to_device < BYTES // 10
    show(*results)


def case_work_follows_its_matrix():
    for kind in ("csr_array", "csc_matrix", "coo_array", "dia_matrix"):
        a = sent(kind)
        with on_device():
            results = [a + a.T, a - 2 * a, -a, a / 4, a * 3, a @ a, a.multiply(a), a.power(2)]
            results += [a.tocsr(), a.tocsc(), a.copy(), a.astype("f4"), a.diagonal(1), a.sum(), a.trace()]
        show(*results, abs(a), sent(kind).sum(0), sent(kind).mean(axis=1))
        print(a.astype(float, copy=False) is a)
    show(*(with_wide_indices(kind).T for kind in ("csr_array", "csr_matrix")))


def case_matrices_are_made_from_device_arrays():
    from scipy import sparse

    values, rows, columns = ramp(), np.arange(COUNT) % 1000, np.arange(COUNT) % 7
    with on_device():
        results = [getattr(sparse, kind)((values, (rows, columns))) for kind in KINDS[:6]]
        results += [sparse.csr_array(square()), sparse.csc_matrix(square())]
        results += [sparse.diags([values, values[1:]], [0, 1]), sparse.diags_array(values, format="csr")]
        results += [sparse.spdiags(values, 0, COUNT, COUNT), sparse.csr_array(square() + 1).toarray()]
    show(*results)
    for kind in KINDS[:2]:
        a = sent(kind)
        with on_device():
            results = [sparse.vstack([a, a]), sparse.hstack([a, a], "csc"), sparse.bmat([[a, None], [a, a]])]
            results += [sparse.block_diag([a, a]), sparse.tril(a), sparse.triu(a, 1, "csr")]
            results += [sparse.kron(a, sparse.csr_matrix([[1.0, 2]]), "csr")]
        show(*results)


def case_duplicates_are_added_up_when_scipy_does():
    from scipy import sparse

    a = sparse.coo_array((ramp(), (np.arange(COUNT) % 3, np.arange(COUNT) % 5)))
    scaled = sent().multiply(ramp())
    print(a.multiply(np.ones(5)).nnz, scaled.has_canonical_format, scaled.sum())
    print(a.nnz, (a @ np.ones(5)).tolist(), a.tocsr().nnz, a.nnz, a.sum(), a.nnz)


def case_solvers_share_the_matrix():
    from scipy.sparse.linalg import bicgstab

    a, b = sent(), ramp() + 1
    with on_device(uploads=False):
        x, info = bicgstab(a, b, rtol=1e-13)
        print(info, abs(a @ x - b).max() < 1e-4)


def case_libraries_and_files_get_true_arrays():
    from scipy import sparse
    from scipy.sparse import csgraph

    print(csgraph.connected_components(sent())[0], csgraph.breadth_first_order(sent(), 5)[0][:4])
    stored, file = pickle.dumps(sent()), io.BytesIO()
    sparse.save_npz(file, sent("coo_matrix"))
    file.seek(0)
    show(pickle.loads(stored), sparse.load_npz(file), copy.deepcopy(sent()), sent().tolil()[:2].tocsr())
    print(b"clarray" in stored, sent()[5:7].toarray()[:, :9], sent()[1, 1], str(sent())[-40:])


def case_errors_and_warnings_are_scipys():
    a, x = sent(), ramp()
    print(outcome(lambda: a @ x[1:]), outcome(lambda: a + 1), outcome(lambda: a + a[1:]), outcome(a.sum, 2))
    print(outcome(lambda: a @ 2), outcome(lambda: a * "text"))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        sent()[0, 9] = 1
        show(sent() / 0.5)
    print([(each.category.__name__, each.filename == __file__) for each in caught])


def case_a_matrix_that_scipy_keeps_taking_is_seldom_sent():
    a, x = banded(), ramp()
    with ca.profile() as counts:
        for _ in range(96):
            a.data[0] += 1
            y = a @ x
    assert counts.bytes_to_device < 8 * 5 * BYTES
    show(y)


main(globals())
