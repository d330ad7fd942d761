"""Everyday calls of `scipy.fft`."""

import math
from collections.abc import Callable

import numpy as np


def _image(xp, size, dtype="float32"):
    side = math.isqrt(size)
    return xp.asarray(np.random.default_rng(0).random((side, side)).astype(dtype))


def rfft2(xp, sp, size):
    image = _image(xp, size)
    return lambda: sp.fft.rfft2(image)


def fft_of_rows(xp, sp, size):
    rows = _image(xp, size, "complex64")
    return lambda: sp.fft.fft(rows)


def dctn(xp, sp, size):
    image = _image(xp, size)
    return lambda: sp.fft.dctn(image, norm="ortho")


def idct_of_rows(xp, sp, size):
    rows = _image(xp, size, "float64")
    return lambda: sp.fft.idct(rows)


CALLS: dict[str, Callable] = {each.__name__: each for each in (rfft2, fft_of_rows, dctn, idct_of_rows)}
