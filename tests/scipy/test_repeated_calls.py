"""SciPy's functions have macros too. A call that comes again sees its own data and its own weights."""

import numpy as np
import pytest
import scipy
from comparing import sample

import clarray as ca
from clarray.scipy.ndimage import windows

CALLS = """
    ndimage.convolve(x, np.outer(w, w[::-1]))
    ndimage.correlate1d(x, np.tile(w, 13), 0)
    ndimage.median_filter(x, footprint=np.outer(w, w) > 0.05)
    ndimage.grey_dilation(x, structure=np.outer(w, w))
    ndimage.gaussian_laplace(x, w[0] + 1)
    ndimage.shift(x, w[:2], order=1)
    ndimage.binary_opening(x > 0, np.outer(w, w) > 0.05)
    signal.lfilter(w, np.array([1, w[0] / 2]), x)
    signal.filtfilt(w, np.array([1, w[0] / 2]), x)
    signal.upfirdn(w, x, 2, 3)
    signal.welch(x, window=np.tile(w, 4))[1]
    fft.dct(x * w[0], axis=0)
    spatial.distance.cdist(x[:, :3], x[:, 3:6], w=w)
    special.softmax(x * w[0], 1)
""".strip().splitlines()


@pytest.mark.slow
@pytest.mark.needs_float64
@pytest.mark.parametrize("code", [line.strip() for line in CALLS])
def test_new_data_and_weights_that_change_in_place_count(real_device, code):
    rng, w = np.random.default_rng(0), np.array([0.1, 0.7, 0.3])
    for turn in range(8):
        w[0], host = 0.1 if turn < 5 else 0.4, rng.standard_normal((40, 24))
        got = eval(f"sp.{code}", {"sp": ca.scipy, "np": np, "x": ca.array(host), "w": w})
        expected = eval(f"sp.{code}", {"sp": scipy, "np": np, "x": host, "w": w})
        np.testing.assert_allclose(got.get(), expected, rtol=1e-9, atol=1e-9)
        got[...] = 0
        if turn == 3:
            ca.get_default_memory_pool().free_all_blocks()


def test_the_python_of_a_filter_stops_running(monkeypatch):
    x, calls, folded = ca.array(sample((6, 7))), [], windows.folded
    monkeypatch.setattr(windows, "folded", lambda *args, **named: calls.append(1) or folded(*args, **named))
    results = [ca.scipy.ndimage.correlate(x, np.eye(2)).get() for _ in range(8)]
    assert 0 < len(calls) <= 3
    np.testing.assert_array_equal(results[-1], results[0])


def test_a_warning_from_the_host_s_arithmetic_comes_every_time():
    x = ca.array(sample(32))
    for _ in range(6):
        with pytest.warns(RuntimeWarning):
            ca.scipy.signal.welch(x, window=np.zeros(16))
