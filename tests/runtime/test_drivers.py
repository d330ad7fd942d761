"""Finding drivers. A loader starts once per process, so whatever depends on the environment gets its own."""

import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import clarray as ca
from clarray.runtime import device as device_module, stream
from clarray.runtime.drivers import discovery, intel_cpu, pocl, pocl_zen
from clarray.runtime.drivers.discovery import cl

ROOT = Path(__file__).parents[2]
WHEEL = "OpenCL 3.0 PoCL 3.0-rc2  Linux, Release, RELOC, LLVM 14.0.6, SLEEF, DISTRO, POCL_DEBUG"
POCL = "Portable Computing Language"
INTEL_CURE = "pip install intel-opencl-rt intel-cmplr-lib-rt"

ON_THE_WHEEL = """
import json, os
from clarray.runtime.drivers import discovery as drivers, pocl
from clarray.runtime.drivers.discovery import cl
device = next(filter(pocl.is_wheel, drivers.find_devices()))

def launch():
    context = cl.Context([device])
    program = cl.Program(context, "kernel void k(global int *x) { *x = 1; }").build()
    program.k(cl.CommandQueue(context), (1,), None, cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)).wait()
"""


def run(code, **variables):
    """Runs the code in a new process, with no OpenCL settings but these, and parses what it prints."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("POCL_", "PYOPENCL_", "OCL_"))}
    environment = inherited | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, env=environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def fake(name, kind="GPU", *, driver="Some driver", driver_version="OpenCL 3.0", **fields):
    defaults = {
        "version": "OpenCL 3.0",
        "vendor_id": 0,
        "available": True,
        "compiler_available": True,
        "host_unified_memory": False,
        "global_mem_size": 4 << 30,
    }
    platform = SimpleNamespace(name=driver, version=driver_version)
    kind = getattr(cl.device_type, kind)
    return SimpleNamespace(name=name, type=kind, platform=platform, **defaults | fields)


def fail():
    raise cl.LogicError("not found")


@pytest.fixture(scope="module")
def wheel():
    for device in discovery.find_devices():
        if pocl.is_wheel(device) and discovery.unusable_reason(device) is None:
            return device
    pytest.skip("needs a working PoCL wheel")


def test_import_turns_the_caches_off_and_starts_no_driver(tmp_path):
    code = """
