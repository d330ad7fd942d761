"""Convolutions, changes of rate, smoothing and spectra, against SciPy."""

import numpy as np
import pytest
from scipy import signal
from scipy_cases import agree, cases

import clarray as ca

MODES = ("full", "same", "valid")


@pytest.mark.slow
@cases("""
    [convolve(r(70), r(6), mode) for mode in MODES]
    [convolve(r(4), r(11), mode) for mode in MODES]
    [correlate(r(9, t="c8"), r(4, t="c8"), mode, "direct") for mode in MODES]
    [correlate(r(4, t="c16"), r(9), mode, "direct") for mode in MODES]
    convolve(r(300, t="f4")[::-1], r(10, t="f4")[::2])
    convolve(r(1030, t="f4"), r(3, t="f4"))
    convolve(r(9, t="i1"), r(4, t="i1"), method="direct"), convolve(r(5, t="i8") << 40, r(3, t="i8") - 9)
    convolve(r(9, t="?"), r(3, t="?")), convolve(r(9, t="f2"), r(3, t="f2"))
    convolve(r(9, t="i4"), r(5, t="i4"), "same", "fft"), correlate(r(9), r(4, t="c16"), "valid", "fft")
    convolve(xp.asarray([1, np.nan, 2, 3, 4, 5]), xp.asarray([np.inf, 1, 1]), method="direct")
    [convolve(r(6, 5), r(3, 1), mode) for mode in MODES], convolve(r(3, 9), r(1, 4), "same")
    [correlate(r(4, 5), r(2, 3), mode) for mode in MODES]
    convolve(r(2, 6), r(5, 3), "same"), convolve(r(3, 3, 2, t="i4"), r(2, 2, 2, t="i2"))
    convolve(r(1, 3), r(4, 5), "same"), convolve(r(1, 3), r(4, 5), "valid")
    convolve(2.0, xp.asarray(3)), correlate(xp.asarray(2j), 3j)
    [correlation_lags(n, m, mode) for n in (4, 5) for m in (2, 7) for mode in MODES]
    convolve(r(3), r(2, 2))  # ValueError
    convolve(r(3), r(0))  # ValueError
    convolve(r(3), r(2), "all")  # ValueError
    correlate(r(3), r(2), method="best")  # ValueError
    convolve(r(3, 2), r(2, 3), "valid")  # ValueError

    [convolve2d(r(4, 5), r(2, 3), mode, "symm") for mode in MODES]
    [correlate2d(r(4, 5, t="f4"), r(2, 4, t="f4"), mode, "wrap") for mode in MODES]
    correlate2d(r(2, 2, t="c16"), r(3, 4, t="c16"), "valid"), correlate2d(r(2, 3), r(4, 6), "same")
    convolve2d(r(2, 2), r(5, 6), "same", "wrap"), convolve2d(r(2, 2), r(6, 5), "full", "symm")
    convolve2d(r(3, 4, t="i4"), r(2, 2, t="u1"), fillvalue=3), convolve2d(r(0, 2), r(2, 2))
    [convolve2d(xp.asarray([[np.nan, 1], [2, 3]]), r(3, 4), mode) for mode in MODES]
    convolve2d(r(3), r(3))  # ValueError
    convolve2d(r(3, 3, t="?"), r(2, 2, t="?"))  # ValueError
    convolve2d(r(3, 3), r(2, 2), boundary="edge")  # ValueError
    convolve2d(r(3, 3), r(2, 2), fillvalue=[1, 2])  # ValueError

    upfirdn(r(7), r(40), 3, 2), upfirdn(r(19), r(60, t="f4"), 1, 3), upfirdn([1, 2, 3], r(3, t="i2"), 5)
    upfirdn(r(20, t="f4"), r(2, 150, t="f4"), 2), upfirdn(r(5), r(30, 3), 2, 3, axis=0)
    upfirdn(r(4, t="c8"), r(9, t="c8"), 2, 3), upfirdn(r(4), r(0, 3), 2), upfirdn(r(3), r(0))
    [upfirdn(r(13), r(2, 4), 2, 3, mode=mode) for mode in ("wrap", "edge", "smooth", "symmetric")]
    [upfirdn(r(13), r(4), 2, 3, mode=mode) for mode in ("reflect", "antisymmetric", "antireflect", "line")]
    upfirdn(r(3), r(5, 2), axis=0, cval=2.5), upfirdn(r(3), r(9), mode="antireflect")
    upfirdn(r(2, 2), r(5))  # ValueError
    upfirdn(r(2), r(5), 0)  # ValueError
    upfirdn(r(2), r(5), mode="mirror")  # ValueError
    resample_poly(r(20, t="f4"), 3, 2), resample_poly(r(9, 2, t="i2"), 2, 6), resample_poly(r(4), 2, 2)
    resample_poly(r(12, t="c8"), 1, 2, padtype="line"), resample_poly(r(9), 3, 2, window=r(4), cval=1)
    [resample_poly(r(2, 7), 2, 1, -1, padtype=kind) for kind in ("mean", "median", "minimum")]
    resample_poly(r(4), 1.5, 2)  # ValueError
    resample_poly(r(4), 1, 2, padtype="edge", cval=1)  # ValueError
    decimate(r(40), 3), decimate(r(30, 2, t="f4"), 2, 3, axis=0, zero_phase=False)
    decimate(r(20, t="i2"), 2, ftype="fir"), decimate(r(20, t="c8"), 3, 5, "fir", zero_phase=False)
    decimate(r(20), 2, ftype=dlti([1, 1], [2, -1])), decimate(r(20), 2, ftype=dlti(*butter(2, 0.4)))
    decimate(r(20), 2, ftype="cic")  # ValueError

    savgol_filter(r(12), 5, 2), savgol_filter(r(9, 2, t="f4"), 6, 3, 1, 0.5, axis=0)
    [savgol_filter(r(5), 8, 2, 2, mode=mode, cval=2) for mode in ("mirror", "constant", "nearest", "wrap")]
    savgol_filter(r(7, t="i2"), 7, 1, 2), savgol_filter(r(3), 1, 0)
    savgol_filter(r(4), 5, 2)  # ValueError
    savgol_filter(r(9), 3, 3)  # ValueError
""")
def test_sums_of_products(code, each_simulator):
    agree("signal", code, MODES=MODES, dlti=signal.dlti, butter=signal.butter)


