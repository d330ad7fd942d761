"""NumPy's shapes, dtypes, orders and exceptions."""

import inspect

import numpy as np
import pytest
from comparing import DTYPES, assert_same, check, sample, table

import clarray as ca

LINES = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
BLOCKS = [name + rank for name in ("fft", "ifft", "rfft", "irfft") for rank in "2n"]
CLOSE = {"rtol": 1e-12, "atol": 1e-12}


def data_for(name, shape):
    return sample(shape, "float64" if name.startswith(("rfft", "ihfft")) else "complex128")


def test_all_of_numpys_functions_are_there():
    assert sorted(ca.fft.__all__) == sorted(np.fft.__all__)
    for name in ca.fft.__all__:
        ours, theirs = (inspect.signature(getattr(xp.fft, name)).parameters.values() for xp in (ca, np))
        assert [(p.name, p.default) for p in ours if p.name != "dtype"] == [
            (p.name, p.default) for p in theirs
        ]


@pytest.mark.parametrize("name", [*LINES, *BLOCKS, "fftshift", "ifftshift"])
def test_numpy_dispatches(name):
    host, function = data_for(name, (2, 3, 4)), getattr(np.fft, name)
    assert_same(function(ca.asarray(host)), function(host), **CLOSE)


@pytest.mark.parametrize("name", LINES)
@table(
    "options",
    [
        {"n": 3, "norm": "ortho"},
        {"n": 4, "norm": "forward"},
        {"n": 9, "norm": "backward"},
        {"n": np.int8(12)},
        {"n": 1, "axis": 0},
        {"axis": -2},
    ],
    ValueError=[{"n": 0}, {"n": -1}, {"norm": "unit"}],
    TypeError=[{"n": 2.0}, {"axis": None}],
    IndexError=[{"axis": 2}],
    ids=str,
)
def test_one_axis(name, options, raises):
    check(lambda xp, a: getattr(xp.fft, name)(a, **options), data_for(name, (3, 5)), **CLOSE, raises=raises)


@pytest.mark.parametrize("name", ["fftn", "ifft2", "rfft2", "irfftn"])
@table(
    "options",
    [
        {"s": (3, 2), "axes": (2, 0), "norm": "ortho"},
        {"s": [-1, 5], "axes": [0, 1], "norm": "forward"},
        {"s": (None, None), "axes": (1, 2)},
        {"s": (2, 5)},
        {"axes": (1, 1)},
        {"axes": ()},
    ],
    IndexError=[{"axes": (0, 3)}],
    TypeError=[{"axes": 1}],
    ValueError=[{"s": (2,), "axes": (0, 1)}, {"s": (0, 2), "axes": (0, 1)}],
    ids=str,
)
def test_several_axes(name, options, raises):
    if options == {"axes": ()} and "rfft" in name:  # a real transform needs a last axis
        raises = IndexError
    check(
        lambda xp, a: getattr(xp.fft, name)(a, **options), data_for(name, (2, 3, 4)), **CLOSE, raises=raises
    )


@pytest.mark.parametrize("options", [{"s": (2,)}, {"s": (None,), "axes": (0,)}])
def test_deprecated_forms_warn(options):
    with pytest.warns(DeprecationWarning, match="NumPy 2.0"):
        ca.fft.fftn(ca.ones(2, complex), **options)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
def test_dtypes(name, dtype):
    a, raises = (
        np.array([1, 0, 3, 2]).astype(dtype),
        TypeError if name == "rfft" and "complex" in dtype else None,
    )
    check(lambda xp, a: getattr(xp.fft, name)(a), a, rtol=1e-3, atol=1e-3, raises=raises)


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
@pytest.mark.parametrize(
    "view",
    [
        "a.T",
        "a[::-1, :, ::-1]",
        "a[1:, 1:, 1:5]",
        "a[..., 2:]",
        "a[:, :2, :5].transpose(1, 0, 2)",
        "a[1, :, ::2]",
    ],
)
def test_views(name, view):
    host = data_for(name, (2, 3, 6))
    ours, theirs = (eval(view, {"a": a}) for a in (ca.asarray(host), host))
    for axis in range(theirs.ndim):
        got, wanted = getattr(ca.fft, name)(ours, 4, axis), getattr(np.fft, name)(theirs, 4, axis)
        assert_same(got, wanted, **CLOSE)
        assert (got.flags.c_contiguous, got.flags.f_contiguous) == (
            wanted.flags.c_contiguous,
            wanted.flags.f_contiguous,
        )


