"""Doubles in software, beside the same device's own float64."""

import dataclasses

import numpy as np
import pyopencl as cl
import pytest

import clarray as ca
from clarray.cli.bench.workloads import jacobi

PROGRAMS = {"add": lambda xp, a, b: a + b, "jacobi": lambda xp, a, b: jacobi(xp, a)}
_CHECKED_ROWS = 64


@pytest.fixture(scope="module")
def without_float64():
    """The current device, as `CLARRAY_DISABLE=fp64` leaves it."""
    own = ca.current_device()
    other = ca.Device.from_queue(cl.CommandQueue(own.context, own.queue.device))
    other.features = dataclasses.replace(own.features, fp64=False, soft_fp64=True)
    return other


@pytest.mark.parametrize("way", ["hardware", "software"])
@pytest.mark.parametrize("program", PROGRAMS)
def test_doubles(measure, without_float64, program, way):
    own, function = ca.current_device(), PROGRAMS[program]
    if way == "hardware" and not own.features.fp64:
        pytest.skip("the device has no float64")
    side = 2048 if own.features.is_cpu else 8192
    hosts = np.random.default_rng(0).standard_normal((2, side, side))
    wanted = function(np, *hosts[:, :_CHECKED_ROWS])

    def check(got):
        np.testing.assert_array_equal(got[: len(wanted)].get(), wanted)

    with own if way == "hardware" else without_float64:
        a, b = map(ca.asarray, hosts)
        measure(f"float64 {side}", f"{program} in {way}", "clarray", lambda: function(ca, a, b), check)
