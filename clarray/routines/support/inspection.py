"""What this installation supports: the array API standard's inspection functions, and `show_config`."""

import sys
from typing import Any

import numpy as np

from clarray.core import precision
from clarray.engine.tape.recorder import tape_of
from clarray.runtime.device import Device, current_device, devices
from clarray.runtime.drivers import discovery
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import DType


class __array_namespace_info__:  # noqa: N801
    """What this namespace supports, as the Python array API standard asks for it."""

    def capabilities(self) -> dict[str, Any]:
        """Which of the standard's optional behaviours hold."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": layout.MAX_DIMS}

    def default_device(self) -> Device:
        """The current device."""
        return current_device()

    def devices(self) -> tuple[Device, ...]:
        """The devices that can run kernels."""
        return tuple(device for device in devices() if discovery.unusable_reason(device._handle) is None)

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, DType]:
        """The dtypes that arrays get on a device when none is given."""
        real = precision.on_device(None, tape_of(Device(device)))
        return {
            "real floating": real,
            "complex floating": np.promote_types(real, dtypes.COMPLEX64),
            "integral": dtypes.INT64,
            "indexing": dtypes.INT64,
        }

    def dtypes(self, *, device: Device | None = None, kind: Any = None) -> dict[str, DType]:
        """The standard's dtypes that the device has. The narrow floats are not among the standard's."""
        tape = tape_of(Device(device))
        offered = (d for d in dtypes.SUPPORTED if not dtypes.is_half(d) and precision.holds(d, tape))
        return {dtype.name: dtype for dtype in offered if kind is None or np.isdtype(dtype, kind)}


def show_config(mode: str = "stdout") -> dict[str, Any] | None:
    """Print the versions and the devices, or with `mode="dicts"` return them."""
    if mode not in ("stdout", "dicts"):
        raise AttributeError(f"mode must be 'stdout' or 'dicts', not {mode!r}")
    config: dict[str, Any] = {
        "Versions": {
            "clarray": sys.modules["clarray"].__version__,
            "NumPy": np.__version__,
            "pyopencl": discovery.cl.VERSION_TEXT,
            "Python": sys.version.split()[0],
        },
        "Devices": {each.index: f"{each.name} ({each.platform} {each.driver_version})" for each in devices()},
    }
    if mode == "dicts":
        return config
    for title, entries in config.items():
        print(title, *(f"  {name}: {value}" for name, value in entries.items()), sep="\n")
    return None