import json, os, pathlib
from clarray.runtime.drivers.discovery import cl
import pyopencl.invoker
maps = pathlib.Path("/proc/self/maps")
print(json.dumps([
    hasattr(pyopencl.invoker, "invoker_cache"),
    [name for name in os.environ if name.startswith(("POCL_", "OCL_", "PYOPENCL_NO"))],
    maps.exists() and "libpocl" in maps.read_text(),
]))
"""
    assert run(code, CLARRAY_CACHE_DIR=tmp_path) == [False, [], pocl_zen.mirror is not None]
    assert not [path for path in tmp_path.iterdir() if not path.name.startswith("pocl-links-")]


def test_devices_come_best_first(monkeypatch):
    expected = [
        fake("large discrete", global_mem_size=24 << 30),
        fake("small discrete"),
        fake("integrated", host_unified_memory=True, global_mem_size=64 << 30),
        fake("accelerator", "ACCELERATOR"),
        fake("system PoCL", "CPU", driver=POCL),
        fake("Intel", "CPU"),
        fake("no compiler", compiler_available=False),
        fake("unknown CPU", "CPU", driver=POCL, driver_version=WHEEL, version="PoCL HSTR: gnu-generic"),
        fake("Oclgrind Simulator", "ALL", driver="Oclgrind"),
        fake("Intel(R) FPGA Emulation Device", "ACCELERATOR"),
        fake("llvmpipe (LLVM 19)", "CPU"),
    ]
    platforms = [SimpleNamespace(get_devices=fail), SimpleNamespace(get_devices=lambda: expected[::-1])]
    monkeypatch.setattr(cl, "get_platforms", lambda: platforms)
    monkeypatch.setattr(intel_cpu, "library", lambda: None)
    assert [device.name for device in discovery.find_devices()] == [device.name for device in expected]


def ranked(monkeypatch, devices):
    monkeypatch.setattr(discovery, "_platforms", lambda: [SimpleNamespace(get_devices=lambda: devices)])
    return discovery.find_devices()


@pytest.mark.parametrize(
    ("name", "driver"),
    [
        ("Intel(R) Iris(R) Xe Graphics", "OpenCLOn12"),
        ("Intel(R) Xe Graphics (TGL GT2)", "clvk"),
        ("zink Vulkan 1.3(Intel(R) Xe Graphics)", "rusticl"),
        ("Mesa Intel(R) Xe Graphics (TGL GT2)", "rusticl"),
        ("Intel(R) Iris(R) Xe Graphics", POCL),
    ],
)
def test_the_makers_driver_comes_before_another_for_its_gpu(monkeypatch, name, driver):
    makers = fake("Intel(R) Iris(R) Xe Graphics", host_unified_memory=True, vendor_id=0x8086)
    other, cpu = fake(name, driver=driver, global_mem_size=32 << 30, vendor_id=0x8086), fake("cpu", "CPU")
    assert ranked(monkeypatch, [cpu, other, makers]) == [makers, other, cpu]
    makers.available = False
    assert ranked(monkeypatch, [makers, cpu, other]) == [other, cpu, makers]


def test_mesa_is_a_first_choice_where_the_maker_has_no_driver(monkeypatch):
    radeon = fake("AMD Radeon RX 570 (radeonsi)", driver="rusticl", vendor_id=0x1002)
    integrated = fake("Intel(R) UHD Graphics", host_unified_memory=True, vendor_id=0x8086)
    assert ranked(monkeypatch, [integrated, radeon]) == [radeon, integrated]


def test_a_software_renderer_that_claims_to_be_a_gpu_comes_last(monkeypatch):
    renderer, cpu = fake("Microsoft Basic Render Driver", driver="OpenCLOn12"), fake("cpu", "CPU")
    assert ranked(monkeypatch, [renderer, cpu]) == [cpu, renderer]


@pytest.mark.parametrize("field", ["version", "driver_version"])
def test_a_device_below_opencl_1_2_is_never_the_default(monkeypatch, field):
    old, cpu = fake("AMD Radeon", driver="Clover", **{field: "OpenCL 1.1 Mesa 22.3.6"}), fake("cpu", "CPU")
    assert ranked(monkeypatch, [old, cpu]) == [cpu, old]
    monkeypatch.delenv("CLARRAY_DEVICE", raising=False)
    monkeypatch.setattr(device_module, "devices", lambda: [SimpleNamespace(name=old.name, _handle=old)])
    with pytest.raises(ca.DeviceError, match=r"has OpenCL 1\.1, and clarray needs 1\.2\. .*(install|macOS)"):
        device_module._default.__wrapped__()


def test_the_advice_for_amd_names_a_mesa_that_can_serve(monkeypatch, tmp_path):
    (tmp_path / "slot").mkdir()
    (tmp_path / "slot/class").write_text("0x030000\n")
    (tmp_path / "slot/vendor").write_text("0x1002\n")
    monkeypatch.setattr(discovery, "Path", lambda _: tmp_path)
    (advice,) = discovery._linux_gpu_advice()
    assert "23.1 or later" in advice
    assert "bookworm-backports" in advice


@pytest.mark.parametrize(("driver", "seconds"), [("Apple", 1e-3), ("Another", 24e-6)])
def test_apples_event_times_are_in_the_systems_ticks(monkeypatch, driver, seconds):
    def mach_timebase_info(ratio):
        ratio[:] = 125, 3

    monkeypatch.setattr(ctypes, "CDLL", lambda _: SimpleNamespace(mach_timebase_info=mach_timebase_info))
    device = type("Device", (), {"platform": SimpleNamespace(name=driver)})()
    profile = SimpleNamespace(start=1_000, end=25_000)
    event = SimpleNamespace(profile=profile, command_queue=SimpleNamespace(device=device))
    assert stream._seconds(event) == pytest.approx(seconds)


def test_intel_is_found_when_the_loader_ignores_its_name(tmp_path):
    """As in an elevated process on Windows. Oclgrind's library stands in for Intel's."""
    library = next(Path(cl.__file__).parent.glob(".libs/liboclgrind*.so"), None)
    if library is None:
        pytest.skip("needs Oclgrind's wheel")
    code = f"""
import clarray as ca
from clarray.runtime.drivers import discovery as drivers, intel_cpu
intel_cpu.library = lambda: {str(library)!r}
drivers.cl.get_platforms = list
with ca.Device(0):
    print([len(ca.devices()), *(ca.arange(2) + 5).tolist()])
