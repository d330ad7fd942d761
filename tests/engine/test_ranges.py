"""Indices whose range is known are not checked on the device, and all others are."""

import numpy as np
import pytest
from comparing import assert_same, sample

import clarray as ca

TABLE = np.arange(16) * 10
INSIDE = [
    *(
        "n % 16",
        "n & 15",
        "n.clip(0, 15)",
        "xp.arange(16)[::-1]",
        "xp.arange(8) * 2 + 1",
        "n % 32 // 2",
        "n % 16 - 16",
    ),
    *(
        "xp.where(n > 0, n % 3, 15)",
        "(n % 16).astype('u1')",
        "n.reshape(2, 16).argmax(1)",
        "xp.roll(n % 16, 1)",
    ),
    *("xp.array([5])", "(n % 16)[n % 32]"),
]
OUTSIDE = [
    *("n % 40", "n % 16 + 15", "xp.arange(17)", "n % -40", "n & -2", "xp.minimum(n, 15)", "n % 64 // 2"),
    *(
        "xp.where(n > 0, 16, 0)",
        "(n % 16 * 16).astype('i1') // 4",
        "(n % 16).view('u1') * 3",
        "(n % 4 - 1).astype('u1')",
    ),
    *("((n % 16) * 1.5).astype(int)", "xp.pad(n % 16, 1, constant_values=16)"),
]


@pytest.mark.parametrize("code", INSIDE)
def test_no_wait(code):
    host, table = sample(32, "int32"), ca.array(TABLE)
    n = ca.array(host)
    with ca.profile() as profile:
        picked = table[eval(code, {"xp": ca, "n": n})]
    assert profile.bytes_to_host == 0
    assert_same(picked, TABLE[eval(code, {"xp": np, "n": host})])


@pytest.mark.parametrize("code", OUTSIDE)
def test_an_index_that_may_be_outside_is_found(code):
    host = sample(32, "int32")
    for xp in (np, ca):
        with pytest.raises(IndexError):
            xp.array(TABLE)[eval(code, {"xp": xp, "n": xp.array(host)})]


def _through_a_map(x):
    with x.map() as host:
        host[1] = 16


@pytest.mark.parametrize("change", [lambda x: x.__iadd__(14), lambda x: x.__setitem__(1, 16), _through_a_map])
def test_an_array_is_checked_once_for_each_version(change):
    table, indices = ca.array(TABLE), ca.array([3, 1, 2])
    table[indices]
    with ca.profile() as profile:
        table[indices], table[indices[1:]], ca.bincount(indices, minlength=4)
    assert profile.bytes_to_host == 0
    change(indices)
    with pytest.raises(IndexError):
        table[indices]


def test_a_part_says_nothing_of_the_whole():
    table, indices = ca.array(TABLE), ca.array([3, 1, 99])
    table[indices[:2]]
    with pytest.raises(IndexError):
        table[indices]
