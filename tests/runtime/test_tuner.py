"""The tuner: the search on a scripted bench, the trials on hand-made kernels, and the whole on arrays."""

import json
import math
import os
import subprocess
import sys
import threading
import warnings

import numpy as np
import pytest
from conftest import find_device

import clarray as ca
from clarray.runtime.tuning import search, trials, tuner as tuner_module, tuner_file
from clarray.runtime.tuning.tuner_file import DeviceKey
from clarray.spec.kernel_source import KernelSource, Parameter
from clarray.spec.tuning import LEVELS, Choice, Tunable

MAP = "map/contiguous/4B/light/small"
HOST = np.arange(200, dtype=np.float32)
wide_groups = pytest.mark.not_on_llvmpipe("allows a kernel only 32 work-items")
unmasked = pytest.mark.skipif(
    bool(os.environ.get("CLARRAY_DISABLE")) or not find_device("simulator").features.vectors,
    reason="expects the keys and tables of an unmasked device",
)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty default cache, and no shipped tables. Compiled programs are still shared."""
    path = tmp_path / "cache" / "tuner.json"
    monkeypatch.setattr(tuner_module, "cache_path", lambda: path)
    monkeypatch.setattr(tuner_module, "_shipped", lambda arch: {})
    monkeypatch.setattr(tuner_module, "_chosen", None)
    monkeypatch.delenv("CLARRAY_TUNE", raising=False)
    return path


def key_of(device):
    return DeviceKey(device.name, device.driver_version)


def written(path, device, entries):
    tuner_file.merge_into(path, {key_of(device): entries})
    return path


def loaded(path, *arguments):
    tuner = ca.Tuner(*arguments)
    tuner.load(path)
    return tuner


def run_map(tuner=None):
    """The profile of one small elementwise kernel, whose result is checked."""
    x = ca.asarray(HOST)
    with tuner or ca.get_tuner(), ca.profile() as counts:
        y = x + x
    np.testing.assert_array_equal(y.get(), HOST + HOST)
    return counts


def local_size(tuner=None):
    (kernel,) = run_map(tuner).kernels
    return kernel.local_size


@pytest.fixture
def favouring_128(monkeypatch):
    """Candidates run and are checked, but their times are scripted."""
    monkeypatch.setattr(trials.Trials, "time", lambda _, p: 1e-3 if p["local"] == (128,) else 1.2e-3)


# The search

TUNABLE = Tunable(
    "test",
    {"local": (64,), "width": 2},
    {
        "local": Choice(((64,), (128,)), ((32,), (64,), (128,), (256,))),
        "width": Choice((2, 4), (1, 2, 4, 8)),
    },
)


class Scripted:
    """A bench. `cost` gives a candidate's milliseconds, or None to drop it."""

    def __init__(self, cost):
        self.cost, self.admitted = cost, []

    def admit(self, parameters):
        self.admitted.append(label := (*parameters["local"], parameters["width"]))
        return None if self.cost(*label) is None else label

    def time(self, parameters):
        return self.cost(*parameters["local"], parameters["width"]) * 1e-3


def searched(cost, level="rapid", default=TUNABLE.heuristic, rivals=()):
    chosen = search.search(TUNABLE, default, level, Scripted(cost), rivals).parameters
    return (*chosen["local"], chosen["width"])


@pytest.mark.parametrize(("time", "expected"), [(0.98, (64, 2)), (0.96, (128, 2)), (1.1, (64, 2))])
def test_the_default_must_be_beaten_by_a_margin(time, expected):
    assert searched(lambda local, width: time if local == 128 else 1) == expected


def test_a_gain_finer_than_a_timer_is_none():
    assert searched(lambda local, width: 0.0018 if local == 128 else 0.002) == (64, 2)


def test_early_luck_does_not_win():
    lucky = iter([0.5] * 6)
    assert searched(lambda *candidate: next(lucky, 1.1) if candidate == (128, 2) else 1) == (64, 2)


def test_one_slow_run_does_not_lose():
    times = iter([0.5, 9])  # the first is the warm-up
    assert searched(lambda *candidate: next(times, 0.5) if candidate == (128, 2) else 1) == (128, 2)


