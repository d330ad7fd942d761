"""Indexing with integer arrays and masks."""

import numpy as np
import pytest
from comparing import assert_same, check, sample

import clarray as ca
from clarray.core.indexing import repeats

ROWS, MASK = np.array([3, -1, 0, 3, 1]), sample((4, 5), "bool")
KEYS = {
    "array": lambda xp: xp.array(ROWS),
    "list": lambda xp: [2, 0, 2],
    "host array": lambda xp: ROWS.astype("int8"),
    "unsigned": lambda xp: (slice(None), xp.array([4, 0], "uint64")),
    "matrix of indices": lambda xp: (..., xp.array([[0, 5], [5, 2]])),
    "two arrays": lambda xp: (xp.array(ROWS), xp.array(ROWS)[::-1]),
    "outer": lambda xp: (xp.array(ROWS)[:, None], slice(None, None, -2), [0, 5, 0]),
    "apart": lambda xp: ([0, 1], None, [2, 3]),
    "apart by an empty ellipsis": lambda xp: (slice(None), [0, 1], ..., [2, 3]),
    "with an integer": lambda xp: (2, slice(1, 4), [1, -1]),
    "neighbouring integer": lambda xp: (slice(None), -2, [1, 1, 0]),
    "device scalar": lambda xp: (xp.array(1), [0, 4]),
    "list of device scalars": lambda xp: [xp.array(1), xp.array(3)],
    "empty": lambda xp: [],
    "whole mask": lambda xp: xp.array(sample((4, 5, 6), "bool")),
    "leading mask": lambda xp: xp.array(MASK),
    "host mask": lambda xp: MASK[:, 0],
    "mask after an ellipsis": lambda xp: (..., xp.array(sample((5, 6), "bool"))),
    "mask with slices and an integer": lambda xp: (1, xp.array(MASK[0]), slice(None, None, 2)),
    "mask with an array": lambda xp: ([True, False, True, False], slice(None), [0, 5]),
    "false mask": lambda xp: xp.zeros((4, 5, 6), bool),
    "true": lambda xp: (True, 1),
    "false": lambda xp: (slice(None), False),
}
BAD_KEYS = {
    "too large": lambda xp: xp.array([0, 4]),
    "too small": lambda xp: [0, -5],
    "huge": lambda xp: xp.array([2**32]),
    "integer too large": lambda xp: (9, []),
    "shapes differ": lambda xp: ([0, 1], [0, 1, 2]),
    "mask too short": lambda xp: xp.array([True, False]),
    "floats": lambda xp: xp.array([1.0]),
    "too many": lambda xp: (xp.array(MASK), 0, 0),
}
SOURCES = {
    "plain": lambda x: x[:4],
    "view": lambda x: x[::-2].transpose(0, 2, 1).copy("F").swapaxes(1, 2)[::-1],
}


@pytest.mark.slow
@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("key", KEYS)
def test_reading(key, source):
    check(lambda xp, x: SOURCES[source](x)[KEYS[key](xp)], sample((8, 5, 6)))


@pytest.mark.slow
@pytest.mark.takes_turns("source")
@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("key", KEYS)
def test_writing(key, source):
    def program(xp, x):
        once, twice, thrice = (SOURCES[source](x.copy()) for _ in range(3))
        index = KEYS[key](xp)
        once[index] = 7
        shape = twice[index].shape
        twice[index] = xp.arange(np.prod(shape, dtype=int)).reshape(shape)
        thrice[index] += 1
        return once, twice, thrice

    check(program, sample((8, 5, 6), "int16"))


@pytest.mark.slow
@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("key", BAD_KEYS)
def test_bad_keys(key, source):
    x = sample((8, 5, 6))
    check(lambda xp, x: SOURCES[source](x)[BAD_KEYS[key](xp)], x, raises=IndexError)
    check(lambda xp, x: SOURCES[source](x).__setitem__(BAD_KEYS[key](xp), 7), x, raises=IndexError)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["bool", "uint8", "float16", "float64", "complex64"])
def test_dtypes(each_device, dtype):
    def program(xp, x, picks):
        gathered = x[picks]
        x[picks] = x[: len(picks)]
        return gathered, x, x[x != x[0]]

    check(program, sample(300, dtype), sample(250, "uint8"))


@pytest.mark.slow
def test_long_masks_and_duplicates(real_device):
    def program(xp, x):
        last = xp.zeros(7, "int32")
        last[x % 7] = x
        return x[x % 3 == 0], last

    check(program, sample(70_000, "int32"))


