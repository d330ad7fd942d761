"""Devices so small that short transforms take the paths of long ones."""

import functools

import pytest
import variants

from clarray.codegen.library.fft import plan

MODELS = {
    "gpu": {"is_cpu": False, "local_memory": 1024, "max_work_group_size": 64},
    "cpu": {"is_cpu": True, "local_memory": 1024, "vector_widths": (16, 8, 4, 2)},
}


@pytest.fixture
def altered(device, monkeypatch):
    """Makes a device with other features. On a GPU, even a small problem gets a kernel for its length."""
    monkeypatch.setattr(plan, "_SMALL", 0)
    return functools.partial(_altered, device)


@pytest.fixture(params=MODELS)
def small_device(request, altered):
    with altered(request.param) as chosen:
        yield chosen


@functools.cache
def _altered(device, model, **changes):
    return variants.variant(device, **MODELS[model] | changes)