def test_levels_widen():
    benches = [Scripted(lambda local, width: 1) for _ in LEVELS]
    for level, bench in zip(LEVELS, benches, strict=True):
        search.search(TUNABLE, TUNABLE.heuristic, level, bench)
    rapid, normal, exhaustive = (set(bench.admitted) for bench in benches)
    assert rapid < normal < exhaustive
    assert len(exhaustive) == len(benches[-1].admitted) == 16


def test_wider_levels_find_more():
    costs = {(128, 2): 0.9, (128, 8): 0.8, (32, 1): 0.7}
    found = [searched(lambda *candidate: costs.get(candidate, 1), level) for level in LEVELS]
    assert found == list(costs)


def test_hopeless_values_are_not_combined():
    bench = Scripted(lambda local, width: 5 if width == 1 else 1)
    search.search(TUNABLE, TUNABLE.heuristic, "exhaustive", bench)
    assert [candidate for candidate in bench.admitted if candidate[1] == 1] == [(64, 1)]


def test_a_dropped_candidate_is_never_timed_or_chosen():
    assert searched(lambda local, width: None if local == 128 else 1 / width) == (64, 4)


def test_a_default_beyond_the_kernels_limit_is_shrunk():
    assert searched(lambda local, width: None if local > 16 else 1 / width) == (16, 4)


def test_no_outcome_if_nothing_runs():
    assert search.search(TUNABLE, TUNABLE.heuristic, "rapid", Scripted(lambda local, width: None)) is None


def test_a_bad_start_loses_to_a_rival():
    start, rival = {"local": (256,), "width": 8}, {"local": (32,), "width": 1}
    assert searched(lambda *candidate: 1 if candidate == (32, 1) else 2, "rapid", start, [rival]) == (32, 1)


def test_local_sizes_of_three_dimensions():
    sizes = ((8, 8, 1), (4, 4, 4))
    tunable = Tunable("test", {"local": sizes[0], "width": 1}, {"local": Choice(sizes, sizes)})
    outcome = search.search(tunable, tunable.heuristic, "rapid", Scripted(lambda x, y, z, width: 1 / z))
    assert outcome == ({"local": (4, 4, 4), "width": 1}, 1e-3, 0.25e-3)


# The trials


def bench_of(device, is_exact=True, is_fresh=True, dtype=np.float32):
    """Trials whose candidates are statements that write `x[i]`, and the array that they must leave alone."""
    array = ca.asarray(np.arange(64, dtype=dtype))
    ca.synchronize()
    buffer, c_type = array.buffer, device.features.c_type(dtype)

    def commands(parameters, buffers):
        text = f"kernel void k(global {c_type} *x) {{ const int i = get_global_id(0); {parameters['do']}; }}"
        source = KernelSource("k", text, (Parameter("x", "buffer", "x", None),))
        return [trials.Command(device._stream.programs.kernel(source), (64,), parameters["local"], buffers)]

    output = trials.Written(np.dtype(dtype), array.nbytes, is_fresh)
    bench = trials.Trials(device, [buffer], {0: output}, is_exact, commands)
    return lambda do, local=1: bench.admit({"do": do, "local": (local,)}) is not None, array


def test_candidates_that_fail_or_differ_are_dropped(device):
    admits, array = bench_of(device)
    assert admits("x[i] = 2 * i")
    assert not admits("x[i] = no_such_name")
    assert not admits("if (i < 63) x[i] = 2 * i")  # and must not pass on what the first one left
    assert not admits("x[i] = 2 * i + (i == 40) * 1e-5f")
    assert admits("x[i] = i + i")
    np.testing.assert_array_equal(array.get(), np.arange(64))


def test_a_candidate_that_fails_to_launch_is_dropped(real_device):
    admits, _ = bench_of(real_device)
    assert admits("x[i] = i")
    assert not admits("x[i] = i", local=2 * real_device.features.max_work_group_size)
    assert (ca.arange(3) + 1).tolist() == [1, 2, 3]