def test_a_gather_fuses_with_the_work_on_its_result():
    x, picks = ca.array(sample((9, 8))), np.array([8, 0, 3])
    with ca.profile() as counts:
        total = (x[:, 0][picks] * 2).sum()
    assert (counts.launches, counts.bytes_to_host) == (1, 0)
    assert_same(total, (x.get()[picks, 0] * 2).sum(), rtol=1e-6)


def test_assigning_a_scalar_through_a_mask_does_not_wait():
    x = ca.array(sample((9, 8)))
    with ca.profile() as counts:
        x[x < 0] = 0
    assert (counts.launches, counts.bytes_to_host) == (1, 0)
    assert_same(x, np.maximum(sample((9, 8)), 0))


@pytest.mark.parametrize(
    "write",
    [
        lambda x: x.__setitem__(x + 1, -1),
        lambda x: x.__setitem__(x > 1, x),
        lambda x: x.__setitem__([0, 1], [1, 2, 3]),
        lambda x: x.__setitem__(x > 1, 2**70),
    ],
)
def test_a_failed_write_changes_nothing(write):
    x = ca.arange(4)
    with pytest.raises((IndexError, ValueError, OverflowError)):
        write(x)
    assert x.tolist() == [0, 1, 2, 3]


def test_few_writes_to_a_large_array_take_little_memory(monkeypatch):
    monkeypatch.setattr(repeats, "_SMALL_TABLE", 0)
    x, rows = ca.asarray(np.zeros((4000, 2), "uint8")), ca.asarray([[7, 3], [-1, 7]])
    before = ca.get_default_memory_pool().used_bytes()
    with ca.profile() as counts:
        x[::-1][rows] = ca.arange(8).reshape(2, 2, 2)
    assert counts.peak_bytes - before < x.nbytes
    assert x.get()[::-1][[3, 7, -1]].tolist() == [[2, 3], [6, 7], [4, 5]]


def test_indices_into_a_view_that_is_far_longer_than_its_storage():
    def picked(xp):
        long, rows = xp.broadcast_to(xp.arange(3), (2**34, 3)), xp.asarray([-2, 2**33])
        return long[rows, 1], long[rows], long.T[[2, 0], rows], long[[2**32 + 1]]

    check(picked)


def test_flat_picks_from_a_view_without_flattening_it():
    def picked(xp):
        long, flipped = xp.broadcast_to(xp.arange(3), (2**34, 3)), xp.arange(24).reshape(2, 3, 4).T[::-1]
        numbers = xp.asarray([[-1, 7], [0, 13]], "int8")
        return (
            long.flat[[2**34 + 1, -1]],
            long.flat[numbers],
            flipped.flat[numbers],
            flipped.flat[np.int64(5)],
        )

    check(picked)
    with pytest.raises(IndexError):
        ca.ones((2, 3)).T.flat[ca.asarray([6])]


@pytest.mark.parametrize("name", ["add", "maximum", "subtract", "multiply"])
@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize(
    "key",
    [
        np.s_[[4, 0, 4, -1, 0]],
        np.s_[:, [[2, 2], [0, 2]]],
        np.s_[[1, 1, 3], ::-1, [0, 0, 2]],
        np.s_[::-2, :, [1]],
        np.s_[1:3, 2],
    ],
)
def test_at_combines_whole_slices(each_simulator, name, dtype, key):
    def updated(xp):
        x = xp.asarray(np.arange(60).reshape(5, 4, 3).astype(dtype))[::-1]
        shape = np.empty(x.shape)[key].shape
        getattr(xp, name).at(
            x, key, xp.asarray((np.arange(np.prod(shape)) % 4 * 9).reshape(shape).astype(dtype))
        )
        return x

    check(updated)


def test_at_on_a_view_that_overlaps_itself_counts_every_element():
    x = ca.zeros(6, "float32")
    ca.add.at(ca.lib.stride_tricks.as_strided(x, (4, 3), (4, 4)), [0, 1, 3], 1)
    assert x.tolist() == [1, 2, 2, 2, 1, 1]


@pytest.mark.needs_float64
def test_at_adds_signed_to_unsigned_64_bits_as_doubles(each_simulator):
    def updated(xp):
        x = xp.asarray(np.array([2**60 + 1, 5], "uint64"))
        xp.add.at(x, [0, 1], xp.asarray([2, -1]))
        return x

    check(updated)


def test_flat_compares_its_elements_and_knows_where_it_is():
    def program(xp, x):
        walker, coords = x.T.flat, []
        for _ in range(x.size):
            coords.append(walker.coords)
            next(walker)
        return x.T.flat == 1, x.flat > 2, x.flat != x.T.flat, xp.asarray([*coords, walker.coords])

    check(program, np.arange(6).reshape(2, 3))
    with pytest.raises(ValueError, match="read-only"):
        ca.broadcast_to(ca.ones(1), 3).flat[:0] = 1
