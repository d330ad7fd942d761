"""Small work runs in few launches, compiles nothing of its own, and gives the bits that a kernel would."""

import threading

import numpy as np
import pytest
import variants
from comparing import DTYPES, assert_same, executing, held, sample, setting

import clarray as ca
from clarray.codegen.fused import interpreter
from clarray.engine.caches import Cache
from clarray.engine.execute import machine
from clarray.engine.execute.interpreter import Interpreter
from clarray.engine.tape import runner
from clarray.engine.tape.recorder import tape_of
from clarray.runtime import program_cache, stream

UFUNCS = list(dict.fromkeys(each for each in vars(ca).values() if isinstance(each, ca.ufunc)))


@pytest.fixture(autouse=True)
def by_default(request, device):
    for name in {"each_simulator", "real_device"}.intersection(request.fixturenames):
        request.getfixturevalue(name)
    if not ca.current_device().features.long_loops:
        pytest.skip("the device interprets nothing")
    ca.synchronize()
    at_once = setting(runner, "WASTE_TO_BUILD", 0)
    with executing("auto"), setting(tape_of(), "_runs", Cache(1000)), at_once:
        yield


def names(profile):
    return [run.name for run in profile.kernels]


def special_values(dtype):
    host = sample(21, dtype)
    if host.dtype.kind in "fc":
        host[:6] = [0, -0.0, np.inf, -np.inf, np.nan, 1]
    elif host.dtype.kind in "iu":
        host[:3] = [0, np.iinfo(dtype).min, np.iinfo(dtype).max]
    return host


def all_results(dtype):
    x = ca.array(special_values(dtype))
    y, results = abs(x[::-1] >> 1) % 7 if x.dtype.kind in "iu" else x[::-1], {}
    for ufunc in UFUNCS:
        try:
            found = ufunc(*(x, ca.arange(21) - 9 if ufunc is ca.ldexp else y)[: ufunc.nin])
        except TypeError:  # it does not take this kind
            continue
        results |= {(ufunc, at): each for at, each in enumerate(found if ufunc.nout > 1 else [found])}
    real = abs(x[6:]) if x.dtype.kind in "fc" else x  # a cast out of range is undefined
    results |= {other: real.astype(other) for other in held()}
    return {key: each.get() for key, each in results.items()}


def compare_both_ways(dtype):
    with executing("interpret"):
        interpreted = all_results(dtype)
    with executing("compile"):
        for key, compiled in all_results(dtype).items():
            assert_same(ca.array(interpreted[key]), compiled)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_ufunc_and_cast_has_the_bits_of_its_kernel(each_simulator, dtype):
    compare_both_ways(dtype)


@pytest.mark.slow
def test_math_has_the_bits_of_its_kernel_on_a_real_device(real_device):
    x = ca.array(abs(sample(37)) + np.float32(0.1))

    def results(way):
        with executing(way), ca.profile() as profile:
            found = ca.stack([ca.exp(x), ca.log(x), ca.sin(x), ca.tanh(x), x**x, x**1.7, x / 3]).get()
        assert (names(profile) == ["interpret"]) == (way == "auto")
        return found

    np.testing.assert_array_equal(results("auto"), results("compile"))


def relaxation(xp, u):
    for i in range(1, 7):
        for j in range(1, 7):
            u[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])
    return u


def elimination(xp, a):
    a += 9 * xp.eye(8, dtype=a.dtype)
    for i in range(8):
        for j in range(1, 8):
            a[i, j] -= a[i, :j] @ a[:j, j] / 16
    return a


def rates(xp, u):
    state = u[0, :3]
    for _ in range(30):
        state = state + 0.01 * xp.array([-state[1] - state[2], state[0], xp.exp(state[2] * 0.1)])
    return state


def moves(xp, u):
    order = xp.asarray(np.array([3, 1, 2, 0, 7, 6, 5, 4]))
    for _ in range(5):
        u = xp.roll(u, 3, 1) + xp.pad(u, 1, "reflect")[2:, :-2] - (u > 0).cumsum(0) / 9 + u.argmax(1)
    return xp.concatenate([u, u.max(0, keepdims=True), xp.arange(8)[None] * order])


@pytest.mark.parametrize("program", [relaxation, elimination, rates, moves])
def test_a_loop_takes_a_launch_for_hundreds_of_operations(each_simulator, monkeypatch, program):
    monkeypatch.setattr(machine, "_LARGEST_GROUP", 16)
    host = sample((8, 8))
    program(ca, ca.array(host)).get()
    u = ca.array(host)
    with ca.profile() as profile:
        result = program(ca, u).get()
    np.testing.assert_allclose(result, program(np, host.copy()), rtol=1e-4, atol=1e-4)
    assert (names(profile), profile.compiles) == (["interpret"], 0)


def test_more_arrays_than_a_launch_has_buffers():
    hosts = [np.full(3, n, "float32") for n in range(70)]
    arrays = [ca.array(host) for host in hosts]
    with ca.profile() as profile:
        temporaries = [x * 2 for x in arrays]
        total = sum(x + 1 for x in temporaries)
        del temporaries
        assert_same(total, sum(x * 2 + 1 for x in hosts))
    assert set(names(profile)) == {"interpret"}
    assert 70 // interpreter.BUFFERS < profile.launches < 20