def test_sums_may_differ_in_their_last_bits_only(device):
    admits, _ = bench_of(device, is_exact=False)
    assert admits("x[i] = i ? i : NAN")
    assert admits("x[i] = i ? i * 1.000001f : NAN")
    assert not admits("x[i] = i ? i * 1.001f : NAN")
    assert not admits("x[i] = i")
    assert not admits("x[i] = i > 1 ? i : NAN")


def test_each_in_place_candidate_starts_from_the_original(device):
    admits, array = bench_of(device, is_fresh=False, dtype=np.int32)
    assert admits("x[i] += 1")
    assert admits("x[i] = i + 1")
    assert admits("x[i]++")
    np.testing.assert_array_equal(array.get(), np.arange(64))


# Modes, and what is kept


@pytest.mark.parametrize("arguments", [("tune",), ("update", "fast"), ("update", None)])
def test_bad_arguments(arguments):
    with pytest.raises(ValueError, match="must be one of"):
        ca.Tuner(*arguments)


def test_nothing_is_tuned_unasked(cache):
    assert ca.get_tuner().mode == "use"
    assert run_map().tuning_launches == 0
    assert not cache.exists()


@unmasked
@wide_groups
def test_update_tunes_a_key_once_and_keeps_it(device, cache, favouring_128):
    before, tuner = local_size(), ca.Tuner("update", "normal")
    first, second = run_map(tuner), run_map(tuner)
    assert first.tuning_launches > 0
    assert second.tuning_launches == 0
    assert [counts.kernels[0].local_size for counts in (first, second)] == [(128,), (128,)]
    assert len(tuner) == 1
    assert tuner_file.read(cache)[key_of(device)][MAP]["local"] == (128,)
    assert local_size() == (128,) != before


@pytest.mark.slow
def test_only_a_higher_level_tunes_again(favouring_128):
    levels = ["rapid", "rapid", "normal", "rapid"]
    tuned = [run_map(ca.Tuner("update", level)).tuning_launches > 0 for level in levels]
    assert tuned == [True, False, True, False]


@pytest.mark.slow
def test_in_place_kernels_are_applied_once(each_device):
    x = ca.asarray(HOST)
    with ca.Tuner("update", "rapid"), ca.profile() as counts:
        x[8:] += 1
    assert counts.tuning_launches > 0
    np.testing.assert_array_equal(x.get(), HOST + (HOST >= 8))


@pytest.mark.slow
def test_a_result_that_takes_over_its_inputs_buffer(device):
    with ca.Tuner("update", "rapid"), ca.profile() as counts:
        y = ca.asarray(HOST) * 3
    assert counts.tuning_launches > 0
    np.testing.assert_array_equal(y.get(), HOST * 3)


FAMILIES = {
    "map/transposed": lambda a: a + a.T,
    "reduce/whole": lambda a: a.sum(),
    "reduce/columns": lambda a: a.argmax(axis=0),
    "revisit/rows": lambda a: a / a.sum(axis=1, keepdims=True),
    "scan/rows": lambda a: a.cumsum(axis=1),
}


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
@unmasked
def test_every_family_is_tuned_and_none_of_its_candidates_differs(each_simulator, cache, monkeypatch, family):
    verdicts, agrees = [], trials.Trials._agrees
    monkeypatch.setattr(trials.Trials, "_agrees", lambda self: verdicts.append(agrees(self)) or verdicts[-1])
    monkeypatch.setattr(trials.Trials, "time", lambda self, parameters: 1e-3)
    host = np.random.default_rng(0).random((16, 16), dtype=np.float32)
    with ca.Tuner("update", "rapid"):
        result = FAMILIES[family](ca.asarray(host))
    np.testing.assert_allclose(result.get(), FAMILIES[family](host), rtol=1e-5)
    (key,) = tuner_file.read(cache)[key_of(each_simulator)]
    assert key.startswith(family)
    assert len(verdicts) > 1
    assert all(verdicts)


def test_without_room_for_copies_the_work_still_runs():
    pool, x = ca.get_default_memory_pool(), ca.asarray(HOST)
    ca.synchronize()
    pool.free_all_blocks()
    pool.set_limit(pool.used_bytes() + 2 * HOST.nbytes)
    try:
        with ca.Tuner("update", "rapid") as tuner:
            y = x + x
    finally:
        pool.set_limit(0)
    np.testing.assert_array_equal(y.get(), HOST + HOST)
    assert len(tuner) == 0


