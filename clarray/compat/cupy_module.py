"""CuPy's everyday names. A device has one queue, so all streams are that one."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

import clarray as ca
from clarray.compat.cuda_kernels import RawKernel, RawModule
from clarray.interop.host_names import host_attribute

PACKAGES = ("cupy", "cupyx")


class Device:
    """`cupy.cuda.Device`."""

    def __init__(self, device: Any = None) -> None:
        self._device = ca.Device(getattr(device, "id", device))
        self.id = self._device.index

    def __repr__(self) -> str:
        return repr(self._device)

    def __int__(self) -> int:
        return self.id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device | ca.Device) and getattr(other, "_device", other) is self._device

    def __enter__(self) -> "Device":
        self.use()
        return self

    def __exit__(self, *error: object) -> None:
        self._device.__exit__(*error)

    def use(self) -> None:
        self._device.__enter__()

    def synchronize(self) -> None:
        self._device.synchronize()

    @property
    def mem_info(self) -> tuple[int, int]:
        """The bytes that our pool does not hold, and all bytes."""
        return self._device.memory - self._device._stream.pool.total_bytes(), self._device.memory


class Event:
    """`cupy.cuda.Event`. Recording it waits for the device."""

    done = True

    def __init__(self, block: bool = False, disable_timing: bool = False, interprocess: bool = False) -> None:
        self._time: float | None = None

    def record(self, stream: Any = None) -> None:
        ca.synchronize()
        self._time = time.perf_counter()

    def synchronize(self) -> None:
        """What came before `record` is done already."""


def get_elapsed_time(start_event: Event, end_event: Event) -> float:
    """Milliseconds."""
    if start_event._time is None or end_event._time is None:
        raise RuntimeError("both events must have been recorded")
    return (end_event._time - start_event._time) * 1e3


class Stream:
    """`cupy.cuda.Stream`."""

    null: "Stream"

    def __init__(self, null: bool = False, non_blocking: bool = False, ptds: bool = False) -> None:
        pass

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *error: object) -> None:
        pass

    use = __enter__

    @property
    def done(self) -> bool:
        self.synchronize()
        return True

    def synchronize(self) -> None:
        ca.synchronize()

    def record(self, event: Event | None = None) -> Event:
        (event := event or Event()).record()
        return event

    def wait_event(self, event: Event) -> None:
        """The one queue runs in order."""


Stream.null = Stream()


@dataclass(frozen=True)
class Times:
    """Seconds for each call: until it returned, and until the device had finished."""

    name: str
    cpu_times: np.ndarray
    gpu_times: np.ndarray

    def __str__(self) -> str:
        columns = (
            f"{side}: {us.mean():9.3f} us +/- {us.std():6.3f} (min: {us.min():.3f} / max: {us.max():.3f}) us"
            for side, us in (("CPU", self.cpu_times * 1e6), ("GPU-0", self.gpu_times * 1e6))
        )
        return f"{self.name:<20}:    {'    '.join(columns)}"

    __repr__ = __str__


def benchmark(
    func: Callable[..., Any],
    args: Sequence[Any] = (),
    kwargs: dict[str, Any] | None = None,
    n_repeat: int = 10000,
    *,
    name: str | None = None,
    n_warmup: int = 10,
    max_duration: float = float("inf"),
    devices: Any = None,
) -> Times:
    """`cupyx.profiler.benchmark`."""
    if n_repeat < 1 or n_warmup < 0:
        raise ValueError("n_repeat must be at least 1, and n_warmup at least 0")

    def timed_call() -> tuple[float, float]:
        start = time.perf_counter()
        result = func(*args, **(kwargs or {}))  # held, so that all of it is stored
        returned = time.perf_counter()
        ca.synchronize()
        del result
        return returned - start, time.perf_counter() - start

    ca.synchronize()
    for _ in range(n_warmup):
        timed_call()
    deadline, times = time.perf_counter() + max_duration, [timed_call()]
    while len(times) < n_repeat and time.perf_counter() < deadline:
        times.append(timed_call())
    cpu, gpu = np.transpose(times)
    return Times(name or getattr(func, "__name__", repr(func)), cpu, gpu[None])


def _asnumpy(a: Any, stream: Any = None, order: Any = "C", out: Any = None, *, blocking: bool = True) -> Any:
    return ca.asnumpy(a, order=order, out=out)


def _properties(device: int) -> dict[str, Any]:
    return {"name": ca.Device(device).name.encode(), "totalGlobalMem": ca.Device(device).memory}


def _with_dtype(name: str) -> Callable[..., Any]:
    """CuPy's legacy draws take a dtype."""

    def draw(*args: Any, dtype: Any = float, **options: Any) -> ca.ClArray:
        return getattr(ca.random, name)(*args, **options).astype(dtype, copy=False)

    return draw


