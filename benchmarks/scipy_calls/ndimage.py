"""Everyday calls of `scipy.ndimage`."""

import math
from collections.abc import Callable

import numpy as np


def _noise(xp, size, dtype="float32"):
    side = math.isqrt(size)
    values = np.random.default_rng(0).random((side, side))
    return xp.asarray((values * 256 if dtype == "uint8" else values).astype(dtype))


def _blobs(xp, sp, size):
    """Regions some tens of elements across, which cover about a third of the image."""
    return sp.ndimage.gaussian_filter(_noise(xp, size), 4) > 0.51


def gaussian_filter(xp, sp, size):
    image = _noise(xp, size)
    return lambda: sp.ndimage.gaussian_filter(image, 2)


def sobel_magnitude(xp, sp, size):
    image = _noise(xp, size)
    return lambda: xp.hypot(sp.ndimage.sobel(image, 0), sp.ndimage.sobel(image, 1))


def uniform_filter(xp, sp, size):
    image = _noise(xp, size)
    return lambda: sp.ndimage.uniform_filter(image, 15)


def convolve_7x7(xp, sp, size):
    image, weights = _noise(xp, size), _noise(xp, 49)
    return lambda: sp.ndimage.convolve(image, weights)


def median_filter(xp, sp, size):
    image = _noise(xp, size)
    return lambda: sp.ndimage.median_filter(image, 3)


def maximum_filter(xp, sp, size):
    image = _noise(xp, size, "uint8")
    return lambda: sp.ndimage.maximum_filter(image, 9)


def binary_opening(xp, sp, size):
    mask = _blobs(xp, sp, size)
    return lambda: sp.ndimage.binary_opening(mask, iterations=2)


def label(xp, sp, size):
    mask = _blobs(xp, sp, size)
    return lambda: sp.ndimage.label(mask)[0]


def mean_of_labels(xp, sp, size):
    image, (labels, count) = _noise(xp, size), sp.ndimage.label(_blobs(xp, sp, size))
    index = xp.arange(1, count + 1)
    return lambda: sp.ndimage.mean(image, labels, index)


def distance_transform_edt(xp, sp, size):
    mask = ~_blobs(xp, sp, size)
    return lambda: sp.ndimage.distance_transform_edt(mask)


def rotate_cubic(xp, sp, size):
    image = _noise(xp, size)
    return lambda: sp.ndimage.rotate(image, 20, reshape=False)


def zoom_linear(xp, sp, size):
    image = _noise(xp, size // 4)
    return lambda: sp.ndimage.zoom(image, 2, order=1)


CALLS: dict[str, Callable] = {
    each.__name__: each
    for each in (
        gaussian_filter,
        sobel_magnitude,
        uniform_filter,
        convolve_7x7,
        median_filter,
        maximum_filter,
        binary_opening,
        label,
        mean_of_labels,
        distance_transform_edt,
        rotate_cubic,
        zoom_linear,
    )
}