@unmasked
@wide_groups
def test_an_unwritable_cache_warns_and_the_tuning_holds(cache, favouring_128):
    cache.parent.write_text("a file where the folder should be")
    tuner = ca.Tuner("update", "normal")
    with pytest.warns(UserWarning, match="tuner.json"):
        assert local_size(tuner) == (128,)
    assert run_map(tuner).tuning_launches == 0


def test_a_corrupt_cache_is_set_aside(cache):
    cache.parent.mkdir()
    cache.write_text("{ nonsense")
    with pytest.warns(UserWarning, match="set aside"):
        run_map()
    assert [path.read_text() for path in cache.parent.glob("tuner.json*")] == ["{ nonsense"]


def test_a_newer_cache_is_left_alone(cache, favouring_128):
    cache.parent.mkdir()
    cache.write_text(newer := json.dumps({"format": "clarray-tuner", "version": 99}))
    with pytest.warns(UserWarning, match="newer version"):
        run_map(ca.Tuner("update", "rapid"))
    assert cache.read_text() == newer


# Looking up


@unmasked
def test_lookup_order(device, cache, tmp_path, monkeypatch):
    heuristic = local_size(ca.Tuner())
    monkeypatch.setattr(tuner_module, "_shipped", lambda arch: {MAP: {"local": (8,), "level": 2}})
    assert local_size(ca.Tuner()) == (8,)
    with monkeypatch.context() as patch:
        patch.setattr(device, "_uses_tables", False)
        assert local_size(ca.Tuner()) == heuristic
    written(cache, device, {MAP: {"local": (4,)}})
    tuner_module._read_cache.cache_clear()
    assert local_size(ca.Tuner()) == (4,)
    assert local_size(loaded(written(tmp_path / "own.json", device, {MAP: {"local": (2,)}}))) == (2,)


def test_a_table_that_does_not_fit_the_device_is_passed_over(monkeypatch):
    heuristic = local_size(ca.Tuner())
    monkeypatch.setattr(tuner_module, "_shipped", lambda arch: {MAP: {"local": (1 << 20,)}})
    assert local_size(ca.Tuner()) == heuristic


@unmasked
def test_load_merges_and_takes_effect_at_once(device, tmp_path):
    tuner = loaded(written(tmp_path / "a.json", device, {MAP: {"local": (2,)}, "other": {"local": (2,)}}))
    assert local_size(tuner) == (2,)
    tuner.load(written(tmp_path / "b.json", device, {MAP: {"local": (4,)}}))
    assert local_size(tuner) == (4,)
    tuner.save(tmp_path / "c.json")
    expected = {MAP: {"local": (4,)}, "other": {"local": (2,)}}
    assert tuner_file.read(tmp_path / "c.json") == {key_of(device): expected}


@unmasked
def test_save_covers_keys_that_were_found_in_the_cache(device, cache, tmp_path):
    written(cache, device, {MAP: {"local": (4,)}, "unused": {"local": (2,)}})
    run_map(tuner := ca.Tuner("update"))
    tuner.save(tmp_path / "own.json")
    assert tuner_file.read(tmp_path / "own.json") == {key_of(device): {MAP: {"local": (4,)}}}


def test_failures_name_the_file(tmp_path):
    with pytest.raises(ca.TunerFileError, match=r"missing\.json"):
        ca.Tuner().load(tmp_path / "missing.json")
    with pytest.raises(ca.TunerFileError, match="it is a folder"):
        ca.Tuner().save(tmp_path)


@pytest.mark.parametrize(
    "entry",
    [{"local": (1 << 20,)}, {"local": (8, 8)}, {"local": 8}, {"width": 3}, {"items": (2,)}, {"colour": 1}],
    ids=str,
)
@unmasked
def test_an_invalid_entry_is_warned_about_once_and_never_launched(device, tmp_path, entry):
    heuristic = local_size()
    tuner = loaded(written(tmp_path / "bad.json", device, {MAP: {"local": (2,)} | entry}))
    with pytest.warns(UserWarning, match=f"ignoring the tuner's entry '{MAP}'"):
        assert local_size(tuner) == heuristic
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert local_size() == local_size(tuner)