"""
    assert run(code, CLARRAY_CACHE_DIR=tmp_path) == [1, 5, 6]


def test_windows_advice_does_not_offer_what_is_installed(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(intel_cpu, "library", lambda: r"C:\env\intelocl64.dll")
        advice = discovery.driver_advice()
    assert "pip install" not in advice
    assert "elevated" in advice
    assert r"C:\env\intelocl64.dll" in advice


def test_no_platform_gives_no_devices(monkeypatch):
    monkeypatch.setattr(cl, "get_platforms", fail)
    monkeypatch.setattr(intel_cpu, "library", lambda: None)
    assert discovery.find_devices() == []


def test_intel_joins_the_drivers_that_the_user_named(monkeypatch, tmp_path):
    library = tmp_path / ("Library/bin/intelocl64.dll" if sys.platform == "win32" else "lib/libintelocl.so")
    library.parent.mkdir(parents=True)
    library.touch()
    seen = []
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setenv("OCL_ICD_FILENAMES", "libmine.so")
    monkeypatch.setattr(cl, "get_platforms", lambda: seen.append(os.environ["OCL_ICD_FILENAMES"]) or [])
    discovery.find_devices()
    assert seen == [f"libmine.so{os.pathsep}{library}"]
    assert os.environ["OCL_ICD_FILENAMES"] == "libmine.so"


@pytest.mark.parametrize(
    ("system", "machine", "offers_intel"),
    [
        ("linux", "x86_64", True),
        ("linux", "aarch64", False),
        ("win32", "AMD64", True),
        ("win32", "ARM64", False),
        ("darwin", "x86_64", False),
    ],
)
def test_advice_offers_intel_only_where_it_exists(monkeypatch, system, machine, offers_intel):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        patch.setattr(intel_cpu, "library", lambda: None)
        patch.setattr("platform.machine", lambda: machine)
        advice = discovery.driver_advice()
    assert (INTEL_CURE in advice) == offers_intel


def test_an_unknown_cpu_names_both_cures():
    version = "OpenCL 3.0 PoCL HSTR: pthread-x86_64-unknown-linux-gnu-generic"
    reason = discovery.unusable_reason(fake("cpu", "CPU", driver=POCL, driver_version=WHEEL, version=version))
    assert "pocl-opencl-icd" in reason
    assert INTEL_CURE in reason


def test_zen_4_is_refused_if_pocl_was_loaded_with_its_own_built_ins(monkeypatch):
    monkeypatch.setattr(pocl_zen, "mirror", None)
    monkeypatch.setattr(pocl, "_linker_problem", lambda: None)

    def reason(cpu, width):
        fields = {"version": f"PoCL HSTR: pthread-x86_64-{cpu}", "native_vector_width_float": width}
        return discovery.unusable_reason(fake("cpu", "CPU", driver=POCL, driver_version=WHEEL, **fields))

    assert "Import clarray before" in reason("znver3", 16)
    assert reason("znver3", 8) is reason("skylake-avx512", 16) is None


@pytest.mark.skipif(sys.platform != "linux", reason="the wheel is for Linux")
def test_the_links_for_zen_4_lead_to_avx2_or_are_refused(tmp_path):
    data = tmp_path / "site/pocl_binary_distribution/.libs/share/pocl"
    data.mkdir(parents=True)
    for name in ("avx2", "avx512"):
        (data / f"kernel-{name}.bc").write_text(name)
    mirror = pocl_zen.Mirror(tmp_path / "site", tmp_path / "site/libpocl.so", tmp_path / "links")
    link = mirror.link_to(data / "kernel-avx512.bc")
    for _ in range(2):
        mirror.make()
        assert link.read_text() == "avx2"
    link.unlink()
    link.symlink_to(data / "kernel-avx512.bc")
    with pytest.raises(FileExistsError):
        mirror.make()
    mirror.root.chmod(0o777)
    with pytest.raises(PermissionError):
        mirror.make()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports noexec mounts")
def test_a_noexec_cache_is_reported(monkeypatch, tmp_path):
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(os, "statvfs", lambda _: SimpleNamespace(f_flag=os.ST_NOEXEC))
    assert "noexec" in discovery.unusable_reason(fake("cpu", "CPU", driver=POCL))


@pytest.mark.usefixtures("wheel")
class TestPoclEnvironment:
    def test_the_cache_is_in_ours(self, tmp_path):
        cache = tmp_path / "with a space"
        code = ON_THE_WHEEL + "launch(); print(json.dumps([n for n in os.environ if n.startswith('POCL_')]))"
        assert run(code, CLARRAY_CACHE_DIR=cache) == ["POCL_WORK_GROUP_SPECIALIZATION"]
        assert list((cache / "pocl").rglob("k.so"))

    def test_an_unwritable_cache_gives_way_to_a_temporary_one(self, tmp_path):
        blocked, temporary = tmp_path / "file", tmp_path / "tmp"
        blocked.touch()  # unlike a mode, this stops root too
        temporary.mkdir()
        code = ON_THE_WHEEL + "launch(); print(json.dumps(os.listdir(os.environ['TMPDIR'])))"
        used = run(code, CLARRAY_CACHE_DIR=blocked, HOME=blocked, XDG_CACHE_HOME=blocked, TMPDIR=temporary)
        assert any(name.startswith("clarray-pocl-") for name in used)
        assert not list(temporary.iterdir())

    def test_a_platform_list_before_the_import_never_gives_wrong_answers(self, tmp_path):
        code = "import pyopencl; pyopencl.get_platforms()" + ON_THE_WHEEL
        code += "print(json.dumps([pocl.is_misjudged(device), drivers.unusable_reason(device) is not None]))"
        is_misjudged, is_refused = run(code, POCL_CACHE_DIR=tmp_path)
        assert is_refused == is_misjudged

    def test_built_ins_take_the_widest_vectors(self, tmp_path):
        code = """
