"""The segmented reduction, and `reduceat`, `ufunc.at` and weighted counts over it."""

import numpy as np
import pytest
import variants
from comparing import assert_same, check, sample

import clarray as ca
from clarray.codegen.library import segments
from clarray.core.primitives.segments import reduce_segments
from clarray.ir.ops.reducers import BY_UFUNC, SUM
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics

LENGTH = 9000  # enough for two levels of blocks


def sums(initial, values, starts, ends, axis=0):
    return reduce_segments(SUM, *map(ca.asarray, (initial, values, starts, ends)), axis)


@pytest.mark.slow
@pytest.mark.parametrize("count", [3, 200, 1200])  # 32, 8 and 1 lanes on a GPU
def test_any_bounds(each_device, count):
    """They overlap, are empty, and lie on and beside the bounds of blocks."""
    rng, values = np.random.default_rng(count), sample(LENGTH, "int32")
    starts = np.clip(rng.integers(0, 140, count) * 64 + rng.integers(-1, 2, count), 0, LENGTH)
    ends = np.clip(starts + rng.choice([-1, 0, 1, 2, 7, 33, 127, 128, 129, 136, 160, 700], count), 0, LENGTH)
    starts[:3], ends[:3] = [0, 1, 63], [LENGTH, LENGTH - 1, 8400]
    initial = sample(count, "int32", seed=1)
    wanted = [values[start:end].sum(dtype="int32") for start, end in zip(starts, ends, strict=True)]
    assert_same(sums(initial, values, starts, ends), initial + np.array(wanted))


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(3, 300, 1), (1, 140, 67), (2, 300, 3), (2, LENGTH, 1)], ids=str)
def test_axes_before_and_after_the_segments(each_device, shape):
    check(lambda xp, x: xp.bitwise_xor.reduceat(x, [130, 5, 5, 7, 1], axis=1), sample(shape, "int16"))


@pytest.mark.parametrize("most", [1, 4])
def test_small_work_groups(device, most):
    with variants.variant(device, max_work_group_size=most, max_work_item_sizes=(most,) * 3):
        check(lambda xp, x: xp.add.reduceat(x, [0, 2, 500]), sample(700, "int64"))


@pytest.mark.slow
@pytest.mark.parametrize("name", BY_UFUNC)
def test_every_reducible_ufunc(each_device, name):
    def program(xp, x, target, indices):
        getattr(xp, name).at(target, indices, x)
        return getattr(xp, name).reduceat(x, [0, 1, 3, 290]), target

    is_integer = name in ("gcd", "lcm") or "bitwise" in name
    x = np.array([-6, 4, 12, 18], "int32")[sample(300, "uint8") % 4] if is_integer else sample(300) / 40 - 1
    check(program, x, x[:4].copy(), np.minimum(np.arange(300) // 2, 2), rtol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float64", "complex64"])
def test_dtypes(each_device, dtype):
    x = (sample(300, "uint8") % 3 * (1 + 2j if dtype == "complex64" else 1)).astype(dtype)
    check(lambda xp, x: (xp.add.reduceat(x, [0, 1, 290]), xp.maximum.reduceat(x, [0, 1, 290])), x)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "target", "values"),
    [
        ("add", "float32", "float64"),
        ("add", "bool", "int8"),
        ("hypot", "int32", "int32"),
        ("logical_xor", "float32", "int8"),
        ("maximum", "int8", "int64"),
        ("multiply", "float32", "int8"),
    ],
)
def test_at_casts_after_each_step(name, target, values):
    def program(xp, x, y):
        getattr(xp, name).at(x, [0, 1, 1, 1, 1, 1, 1], y)
        return x

    check(program, np.array([2, 3, 5], target), np.array([3, 1, -1, 2, 2, 1, -2], values))


def test_nan_infinity_and_negative_zero_stay_in_their_segments(each_device):
    x = np.ones(1000, "float32")
    x[299], x[700], x[900:] = np.nan, np.inf, -0.0
    check(lambda xp, x: xp.add.reduceat(x, [0, 300, 700, 701, 900, 901]), x)


@pytest.mark.slow
def test_a_few_updates_of_an_element_give_numpy_s_bits(each_device):
    def program(xp, x, indices, values):
        xp.add.at(x, indices, values)
        return x

    check(program, sample(64), sample(200, "uint8") % 64, sample(200, seed=1))


@pytest.mark.slow
def test_long_sums_are_accurate_and_repeatable(real_device):
    weights = np.abs(sample(1 << 20))
    bins = np.minimum(sample(1 << 20, "uint8"), 40)  # the last holds most
    runs = []
    for _ in range(3):
        totals = ca.zeros(41, "float32")
        ca.add.at(totals, ca.asarray(bins), ca.asarray(weights))
        runs.append((totals, ca.histogram(bins, 41, (0, 41), weights=weights)[0]))
    assert len({tuple(x.tobytes() for x in run) for run in runs}) == 1
    for totals in runs[0]:
        assert_same(totals, np.bincount(bins, weights).astype("float32"), rtol=2e-6)


def test_tuning_changes_no_lanes_and_a_large_array_gets_wide_indices():
    made = segments.candidates(
        SUM, np.dtype("float32"), (1, 2**31, 1), 5, Features(), Heuristics(256, 16, 64)
    )
    for local in (4, 48, 256):
        *blocks, last = made.schedule({"local": (local,)}).launches
        assert len(blocks) == 5
        assert "% 32" in last.source.text
        assert last.local_size[0] % 32 == 0
        assert last.source.parameters[-1].dtype == "int64"
