"""The product primitive: each kernel's edges, what fuses with it, and its accuracy."""

import numpy as np
import pytest
import variants
from comparing import DTYPES, assert_same, check, sample
from conftest import find_device, large

import clarray as ca
from clarray.core import products


def whole(shape, dtype, seed=0):
    """Values whose products are exact in any order, or wrap."""
    values = sample(shape, dtype, seed)
    return np.rint(values / 2) + 0 if values.dtype.kind in "fc" else values


def laid_out(x, how):
    if how == "turned":
        return x.mT.copy().mT
    if how == "plain":
        return x
    room = ca.zeros((*x.shape[:-2], x.shape[-2] + 1, 2 * x.shape[-1] + 1), x.dtype)
    view = room[..., 1:, 1 : x.shape[-1] + 1] if how == "window" else room[..., :0:-1, 1::2]
    view[...] = x
    return view


def assert_product(left_shape, right_shape, dtype, layouts=("plain", "plain")):
    a, b = whole(left_shape, dtype), whole(right_shape, dtype, 1)
    x, y = (laid_out(ca.asarray(host), how) for host, how in zip((a, b), layouts, strict=True))
    exact = a.astype("f4") @ b.astype("f4") if dtype == "float16" else a @ b
    assert_same((x @ y) + (0 if dtype != "bool" else False), exact.astype(dtype) + a.dtype.type(0))


LAYOUTS = [("plain", "turned"), ("turned", "plain"), ("window", "backwards"), ("backwards", "window")]


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype(each_simulator, dtype):
    assert_product((7, 6), (6, 5), dtype)


@pytest.mark.parametrize("layouts", LAYOUTS)
def test_any_strides(each_simulator, layouts):
    assert_product((8, 12), (12, 8), "float32", layouts)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((37, 3), (3, 35)),
        ((2, 37), (37, 21)),
        ((70, 5), (5, 2)),
        ((2, 1, 6, 5), (3, 5, 7)),
        ((3, 6, 5), (5, 7)),
        ((5, 3, 3), (5, 3, 3)),
        ((9, 7), (7,)),
        ((7,), (2, 7, 9)),
        ((7,), (7,)),
        ((4, 1), (1, 9)),
        ((1,), (1,)),
        ((4, 0), (0, 9)),
        ((0, 4), (4, 9)),
        ((0,), (0,)),
    ],
)
def test_shapes(each_simulator, left, right):
    assert_product(left, right, "float32")


@pytest.mark.parametrize(
    ("left", "right"), [((), (3,)), ((3,), ()), ((2, 3), (2, 3)), ((2, 1, 3), (3, 3, 1))]
)
def test_shapes_that_do_not_fit(left, right):
    with pytest.raises(ValueError):
        ca.ones(left) @ ca.ones(right)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dtype", "layout"), [("float32", "plain"), ("float32", "turned"), ("complex128", "plain")]
)
def test_several_blocks_on_the_real_device(real_device, dtype, layout):
    assert_product((200, 304), (304, 277), dtype, (layout, layout))


def test_a_long_sum_is_split_and_keeps_its_epilogue():
    a, b = whole((6, 1030), "float32"), whole((1030, 6), "float32", 1)
    x, y = ca.asarray(a), ca.asarray(b)
    with ca.profile() as counts:
        result = x @ y + ca.arange(6, dtype="float32")
    assert counts.launches == 2
    assert_same(result, a @ b + np.arange(6, dtype="float32"))


def test_an_epilogue_is_part_of_the_kernel(each_device):
    hosts = whole((9, 5), "float32"), whole((5, 12), "float32", 1), whole((12,), "float32", 2)
    x, w, b = map(ca.asarray, hosts)
    with ca.profile() as counts:
        y = ca.maximum(x @ w + b, 1)
    assert counts.launches == 1
    assert_same(y, np.maximum(hosts[0] @ hosts[1] + hosts[2], 1))


