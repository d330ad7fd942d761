"""Sorts, factorisations and users' kernels are entries of the tape."""

import numpy as np
import pytest
from comparing import assert_same, sample

import clarray as ca
from clarray.codegen.job import BufferSlot, Schedule
from clarray.codegen.library.sort import radix
from clarray.core.primitives import calls
from clarray.engine.tape import recorder
from clarray.spec import layout

SWAP = """
kernel void swap(global int *a, global int *b) {
    int i = get_global_id(0), old = a[i];
    a[i] = b[i] + 1;
    b[i] = old + 10;
}"""


def keys_and_numbers():
    host = np.random.default_rng(0).integers(0, 256, 600).astype("uint8")
    return host, ca.array(host), ca.array(np.arange(600, dtype="int32"))


def both_sorts(*problem):
    *sizes, features, heuristics = problem
    keys, numbers = (
        radix.candidates(*sizes, sizes[-1], kind, features, heuristics) for kind in ("values", "cargo")
    )

    def renumbered(schedule, buffers):
        def slot(x):
            return BufferSlot(buffers[x.number]) if isinstance(x, BufferSlot) else x

        return [launch._replace(arguments=tuple(map(slot, launch.arguments))) for launch in schedule.launches]

    def schedule(parameters):
        first, second = keys.schedule(parameters), numbers.schedule(parameters)
        launches = renumbered(first, [0, 1, *range(4, 9)]) + renumbered(second, [0, 3, 2, *range(4, 9)])
        return Schedule(tuple(launches), second.scratch)

    return keys._replace(schedule=schedule)


def sorted_pairs(keys, numbers):
    """A call with two outputs."""
    tensors = [each for x in (keys, numbers) for each in (x, layout.dense(x.shape, x.dtype))]
    return calls.run(both_sorts, (1, keys.size, keys.dtype, 8, numbers.dtype), tensors)


@pytest.mark.parametrize(
    ("work", "kernel"),
    [
        (lambda x: ca.sort(x[:30]) + 1, "sort_in"),
        (lambda x: ca.argsort(x[:30]), "sort_in"),
        (lambda x: ca.searchsorted(x, x), "search"),
        (lambda x: ca.linalg.slogdet(x[:9].reshape(3, 3))[1], "determinant"),
        (lambda x: ca.add.reduceat(x, [0, 7]), "segments"),
    ],
)
def test_a_call_waits_for_its_reader_and_is_explained(work, kernel):
    x = ca.array(sample(600))
    with ca.profile() as profile:
        explanation = ca.explain(work(x))
        assert profile.launches == 0
    assert kernel in explanation


def test_a_users_kernel_starts_at_once_and_is_explained():
    a, b = ca.array(np.zeros(4, "int32")), ca.array(np.ones(4, "int32"))
    with ca.profile() as profile:
        ca.RawKernel(SWAP, "swap")(a, b, global_size=4)
        assert profile.launches == 1
    assert all("already started" in text and "void swap" in text for text in map(ca.explain, (a, b)))


def test_pending_readers_see_what_a_kernel_then_overwrites():
    a, b, swap = ca.arange(4, dtype="int32"), ca.full(4, 5, "int32"), ca.RawKernel(SWAP, "swap")
    before = a + b
    swap(a, b, global_size=4)
    swap(a, a, global_size=2)
    assert [x.tolist() for x in (before, a, b)] == [[5, 6, 7, 8], [16, 16, 6, 6], [10, 11, 12, 13]]


@pytest.mark.parametrize("kept", [0, 1])
def test_either_output_may_be_dropped(kept):
    host, keys, numbers = keys_and_numbers()
    results = sorted_pairs(keys, numbers)
    results[1 - kept][...] = 0
    assert_same(results[kept], (np.sort(host), np.argsort(host, kind="stable").astype("int32"))[kept])


@pytest.mark.slow
@pytest.mark.parametrize("length", range(2, 9))
def test_no_cut_parts_a_call_from_its_outputs(monkeypatch, length):
    host, keys, numbers = keys_and_numbers()
    monkeypatch.setattr(recorder.tape_of(), "length", length)
    for _ in range(4):
        keys, numbers = sorted_pairs(keys[::-1] + 0, numbers)
    assert_same(keys, np.sort(host))
    assert sorted(numbers.tolist()) == list(range(600))


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("room", [0, 1024])
def test_a_call_without_memory_comes_back_with_all_its_outputs(first, room):
    host, keys, numbers = keys_and_numbers()
    pool = ca.get_default_memory_pool()
    ca.synchronize()
    pool.free_all_blocks()
    pool.set_limit(pool.used_bytes() + room)
    try:
        results = sorted_pairs(keys, numbers)
        with pytest.raises(MemoryError):
            results[first].get()
    finally:
        pool.set_limit(0)
    keys[...] = 0
    expected = np.sort(host), np.argsort(host, kind="stable").astype("int32")
    for number in (first, 1 - first):
        assert_same(results[number], expected[number])


def test_a_launch_that_is_refused_leaves_its_arrays():
    source = "typedef struct { long a, b; } pair; kernel void put(global int *x, pair p) { x[0] = p.a; }"
    x, put = ca.arange(3, dtype="int32"), ca.RawKernel(source, "put")
    with pytest.raises(ca.DeviceError):
        put(x, np.int8(1), global_size=1)
    assert x.tolist() == [0, 1, 2]
    put(x, np.array((7, 8), "i8,i8")[()], global_size=1)
    assert x.tolist() == [7, 1, 2]


def test_a_call_comes_back_without_an_output_that_was_dropped_meanwhile():
    host, keys, numbers = keys_and_numbers()
    pool = ca.get_default_memory_pool()
    ca.synchronize()
    pool.free_all_blocks()
    pool.set_limit(pool.used_bytes() + 1)
    try:
        kept = sorted_pairs(keys, numbers)[0]
        recorder.tape_of().run()
    finally:
        pool.set_limit(0)
    assert_same(kept, np.sort(host))
