"""DLPack and pyopencl arrays: values, sharing and lifetimes."""

import gc
import subprocess
import sys
import weakref

import numpy as np
import pytest
from comparing import DTYPES, assert_same, sample

import clarray as ca
from clarray.interop import capsules
from clarray.runtime.drivers.discovery import cl

VIEWS = [np.s_[...], np.s_[1:, ::2], np.s_[::-1, 1], np.s_[1, 2, ...], np.s_[:0], np.s_[:, None]]


@pytest.fixture
def cl_array():
    return pytest.importorskip("pyopencl.array")


class Versioned:
    """Hides that an array is ours, so that it goes through a capsule."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class Legacy(Versioned):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class Producer:
    """Another library's OpenCL array of int32."""

    def __init__(self, context, host, info=None):
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        self.host, self.buffer = host, cl.Buffer(context, flags, hostbuf=host)
        self.info = info or ca.TensorInfo(host.shape, host.dtype)

    def __dlpack_device__(self):
        return 4, 0

    def __dlpack__(self, *, dl_device=None, **options):
        if dl_device == (1, 0):
            return self.host.__dlpack__(**options)
        return capsules.of_buffer(self.buffer.int_ptr, (4, 0), self.info, self, True, True, False)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_makes_each_round_trip(dtype):
    host = sample((2, 3), dtype)
    x = ca.from_dlpack(host)
    assert_same(ca.from_dlpack(Versioned(x)), host)
    assert_same(ca.from_pyopencl(ca.to_pyopencl(x)), host)
    np.testing.assert_array_equal(np.from_dlpack(x, device="cpu"), host, strict=True)


@pytest.mark.parametrize(
    "trip",
    [
        ca.from_dlpack,
        lambda x: ca.from_dlpack(Versioned(x), copy=False),
        lambda x: ca.from_dlpack(Legacy(x)),
        lambda x: ca.from_pyopencl(ca.to_pyopencl(x)),
    ],
)
def test_views_share_memory(trip):
    for key in VIEWS:
        host = sample((3, 4), "int32")
        x = ca.array(host)
        with ca.profile() as p:
            shared = trip(x[key])
        assert p.bytes_to_host == p.bytes_to_device == 0
        shared += 1
        host[key] += 1
        assert_same(x, host)
        assert_same(shared, host[key])


def test_copies_do_not_share():
    x = ca.arange(4)
    copies = [ca.from_dlpack(x, copy=True), ca.from_dlpack(Versioned(x), copy=True)]
    exported = capsules.Consumed(x.__dlpack__(copy=True))
    x += 1
    assert exported.handle != x.buffer.int_ptr
    for each in copies:
        assert_same(each, np.arange(4))


def test_a_capsule_describes_the_buffer(device):
    x = ca.zeros((3, 4), "float32")[1:, ::-2]
    tensor = capsules.Consumed(x.__dlpack__(max_version=(1, 2)))
    assert (tensor.handle, tensor.info, tensor.device) == (x.buffer.int_ptr, x.info, (4, device.index))
    assert x.__dlpack_device__() == tensor.device
    assert '"dltensor"' in repr(x.__dlpack__(max_version=(0, 8)))


def test_read_only_arrays_stay_so():
    broadcast, total = ca.broadcast_to(ca.arange(2), (2, 2)), ca.arange(3).sum()
    assert not ca.from_dlpack(Versioned(broadcast)).flags.writeable
    assert not ca.from_dlpack(Versioned(total)).flags.writeable
    with pytest.raises(BufferError):
        broadcast.__dlpack__()
    ca.from_dlpack(Legacy(total))[...] = 0
    ca.to_pyopencl(total).set(np.array(0))
    assert total == 3


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda x: x.__dlpack__(dl_device=(1, 0), copy=False), BufferError),
        (lambda x: x.__dlpack__(dl_device=(2, 0)), BufferError),
        (lambda x: x.__dlpack__(dl_device=(4, 99)), BufferError),
        (lambda x: x.__dlpack__(dl_device="cpu"), TypeError),
        (lambda x: x.__dlpack__(stream=1), ValueError),
        (lambda x: ca.from_dlpack(x.get(), copy=False), BufferError),
        (lambda x: ca.from_dlpack([1]), AttributeError),
        (ca.from_pyopencl, TypeError),
        (lambda x: ca.to_pyopencl(x.get()), TypeError),
    ],
)
def test_bad_requests(call, error):
    with pytest.raises(error):
        call(ca.arange(3))


def test_a_capsule_is_consumed_once():
    capsule = ca.arange(3).__dlpack__()
    capsules.Consumed(capsule)
    with pytest.raises(BufferError):
        capsules.Consumed(capsule)


