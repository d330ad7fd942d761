import numpy as np
import pytest
from comparing import COMPLEXES, DTYPES, FLOATS, sample
from snippets import LAYOUTS, agree, each

import clarray as ca

PLAIN = ["sum", "prod", "min", "max", "any", "all"]
NAMES = [*PLAIN, "argmin", "argmax", "mean", "var", "std", "cumsum", "cumprod"]
INPUTS = {
    "a": sample((2, 3, 4)),
    "n": sample((3, 4), "int8"),
    "m": np.array([[1, 0, 1, 1], [0, 0, 1, 0], [1, 0, 1, 0]], bool),
    "o": np.zeros(4),
    "k": np.zeros(4, "int32"),
}
CLOSE = {"rtol": 1e-5, "atol": 1e-5}


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("names", ["sum prod mean var", "min max any all", "argmin argmax", "cumsum"])
def test_every_dtype(names, dtype):
    is_exact = dtype not in FLOATS + COMPLEXES and "mean" not in names
    rtol = 0 if is_exact else {"float16": 5e-3, "float32": 1e-5, "complex64": 1e-5}.get(dtype, 1e-13)
    calls = "".join(f"a.{name}(axis=1), " for name in names.split())
    agree(calls, rtol, rtol, a=sample((3, 5), dtype))


