import dataclasses
from types import SimpleNamespace

import pytest

from clarray.spec.target import Target

# Model-labelled: a device's name, then its target.
NAMES = """
Mali-T760                                                        | arm/midgard/t760
Mali-G31 (Panfrost)                                              | arm/bifrost/g31
Mali-G72 r0p3                                                    | arm/bifrost/g72
Mali-G78AE r0p1                                                  | arm/valhall/g78ae
Mali-G310 r0p0                                                   | arm/valhall/g310
Mali-TODX r0p0                                                   | arm/valhall/todx
Immortalis-G715 MC11                                             | arm/valhall/g715
Mali-G625 MC2 r0p1                                               | arm/fifthgen/g625
Mali-G1-Premium MC8                                              | arm/fifthgen/g1-premium
Mali-Z9                                                          | arm/unknown/z9
QUALCOMM Adreno(TM) 642L                                         | qualcomm/adreno6xx/642l
Adreno (TM) 840                                                  | qualcomm/adreno8xx/840
Qualcomm(R) Adreno(TM) X1-85 GPU                                 | qualcomm/adreno7xx/x1-85
FD618                                                            | qualcomm/adreno6xx/618
QUALCOMM Adreno(TM)                                              | qualcomm/adreno
Apple M4 Pro                                                     | apple/apple-m4/m4-pro
Apple M1 Ultra (G13D C0)                                         | apple/apple-m1/m1-ultra
Intel(R) HD Graphics 4600                                        | intel/gen7/hd-4600
Intel(R) Iris(TM) Graphics 6100                                  | intel/gen8/iris-6100
Intel(R) UHD Graphics 620 [0x5917]                               | intel/gen9/uhd-620
Intel(R) Iris(TM) Plus Graphics 655                              | intel/gen9/iris-plus-655
Intel(R) Iris(R) Plus Graphics                                   | intel/gen11/iris-plus
Intel(R) UHD Graphics 730                                        | intel/xe-lp/uhd-730
Mesa Intel(R) Graphics (ADL GT2)                                 | intel/xe-lp/adl
Intel(R) Graphics [0x46a6]                                       | intel/xe-lp/0x46a6
Intel(R) Graphics [0x7d55]                                       | intel/xe-lpg/0x7d55
Intel(R) Arc(TM) A370M Graphics                                  | intel/xe-hpg/a370m
Intel(R) Data Center GPU Max 1550                                | intel/xe-hpc/max-1550
Intel(R) Arc(TM) 140V GPU (16GB)                                 | intel/xe2/140v
Intel(R) Arc(TM) Pro B60 Graphics                                | intel/xe2/b60
Intel(R) Arc(TM) B390 GPU                                        | intel/xe3/b390
Intel(R) Arc(TM) Graphics                                        | intel/xe/arc
Intel(R) UHD Graphics                                            | intel/unknown/uhd
Tahiti                                                           | amd/gcn1/tahiti
Hawaii                                                           | amd/gcn2/hawaii
Fiji                                                             | amd/gcn3/fiji
Baffin                                                           | amd/gcn4/baffin
gfx902:xnack+                                                    | amd/gcn5/gfx902
gfx908:sramecc+:xnack-                                           | amd/cdna1/gfx908
gfx942                                                           | amd/cdna3/gfx942
gfx1036                                                          | amd/rdna2/gfx1036
gfx1151                                                          | amd/rdna3/gfx1151
gfx1200                                                          | amd/rdna4/gfx1200
gfx1900                                                          | amd/unknown/gfx1900
AMD Radeon RX 6800 XT (radeonsi, navi21, LLVM 17.0.6, DRM 3.54)  | amd/rdna2/navi21
AMD Ryzen 5 7600 6-Core Processor (radeonsi, raphael_mendocino)  | amd/rdna2/raphael
AMD Radeon Pro 560X Compute Engine                               | amd/gcn4/pro-560x
AMD Radeon Pro 5500M Compute Engine                              | amd/rdna1/pro-5500m
Tesla K80                                                        | nvidia/kepler/k80
GeForce GTX 750 Ti                                               | nvidia/maxwell/gtx-750-ti
GeForce GTX TITAN X                                              | nvidia/maxwell/titan-x
TITAN X (Pascal)                                                 | nvidia/pascal/titan-x-pascal
Quadro P2000                                                     | nvidia/pascal/p2000
Tesla V100-SXM2-16GB                                             | nvidia/volta/v100
NVIDIA GeForce GTX 1660 SUPER                                    | nvidia/turing/gtx-1660
Quadro RTX 4000                                                  | nvidia/turing/quadro-rtx-4000
NVIDIA GeForce RTX 2050                                          | nvidia/ampere/rtx-2050
NVIDIA RTX A4000                                                 | nvidia/ampere/rtx-a4000
NVIDIA A10G                                                      | nvidia/ampere/a10g
NVIDIA RTX 4000 Ada Generation                                   | nvidia/ada/rtx-4000-ada
NVIDIA GeForce RTX 4060 Laptop GPU                               | nvidia/ada/rtx-4060
NVIDIA L40S                                                      | nvidia/ada/l40s
NVIDIA H100 PCIe                                                 | nvidia/hopper/h100
NVIDIA GH200 480GB                                               | nvidia/hopper/gh200
NVIDIA B200                                                      | nvidia/blackwell/b200
NVIDIA RTX PRO 6000 Blackwell Server Edition                     | nvidia/blackwell/rtx-pro-6000
PowerVR Rogue GE8320                                             | imagination/powervr-rogue/ge8320
PowerVR B-Series BXM-8-256                                       | imagination/powervr-b/bxm-8-256
PowerVR D-Series DXT-48-1536                                     | imagination/powervr-d/dxt-48-1536
Vivante GC8000                                                   | vivante/unknown/vivante-gc8000
Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz                        | intel/cpu/xeon-e5-2680-v4
cpu-skylake-avx512-Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz      | intel/cpu/xeon-gold-6148
pthread-AMD EPYC 7543 32-Core Processor                          | amd/cpu/epyc-7543
AMD Ryzen 7 5800H with Radeon Graphics                           | amd/cpu/ryzen-7-5800h
cpu-cortex-a72-cortex-a72                                        | arm/cpu/cortex-a72
llvmpipe (LLVM 15.0.6, 256 bits)                                 | mesa/cpu/llvmpipe
Acme Accelerator 9                                               | unknown/unknown/acme-accelerator-9
"""

