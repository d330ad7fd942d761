"""The names of CuPy that public code uses. Each case asserts for itself."""

import importlib.metadata
import importlib.util
import pickle

import cupy as cp
import cupyx
import harness
import numpy as np
from numpy.testing import assert_raises_regex

import clarray as ca

HOST = np.arange(24, dtype="f4").reshape(2, 3, 4)


def case_finding():
    assert importlib.util.find_spec("cupy").name == cp.__spec__.name == cp.__name__ == "cupy"
    assert importlib.metadata.version("cupy") == cp.__version__
    assert "cupy" not in {each.name for each in importlib.metadata.distributions()}
    import cupyx.scipy.sparse.linalg
    from cupy.cuda.runtime import getDeviceCount
    from cupy_backends.cuda.api.runtime import CUDARuntimeError

    assert cupyx.scipy is ca.scipy
    assert cupyx.scipy.sparse.linalg is ca.scipy.sparse.linalg
    assert ca.scipy.__name__ == ca.scipy.__spec__.name == "clarray.scipy"
    assert (getDeviceCount(), CUDARuntimeError) == (len(ca.devices()), ca.DeviceError)
    names = {}
    exec("from cupy import *", names)
    assert (names["cuda"], names["fft"].config) == (cp.cuda, cp.fft.config)
    assert "scipy" not in names


def case_array_modules():
    import scipy

    x = cp.asarray(HOST)
    assert (cp.get_array_module(1, x), cp.get_array_module(np.ones(1 << 17))) == (cp, np)
    assert cp.get_array_module(cupyx.scipy.sparse.csr_matrix((2, 2))) is cp
    assert (cupyx.scipy.get_array_module(x), cupyx.scipy.get_array_module(HOST)) == (cupyx.scipy, scipy)
    assert type(x).__module__ == "cupy"
    assert type(pickle.loads(pickle.dumps(x))) is cp.ndarray


def case_what_cannot_work():
    x = cp.asarray(HOST)
    absent = [(cp, "cublas"), (cp.cuda, "texture"), (cp.cuda, "Graph"), (cp.cuda.device, "get_cublas_handle")]
    absent += [
        (x, "__cuda_array_interface__"),
        (x.device, "cublas_handle"),
        (cp.cuda.Stream, "begin_capture"),
    ]
    for owner, name in absent:
        assert not hasattr(owner, name)
        with assert_raises_regex(AttributeError, f"'{name}': clarray serves CuPy on OpenCL, and "):
            getattr(owner, name)
    assert not hasattr(cp, "no_such_name")
    assert importlib.util.find_spec("cupy.cuda.cudnn") is importlib.util.find_spec("cupyx.scipy.odr") is None
    for statement in ("import cupy.cuda.nccl", "from cupy import cublas", "from cupyx import cutensor"):
        with assert_raises_regex(ImportError, "NVIDIA's libraries"):
            exec(statement)
    with assert_raises_regex(ValueError, "no address that CUDA could use"):
        cp.cuda.UnownedMemory(HOST.ctypes.data, HOST.nbytes, HOST)
    with assert_raises_regex(NotImplementedError, "cannot take its buffers"):
        cp.cuda.set_allocator(print)


def case_devices():
    device = cp.asarray(HOST).device
    assert isinstance(device, cp.cuda.Device)
    assert device == cp.cuda.Device() == cp.cuda.Device(0) == cp.cuda.Device(device)
    assert device.id == int(device) == cp.cuda.get_device_id() == 0
    assert int(device.compute_capability) >= 50
    assert device.attributes["MultiProcessorCount"] == device.features.compute_units
    assert cp.cuda.runtime.getDeviceProperties(0)["maxThreadsPerBlock"] == device.features.max_work_group_size
    last = cp.cuda.runtime.getDeviceCount() - 1
    with assert_raises_regex(cp.cuda.runtime.CUDARuntimeError, "no device"):
        cp.cuda.Device(last + 1)
    with cp.cuda.Device(0):
        cp.cuda.Device(last).use()
        assert cp.cuda.get_device_id() == last
    assert cp.cuda.get_device_id() == 0


def case_memoize():
    calls = []
    remembering = cp.memoize(for_each_device=True)(lambda *args, **options: calls.append(args))
    remembering(1, b=2), remembering(1, b=2), remembering(1, b=3)
    cp.clear_memo()
    remembering(1, b=2)
    assert len(calls) == 3


def case_pools():
    pool = cp.cuda.MemoryPool()
    with cp.cuda.using_allocator(pool.malloc):
        assert cp.cuda.get_allocator() == pool.malloc
        before = pool.used_bytes()
        x = cp.asarray(np.ones(4096, "f4")) + 1
        assert pool.used_bytes() >= before + x.nbytes
    del x
    pool.free_all_blocks(stream=cp.cuda.Stream())
    assert cp.get_default_memory_pool().free_bytes() == 0


def case_transfers():
    cp.cuda.set_pinned_memory_allocator(cp.cuda.PinnedMemoryPool().malloc)
    pinned = np.frombuffer(memory := cp.cuda.alloc_pinned_memory(HOST.nbytes), "f4").reshape(HOST.shape)
    assert memory.ptr == pinned.ctypes.data
    x = cp.array(HOST, copy=False, blocking=True)
    with cp.cuda.Stream(non_blocking=True) as stream:
        assert cp.cuda.get_current_stream() is stream
        assert x.get(stream, out=pinned, blocking=False) is pinned
        x.set(2 * pinned, stream=stream)
    assert cp.cuda.get_current_stream() is cp.cuda.Stream.null
    assert (cp.asnumpy(x, stream, blocking=False) == 2 * HOST).all()
    assert x.T.get().flags.c_contiguous
    like = cupyx.zeros_like_pinned(x.T)
    assert (type(like), like.strides, like.dtype, like.any()) == (np.ndarray, HOST.T.strides, "f4", False)
    with assert_raises_regex(TypeError, "stream must be"):
        x.get("C")