@pytest.mark.slow
@pytest.mark.parametrize("layout", [*LAYOUTS, "xp.broadcast_to(a[:, :1], (2, 3, 4))"])
@each("""
    x.sum(), x.sum(0), x.sum((0, -1), keepdims=True), x.sum(())
    x.argmax(), x.argmax(1), x.argmin(-1, keepdims=True)
    x.cumsum(), x.cumsum(0), x.cumprod(-1)
    x.var(1),
""")
def test_layouts(layout, code):
    agree(f"x = {layout}; {code}", 1e-13, a=sample((2, 3, 4), "int8") // 50)


@pytest.mark.parametrize("name", NAMES)
@each("""
    f(a[:0])  # ValueError for min max argmin argmax
    f(a[:0], axis=0)  # ValueError for min max argmin argmax
    f(a[:0], axis=1)
    f(a[:0, :0], axis=1)  # ValueError for min max argmin argmax
    f(a[0, 0, 0, ...]), f(a[0, :1, :1], axis=0), f([2.5])
    f(a[0, 0, 0, ...], axis=0)  # AxisError for mean var std
    f(a[0, 0, 0, ...], axis=1)  # AxisError
    f(a[0, 0], axis=np.int8(-1))
    f(a[0, 0], keepdims=True)  # TypeError for cumsum cumprod
    f(a[0, 0], axis=(0,))  # TypeError for argmin argmax cumsum cumprod
    f(a, axis=3)  # AxisError
    f(a, axis=(0, -3))  # TypeError for argmin argmax cumsum cumprod, ValueError
    f(a, axis=1.0)  # TypeError
    f(a, axis=True)  # TypeError
    f(a, axis=[0])  # TypeError
    f(a[0], axis=1, out=k)  # ValueError
    f(a[0], axis=0, out=[0] * 4)  # TypeError
    f(a[0], axis=0, out=xp.broadcast_to(k, 4))  # ValueError
""")
def test_edges_and_bad_arguments(name, code):
    agree(f"f = xp.{name}; {code}", **CLOSE, case=name, a=INPUTS["a"], k=INPUTS["k"])


@pytest.mark.parametrize("name", NAMES)
def test_nan_and_infinity(name):
    nan, inf = np.nan, np.inf
    rows = [[1, nan, 3, nan], [nan, 1, 2, 3], [inf, -inf, 0, inf], [-inf] * 4, [inf] * 4, [2, 1, 2, 1]]
    agree(f"a.{name}(axis=1)", 1e-6, a=np.array(rows, "float32"))


@pytest.mark.parametrize("name", ["min", "max", "argmin", "argmax"])
def test_complex_numbers_are_ordered(name):
    rows = [[1 + 2j, 1 + 3j, 1 + 1j], [2, complex(1, np.nan), 3], [5j, 1, -1 + 9j]]
    agree(f"a.{name}(axis=1)", a=np.array(rows, "complex64"))


@pytest.mark.slow
@each("""
    n.sum(dtype="int8"), n.prod(0, "float32"), a.sum(dtype=int), n.sum(dtype=bool), n.cumsum(1, "uint8")
    n.mean(dtype="float32"), a.mean(0, "float64"), a.var(dtype="float64"), (a * 1j).sum(dtype="float32")
    n.mean(dtype="int32"), n.mean(0, "int32")
    n.var(dtype="int32")
    n.sum(0, out=o)
    n.sum(0, out=k[::-1])
    n.prod(0, out=k)
    n.max(0, out=o)
    a[0].sum(0, out=k)
    a[0].min(0, out=k)
    m.sum(0, out=n[0])
    m.any(0, out=k)
    n.argmax(0, out=k)
    n.argmax(0, out=xp.zeros(4, "int64"))
    n.argmax(0, out=o)  # TypeError
    n.mean(0, out=o)
    n.mean(0, out=k)
    a[0].mean(0, out=o)
    a[0].std(0, out=o)
    n.var(0, out=o)
    n.sum(out=k[1, ...])
    n.sum(0, keepdims=True, out=o[None])
    n.sum(0, keepdims=True, out=o)  # ValueError
    a.sum(0, out=a[1])
    a.cumsum(1, out=a)
    a[:, ::-1].cumsum(1, out=a)
    n[:2, :2].cumprod(out=o)
    n.sum(initial=5), n.prod(0, initial=2), n.max(1, initial=100), a.min(initial=-9), n.sum(initial=2.9)
    a[:0].max(0, initial=1), a[:0].sum(initial=2), a.max(initial=nan), n.sum(initial=n[0, 0])
    n.max(initial=300)  # OverflowError
    a.sum(initial=[1, 2])  # ValueError
    n.sum(where=m), n.prod(0, where=m), n.max(0, where=m, initial=-128), a.min(-1, where=m, initial=inf)
    m.all(0, where=m), m.any(1, where=~m), n.sum(where=False), n.sum(1, where=[True, False, True, True])
    n.max(where=np.True_, initial=0), a.T.sum(1, where=m.T[..., None]), n.sum(0, where=m, initial=3, out=o)
    a.mean(1, where=m), n.mean(where=m), a.var(1, where=m), n.std(0, where=m, ddof=1, keepdims=True)
    xp.where(m, a, nan).sum(where=m), xp.where(m, a, inf).var(where=m)
    n.max(where=m)  # ValueError
    n.sum(where=n)  # TypeError
    n.sum(where=m.T)  # ValueError
    n[0].sum(where=m)  # ValueError
    a.var(ddof=1), a.std(1, ddof=0.5), a.var(0, ddof=2), a.var(0, ddof=3), xp.std(a, correction=1)
    a.var(1, mean=a.mean(1, keepdims=True)), xp.var(n, mean=0.5)
    xp.var(n, mean=0)
    xp.var(a, ddof=1, correction=1)  # ValueError
    xp.amax(n), xp.amin(n, 0), n.argmax(keepdims=True), a.mean((0, 2), keepdims=True), a.std(())
""")
def test_options(code):
    agree(code, **CLOSE, **INPUTS)


@each("""
    xp.full(3, -0.0).sum(), xp.full(3, -0.0).cumsum(), xp.full(1, -0.0).sum(), xp.full(1, -0.0).cumsum()
    xp.full(900, 200, "uint8").sum(), xp.full(900, 200, "uint8").cumsum(), (xp.arange(900) > 5).cumsum()
    xp.full(3, 2**62).sum(), xp.full(3, 2**64 - 1, "uint64").sum(), xp.full(4, 2**62).mean()
    xp.array([1e8, 1, -1e8], "float32").mean(out=xp.zeros(())), xp.full(3, 2049).sum(dtype="float16")
    xp.ones(5000, "float16").sum(), xp.full(900, 100, "float16").mean()
""")
@pytest.mark.needs_float64
def test_accumulators(code):
    agree(code)


@pytest.mark.slow
def test_long_axes(each_device):
    code = "a.sum(), a.max(0), a.argmin(1), a.cumsum(1), a.argmax()"
    agree(code, a=sample((37, 131), "int8"))


def test_sums_do_not_drift_far_from_zero(real_device):
    v = (np.arange(700_000) % 7 + 4000).astype("float32")
    agree("v.sum(), v.mean(), v.var(), v.std(ddof=1)", 1e-5, v=v)


@pytest.mark.parametrize(
    ("call", "category"),
    [
        (lambda: ca.zeros(0).mean(), RuntimeWarning),
        (lambda: ca.zeros(1).var(ddof=1), RuntimeWarning),
        (lambda: ca.zeros(2, "complex64").sum(dtype="float32"), np.exceptions.ComplexWarning),
    ],
)
def test_warnings_that_need_no_data(call, category):
    with pytest.warns(category) as caught:
        call()
    assert [warning.filename for warning in caught] == [__file__]
