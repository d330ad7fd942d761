"""Plans serve again: for other sizes by replays, and for equal batches as they are."""

import itertools

import numpy as np
import pytest
from comparing import assert_same, check, sample

import clarray as ca
from clarray.engine.caches import Cache
from clarray.engine.execute import dispatch
from clarray.engine.execute.planner import Planner
from clarray.engine.schedule import plan
from clarray.engine.tape.recorder import tape_of
from clarray.ir import sizes
from clarray.runtime import stream


@pytest.fixture
def planner(monkeypatch):
    ca.synchronize()
    monkeypatch.setattr(tape_of(), "_planner", Planner(ca.current_device()))
    return tape_of()._planner


def counted(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(name) or original(*args))
    return calls


def arithmetic(given):
    _, _, a, b = given
    tiles = -(-a // 4) * 4 if a > b else (b - a) % 3 << 1
    return (
        max(tiles, 6),
        (abs(b - 7) | 1, "even" if a % 2 == 0 else [0, 5, 9][b % 3]),
        (a * 8 // 8).bit_length(),
    )


def test_a_replay_gives_the_plain_result_or_none(monkeypatch):
    monkeypatch.setattr(sizes, "_MISSES_FOR_A_TRACE", 1)
    replays, cases = sizes.Replays(), [(0, 1, *pair) for pair in itertools.permutations(range(2, 30), 2)]
    misses = 0
    for given in cases:
        if (result := replays.replay(given)) is None:
            replays.note_miss(given, arithmetic)
            misses += 1
        else:
            assert result == arithmetic(given)
    assert misses < 40


def elimination(xp, a, k):
    a[k + 1 :, k:] -= xp.outer(a[k + 1 :, k], a[k, k:])
    return a


CHANGING = {
    "map": lambda xp, a, k: a[:k, k:] * 2 + a[0, k:],
    "turned": lambda xp, a, k: a[:k, :k].T + a[1 : k + 1, :k],
    "sums": lambda xp, a, k: (a[k:].sum(0), a[:, k:].max(1), a[:k, :k].argmax()),
    "revisit": lambda xp, a, k: a[:, :k] - a[:, :k].min(1, keepdims=True),
    "scan": lambda xp, a, k: (a.ravel()[: k * 9].cumsum(), a[:k].cumsum(0)),
    "products": lambda xp, a, k: (a[:k, k:] @ a[k:, :5], a[:k, :k] @ a[0, :k]),
    "gather": lambda xp, a, k: a[xp.arange(k) * 5 % 24, k:],
    "joined": lambda xp, a, k: xp.concatenate([a[k, :k], a[:, k] + 1, a[0, k:]]),
    "elimination": elimination,
    "stencil": lambda xp, a, k: xp.diff(xp.pad(a[k % 3 :] * 2, k, "wrap"), axis=k % 2),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CHANGING)
def test_replayed_plans_give_numpy_s_values(each_simulator, planner, monkeypatch, name):
    monkeypatch.setattr(sizes, "_MISSES_FOR_A_TRACE", 1)
    host = sample((24, 24), "int32")
    for k in (3, 5, 7, 9, 11, 13, 12, 4, 8, 16, 20, 6, 10, 1, 23):
        check(CHANGING[name], host, k)


def test_a_loop_over_changing_shapes_stops_planning(real_device, planner, monkeypatch):
    plans, binds = counted(monkeypatch, plan, "make"), counted(monkeypatch, dispatch, "bind")
    x = ca.array(host := sample(3000, "int32"))
    totals = [int((x[:n] * x[1 : n + 1]).sum()) for n in range(2100, 2500)]
    assert totals == [(host[:n] * host[1 : n + 1]).sum() for n in range(2100, 2500)]
    assert 0 < len(plans) < 10
    assert 0 < len(binds) < 60


@pytest.mark.slow
@pytest.mark.not_on_llvmpipe("cuts long loops short, so it has no interpreter")
def test_a_loop_s_body_is_planned_once(planner, monkeypatch):
    def program(xp, a):
        for i, j in itertools.product(range(1, 20), repeat=2):
            a[i, j] -= a[i, :j] @ a[:j, j]
        return a

    plans = counted(monkeypatch, plan, "make")
    check(program, sample((20, 20), "int32"))
    assert 0 < len(plans) <= 5


@pytest.mark.not_on_llvmpipe("cuts long loops short, so it has no interpreter")
def test_a_loop_over_shrinking_slices_is_planned_by_its_body(real_device, planner, monkeypatch):
    def program(xp, a, b):
        for k in range(len(b) - 1):
            factors = a[k + 1 :, k] + b[k]
            a[k + 1 :, k:] -= xp.outer(factors, a[k, k:])
            b[k + 1 :] -= factors
        return a, b

    lengths, make = [], plan.make
    monkeypatch.setattr(
        plan, "make", lambda batch, own: lengths.append(len(batch.entries)) or make(batch, own)
    )
    check(program, sample((80, 80), "int32"), sample(80, "int32"))
    assert 0 < sum(lengths) < 200


@pytest.mark.slow
def test_a_stencil_over_changing_shapes_stops_planning(each_simulator, planner, monkeypatch):
    plans, host = counted(monkeypatch, plan, "make"), sample(700, "int32")
    for n in range(500, 560):
        check(lambda xp, a, n=n: xp.diff(xp.roll(a[:n] * 3, n // 2)), host)
    assert 0 < len(plans) < 30


def test_a_cache_forgets_its_oldest_entries_by_weight():
    cache = Cache(5)
    for key in "abc":
        cache.keep(key, key.upper(), 2)
    assert cache == {"b": "B", "c": "C"}


def repeated(function):
    """Call it until its plan is kept."""
    for _ in range(3):
        result = function()
        ca.synchronize()
    return result


def test_other_scalars_need_no_other_plan(planner, monkeypatch):
    x = ca.array(host := sample(5))
    repeated(lambda: x * 2 + 1)
    plans = counted(monkeypatch, type(planner), "plan")
    assert_same(x * 3 + 4, host * 3 + 4)
    assert not plans


#: Each differs from the first in one thing that a plan's key must hold.
ALIKE = [
    lambda xp, a, b: (a[2:6] * 2 + b[:4],),
    lambda xp, a, b: (a[1:5] * 2 + b[:4],),
    lambda xp, a, b: (a[:4] * 2 + b[2:6],),
    lambda xp, a, b: (a[2:6] * 2 + a[:4],),
    lambda xp, a, b: (a[2:6] / 2 + b[:4],),
    lambda xp, a, b: (b[:4] + a[2:6] * 2,),
    lambda xp, a, b: (kept := a[2:6] * 2, kept + b[:4]),
    lambda xp, a, b: (xp.array(np.arange(8, dtype="float32"))[2:6] * 2 + b[:4],),
    lambda xp, a, b: (xp.add(a[2:6] * 2, b[:4], out=b[:4]), b),
]


@pytest.mark.slow
@pytest.mark.parametrize("frequent", range(len(ALIKE)))
def test_a_kept_plan_takes_no_other_batch(planner, frequent):
    hosts = sample(8), sample(8, seed=1)
    arrays = [ca.array(host) for host in hosts]
    repeated(lambda: ALIKE[frequent](ca, *arrays))
    for function in ALIKE:
        check(lambda xp, a, b, function=function: (*function(xp, a, b), a, b), *hosts)


def test_a_kept_plan_overwrites_only_an_input_that_is_dropped(planner):
    repeated(lambda: ca.array(sample(8)) * 2)
    check(lambda xp, a: (a * 2, a), sample(8))


@pytest.mark.parametrize("is_after_launch", [False, True])
def test_an_interrupted_launch_loses_and_repeats_nothing(planner, monkeypatch, is_after_launch):
    x, launch = ca.array(np.zeros(4, "int32")), stream.Stream.launch
    interrupts = []

    def interrupted(*args):
        if is_after_launch or not interrupts:
            launch(*args)
        if interrupts:
            raise interrupts.pop()

    monkeypatch.setattr(stream.Stream, "launch", interrupted)
    repeated(lambda: x.__iadd__(1))
    interrupts.append(KeyboardInterrupt)
    x += 1
    with pytest.raises(KeyboardInterrupt):
        ca.synchronize()
    assert x.tolist() == [4] * 4


def test_a_kept_plan_gives_way_to_another_tuner(planner, monkeypatch):
    x = ca.array(sample(5))
    repeated(lambda: x * 2)
    binds = counted(monkeypatch, dispatch, "bind")
    with ca.Tuner():
        assert_same(x * 2, sample(5) * 2)
    assert binds


def test_a_kept_plan_without_memory_sets_the_work_aside(planner):
    x, pool = ca.array(host := sample(1024)), ca.get_default_memory_pool()
    repeated(lambda: x * 2)
    pool.free_all_blocks()  # or the limit would free the tables of transforms
    pool.set_limit(pool.used_bytes() + 100)
    try:
        doubled = x * 2
        with pytest.raises(ca.OutOfMemoryError):
            ca.synchronize()
    finally:
        pool.set_limit(0)
    assert_same(doubled, host * 2)
