"""`clarray devices`: each device with its target and its abilities."""

import clarray as ca
from clarray.cli import text
from clarray.runtime.drivers import discovery

_ABILITIES = {
    "fp16": "float16",
    "fp64": "float64",
    "subgroups": "subgroups",
    "non_uniform_work_groups": "non-uniform work-groups",
    "images": "images",
    "image_from_buffer": "images over buffers",
    "ptx": "inline PTX",
    "correct_rounding": "correctly rounded division",
}


def run() -> int:
    try:
        current, problem = ca.current_device(), None
    except ca.DeviceError as error:  # the list helps most when the choice is wrong
        current, problem = None, error
    for device in ca.devices():
        print(f"{device.index}: {device.name}{' (default)' if device is current else ''}")
        print(text.table([("", *row) for row in _facts(device)], "<<<"))
    if problem:
        raise problem
    return 0


def _facts(device: ca.Device) -> list[tuple[str, str]]:
    features = device.features
    major, minor = features.opencl_version
    facts = [
        ("target", str(device.target)),
        ("driver", f"{device.platform} {device.driver_version}, OpenCL {major}.{minor}"),
        ("memory", f"{text.size(device.memory)}, local {text.size(features.local_memory)}"),
        ("compute units", str(features.compute_units)),
        ("work-group", f"up to {features.max_work_group_size}"),
        ("float32 vector", str(features.vector_width(ca.float32))),
    ]
    for heading, wanted in (("has", True), ("lacks", False)):
        if labels := [label for name, label in _ABILITIES.items() if getattr(features, name) == wanted]:
            facts.append((heading, ", ".join(labels)))
    if reason := discovery.unusable_reason(device._handle):
        facts.append(("unusable", reason))
    return facts
