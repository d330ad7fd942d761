"""The shapes, dtypes and errors of `linalg`'s functions, and the values of the thin ones, beside NumPy's."""

import inspect
import pickle

import numpy as np
import pytest
from comparing import assert_same, check, sample, table

import clarray as ca

SQUARE_FUNCTIONS = ["inv", "det", "slogdet", "cholesky"]


def definite(shape, dtype="float64"):
    noise = sample(shape, dtype if np.dtype(dtype).kind in "fc" else "bool").astype(dtype)
    return noise + np.eye(*shape[-2:], dtype=dtype) * np.dtype(dtype).type(20)


def same(name, *inputs, rtol=1e-12, raises=None, **options):
    check(
        lambda xp, *x: getattr(xp.linalg, name)(*x, **options), *inputs, rtol=rtol, atol=rtol, raises=raises
    )


def test_every_name_is_there_with_numpys_parameters():
    assert ca.linalg.LinAlgError is np.linalg.LinAlgError
    for name in set(np.linalg.__all__) - {"LinAlgError"}:
        ours, theirs = (inspect.signature(getattr(xp.linalg, name)).parameters for xp in (ca, np))
        assert [(p.name, p.kind) for p in ours.values()] == [(p.name, p.kind) for p in theirs.values()]


def test_numpys_functions_dispatch():
    a, b = definite((3, 3)), sample(3, "float64")
    assert_same(np.linalg.solve(a, ca.asarray(b)), np.linalg.solve(a, b), rtol=1e-13)
    assert_same(np.linalg.multi_dot([a, ca.asarray(a), b]), a @ a @ b, rtol=1e-13)
    assert_same(np.linalg.trace(ca.asarray(a)[None]), np.linalg.trace(a[None]), rtol=1e-13)
    result = pickle.loads(pickle.dumps(np.linalg.slogdet(ca.asarray(a))))
    assert result._fields == ("sign", "logabsdet")
    assert_same(result.logabsdet, np.linalg.slogdet(a).logabsdet, rtol=1e-13)


@pytest.mark.parametrize("name", SQUARE_FUNCTIONS)
class TestSquareFunctions:
    @table("dtype", ["bool", "int8", "float32", "complex128"], TypeError=["float16"])
    def test_dtypes(self, name, dtype, raises):
        a = np.eye(3, dtype=bool) if dtype == "bool" else definite((3, 3), dtype)
        same(name, a, rtol=1e-5, raises=raises)

    @table("shape", [(0, 0), (2, 0, 0), (0, 3, 3), (2, 1, 3, 3)], LinAlgError=[(2, 3), (2, 3, 0)])
    def test_shapes(self, name, shape, raises):
        same(name, definite(shape), raises=raises)

    @table("a", [[[4, 1], [1, 3]]], LinAlgError=[2.0, [1.0, 2.0]])
    def test_host_data(self, name, a, raises):
        same(name, a, raises=raises)

    @pytest.mark.parametrize("a", [[[1, 2], [2, 4]], [[0.0]]])
    def test_singular_matrices(self, name, a):
        same(name, a, raises=None if "det" in name else np.linalg.LinAlgError)


def test_scalar_results_are_snapshots():
    a = ca.eye(2)
    for result in (ca.linalg.det(a), *ca.linalg.slogdet(a), ca.linalg.norm(a), ca.linalg.cond(a, 1)):
        alias = result
        alias += 1
        assert alias is not result


@table(
    ("a", "b"),
    [
        ((3, 3), (3,)),
        ((2, 3, 3), (3,)),
        ((3, 3, 3), (3, 3)),
        ((3, 3), (2, 4, 3, 2)),
        ((1, 1, 3, 3), (2, 3, 1)),
        ((2, 1, 3, 3), (4, 3, 2)),
        ((0, 0), (0,)),
        ((3, 3), (3, 0)),
        ((0, 3, 3), (3,)),
        ((3, 3), (0, 3, 1)),
    ],
    ValueError=[((3, 3), ()), ((3, 3), (2,)), ((2, 3, 3), (2, 3)), ((2, 3, 3), (4, 3, 1))],
    LinAlgError=[((3, 2), (3,))],
)
def test_solve_shapes(a, b, raises):
    same("solve", definite(a), sample(b, "float64"), raises=raises)


