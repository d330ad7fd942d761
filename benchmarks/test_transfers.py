"""256 MiB between an ordinary NumPy array and the device. NumPy's own figure is that of a copy."""

import numpy as np
import pytest

from benchmarks.libraries import library

TITLE = "transfers, 256 MiB"


@pytest.fixture(scope="module")
def host():
    return np.arange(64 << 20, dtype=np.uint32)


def test_to_device(measure, host, name):
    _, _, to_device, to_host = library(name)

    def check(result):
        assert np.array_equal(to_host(result), host)

    measure(TITLE, "to the device", name, lambda: to_device(host), check)


def test_to_host(measure, host, name):
    _, wait, to_device, to_host = library(name)
    array = to_device(host)
    wait()

    def check(result):
        assert np.array_equal(result, host)

    measure(TITLE, "to the host", name, lambda: to_host(array), check)
