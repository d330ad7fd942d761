"""What the tape fuses, stores, frees and compiles."""

import threading

import numpy as np
import pytest
from comparing import assert_same, check, sample

import clarray as ca
from clarray.engine.execute.planner import Planner
from clarray.engine.tape import recorder as tapes


def launches(function, *hosts):
    """The kernels of one call, whose results must be NumPy's."""
    arrays = [ca.array(host) for host in hosts]
    with ca.profile() as counts:
        results = function(ca, *arrays)
    for result, expected in zip(results, function(np, *(host.copy() for host in hosts)), strict=True):
        assert_same(result, expected, rtol=1e-5, atol=1e-5)
    return counts.launches


def softmax(xp, a):
    e = xp.exp(a - a.max(1, keepdims=True))
    return (e / e.sum(1)[:, None],)


def in_place_chain(xp, a):
    a *= 2
    a += 1
    a.T[...] -= 0
    return (a,)


def update_of_a_part(xp, a):
    a[1:] = a[1:] * 2 + 1
    return (a,)


def shifted_update(xp, a):
    a[1:] += a[:-1]
    return (a,)


FUSIONS = {
    "chain": (1, lambda xp, a: (xp.where(a > 0, xp.sqrt(abs(a)), a * a) + 1,)),
    "siblings": (1, lambda xp, a: (a + 1, a * 2)),
    "several reductions": (1, lambda xp, a: (a.min(), a.max(), a.argmax(), (a * a).mean())),
    "reductions over different axes": (2, lambda xp, a: (a.sum(0), a.sum(1))),
    "softmax": (1, softmax),
    "standardized rows": (1, lambda xp, a: ((a - a.mean(1, keepdims=True)) / a.std(1, keepdims=True),)),
    "stencil": (1, lambda xp, a: (a[1:-1, 2:] + a[1:-1, :-2] + a[2:, 1:-1] - 3 * a[1:-1, 1:-1],)),
    "constants and ramps": (1, lambda xp, a: (a * xp.ones(24, "f4") + xp.arange(48, dtype="f4")[::-2],)),
    "a small costly operand comes first": (2, lambda xp, a: (a * xp.exp(a[0]),)),
    "unconnected work": (2, lambda xp, a: (a + 1, xp.arange(a.size).reshape(a.shape) * 2)),
    "in place": (1, in_place_chain),
    "part in place": (1, update_of_a_part),
    "overlap": (2, shifted_update),
    "scan": (1, lambda xp, a: ((a * 2).cumsum(1) + a,)),
}


@pytest.mark.parametrize("name", FUSIONS)
def test_what_shares_a_kernel(each_simulator, name):
    count, function = FUSIONS[name]
    assert launches(function, sample((10, 24))) == count


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_arithmetic_chains_have_numpy_s_bits(each_device, dtype):
    def chain(xp, a, b, c):
        return xp.sqrt(abs(a * b + c)) / (a - 0.3 * c) * b - a / 7

    check(chain, *(sample(3001, dtype, seed) for seed in range(3)))


@pytest.mark.slow
def test_fusion_does_not_change_a_bit(each_device, monkeypatch):
    def program(a):
        return ca.tanh(ca.exp(a[:, 1:] * 0.3) - ca.sin(a[:, :-1] * 50)) ** 1.7 + ca.log1p(abs(a[:, :1]))

    a = ca.array(sample((5, 38)))
    fused = program(a).get()
    monkeypatch.setattr(tapes.tape_of(), "length", 1)
    with ca.profile() as counts:
        assert_same(program(a), fused)
    assert counts.launches == 10


def extra_memory(function, *arrays):
    ca.synchronize()
    before = ca.get_default_memory_pool().used_bytes()
    with ca.profile() as counts:
        result = function(*arrays)
    return counts.peak_bytes - before, result


def test_a_chain_allocates_only_its_result(real_device):
    x = ca.array(sample(1 << 16))
    extra, result = extra_memory(lambda x: 0.5 * x * (1 + ca.tanh(0.8 * (x + 0.04 * x * x * x))), x)
    assert extra == result.nbytes


def test_a_result_takes_over_the_buffer_of_a_dying_input(real_device):
    def double(x):
        x *= 2

    assert extra_memory(double, ca.array(sample(1 << 16)))[0] == 0