_MODULES: dict[str, ModuleType] = {"cupy.fft": ca.fft, "cupy.lib": ca.lib, "cupy.linalg": ca.linalg}
_MODULES["cupy.lib.stride_tricks"] = ca.lib.stride_tricks


def _module(name: str, rest: ModuleType | None = None, **names: Any) -> ModuleType:
    module = _MODULES[name] = ModuleType(name)
    vars(module).update(names)
    if rest is not None:
        public = [each for each in dir(rest) if not each.startswith("_")]
        vars(module).update(__getattr__=lambda each: getattr(rest, each), __all__=[*public, *names])
    return module


_FLOAT_DRAWS = (
    "beta exponential gamma lognormal normal rand randn random random_sample standard_normal uniform"
)
_runtime = _module(
    "cupy.cuda.runtime",
    CUDARuntimeError=ca.DeviceError,
    deviceSynchronize=ca.synchronize,
    getDevice=lambda: Device().id,
    getDeviceCount=lambda: len(ca.devices()),
    getDeviceProperties=_properties,
    memGetInfo=lambda: Device().mem_info,
    setDevice=lambda device: Device(device).use(),
)
_cuda = _module(
    "cupy.cuda",
    Device=Device,
    Event=Event,
    Stream=Stream,
    device=_module("cupy.cuda.device", Device=Device),
    get_current_stream=lambda device_id=None: Stream.null,
    get_elapsed_time=get_elapsed_time,
    is_available=ca.is_available,
    memory=_module("cupy.cuda.memory", OutOfMemoryError=ca.OutOfMemoryError),
    runtime=_runtime,
    stream=_module("cupy.cuda.stream", Event=Event, Stream=Stream, get_elapsed_time=get_elapsed_time),
)
_cupy: ModuleType = _module(
    "cupy",
    ca,
    RawKernel=RawKernel,
    RawModule=RawModule,
    asnumpy=_asnumpy,
    cuda=_cuda,
    get_array_module=lambda *args: _cupy if ca.get_array_module(*args) is ca else np,
    # The buffers through which we transfer are not the script's to manage.
    get_default_pinned_memory_pool=lambda: SimpleNamespace(
        free_all_blocks=lambda: None, n_free_blocks=lambda: 0
    ),
    random=_module("cupy.random", ca.random, **{name: _with_dtype(name) for name in _FLOAT_DRAWS.split()}),
    testing=_module("cupy.testing", host_attribute("testing")),
)
_module("cupyx", profiler=_module("cupyx.profiler", benchmark=benchmark), scatter_add=ca.add.at)


@contextlib.contextmanager
def serving(*names: str) -> Iterator[None]:
    """Within this, these modules of CuPy can be imported. Libraries that look for it later find none."""
    for name in names:
        if name not in _MODULES:
            raise ModuleNotFoundError(
                f"No module named {name!r}: clarray serves only a part of CuPy", name=name
            )
    ca.Device.id = property(lambda device: device.index)  # type: ignore[attr-defined]
    hidden = {name: sys.modules[name] for name in _MODULES if name in sys.modules}
    sys.modules.update(_MODULES)
    try:
        yield
    finally:
        for name in _MODULES:
            sys.modules.pop(name, None)
        sys.modules.update(hidden)