@pytest.mark.parametrize(
    "program",
    [
        lambda xp, a, b: (a + 1) @ b + (a + 1),
        lambda xp, a, b: a @ b @ a + b @ a,
        lambda xp, a, b: (a @ b)[:, :, None] * a[:, None, :],
        lambda xp, a, b: (a @ b).sum(1),
        lambda xp, a, b: (a @ b).T + 1,
        lambda xp, a, b: (a @ b)[[2, 0]],
        lambda xp, a, b: xp.ones((7, 7), "float32") @ xp.arange(49, dtype="float32").reshape(7, 7),
        lambda xp, a, b: xp.broadcast_to(a[0], (7, 7)) @ xp.broadcast_to(b[:, :1], (7, 7)),
        lambda xp, a, b: a.astype("int8") @ b.astype("float64"),
        lambda xp, a, b: a[:6].__isub__(a[1:] @ a),
        lambda xp, a, b: a.__isub__(a @ b),
        lambda xp, a, b: xp.ones((6, 6), "f4") @ xp.broadcast_to(v := a[0, 1:], (6, 6)) + v,
    ],
)
def test_among_other_work(each_simulator, program):
    check(lambda *arguments: program(*arguments) + 0, whole((7, 7), "float32"), whole((7, 7), "float32", 1))


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_trailing_update_is_one_kernel(order):
    host = np.asarray(whole((10, 11), "float64"), order=order)
    x = ca.asarray(host)
    with ca.profile() as counts:
        products.subtract_product(x[3:, 3:], x[3:, :3], x[:3, 3:])
    host[3:, 3:] -= host[3:, :3] @ host[:3, 3:]
    assert counts.launches == 1
    np.testing.assert_array_equal(x.get(), host)


def test_padding_never_meets_an_infinity(each_simulator):
    a, b = np.ones((6, 5), "float32"), np.ones((5, 7), "float32")
    a[1, 4], b[4, 2] = np.inf, np.nan
    check(lambda xp, a, b: a @ b, a, b)


@large
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "uint8", "bool", "complex64"])
@pytest.mark.parametrize(
    ("left", "right", "layouts"),
    [
        ((272, 400), (400, 528), ("plain", "plain")),
        ((130, 258), (258, 70), ("plain", "plain")),
        ((264, 200), (200, 136), ("turned", "turned")),
        ((2, 131, 257), (2, 257, 67), ("window", "backwards")),
        ((9, 1100), (1100, 700), ("plain", "turned")),
        ((70, 9001), (9001, 65), ("turned", "plain")),
    ],
)
def test_large(dtype, left, right, layouts):
    assert_product(left, right, dtype, layouts)


@large
@pytest.mark.parametrize("scale", [1, 1e-19, 1e-21, 1e17])
def test_float32_is_as_accurate_as_a_plain_sum(scale):
    a, b = (sample((256, 256), "float32", seed) * np.float32(scale) for seed in (0, 1))
    exact, plain = a.astype("f8") @ b.astype("f8"), np.zeros((256, 256), "float32")
    for deep in range(256):
        plain = (plain + np.outer(a[:, deep].astype("f8"), b[deep])).astype("float32")
    error = np.linalg.norm((ca.asarray(a) @ ca.asarray(b)).get() - exact)
    assert error <= 2 * np.linalg.norm(plain - exact)


@large
@pytest.mark.parametrize("special", [1.2345678, 1.2345678e-36, 1e-42, 3.4028235e38, np.inf, np.nan])
def test_float32_times_the_identity_is_exact(special):
    a = sample((256, 256))
    a[3, 5] = special
    check(lambda xp, a, eye: a @ eye + 0, a, np.eye(256, dtype="float32"))