@table(
    ("a", "b"),
    [("float32", "int8"), ("float32", "complex64"), ("complex64", "float64")],
    TypeError=[("float32", "float16")],
)
def test_solve_dtypes(a, b, raises):
    same("solve", definite((3, 3), a), sample(3, b), rtol=1e-5, raises=raises)


def test_a_singular_matrix_raises_without_right_hand_sides():
    same("solve", np.zeros((2, 2)), np.zeros((2, 0)), raises=np.linalg.LinAlgError)


@table(
    ("a", "b", "axes"),
    [((2, 2, 4), (2, 2), None), ((4, 2, 2), (4,), None), ((2, 4, 2), (4,), (2, 0)), ((1, 1), (1, 1), None)],
    ValueError=[((2, 4, 2), (4,), (-1,))],
    LinAlgError=[((2, 3, 4), (2, 3), None)],
)
def test_tensorsolve(a, b, axes, raises):
    same("tensorsolve", sample(a, "float64"), sample(b, "float64"), axes=axes, raises=raises)


@table(
    ("shape", "ind"), [((2, 2, 4), 2), ((4, 2, 2), 1)], LinAlgError=[((4, 2, 2), 2)], ValueError=[((2, 2), 0)]
)
def test_tensorinv(shape, ind, raises):
    same("tensorinv", sample(shape, "float64"), ind=ind, raises=raises)


@table("n", [0, 1, 2, 11, -1, -3, np.int8(3)], TypeError=[1.5])
@pytest.mark.parametrize("dtype", ["int32", "float64"])
def test_matrix_power(n, dtype, raises):
    same("matrix_power", definite((2, 3, 3), dtype), n, raises=raises)


@table("shape", [(0, 0)], LinAlgError=[(3,), (2, 3)])
def test_matrix_power_shapes(shape, raises):
    same("matrix_power", np.ones(shape), 2, raises=raises)


@table(
    "shapes",
    [
        [(2, 2, 3), (3,)],
        [(2, 3), (3, 4), (4, 2)],
        [(3,), (3, 4), (4, 2)],
        [(2, 3), (3, 4), (4,)],
        [(3,), (3, 1), (1, 4), (4, 2), (2,)],
    ],
    ValueError=[[(2, 3)], [(2, 3), (4, 4), (4, 2)]],
    LinAlgError=[[(2, 3), (3,), (3, 2)]],
)
def test_multi_dot(shapes, raises):
    check(
        lambda xp, *x: xp.linalg.multi_dot(x),
        *(sample(shape, "float64") for shape in shapes),
        rtol=1e-12,
        raises=raises,
    )


@pytest.mark.slow
def test_multi_dot_refuses_a_long_vector():
    with pytest.raises(np.linalg.LinAlgError):
        ca.linalg.multi_dot(ca.ones(1 << 14, "float32"))


def test_multi_dot_takes_the_cheap_order_and_fills_out():
    column, out = ca.asarray(np.ones((300, 1))), ca.empty((300, 1))
    with ca.profile() as counts:
        before = ca.get_default_memory_pool().used_bytes()
        assert ca.linalg.multi_dot([column, column.T, column], out=out) is out
    assert counts.peak_bytes - before < 300 * 300
    assert_same(out, np.full((300, 1), 300.0))


def norm_with_a_zero(order, axis, keepdims, raises):
    x = sample((2, 3, 2), "float64")
    x[0, 0, 0] = 0
    same("norm", x, order, axis, keepdims, raises=raises)
    same("norm", x[0] if isinstance(axis, tuple) else x[0, 0], order, None, keepdims, raises=raises)
    if order is None:
        same("norm", x, order, None, keepdims)
    else:
        same("norm", x, order, None, keepdims, raises=ValueError)


@table("order", [None, 0, 1, 2, 3, -1, -2, 0.5, np.inf, -np.inf], ValueError=["fro", "nuc", "other"])
def test_norm_of_vectors(order, raises):
    norm_with_a_zero(order, -2, True, raises)


@table("order", [None, 1, 2, -1, -2, np.inf, -np.inf, "fro", "nuc"], ValueError=[0, 3, 0.5, "other"])
@pytest.mark.parametrize(("axis", "keepdims"), [((2, 0), True), ((1, 2), False)])
def test_norm_of_matrices(order, axis, keepdims, raises):
    norm_with_a_zero(order, axis, keepdims, raises)