@pytest.mark.slow
@cases("""
    [fftconvolve(r(9), r(4), mode) for mode in MODES], fftconvolve(r(3, t="f4"), r(8, t="c8"), "same")
    [fftconvolve(r(4, 5), r(3, 2), mode) for mode in MODES], fftconvolve(r(3, t="i1"), r(3, t="?"))
    [fftconvolve(r(1, 6), r(3, 4), mode, 1) for mode in MODES], fftconvolve(r(1, t="i4"), r(3, t="i4"))
    oaconvolve(r(2100, t="f4"), r(4, t="f4"), "same"), oaconvolve(r(0), r(3))
    oaconvolve(r(5, 1, t="c8"), r(2100, 1, t="f4"), "valid", 0)
    fftconvolve(r(2, 3), r(3, 3), axes=1)  # ValueError
    fftconvolve(r(2), r(3), axes=())  # ValueError
    [resample(r(n), num) for n in (6, 7) for num in (4, 6, 9)]
    [resample(r(n, t="c8"), num) for n in (6, 7) for num in (4, 5, 8)]
    resample(r(2, 6, t="f4"), 9, xp.arange(6) / 2, 1, "hann"), resample(r(6, 2), 4, window=r(6))
    resample(r(6, t="c16"), 8, domain="freq", window=lambda f: 1 - abs(f)), resample(r(1, t="i2"), 3)
    resample(r(4), 2, domain="space")  # ValueError
    hilbert(r(8)), hilbert(r(7, 2, t="f4"), axis=0), hilbert(r(6, t="i2"), 9), hilbert(r(8), 4)
    hilbert(r(4, t="c8"))  # ValueError
    hilbert(r(4), 0)  # ValueError
    detrend(r(3, 7)), detrend(r(9, 2, t="f4"), 0, bp=[4, 5]), detrend(r(5, t="i2"))
    detrend(r(3), bp=1) + 1, detrend(r(5, t="c8"), type="c")
    (lambda x: (detrend(x, overwrite_data=True), x))(r(6))
    detrend(r(5), bp=6)  # ValueError
    detrend(r(5), type="cubic")  # ValueError
    medfilt(r(9, t="i2")), medfilt(r(4, 5), (1, 3)), medfilt2d(r(4, 5, t="f4"))
    medfilt(r(3), 5)  # UserWarning
    medfilt(r(5), 2)  # ValueError
    medfilt(r(5, t="c8"))  # ValueError

    welch(r(40), 3.0, nperseg=8), welch(r(30, 2, t="f4"), nperseg=7, nfft=9, axis=0, detrend="linear")
    welch(r(30, t="c8"), window=r(8), noverlap=2, scaling="spectrum"), welch(r(0))
    welch(r(40, t="i2"), nperseg=8, average="median", detrend=False, return_onesided=False)
    welch(r(20), nperseg=8, detrend=lambda part: part - part.max())
    welch(r(8))  # UserWarning
    welch(r(20), nperseg=8, noverlap=8)  # ValueError
    welch(r(20), nperseg=8, nfft=7)  # ValueError
    welch(r(20), window=r(4), nperseg=8)  # ValueError
    welch(r(20), nperseg=8, scaling="power")  # ValueError
    csd(r(2, 30), r(2, 25, t="f4"), nperseg=8), csd(r(30), r(2, 30), nperseg=8, average="median")
    coherence(r(40), r(40), nperseg=8)
    csd(r(2, 9), r(3, 9), nperseg=4)  # ValueError
    periodogram(r(8)), periodogram(r(2, 9, t="f4"), 2.0, "hann", 12)
    periodogram(r(12), nfft=8, scaling="spectrum")
    [spectrogram(r(40), 2.0, nperseg=8, mode=mode) for mode in ("psd", "complex", "magnitude")]
    [spectrogram(r(20, 2, t="c16"), nperseg=8, axis=0, mode=m) for m in ("angle", "phase")]
    spectrogram(r(20, 2), nperseg=8, axis=0, detrend=lambda parts: parts - parts[:1])
    spectrogram(r(20, t="c8"), nperseg=8)  # UserWarning
    spectrogram(r(20), nperseg=8, mode="power")  # ValueError
    [stft(r(21), 2.0, nperseg=8, boundary=end) for end in ("zeros", "even", "odd", "constant", None)]
    stft(r(20, 2, t="f4"), nperseg=7, noverlap=2, nfft=8, padded=False, axis=0, scaling="psd"), stft(r(0))
    stft(r(20), nperseg=8, boundary="wrap")  # ValueError
    istft(r(5, 6, t="c16")), istft(r(2, 5, 4, t="c8"), 2.0, "hamming", 7, 5, 8, scaling="psd")
    istft(r(4, 2, 6, t="c16"), window="hamming", input_onesided=False, time_axis=0, freq_axis=2)
    istft(r(5, 3, t="c16"), window=r(8), boundary=False)
    istft(r(5, 4, t="c16"), noverlap=0)  # UserWarning
    istft(r(5, t="c16"))  # ValueError
""")
def test_transforms_and_spectra(code):
    agree("signal", code, MODES=MODES)


