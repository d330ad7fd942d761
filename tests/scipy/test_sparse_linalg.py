"""Linear operators, iterative solvers and eigenvalues against SciPy's."""

import pickle

import numpy as np
import pytest

pytest.importorskip("scipy")

import scipy
from sparse_cases import agree, dense, lines, matrix, on_device

import clarray as ca
from clarray.runtime.transfers import Transfers
from clarray.scipy.sparse import linalg

N = 10


def problems(dtype="f8"):
    rng, turn = np.random.default_rng(0), 1j if np.dtype(dtype).kind == "c" else 1
    upper = scipy.sparse.diags_array([rng.uniform(-1, 1, N - k) * turn for k in (1, 3)], offsets=[1, 3])
    diagonal = scipy.sparse.diags_array(np.linspace(3, 8, N))
    found = {
        "S": upper + upper.T.conj() + diagonal,
        "G": upper + diagonal,
        "T": scipy.sparse.vstack([upper + diagonal, upper.tocsr()[:4]]),
        "P": diagonal.power(-1),
    }
    vectors = {"b": rng.normal(size=N), "c": rng.normal(size=N + 4), "X": rng.normal(size=(N, 2))}
    return {k: v.tocsr().astype(dtype) for k, v in found.items()} | {
        k: v.astype(dtype) for k, v in vectors.items()
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    lines("""
    L @ x, L(X), L.H @ y, L.T @ y, y @ L, L.rmatmat(L @ X), L.matvec(x[:, None]), L.shape, L.dtype
    (2j * L - L / 2) @ x, (2j * L).H @ y, (L.H @ L) ** 2 @ x, (L @ L.T).T @ y, (-L).dtype, L @ sp.csr_array(X)
    F = la.LinearOperator((5, 7), lambda v: A @ v, lambda v: A.T.conj() @ v); F @ X, F.H @ y, F.T @ y, F.dtype
    F = type("F", (la.LinearOperator,), {"_matmat": lambda s, v: 2 * v})(float, (7, 7)); F @ x, (F + F) @ X
    la.aslinearoperator(A.toarray()).H @ y
    L @ y  # ValueError
    L + L.T  # ValueError
    L @ L  # ValueError
    L**2  # ValueError
    L @ 2  # ValueError
    la.LinearOperator((7,), abs)  # ValueError
    la.LinearOperator((7, 7), abs).rmatvec(x)  # NotImplementedError
    la.aslinearoperator("A")  # TypeError
    """),
)
@pytest.mark.needs_float64
def test_operators(code):
    inputs = {"x": dense(7, "c16", 1, 1), "X": dense((7, 2), "c16", 2, 1), "y": dense(5, "c16", 3, 1)}
    agree(f"L = la.aslinearoperator(A); {code}", A=matrix("csr_array", dtype="c16"), **inputs)


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    lines("""
    la.cg(S, b, rtol=1e-3), la.cg(S, b[:, None], b, M=P, atol=0.1), la.cg(S, b, maxiter=2), la.cg(S, 0 * b)
    seen = []; la.cg(S, b, "Mb", rtol=1e-2, M=P, callback=lambda x: seen.append(x.copy())), seen
    la.bicgstab(G, b, rtol=1e-3), la.bicgstab(G, b, b, M=P, rtol=0.01), la.bicgstab(G, b, maxiter=1)
    seen = []; la.bicgstab(G, b, rtol=1e-2, callback=lambda x: seen.append(x.copy())), seen
    la.bicgstab(sp.csr_array([[0.0, 1], [-1, 0]]), xp.array([1.0, 0])), la.bicgstab(sp.eye(N), b)
    la.gmres(G, b, rtol=1e-3), la.gmres(G, b, b, M=P, restart=2, rtol=0.02)
    seen = []; la.gmres(G, b, restart=2, maxiter=3, callback=seen.append, callback_type="legacy"), seen
    la.gmres(sp.eye(N), b), la.cg(sp.eye(N), b), la.minres(sp.eye(N), b), la.lsqr(sp.eye(N), b)[:3]
    la.minres(S, b, rtol=1e-3), la.minres(S, b, shift=5, maxiter=4)
    la.minres(S, b, b, M=P, rtol=0.01, check=True)
    la.lsqr(T, c, atol=1e-2, btol=1e-2), la.lsqr(T, c, 0.5, iter_lim=3, calc_var=True, x0=b)
    la.lsqr(T, 0 * c), la.lsmr(T, 0 * c), la.minres(S, 0 * b), la.gmres(G, 0 * b)
    la.lsmr(T, c, atol=1e-2, btol=1e-2), la.lsmr(T, c, 0.5, maxiter=3, x0=b), la.lsmr(T.T, b, conlim=1.2)
    la.cg(T, c)  # ValueError
    la.cg(S, c)  # ValueError
    la.cg(S, b, atol=-1)  # ValueError
    la.bicgstab(S, b, M=T)  # ValueError
    la.gmres(S, b, callback_type="other")  # ValueError
    la.minres(S, b, M=-P)  # ValueError
    la.minres(G, b, check=True)  # ValueError
    la.lsqr(T, b)  # ValueError
    la.eigsh(T)  # ValueError
    la.eigsh(S, 0)  # ValueError
    la.eigsh(S, N)  # TypeError
    la.eigsh(S, which="LR")  # ValueError
    la.eigsh(S, 3, ncv=3)  # ValueError
    la.eigsh(S, OPinv=P)  # ValueError
    la.svds(T, N)  # ValueError
    la.svds(T, 2, v0=c)  # ValueError
    la.lobpcg(S, b)  # ValueError
    la.lobpcg(S, 0 * X)  # ValueError
    """),
)
@pytest.mark.needs_float64
def test_solvers_stop_at_scipys_iterate(code):
    agree(code, rtol=1e-9, atol=1e-12, N=N, **problems())


