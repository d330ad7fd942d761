"""Single elements, and exact arithmetic on them, are read without running the tape."""

import itertools
import operator

import numpy as np
import pytest
from comparing import held, sample

import clarray as ca


def test_a_loop_that_branches_on_elements_launches_nothing():
    host = sample(300)
    x = ca.array(host)
    with ca.profile() as profile:
        assert [bool(each * 2 < 0.3) for each in x] == [bool(each * 2 < 0.3) for each in host]
    assert profile.launches == 0
    assert profile.bytes_to_host == host.itemsize + host.nbytes


def test_bounds_of_slices_come_from_pages():
    host = np.arange(3000)
    ends = ca.array(host)
    with ca.profile() as profile:
        assert [len(range(ends[i], ends[i + 2] + 1)) for i in range(0, 2990, 13)] == [3] * 230
    assert (profile.launches, profile.bytes_to_host) == (0, host.itemsize + host.nbytes)


def test_a_read_sees_every_kind_of_write():
    x = ca.array(np.arange(4, dtype="int32"))

    def read():
        return [int(x[i]) for i in range(4)]

    early = x[1]
    assert read() == [0, 1, 2, 3]
    x[1] = 7
    assert (int(early), read()) == (1, [0, 7, 2, 3])
    x += 1
    assert read() == [1, 8, 3, 4]
    with x.map() as host:
        host[2] = 9
    assert read() == [1, 8, 9, 4]
    ca.RawKernel("kernel void put(global int *x) { x[3] = 5; }", "put")(x, global_size=1)
    assert read() == [1, 8, 9, 5]
    ca.runtime.drivers.discovery.cl.enqueue_copy(x.device.queue, x.buffer, np.zeros(4, "int32"))
    assert read() == [0, 0, 0, 0]
    ca.runtime.drivers.discovery.cl.enqueue_copy(x.device.queue, x.buffer, np.ones(4, "int32"))
    assert read() == [1, 1, 1, 1]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["add", "sub", "mul", "lt", "eq"])
def test_arithmetic_is_numpys(name):
    values = {"?": [True], "i1": [-128, 100], "u8": [2**64 - 1], "i8": [2**53 + 1, -3]}
    values |= {"f4": [0.1, 3e38, -0.0, np.nan], "f8": [0.1, 1e308]}
    hosts = [np.array(own, dtype) for dtype, own in values.items() if held([np.dtype(dtype).name])]
    elements = [(host[i], ca.array(np.tile(host, 2))[i]) for host in hosts for i in range(len(host))]
    for (a, x), (b, y) in itertools.product(elements, [*elements, (0.1, 0.1), (3, 3)]):
        if name == "sub" and a is b is np.True_:
            continue
        with np.errstate(all="ignore"):
            wanted = getattr(operator, name)(a, b)
        if held([wanted.dtype.name]):
            assert repr(getattr(operator, name)(x, y).item()) == repr(wanted.item()), (a, b)


def test_an_element_that_was_read_keeps_no_array_alive():
    pool = ca.get_default_memory_pool()
    ca.synchronize()
    before, x = pool.used_bytes(), ca.array(np.arange(5000, dtype="int32"))
    element = x[7] + 1
    assert int(element) == 8
    del x
    assert pool.used_bytes() == before
    assert (ca.ones(2, "int32") * element).tolist() == [8, 8]
