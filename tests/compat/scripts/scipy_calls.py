"""A script's calls of SciPy. Those in `on_device` must fetch no array; under Python nothing can."""

import contextlib
import functools
import warnings

import numpy as np
from harness import BYTES, COUNT, SIDE, main, outcome, ramp, square

import clarray as ca


@contextlib.contextmanager
def on_device():
    with ca.profile() as counts:
        yield
    assert counts.bytes_to_host < BYTES // 10


def show(*results):
    for x in results:
        print(type(x).__name__, x.dtype, x.shape, [f"{v:.6g}" for v in np.asarray(x).ravel()[[1, 300, -2]]])


def case_functions_by_any_name():
    import scipy.ndimage
    from scipy import ndimage as ndi
    from scipy.ndimage import maximum_filter as largest

    x = square()
    with on_device():
        results = [
            scipy.ndimage.maximum_filter(x, 3),
            largest(input=x, size=3),
            functools.partial(largest, size=3)(x),
            *map(ndi.maximum_filter, [x], [3]),
        ]
    show(*results)


def case_outputs():
    from scipy import ndimage, special

    x, first, second, third = (square() for _ in range(4))
    with on_device():
        print(ndimage.maximum_filter(x, 3, output=first) is first)
        print(ndimage.maximum_filter(x, 3, None, second) is second, special.expit(-x, third) is third)
    held = memoryview(x)
    print(ndimage.maximum_filter(first, 3, output=x) is x, held[0, 0])
    show(first, second, third)


def case_errors_are_scipys():
    from scipy import linalg, ndimage, signal

    x = square()
    print(outcome(ndimage.sobel, x, 0, None, "no mode"), outcome(ndimage.sobel, x, 0, 1, 2, 3, 4))
    print(outcome(linalg.det, x[1:].reshape(1, -1).repeat(2, 0)), outcome(signal.detrend, x + np.nan))


def case_what_differs_is_left_to_scipy():
    from scipy import ndimage, signal, special

    x = ramp()
    with warnings.catch_warnings(record=True) as caught:
        show(
            special.erf(x / COUNT + 0j).real, special.jv(1, x), signal.filtfilt([1, 1], [2], x, method="gust")
        )
    print(caught, ndimage.histogram(x, 0, 9, 2, x > 4, [False, True]))
    with special.errstate(singular="raise"):
        print(outcome(special.gammaln, x))
    with np.errstate(all="raise"):
        print(special.entr(x)[0])


def case_scalars_and_reductions():
    from scipy import linalg, ndimage

    x = square()
    with on_device():
        print(repr(ndimage.maximum(x)), ndimage.maximum_position(x), type(linalg.norm(x.ravel())))
        result = ndimage.generic_filter(x, np.max, (1, 2))
    show(result)


def case_signals_and_transforms():
    from scipy import fft, signal

    x = ramp()
    with on_device():
        results = signal.lfilter([1, 2, 1], [4], x), fft.fft(x.reshape(SIDE, SIDE))
    show(*results)


def case_an_interpolant_stays_scipys():
    from scipy import interpolate

    line = interpolate.PPoly([[2.0, -1], [-1, 1]], [0, 1, 3])
    with on_device():
        before = line(ramp() / COUNT)
        line.c *= 2
        after = line(ramp() / COUNT)
    show(before, after)
    print(type(line).__module__, line.roots())


def case_solvers_take_scipys_matrices():
    from scipy import sparse
    from scipy.sparse.linalg import aslinearoperator, cg

    a, b = sparse.diags([-1.0, 8, -1], [-1, 0, 1], shape=(COUNT, COUNT)), ramp() + 1
    with on_device():
        x, info = cg(a, b, rtol=1e-13)
    steps = []
    show(x, a @ x, x @ a, cg(aslinearoperator(a), b, rtol=1e-13, callback=steps.append)[0])
    print(info, len(steps))


main(globals())
