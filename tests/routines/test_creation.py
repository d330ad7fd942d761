import numpy as np
import pytest
from comparing import DTYPES, assert_same
from snippets import LAYOUTS, agree, each

import clarray as ca

A = np.arange(24, dtype="int32").reshape(2, 3, 4)


@each("""
    xp.array(1), xp.array(1.5), xp.array(True), xp.array(1j), xp.array(2**63), xp.array(np.float16(0.1))
    xp.array([]), xp.array([[], []]), xp.array([[1, 2.5]]), xp.array(range(3)), xp.array((True, 2))
    xp.array(bytearray(b"ab")), xp.array(["1.5"], "float32"), xp.array([1.9, -1.9], "int8")
    xp.array([[1, 2], [3, 4]], order="F"), xp.array([1], ndmin=3)
    xp.array(a, ndmin=4), xp.array(a[0], ndmin=-1)
    xp.array(a.T, ndmin=4), xp.array(a, ndmin=4, copy=None), xp.array(a, copy=False), xp.asanyarray(a)
    xp.array([a, a]), xp.array([a[0, 0], [1, 2, 3, 4]]), xp.array([[a.max(), 0.5]]), xp.array((a[0].T,))
    xp.array([a[0], a[1]], "float32", order="F"), xp.array([a[0], a[1]], order="f"), xp.array([a[:0], a[:0]])
    xp.array([a[0, 0, 1] > 0, np.int8(3)])
    xp.ascontiguousarray(5), xp.asfortranarray(a[0, 0, 0])
    xp.astype(a, "int8"), xp.astype(a, "i4", copy=False)
    xp.array([a, a[0]])  # ValueError
    xp.array([a, a], order="X")  # ValueError
    xp.array([[1], [2, 3]])  # ValueError
    xp.array([300], "uint8")  # OverflowError
    xp.array(1j, "float32")  # TypeError
    xp.array(a, "nonsense")  # TypeError
    xp.array(a, "int8", copy=False)  # ValueError
    xp.asarray(a.T, order="C", copy=False)  # ValueError
    xp.array(a, order="X")  # ValueError
    xp.array(a, ndmin=65)  # ValueError
""")
def test_array(code):
    agree(code, a=A)


@pytest.mark.slow
@pytest.mark.parametrize("layout", [*LAYOUTS, "xp.broadcast_to(a[:, :1], (2, 3, 4))"])
@each("""
    tuple(xp.array(x, order=o) for o in "CFAK")
    tuple(xp.asarray(x, order=o) for o in "CFAK")
    xp.copy(x), xp.ascontiguousarray(x), xp.asfortranarray(x), xp.asarray(x, "int64")
    tuple(xp.ones_like(x, order=o) for o in "CFAK")
    tuple(xp.zeros_like(x, shape=s, order=o) for o in "AK" for s in ((3, 2), (4, 3, 2)))
    xp.full_like(x, 2.9), xp.empty_like(x, "int8").strides
""")
def test_orders(layout, code):
    agree(f"x = {layout}; {code}", a=A)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype(dtype):
    agree(f"d = {dtype!r}; xp.ones(3, d), xp.full(3, 2.5, d), xp.eye(2, 3, 1, d), xp.arange(2, dtype=d)")


@each("""
    xp.zeros(()), xp.zeros(0), xp.zeros([2, 0]), xp.ones((2, 3), order="F"), xp.ones(np.array([2, 3]), int)
    xp.zeros(a[0, 0, 3]), xp.zeros((a[0, 0, 3], 2)), xp.empty((2, 3), "int8", "F").strides
    xp.ndarray((2, 3), "int16").strides, xp.zeros_like([[1, 2]]), xp.ones_like(2.5), xp.ones_like([a[0, 0]])
    xp.full(2, 7), xp.full(2, True), xp.full(2, -0.0), xp.full(2, nan), xp.full(2, 1j), xp.full(2, 2**63)
    xp.full((2, 4), a[0, 0]), xp.full((2, 2), [1, 2.5]), xp.full(2, a.sum()), xp.full(2, np.int8(3))
    xp.full(2, [a.max(), 1]), xp.full(2, 1 + 2j, "float32"), xp.full((), 3), xp.full_like(a, a[0, 0], "int8")
    xp.full(2, np.int64(300), "uint8"), xp.full(2, [300, 1], "uint8")
    xp.full(2, 300, "uint8")  # OverflowError
    xp.full(2, [1, 2, 3])  # ValueError
    xp.zeros(-1)  # ValueError
    xp.zeros(2.0)  # TypeError
    xp.zeros((2, None))  # TypeError
    xp.zeros(True)  # TypeError
    xp.zeros((2**32, 2**32), "int8")  # ValueError
    xp.zeros((1,) * 65)  # ValueError
    xp.zeros(2, order="K")  # ValueError
    xp.zeros(2, 3)  # TypeError
    xp.eye(3), xp.eye(2, 4, -1), xp.eye(3, k=9), xp.eye(0), xp.eye(3, 2, order="F"), xp.identity(2, int)
    xp.eye(1), xp.eye(2, k=2**70)
    xp.eye(-1)  # ValueError
    xp.eye(2.0)  # TypeError
""")
def test_filled(code):
    agree(code, a=A)


