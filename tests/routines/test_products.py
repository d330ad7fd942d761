"""Matrix products and `einsum` against NumPy. Integers make most of the comparisons exact."""

import numpy as np
import pytest
from comparing import assert_same, check, sample, table

import clarray as ca


def small(shape, dtype="int32", seed=0):
    """Values whose sums of products are exact in every dtype."""
    values = np.random.default_rng(seed).integers(-3, 4, (2, *shape))
    kind = np.dtype(dtype).kind
    return np.asarray({"c": values[0] + 1j * values[1], "b": values[0] > 1}.get(kind, values[0])).astype(
        dtype
    )


def operands(*shapes, dtype="int32"):
    return [small(shape, dtype, seed) for seed, shape in enumerate(shapes)]


NAMES = ["matmul", "vecdot", "matvec", "vecmat", "dot", "vdot", "inner", "outer", "kron", "tensordot"]
NAMES = [name for name in NAMES if hasattr(np, name)]
#: The functions that take each pair of shapes. `outer` and `kron` take all.
SHAPES = {
    ((), ()): "dot vdot inner",
    ((), (2, 3)): "dot inner",
    ((3,), (3,)): "matmul vecdot dot vdot inner",
    ((3,), (1,)): "",
    ((2, 3), (3,)): "matmul vecdot matvec dot inner",
    ((3,), (3, 2)): "matmul vecmat dot",
    ((2, 3), (3, 2)): "matmul vecmat dot vdot",
    ((2, 3), (2, 3)): "vecdot matvec vdot inner tensordot",
    ((2, 2, 3), (2, 3)): "vecdot matvec inner tensordot",
    ((2, 3), (2, 3, 2)): "matmul vecmat dot tensordot",
    ((2, 1, 2, 3), (2, 3, 3)): "matmul matvec vecmat dot inner tensordot",
    ((2, 0), (0, 2)): "matmul vecmat dot vdot",
    ((0, 3), (3,)): "matmul vecdot matvec dot inner",
    ((3, 2, 2), (2, 2)): "matmul vecdot vecmat dot inner tensordot",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_shapes(name):
    refusal = (IndexError, ValueError) if name == "tensordot" else ValueError
    for shapes, takers in SHAPES.items():
        is_taken = name in ("outer", "kron", *takers.split())
        check(
            lambda xp, a, b: getattr(xp, name)(a, b), *operands(*shapes), raises=None if is_taken else refusal
        )


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("pair", ["? ?", "i1 u1", "f2 f2", "c8 f4"])
def test_dtypes_and_views(name, pair):
    a, b = (small((3, 3), dtype, seed) for seed, dtype in enumerate(pair.split()))
    check(lambda xp, a, b: getattr(xp, name)(a.T, b[::-1]), a, b, atol=1e-30)


@table(
    "call",
    [
        lambda xp, a, b: xp.matmul(a, b, dtype="int64"),
        lambda xp, a, b: xp.matmul(a, b, dtype="uint8", casting="unsafe"),
        lambda xp, a, b: xp.matmul(a, b, xp.zeros((2, 2, 3, 3), "int64")),
        lambda xp, a, b: xp.matmul(a, b, out=a),
        lambda xp, a, b: xp.matmul(a, b, order="F").strides,
        lambda xp, a, b: xp.matmul(a, b, axes=[(0, 2), (1, 0), (2, 0)]),
        lambda xp, a, b: xp.vecdot(a, b, axis=1),
        lambda xp, a, b: xp.vecdot(a, b, axis=-2, keepdims=True),
        lambda xp, a, b: xp.vecdot(a, b, axes=[1, (0,)]),
        lambda xp, a, b: xp.vecdot(a, b, axes=[1, 0], keepdims=True),
        lambda xp, a, b: xp.vecdot(b[0], b[1], out=xp.zeros((), "int64")),
        lambda xp, a, b: xp.dot(b, 2),
        lambda xp, a, b: b.dot(b, xp.zeros((3, 3), "int32")),
        lambda xp, a, b: xp.outer(b[0], [1, 2], out=xp.zeros((3, 2))),
        lambda xp, a, b: xp.tensordot(a, b, 0),
        lambda xp, a, b: xp.tensordot(a, b, (1, -1)),
        lambda xp, a, b: xp.tensordot(a, b, ([2, 1], [0, 1])),
        lambda xp, a, b: a.__imatmul__(b) is a,
        lambda xp, a, b: (a[0].__imatmul__(a[0]), a),
        lambda xp, a, b: b[0].__imatmul__(b),
        lambda xp, a, b: (np.matmul(a, b), np.dot(b, b), np.einsum("ii", b), np.vecdot(b, b, axis=0)),
    ],
    TypeError=[
        lambda xp, a, b: xp.matmul(a, b, dtype="uint8"),
        lambda xp, a, b: xp.matmul(a, b, out=(xp.zeros((2, 3, 3), "bool"),)),
        lambda xp, a, b: xp.matmul(a, b, axis=0),
        lambda xp, a, b: xp.vecdot(a, b, axes=[1, 0], axis=0),
        lambda xp, a, b: b.__imatmul__(b * 0.5),
    ],
    ValueError=[
        lambda xp, a, b: xp.matmul(a[:, :1], b, out=xp.zeros((2, 3, 3), "int32")),
        lambda xp, a, b: xp.matmul(a, b, axes=[(0, 2), (1, 0)]),
        lambda xp, a, b: xp.matmul(a, b, axes=[(0, 0), (1, 0), (0, 1)]),
        lambda xp, a, b: xp.matmul(a, 2),
        lambda xp, a, b: xp.dot(b, b, xp.zeros((3, 3), "int64")),
        lambda xp, a, b: xp.dot(b, b, xp.zeros((3, 3), "int32").T),
        lambda xp, a, b: xp.tensordot(a, b, ([0], [0])),
        lambda xp, a, b: xp.tensordot(a, b, ([1, 1], [0, 1])),
        lambda xp, a, b: xp.tensordot(a, b, 3),
        lambda xp, a, b: b.__imatmul__(b[0]),
        lambda xp, a, b: b.__imatmul__(a),
    ],
    AxisError=[
        lambda xp, a, b: xp.matmul(a, b, axes=[0, (1, 0), (0, 1)]),
        lambda xp, a, b: xp.vecdot(a, b, axis=2),
    ],
)
def test_arguments(call, raises):
    check(call, *operands((2, 3, 3), (3, 3)), raises=raises)


EINSUMS = [
    ("ij,jk", (2, 3), (3, 4)),
    ("ij,jk->ki", (2, 3), (3, 4)),
    ("ba", (2, 3)),
    ("aB", (2, 3)),
    ("ii", (3, 3)),
    ("iji->j", (3, 2, 3)),
    ("ij->", (2, 3)),
    ("ij->i", (2, 1)),
    ("i,i", (3,), (3,)),
    ("i,i", (3,), (1,)),
    ("i,j", (3,), (2,)),
    (",", (), ()),
    (",ij->ji", (), (2, 3)),
    ("ij,ji->i", (2, 3), (3, 2)),
    ("ij,j", (2, 3), (3,)),
    ("ij,k->i", (2, 3), (4,)),
    ("iij,jkk", (2, 2, 3), (3, 2, 2)),
    ("bhqd,bkhd->bqhk", (2, 2, 3, 2), (2, 3, 2, 2)),
    ("ijk,jil->kl", (2, 3, 2), (3, 2, 4)),
    ("...ij,...jk", (2, 1, 2, 3), (3, 3, 2)),
    ("i...j, j... -> ...i", (2, 2, 3), (3, 1)),
    ("ij,jk,kl,l->i", (2, 3), (3, 4), (4, 2), (2,)),
    ("ij,ij,ij->j", (2, 3), (2, 3), (1, 3)),
    ("i,j,k->kij", (2,), (3,), (2,)),
    ("ij,jk", (2, 0), (0, 4)),
    ("ij,jk,k", (0, 2), (2, 3), (3,)),
    ("i,i", (0,), (1,)),
]
BAD_EINSUMS = [
    ("ij,jk", (2, 3), (2, 3)),
    ("ii", (1, 3)),
    ("i", (2, 3)),
    ("ijk...", (2, 3)),
    ("i,j", (2,)),
    ("i", (2,), (2,)),
    ("i->ii", (2,)),
    ("i->j", (2,)),
    ("i1", (2, 2)),
    ("..i", (2, 2)),
    ("...i...", (2, 2)),
    ("i-i", (2,)),
    ("i->i->i", (2,)),
    ("i->i,", (2,)),
    ("...i->i", (2, 2)),
    ("...,...", (2,), (3,)),
    ("",),
]


@table("case", EINSUMS, ValueError=BAD_EINSUMS, ids=str)
def test_einsum(case, raises):
    check(lambda xp, *arrays: xp.einsum(case[0], *arrays), *operands(*case[1:]), raises=raises)


@table(
    "call",
    [
        lambda xp, a: xp.einsum(a, [0, 27], a, [27, 1]),
        lambda xp, a: xp.einsum(a, [..., 0], a, [0, 1], [1, ...]),
        lambda xp, a: xp.einsum("ij,j", a, [1, 2, 3]),
        lambda xp, a: xp.einsum("ij,jk", a, a, dtype="int64"),
        lambda xp, a: xp.einsum("ij->i", a * 50, dtype="int8", casting="unsafe"),
        lambda xp, a: xp.einsum("ij,jk", a > 0, a > 1),
        lambda xp, a: xp.einsum("ij,jk", a, a, order="F").strides,
        lambda xp, a: xp.einsum("ij,jk", a, a, out=xp.zeros((3, 3), "int64")),
        lambda xp, a: xp.einsum("ij->ji", a, out=a),
        lambda xp, a: xp.einsum("...i->i", a, optimize=True),
        lambda xp, a: xp.einsum("ij,jk,kl", a, a, a, optimize="optimal"),
        lambda xp, a: xp.einsum("ij,jk,kl", a, a, a, optimize=("greedy", 1)),
        lambda xp, a: xp.einsum("ij,jk,kl", a, a, a, optimize=["einsum_path", (0, 2), (0, 1)]),
        lambda xp, a: xp.einsum_path("ij,jk,k", a, a, a[0]),
        lambda xp, a: (xp.einsum("ii->i", a).fill(9), a),
        lambda xp, a: (xp.einsum("ij->i", a[:, :1]).fill(9), a),
    ],
    ValueError=[
        lambda xp, a: xp.einsum(a, [0, 52]),
        lambda xp, a: xp.einsum("ij,jk", a, a, out=xp.zeros(3, "int32")),
    ],
    TypeError=[
        lambda xp, a: xp.einsum(a, [0, 1.0]),
        lambda xp, a: xp.einsum("ij,jk", a, a, dtype="int8"),
        lambda xp, a: xp.einsum("ij,jk", a, a, out=xp.zeros((3, 3), "int8")),
    ],
    KeyError=[lambda xp, a: xp.einsum("ij,jk,kl", a, a, a, optimize="quickest")],
)
def test_einsum_arguments(call, raises):
    check(call, small((3, 3)), raises=raises)


@pytest.mark.parametrize("path", [[(0, 1)], [(0, 3), (0, 1)], [(1, 1), (0, 1)]])
def test_einsum_refuses_a_bad_path(path):
    with pytest.raises((ValueError, RuntimeError), match="path"):
        ca.einsum("i,i,i", *[ca.ones(2)] * 3, optimize=["einsum_path", *path])


def test_einsum_keeps_float16_intermediates_wide():
    large, tiny = np.full(4, 300, "float16"), np.full(4, 2**-10, "float16")
    path = ["einsum_path", (0, 1), (0, 1)]
    assert_same(ca.einsum("i,i,i", large, ca.array(large), tiny, optimize=path), np.float16(360000 / 1024))


def test_dot_products_fuse_with_their_operands():
    host = sample((4, 8))
    x = ca.array(host)
    for call in (ca.vecdot, ca.vdot, lambda a, b: ca.einsum("ij,ij->i", a, b)):
        with ca.profile() as p:
            total = call(x + 1, x - 1).get()
        assert p.launches == 1
        assert total.sum() == pytest.approx((host**2 - 1).sum(), rel=1e-5)


def test_an_empty_sum_is_zero_beside_an_infinite_factor():
    check(lambda xp, a, b: xp.einsum("i,j->i", a, b), np.array([np.inf, 1]), np.zeros(0))
