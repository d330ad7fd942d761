"""Everyday calls of `scipy.signal`. Every library gets the same filter, in its own kind of array."""

import math
from collections.abc import Callable

import numpy as np
import scipy.signal as design


def _noise(xp, *shape, dtype="float32"):
    return xp.asarray(np.random.default_rng(len(shape)).standard_normal(shape).astype(dtype))


def _square(xp, size, dtype="float32"):
    return _noise(xp, math.isqrt(size), math.isqrt(size), dtype=dtype)


def convolve_101_taps(xp, sp, size):
    x, taps = _noise(xp, size), xp.asarray(design.firwin(101, 0.2).astype("float32"))
    return lambda: sp.signal.convolve(x, taps, "same")


def oaconvolve_1000_taps(xp, sp, size):
    x, taps = _noise(xp, size), _noise(xp, 1000)
    return lambda: sp.signal.oaconvolve(x, taps)


def fftconvolve_of_an_image(xp, sp, size):
    image, kernel = _square(xp, size), _noise(xp, 31, 31)
    return lambda: sp.signal.fftconvolve(image, kernel, "same")


def convolve2d_7x7(xp, sp, size):
    image, kernel = _square(xp, size), _noise(xp, 7, 7)
    return lambda: sp.signal.convolve2d(image, kernel, "same", "symm")


def sosfilt_of_rows(xp, sp, size):
    rows, sos = _square(xp, size, "float64"), xp.asarray(design.butter(8, 0.1, output="sos"))
    return lambda: sp.signal.sosfilt(sos, rows)


def lfilter_of_one_signal(xp, sp, size):
    x, (b, a) = _noise(xp, size, dtype="float64"), map(xp.asarray, design.butter(4, 0.1))
    return lambda: sp.signal.lfilter(b, a, x)


def sosfiltfilt_of_one_signal(xp, sp, size):
    x, sos = (
        _noise(xp, size, dtype="float64"),
        xp.asarray(design.butter(4, (0.05, 0.2), "band", output="sos")),
    )
    return lambda: sp.signal.sosfiltfilt(sos, x)


def resample_poly(xp, sp, size):
    x = _noise(xp, size)
    return lambda: sp.signal.resample_poly(x, 147, 160)


def hilbert_of_rows(xp, sp, size):
    rows = _square(xp, size)
    return lambda: sp.signal.hilbert(rows)


def savgol_filter(xp, sp, size):
    rows = _square(xp, size)
    return lambda: sp.signal.savgol_filter(rows, 21, 3)


def welch(xp, sp, size):
    x = _noise(xp, size)
    return lambda: sp.signal.welch(x, nperseg=1024)[1]


def stft(xp, sp, size):
    x = _noise(xp, size)
    return lambda: sp.signal.stft(x, nperseg=512)[2]


CALLS: dict[str, Callable] = {
    each.__name__: each
    for each in (
        *(convolve_101_taps, oaconvolve_1000_taps, fftconvolve_of_an_image, convolve2d_7x7),
        *(sosfilt_of_rows, lfilter_of_one_signal, sosfiltfilt_of_one_signal, resample_poly),
        *(hilbert_of_rows, savgol_filter, welch, stft),
    )
}