def test_two_families_share_no_launch():
    x = ca.array(np.arange(5, dtype="int8"))
    with ca.profile() as profile:
        result = (x + 1).astype("int32") + (x.astype("int32").astype("uint16") * 3).astype("int32")
        assert result.tolist() == [1, 5, 9, 13, 17]
    assert names(profile) == ["interpret"] * 2


SUMS = {
    "total": ca.sum,
    "short": lambda x: x[0, :11].sum(),
    "transposed": lambda x: x.T.sum(),
    "window": lambda x: x[1:18, 2:5].sum(),
    "columns": lambda x: (x * x).sum(0),
    "rows": lambda x: x[:, 1:].prod(1),
    "softmax": lambda x: (e := ca.exp(x - x.max(1, keepdims=True))) / e.sum(1, keepdims=True),
    "dot": lambda x: x.ravel() @ x.ravel()[::-1],
    "matmul": lambda x: x[:9] @ x[:5].T,
    "stencil": lambda x: abs(ca.diff(x, axis=0)).sum() + abs(ca.roll(x, 1, 1) - x).sum(),
    "complex": lambda x: (x.astype("complex64") * (1 + 2j)).sum(),
    "half": lambda x: x.astype("float16").sum(1),
    "running": lambda x: (x * 3).cumsum(1) + x.cumprod(0),
}


def compare_sums(name):
    x = ca.array(1 + sample((21, 37)) / np.float32(8))
    first = SUMS[name](x).get()
    with setting(runner, "RUNS_TO_COMPILE", 0), setting(tape_of(), "_runs", Cache(100)):
        SUMS[name](x).get()
        tape_of().stream.programs.background.wait()
        with ca.profile() as profile:
            frequent = SUMS[name](x).get()
    assert "interpret" not in names(profile)
    beside_large = SUMS[name](x + 0 * (ca.arange(3000, dtype="float32") + 1)[:37]).get()
    np.testing.assert_array_equal(frequent, first)
    np.testing.assert_array_equal(beside_large, first)


@pytest.mark.parametrize("name", SUMS)
def test_a_small_sum_has_the_same_bits_whichever_way_it_runs(each_simulator, name):
    compare_sums(name)


def test_common_draws_are_interpreted_with_the_same_bits(each_simulator):
    def walk():
        rng, x = ca.random.default_rng(3), ca.zeros(5)
        for _ in range(3):
            x = ca.where(rng.random(5) < ca.exp(-x * x), x + rng.normal(size=5), x + rng.integers(0, 9, 5))
        return x.get()

    with executing("interpret"), ca.profile() as profile:
        interpreted = walk()
    assert names(profile) == ["interpret"]
    with executing("compile"):
        np.testing.assert_array_equal(interpreted, walk())


def test_the_same_on_a_real_device(real_device):
    compare_sums("softmax")


def test_a_short_tape_is_compiled_once_it_is_frequent():
    x = ca.array(sample(5))
    with (
        setting(tape_of(), "_runs", Cache(100)),
        setting(runner, "RUNS_TO_COMPILE", 8),
        setting(runner, "ELEMENTS_PER_RUN", 1),
        ca.profile() as profile,
    ):
        totals = set()
        for _ in range(11):
            totals.add((x * 3).sum().item())
            tape_of().stream.programs.background.wait()
    assert len(totals) == 1
    assert names(profile)[-4] == "interpret"
    assert "interpret" not in names(profile)[-2:]


def test_a_frequent_tape_does_not_wait_for_its_kernel(real_device, monkeypatch, tmp_path):
    programs, may_build = tape_of().stream.programs, threading.Event()
    build = programs.background._build
    x = ca.array(sample(7))
    with executing("interpret"):
        expected = [(x * x - x).max().item(), (x / x + x).min().item()]
    monkeypatch.setattr(program_cache, "folder", lambda: tmp_path / "programs")
    monkeypatch.setattr(programs.background, "_build", lambda builds: may_build.wait(60) and build(builds))
    monkeypatch.setattr(programs, "_compile", None)

    def launched():
        with ca.profile() as profile:
            assert [(x * x - x).max().item(), (x / x + x).min().item()] == expected
        return names(profile)

    with setting(runner, "RUNS_TO_COMPILE", 0):
        assert launched() == launched() == ["interpret"] * 2
        may_build.set()
        for _ in range(2):
            programs.background.wait()
            launched()
        programs.background.wait()
        assert "interpret" not in launched()


def test_a_loop_over_the_elements_of_a_new_large_array_is_interpreted():
    with executing("interpret"):
        (ca.array(sample(3)) + 1).get()
    with ca.profile() as profile:
        table = ca.ones(3000, "float32")
        for i in range(1, 100):
            table[i] = table[i - 1] + table[i]
        assert table[99].item() == 100
    assert [name for name in names(profile) if name != "interpret"] == ["map_copy"]


