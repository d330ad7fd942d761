"""When work cannot run, or is interrupted, no array is lost."""

import itertools

import numpy as np
import pytest
from comparing import assert_same, sample

import clarray as ca
from clarray.runtime import stream


@pytest.fixture
def pool():
    ca.synchronize()
    pool = ca.get_default_memory_pool()
    yield pool
    pool.set_limit(0)


def test_work_without_memory_is_set_aside_and_tried_again_when_read(pool):
    host = sample(64)
    x = ca.array(host)
    pool.set_limit(pool.used_bytes() + 4096)
    outer = (x * 2)[:, None] * x
    dependent, innocent = outer[0] + 1, x + 1
    x[:8] = 0
    with pytest.raises(ca.OutOfMemoryError, match="16,384"):
        ca.synchronize()
    x += 5
    assert_same(innocent, host + 1)
    assert_same(x, np.where(np.arange(64) < 8, 0, host) + 5)
    with pytest.raises(MemoryError):
        dependent.get()
    pool.set_limit(0)
    assert_same(dependent + 0, host[0] * 2 * host + 1)
    assert_same(outer, (host * 2)[:, None] * host)


def test_a_temporary_too_large_to_store_is_fine_once_it_is_dropped(pool):
    x = ca.array(np.ones(64, "float32"))
    pool.set_limit(pool.used_bytes() + 4096)
    outer = x[:, None] * x
    total = outer.sum()
    with pytest.raises(ca.OutOfMemoryError):
        total.get()
    del outer
    assert total.item() == 64 * 64


def test_a_buffer_beyond_the_device_s_limit_is_refused():
    with pytest.raises(ca.OutOfMemoryError, match="one buffer may hold"):
        ca.empty(2**50, "uint8")


def program(xp, a):
    a[1:] += a[:-1]
    outer = a[:, None] - a
    a *= 2
    rows, columns = outer.sum(1), (outer * outer).max(0)
    a[::2] -= rows[::2]
    return a, columns, a.cumsum()


@pytest.mark.parametrize("is_after_launch", [False, True])
@pytest.mark.parametrize("victim", range(6))
def test_an_interrupted_flush_loses_and_repeats_nothing(monkeypatch, victim, is_after_launch):
    launch, calls = stream.Stream.launch, itertools.count()

    def interrupted(*arguments):
        is_victim = next(calls) == victim
        if is_after_launch or not is_victim:
            launch(*arguments)
        if is_victim:
            raise KeyboardInterrupt

    host = sample(20, "int64")
    results = program(ca, ca.array(host))
    monkeypatch.setattr(stream.Stream, "launch", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ca.synchronize()
    for result, expected in zip(results, program(np, host), strict=True):
        assert_same(result, expected)
