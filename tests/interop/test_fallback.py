"""NumPy's functions that have no device version."""

import pickle
import warnings

import numpy as np
import pytest
from comparing import assert_same

import clarray as ca
from clarray.core.sharing.fallback import on_host

pytestmark = [
    pytest.mark.usefixtures("host_fallback"),
    pytest.mark.filterwarnings("ignore::clarray.HostFallbackWarning"),
]
A = np.array([[1, -4, 9], [16, 25, -36]], "float32")


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda xp, x: np.spacing(x), "numpy.spacing"),
        (lambda xp, x: xp.spacing(x.T), "numpy.spacing"),
        (lambda xp, x: xp.spacing(x[0, 1]), "numpy.spacing"),
        (lambda xp, x: np.emath.sqrt(x), "numpy.lib.scimath.sqrt"),
        (lambda xp, x: xp.emath.sqrt(x[:, ::2]), "numpy.emath.sqrt"),
        (lambda xp, x: xp.lib.scimath.log(x), "numpy.lib.scimath.log"),
        (lambda xp, x: xp.polynomial.legendre.legval(x, [1, x[0, 0]]), "numpy.polynomial.legendre.legval"),
    ],
)
def test_one_warning_names_the_function_at_the_callers_line(call, name):
    with pytest.warns(ca.HostFallbackWarning) as caught:
        result = call(ca, ca.array(A))
    warned = [each for each in caught if each.category is not ca.PrecisionWarning]
    assert [(str(each.message).split()[0], each.filename) for each in warned] == [(name, __file__)]
    assert_same(result, call(np, A))
    assert result.flags.writeable == bool(result.ndim)


def test_foreign_ufuncs_and_their_methods():
    special = pytest.importorskip("scipy.special")
    x, out, host = ca.array(A), ca.zeros((2, 3), "float32"), np.zeros_like(A)
    with pytest.warns(ca.HostFallbackWarning, match="spacing"):
        assert np.spacing(x, out=out, where=ca.array(A > 0)) is out
    assert_same(out, np.where(A > 0, np.spacing(A), 0))
    assert special.jv(1, x, out=host) is host
    with pytest.warns(ca.HostFallbackWarning, match=r"jv\.outer"):
        assert_same(special.jv.outer(x[0], x[:, 0]), special.jv.outer(A[0], A[:, 0]))
    expected = A.copy()
    special.dawsn.at(expected, ([0, 0], [1, 1]))
    special.dawsn.at(x, (ca.array([0, 0]), [1, 1]))
    assert_same(x, expected)


def test_arguments_overlap_as_on_the_device():
    def shift(pair, named):
        pair[0][...] += 1
        pair[1][...] *= named["whole"][1]
        return {"same": pair[1], "view": named["whole"][::-2], "new": [pair[0] + 0]}

    x, host = ca.arange(7, dtype="int32"), np.arange(7, dtype="int32")
    tail = x[3:]
    got = on_host(shift, ([x[1:5], tail],), {"named": {"whole": x}})
    expected = shift([host[1:5], host[3:]], {"whole": host})
    assert got["same"] is tail
    assert_same(x, host)
    assert_same(got["new"][0], expected["new"][0])
    got["view"][...] = expected["view"][...] = -1
    assert_same(x, host)


def test_only_what_is_needed_moves():
    x = ca.array(np.ones((8, 8), "float32"))
    with ca.profile() as profile:
        on_host(lambda *rows: None, (x[0], x[7], x[0]), {})
    assert (profile.bytes_to_host, profile.bytes_to_device) == (64, 0)


def test_strided_and_quantized_arrays_are_written_back():
    x, q = ca.array(A), ca.quantize(ca.array(A), "int8", ca.Quantization(0.5))
    for target in (x[:, 1], q):
        on_host(np.ndarray.fill, (target, 2), {})
    assert (x.tolist(), q.tolist()) == ([[1, 2, 9], [16, 2, -36]], [[2] * 3] * 2)


def test_a_read_only_array_stays_so():
    with pytest.raises(ValueError, match="read-only"):
        ca.spacing(A, out=ca.broadcast_to(ca.array(A), A.shape))


def test_what_a_device_cannot_hold_stays_on_the_host():
    days = np.busday_offset("2024-01-05", ca.array([1, 2]))
    assert days.astype(str).tolist() == ["2024-01-08", "2024-01-09"]
    assert ca.frompyfunc(str, 1, 1)(ca.array([1, 2])).tolist() == ["1", "2"]


def test_the_result_is_on_the_arguments_device(device, real_device):
    x = ca.array(A, device=device)
    assert np.spacing(x).device is device
    if device is not real_device:
        with pytest.raises(ValueError, match="different devices"):
            ca.emath.power(x, ca.array(A))


def test_it_can_be_forbidden(monkeypatch):
    x = ca.array(A)
    with ca.transfer_guard(), pytest.raises(ca.TransferError, match="spacing"):
        np.spacing(x)
    monkeypatch.setenv("CLARRAY_FALLBACK", "error")
    with pytest.raises(NotImplementedError, match="spacing"):
        ca.spacing(x, out=x)
    assert_same(x, A)


def test_testing_and_masks_take_device_arrays_silently():
    x = ca.array(A)
    with warnings.catch_warnings(), ca.transfer_guard():
        warnings.simplefilter("error")
        ca.testing.assert_array_equal(x, A, strict=True)
        assert ca.ma.masked_less(x, 0).sum() == 51
        with pytest.raises(AssertionError, match="Mismatched elements: 2"):
            ca.testing.assert_allclose(x, abs(A))


def test_what_a_function_of_masks_writes_reaches_the_array():
    x = ca.ones(3, "float32")
    ca.ma.add(x, x, out=x)
    ca.ma.put(x, [0], 7)
    assert x.tolist() == [7, 2, 2]


def test_iterators():
    x = ca.array(A)
    with ca.nditer(x, ["multi_index"], ["readwrite"]) as elements:
        for element in elements:
            element[...] = sum(elements.multi_index)
    assert dict(ca.ndenumerate(x)) == {index: sum(index) for index in np.ndindex(2, 3)}


@pytest.mark.parametrize(
    "name", ["float128", "datetime64", "matrix", "get_include", "__config__", "float", "x"]
)
def test_a_probe_for_what_a_device_lacks_fails(name):
    assert not hasattr(ca, name)


def test_fallbacks_are_not_listed_but_can_be_pickled():
    assert "spacing" not in dir(ca)
    assert_same(pickle.loads(pickle.dumps(ca.spacing))(A), np.spacing(A))


@pytest.mark.parametrize(("flag", "comparisons"), [("readonly", 0), ("readwrite", 2)])
def test_nditer_looks_for_writes_only_where_there_can_be_some(host_fallback, monkeypatch, flag, comparisons):
    with pytest.warns(ca.HostFallbackWarning):
        iterator = ca.nditer(ca.arange(5), op_flags=[flag])
    calls = []
    monkeypatch.setattr(iterator._copies, "write_back", lambda: calls.append(flag))
    assert [int(next(iterator)) for _ in range(3)] == [0, 1, 2]
    assert len(calls) == comparisons


def test_a_numpy_array_is_updated_in_place_or_the_call_raises(host_fallback):
    host = same = np.array([2, np.nan], "float32")
    with pytest.warns(ca.HostFallbackWarning):
        host /= ca.ones(4, "float32").sum()
    assert host is same
    assert host[0] == 0.5
    with pytest.raises(TypeError, match="in place"):
        ca.nan_to_num(host, copy=False)
