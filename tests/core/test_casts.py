"""`astype` between every pair of dtypes."""

import warnings

import numpy as np
import pytest
from comparing import DTYPES, INTEGERS, assert_same, check, held, narrowed, sample

import clarray as ca


def hard_values(dtype):
    """Values at the limits of the other dtypes, and at ties of their rounding."""
    if dtype.kind == "b":
        return sample(19, dtype)
    wholes = [
        sign * (2**n + step)
        for n in (0, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63)
        for step in (-1, 0, 1)
        for sign in (1, -1)
    ]
    wholes += [65519, 65520, 2**64 - 1]
    if ca.current_device().platform != "Oclgrind":  # which rounds twice, through float64
        wholes += [2**62 + 2**38 + 1, 2**63 + 2**39 + 1]
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        return np.array([n for n in wholes if info.min <= n <= info.max], dtype)
    ties = [
        1 + 2.0**-11,
        1 + 3 * 2.0**-11,
        1 + 2.0**-11 + 2.0**-40,
        2.0**-25,
        2.0**-25 + 2.0**-60,
        3 * 2.0**-25,
    ]
    others = [
        -0.0,
        0.9,
        -0.9,
        2.5,
        -2.5,
        127.9,
        255.9,
        65519.99,
        1e-40,
        -1e-300,
        1e300,
        np.inf,
        -np.inf,
        np.nan,
    ]
    values = np.array([*map(float, wholes), *ties, *others]).astype(dtype)
    if dtype.kind == "c":
        values.imag = np.roll(values.real, 7)
    return values


def is_defined(values, dtype):
    """C leaves a float undefined in an integer type that cannot hold it, and so does NumPy."""
    if values.dtype.kind not in "fc" or dtype.kind not in "iu":
        return np.ones(len(values), bool)
    info = np.iinfo(dtype)
    return np.array([np.isfinite(x) and info.min <= int(x) <= info.max for x in values.real])


def check_casts(source):
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore", np.exceptions.ComplexWarning)
        values = hard_values(np.dtype(source))
        array = ca.array(values)
        # A complex result would keep the kernel from using vectors.
        for targets in (held(DTYPES[:-2]), held(DTYPES[-2:])):
            for result, target in zip([array.astype(each) for each in targets], targets, strict=True):
                wanted, got = values.astype(target), result.get()
                defined = is_defined(values, wanted.dtype)
                assert got.dtype == wanted.dtype
                assert_same(ca.array(got[defined]), wanted[defined])


@pytest.mark.slow
@pytest.mark.parametrize("source", DTYPES)
def test_every_pair(each_simulator, source):
    check_casts(source)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["int64", "uint64", "float16", "float32", "float64"])
def test_the_widest_on_a_real_device(real_device, source):
    check_casts(source)


@pytest.mark.parametrize("source", ["float32", "float64"])
def test_negative_floats_wrap_into_unsigned_types(each_device, source):
    array = ca.array([-1.0, -2.5, -100.0], source)
    for result, target in zip([array.astype(each) for each in INTEGERS[4:]], INTEGERS[4:], strict=True):
        assert_same(result, np.array([-1, -2, -100]).astype(target))


@pytest.mark.slow
def test_a_fused_cast_still_rounds_or_wraps(each_device):
    x = sample(67, narrowed("float64"))
    check(lambda xp, x: (x.astype("float16").astype(x.dtype), x.astype("float32") - x), x)
    check(lambda xp, x: (x.astype("int8").astype("int64"), x.astype(bool) + x), sample(67, "int32"))


def test_dropping_the_imaginary_part_warns():
    z = ca.array([1 + 2j, 3j])
    with pytest.warns(np.exceptions.ComplexWarning):
        assert z.astype("float32").tolist() == [1, 0]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert z.astype(bool).tolist() == [True, True]


@pytest.mark.parametrize("casting", ["no", "equiv", "safe", "same_kind", "unsafe", "careful"])
@pytest.mark.needs_float64
def test_casting_rules(casting):
    for source in DTYPES:
        for target in DTYPES:
            raises = (
                ValueError
                if casting == "careful"
                else None
                if np.can_cast(source, target, casting)
                else TypeError
            )
            check(lambda xp, x, to: x.astype(to, casting=casting), np.ones(0, source), target, raises=raises)
