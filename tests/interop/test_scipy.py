"""SciPy with `SCIPY_ARRAY_API=1`: its results on NumPy arrays, and which calls go through the host."""

import numpy as np
import pytest
from comparing import assert_same, sample
from snippets import each

import clarray as ca

pytest.importorskip("scipy", minversion="1.17")

from scipy import fft, integrate, signal, special, stats

INPUTS = {"x": sample(16, "float64"), "y": sample(16, "float64", 1), "m": sample((4, 6), "float64", 2)}
INPUTS["p"] = abs(INPUTS["x"]) / 4
MODULES = {"fft": fft, "integrate": integrate, "signal": signal, "special": special, "stats": stats}


def run(code, xp):
    """The arrays that `code` gives."""
    result = eval(code, {"xp": xp, **MODULES, **{name: xp.array(host) for name, host in INPUTS.items()}})
    return list(result) if isinstance(result, tuple) else [result]


def largest_download(code, monkeypatch):
    """Check `code` against NumPy, and give the size of the largest array that it reads from the device."""
    sizes, get = [0], ca.ClArray.get
    with monkeypatch.context() as patch, ca.profile() as profile:
        patch.setattr(ca.ClArray, "get", lambda x, **options: sizes.append(x.size) or get(x, **options))
        results = run(code, ca)
    sizes.append(min(profile.bytes_to_host, 1))  # a single number is read without `get`
    for actual, expected in zip(results, run(code, np), strict=True):
        assert_same(actual, expected, rtol=1e-9, atol=1e-12)
    return max(sizes)


@pytest.mark.slow
@each("""
    fft.fft(x)
    fft.irfft(fft.rfft(x), norm="ortho")
    fft.fftshift(fft.fft2(m))
    fft.fftfreq(8, xp=xp)
    special.logsumexp(m, axis=1)
    special.logsumexp(x, b=y, return_sign=True)
    special.softmax(m, axis=0)
    special.log_softmax(m)
    special.erf(x)
    special.expit(x)
    special.gammaln(p)
    stats.entropy(p)
    special.xlogy(x, p)
    special.rel_entr(p, p[::-1])
    stats.zscore(m, axis=1)
    stats.describe(x)[2:]
    stats.moment(m, order=3)
    stats.gmean(p), stats.hmean(p)
    stats.sem(m), stats.variation(m)
    stats.tmean(x, (-2, 2))
    stats.trim_mean(x, 0.2)
    stats.circmean(x)
    stats.rankdata(xp.round(x))
    stats.mode(xp.round(x))
    stats.quantile(x, 0.3)
    stats.iqr(x), stats.median_abs_deviation(x)
    stats.entropy(p, p[::-1])
    signal.fftconvolve(x, y[:5], "same")
    signal.oaconvolve(x, y[:3])
    signal.convolve(x, y, method="fft")
    signal.hilbert(x)
    signal.resample(x, 8)
    signal.get_window("hann", 8, xp=xp)
    integrate.trapezoid(m, axis=0)
    integrate.cumulative_trapezoid(y, x, initial=0)
    integrate.cumulative_simpson(y)
    integrate.romb(y[:9])
""")
def test_the_data_stays_on_the_device(code, monkeypatch):
    assert largest_download(code, monkeypatch) <= 1


@pytest.mark.slow
@each("""
    stats.ttest_ind(x, y)
    stats.ttest_1samp(x, 0.5)
    stats.pearsonr(x, y)
    stats.spearmanrho(x, y)
    stats.f_oneway(x, y)
    stats.kruskal(x, y)
    stats.wilcoxon(x, y, method="asymptotic")
    stats.wilcoxon(x[None], y[None], "pratt", True, method="asymptotic", axis=1)
    stats.chisquare(p)
    stats.jarque_bera(x)
""")
def test_only_a_statistic_goes_to_the_host_for_its_p_value(code, monkeypatch):
    assert largest_download(code, monkeypatch) == 1


@each("""
    fft.dct(x)
    special.cosm1(x)
    special.erf(x + 1j)
    signal.convolve(x, y, method="direct")
    signal.convolve2d(m, m)
    signal.lfilter(y[:3], 1 + p[:1], x)
    signal.sosfilt(signal.butter(2, xp.asarray(0.3), output="sos"), x)
    signal.medfilt(x)
    signal.detrend(x)
    signal.savgol_filter(x, 5, 2)
    signal.resample_poly(x, 2, 3)
""")
def test_scipy_computes_on_the_host_and_returns_to_the_device(code, monkeypatch):
    assert largest_download(code, monkeypatch) >= INPUTS["x"].size


@pytest.mark.slow
@each("""
    integrate.tanhsinh(lambda t: t * t, 0, p[:2], maxlevel=2).integral
    integrate.cubature(lambda t: xp.exp(t[:, 0]), xp.zeros(1), xp.ones(1)).estimate
""")
@pytest.mark.not_on_llvmpipe("compiles for minutes")
def test_an_integrand_runs_on_the_device(code, monkeypatch):
    largest_download(code, monkeypatch)