GENERIC = ("unknown", "unknown")


def device(name, vendor="", type=4, version="OpenCL 3.0", extensions="", **more):
    return SimpleNamespace(
        name=name, vendor=vendor, type=type, version=version, extensions=extensions, **more
    )


@pytest.mark.parametrize("row", NAMES.strip().splitlines(), ids=lambda row: row.split("|")[0].strip())
def test_names(row):
    name, expected = (cell.strip() for cell in row.split("|"))
    target = Target.from_name(name)
    assert str(target) == expected
    assert target.is_in(expected)
    assert target.is_cpu == ("/cpu" in expected)


@pytest.mark.parametrize("name", ["", " ", "\0", "()", "顯示卡", "\ud800", "G76", "A100", "x-" * 50])
def test_odd_names_are_generic(name):
    target = Target.from_name(name)
    assert (target.vendor, target.arch) == GENERIC
    assert not target.is_in("", "cpu", "nvidia", "mali")


def test_the_vendor_string_is_a_fallback():
    assert Target.from_name("A100", "NVIDIA Corporation").arch == "ampere"
    assert Target.from_name("AMD EPYC 9654", "Intel(R) Corporation").vendor == "amd"


def test_the_type_wins_over_the_name():
    assert Target.from_name("Apple M2", "Apple", is_cpu=True) == Target("apple", "cpu", "m2")
    assert not Target.from_name("AMD Ryzen Embedded", is_cpu=False).is_cpu