@pytest.mark.parametrize("is_consumed", [False, True])
def test_a_capsule_keeps_the_array_alive(is_consumed):
    x = ca.arange(3)
    storage, holder = weakref.ref(x._storage), x.__dlpack__()
    holder = capsules.Consumed(holder) if is_consumed else holder
    del x
    assert storage() is not None
    del holder
    assert storage() is None


def test_a_foreign_buffer_is_held_and_never_pooled(device):
    gc.collect()
    pool, producer = ca.get_default_memory_pool(), Producer(device.context, np.arange(6, dtype="int32"))
    before, alive = (pool.total_bytes(), pool.free_bytes()), weakref.ref(producer)
    view = ca.from_dlpack(producer)[2:]
    del producer
    assert view.buffer.size == 24
    view += 1
    assert alive() is not None
    assert view.tolist() == [3, 4, 5, 6]
    del view
    assert alive() is None
    assert (pool.total_bytes(), pool.free_bytes()) == before


def test_giving_a_tensor_back_runs_no_python_that_could_swallow_an_interrupt():
    host = np.arange(3)
    tensor, watched, called = capsules.Consumed(host.__dlpack__()), weakref.ref(host), []
    del host
    assert watched() is not None
    sys.setprofile(lambda frame, event, _: called.append(frame.f_code.co_name) if event == "call" else None)
    try:
        del tensor
    finally:
        sys.setprofile(None)
    assert (called, watched()) == ([], None)


def test_another_context_is_copied_or_refused(device, cl_array):
    context, host = cl.Context(device.context.devices), np.arange(3, dtype="int32")
    assert_same(ca.from_dlpack(Producer(context, host)), host)
    with pytest.raises(BufferError, match="context"):
        ca.from_dlpack(Producer(context, host), copy=False)
    with pytest.raises(ValueError, match="context"):
        ca.from_pyopencl(cl_array.to_device(cl.CommandQueue(context), host))


@pytest.mark.parametrize(
    "info", [ca.TensorInfo(4, "int32"), ca.TensorInfo(2, "int32", (-4,)), ca.TensorInfo(1, "int32", None, 2)]
)
def test_a_layout_must_fit_its_buffer(device, info):
    with pytest.raises(BufferError):
        ca.from_dlpack(Producer(device.context, np.arange(3, dtype="int32"), info))


def test_pyopencl_sees_our_writes_and_we_see_its(each_device, cl_array):
    host = np.arange(8, dtype="int32")
    x = ca.array(host)
    theirs = cl_array.to_device(cl.CommandQueue(each_device.context), host)
    ours = ca.from_pyopencl(theirs)
    ours += 1
    each_device.queue.finish()
    assert theirs.get().tolist() == (host + 1).tolist()
    exported, doubled = ca.to_pyopencl(x), x + x
    exported.set(-host)
    assert_same(doubled, 2 * host)
    assert_same(x, -host)


def test_two_imports_of_a_buffer_are_known_to_overlap(each_device, cl_array):
    step = each_device.context.devices[0].mem_base_addr_align // 32
    host = np.arange(3 * step, dtype="int32")
    theirs = cl_array.to_device(ca.to_pyopencl(ca.empty(1)).queue, host)
    part = theirs.data.get_sub_region(4 * step, 8 * step)
    whole = ca.from_pyopencl(theirs)
    tail = ca.from_pyopencl(cl_array.Array(each_device.queue, 2 * step, "int32", data=part))
    assert ca.shares_memory(whole, tail)
    tail[...], host[step:] = whole[:-step], host[:-step]
    assert_same(whole, host)


def test_the_flags_of_a_buffer_count(device, cl_array):
    def imported(flags, **source):
        buffer = cl.Buffer(device.context, flags, 8, **source)
        return ca.from_pyopencl(cl_array.Array(device.queue, 2, "int32", data=buffer))

    assert not imported(cl.mem_flags.READ_ONLY).flags.writeable
    with pytest.raises(ValueError, match="write-only"):
        imported(cl.mem_flags.WRITE_ONLY)
    memory = np.ones(256, "uint8")
    start = -memory.ctypes.data % 128
    assert imported(cl.mem_flags.USE_HOST_PTR, hostbuf=memory[start:]).tolist() == [0x01010101] * 2
    with pytest.raises(ValueError, match="host memory"):
        imported(cl.mem_flags.USE_HOST_PTR, hostbuf=memory[start + 4 :])


def test_what_is_left_at_exit_does_no_harm():
    script = """if True:
        import clarray as ca, numpy as np
        capsule, theirs = ca.zeros(0).__dlpack__(), ca.to_pyopencl(ca.array([1, 2]))
        ours = ca.from_pyopencl(theirs)
        other = ours.__dlpack__(max_version=(1, 0))
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
