"""`reduce`, `accumulate`, `reduceat`, `outer` and `at`, and `flat`."""

import numpy as np
import pytest
from comparing import assert_same, check, sample, table

import clarray as ca

LOOPS = [
    *(
        (name, "int16")
        for name in ("add", "multiply", "subtract", "bitwise_and", "bitwise_xor", "gcd", "minimum")
    ),
    *((name, "float32") for name in ("add", "divide", "fmax", "hypot", "logaddexp", "logical_and")),
    *((name, "bool") for name in ("add", "logical_xor", "equal")),
    ("divide", "int16"),
]
each_loop = table(
    ("name", "dtype"), LOOPS, TypeError=[("bitwise_or", "float32")], ValueError=[("sin", "float32")]
)
CLOSE = {"rtol": 1e-5, "atol": 1e-5}


@pytest.mark.slow
@each_loop
def test_reduce(name, dtype, raises):
    def reduced(xp, x, options):
        return getattr(xp, name).reduce(x[::-1], **options)

    x, is_ordered = sample((5, 6), dtype), name in ("subtract", "divide", "equal")
    for options in ({}, {"axis": 1, "keepdims": True}, {"initial": 1, "where": x[0] > 0}):
        check(reduced, x, options, **CLOSE, raises=raises)
    check(reduced, x, {"axis": None}, **CLOSE, raises=ValueError if is_ordered else raises)
    check(reduced, x[:0], {}, raises=ValueError if is_ordered or name in ("minimum", "fmax") else raises)


@pytest.mark.slow
@each_loop
def test_accumulate_and_reduceat(name, dtype, raises):
    x = sample((3, 14), dtype)
    check(lambda xp, x: getattr(xp, name).accumulate(x, 1), x, **CLOSE, raises=raises)
    check(lambda xp, x: getattr(xp, name).reduceat(x, [0, 11, 4, 4, 6], axis=1), x, **CLOSE, raises=raises)


AT_KEYS = {
    "repeated": ([0, 2, 0, 0, -1, 0, 0, 2, 0],),
    "pairs": ([1, 1, 3], [2, 2, 0]),
    "slices": (slice(None, None, -2),),
    "columns": (slice(1, None), [0, 0]),
    "mask": (np.array([True, False, True, True]),),
}


@pytest.mark.slow
@pytest.mark.parametrize("key", AT_KEYS)
@pytest.mark.parametrize(
    ("name", "dtype"),
    [("add", "int32"), ("add", "float32"), ("subtract", "int64"), ("maximum", "int8"), ("divide", "float64")],
)
def test_at(key, name, dtype):
    def program(xp, x):
        shape = x[::-1][AT_KEYS[key]].shape
        getattr(xp, name).at(x[::-1], AT_KEYS[key], xp.array(sample(shape, dtype, seed=1)))
        return x

    check(program, sample((4, 3), dtype), **CLOSE)


@pytest.mark.parametrize("index", [4, -5])
@pytest.mark.parametrize(("name", "dtype"), [("add", "int32"), ("add", "float32"), ("divide", "float32")])
def test_at_an_index_out_of_range(name, dtype, index):
    check(lambda xp, x: getattr(xp, name).at(x, [0, index], 2), sample((4, 3), dtype), raises=IndexError)
    check(lambda xp, x: getattr(xp, name).at(x, xp.array([index]), 2), sample(4, dtype), raises=IndexError)


