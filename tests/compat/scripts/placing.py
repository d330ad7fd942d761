"""What runs on the device, and what is moved. These cases hold only under `clarray run`."""

import datetime as dt
import io
import time
import timeit
import zlib

import numpy as np
from harness import BYTES, COUNT, SIDE, main, ramp, square

import clarray as ca
from clarray.compat.runner import state
from clarray.compat.runner.arrays.proxy import Proxy
from clarray.compat.runner.source import originals


def work_of(counts):
    return counts.launches, counts.compiles, counts.bytes_to_device, counts.bytes_to_host


def case_small_arrays_cost_nothing():
    with ca.profile() as counts:
        x = np.arange(COUNT - 1.0)
        matrix = np.random.default_rng().random((20, 20))
        for row in matrix:
            x[:20] += np.exp(-row) @ np.linalg.inv(matrix)
        np.sort(np.fft.fft(x).real)
    assert work_of(counts) == (0, 0, 0, 0)


def case_text_that_has_run_is_forgotten():
    def run_texts(numbers):
        for number in numbers:
            exec(f"(lambda: abs({number}))()", {})
        return len(state.codes), len(originals._pairs)

    assert run_texts(range(300)) == run_texts(range(300, 600))


def case_large_arrays_fuse():
    x = square()
    ca.synchronize()
    with ca.profile() as counts:
        powers = np.exp(x - x.max(axis=1, keepdims=True))
        powers = powers / np.sum(powers, axis=1, keepdims=True)
    assert (counts.launches, counts.bytes_to_device, counts.bytes_to_host) == (1, 0, 0)


def case_small_arrays_that_give_a_large_one():
    line = np.arange(float(SIDE))
    with ca.profile() as counts:
        total = (line[:, None] + line).sum()
    assert total == SIDE * SIDE * (SIDE - 1)
    assert counts.launches > 0
    assert counts.bytes_to_device + counts.bytes_to_host < BYTES // 10


def case_a_library_reads_between_steps():
    x = square()
    for _ in range(20):
        with ca.profile() as counts:
            x += 1
            zlib.crc32(x)
            np.ma.count(x)
        assert counts.launches == 1
        assert counts.bytes_to_host == BYTES
        assert counts.bytes_to_device <= BYTES


def case_a_chain_of_libraries_moves_nothing():
    with ca.profile() as counts:
        zlib.crc32(np.ma.getdata(np.random.default_rng(1).random(COUNT)))
    assert work_of(counts) == (0, 0, 0, 0)


def case_a_held_array_keeps_no_other_on_the_host():
    x, y = ramp(), ramp()
    held = memoryview(x)
    with ca.profile() as counts:
        y = x + y
    assert (counts.launches, counts.bytes_to_host) == (1, 0)
    held.release()
    with ca.profile() as counts:
        x += 1
    assert (counts.launches, counts.bytes_to_host) == (1, 0)


def case_weights_from_an_archive_are_uploaded_once():
    np.savez(file := io.BytesIO(), first=square(), second=square())
    for read in (dict, lambda archive: {name: archive[name] for name in archive}):
        file.seek(0)
        weights, token = read(np.load(file)), np.ones(SIDE)
        with ca.profile() as counts:
            for _ in range(10):
                token = np.dot(token @ weights["first"], weights["second"])
        assert counts.launches >= 20
        assert 2 * BYTES <= counts.bytes_to_device < 2.1 * BYTES


def case_a_loop_over_elements_takes_few_trips():
    x = square()
    with ca.profile() as counts:
        for row in range(1, SIDE):
            for column in range(40):
                x[row, column] = x[row - 1, column] + 1
    assert x[-1, 0] == SIDE - 1
    assert counts.launches < 50
    assert counts.bytes_to_host < 1.1 * BYTES


def case_a_loop_of_searches_takes_few_trips():
    x = ramp()
    with ca.profile() as counts:
        found = [np.searchsorted(x, value + 0.5) for value in range(500)]
    assert found == list(range(1, 501))
    assert counts.launches < 150


def case_an_array_beyond_the_largest_buffer_is_numpys():
    most, state.most_bytes = state.most_bytes, BYTES
    try:
        x = ramp()
        made = np.ones(2 * COUNT), np.tile(x, 2), x + x[:2, None]
    finally:
        state.most_bytes = most
    assert [each.sum() for each in made[:2]] == [2 * COUNT, COUNT * (COUNT - 1)]
    assert [isinstance(each, Proxy) for each in (x, *made)] == [True, False, False, False]


def case_unseeded_draws_are_the_devices():
    with ca.profile() as counts:
        draws = np.random.default_rng().random(COUNT), np.random.rand(COUNT)
    assert counts.launches > 0
    assert counts.bytes_to_device < BYTES // 10
    assert draws[0][0] != draws[1][0]


def case_clocks_wait():
    for clock in (time.perf_counter, time.time, time.process_time_ns, dt.datetime.now, timeit.default_timer):
        with ca.profile() as counts:
            x = ramp()
            assert counts.launches == 0
            clock()
            assert counts.launches == 1
        assert x.size == COUNT


def case_timed_work_is_done_though_nothing_reads_it():
    x = ramp()
    time.perf_counter()
    with ca.profile() as counts:
        for _ in range(3):
            x + 1
            _result = x + 2
        timeit.timeit(lambda: x + 3, number=3)
    assert counts.launches == 9


def case_einops_computes_on_the_device():
    import einops

    with ca.profile() as counts:
        pooled = einops.reduce(square(), "(rows 2) columns -> rows columns", "sum")
    assert (counts.launches > 0, counts.bytes_to_host, pooled.shape) == (True, 0, (SIDE // 2, SIDE))


def case_xarray_computes_on_the_device():
    import xarray as xr

    with ca.profile() as counts:
        field = xr.DataArray(square(), dims=("y", "x")) + 1
        sums = field.sum("x", skipna=False)
    assert (counts.launches > 0, counts.bytes_to_host, sums.shape) == (True, 0, (SIDE,))


if __name__ == "__main__":
    main(globals())
