"""The networks, a CPU's buckets and a GPU's digits, on keys that are hard for each."""

import numpy as np
import pytest
import variants
from comparing import assert_same, check, sample
from conftest import large

import clarray as ca
from clarray.codegen.library.sort import buckets, networks


def hard_keys(length, seed=0):
    """Rows of uint64: even, few, equal, clustered at every scale, with outliers, and in order."""
    rng, top = np.random.default_rng(seed), np.uint64(2**64 - 1)
    even = rng.integers(0, top, length, "u8", endpoint=True)
    nested = sum((rng.random(length) < 0.3).astype("u8") << np.uint64(bit) for bit in range(0, 64, 9))
    scaled = even >> rng.integers(0, 64, length, "u8")
    outliers = np.where(np.arange(length) % 997 == 5, even, 2**40 + even % 5000)
    rows = [
        even,
        even % 3,
        even * 0 + top,
        nested + even % 7,
        scaled,
        top - scaled,
        outliers,
        np.sort(even)[::-1],
    ]
    return np.array(rows, "u8")


def sorts(xp, x):
    return xp.sort(x), xp.argsort(x, stable=True)


def assert_partitioned(found, host, ranks):
    ordered = np.sort(host)
    np.testing.assert_array_equal(np.sort(found), ordered)
    for rank in ranks:
        np.testing.assert_array_equal(found[..., rank], ordered[..., rank])
        np.testing.assert_array_equal(np.sort(found[..., :rank]), ordered[..., :rank])


@pytest.mark.parametrize("dtype", ["uint32", "uint64"])
def test_every_length_on_a_real_device(real_device, dtype):
    for length in [2, 3, 8, 9, 17, 31, 100, 256, 257, 1000, 2048, 2049, 5000, 40_000, 140_001]:
        keys = hard_keys(length, length)
        keys = keys if dtype == "uint64" else (keys >> 32 ^ keys & 0xFF).astype(dtype)
        check(sorts, np.concatenate([keys, keys[:3]]) if length < 5000 else keys)
        check(sorts, keys[4])


def test_partitions_on_a_real_device(real_device):
    for length in (100, 3000, 70_000):
        host, ranks = hard_keys(length), [0, 7, length // 2, length - 1]
        assert_partitioned(ca.partition(ca.array(host), ranks).get(), host, ranks)
        order = ca.argpartition(ca.array(host.T), ranks[2], 0).get().T
        assert_partitioned(np.take_along_axis(host, order, 1), host, ranks[2:3])
        assert_same(
            ca.quantile(ca.array(host), [0.1, 0.9], 1, method="lower"),
            np.quantile(host, [0.1, 0.9], 1, method="lower"),
        )


@pytest.mark.parametrize("length", [2, 5, 33, 70])
def test_networks(each_simulator, length):
    check(sorts, hard_keys(length)[:5] // 4 * 4 + 3)


@pytest.mark.slow
@pytest.mark.parametrize("is_split", [False, True])
def test_long_rows_under_the_simulator(each_simulator, monkeypatch, is_split):
    monkeypatch.setattr(networks, "longest", lambda *_: 0)
    monkeypatch.setattr(buckets, "_SHORTEST_UNCACHED", 64 if is_split else 1000)
    host = hard_keys(150)[3:7]
    check(sorts, host if each_simulator.features.is_cpu else host.astype("u2"))


def test_a_cpu_whose_loops_are_limited_gets_no_sequential_kernel(device):
    with variants.variant(device, is_cpu=True, long_loops=False), ca.profile() as seen:
        check(lambda xp, x: (xp.sort(x), xp.searchsorted(xp.sort(x), x), xp.bincount(x)), sample(40, "uint8"))
    assert {"sort_in_tiles", "search", "count_values"} <= {kernel.name for kernel in seen.kernels}


@pytest.mark.parametrize(
    "features", [{"is_cpu": True, "long_loops": False}, {"max_work_group_size": 4}], ids=str
)
def test_digits_go_by_tiles_wherever_groups_are_large_enough(device, monkeypatch, features):
    monkeypatch.setattr(networks, "longest", lambda *_: 0)
    with variants.variant(device, **{"is_cpu": False, **features}), ca.profile() as seen:
        check(sorts, sample(300, "uint8"))
    alone = {kernel.local_size == (1,) for kernel in seen.kernels if kernel.name == "move_keys"}
    assert alone == {"max_work_group_size" in features}


def test_lexsort_of_few_elements_is_one_sort():
    keys = [ca.array(sample(100, dtype)) for dtype in ("int16", "float32", "bool")]
    with ca.profile() as seen:
        order = ca.lexsort(keys)
    assert seen.launches <= 4
    assert not seen.bytes_to_host
    assert_same(order, np.lexsort([key.get() for key in keys]))


def test_lexsort_skips_the_digits_that_cannot_differ(device, monkeypatch):
    monkeypatch.setattr(networks, "longest", lambda *_: 0)
    keys = [sample(200, "int64", seed) % 20 + low for seed, low in enumerate([-(2**63), -9, 2**62])]
    with ca.profile() as seen:
        order = ca.lexsort([ca.array(key) for key in keys])
    assert sum(kernel.name == "move_keys" for kernel in seen.kernels) == 2 * (
        not device.features.is_sequential
    )
    assert_same(order, np.lexsort(keys))


def test_lexsort_of_whole_ranges(real_device):
    keys = [sample(5000, dtype) for dtype in ("int64", "uint64", "int32")]
    keys[1] |= 2**64 - 4
    keys[2] &= -(2**30)
    check(lambda xp, *keys: xp.lexsort(keys), *keys, np.ones(5000, "i4"))


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_wide_integers_are_sorted_by_the_digits_that_differ(device, monkeypatch, dtype):
    monkeypatch.setattr("clarray.routines.sorting.sorts._FEWEST_NARROWED", 0)
    monkeypatch.setattr(networks, "longest", lambda *_: 8)
    info, spread = np.iinfo(dtype), np.random.default_rng(0).integers(0, 300, (2, 50)).astype(dtype)
    for host in (spread + info.min, info.max - spread, np.array([info.max, info.min, 5] * 9, dtype)):
        assert_same(ca.sort(ca.asarray(host)), np.sort(host))
        assert_same(ca.argsort(ca.asarray(host)), np.argsort(host, kind="stable"))
    with variants.variant(device, is_cpu=False), ca.profile() as counts:
        ca.sort(ca.asarray(spread)).get()
    assert [run.name for run in counts.kernels].count("move_keys") == 2


@large
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "uint32", "int64", "float64"])
def test_long_rows_with_ragged_tiles(dtype):
    random = np.random.default_rng(0)
    for shape in [(2_500_001,), (3, 70_001), (150, 12_345)]:
        host = random.integers(0, 256, (*shape, np.dtype(dtype).itemsize), "uint8").view(dtype)[..., 0]
        host[..., ::5] = host[..., :1]
        x = ca.asarray(host)
        np.testing.assert_array_equal(ca.sort(x).get(), np.sort(host, kind="stable"))
        np.testing.assert_array_equal(ca.argsort(x).get(), np.argsort(host, kind="stable"))
    keys = random.integers(0, 1 << 20, (2, 300_000), "int32")
    np.testing.assert_array_equal(ca.lexsort(ca.asarray(keys)).get(), np.lexsort(keys))