@pytest.mark.parametrize("layouts", LAYOUTS[:3])
@pytest.mark.parametrize(("left", "right"), [("int8", "int8"), ("uint8", "int8")])
def test_bytes_in_words_for_a_dot_product_instruction(device, left, right, layouts):
    """Where the compiler lacks the instruction, the kernel has plain arithmetic in its place."""
    other = variants.variant(
        device, is_cpu=False, ptx_arch=0, extensions=frozenset(["cl_khr_integer_dot_product"])
    )
    a, b = sample((8, 44), left), sample((44, 12), right, 1)
    with other:
        x, y = (laid_out(ca.asarray(host), how) for host, how in zip((a, b), layouts, strict=True))
        product = ca.matmul(x, y, dtype="int32")
        assert "four bytes" in ca.explain(product)
        assert_same(product, a.astype("int32") @ b)


@pytest.fixture
def simulated_cpu(device):
    with find_device("simulated-cpu") as chosen:
        if not (chosen.features.is_cpu and chosen.features.vectors):
            pytest.skip("these kernels are for CPUs with vectors")
        yield chosen


@pytest.mark.parametrize(
    ("left", "right", "dtype", "layout"),
    [
        ((53, 43), (43,), "float32", "plain"),
        ((53, 43), (43,), "complex128", "turned"),
        ((3, 2, 351), (351,), "complex64", "window"),
        ((37,), (3, 37, 21), "float64", "plain"),
        ((11,), (11, 203), "float16", "backwards"),
        ((9,), (9, 1031), "complex128", "plain"),  # in several strips
        ((1031,), (1031, 9), "float32", "plain"),  # in two chunks
        ((2083,), (2083,), "float32", "plain"),
    ],
)
def test_with_a_vector_on_a_cpu(simulated_cpu, left, right, dtype, layout):
    with ca.profile() as counts:
        assert_product(left, right, dtype, [layout if len(shape) > 1 else "plain" for shape in (left, right)])
    assert any(run.name.startswith("matvec") for run in counts.kernels)


@pytest.mark.parametrize(
    ("left", "right", "dtype", "layouts"),
    [
        ((99, 67), (67, 10), "float32", ("plain", "turned")),  # few columns, in several blocks
        ((5, 1030), (1030, 7), "int64", ("turned", "plain")),  # and in chunks
        ((3, 3), (3, 701), "float64", ("plain", "turned")),
        ((701,), (701, 3), "float32", ("plain", "plain")),
        *(((7, 9), (9, 35), "float32", layouts) for layouts in LAYOUTS),  # too wide for that kernel
    ],
)
def test_narrow_and_wide_on_a_cpu(simulated_cpu, left, right, dtype, layouts):
    assert_product(left, right, dtype, layouts)


def test_work_around_a_product_with_a_vector(simulated_cpu):
    def program(xp, a, x, z):
        y = x[:45] * 2
        y -= x[::2] @ (a.T + 1)
        return y + 0, xp.maximum(a @ x[3:50] + x[:45], 1), xp.vdot(z, z[::-1] + 1j) + 0

    check(program, whole((45, 47), "float32"), whole((94,), "float32", 1), whole((2051,), "complex64"))


def test_an_overlapping_vector_counts_an_infinity_once(simulated_cpu):
    a, x = np.ones((47, 45), "float32"), np.ones(47, "float32")
    a[1, 38], a[2, 39], x[46] = np.inf, np.nan, -np.inf
    check(lambda xp, a, x: (a @ x[:45], a @ x[2:], x @ a, a.sum(1), a.argmax(1)), a, x)


def test_a_long_dot_product_keeps_its_digits(real_device):
    tenths = ca.asarray(np.full((1 << 21) + 3, 0.1, "float32"))
    assert float(tenths @ tenths) == pytest.approx(tenths.size * float(np.float32(0.1)) ** 2, rel=2e-6)


@pytest.mark.needs_float64
def test_mixed_strided_factors_do_not_crash_intels_compiler(real_device):
    a, b = np.arange(40 * 30).reshape(40, 30), np.arange(30 * 60, dtype="f4").reshape(30, 60)
    np.testing.assert_array_equal((ca.asarray(a) @ ca.asarray(b)[:, ::3]).get(), a @ b[:, ::3])
