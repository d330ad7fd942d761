"""A local cluster whose workers each have a device."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable
from typing import Any

import dask
from dask.utils import parse_bytes
from distributed import LocalCluster, Nanny, Worker, WorkerPlugin
from distributed.spill import SpillBuffer
from distributed.system import MEMORY_LIMIT
from distributed.worker_memory import parse_memory_limit, worker_logger

from clarray.runtime import device as runtime
from clarray.runtime.device import Device
from clarray.runtime.drivers import discovery
from clarray.spec import settings

#: The share of a device's memory that finished chunks may fill. The running task needs the rest.
_CHUNKS_SHARE = 0.6
_FIXED = ("n_workers", "processes", "worker_class", "data")


class DeviceCluster(LocalCluster):
    """A `distributed.LocalCluster` with one spawned worker process for each device.

    `devices` are `Device`s or their indices, and may repeat. The default is the device that `CLARRAY_DEVICE`
    names, else every GPU and accelerator, else the CPU. A worker spills to disk when its chunks exceed
    `device_memory_limit`: bytes, a text such as "8 GB", or a float that is a share of the device's memory.
    The other options are those of `LocalCluster`, but there is no dashboard unless it is given an address.
    """

    def __init__(
        self,
        devices: Iterable[Device | int] | None = None,
        *,
        device_memory_limit: int | float | str = _CHUNKS_SHARE,
        **options: Any,
    ) -> None:
        self.status = None  # which Dask reads when it drops a cluster, even one that was refused
        chosen = _default_devices() if devices is None else [Device(each) for each in devices]
        _check(chosen, options)
        #: The worker named `i` has `devices[i % len(devices)]`.
        self.devices = chosen
        self._limits = [_in_bytes(device_memory_limit, each) for each in chosen]
        if options.get("memory_limit", "auto") == "auto":
            options["memory_limit"] = MEMORY_LIMIT // len(chosen)
        if options.setdefault("dashboard_address", None) is None:
            # The scheduler serves HTTP even so, by default on a port that may be taken.
            private = {"dashboard_address": "127.0.0.1:0"}
            options["scheduler_kwargs"] = private | (options.get("scheduler_kwargs") or {})
        options.setdefault("threads_per_worker", 1)
        super().__init__(n_workers=0, processes=True, worker_class=Nanny, **options)
        self.scale(len(chosen))
        if not self.asynchronous:
            try:
                self.sync(self._correct_state)
            except BaseException:
                self.close()
                raise

    def new_worker_spec(self) -> dict[int, dict[str, Any]]:
        """The name and the options of the next worker, which gets the first device that has the fewest."""
        name = next(number for number in itertools.count() if number not in self.worker_spec)
        slot, options = name % len(self.devices), self.new_spec["options"]
        own = {
            "env": {**options.get("env", {}), "CLARRAY_DEVICE": str(self.devices[slot].index)},
            "plugins": (_OpenDevice(), *options.get("plugins", ())),
            "data": (_chunk_store, {"limit": self._limits[slot], "memory_limit": options["memory_limit"]}),
        }
        return {name: {**self.new_spec, "options": options | own}}


class _OpenDevice(WorkerPlugin):
    """Opens the worker's device as it starts."""

    name = "clarray-device"

    def setup(self, worker: Worker) -> None:
        # A spawned process imports the main script before it gets its environment, and may have chosen then.
        runtime._default.cache_clear()
        runtime.current_device()._open()


def _chunk_store(worker_local_directory: str, limit: int, memory_limit: Any) -> SpillBuffer:
    """A worker's usual store, which also spills when the device's limit is reached."""
    memory = dask.config.get("distributed.worker.memory")
    if (host_limit := parse_memory_limit(memory_limit, 1, logger=worker_logger)) and memory["target"]:
        limit = min(limit, int(host_limit * memory["target"]))
    most_on_disk = memory["max-spill"] and parse_bytes(memory["max-spill"])
    return SpillBuffer(os.path.join(worker_local_directory, "storage"), limit, most_on_disk)


def _default_devices() -> list[Device]:
    usable = [each for each in runtime.devices() if not discovery.unusable_reason(each._handle)]
    fast = [each for each in usable if not (each.features.is_cpu or discovery.is_simulator(each._handle))]
    return fast if fast and not settings.device_choice() else [runtime._default()]


def _check(devices: list[Device], options: dict[str, Any]) -> None:
    if not devices:
        raise ValueError("a cluster needs at least one device")
    for device in devices:
        runtime.check_usable(device)
    if fixed := [name for name in _FIXED if name in options]:
        raise TypeError(
            f"a DeviceCluster sets {fixed[0]} itself: it starts one process for each of `devices`"
        )
    if (method := dask.config.get("distributed.worker.multiprocessing-method")) != "spawn":
        raise ValueError(
            f"OpenCL does not survive a fork: set distributed.worker.multiprocessing-method to 'spawn', "
            f"not {method!r}"
        )


def _in_bytes(limit: int | float | str, device: Device) -> int:
    is_share = isinstance(limit, float) and limit <= 1
    size = int(float(limit) * device.memory) if is_share else parse_bytes(limit)
    if size <= 0:
        raise ValueError(f"device_memory_limit must be positive, not {limit!r}")
    return size
