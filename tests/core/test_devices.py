"""Two devices at once, and a device without float64."""

import dataclasses
import os
import subprocess
import sys
import warnings

import numpy as np
import pytest
from comparing import assert_same, check, sample
from snippets import each, expected_error

import clarray as ca

HOST = sample((3, 4))


def twin(device, **features):
    """The same hardware as another device, with its own queue and memory."""
    other = ca.Device._wrap(device.index, device._handle)
    other.features = dataclasses.replace(other.features, **features)
    return other


@pytest.fixture
def other(device):
    return twin(device)


@pytest.fixture
def single(device):
    with twin(device, fp64=False) as chosen:
        yield chosen


def test_to_device(device, other):
    x = ca.array(HOST).T
    assert x.to_device(device) is x
    for moved in (x.to_device(other), ca.asarray(x, device=other), ca.astype(x, x.dtype, device=other)):
        assert (moved.device, moved.strides) == (other, x.strides)
        assert_same(moved, HOST.T)
    assert not x[0, 0].to_device(other).flags.writeable
    with other:
        assert ca.ones(2).device is other
        assert ca.asarray(x) is x


@each("""
    x + HOST
    x.sum(where=[True, False, True, True], initial=1)
    x[:0].sum(axis=0)
    x.var(axis=0, mean=HOST[:1])
    x.imag
    ca.where([True], 1, x)
    ca.clip(HOST, x, None)
    ca.clip(HOST, 0, x)
    ca.clip([1.0], 0, 1, out=x[0])
    ca.sum(HOST, axis=0, out=x[0])
    ca.mean(HOST, axis=0, out=x[0])
    ca.sum(HOST, where=x > 0)
    ca.cumsum(HOST, 0, out=x)
    ca.std(HOST, where=x > 0)
    ca.array([x[0], HOST[0]])
    ca.zeros_like(x)
    ca.full(3, x[0, 0])
    ca.linspace(x[0], 1, 3)
    ca.linspace(0, 1, 3, device=x.device)
    ca.arange(3j, 3 + 6j, 1 + 1j, device=x.device)
    ca.eye(2, device=x.device)
    ca.broadcast_arrays(1, x)[0]
""")
def test_a_result_is_on_the_device_of_its_operands(code, other):
    x = ca.array(HOST, device=other)
    assert eval(code, {"ca": ca, "x": x, "HOST": HOST}).device is other


@each("""
    x + y
    x += y
    x[1:] = y[1:]
    x[0, 0] = y[0, 0]
    ca.where(y > 0, x, 0)
    ca.copyto(x, 0, where=y > 0)
    x.clip(y, 1, out=x)
    x.sum(where=y > 0)
    y.sum(axis=0, out=x[0])
    y.cumsum(axis=0, out=x)
    ca.array([x, y])
""")
def test_mixing_devices_is_an_error(code, other):
    x, y = ca.array(HOST), ca.array(HOST * 2, device=other)
    with pytest.raises(ValueError, match="to_device"):
        exec(code, {"ca": ca, "x": x, "y": y})
    assert_same(x, HOST)


@each("""
    xp.zeros(3), xp.ones(3), xp.full(3, 0.1), xp.full(3, 1j), xp.eye(2), xp.array([0.5, 1]), xp.array([1j, 2])
    xp.arange(0.5, 4), xp.linspace(0, 1, 5), xp.linspace(n, 9, 3), xp.zeros_like([0.5]), xp.array([n[0], 0.5])
    n / 2, n * 0.5, n + f, xp.sqrt(n), n * 1j, f * np.float64(0.1), f + [0.5], n.astype(None), n > 1.5
    n.mean(), n.var(), f.mean(), f.std(), f.mean(where=n > 1), f.var(where=n > 1), (f * 1j).var()
    xp.where(n > 1, n, 0.5), xp.where(n > 1, 1.0, 0.5), n.clip(0.5, 2.5), f.clip(n, 9), f.sum(initial=0.5)
    f.sum(out=n[0, ...]), xp.full_like(n, 2.5)
    xp.full_like(f, np.float64(0.1)), xp.linspace(0, 9, 4, dtype=int)
""")
def test_without_float64_the_default_float_is_float32(code, single):
    def run(xp):
        return eval(code, {"xp": xp, "np": np, "n": xp.array([1, 2, 4]), "f": xp.array(HOST[0, :3])})

    with warnings.catch_warnings():
        warnings.simplefilter("error", ca.PrecisionWarning)
        results = run(ca)
    for result in results:
        assert "double" not in ca.explain(result)
    for result, wanted in zip(results, run(np), strict=True):
        narrowed = {"d": "float32", "D": "complex64"}.get(wanted.dtype.char, wanted.dtype)
        assert_same(result, wanted.astype(narrowed), rtol=1e-5)


