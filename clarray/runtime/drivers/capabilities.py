"""Asks a driver what its device can do."""

from typing import Any

from clarray.runtime.drivers import discovery, intel_cpu, pocl, pocl_zen
from clarray.runtime.drivers.discovery import cl
from clarray.spec import settings
from clarray.spec.features import Features

#: What `CLARRAY_DISABLE` can name, beside whole extensions, with the extensions that go with each.
MASKS = {
    "fp16": ("cl_khr_fp16",),
    "fp64": ("cl_khr_fp64", "cl_amd_fp64"),
    "subgroups": ("cl_khr_subgroups", "cl_intel_subgroups"),
    "non_uniform_work_groups": ("cl_arm_non_uniform_work_group_size",),
    "images": ("cl_khr_image2d_from_buffer", "cl_khr_3d_image_writes"),
    "image_from_buffer": ("cl_khr_image2d_from_buffer",),
    "ptx": (),
    "vectors": (),
    "correct_rounding": (),
    "tables": (),
    "watchdog": (),
}


def query(device: cl.Device, disabled: frozenset[str]) -> Features:
    for word in sorted(disabled - MASKS.keys()):
        if not word.startswith("cl_"):
            raise ValueError(
                f"CLARRAY_DISABLE names {word!r}; it takes {', '.join(MASKS)} and extension names"
            )
    offered = frozenset(device.extensions.split())
    hidden = disabled.union(*(MASKS.get(word, ()) for word in disabled))
    extensions = frozenset(name for name in offered if name.lower() not in hidden)
    version = discovery.opencl_version(device)

    def has(feature: str, is_core: Any = False) -> bool:
        """A feature is there by an extension or as part of the device's version, unless either is masked."""
        is_masked = feature in disabled or MASKS[feature][0] in hidden
        return not is_masked and (bool(is_core) or not extensions.isdisjoint(MASKS[feature]))

    images = "images" not in disabled and bool(device.image_support)
    is_nvidias = discovery.is_nvidias(device)
    ptx = is_nvidias and "ptx" not in disabled and "cl_nv_device_attribute_query" in extensions
    is_cpu = device.type & (cl.device_type.CPU | cl.device_type.GPU) == cl.device_type.CPU
    # It has a work-item in each lane, and compiles our own vectors' code again for each of theirs.
    is_llvmpipe = "llvmpipe" in device.name
    vectors, widths = not ("vectors" in disabled or is_llvmpipe), _vector_widths(device, is_cpu)
    a, b, c, d = (1 << min(max(n, 1), 16).bit_length() - 1 if vectors else 1 for n in widths)
    # Only NVIDIA tells whether a GPU has one.
    watchdog = device.kernel_exec_timeout_nv if is_nvidias else not is_cpu
    return Features(
        is_cpu=is_cpu,
        opencl_version=version,
        extensions=extensions,
        fp16=has("fp16"),
        fp64=has("fp64"),
        soft_fp64=settings.keeps_float64() and not has("fp64"),
        subgroups=has("subgroups", version >= (2, 1) and _optional(device, "max_num_sub_groups")),
        non_uniform_work_groups=has(
            "non_uniform_work_groups",
            version[0] == 2 or (version[0] > 2 and _optional(device, "non_uniform_work_group_support")),
        ),
        images=images,
        image_from_buffer=images and has("image_from_buffer", version[0] == 2),
        ptx=ptx,
        ptx_arch=10 * device.compute_capability_major_nv + device.compute_capability_minor_nv if ptx else 0,
        vectors=vectors,
        correct_rounding="correct_rounding" not in disabled and _rounds_correctly(device),
        vector_widths=(a, b, c, d),
        compute_units=device.max_compute_units,
        max_work_group_size=device.max_work_group_size,
        max_work_item_sizes=tuple(device.max_work_item_sizes),
        local_memory=device.local_mem_size,
        max_parameter_size=device.max_parameter_size,
        watchdog=bool(watchdog) and "watchdog" not in disabled,
        long_loops=not is_llvmpipe,
    )


def _rounds_correctly(device: cl.Device) -> bool:
    if discovery.is_intels_cpu(device):
        return intel_cpu.rounds_correctly(device.driver_version)
    return bool(device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT)


def _vector_widths(device: cl.Device, is_cpu: bool) -> list[int]:
    itemsizes = {"char": 1, "short": 2, "float": 4, "long": 8}
    if pocl.is_misjudged(device):
        return [pocl_zen.VECTOR_BYTES // itemsize for itemsize in itemsizes.values()]
    # Intel's CPU runtime prefers scalars, which it vectorises across work-items. Ours loop, so that fails.
    kinds = ("preferred", "native") if is_cpu else ("preferred",)
    return [max(getattr(device, f"{kind}_vector_width_{name}") for kind in kinds) for name in itemsizes]


def _optional(device: cl.Device, name: str) -> Any:
    try:
        return getattr(device, name)
    except (cl.Error, AttributeError):  # the driver, or the headers that pyopencl was built with, lack it
        return None