def test_outer_temporaries_are_never_stored(real_device):
    def forces(points):
        gaps = points[:, None] - points[None]
        return (gaps / ((gaps * gaps).sum(2, keepdims=True) + 1)).sum(1)

    host = sample((256, 8))
    extra, result = extra_memory(forces, ca.array(host))
    assert extra < 256 * 256 * 8 * 4 / 4
    assert_same(result, forces(host), atol=1e-4)


def test_a_long_loop_is_cut_between_its_temporaries(real_device):
    def nearest(points, centres):
        for _ in range(60):
            closest = ((points[:, None] - centres[None]) ** 2).sum(2).min(0)
            centres = centres + closest[:, None] * 1e-5
        return centres

    hosts = sample((512, 32)), sample((16, 32), seed=1)
    extra, result = extra_memory(nearest, *map(ca.array, hosts))
    assert extra < 512 * 16 * 32 * 4 / 4
    assert_same(result, nearest(*hosts), atol=1e-3)


def differences(a, total, step):
    scaled = ca.exp(a * step)
    return total + (scaled[1:] - scaled[:-1]).sum()


def patched_copies(a, total, step):
    patched = a.copy()
    patched[0] = step
    return total + patched


@pytest.mark.slow
@pytest.mark.parametrize("round_of", [differences, patched_copies, lambda a, total, step: a * 2 + step])
def test_a_loop_does_not_hold_the_temporaries_of_all_its_rounds(real_device, round_of):
    def loop(a):
        total = 0
        for step in range(50):
            total = round_of(a, total, step * 1e-3)
        return total

    a = ca.array(sample(1 << 17))
    assert extra_memory(loop, a)[0] <= 10 * a.nbytes


def test_dropped_rounds_of_a_timing_loop_share_no_work():
    x = ca.array(sample(8))
    with ca.profile() as counts:
        for _ in range(9):
            (ca.sin(x) * ca.exp(x)).sum()
    assert counts.launches == 9


def test_large_transposed_operands_are_turned_before_a_reduction(real_device):
    assert launches(lambda xp, a: ((a * a.T).max(1),), sample((256, 256))) == 2
    assert launches(lambda xp, a: (a + 1, a.T + 1), sample((256, 256))) == 2


def test_uploads_that_only_the_tape_holds_are_bounded(real_device):
    chunk = np.ones(1 << 20, "float32")

    def accumulate():
        total = ca.zeros(chunk.shape, "float32")
        for _ in range(300):
            total = total + ca.asarray(chunk)
        return total

    extra, total = extra_memory(accumulate)
    assert extra <= 10 * chunk.nbytes
    assert_same(total, chunk * 300)


@pytest.fixture
def sources(monkeypatch):
    """The distinct kernels that are asked for: what a cold cache would compile."""
    seen, programs = set(), ca.current_device()._stream.programs
    build = programs.kernel
    monkeypatch.setattr(programs, "kernel", lambda source: seen.add(source.text) or build(source))
    monkeypatch.setattr(tapes.tape_of(), "_planner", Planner(ca.current_device()))
    return seen


