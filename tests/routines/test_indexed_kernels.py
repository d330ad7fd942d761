"""Searches, bins, ordered scatters and compactions, at sizes that take their own kernels."""

import numpy as np
import pytest
from comparing import assert_same, check, sample

import clarray as ca
from clarray.codegen.library import bins, sequential
from clarray.core.indexing import advanced
from clarray.core.primitives import compaction, sorting
from clarray.routines import sets

SPECIAL = [np.nan, -np.inf, 0.0, -0.0, np.inf, -np.nan]


@pytest.fixture
def size(each_device, monkeypatch):
    """Enough for several chunks, which under the simulator are made short."""
    if each_device.platform != "Oclgrind":
        return 100_003
    for module, name in [
        (sequential, "_SHORTEST_CHUNK"),
        (bins, "_SHORTEST_CHUNK"),
        (advanced, "_FEWEST_ORDERED"),
        (compaction, "_FEWEST_IN_CHUNKS"),
        (sorting, "_FEWEST_FOR_KEYS"),
        (sets, "_FEWEST_FOR_A_TABLE"),
    ]:
        monkeypatch.setattr(module, name, 64)
    return 301


def below(high, size, dtype="int64"):
    return np.random.default_rng(high).integers(0, high, size).astype(dtype)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_searches(size, dtype):
    values = sample(size, dtype)
    if dtype == "float32":
        values[:6] = SPECIAL

    def program(xp, values, ordered):
        few = ordered[::20]
        return (
            xp.searchsorted(few, values),
            xp.searchsorted(ordered, values[:50]),
            xp.searchsorted(few, ordered),
        )

    check(program, values, np.sort(values))


@pytest.mark.slow
@pytest.mark.needs_float64
def test_bins(size):
    def program(xp, x, numbers):
        weights = numbers % 7 * 0.5
        return (
            xp.bincount(numbers),
            xp.bincount(numbers, weights),
            xp.histogram(x, 23, (-3, 2.5))[0],
            xp.histogram(x, xp.array([-np.inf, -1, -1, 0, 0.1, 3], "float32"), weights=weights)[0],
        )

    x = sample(size)
    x[:9] = *SPECIAL, -1, 3, 2.5
    check(program, x, below(50, size))


@pytest.mark.slow
def test_a_histogram_stores_nothing_for_each_value(size):
    x, numbers = ca.array(sample(10 * size)), ca.array(below(9, 10 * size))
    ca.synchronize()
    before = ca.get_default_memory_pool().used_bytes()
    with ca.profile() as seen:
        counts = ca.histogram(x, 9)[0], ca.bincount(numbers)
    assert seen.peak_bytes - before < 0.75 * x.nbytes
    assert [int(each.sum()) for each in counts] == [x.size] * 2


def test_limits_tell_large_integers_apart():
    check(lambda xp, x: xp.histogram(x, 2, (0, 2**60))[0], np.array([5, 2**60, 2**60 + 1]))


@pytest.mark.slow
def test_the_last_write_wins(size):
    def program(xp, indices, values):
        line, points = xp.zeros(size, "int32"), xp.zeros((size, 3), "int32")
        line[size // 2 :: -1][indices] = values
        line[indices] = line  # which is read first
        points[indices, 1:] = values[:, None] + xp.arange(2, dtype="int32")
        return line, points

    indices, values = below(size // 2, size), sample(size, "int32")
    expected = [np.zeros(size, "int32"), np.zeros((size, 3), "int32")]
    expected[0][size // 2 :: -1][indices] = values
    expected[0][indices] = expected[0].copy()
    expected[1][indices, 1:] = values[:, None] + np.arange(2, dtype="int32")
    for found, wanted in zip(program(ca, ca.array(indices), ca.array(values)), expected, strict=True):
        assert_same(found, wanted)


@pytest.mark.slow
def test_at(size):
    def program(xp, indices, values):
        totals, rows = xp.ones(60, "float32"), xp.zeros((50, 2), "int64")
        xp.subtract.at(totals[::-1], indices, values)
        xp.add.at(rows, indices, 3)
        xp.maximum.at(rows[:, 1], indices, xp.arange(size))
        return totals, rows

    check(program, below(50, size), below(9, size, "float32"))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["uint8", "complex64"])
def test_compactions(size, dtype):
    def program(xp, x, odds):
        masks = odds < 1, odds < 50, odds < 100, xp.arange(size) < 9
        return *(x[mask] for mask in masks), x[::-1][odds > 9], xp.flatnonzero(odds)

    check(program, sample(size, dtype), below(100, size))


@pytest.mark.slow
def test_an_update_through_a_mask_of_a_view(size):
    def program(xp, x, y):
        mask = y[1:] > 0
        x[1:][mask] = y[:0:-1][mask] * 2 + x[1:][mask]
        return x

    check(program, sample(size), sample(size, seed=1))


@pytest.mark.slow
@pytest.mark.parametrize(("dtype", "low"), [("int8", -128), ("int64", -(2**63)), ("uint64", 2**64 - 256)])
def test_isin_by_a_table(size, dtype, low):
    values = np.array([low + n for n in range(256)], dtype)
    elements = np.concatenate([values[below(256, size)], sample(20, dtype)])
    check(lambda xp, x, wanted: (xp.isin(x, wanted), xp.isin(x, wanted[3:-3])), elements, values[::5])


@pytest.mark.slow
def test_whole_rows_by_index(each_device):
    def program(xp, x, rows):
        copy = x * 0
        copy[rows, 1:] = x[:5, :-1]
        return x[rows], x[rows, 2:].sum(1, "int32"), copy

    check(program, sample((7, 37), "int32"), np.array([6, 0, -1, 3, 3]))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint32", "int64", "uint64"])
def test_integer_division_in_vectors(each_device, dtype):
    info = np.iinfo(dtype)
    edges = [
        0,
        1,
        -1,
        3,
        -7,
        49,
        98,
        -98,
        2**31 - 1,
        2**46 - 1,
        -(2**46),
        2**47 - 1,
        2**53 + 1,
        info.min,
        info.max,
    ]
    numbers = np.array([n for n in edges if info.min <= n <= info.max], dtype)
    # Each pair fills whole vectors, since one large lane sends all of them the slow way.
    a, b = (np.repeat(x, 8) for x in np.meshgrid(numbers, numbers))
    check(lambda xp, a, b: xp.divmod(a, b), a, b)
