"""Results that own their data in NumPy have no `base`, although ours are often views of a temporary."""

import numpy as np
import pytest

import clarray as ca

MATRIX = np.array([[4.0, 1, 2], [1, 5, 1], [2, 1, 6]], "float32")
STACK = np.stack([MATRIX, MATRIX + 1])

CALLS = {
    "sort": lambda xp, a: xp.sort(a),
    "sort down": lambda xp, a: xp.sort(a[0], 0),
    "partition": lambda xp, a: xp.partition(a, 1),
    "vecdot": lambda xp, a: xp.vecdot(a, a, keepdims=True),
    "matvec": lambda xp, a: xp.matvec(a, a[0, 0]),
    "vecmat": lambda xp, a: xp.vecmat(a[0, 0], a),
    "dot": lambda xp, a: xp.dot(a, a),
    "inner": lambda xp, a: xp.inner(a, a),
    "cov": lambda xp, a: xp.cov(a[0], dtype="float32"),
    "geomspace": lambda xp, a: xp.geomspace(a[0, 0], 100, 4),
    "nanvar": lambda xp, a: xp.nanvar(a, 0),
    "nanstd": lambda xp, a: xp.nanstd(a, 1),
    "solve": lambda xp, a: xp.linalg.solve(a, a[0, 0]),
    **{
        name: lambda xp, a, name=name: getattr(xp.linalg, name)(a)
        for name in ("inv", "det", "slogdet", "cholesky", "eigh", "eigvalsh", "qr", "svd", "svdvals")
    },
    "beta": lambda xp, a: xp.random.default_rng(0).beta(a, 1),
    "integers": lambda xp, a: xp.random.default_rng(0).integers(5, size=3),
    "choice": lambda xp, a: xp.random.default_rng(0).choice(a[0, 0], 2),
    "permutation": lambda xp, a: xp.random.default_rng(0).permutation(a),
    "permuted": lambda xp, a: xp.random.default_rng(0).permuted(a, axis=1),
}


def bases(results):
    return [result.base for result in (results if isinstance(results, tuple) else [results])]


@pytest.mark.slow
@pytest.mark.parametrize("name", CALLS)
def test_a_new_result_owns_its_data(name):
    if not hasattr(np, name) and name in ("matvec", "vecmat"):
        pytest.skip("needs NumPy 2.2")
    assert all(base is None for base in bases(CALLS[name](np, STACK)))
    assert all(base is None for base in bases(CALLS[name](ca, ca.asarray(STACK))))


def test_squeeze_with_nothing_to_drop_gives_the_array_itself():
    a = ca.asarray(STACK)
    assert ca.squeeze(a) is a.squeeze() is a.squeeze(()) is a
    assert a[:1].squeeze().base is a
