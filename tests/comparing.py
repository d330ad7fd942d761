"""Runs one piece of code with NumPy and with clarray, and compares the outcomes."""

import builtins
import contextlib
import warnings

import numpy as np
import pytest
from conftest import IS_POINTED

import clarray as ca
from clarray.engine.tape.recorder import tape_of
from clarray.runtime.drivers.discovery import cl
from clarray.spec.dtypes import NARROWED

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *FLOATS, *COMPLEXES]


def ways():
    """How tables of tests run. A real driver takes seconds for each of the interpreter's kernels."""
    is_quick = IS_POINTED or ca.current_device().platform == "Oclgrind"
    return dict.fromkeys([tape_of().execution, *["interpret"] * is_quick])


def executing(way):
    """A context in which the current device runs as under `CLARRAY_EXECUTION=way`."""
    return setting(tape_of(), "execution", way)


@contextlib.contextmanager
def setting(owner, name, value):
    old = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, old)


def flushes_subnormals():
    """Whether the current device may take float32 subnormals for zero, as OpenCL allows."""
    return not ca.current_device()._handle.single_fp_config & cl.device_fp_config.DENORM


def held(dtypes=DTYPES):
    """Those of `dtypes` that the current device has."""
    return [dtype for dtype in dtypes if narrowed(dtype) == dtype]


def narrowed(dtype):
    """What stands for `dtype` on the current device."""
    dtype = np.dtype(dtype)
    return dtype if ca.current_device().features.fp64 else NARROWED.get(dtype, dtype)


def tolerance(for_doubles):
    """The tolerance of a result in the default float, which is float32 on some devices."""
    return for_doubles if ca.current_device().features.fp64 else 1e-5


def sample(shape, dtype="float32", seed=0):
    """Random values: integers over their whole range, and floats between -4 and 4."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        return np.asarray(rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True))
    values = rng.uniform(-4, 4, shape) + (1j * rng.uniform(-4, 4, shape) if dtype.kind == "c" else 0)
    return np.asarray(values, dtype)


def assert_same(actual, expected, rtol=0, atol=0):
    """Equal shapes, dtypes and values. Without a tolerance, the signs of zeros count too."""
    assert isinstance(actual, ca.ClArray), f"got a {type(actual).__name__}"
    expected = np.asarray(expected)
    if not actual.device.features.fp64 and expected.dtype in NARROWED:
        with np.errstate(over="ignore"):
            expected = expected.astype(NARROWED[expected.dtype])
        largest = float(abs(expected[np.isfinite(expected)]).max(initial=0))
        rtol, atol = max(rtol, 1e-5), max(atol, 1e-6 * min(largest, 10))
    actual = actual.get()
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if rtol or atol:
        np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol, equal_nan=True)
        return
    for got, wanted in zip(_parts(actual), _parts(expected), strict=True):
        np.testing.assert_array_equal(got, wanted)
        if wanted.dtype.kind == "f":
            np.testing.assert_array_equal(np.signbit(got[wanted == 0]), np.signbit(wanted[wanted == 0]))


def _parts(array):
    return (array.real, array.imag) if array.dtype.kind == "c" else (array,)


def error_named(name):
    return {"AxisError": np.exceptions.AxisError, "LinAlgError": np.linalg.LinAlgError}.get(name) or getattr(
        builtins, name
    )


def table(names, accepted, ids=None, **refused):
    """Parametrize a test by `names` and by `raises`. Each keyword names an error and lists its cases."""
    groups = [(None, accepted), *((error_named(name), cases) for name, cases in refused.items())]
    names, is_single = ((names,), True) if isinstance(names, str) else (names, False)
    rows = [(*((case,) if is_single else case), error) for error, cases in groups for case in cases]
    return pytest.mark.parametrize((*names, "raises"), rows, ids=ids)


def public_type(error):
    """The closest class of a NumPy exception that a caller could name."""
    return next(kind for kind in type(error).__mro__ if not kind.__module__.startswith("numpy._"))


def check(function, *inputs, rtol=0, atol=0, raises=None):
    """`function(xp, *inputs)` must return the same for both, or both must raise `raises`.

    Each gets its own arrays.
    """

    def run(xp):
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            results = function(xp, *(xp.array(x) if isinstance(x, np.ndarray) else x for x in inputs))
        return results if isinstance(results, tuple | list) else (results,)

    if raises:
        with pytest.raises(raises) as caught:
            run(np)
        with pytest.raises(public_type(caught.value)):
            run(ca)
        return
    expected = run(np)
    for way in ways():
        with executing(way):
            for actual, wanted in zip(run(ca), expected, strict=True):
                if isinstance(wanted, np.ndarray | np.generic):
                    assert_same(actual, wanted, rtol, atol)
                else:
                    assert actual == wanted
