"""NumPy arrays that share a device array's data."""

import numpy as np
import pytest
from comparing import assert_same

import clarray as ca
from clarray.core.sharing import lending


def test_both_sides_see_each_other_while_a_loan_lives(each_device):
    x = ca.arange(12, dtype="int32").reshape(3, 4)
    before = x + 0
    host = lending.lend(x.T)
    host[0] = -1
    first = x * 2
    host[1] = 7
    x[2] += 100
    x *= 2
    expected = np.int32([[-1, 7, 2, 3], [-1, 7, 6, 7], [99, 107, 110, 111]]) * 2
    np.testing.assert_array_equal(host.T, expected)
    assert_same(x, expected)
    assert_same(before, np.arange(12, dtype="int32").reshape(3, 4))
    assert first[:, :2].tolist() == [[-2, 2], [-2, 10], [-2, 18]]


def test_a_view_of_a_lent_array_keeps_the_loan():
    x = ca.zeros(8, "int32")
    part = lending.lend(x)[2:].reshape(2, 3)
    assert (x + 1).sum() == 8
    assert lending.is_lent(x)
    part[1] = 5
    del part
    assert not lending.is_lent(x)
    assert (x + 0).tolist() == [0] * 5 + [5] * 3
    assert not lending.is_on_host(x)


def test_a_round_costs_one_transfer_each_way_of_the_lent_span():
    x = ca.zeros((16, 16), "int32")
    with ca.profile() as counts:
        for _ in range(3):
            x += 1
            lending.lend(x[4])[0] = 0
            assert lending.lend(x[4]).sum() > 0
        x += 1
    assert (counts.bytes_to_host, counts.bytes_to_device) == (3 * 64, 3 * 64)
    assert x[4, :2].tolist() == [1, 4]


def test_a_loan_for_reading_is_not_sent_back_and_follows_writes():
    x = ca.arange(4, dtype="int32")
    with ca.profile() as counts:
        host = lending.lend(x, writable=False)
        x += 1
    assert (host.tolist(), host.flags.writeable, counts.bytes_to_device) == ([1, 2, 3, 4], False, 0)


def test_every_kind_of_device_write_reaches_a_loan():
    x = ca.asarray(np.int32([3, 1, 2, 0]))
    host = lending.lend(x)
    x.sort()
    assert host.tolist() == [0, 1, 2, 3]
    x[ca.asarray([3, 0])] = 9
    x[x == 1] = 5
    assert host.tolist() == [9, 5, 2, 9]
    host[2] = 20
    ca.RawKernel("kernel void bump(global int *x) { x[get_global_id(0)] += 1; }", "bump")(x, global_size=4)
    assert host.tolist() == [10, 6, 21, 10]


def test_a_mask_that_the_host_changes_selects_anew():
    x, mask = ca.arange(4), ca.asarray([True, False, False, False])
    assert x[mask].tolist() == [0]
    lending.lend(mask)[2] = True
    assert x[mask].tolist() == [0, 2]


def test_a_lent_array_that_comes_back_is_a_view_again():
    x = ca.arange(6, dtype="int32")
    host = lending.lend(x)
    assert lending.reclaim(host.copy()) is None
    assert lending.reclaim(host.view("i4,i4")) is None
    back = lending.reclaim(host[::-2])
    del host
    back += 10
    assert x.tolist() == [0, 11, 2, 13, 4, 15]


def test_mapping_and_lending_share_one_copy(each_device):
    x = ca.zeros(4, "int32")
    host = lending.lend(x)
    with x.map() as mapped:
        mapped[1] = 3
        with pytest.raises(RuntimeError, match="mapped"):
            lending.lend(x)
    host[2] = 4
    assert (host.tolist(), (x + 0).tolist()) == ([0, 3, 4, 0],) * 2