@pytest.mark.parametrize("order", [None, 0, 1, 3, np.inf])
@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "complex64"])
def test_norm_dtypes(order, dtype):
    same("norm", sample(5, dtype), order, rtol=2e-3)


@pytest.mark.parametrize("order", [None, 1, 2, np.inf, -np.inf])
@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (0, 2)])
def test_norm_of_nothing(shape, order):
    if np.lib.NumpyVersion(np.__version__) < "2.3.0":
        pytest.skip("older NumPy raises for the largest of nothing")
    is_refused = (order == -np.inf and shape[:1] == (0,)) or (order is not None and not shape)
    same("norm", np.full(shape, -2.0), order, raises=ValueError if is_refused else None)


@table("axis", [], AxisError=[2, (0, 2)], ValueError=[(0, 0), (0, -2), ()], TypeError=[[0, 1], "x"])
def test_norm_with_bad_axes(axis, raises):
    same("norm", np.ones((2, 2)), 1, axis, raises=raises)


def test_a_norm_is_one_kernel():
    x = ca.asarray(sample((3, 5)))
    with ca.profile() as counts:
        ca.linalg.norm(x - 1, axis=1)
    assert counts.launches == 1


def test_the_squares_of_float16_do_not_overflow():
    assert_same(ca.linalg.norm(np.float16([300, 400])), np.float16(500))


@table("axis", [None, 1, (2, 0), (0, 1, 2), ()], ValueError=[(0, 0)], AxisError=[3])
@pytest.mark.parametrize(("order", "keepdims"), [(2, False), (np.inf, True), (1, False)])
def test_vector_norm(axis, order, keepdims, raises):
    x = sample((2, 3, 2), "float64")
    same("vector_norm", x, axis=axis, keepdims=keepdims, ord=order, raises=raises)
    same("vector_norm", x, axis=axis, keepdims=keepdims, ord="fro", raises=ValueError)


@table("shape", [(2, 3, 2)], AxisError=[(3,)])
def test_matrix_norm(shape, raises):
    same("matrix_norm", sample(shape, "float64"), raises=raises)
    same("matrix_norm", sample(shape, "float64"), ord=-1, keepdims=True, raises=raises)


@table("p", [None, -2, 1, -1, np.inf, "fro"], ValueError=[3])
def test_cond(p, raises):
    same("cond", np.stack([definite((3, 3)), np.zeros((3, 3)), np.diag([1, 0, 1])]), p, raises=raises)
    same("cond", np.ones((0, 2, 2)), p, raises=raises)
    same("cond", sample((2, 3), "float64"), p, raises=None if p in (None, -2) else np.linalg.LinAlgError)
    for shape in [(0, 0), (3,)]:
        same("cond", sample(shape, "float64"), p, raises=np.linalg.LinAlgError)


@pytest.mark.slow
def test_cond_dtypes_and_nan():
    same("cond", definite((3, 3), "complex64"), 1, rtol=1e-5)
    same("cond", definite((3, 3), "int8"), "nuc")
    same("cond", definite((3, 3), "float16"), 1, raises=TypeError)
    same("cond", np.array([[1, np.nan], [0, 1]]), 1)


@table(
    ("name", "shapes", "options"),
    [
        ("cross", [(3, 2), (3, 1)], {"axis": 0}),
        ("diagonal", [(2, 3, 4)], {"offset": 1}),
        ("matmul", [(2, 2, 3), (3,)], {}),
        ("matrix_transpose", [(2, 3, 4)], {}),
        ("outer", [(2,), (3,)], {}),
        ("tensordot", [(2, 3), (3, 2)], {"axes": 1}),
        ("trace", [(2, 3, 4)], {"offset": -1, "dtype": "complex128"}),
        ("vecdot", [(3, 2), (3, 1)], {"axis": -2}),
    ],
    ValueError=[("cross", [(2,), (2,)], {}), ("diagonal", [(2,)], {}), ("outer", [(2, 1), (3,)], {})],
)
def test_aliases(name, shapes, options, raises):
    same(name, *(sample(shape, "float64") for shape in shapes), **options, raises=raises)