@pytest.mark.slow
def test_large_problems_take_the_other_paths(real_device):
    for code in (
        "convolve(r(40_000), r(300), 'same'), convolve(r(5000), r(4990), 'valid', 'direct')",
        "convolve(r(5000, t='i4'), r(1000, t='i4')), convolve(r(3000, t='i8') << 35, r(2000, t='i8') + 1)",
        "fftconvolve(r(3, 20_000), r(2, 9))",
    ):
        agree("signal", code)


def test_a_nan_stays_within_a_filter_of_some_hundred_taps(real_device):
    x = ca.ones(20_000, "f4")
    x[5000] = np.nan
    assert int(ca.isnan(ca.scipy.signal.convolve(x, ca.ones(300, "f4"))).sum()) == 300


def test_the_method_is_direct_for_short_filters_and_large_integers():
    choose, long = ca.scipy.signal.choose_conv_method, ca.broadcast_to(ca.ones(1, "f4"), 1 << 20)
    assert (choose(long, long[:9]), choose(long, long[:999])) == ("direct", "fft")
    assert choose(ca.full(2100, 1 << 30), ca.full(2100, 1 << 30)) == "direct"
    method, times = choose(ca.ones(4), ca.ones(2), measure=True)
    assert times[method] == min(times["fft"], times["direct"])


def test_host_coefficients_are_no_implicit_transfer():
    x = ca.ones(40, "f4")
    with ca.transfer_guard():
        ca.scipy.signal.welch(ca.scipy.signal.lfilter(np.ones(3), [1, 0.5], x), window=np.ones(8))


def test_a_repeated_filter_uploads_nothing(monkeypatch):
    x = ca.arange(12, dtype="float32") ** 3
    first = ca.scipy.signal.savgol_filter(x, 5, 2).get()
    with monkeypatch.context() as patch:
        patch.delattr("clarray.runtime.transfers.Transfers.upload")
        np.testing.assert_array_equal(ca.scipy.signal.savgol_filter(x, 5, 2).get(), first)