def case_reduced_view():
    x = cp.asarray(HOST)
    views = [x, x[:, :, :2], x[:, :2], x[:1, None], x.T, x[:0], x[:1, :1, :1]]
    assert [each.reduced_view().shape for each in views] == [
        (24,),
        (6, 2),
        (2, 8),
        (12,),
        (4, 3, 2),
        (0,),
        (1,),
    ]
    assert all(cp.shares_memory(each.reduced_view(), x) for each in views if each.size)


def case_pointers():
    x = cp.asarray(HOST)
    address = x.data.ptr
    x += 1
    assert x.data.ptr == x.T.data.ptr == address == x[1].data.ptr - 48 != x.copy().data.ptr
    assert (address % 256, x.data.mem.size) == (0, x.nbytes)
    assert cp.ndarray((2, 2), "f4", x.data + 8, order="F").tolist() == [[3, 5], [4, 6]]
    foreign = cp.cuda.MemoryPointer(cp.cuda.UnownedMemory(address + 4, 8, x), 0)
    cp.ndarray(2, "f4", foreign)[...] = 0
    assert x[0, 0].tolist() == [1, 0, 0, 4]
    with assert_raises_regex(ValueError, "span"):
        cp.ndarray(25, "f4", x.data)
    fill = cp.RawKernel('extern "C" __global__ void fill(float* x) { x[threadIdx.x] = 7; }', "fill")
    fill((1,), (1,), (x.data,)), fill((1,), (2,), (address + 8,))
    assert x[0, 0].tolist() == [7, 0, 7, 7]


def case_ufuncs():
    assert {"ff->f", "DD->D"} < set(cp.add.types) < set(np.add.types)
    assert "gg->g" not in cp.add.types
    assert "f->f" in cupyx.scipy.special.erf.types
    out = cp.empty(2, "f4")
    assert cupyx.rsqrt(cp.asarray([4, 16], "f4"), out=out).tolist() == out.tolist() == [0.5, 0.25]
    with cupyx.errstate(linalg="raise"):
        assert cupyx.geterr()["linalg"] == "raise"
    assert cupyx.geterr()["linalg"] == "ignore"


def case_draws():
    cp.random.seed(3)
    first = cp.random.rand(2, 3, dtype=cp.float32)
    # Narrowing a double could round it up to 1.
    assert first.tolist() == ca.random.default_rng(3).random((2, 3), "f4").tolist()
    cp.random.set_random_state(state := cp.random.RandomState(seed=3))
    assert cp.random.random((2, 3), "f4").tolist() == first.tolist()
    drawn = [state.randn(2, dtype="f4"), cp.random.uniform(0, 1, 2, "f4"), cp.random.laplace(dtype="f4")]
    assert {each.dtype.name for each in (*drawn, cp.random.default_rng(0).uniform(dtype="f4"))} == {"float32"}
    assert cp.random.poisson(2, 3, dtype="i2").dtype == "i2"
    with assert_raises_regex(TypeError, "float32 or float64"):
        cp.random.normal(dtype=int)


def case_plans():
    from cupyx.scipy import fft, fftpack

    host = HOST[0, :2].astype("c8")
    x = cp.asarray(host)
    with (plan := fftpack.get_fft_plan(x, axes=-1)):
        cp.testing.assert_allclose(fftpack.fft(x, plan=plan), np.fft.fft(host), atol=1e-5)
    plan.fft(x, out := plan.get_output_array(x), cp.cuda.cufft.CUFFT_INVERSE)
    cp.testing.assert_allclose(out, 4 * np.fft.ifft(host), atol=1e-5)
    assert fft.fft(x, overwrite_x=True, plan=fft.get_fft_plan(x, axes=1)) is x
    cp.testing.assert_allclose(x, np.fft.fft(host), atol=1e-5)
    cp.fft.config.set_plan_cache_size(0)
    assert cp.fft.config.get_plan_cache().get_size() == 0
    cp.fft.config.clear_plan_cache()


def case_packed_transforms():
    from cupyx.scipy import fftpack
    from scipy import fftpack as theirs

    host = np.sin(HOST[0].T)
    for name in ("rfft", "irfft"):
        for n in (None, 3):
            result = getattr(fftpack, name)(cp.asarray(host), n, 0)
            cp.testing.assert_allclose(result, getattr(theirs, name)(host, n, 0), atol=1e-5)
            assert result.dtype == "f4"


def case_arguments():
    from cupyx.scipy import ndimage

    x = cp.asarray(HOST[0])
    found = cp.argmax(x, 1, "i2")
    assert (found.tolist(), found.dtype) == ([3, 3, 3], "i2")
    assert cp.quantile(x, 0.5, interpolation="lower") == 5
    assert cp.unpackbits(cp.asarray([1], "u1"), None, "little")[0] == 1
    distances = ndimage.distance_transform_edt(x[0], float64_distances=False, block_params=(1, 1, 2))
    assert (distances.tolist(), distances.dtype) == ([0, 1, 2, 3], "f4")
    served = [cp.argmax, cp.random.rand, cupyx.scipy.fft.fft, ndimage.affine_transform, cp.ndarray]
    assert pickle.loads(pickle.dumps(served)) == served


def case_designs():
    from cupyx.scipy import signal

    assert {type(each) for each in (*signal.butter(2, 0.2), signal.windows.hann(4))} == {cp.ndarray}


harness.main(globals())