@pytest.mark.slow
@table(
    "call",
    [
        lambda xp, x: (xp.negative.at(x, [0, 1, 1]), x)[1],
        lambda xp, x: (xp.add.at(x, [0] * 7, 0.75), x)[1],
        lambda xp, x: (np.add.at(x, [], 1), np.multiply.reduce(x))[1],
        lambda xp, x: (xp.maximum.at(y := xp.zeros(1, "int8"), [0] * 6, [200, 100, 1, 2, 3, 4]), y)[1],
        lambda xp, x: (xp.maximum.at(y := xp.zeros(1, "int8"), [0] * 6, [20, 100, 1, 2, 3, 4]), y)[1],
        lambda xp, x: xp.subtract.outer(x.reshape(2, 3), [1.5, 2]),
        lambda xp, x: xp.add.reduce(x, out=xp.zeros((), "float32")),
        lambda xp, x: (x.reshape(2, 3).T.flat[1:5], x.flat[-1], x.reshape(2, 3).T.flat[[0, 3]], len(x.flat)),
        lambda xp, x: (x.reshape(2, 3).T.flat.__setitem__(slice(1, None), [7, 8]), x)[1],
        lambda xp, x: (setattr(x, "flat", 3), x + x.flat, list(x.flat)[2]),
        lambda xp, x: (setattr(x, "shape", (3, -1)), x.sort(0), x.mT)[2],
    ],
    ValueError=[lambda xp, x: xp.add.at(x, [0])],
    IndexError=[lambda xp, x: xp.add.reduceat(x, [6]), lambda xp, x: x.flat[6]],
    TypeError=[lambda xp, x: xp.add.accumulate(x[0])],
)
def test_other_calls(call, raises):
    check(call, sample(6, "int8").astype("int32"), raises=raises)


def test_many_updates_of_few_places_stay_on_the_device(real_device):
    picks, weights = sample(50_000, "uint8") % 5, sample(50_000, "float64")
    totals, arrays = ca.zeros(5), (ca.array(picks), ca.array(weights))
    with ca.profile() as counts:
        ca.add.at(totals, *arrays)
    assert counts.bytes_to_host < 100
    assert_same(totals, np.bincount(picks, weights), atol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "dtype"), [("subtract", "uint8"), ("equal", "bool")])
def test_what_can_be_regrouped_takes_no_step_for_each_element(name, dtype):
    def program(xp, x):
        op, target = getattr(xp, name), x[:2].copy()
        op.at(target, xp.zeros(x.size, int), x)
        return op.reduce(x), op.accumulate(x), op.reduceat(x, [0, 3]), target

    with ca.profile() as seen:
        check(program, sample(60, dtype))
    assert seen.launches < 60


def test_an_operation_that_is_not_associative_takes_few_launches():
    host = np.linspace(0.99, 1.01, 600, dtype="float32").reshape(300, 2)
    x = ca.asarray(host)
    with ca.profile() as counts:
        results = ca.divide.reduce(x), ca.divide.accumulate(x)
    assert counts.launches < 20
    np.testing.assert_array_equal(results[0].get(), np.divide.reduce(host))
    np.testing.assert_array_equal(results[1].get(), np.divide.accumulate(host))


@table("values", [[-2, 3, -1, 2]], ValueError=[[2, -3, 1, 2]])
def test_only_an_exponent_must_not_be_negative(values, raises):
    check(lambda xp, x: xp.power.reduce(x[:2]), np.array(values), raises=raises)
    check(lambda xp, x: xp.power.reduceat(x, [0, 2]), np.array(values), raises=raises)


def test_counting_into_narrow_integers_is_parallel():
    counts = ca.zeros(2, "uint8")
    with ca.profile() as profile:
        ca.add.at(counts, ca.arange(300) // 290, 1)
    assert counts.tolist() == [290 % 256, 10]
    assert not any(kernel.name.startswith("fold") for kernel in profile.kernels)


@pytest.mark.parametrize(("name", "dtype"), [("hypot", "float32"), ("gcd", "int32"), ("lcm", "int32")])
def test_the_sign_of_a_reduction_of_one_element_or_none(name, dtype):
    def reduced(xp, a):
        return getattr(xp, name).reduce(a, 1), getattr(xp, name).reduce(a[:, :0], 1, initial=-2)

    check(reduced, np.array([[-3], [4]], dtype))
