"""The names of CuPy that cannot work here. They are really absent, so that `hasattr` tells the truth."""

from typing import Any

_LIBRARIES = "NVIDIA's libraries cannot work on OpenCL's buffers"
_POINTERS = "an OpenCL buffer has no address that CUDA could use: copy the data through the host"
_REASONS = {
    f"{_LIBRARIES}: use cupy.linalg, cupy.fft and cupyx.scipy": """
        cub cublas cublas_handle cudnn curand cusolver cusolver_handle cusolver_sp_handle cusparse
        cusparse_handle cusparselt cutensor cutensor_handle get_cublas_handle get_cusolver_handle
        get_cusolver_sp_handle get_cusparse_handle lapack libs thrust XtPlanNd""",
    f"{_LIBRARIES}: move arrays between devices with cupy.asarray": "distributed nccl set_cufft_gpus",
    "cuFFT is not here to call back; elementwise work fuses into transforms anyway": "set_cufft_callbacks",
    "CUDA's textures and surfaces have no counterpart here: index an array": "texture",
    "CUDA's graphs have no counterpart here; clarray reuses the launches of a loop by itself": """
        Graph begin_capture end_capture graph""",
    "there is no CUDA compiler here: give the source to RawKernel or RawModule": """
        Function Module function jitify nvrtc""",
    "OpenCL has no cooperative groups: use jit.syncthreads, or two kernels": "cg",
    "there is no CUDA driver here": "ExternalStream __cuda_stream__ driver from_external",
    _POINTERS: "__cuda_array_interface__ ipcGetMemHandle ipcOpenMemHandle memcpy memcpyAsync",
    "DLPack's capsules cannot be handed over by themselves: use from_dlpack(array)": "fromDlpack toDlpack",
    "all arrays come from clarray's pool, in the device's own memory": """
        CFunctionAllocator ManagedMemory MemoryAsync MemoryAsyncPool MemoryHook PythonFunctionAllocator
        malloc_async malloc_managed memory_hook memory_hooks""",
}
REASONS = {name: reason for reason, names in _REASONS.items() for name in names.split()}


def error(owner: str, name: str) -> AttributeError:
    reason = f": clarray serves CuPy on OpenCL, and {REASONS[name]}" if name in REASONS else ""
    return AttributeError(f"{owner} has no attribute {name!r}{reason}")


def foreign_pointer(address: int) -> ValueError:
    return ValueError(f"{address:#x} is in no array of clarray, which serves CuPy on OpenCL: {_POINTERS}")


class Attribute:
    """Stands in a class for a member that is not there, and says why."""

    def __init__(self, owner: str) -> None:
        self._owner = owner

    def __set_name__(self, kind: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, kind: type | None = None) -> Any:
        raise error(self._owner, self._name)


def add_attributes(kind: type, owner: str, *names: str) -> None:
    for name in names:
        setattr(kind, name, attribute := Attribute(owner))
        attribute.__set_name__(kind, name)
