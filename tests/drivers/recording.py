"""Runs the programs, and notes at pyopencl's door which sources clarray builds. Import it before clarray."""

import dataclasses
import warnings
from typing import NamedTuple

import numpy as np
import pyopencl as cl


class Source(NamedTuple):
    text: str
    options: tuple[str, ...]


#: Each source with the first program that built it.
sources: dict[Source, str] = {}
#: The driver's answers to the builds that failed, also where clarray went on with another kernel.
refusals: list[str] = []
_program, _skips_launches, _computes = "", False, True
_enqueue_kernel, _enqueue_copy = cl.enqueue_nd_range_kernel, cl.enqueue_copy
_SIMULATORS_OPTIONS = ("-w", "-cl-opt-disable")


class _Program(cl.Program):
    def __init__(self, context, *arguments):
        self.text = arguments[0] if isinstance(arguments[0], str) else None
        if self.text is not None and context.devices[0].platform.name == "Oclgrind":
            arguments = (f"#define __asm__ @\n{self.text}",)  # an error, where it would crash
        super().__init__(context, *arguments)

    def build(self, options=(), **others):
        if self.text is not None:
            source = Source(self.text, tuple(each for each in options if each not in _SIMULATORS_OPTIONS))
            sources.setdefault(source, _program)
        try:
            return super().build(options, **others)
        except cl.Error as error:
            refusals.append(f"{_program}: {error}")
            raise


def _launch(queue, *arguments):
    return cl.enqueue_marker(queue) if _skips_launches else _enqueue_kernel(queue, *arguments)


def _copy(queue, target, *arguments, **options):
    """Where nothing is computed, the host reads zeros. So no flag is raised, such as of a singular matrix."""
    event = _enqueue_copy(queue, target, *arguments, **options)
    if not _computes and isinstance(target, np.ndarray):
        event.wait()
        target.fill(0)
    return event


cl.Program, cl.enqueue_nd_range_kernel, cl.enqueue_copy = _Program, _launch, _copy

import clarray as ca  # noqa: E402


def simulator(target, **features):
    """Oclgrind, which builds quickly, for which clarray generates what it would for another device."""
    oclgrind = next(device for device in ca.devices() if device.platform == "Oclgrind")
    device = ca.Device.from_queue(cl.CommandQueue(oclgrind.context))
    device.target, device.features = target, dataclasses.replace(oclgrind.features, **features)
    return device


def run(program, device):
    global _program, _skips_launches, _computes
    _program, _computes = program.__name__, hasattr(program, "needs_values")
    _skips_launches = device.platform == "Oclgrind" and not _computes
    device._stream._driver = None  # so that every launch goes through pyopencl
    with device, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of narrowed doubles, and of values that mean nothing
        for _ in program():
            ca.synchronize()
        ca.synchronize()