@pytest.mark.parametrize("axis", [0, 1])
def test_broadcast_input(axis):
    check(lambda xp, a: xp.fft.rfft(xp.broadcast_to(a, (4, 6)), axis=axis), sample(6, "float64"), **CLOSE)


@table(
    ("shape", "n"),
    [((0,), 3), ((0, 4), None), ((2, 0), 4), ((1,), None)],
    IndexError=[((), None)],
    ValueError=[((0,), None)],
)
@pytest.mark.parametrize("name", ["fft", "rfft"])
def test_few_elements(name, shape, n, raises):
    check(lambda xp, a: getattr(xp.fft, name)(a, n), sample(shape, "float64"), **CLOSE, raises=raises)


def test_one_term_gives_no_real_points():
    check(lambda xp: xp.fft.irfft([1j]), raises=ValueError)


def test_exact_answers_stay_exact():
    check(lambda xp: (xp.fft.fft([1, 0, 0, 0]), xp.fft.ifft([4, 0, 0, 0]), xp.fft.irfft([4, 0, 0])))


@pytest.mark.parametrize("n", [6, 7, 37, 74])
def test_the_ends_of_a_real_spectrum_are_real(n):
    ends = [0, -1] if n % 2 == 0 else [0]
    spectrum = ca.fft.rfft(sample(n, "float64")).get()
    assert not spectrum.imag[ends].any()
    spectrum.imag[ends] = np.nan
    assert_same(ca.fft.irfft(spectrum, n), sample(n, "float64"), **CLOSE)


def test_nan_stays_in_its_line(each_simulator):
    host = sample((3, 6), "float64")
    host[1, 2] = np.nan
    assert ca.isnan(ca.fft.rfft(host)).any(axis=1).tolist() == [False, True, False]


@table(
    "target",
    [
        "xp.ones((2, 4), complex)",
        "xp.ones((2, 4), 'complex64')",
        "xp.ones((3, 4), complex)[1:]",
        "xp.ones((4, 2), complex).T",
        "a",
        "a[::-1]",
    ],
    TypeError=["xp.ones((2, 4))"],
    ValueError=[
        "xp.ones((2, 3), complex)",
        "xp.ones((3, 4), complex)",
        "xp.ones(4, complex)",
        "xp.broadcast_to(xp.ones(4, complex), (2, 4))",
    ],
)
def test_out(target, raises):
    def transform(xp, a):
        out = eval(target, {"xp": xp, "a": a})
        before = out + 1
        assert xp.fft.fft(a, out=out) is out
        return out, a, before

    check(transform, sample((2, 4), "complex128"), rtol=1e-6, raises=raises)


@pytest.mark.parametrize("name", [*LINES, *BLOCKS])
def test_every_transform_fills_out(name):
    host = data_for(name, (2, 4))
    wanted = getattr(np.fft, name)(host)
    out = ca.empty(wanted.shape, wanted.dtype)
    assert getattr(ca.fft, name)(host, out=out) is out
    assert_same(out, wanted, **CLOSE)


def test_the_result_is_on_the_device_of_the_input(altered):
    other = altered("cpu")
    x = ca.ones(4, "complex64", device=other)
    assert ca.fft.fft(x).device is ca.fft.fftfreq(4, device=other).device is other
    with pytest.raises(ValueError, match="mixes arrays"):
        ca.fft.fft(x, out=ca.empty(4, "complex64"))


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
@table(
    "arguments",
    [(1,), (6, 0.1), (np.int32(7), 3)],
    ZeroDivisionError=[(0,), (4, 0)],
    ValueError=[(-3,), (2.0,)],
    ids=str,
)
def test_frequencies(name, arguments, raises):
    if (name, arguments) == ("rfftfreq", (-3,)):  # it gives no frequencies
        raises = None
    check(lambda xp: getattr(xp.fft, name)(*arguments), raises=raises)


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies_take_the_standards_dtype(name):
    assert_same(getattr(ca.fft, name)(5, d=0.3, dtype=ca.float32), getattr(np.fft, name)(5, 0.3).astype("f4"))
    with pytest.raises(ValueError, match="floating"):
        getattr(ca.fft, name)(5, dtype=int)


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
@table(
    ("shape", "axes"),
    [((3, 4), None), ((3, 5), -1), ((3, 5), [0, 0]), ((0, 3), None)],
    IndexError=[((3,), 1)],
)
def test_shifts(name, shape, axes, raises):
    check(lambda xp, a: getattr(xp.fft, name)(a, axes), sample(shape, "int32"), raises=raises)