@pytest.mark.slow
@each("""
    xp.arange(5), xp.arange(2, 9, 3), xp.arange(9, 2, -3), xp.arange(3, 3), xp.arange(3, 1), xp.arange(stop=3)
    xp.arange(0.1, 2, 0.3), xp.arange(1, 1.3, 0.1), xp.arange(3.0), xp.arange(-0.0, 2), xp.arange(1, 2, 5.0)
    xp.arange(0.1, 9, 0.7, "float32"), xp.arange(0.1, 9, 0.7, "float16"), xp.arange(0.5, 5, 1.5, int)
    xp.arange(300, dtype="uint8"), xp.arange(9, 0, -2, "uint8"), xp.arange(2**62, 2**62 + 3)
    xp.arange(2**63, 2**63 + 3, dtype="uint64"), xp.arange(0, 2**62 + 1, 2**61)
    xp.arange(np.int8(3)), xp.arange(np.int8(1), np.int8(5), np.int8(2)), xp.arange(np.uint64(3))
    xp.arange(np.float32(0.1), np.float32(2), np.float32(0.3)), xp.arange(True)
    xp.arange(np.uint8(5), np.uint8(2))
    xp.arange(a[0, 0, 1], a.max(), a[0, 1, 1])
    xp.arange(0, 4 + 4j, 1 + 1j), xp.arange(3, dtype="complex64")
    xp.arange(0, 1, inf), xp.arange(0, -1, inf), xp.arange(0, 1e-320, 1e300)
    xp.arange(6)[::-2], xp.arange(6).reshape(2, 3).T + 1, xp.arange(4).view("int32")
    xp.arange(0, 5, 0)  # ZeroDivisionError
    xp.arange(0, nan)  # ValueError
    xp.arange(inf)  # ValueError
    xp.arange(1e30)  # ValueError
    xp.arange(-1, 3, dtype="uint8")  # OverflowError
    xp.arange(3, dtype=bool)  # TypeError
    xp.arange()  # TypeError
    xp.linspace(0, 1), xp.linspace(-3, 0.7, 7, endpoint=False)
    xp.linspace(1, 1, 3), xp.linspace(0, 5e-324, 4)
    xp.linspace(2, 3, 0), xp.linspace(2, 3, 1), xp.linspace(2, 3, 1, endpoint=False), xp.linspace(0, inf, 3)
    xp.linspace(-5, 5, 7, dtype=int)
    xp.linspace(np.float32(0.1), 1, 7)
    xp.linspace(0, 1 + 2j, 5), xp.linspace(True, np.int8(3), 3)
    xp.linspace(a[0, 0], 30, 3), xp.linspace([0, 1], [[2], [3]], 3, axis=-1), xp.linspace(a.min(), a.max(), 4)
    values, step = xp.linspace(0, 1, 5, retstep=True); values, float(step)
    xp.linspace(0, 1, -1)  # ValueError
    xp.linspace(0, 1, 2.0)  # TypeError
    xp.linspace(0, 1, 3, axis=1)  # AxisError
""")
def test_ranges(code):
    agree(code, a=A)


def test_linspace_works_in_the_default_float_and_then_rounds():
    assert_same(ca.linspace(0, 1, 7, dtype="float32"), ca.linspace(0, 1, 7).get().astype("float32"))


@pytest.mark.parametrize("dtype", [object, "U3", "M8[s]", "i4,f4"], ids=str)
def test_a_dtype_of_the_host_is_refused(dtype):
    with pytest.raises(TypeError, match="does not support"):
        ca.zeros(3, dtype)


def test_an_alias_of_a_dtype_does_not_spread():
    ca.zeros_like(np.zeros((17, 19), np.longlong))
    assert ca.zeros((17, 19), "int64").dtype.type is np.int64


def test_constants_and_ranges_are_made_on_the_device():
    with ca.profile() as profile:
        ca.synchronize(ca.full(99, 2.5), ca.arange(99), ca.linspace(0, 1, 99), ca.eye(9))
    assert (profile.bytes_to_device, profile.bytes_to_host) == (0, 0)


MAKERS = {
    **dict.fromkeys(["array", "asarray", "asanyarray", "ascontiguousarray", "asfortranarray"], ([1, 2],)),
    **dict.fromkeys(["zeros", "ones", "arange", "eye", "identity", "tri"], (2,)),
    **dict.fromkeys(["loadtxt", "genfromtxt"], (["1 2"],)),
    "empty": (0,),
    "full": (2, 7),
    "require": ([1, 2],),
    "frombuffer": (b"abcdefgh",),
    "fromiter": ([1, 2], int),
    "fromfunction": (lambda i: i + 1, (2,)),
}


@pytest.mark.parametrize("name", MAKERS)
def test_like(name, device):
    make, arguments, x = getattr(np, name), MAKERS[name], ca.empty(0)
    assert_same(make(*arguments, like=x), make(*arguments))
    with ca.devices()[0]:
        made = getattr(ca, name)(*arguments, like=x)
    assert made.device is device
    assert_same(made, make(*arguments))
    with pytest.raises(TypeError, match="like"):
        getattr(ca, name)(*arguments, like=[])


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(np.array(1e5), "float16"), (1e300, "float32"), (1e300j, "complex64"), (np.float32("nan"), "int32")],
)
def test_full_warns_of_a_value_that_does_not_fit(value, dtype):
    for xp in [np] + [ca] * 6:  # also once the call could be repeated without its Python
        with pytest.warns(RuntimeWarning, match="encountered in cast"):
            xp.full(2, value, dtype)
        with np.errstate(all="raise"), pytest.raises(FloatingPointError):
            xp.full(2, value, dtype)


@pytest.mark.filterwarnings("error")
def test_full_is_silent_where_numpy_is():
    for value, dtype in (np.inf, "float16"), (np.nan, "float32"), (np.nan, "bool"), (np.array(300), "uint8"):
        assert_same(ca.full(2, value, dtype), np.full(2, value, dtype))
