"""`clarray.scipy` on a device without float64."""

import pickle

import numpy as np
import pytest
import scipy
import scipy.signal
import variants
from comparing import sample
from snippets import each

import clarray as ca


@pytest.fixture(autouse=True)
def soft(device):
    with variants.without_float64(device):
        yield


def outcomes(code, dtype):
    a = sample((5, 5), "f8").astype(dtype)
    hosts = {"a": a, "v": a.ravel(), "d": (a @ a.T + 9 * np.eye(5, dtype=dtype)) * (a + a.T > -3)}
    for xp, sp in ((ca, ca.scipy), (np, scipy)):
        names = {name: xp.array(x) for name, x in hosts.items()}
        names |= {"sp": sp, "xp": xp, "np": np, "m": sp.sparse.csr_array(names["d"])}
        result = eval(code, names | {"sos": scipy.signal.butter(2, 0.3, output="sos")})
        yield result.toarray() if hasattr(result, "toarray") else result


def assert_doubles(code):
    got, wanted = outcomes(code, "f8")
    np.testing.assert_allclose(got.get(), wanted, 1e-12, 1e-12, strict=True)


@pytest.mark.slow
@each("""
    m @ a
    m.todia() @ a[0].astype("f4")
    (m * 1j) @ a[0]
    m @ m - m / 0.3
    sp.sparse.coo_array((v[:3], ([1, 0, 1], [1, 0, 1]))).tocsr().mean(0)
    sp.sparse.diags_array([[0.1, 0.3], v[:3]], offsets=[1, 0])
    sp.sparse.linalg.cg(m, a[0], rtol=1e-14)[0]
    sp.sparse.linalg.gmres(m, a[0], rtol=1e-14)[0]
    sp.interpolate.CubicSpline([0.1, 0.3, 0.7, 1.1, 1.3], a[0])([0.2, 0.7, 1.4])
    sp.interpolate.PPoly(a[:2, :2], [0.7, 0.3, 0.1])([0.2, 0.3, 0.9])
""")
def test_on_the_device(each_simulator, code):
    with variants.without_float64(each_simulator):
        assert_doubles(code)


@each("""
    sp.fft.dct(a)
    sp.linalg.expm(a / 9)
    sp.ndimage.gaussian_filter(a, 1, output=a)
    sp.ndimage.sobel(a.astype("f4"), output=np.float64)
    sp.signal.sosfilt(sos, v.astype("f4"))
    sp.spatial.distance.cdist(a.astype("f4"), np.full((1, 5), 0.1))
    sp.special.logsumexp(a, b=[0.1])
""")
def test_on_the_host(host_fallback, code):
    with pytest.warns(ca.HostFallbackWarning, match="CLARRAY_FLOAT64=narrow"):
        assert_doubles(code)


@pytest.mark.slow
@each("""
    sp.ndimage.gaussian_filter(a, np.float64(1))
    sp.ndimage.convolve(a, np.ones((2, 2)))
    sp.signal.lfilter([0.5, 0.1], [1, 0.3], v)
    sp.signal.sosfiltfilt(sos.tolist(), v)
    sp.signal.upfirdn([0.5, 0.1], v, 2)
    sp.interpolate.CubicSpline(xp.arange(5), a[0])(a[1])
    sp.linalg.det(a)
    sp.sparse.linalg.lsqr(m / 2, a[0])[0]
""")
def test_singles_stay_singles_on_the_device(code):
    got, wanted = outcomes(code, "f4")
    assert got.dtype == np.float32
    np.testing.assert_allclose(got.get(), wanted, 1e-3, 1e-3)


def test_the_backend_of_the_transforms(host_fallback):
    a = sample(6, "f8")
    with scipy.fft.set_backend(ca.scipy.fft, coerce=True), pytest.warns(ca.HostFallbackWarning):
        got = scipy.fft.dct(ca.asarray(a))
    np.testing.assert_array_equal(got.get(), scipy.fft.dct(a), strict=True)


def test_the_functions_still_pickle():
    assert pickle.loads(pickle.dumps(ca.scipy.ndimage.sobel)) is ca.scipy.ndimage.sobel
