"""Sets up a check's process. Drivers read their settings as they load, so that comes before the imports."""

import faulthandler
import os

# Intel's driver acts as on Tiger Lake, and writes its commands to a file instead of a GPU.
_WITHOUT_HARDWARE = {
    "NEOReadDebugKeys": "1",
    "SetCommandStreamReceiver": "1",
    "ProductFamilyOverride": "tgllp",
    "AUBDumpCaptureFileName": os.devnull,
}


def check(name, intel_driver, scratch):
    faulthandler.enable()
    for variable in [each for each in os.environ if each.startswith(("CLARRAY_", "OCL_ICD_", "OCLGRIND_"))]:
        del os.environ[variable]
    (vendors := scratch / "vendors").mkdir()
    if name == "intel":
        (vendors / "intel.icd").write_text(f"{intel_driver}\n")
        os.environ.update(_WITHOUT_HARDWARE)
    os.environ.update(
        OCL_ICD_VENDORS=str(vendors),
        CLARRAY_CACHE_DIR=str(scratch / "cache"),  # empty, so that every source is built
        CLARRAY_EXECUTION="compile",
        CLARRAY_FALLBACK="error",
        PYOPENCL_NO_CACHE="1",
        OCLGRIND_GLOBAL_MEM_SIZE=str(2 << 30),
        OCLGRIND_LOCAL_MEM_SIZE=str(256 << 10),
    )
    from tests.drivers import checks

    return checks.check(name)