def test_a_small_part_of_a_huge_ramp_is_summed_without_storing_it():
    total = ca.arange(2**40, dtype="float32")[:10].sum()
    assert total.item() == 45


def test_a_large_temporary_is_not_stored_for_the_sake_of_small_work():
    x, small = ca.array(sample(64)), ca.array(sample(2))
    with ca.profile() as profile:
        outer = x[:, None] * x
        for _ in range(40):
            small = small * 0.5
        total = outer.max()
        del outer
        total.get()
    assert profile.peak_bytes - ca.get_default_memory_pool().used_bytes() < 64 * 64 * 4


@pytest.mark.parametrize("is_after_launch", [False, True])
@pytest.mark.parametrize("victim", range(3))
def test_an_interrupt_loses_and_repeats_nothing(monkeypatch, victim, is_after_launch):
    launch, calls = stream.Stream.launch, iter(range(1000))

    def interrupted(*arguments):
        is_victim = next(calls) == victim
        if is_after_launch or not is_victim:
            launch(*arguments)
        if is_victim:
            raise KeyboardInterrupt

    total, arrays = ca.array(np.zeros(4, "int32")), [ca.array(np.full(3, n, "int32")) for n in range(60)]
    for x in arrays:
        total[1:] += x * 2
    monkeypatch.setattr(stream.Stream, "launch", interrupted)
    with pytest.raises(KeyboardInterrupt):
        total.get()
    assert total.tolist() == [0, 3540, 3540, 3540]


def test_work_without_memory_is_set_aside():
    x, pool = ca.array(np.arange(600, dtype="int32")), ca.get_default_memory_pool()
    pool.free_all_blocks()
    pool.set_limit(pool.used_bytes() + 1000)
    try:
        x[:2] += 5
        doubled, first = x * 2, x[:3] + 1
        x[:2] += 5
        with pytest.raises(ca.OutOfMemoryError):
            doubled.get()
        assert first.tolist() == [6, 7, 3]
    finally:
        pool.set_limit(0)
    assert (doubled[:3].tolist(), x[:3].tolist()) == ([10, 12, 4], [10, 11, 2])


def test_an_update_runs_once_although_memory_ends_between_two_launches():
    x, y, n = (ca.array(np.zeros(8, "int32")) for _ in range(3))
    source, pool = ca.array(np.ones(200, "int32")), ca.get_default_memory_pool()
    pool.free_all_blocks()
    pool.set_limit(pool.used_bytes() + 25 * 832 + 400)
    try:
        x[:4] += 1
        doubled, other = x * 2, n * 2
        x[4:] += 10
        kept = [source + i for i in range(40)]
        y[:] = other
        for _ in range(150):
            n += 1
        y[:] = doubled
        del doubled, other
        y[:] = 0
        with pytest.raises(MemoryError):
            ca.synchronize()
    finally:
        pool.set_limit(0)
    assert (x.tolist(), int(n[0]), int(kept[-1][0])) == ([1] * 4 + [10] * 4, 150, 40)


def test_threads_share_the_tape(device):
    arrays = [ca.array(np.zeros(3, "int32")) for _ in range(3)]

    def count(x):
        for step in range(150):
            x[step % 3] += 1
            if step % 40 == 0:
                x.get()

    threads = [threading.Thread(target=count, args=(x,)) for x in arrays]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [x.tolist() for x in arrays] == [[50] * 3] * 3


def test_work_is_compiled_if_the_driver_refuses_the_interpreter(monkeypatch, device):
    source = interpreter.source
    monkeypatch.setattr(interpreter, "source", lambda *given: source(*given)._replace(text="nonsense"))
    warns = pytest.warns(RuntimeWarning, match="small operations are compiled")
    with setting(tape_of(), "_interpreter", Interpreter(device)), ca.profile() as profile, warns:
        assert (ca.array(np.ones(7, "float32")) * 2).sum().item() == 14
    assert "interpret" not in names(profile)


def test_the_interpreter_is_built_once_that_pays_and_then_used_at_once(monkeypatch, device, tmp_path):
    monkeypatch.setenv("CLARRAY_CACHE_DIR", str(tmp_path))

    def ways_in_a_new_process(ufuncs):
        with variants.variant(device), executing("auto"), setting(runner, "WASTE_TO_BUILD", 256):
            x = ca.array(sample(13))
            with ca.profile() as profile:
                for name in ufuncs.split():
                    getattr(ca, name)(x, x).get()
        return [name == "interpret" for name in names(profile)]

    assert ways_in_a_new_process("add subtract multiply") == [False] * 3
    assert ways_in_a_new_process("add subtract multiply divide maximum minimum") == [False] * 6
    assert ways_in_a_new_process("add equal not_equal less less_equal greater") == [False] * 5 + [True]
    assert ways_in_a_new_process("logical_or") == [True]


def test_a_tuner_that_is_tuning_gets_kernels():
    with ca.Tuner("update", "rapid"), ca.profile() as profile:
        (ca.array(sample(16)) * 2).get()
    assert "interpret" not in names(profile)
