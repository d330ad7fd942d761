"""Real clusters of two worker processes, on loopback and with no dashboard."""

import os
import signal

import numpy as np
import pytest
from comparing import assert_same
from conftest import IS_POINTED, find_device, usable_devices

import clarray as ca
from clarray.runtime.drivers import discovery

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")

from clarray.dask import DeviceCluster  # noqa: E402

ROWS, CHUNK_ROWS = 20_480, 512 if IS_POINTED else 2048
if IS_POINTED:
    COLUMNS, MEMORY_LIMIT, DEVICE_LIMIT, SETTINGS = 12_288, 900_000_000, 200_000_000, {}
else:  # A bare process exceeds this limit, so only the chunks count.
    COLUMNS, MEMORY_LIMIT, DEVICE_LIMIT = 512, 32_000_000, 10_000_000
    SETTINGS = {f"distributed.worker.memory.{action}": False for action in ("spill", "pause", "terminate")}
CHUNK_BYTES = CHUNK_ROWS * COLUMNS * 4
#: The data is the sum of a value for each row and one for each column, so the host need not hold it.
BY_ROW, BY_COLUMN = (np.random.default_rng(n).integers(0, 9, n).astype(np.float32) for n in (ROWS, COLUMNS))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"memory_limit": MEMORY_LIMIT, "device_memory_limit": DEVICE_LIMIT}
    folder = str(tmp_path_factory.mktemp("workers"))
    with (
        dask.config.set(SETTINGS),
        DeviceCluster([find_device("real")] * 2, local_directory=folder, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def large(client):
    """More than a worker's memory limit, kept by the workers."""
    with find_device("real"):
        x = da.from_array(BY_ROW[:, None], (CHUNK_ROWS, 1)).to_backend("clarray") + BY_COLUMN
        assert x.nbytes > MEMORY_LIMIT
        x = client.persist(x)
        distributed.wait(x, timeout=300)
        return x


def memory_of_workers(client):
    def measure(dask_worker):
        return ca.get_default_memory_pool().total_bytes(), dask_worker.data.spilled_total.memory

    return list(client.run(measure).values())


@pytest.mark.slow
def test_spilling_frees_the_device(client, large):
    memory = memory_of_workers(client)
    assert len(memory) == 2
    assert all(on_device <= DEVICE_LIMIT + CHUNK_BYTES for on_device, _ in memory)
    assert sum(spilled for _, spilled in memory) >= large.nbytes - 2 * DEVICE_LIMIT


@pytest.mark.slow
def test_a_mean_a_product_and_a_stencil(client, large, real_device):
    def second_difference(block):
        return np.roll(block, 1, 0) - 2 * block + np.roll(block, -1, 0)

    weights = np.arange(COLUMNS, dtype=np.float32) % 3
    bends = large.map_overlap(second_difference, depth={0: 1}, boundary="periodic")
    lazy = [large.mean(), large @ weights, bends.sum(1)]
    mean, product, stencil = client.compute(lazy, sync=True)
    assert_same(mean, BY_ROW.mean() + BY_COLUMN.mean(), rtol=1e-6)
    assert_same(product, BY_ROW * weights.sum() + BY_COLUMN @ weights)
    assert_same(stencil, second_difference(BY_ROW) * COLUMNS)


def test_a_task_is_done_when_it_is_reported(client):
    def is_done(key, dask_worker):
        return "Nothing is pending" in ca.explain(dask_worker.data[key][0])

    future = client.submit(lambda: (ca.arange(100) * 2, "more"))
    distributed.wait(future, timeout=300)
    holder = client.who_has([future])[future.key]
    assert list(client.run(is_done, future.key, workers=holder).values()) == [True]


def test_work_that_fails_raises_where_it_is_read(client):
    def too_large():
        return ca.arange(ca.current_device().memory, dtype=np.float32) + 1

    with pytest.raises(ca.OutOfMemoryError):
        client.submit(lambda x: float(x[-1]), client.submit(too_large)).result(timeout=300)


def test_killing_a_worker_loses_no_result(client, large, real_device):
    address, keys = max(client.has_what().items(), key=lambda item: len(item[1]))
    assert keys
    process = client.run(os.getpid, workers=[address])[address]
    total = client.compute(large.sum(1))
    os.kill(process, getattr(signal, "SIGKILL", signal.SIGTERM))
    assert_same(total.result(timeout=300), BY_ROW * COLUMNS + BY_COLUMN.sum())
    assert_same(client.compute(large[:, 5], sync=True), BY_ROW + BY_COLUMN[5])
    client.wait_for_workers(2, timeout=300)
    processes = client.run(os.getpid).values()
    assert process not in processes
    assert set(client.run(lambda: ca.current_device().index).values()) == {real_device.index}


def test_each_worker_has_its_own_device_and_chunks_cross(tmp_path):
    devices = usable_devices()[:2]
    if len(devices) < 2:
        pytest.skip("needs two devices")
    with (
        DeviceCluster(devices, local_directory=str(tmp_path)) as cluster,
        distributed.Client(cluster) as client,
    ):
        processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]
        sockets = [socket for process in processes for socket in process.net_connections()]
        assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
        host = np.arange(-32, 32, dtype=np.int8)
        info = ca.TensorInfo((64,), "int8", quantization=ca.Quantization(0.5))
        made = client.submit(lambda: ca.array(host).decorate(info), workers=[0])
        read = client.submit(lambda q: (q.device.name, str(q.info.dtype), q.get()), made, workers=[1])
        assert client.submit(lambda q: q.device.name, made, workers=[0]).result() == devices[0].name
        name, stored, values = read.result()
    assert (name, stored) == (devices[1].name, "int8")
    np.testing.assert_array_equal(values, host / 2)


def test_a_device_that_cannot_be_used_gets_no_worker(monkeypatch):
    monkeypatch.setattr(discovery, "unusable_reason", lambda handle: "It has no linker")
    with pytest.raises(ca.DeviceError, match="no linker"):
        DeviceCluster([0])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"devices": []}, ValueError, "at least one device"),
        ({"devices": [99]}, ca.DeviceError, "no device 99"),
        ({"n_workers": 2}, TypeError, "sets n_workers itself"),
        ({"device_memory_limit": 0}, ValueError, "must be positive"),
        ({"device_memory_limit": "plenty"}, ValueError, "plenty"),
    ],
)
def test_bad_options_start_nothing(options, error, message):
    with pytest.raises(error, match=message):
        DeviceCluster(**options)


def test_forking_is_refused():
    with (
        dask.config.set({"distributed.worker.multiprocessing-method": "fork"}),
        pytest.raises(ValueError, match="does not survive a fork"),
    ):
        DeviceCluster()