@each("""
    ca.array(np.ones(3))
    ca.ones(3, "float64")
    ca.ones(3, "int8").astype("float64")
    ca.ones(3, "complex128").real
    ca.ones(3).sum(dtype="float64")
    ca.ones(3) * np.ones(3)
""")
def test_float64_is_narrowed_with_one_warning(code, single):
    with pytest.warns(ca.PrecisionWarning) as caught:
        results = [eval(compile(code, "user.py", "eval")) for _ in range(2)]
    assert [warning.filename for warning in caught] == ["user.py"]
    assert [result.dtype for result in results] == [np.float32] * 2


@each("""
    x.astype("f8", casting="no"), n.astype("f8", casting="safe"), n.astype("c16", casting="safe")
    xp.add(x, x, dtype="f8", casting="no"), xp.add(x, np.float64(1), casting="no")
    xp.divide(n, n, out=x, casting="safe"), xp.modf(n, out=(x, None), casting="safe")[1]
    xp.concatenate([x, n], casting="safe"), xp.stack([n, n], dtype="f8", casting="safe")
    xp.matmul(x, x, dtype="f8", casting="no"), xp.einsum("i,i", x, x, dtype="f8", casting="no")
    xp.copyto(x, n, casting="safe") or x, xp.putmask(x, n > 1, -n) or x
    x.astype("i8", casting="safe")  # TypeError
    n.astype("f8", casting="no")  # TypeError
    xp.add(x, n, out=n)  # TypeError
    xp.matmul(x, n, casting="equiv")  # TypeError
""")
def test_casting_rules_take_a_float32_for_the_float64_that_it_replaces(code, single):
    check(
        lambda xp, x, n: eval(code, {"xp": xp, "np": np, "x": x, "n": n}),
        np.array([0.5, 1, 3]),
        np.array([1, 2, 4], "int32"),
        raises=expected_error(code),
    )


def test_bytes_cannot_be_viewed_as_a_missing_float64(single):
    with pytest.raises(TypeError, match="float64"):
        ca.zeros(2, "int64").view("float64")


def test_the_environment_disables_float64(device):
    script = "import clarray as ca; x = ca.arange(4) / 2; print('double' in ca.explain(x), repr(x))"
    settings = {"CLARRAY_DISABLE": "fp64", "CLARRAY_DEVICE": str(device.index)}
    environment = {**os.environ, **settings, "PYTHONPATH": os.pathsep.join(sys.path)}
    environment.pop("OCLGRIND_LOG")  # which a new process would empty
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, check=True)
    assert done.stdout.decode().strip() == "False array([0. , 0.5, 1. , 1.5], dtype=float32)"


def test_a_user_s_own_queue(real_device):
    import pyopencl as cl
    import pyopencl.array

    context = cl.Context([real_device._handle])  # on Intel's runtime, a queue does not keep it alive
    queue = cl.CommandQueue(context)
    theirs = cl.array.to_device(queue, np.arange(3, dtype="int32"))
    device = ca.Device.from_queue(queue)
    x = ca.from_pyopencl(theirs)
    x += 1
    assert x.device is device is ca.Device.from_queue(queue)
    assert (device.context, device.queue) == (queue.context, queue)
    assert theirs.get().tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="mixes"):
        x + ca.ones(3)
    with pytest.raises(TypeError):
        ca.Device.from_queue(queue.context)
