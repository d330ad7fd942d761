"""One buffer under several `TensorInfo`s, and mapped to the host."""

import gc

import numpy as np
import pytest
from comparing import assert_same, sample
from variants import variant

import clarray as ca
from clarray import TensorInfo
from clarray.runtime.drivers import discovery


def test_a_decoration_shares_the_buffer_and_runs_nothing():
    host = sample(12, "int32")
    x, scales = ca.asarray(host), ca.Quantization(np.float32([1, 2]), axis=0)
    with ca.profile() as counts:
        other = x.decorate(TensorInfo((2, 3), "uint16", strides=(-4, 8), offset=10))
        q = other.decorate(TensorInfo((2, 4), "int4", offset=6.5, quantization=scales))
    assert (counts.launches, counts.bytes_to_host) == (0, 0)
    assert_same(other, np.ndarray((2, 3), "uint16", host, 10, (-4, 8)))
    assert x.buffer is other.buffer is q.buffer
    assert ca.shares_memory(x, q)


def test_writes_are_seen_by_all_and_a_decoration_outlives_its_parent():
    x = ca.zeros(4, "uint8")
    q = x.decorate(TensorInfo(4, "uint8", quantization=ca.Quantization(0.5)))
    plain = q.decorate(TensorInfo(2, "uint16"))
    q[0], plain[1] = 2, 0x0301
    assert_same(x, np.uint8([4, 0, 1, 3]))
    del x, plain
    gc.collect()
    assert_same(q, np.float32([2, 0, 0.5, 1.5]))


@pytest.mark.parametrize(
    "info",
    [
        TensorInfo(4, "float32", offset=4),
        TensorInfo(2, "float32"),
        TensorInfo(2, "float32", strides=(-4,), offset=4),
        TensorInfo(1, "float32", offset=6),
        TensorInfo(2, "int16", strides=(3,), offset=4),
        TensorInfo(25, "int4", offset=4),
        TensorInfo(2, "int4", offset=4.25),
        TensorInfo(32, "q4_0", offset=4),
    ],
)
def test_an_info_outside_its_source_or_misaligned(info):
    with pytest.raises(ValueError):
        ca.zeros(5, "float32")[1:4].decorate(info)


def test_a_decoration_of_what_is_read_only_is_too():
    with pytest.raises(ValueError, match="read-only"):
        ca.broadcast_to(ca.zeros(2, "uint64"), (2, 2)).decorate(TensorInfo(2, "int64"))[0] = 1


def test_mapping(each_device):
    x = ca.arange(12, dtype="int32").reshape(3, 4)
    earlier = x + 0
    with x[1:, ::-2].map() as host:
        np.testing.assert_array_equal(host, [[7, 5], [11, 9]])
        host[0] = -1
        with x.decorate(TensorInfo(12, "uint32")).map() as inner:
            assert inner[5] == 2**32 - 1
            inner[0] = 50
        with pytest.raises(RuntimeError, match="mapped"):
            x + 1
        host[1, 1] = -2
    assert_same(x, np.int32([[50, 1, 2, 3], [4, -1, 6, -1], [8, -2, 10, 11]]))
    assert_same(earlier, np.arange(12, dtype="int32").reshape(3, 4))


@pytest.mark.parametrize(
    "work",
    [
        lambda x, q: x.get(),
        lambda x, q: x.fill(1),
        lambda x, q: q.sum(),
        lambda x, q: q.fill(1),
        lambda x, q: ca.sort(x),
        lambda x, q: x.buffer,
    ],
)
def test_no_device_work_while_it_is_mapped(work):
    x = ca.full(4, 2, "int8")
    q = x.decorate(TensorInfo(4, "int8", quantization=ca.Quantization(0.5)))
    with q.map() as host, pytest.raises(RuntimeError, match="mapped"):
        work(x, q)
    assert host.tolist() == [2] * 4
    assert_same(q, np.ones(4, "float32"))


def test_shared_memory_is_not_copied_and_a_kept_view_stays_its_own(real_device):
    x = ca.full(1 << 18, 7, "int32")
    with ca.profile() as counts, x.map() as host:
        kept = host[:]
    if real_device.features.is_cpu and "llvmpipe" not in real_device.name:
        assert counts.bytes_to_host == counts.bytes_to_device == 0
    x[:1] = 7
    heir = x + 1
    del x, host
    others = [ca.full(1 << 18, 9, "int32") for _ in range(3)]
    ca.synchronize()
    ca.get_default_memory_pool().free_all_blocks()
    assert (kept == 7).all()
    kept[:] = 0
    assert [int(each.min()) for each in (heir, *others)] == [8, 9, 9, 9]


def test_mapping_what_is_read_only_or_empty():
    with ca.broadcast_to(ca.ones(2), (2, 2)).map() as host:
        assert not host.flags.writeable
    with ca.empty((0, 3)).map() as host:
        assert host.shape == (0, 3)


@pytest.mark.not_on_llvmpipe("always reports a buffer's map count as 0")
def test_a_gpu_that_shares_memory_never_runs_beside_a_mapping(real_device, monkeypatch):
    if real_device.platform == "Oclgrind":
        pytest.skip("a simulator gets copies")
    monkeypatch.setattr(discovery, "shares_host_memory", lambda handle: True)
    with variant(real_device, is_cpu=False):
        x = ca.arange(5000, dtype="int32")
        with ca.profile() as counts, x.map() as host:
            buffer, kept = x._storage.value.block.buffer, host[:]
            assert buffer.map_count == 1
            host[1] = -1
        assert (buffer.map_count, counts.bytes_to_host, counts.bytes_to_device) == (0, 0, 0)
        assert (x + 1)[:3].tolist() == [1, 0, 3]
        del x, host, buffer
        assert kept[:3].tolist() == [0, -1, 2]
