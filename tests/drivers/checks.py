"""One check for each target. It runs in a process of its own, and gives the faults that it found."""

import dataclasses
import os
import re
import subprocess
import traceback
from pathlib import Path

from tests.drivers import recording  # isort: split

import pyopencl as cl

import clarray as ca
from tests.drivers import programs

CLANG = os.environ.get("CLANG", "clang-15")
ROCM_BITCODE = os.environ.get("ROCM_BITCODE", "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode")
_OPTIMISED = [each for each in programs.PROGRAMS if not hasattr(each, "slow_to_optimise")]
_LARGE_GROUPS = {"max_work_group_size": 1024, "max_work_item_sizes": (1024, 1024, 64)}
_UNDEFINED = recording.Source("kernel void k(global float *x) { *x = undefined(*x); }", ())
_DOUBLE_LITERAL = recording.Source("kernel void k(global float *x) { *x *= 0.1; }", ())


def intel():
    """Tiger Lake has neither float64 nor correctly rounded division. Its driver computes nothing here."""
    gpu = next((each for each in ca.devices() if each.target.is_in("intel") and not each.target.is_cpu), None)
    if gpu is None:
        return ["Intel's GPU driver shows no device. Are libigc1, libigdfcl1 and libigdgmm12 installed?"]
    if not _refuses_overlapping_maps(gpu):
        return ["Intel's driver does not check our calls"]
    faults = _run([each for each in _OPTIMISED if not hasattr(each, "needs_values")], gpu)
    built = set(recording.sources)
    likeness = recording.simulator(gpu.target, **dataclasses.asdict(gpu.features))
    faults += _run([each for each in _OPTIMISED if hasattr(each, "needs_values")], likeness)
    for source in recording.sources.keys() - built:
        try:
            cl.Program(gpu.context, source.text).build(["-w", *source.options])
        except cl.Error:
            faults.append(f"the refused source:\n{source.text}")
    return recording.refusals + faults


def amd():
    target = ca.Target.from_name("gfx1030")
    faults = _run(_OPTIMISED, recording.simulator(target, **_gpu(40, 64), max_work_group_size=256))
    flags = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx1030", f"--rocm-device-lib-path={ROCM_BITCODE}", "-O2"]
    return faults + _compile(flags, [_UNDEFINED])


def spir_without_float64():
    """A phone's GPU, which has no correctly rounded division either."""
    features = _gpu(4, 32) | {
        "fp64": False,
        "soft_fp64": True,
        "correct_rounding": False,
        "max_work_group_size": 256,
    }
    faults = _run(programs.PROGRAMS, recording.simulator(ca.Target.from_name("Mali-G610"), **features))
    features["max_work_group_size"] = 8  # too few to sort by tiles
    faults += _run([programs.sorting], recording.simulator(ca.Target.from_name("Mali-G610"), **features))
    flags = ["--target=spir64", "-emit-llvm", "-O0", "-Xclang", "-cl-ext=-cl_khr_fp64,-cl_khr_fp16"]
    return faults + _compile(flags, [_UNDEFINED, _DOUBLE_LITERAL])


def spir_for_a_cpu():
    features = {"is_cpu": True, "vector_widths": (16, 16, 8, 4), "compute_units": 8}
    faults = _run(programs.PROGRAMS, recording.simulator(ca.Target.from_name("Cortex-A76"), **features))
    return faults + _compile(["--target=spir64", "-emit-llvm", "-O0"], [_UNDEFINED])


def nvidia():
    """Oclgrind refuses inline PTX, so this meets each fallback too. The PTX itself is not assembled."""
    features = _gpu(132, 48) | _LARGE_GROUPS | {"ptx": True, "ptx_arch": 90, "watchdog": False}
    faults = _run(programs.PROGRAMS, recording.simulator(ca.Target.from_name("NVIDIA H100"), **features))
    return faults + _compile(["--target=nvptx64-nvidia-nvcl", "-emit-llvm", "-O0"], [_UNDEFINED])


def _gpu(compute_units, local_kib):
    return {"compute_units": compute_units, "local_memory": local_kib << 10, "correct_rounding": True}


def _run(chosen, device):
    faults = []
    for program in chosen:
        try:
            recording.run(program, device)
        except Exception:
            faults.append(f"{program.__name__}: {traceback.format_exc()}")
    return faults


def _compile(flags, bad_sources):
    """Build all that was recorded. The `bad_sources` show that these flags let the compiler object."""
    faults = [f"{CLANG} accepts {source.text}" for source in bad_sources if not _objection(flags, source)]
    for source, program in recording.sources.items():
        if objection := _objection(flags, source):
            faults.append(f"{program}: {objection}")
    return faults


def _objection(flags, source):
    command = [CLANG, "-x", "cl", "-cl-std=CL1.2", *flags, *source.options, "-c", "-o", os.devnull, "-"]
    done = subprocess.run(command, input=source.text, capture_output=True, text=True, check=False)
    # Clang only warns of a double literal on a device without doubles, but some drivers refuse it.
    if done.returncode or "double precision constant requires" in done.stderr:
        return done.stderr[:3000] or f"{CLANG} ended with {done.returncode}"
    return None


def _refuses_overlapping_maps(gpu):
    context = cl.Context(gpu.context.devices)
    queue, buffer = cl.CommandQueue(context), cl.Buffer(context, cl.mem_flags.READ_WRITE, 64)
    first, _ = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.WRITE, 0, 64, "u1")
    with first.base:
        try:
            cl.enqueue_map_buffer(queue, buffer, cl.map_flags.WRITE, 0, 64, "u1")
        except cl.Error:
            return True
    return False


def reached_files():
    """The files of `kernels/` of which a recorded source has a line that no other file has."""
    root = Path(__file__).parents[2] / "kernels"
    lines = {path.relative_to(root).as_posix(): _lines(path.read_text()) for path in root.rglob("*.cl")}
    built = _lines("\n".join(source.text for source in recording.sources))
    return {
        name: bool(built & own.difference(*(lines[other] for other in lines if other != name)))
        for name, own in lines.items()
    }


def _lines(text):
    return {line.strip() for line in text.splitlines() if len(re.findall(r"\w+", line)) > 2}


def check(name):
    faults = globals()[name]()
    seconds = sum(os.times()[:4])  # of this process and the compilers
    return faults, f"{len(recording.sources)} kernels in {seconds:.0f} s of CPU time", reached_files()