@unmasked
@wide_groups
def test_an_odd_local_size_is_launched(each_device, tmp_path):
    local = (min(96, each_device.features.max_work_group_size),)
    assert local_size(loaded(written(tmp_path / "odd.json", each_device, {MAP: {"local": local}}))) == local


@pytest.mark.parametrize("local", [1, 7, 96])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_takes_an_odd_local_size(device, tmp_path, family, local):
    entries = {
        f"{family}{lines}/{size}B/light/small": {"local": (local,)}
        for size in (4, 8)
        for lines in ("", "-short", "-short-scalar", "-scalar")
    }
    host = np.random.default_rng(0).random((21, 21), dtype=np.float32)
    with loaded(written(tmp_path / "odd.json", device, entries)), ca.profile() as counts:
        result = FAMILIES[family](ca.asarray(host))
    np.testing.assert_allclose(result.get(), FAMILIES[family](host), rtol=1e-5)
    assert all(math.prod(kernel.local_size) <= max(local, 32) for kernel in counts.kernels)


@unmasked
def test_entries_of_another_driver_are_not_used(device, tmp_path):
    tuner_file.merge_into(
        path := tmp_path / "old.json", {DeviceKey(device.name, "0.1"): {MAP: {"local": (2,)}}}
    )
    with pytest.warns(UserWarning, match=r"driver 0\.1"):
        assert local_size(loaded(path)) == local_size()


# Which tuner is at work


def test_with_nests_and_set_tuner_reaches_other_threads():
    default, chosen, inner, seen = ca.get_tuner(), ca.Tuner(), ca.Tuner(), []
    ca.set_tuner(chosen)
    with inner:
        thread = threading.Thread(target=lambda: seen.append(ca.get_tuner()))
        thread.start()
        thread.join()
        assert ca.get_tuner() is inner
    assert seen == [chosen] == [ca.get_tuner()]
    ca.set_tuner(None)
    assert ca.get_tuner() is not chosen
    assert ca.get_tuner().mode == default.mode
    with pytest.raises(TypeError):
        ca.set_tuner("rapid")


def test_work_from_before_the_block_is_not_tuned():
    y = ca.asarray(HOST) + 1
    with ca.Tuner("update", "rapid") as tuner:
        assert y.get()[0] == 1
    assert len(tuner) == 0


def test_a_bad_level_in_the_environment_loses_no_work(monkeypatch):
    monkeypatch.setenv("CLARRAY_TUNE", "fast")
    y = ca.asarray(HOST) + 1
    with pytest.raises(ValueError, match="CLARRAY_TUNE must be one of"):
        y.get()
    monkeypatch.setenv("CLARRAY_TUNE", "none")
    np.testing.assert_array_equal(y.get(), HOST + 1)


# Several processes

PROGRAM = """
import json, sys
import numpy as np
import clarray as ca
from clarray.runtime.tuning.trials import Trials

Trials.time = lambda self, parameters: 1e-3 if parameters["local"] == (128,) else 2e-3
x = ca.asarray(np.arange(100, dtype=sys.argv[1]))
with ca.profile() as counts:
    y = x + x
print(json.dumps([counts.kernels[0].local_size, counts.tuning_launches]))
"""


@pytest.mark.slow
@wide_groups
def test_processes_tune_at_once_and_the_next_ones_time_nothing(device, cache):
    def run_all(level):
        environment = os.environ | {
            "CLARRAY_CACHE_DIR": str(cache.parent),
            "CLARRAY_DEVICE": str(device.index),
            "CLARRAY_TUNE": level,
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        processes = [
            subprocess.Popen([sys.executable, "-c", PROGRAM, dtype], env=environment, stdout=subprocess.PIPE)
            for dtype in ("int16", "int32", "int64")
        ]
        return [json.loads(process.communicate(timeout=120)[0]) for process in processes]

    assert all(launches > 0 for _, launches in run_all("normal"))
    assert len(tuner_file.read(cache)[key_of(device)]) == 3
    assert run_all("normal") == run_all("none") == [[[128], 0]] * 3