@pytest.mark.slow
@pytest.mark.parametrize("extra_operations", [0, 1, 8, 70])
def test_a_loop_with_a_changing_scalar_compiles_few_kernels(real_device, sources, extra_operations):
    def program(xp, x):
        for step in range(3000 // (1 + extra_operations // 4)):
            x = x * 3 + step
            for k in range(extra_operations):
                x = (x ^ step, x - k, ~x, x + x)[k * k % 7 % 4]
        return x

    check(program, sample(5, "uint32"))
    assert 0 < len(sources) <= 12


@pytest.mark.slow
def test_a_loop_whose_length_keeps_changing_compiles_few_kernels(sources):
    for rounds in range(1, 60):
        x, expected = ca.array([1, 2]), np.array([1, 2])
        for step in range(rounds):
            x, expected = x * 3 + step, expected * 3 + step
        assert_same(x, expected)
    assert len(sources) <= 24


def test_sizes_and_offsets_are_not_compiled_in(sources):
    host = sample((40, 64))
    x = ca.array(host)
    for row in range(5, 40):
        assert_same(x[row, : row + 9] * row, host[row, : row + 9] * row)
    assert len(sources) <= 2


def test_a_dropped_result_is_computed_but_an_overwritten_one_is_not():
    x = ca.array(sample(8))
    with ca.profile() as dropped:
        x.sum()
    with ca.profile() as overwritten:
        y = x.cumsum()
        y[...] = 1
    assert dropped.launches == 1
    assert [run.name for run in overwritten.kernels] == ["map_copy"]


@pytest.mark.slow
def test_a_kernel_respects_the_limit_on_its_arguments(real_device):
    check(lambda xp, *terms: sum(term[1:] * k for k, term in enumerate(terms)), *sample((150, 9)))


def test_an_exported_buffer_keeps_its_place_and_nothing_on_it_waits():
    x = ca.arange(4, dtype="int32")
    buffer, seen = x.buffer, np.empty(4, "int32")
    x += 1
    before = x * 1
    ca.runtime.drivers.discovery.cl.enqueue_copy(x.device.queue, seen, buffer)
    ca.runtime.drivers.discovery.cl.enqueue_copy(x.device.queue, buffer, np.zeros(4, "int32"))
    assert (seen.tolist(), before.tolist(), x.tolist()) == ([1, 2, 3, 4], [1, 2, 3, 4], [0] * 4)
    assert x[1:].buffer is buffer


def test_threads_share_the_tape(real_device):
    total = ca.zeros(50, "int64")

    def work(k):
        for step in range(200):
            total[k::4] += 1
            if step % 50 == 0:
                ca.synchronize()

    threads = [threading.Thread(target=work, args=(k,)) for k in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert total.tolist() == [200] * 50


def test_explain_shows_the_kernels_and_runs_nothing():
    x = ca.array(sample(8))
    with ca.profile() as counts:
        unrelated, y = ca.arange(3).cumsum(), ca.exp(x) + 1
        text = ca.explain(y)
        assert counts.launches == 0
    assert text.count("kernel void") == 1
    assert "exp(" in text
    assert "in memory" in ca.explain(unrelated)


def test_benchmark_and_profile_count_what_ran():
    host = sample(100)
    with ca.profile() as counts:
        x = ca.array(host)
        (x + 1)[:10].get()
    assert (counts.bytes_to_device, counts.bytes_to_host, counts.launches) == (400, 40, 1)
    assert "map_add" in str(counts)
    timing = ca.benchmark(lambda x: x.sum(0) * x[::-1].cumsum(), (x,), n_repeat=3)
    assert (len(timing.times), timing.launches) == (3, 2)


@pytest.mark.parametrize("step", ["u[1:-1] = u[2:] + u[:-2]", "u = ca.roll(u, 1, 0)"])
def test_a_running_total_does_not_hold_the_states_of_many_rounds(real_device, step):
    names = {"ca": ca, "u": ca.ones((512, 512), "int32"), "v": ca.zeros((512, 512), "int32")}
    assert extra_memory(exec, f"for _ in range(9): {step}; v += u", names)[0] < 2 * names["u"].nbytes


@pytest.mark.slow
@pytest.mark.parametrize(
    "step",
    [
        "z = z * 2 + c; total = total + z[5, 5]",
        "z = z * 2 + c; history.append(z[m].sum())",
        "z[m] = z[m] * 2 + c[m]; history.append(z[m].sum())",
        "z[m] += 1; total = total + z[m]",
    ],
)
def test_a_loop_that_samples_its_state_does_not_hold_many_rounds(real_device, step):
    z, c, m = (ca.array(x) for x in (*[np.ones((512, 512), "int32")] * 2, np.eye(512, dtype=bool)))
    names = {"z": z, "c": c, "m": m, "total": 0, "history": []}
    del z
    assert extra_memory(exec, f"for _ in range(20): {step}", names)[0] < 6 * c.nbytes


@pytest.mark.parametrize(
    "work",
    [lambda x: ca.isclose(x, x), lambda x: ca.unravel_index(x & 7, (2, 4))],
    ids=["isclose", "unravel"],
)
def test_a_routine_drops_no_result_unread(work):
    """Such a result would be computed and stored."""
    x = ca.asarray(np.arange(5000))
    results = work(x)
    pending = tapes.tape_of().entries
    read = {value for entry in pending for value in entry.inputs}
    assert pending
    assert all(entry in read or entry.is_named() for entry in pending), results
