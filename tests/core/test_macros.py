"""A routine that comes again is repeated from its entries, unless it did more than record."""

import contextlib
import sys
import threading
import warnings

import numpy as np
import pytest
from comparing import assert_same, sample

import clarray as ca
from benchmarks.sweep import inputs
from benchmarks.sweep.calls import TOPICS
from benchmarks.sweep.measuring import Call
from clarray.cli.bench.libraries import NumPy
from clarray.core import macros

ENOUGH = 8
CALLS = [
    Call(topic, line) for topic in TOPICS if topic != "random" for line in TOPICS[topic].strip().splitlines()
]


def counted(function):
    """`function` as a routine, and the list of the calls that reached it."""
    calls = []
    repeater = macros.Repeater(lambda *args, **options: calls.append(None) or function(*args, **options))
    return lambda *args, **options: repeater.call(args, options), calls


@pytest.fixture(autouse=True)
def calm():
    ca.array([1.0])[0] + 1  # which notes that nothing is to be reported


def test_the_python_of_a_pure_call_runs_twice():
    def function(xp, a, b, scale):
        out = xp.zeros_like(a)
        out[1:] = (a * scale + b)[:-1]
        return out.T, out.sum(0)

    routine, calls = counted(lambda *args, **options: function(ca, *args, **options))
    for seed in range(5):
        a, b = sample((3, 4), "int32", seed), sample(4, "int32", seed)
        results = routine(ca.array(a), ca.array(b), scale=3)
        for result, expected in zip(results, function(np, a, b, 3), strict=True):
            assert_same(result, expected)
            assert (result.base is None) == (expected.base is None)
    assert len(calls) == 2


@pytest.mark.parametrize(("trained", "other"), [(1, True), (1, 1.0), (0.0, -0.0), (0j, -0j), (2.0, 3.0)])
@pytest.mark.not_on_llvmpipe("loses the sign of some zeros")
def test_python_numbers_count_by_type_and_by_bits(trained, other):
    routine, _ = counted(lambda a, b: a * b)
    x = ca.array(host := np.array([True, True]))
    for _ in range(ENOUGH):
        routine(x, trained)
    assert (
        routine(x, other).get().real.tobytes() == (host * other).real.astype((x * other).real.dtype).tobytes()
    )


@pytest.mark.parametrize("other", ["x[1:4], y[:3]", "x[::2], y[:3]", "x[:3], x[:3]", "y[:3], x[:3]"])
def test_other_views_are_other_calls(other):
    routine, _ = counted(lambda a, b: a - b)
    hosts = {"x": sample(6, "int32"), "y": sample(6, "int32", 1)}
    arrays = {name: ca.array(host) for name, host in hosts.items()}
    for _ in range(ENOUGH):
        routine(arrays["x"][:3], arrays["x"][:3])
        routine(arrays["x"][:3], arrays["y"][:3])
    assert_same(routine(*eval(other, arrays)), np.subtract(*eval(other, hosts)))


OUTSIDE = {}
IMPURE = {
    "reads": lambda a: a + int(a[0]),
    "fetches": lambda a: a + int(a.get()[0]),
    "checks indices": lambda a: a[a % 2],
    "counts a mask": lambda a: a[a > 0],
    "writes": lambda a: ca.add(a, 1, out=a) * 2,
    "takes host data": lambda a: a + ca.array(np.ones(1, "int32")),
    "warns": lambda a: (a + 0j).astype("float32"),
    "has another input": lambda a: a + OUTSIDE["array"],
    "gives its argument": lambda a: (a + 1, a),
}


@pytest.mark.parametrize("function", IMPURE.values(), ids=IMPURE)
def test_a_call_that_does_more_than_record_always_runs(function, monkeypatch):
    (routine, calls), x = counted(function), ca.array(np.arange(4, dtype="int32"))
    monkeypatch.setitem(OUTSIDE, "array", x * 2)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for _ in range(ENOUGH):
            routine(x)
    assert len(calls) == ENOUGH


def test_a_class_is_called_every_time():
    class Counting:
        calls = 0

        def __new__(cls, index):
            cls.calls += 1
            return index * cls.calls

    assert [ca.fromfunction(Counting, (2,), dtype="int32").tolist()[1] for _ in range(5)] == [1, 2, 3, 4, 5]


def test_a_long_text_is_not_kept():
    text = "1" + " " * 1000
    references = sys.getrefcount(text)
    for _ in range(ENOUGH):
        ca.fromstring(text, "int32", sep=" ")
    assert sys.getrefcount(text) == references


def test_other_threads_work_meanwhile_and_are_not_repeated():
    x, others = ca.array(host := sample(3, "int32")), []

    def function(a):
        thread = threading.Thread(target=lambda: others.append(x * 5), daemon=True)
        thread.start()
        thread.join(10)
        assert not thread.is_alive()
        return a + 1

    routine, calls = counted(function)
    for _ in range(3):
        ca.synchronize()
        result = routine(x)
    assert (len(calls), len(x._storage.tape.entries)) == (2, 1)
    assert_same(result, host + 1)


def test_a_file_of_one_number_is_read_again(tmp_path):
    for number in range(ENOUGH):
        (path := tmp_path / "one.txt").write_text(str(number))
        assert ca.loadtxt(str(path)).item() == number


def test_errstate_and_mappings_are_heeded():
    x = ca.array(np.full(2, 3e38, "float32"))
    for _ in range(ENOUGH):
        ca.sum(x)
    with np.errstate(over="raise"), pytest.raises(FloatingPointError):
        ca.sum(x)
    with x.map(), pytest.raises(RuntimeError, match="mapped"):
        ca.sum(x)


def test_a_transform_outlives_its_tables():
    x = ca.array(host := sample(16, "complex64"))
    for _ in range(2):
        for _ in range(ENOUGH):
            assert_same(ca.fft.fft(x), np.fft.fft(host), rtol=1e-4, atol=1e-4)
        ca.get_default_memory_pool().free_all_blocks()
        assert not x._storage.tape.entries


class _Ours(NumPy):
    name, xp = "ours", ca
    to_device, to_host = staticmethod(ca.array), staticmethod(ca.asnumpy)


@pytest.mark.slow
@pytest.mark.needs_float64
@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.code)
def test_everyday_calls_learn_nothing_from_other_data(real_device, monkeypatch, call):
    n, on_host = 4096, inputs.on_host
    with monkeypatch.context() as patch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        patch.setattr(inputs, "on_host", lambda *key: np.flip(on_host(*key)).copy())
        function = call.bound(_Ours(), n)
        for _ in range(3):
            with contextlib.suppress(ValueError, IndexError):
                function()
    got, expected = (call.compared(each, call.bound(each, n)(), n) for each in (_Ours(), NumPy()))
    call.check(NumPy(), got, expected, n)