@pytest.mark.slow
def test_solvers_in_complex64():
    code = "la.cg(S, b, maxiter=3), la.bicgstab(G, b, maxiter=2), la.gmres(G, b, restart=3, maxiter=1)"
    agree(f"{code}, la.lsmr(T, c, maxiter=2)[:3]", rtol=1e-4, atol=1e-6, **problems("c8"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cg", "bicgstab"])
def test_a_solver_waits_less_than_once_an_iteration(name, monkeypatch):
    a = on_device(scipy.sparse.diags_array(np.geomspace(1, 1e6, 24)).tocsr())
    b, reads = ca.ones(24), []
    read = Transfers.download
    monkeypatch.setattr(Transfers, "download", lambda *given: (reads.append(1), read(*given))[1])
    assert getattr(linalg, name)(a, b, maxiter=16)[1] == 16
    assert len(reads) <= (18 if b.device.features.is_cpu else 11) + 1


def test_a_users_operator_is_not_called_ahead():
    a, b, calls, seen = on_device(problems()["S"]), ca.ones(N), [], []
    linalg.cg(a, b, rtol=0.02, callback=seen.append)
    linalg.cg(linalg.LinearOperator((N, N), lambda x: (calls.append(1), a @ x)[1], dtype=float), b, rtol=0.02)
    assert len(calls) == len(seen) > 0


def assert_eigenpairs(a, found, wanted, mass=None, atol=1e-9):
    values, vectors = (x.get() for x in found)
    weighted = vectors if mass is None else mass @ vectors
    np.testing.assert_allclose(values, wanted, atol=atol)
    np.testing.assert_allclose(a @ vectors, weighted * values, atol=atol**0.5)
    np.testing.assert_allclose(vectors.T.conj() @ weighted, np.eye(len(values)), atol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dtype", "options", "picks"),
    [
        ("f8", {"which": "SA", "ncv": 7, "tol": 1e-5}, [0, 1]),
        ("f8", {"which": "BE"}, [0, -2, -1]),
        ("c16", {}, [-2, -1]),
    ],
)
@pytest.mark.needs_float64
def test_eigsh(dtype, options, picks):
    a = problems(dtype)["S"]
    assert_eigenpairs(
        a, linalg.eigsh(on_device(a), len(picks), **options), np.linalg.eigvalsh(a.toarray())[picks]
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    [
        "[la.eigsh(S - 5 * sp.eye(N), 3, which=w, return_eigenvectors=False) for w in ('SM', 'SA')]",
        "la.eigsh(S, 2, M=P, Minv=P.power(-1))[0]",
        "[la.eigsh(S[:4, :4], 2, P[:4, :4], 12, mode=m)[0] for m in ('normal', 'buckling', 'cayley')]",
    ],
)
@pytest.mark.needs_float64
def test_eigenvalues(code, host_fallback):
    agree(code, rtol=1e-9, N=N, **problems())


@pytest.mark.needs_float64
def test_eigsh_finds_repeated_eigenvalues_beyond_an_invariant_space():
    a = scipy.sparse.diags_array([2.0, 2, 2, 1, 1, 0]).tocsr()
    assert_eigenpairs(a, linalg.eigsh(on_device(a), 4), [1, 2, 2, 2])


def test_eigsh_says_when_it_fails_or_needs_the_host():
    a = on_device(problems()["S"])
    with pytest.raises(linalg.ArpackNoConvergence) as caught:
        linalg.eigsh(a, 2, ncv=3, maxiter=1)
    assert pickle.loads(pickle.dumps(caught.value)).eigenvectors.shape == (N, 0)
    with pytest.raises(NotImplementedError, match="splu"):
        linalg.eigsh(a, 2, sigma=1)


@pytest.mark.slow
@pytest.mark.parametrize("is_wide", [False, True])
@pytest.mark.needs_float64
def test_svds(is_wide):
    a = problems()["T"].T if is_wide else problems()["T"]
    u, s, vh = (x.get() for x in linalg.svds(on_device(a), 2))
    np.testing.assert_allclose(s, np.linalg.svd(a.toarray())[1][1::-1], rtol=1e-12)
    np.testing.assert_allclose(a @ vh.T, u * s, atol=1e-12)
    np.testing.assert_allclose(a.T @ u, vh.T * s, atol=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize(("dtype", "scale"), [("f4", 1e-25), ("c8", 1e20), ("f8", 1e-200), ("f8", 1e200)])
@pytest.mark.parametrize(
    "code",
    lines("""
    la.eigsh(D * s, 2)[0] / s
    la.eigsh(D, 2, v0=X[:, 0] * s)[0]
    la.eigsh(D * s, 2, sigma=0, which="SM", OPinv=D.power(-1) / s)[0] / s
    la.svds(D * s, 2)[1] / s
    la.svds(D * s, 2, v0=X[:, 0] * s, solver="propack")[1] / s
    la.svds(D * s, 2, solver="lobpcg")[1] / s
    la.lobpcg(D * s, X, tol=s / 100)[0][::-1] / s
    la.lobpcg(D, X * s, tol=0.01)[0][::-1]
    ca.stack([la.norm(D[:-1] * s, 2), la.norm(D * s, 2)]) / s
    """),
)
def test_spectra_of_badly_scaled_matrices(code, dtype, scale):
    diagonal = scipy.sparse.diags_array(np.arange(1, N + 1).astype(dtype)).tocsr()
    names = {
        "la": linalg,
        "ca": ca,
        "s": scale,
        "D": on_device(diagonal),
        "X": on_device(problems(dtype)["X"]),
    }
    np.testing.assert_allclose(eval(code, names).get(), [N - 1, N], rtol=1e-4)


def test_eigsh_and_svds_do_not_square_out_of_range():
    a = on_device(scipy.sparse.diags_array(np.arange(1, 5, dtype="f4") * 1e-25).tocsr())
    for found in (linalg.eigsh(a, 2)[0], linalg.svds(a, 2)[1]):
        np.testing.assert_allclose(found.get(), [3e-25, 4e-25], rtol=1e-5)


@pytest.mark.slow
@pytest.mark.needs_float64
def test_lobpcg():
    a, mass, guess = (problems()[name] for name in "SPX")
    found = linalg.lobpcg(on_device(a), ca.asarray(guess), B=on_device(mass), tol=1e-5)
    assert_eigenpairs(a, found, scipy.linalg.eigvalsh(a.toarray(), mass.toarray())[:-3:-1], mass)


@pytest.mark.slow
@pytest.mark.needs_float64
def test_lobpcg_with_constraints_and_functions():
    a, inverse, guess = (problems()[name] for name in "SPX")
    values, vectors = np.linalg.eigh(a.toarray())
    options = {"M": on_device(inverse), "Y": vectors[:, :1], "largest": False, "retLambdaHistory": True}
    *found, history = linalg.lobpcg(on_device(a).dot, guess[:, :1], tol=1e-5, maxiter=40, **options)
    assert_eigenpairs(a, found, values[1:2], atol=1e-8)
    assert float(history[0]) > float(history[-1]) == float(found[0][0])
    with pytest.warns(UserWarning, match="residuals"):
        linalg.lobpcg(on_device(a), guess[:, :1], maxiter=0)
