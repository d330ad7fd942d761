"""A device that pretends to have other abilities."""

import dataclasses
import functools

import pyopencl as cl

import clarray as ca
from clarray.spec.dtypes import SOFTWARE
from clarray.spec.features import Features


def variant(device, **features):
    """It has its own queue and memory, but shares the context: drivers allow only so many of those."""
    other = ca.Device._wrap(device.index, device._handle)
    other.features = dataclasses.replace(device.features, **features)
    other._open(cl.CommandQueue(device.context, device._handle))
    return other


@functools.cache
def without_float64(device):
    """As such a device is by default: it computes doubles in software, where they are asked for."""
    return variant(device, fp64=False, soft_fp64=True)


class _AllInSoftware(Features):
    def _in_kernels(self, dtype):
        return SOFTWARE.get(dtype, dtype)


@functools.cache
def all_in_software(device):
    """Its results have NumPy's dtypes, as if it had float64, but its kernels compute doubles in software."""
    other = variant(device)
    other.features = _AllInSoftware(**dataclasses.asdict(other.features) | {"fp64": True, "soft_fp64": True})
    return other