import numpy as np
context = cl.Context([device])
queue, x = cl.CommandQueue(context), np.arange(16.0) ** 2
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
source = "kernel void k(global double *x) { vstore16(sqrt(vload16(0, x)), 0, x); }"
cl.Program(context, source).build(["-w"]).k(queue, (1,), None, buffer)
cl.enqueue_copy(queue, x, buffer)
print(x.tolist())
"""
        assert run(ON_THE_WHEEL + code, CLARRAY_CACHE_DIR=tmp_path) == list(range(16))

    def test_the_links_may_be_deleted_between_builds(self, tmp_path):
        code = """
import os, pathlib, shutil
import clarray as ca
x = ca.array([1.0, 4.0])
(x + 1).get()
for folder in pathlib.Path(os.environ["CLARRAY_CACHE_DIR"]).glob("pocl-links-*"):
    shutil.rmtree(folder)
print(ca.sqrt(x).tolist())
"""
        assert run(code, CLARRAY_CACHE_DIR=tmp_path, CLARRAY_DEVICE="pthread") == [1, 2]

    def test_the_users_settings_win(self, tmp_path):
        code = ON_THE_WHEEL + "print(os.environ['POCL_WORK_GROUP_SPECIALIZATION'])"
        variables = {"POCL_CACHE_DIR": tmp_path / "theirs", "POCL_WORK_GROUP_SPECIALIZATION": 1}
        assert run(code, CLARRAY_CACHE_DIR=tmp_path / "ours", **variables) == 1
        assert (tmp_path / "theirs").exists()
        assert not (tmp_path / "ours" / "pocl").exists()

    @pytest.mark.parametrize(
        ("script", "expected"),
        [
            (None, "`ld` is not on the PATH"),
            ("not a program", "does not run"),
            ("#!/bin/sh\necho cannot find -lgcc >&2; exit 1", "cannot find -lgcc"),
        ],
    )
    def test_a_bad_linker_is_reported(self, tmp_path, script, expected):
        if shutil.which("ld", path="/usr/local/bin"):
            pytest.skip("PoCL finds this linker whatever the PATH")
        if script:
            (tmp_path / "ld").write_text(script)
            (tmp_path / "ld").chmod(0o755)
        reason = run(ON_THE_WHEEL + "print(json.dumps(drivers.unusable_reason(device)))", PATH=tmp_path)
        assert expected in reason
        assert "binutils" in reason
        assert INTEL_CURE in reason


BUILT_INS = """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define PASTE(a, b) a##b
#define SATURATE(T, N, x) convert_##T##N##_sat_rte(x)
kernel void k(global float *x, global int *n) {
    local float shared[16];
    float16 v = PASTE(vload, 16)(0, x);
    vstore16(v, 0, shared);
    barrier(CLK_LOCAL_MEM_FENCE);
    double4 d = exp(convert_double4(vload4(get_global_id(0) + 1, shared)));
    int4 exponent;
    vstore4(convert_float4(frexp(d, &exponent)) + tanh(v.s0123) * M_PI_F, 0, x);
    vstore4(select(v.s4567, (float4)(INFINITY), isless(v.s4567, (float4)(0))), 1, x);
    vstore_half4_rtz(shuffle(v.s89ab, (uint4)(3, 2, 1, 0)), 0, (global half *)(x + 8));
    x[10] = vload_half(1, (global half *)(x + 8)) + fmax(pow(v.s1, 2.0f), NAN);
    vstore8(convert_int8(SATURATE(char, 8, v.lo * 100.0f)), 0, n);
    vstore4(clz(exponent) + mul_hi(as_int4(v.hi.hi), (int4)(INT_MAX)), 2, n);
    x[11] = floor(v.s2) + ceil(d.x) + trunc(v.s3) + rint(v.s4567).y + 1 / ceil(v.s7);
    n[12] = ilogb(NAN) == FP_ILOGBNAN;
    atomic_add(n + 13, any(exponent < 0) + __LINE__);
    atom_max(n + 14, 7);
}
"""


class TestQuickBuild:
    @staticmethod
    def results(device, source, options):
        context = cl.Context([device])
        queue = cl.CommandQueue(context)
        program = cl.Program(context, source).build([*options, "-w"])  # float16 warns without AVX-512
        arrays = [np.linspace(-3, 3, 16, dtype=np.float32), np.zeros(16, np.int32)]
        buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in arrays]
        program.k(queue, (1,), (1,), *buffers)
        for array, buffer in zip(arrays, buffers, strict=True):
            cl.enqueue_copy(queue, array, buffer)
        return [array.tobytes() for array in arrays]

    @pytest.mark.parametrize("options", [[], ["-cl-std=CL1.2"]])
    def test_results_and_line_numbers_are_unchanged(self, wheel, options):
        source, extra = discovery.quick_build(wheel, BUILT_INS)
        assert self.results(wheel, source, options + extra) == self.results(wheel, BUILT_INS, options)

    def test_the_prototypes_add_no_warnings(self, wheel):
        source, extra = discovery.quick_build(wheel, "kernel void k(global double *x) { *x = exp(*x); }")
        cl.Program(cl.Context([wheel]), source).build([*extra, "-Werror"])

    def test_a_function_that_was_left_out_is_an_error(self, wheel):
        source, extra = discovery.quick_build(wheel, "kernel void k(global float *x) { *x = F(*x); }")
        with pytest.raises(cl.RuntimeError, match="implicit declaration"):
            cl.Program(cl.Context([wheel]), source).build([*extra, "-DF=sqrt"])

    @pytest.mark.usefixtures("wheel")
    def test_the_overloads_of_a_function_stay_together(self):
        folder = Path(pytest.importorskip("pocl_binary_distribution").__file__).parent
        text = (folder / ".libs/share/pocl/include/_builtin_renames.h").read_text()
        renames = dict(re.findall(r"#define +(\w+) +(\w+)", text))
        needs = {}
        for needed, piece in pocl._header():
            if "__ovld" in piece and not piece.startswith("#"):
                name = re.search(r"(\w+)\s*\([^()]*\)\s*;", piece)[1]
                assert needs.setdefault(renames.get(name, name), needed) == needed, piece
                assert needed == pocl._name_parts(name), piece
        assert len(needs) > 900

    def test_it_does_not_apply_elsewhere(self):
        newer = fake("cpu", "CPU", driver=POCL, driver_version="OpenCL 3.0 PoCL 6.0 Linux, RELOC, LLVM 18.1")
        assert discovery.quick_build(newer, BUILT_INS) is None
        assert discovery.quick_build(fake("gpu"), BUILT_INS) is None
        assert discovery.quick_build(fake("cpu", driver_version=WHEEL), '#include "mine.h"') is None


def test_a_simulator_takes_a_large_array_from_one_thread(device):
    if not discovery.is_simulator(device._handle):
        pytest.skip("needs a simulator")
    assert not device._transfers._is_staged(np.empty(32 << 20, np.uint8))
