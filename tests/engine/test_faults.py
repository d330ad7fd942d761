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
    pool.free_all_blocks()  # or a limit would free the tables of transforms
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


@pytest.mark.slow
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


def test_an_overlapping_update_after_a_failure_reads_the_old_values(pool):
    x = ca.array(np.arange(64, dtype="int32"))
    pool.set_limit(pool.used_bytes() + 4096)
    outer = x[:, None] * x
    with pytest.raises(MemoryError):
        ca.synchronize()
    pool.set_limit(0)
    x[1:] += x[:-1]
    assert x.tolist() == [0, *range(1, 127, 2)]
    assert outer[63, 63].item() == 63 * 63


@pytest.mark.slow
@pytest.mark.parametrize("is_pinned", [False, True])
def test_unrelated_work_does_not_hear_of_a_failure(pool, is_pinned):
    x, line = ca.array(np.zeros(4, "int32")), ca.array(np.ones(64, "int32"))
    if is_pinned:
        assert x.buffer is not None
    pool.set_limit(pool.used_bytes() + 4096)
    outer = line[:, None] * line
    for _ in range(200):
        x += 1
    assert x.tolist() == ca.sort(x).tolist() == [200] * 4
    with pytest.raises(MemoryError):
        outer.get()
    ca.synchronize()


def test_synchronize_reports_a_held_result_once_and_a_dropped_one_never(pool):
    line = ca.array(np.ones(64, "int32"))
    pool.set_limit(pool.used_bytes() + 4096)
    line[:, None] * line
    ca.synchronize()
    outer = line[:, None] * line
    assert line.sum() == 64
    with pytest.raises(MemoryError):
        ca.synchronize()
    ca.synchronize()
    pool.set_limit(0)
    assert outer.sum() == 64 * 64


def test_a_caught_error_does_not_come_back_while_its_traceback_lives():
    with pytest.raises(MemoryError) as caught:
        ca.random.permutation(10**13)
    ca.synchronize()
    assert ca.ones(3).sum() == 3
    assert caught.traceback


@pytest.mark.parametrize("is_pinned", [False, True])
def test_a_statement_that_needs_a_failed_result_raises_and_has_no_effect(pool, is_pinned):
    x, line = ca.array(np.zeros(64, "int32")), ca.array(np.ones(64, "int32"))
    if is_pinned:
        assert x.buffer is not None
    pool.set_limit(pool.used_bytes() + 4096)
    outer, done = line[:, None] * line, []

    def loop():
        for _ in range(200):
            ca.add(x, outer[0], out=x)
            done.append(1)

    with pytest.raises(MemoryError):
        loop()
    pool.set_limit(0)
    assert x.tolist() == [len(done)] * 64
