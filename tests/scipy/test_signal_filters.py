"""Recursive filters: SciPy's values, and its accuracy where one signal is cut into chunks."""

import numpy as np
import pytest
from comparing import sample
from scipy import signal
from scipy_cases import agree, cases

import clarray as ca

DESIGNS = {
    "ba": signal.butter(3, 0.2),
    "sos": signal.cheby1(5, 1, 0.1, output="sos"),
    "many": signal.butter(20, 0.4, output="sos"),
    "fir": signal.firwin(30, 0.3),
    "comb": np.r_[2, np.zeros(26), -0.9, 0, 0.3],
}


@pytest.mark.slow
@cases("""
    lfilter(*ba, r(20)), lfilter(*ba, r(3, 2, 9, t="i2"), 1), lfilter([2], [4, 1.0], r(0, 3))
    lfilter(*ba, r(2, 700)[:, ::2], zi=r(1, 3))
    lfilter(*ba, r(270, 9), 0, r(3, 9))
    lfilter(r(2, t="f4"), xp.asarray([5, 1, 2], "f4"), r(1200, t="f4"))
    lfilter(*ba, r(300, t="c8"), zi=r(3, t="c16"))
    lfilter([1j, 2], [1, 0.5 - 0.8j, 0.01j], r(300), zi=r(2))
    lfilter([1], [1, -1], r(330)), lfilter([1], [1, -2], xp.arange(300.0) // 290)
    xp.isnan(lfilter(*ba, xp.where(xp.arange(400) == 70, np.nan, 1)))
    lfilter(fir, 2, r(2, 50)), lfilter(r(5), r(1), r(3, 2), 0, r(4, 1)), lfilter([2.0], [1], r(3), zi=r(0))
    lfilter(fir, ba[1], r(50), zi=r(29)), lfilter(fir, ba[1], r(9), zi=r(29))
    lfilter([1, 2], comb, r(100, 2), 0, r(29, 2)), lfilter([1], comb * 1j, r(70))
    lfilter([1, 1], [1, 2], r(3, t="i4"))  # NotImplementedError
    lfilter([1], [0, 1.0], r(3))  # ValueError
    lfilter([], [1], r(3))  # ValueError
    lfilter(*ba, r(3), zi=r(2))  # ValueError
    lfilter(*ba, r(3), axis=1)  # ValueError
    lfilter(*ba, 1.0)  # ValueError

    sosfilt(sos, r(20, t="f4")), sosfilt(sos[0], r(4, 3).T), sosfilt(sos, r(0, 3))
    sosfilt(sos, r(2, 260), zi=r(3, 2, 2))
    sosfilt(xp.asarray(sos, "f4"), r(300, 2, t="c8"), 0, r(3, 2, 2, t="f4"))
    sosfilt(many, r(30), zi=r(10, 2))
    sosfilt(sos * 2, r(5))  # ValueError
    sosfilt(sos[:, :5], r(5))  # ValueError
    sosfilt(sos, r(5), zi=r(2, 2))  # ValueError

    filtfilt(*ba, r(300)), filtfilt(*ba, r(20, 2, t="i2"), 0, "even", 3)
    filtfilt(fir, 1, r(40), padlen=9), filtfilt(*ba, r(5, t="c8"), padtype=None)
    sosfiltfilt(sos, r(2, 30)), sosfiltfilt(many, r(9), padtype="constant", padlen=4)
    sosfiltfilt(sos.astype("f4"), r(260, t="f4"))
    filtfilt(*ba, r(12))  # ValueError
    filtfilt(*ba, r(30), padtype="wrap")  # ValueError
    sosfiltfilt(sos, r(18))  # ValueError
""")
def test_filters(code, each_simulator):
    agree("signal", code, **DESIGNS)


def test_a_pole_at_one_has_no_steady_state():
    with pytest.raises(np.linalg.LinAlgError):
        ca.scipy.signal.filtfilt([1], [1, -1], ca.ones(30))


@pytest.mark.parametrize(("dtype", "order", "cutoff"), [("float64", 8, 0.02), ("float32", 3, 0.02)])
def test_chunks_lose_no_more_than_one_loop_does(dtype, order, cutoff, real_device):
    """These filters lose half of the digits, and a scan in the working precision would lose the rest."""
    b, a, x = (np.asarray(each, dtype) for each in (*signal.butter(order, cutoff), sample(4000)))
    exact = signal.lfilter(*(each.astype(np.longdouble) for each in (b, a, x)))
    with ca.profile() as profile:
        ours = ca.scipy.signal.lfilter(b, a, ca.asarray(x)).get()
    assert "carry" in [kernel.name for kernel in profile.kernels]
    assert abs(ours - exact).max() < 4 * abs(signal.lfilter(b, a, x) - exact).max()


def test_a_narrow_filter_is_cut_although_its_sections_differ_in_scale():
    sos, x = signal.butter(8, 0.01, output="sos").astype("f4"), sample(300)
    with ca.profile() as profile:
        ours = ca.scipy.signal.sosfilt(sos, ca.asarray(x)).get()
    assert "carry" in [kernel.name for kernel in profile.kernels]
    exact = signal.sosfilt(sos.astype(float), x)
    assert abs(ours - exact).max() < 4 * abs(signal.sosfilt(sos, x) - exact).max()


def test_gustafssons_method_runs_on_the_host(host_fallback):
    with pytest.warns(ca.HostFallbackWarning):
        ca.scipy.signal.filtfilt(*DESIGNS["ba"], ca.ones(20), method="gust")
    agree("signal", "filtfilt(*ba, r(20, 2), 0, method='gust')", **DESIGNS)
