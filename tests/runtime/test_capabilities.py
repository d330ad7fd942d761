"""What a driver's answers mean, and how CLARRAY_DISABLE hides them."""

import dataclasses
import re
from types import SimpleNamespace

import numpy as np
import pytest

import clarray as ca
from clarray.runtime.drivers import capabilities
from clarray.runtime.drivers.discovery import cl

EVERYTHING = (
    "cl_khr_fp16 cl_khr_fp64 cl_khr_subgroups cl_arm_non_uniform_work_group_size "
    "cl_khr_image2d_from_buffer cl_nv_device_attribute_query"
)
USUAL = {"images", "vectors", "watchdog", "long_loops"}


def query(*disabled, version="1.2", platform=None, driver="Some driver", **answers):
    usual = {
        "name": "Some device",
        "version": f"OpenCL {version} Vendor",
        "platform": SimpleNamespace(name=driver, version=f"OpenCL {platform or version} Vendor"),
        "type": cl.device_type.GPU,
        "extensions": "",
        "image_support": 1,
        "single_fp_config": 0,
        "max_compute_units": 4,
        "compute_capability_major_nv": 9,
        "compute_capability_minor_nv": 0,
        "kernel_exec_timeout_nv": 1,
        "max_work_group_size": 256,
        "max_work_item_sizes": [256, 256, 64],
        "local_mem_size": 32768,
        "max_parameter_size": 1024,
    }
    for name in ("char", "short", "float", "long"):
        usual |= {f"preferred_vector_width_{name}": 4, f"native_vector_width_{name}": 8}
    return capabilities.query(SimpleNamespace(**usual | answers), frozenset(disabled))


def abilities(features):
    return {
        name for name, value in dataclasses.asdict(features).items() if value is True and name != "soft_fp64"
    }


def test_extensions_are_whole_words():
    assert abilities(query(extensions="cl_khr_fp16_extra xcl_khr_fp64")) == USUAL


@pytest.mark.parametrize(
    ("device", "platform", "expected"),
    [("3.0", "3.0", (3, 0)), ("3.0", "1.2", (1, 2)), ("2.1", "3.0", (2, 1)), ("unknown", "3.0", (1, 2))],
)
def test_the_version_is_what_device_and_platform_share(device, platform, expected):
    assert query(version=device, platform=platform).opencl_version == expected


def test_what_version_2_promises_is_optional_in_3():
    assert query(version="2.0").non_uniform_work_groups
    assert abilities(query(version="3.0")) == USUAL
    answers = {"version": "3.0", "max_num_sub_groups": 8, "non_uniform_work_group_support": 1}
    assert abilities(query(**answers)) == USUAL | {"subgroups", "non_uniform_work_groups"}
    assert abilities(query("subgroups", "non_uniform_work_groups", **answers)) == USUAL


@pytest.mark.parametrize(("reported", "expected"), [(0, 1), (1, 1), (3, 2), (16, 16), (64, 16)])
def test_vector_widths_are_powers_of_two_up_to_16(reported, expected):
    assert query(preferred_vector_width_float=reported).vector_width(np.float32) == expected


def test_a_cpu_gets_its_native_vectors_even_if_it_prefers_scalars():
    assert query(type=cl.device_type.CPU, preferred_vector_width_float=1).vector_width(np.float32) == 8


def test_a_simulator_that_claims_every_type_is_no_cpu():
    assert query(type=cl.device_type.CPU).is_cpu
    assert not query(type=cl.device_type.CPU | cl.device_type.GPU).is_cpu


@pytest.mark.parametrize(
    ("mask", "hidden"),
    [
        *((mask, {mask}) for mask in capabilities.MASKS if mask not in ("images", "tables")),
        ("images", {"images", "image_from_buffer"}),
        ("tables", set()),
        ("cl_khr_fp64", {"fp64"}),
        ("cl_unheard_of", set()),
    ],
)
def test_a_mask_hides_its_feature_and_no_other(mask, hidden):
    able = {"extensions": EVERYTHING, "single_fp_config": cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT}
    assert abilities(query(**able)) - abilities(query(mask, **able)) == hidden


def test_an_unknown_mask_is_refused():
    with pytest.raises(ValueError, match="CLARRAY_DISABLE names 'fp128'"):
        query("fp128")


def test_masks_reach_the_device_and_its_kernels(device, monkeypatch):
    monkeypatch.setenv("CLARRAY_DISABLE", "FP64, vectors,tables")
    with ca.Device._wrap(device.index, device._handle) as masked:
        y = ca.ones(64) + ca.asarray(np.arange(64, dtype=np.float32))
        assert not re.search(r"double|float(2|4|8|16)\b", ca.explain(y).partition("kernel void")[2])
        assert y.dtype == np.float32
        np.testing.assert_array_equal(y.get(), np.arange(1, 65))
    assert not masked.supports("cl_khr_fp64")
    assert not masked._uses_tables
    assert masked.features.c_type(np.float64) == "float"


def test_llvmpipe_gets_no_long_loops():
    assert query(type=cl.device_type.CPU).is_sequential
    assert not query(type=cl.device_type.CPU, name="llvmpipe (LLVM 15.0.6, 256 bits)").is_sequential
    assert not query().is_sequential


def test_a_gpu_has_a_watchdog_unless_its_driver_denies_it():
    assert query(extensions=EVERYTHING).watchdog
    assert not query("ptx", extensions=EVERYTHING, kernel_exec_timeout_nv=0).watchdog
    assert not query(type=cl.device_type.CPU).watchdog


def test_pocl_on_cuda_gets_no_ptx():
    assert query(extensions=EVERYTHING, driver="NVIDIA CUDA").ptx_arch == 90
    features = query(extensions=EVERYTHING, driver="Portable Computing Language")
    assert (features.ptx, features.ptx_arch) == (False, 0)