def test_adreno_takes_its_model_from_the_version():
    target = Target.from_name("QUALCOMM Adreno(TM)", version="OpenCL 3.0 Adreno(TM) 740")
    assert target == Target("qualcomm", "adreno7xx", "740")


@pytest.mark.parametrize(
    ("capability", "arch"),
    [
        ((1, 3), "unknown"),
        ((7, 2), "volta"),
        ((7, 5), "turing"),
        ((8, 7), "ampere"),
        ((8, 9), "ada"),
        ((9, 0), "hopper"),
        ((12, 0), "blackwell"),
        ((20, 0), "unknown"),
    ],
)
def test_the_compute_capability_wins_over_the_name(capability, arch):
    assert Target.from_name("Tesla P4", compute_capability=capability) == Target("nvidia", arch, "p4")


def test_from_a_clarray_device():
    target = Target("arm", "valhall", "g610")
    assert Target.from_device(SimpleNamespace(target=target)) is target


def test_from_a_pyopencl_device():
    capability = {"compute_capability_major_nv": 9, "compute_capability_minor_nv": 0}
    extensions = "cl_khr_fp64 cl_nv_device_attribute_query"
    assert Target.from_device(device("Graphics Device", extensions=extensions, **capability)).arch == "hopper"
    assert Target.from_device(device("Tesla T4", extensions=extensions + "2", **capability)).arch == "turing"
    assert Target.from_device(device("Apple M2", type=2 | 1)).is_cpu
    assert not Target.from_device(device("Apple M2", type=4)).is_cpu


def test_oclgrind_is_generic():
    simulator = device("Oclgrind Simulator", "University of Bristol", type=15)
    for target in Target.from_device(simulator), Target.from_name(simulator.name, is_cpu=True):
        assert (target.vendor, target.arch) == GENERIC


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [
        ("Mali-G610 r0p0", ["ARM", "Mali", "valhall", "G610", "Mali-G610"], ["bifrost", "g61", "cpu", "gen"]),
        ("Mali-G720", ["mali", "fifth gen"], ["gen", "valhall"]),
        ("Adreno (TM) 750", ["qualcomm", "adreno", "adreno7xx", "Adreno 750"], ["adreno6xx", "Adreno 740"]),
        ("gfx1100", ["amd", "RDNA", "RDNA 3", "gfx1100"], ["rdna2", "cdna", "gcn"]),
        ("Intel(R) Arc(TM) A770 Graphics", ["intel", "xe", "Xe-HPG", "a770"], ["xe2", "gen"]),
        ("NVIDIA GeForce RTX 4090", ["nvidia", "ada", "RTX 4090", "NVIDIA RTX 4090"], ["rtx", "hopper"]),
        ("PowerVR BXE-4-32", ["imagination", "powervr", "powervr-b"], ["powervr-a"]),
        ("pthread-cortex-a72", ["arm", "cpu", "Cortex-A72"], ["mali"]),
    ],
)
def test_is_in_strings(name, inside, outside):
    target = Target.from_name(name)
    assert [other for other in inside + outside if target.is_in(other)] == inside
    assert target.is_in(*outside, inside[0])


def test_is_in_targets():
    target = Target.from_name("NVIDIA H100 PCIe")
    assert target.is_in(Target.from_name("NVIDIA H100 NVL"))
    assert target.is_in(Target("nvidia", "hopper", ""))
    assert not target.is_in(Target("nvidia", "hopper", "h200"), Target("nvidia", "ada", ""))
    assert not target.is_in()
    with pytest.raises(TypeError, match="separate arguments"):
        target.is_in(["nvidia"])


def test_a_target_is_a_value():
    target = Target.from_name("gfx1030")
    assert {target: 1}[Target("amd", "rdna2", "gfx1030")] == 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        target.arch = "cpu"
