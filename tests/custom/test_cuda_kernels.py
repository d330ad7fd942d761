"""CuPy's `RawKernel` and `RawModule`: whole kernels in CUDA C++."""

import dataclasses
import pickle

import numpy as np
import pytest
from comparing import assert_same, sample
from variants import variant

import clarray as ca
from clarray.compat.cuda_kernels import RawKernel, RawModule
from clarray.custom import options
from clarray.custom.cuda import kernels
from clarray.spec.features import Features


def kernel(parameters, body, before=""):
    return RawKernel(f'{before}\nextern "C" __global__ void k({parameters}) {{\n{body}\n}}', "k")


def test_grids_views_and_scalars(each_device):
    body = """
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    dim3 blocks = gridDim;
    if (column < n && !nothing) y[row * n + column] = z * x[column] + (flag ? step * row : 0) + blocks.y;
    """
    parameters = "const float* __restrict__ x, complex<float>* y, unsigned n, complex<float> z, bool flag, "
    scale = kernel(parameters + "__half step, int* nothing", body, "#include <cupy/complex.cuh>")
    x, y = ca.arange(8, dtype="float32"), ca.zeros((3, 5), "complex64")
    scale((2, 2), (4,), (x[3:], y[1:], 5, 2j, True, np.float16(0.5), None))
    assert_same(y, np.array([[0] * 5, 2j * np.arange(3, 8) + 2, 2j * np.arange(3, 8) + 2.5], "complex64"))


def test_structs_and_vectors_have_cudas_layout(each_device):
    before = """
    struct __align__(16) Body { float3 at; bool is_fixed; short1 tag; float4 speed; };
    __device__ float3 operator*(float3 a, float s) { return make_float3(a.x * s, a.y * s, a.z * s); }
    """
    body = """
    out[threadIdx.x] = points[threadIdx.x] * (body.at.z + body.tag.x + body.speed.w);
    if (threadIdx.x == 0) *size = sizeof(Body);
    """
    layout = {"names": ["at", "tag", "speed"], "formats": ["3f4", "i2", "4f4"], "offsets": [0, 14, 16]}
    given = np.array([((1, 2, 3), 4, (0, 0, 0, 3))], np.dtype(layout))
    points, out, size = ca.arange(6, dtype="float32"), ca.zeros(6, "float32"), ca.zeros(1, "int32")
    kernel("const float3* points, Body body, float3* out, int* size", body, before)(
        (1,), (2,), (points, given, out, size)
    )
    assert (out.tolist(), size.item()) == ([0, 10, 20, 30, 40, 50], 32)


def test_a_module_of_templates_with_shared_memory(each_device):
    code = """
    extern __shared__ __align__(8) unsigned char pool[];
    template <typename T> __device__ T total(T* values, int count) {
        __shared__ T result;
        if (threadIdx.x == 0) { result = 0; for (int k = 0; k < count; k++) result += values[k]; }
        __syncthreads();
        return result;
    }
    namespace rows {
    template <typename T, int SCALE> __global__ void __launch_bounds__(64) centre(T* x) {
        T* row = reinterpret_cast<T*>(pool);
        x += blockIdx.x * blockDim.x;
        row[threadIdx.x] = x[threadIdx.x];
        __syncthreads();
        x[threadIdx.x] = SCALE * row[threadIdx.x] - total(row, blockDim.x);
    }
    }
    """
    module = RawModule(code=code, name_expressions=["rows::centre<int, 4>", "rows::centre<float, 4>"])
    for name, dtype in zip(module.name_expressions, ("int32", "float32"), strict=True):
        x = ca.arange(12, dtype=dtype)
        pickle.loads(pickle.dumps(module.get_function(name)))((3,), (4,), (x,), shared_mem=16)
        assert x.tolist() == [-6, -2, 2, 6] * 3
    with pytest.raises(ValueError, match="shared_mem"):
        module.get_function(name)((3,), (4,), (x,))
    with pytest.raises(ValueError, match="bytes of shared memory"):
        module.get_function(name)((3,), (4,), (x,), shared_mem=1 << 30)


def test_threads_may_return_before_a_barrier(each_device):
    body = """
    __shared__ int part[8];
    int t = threadIdx.x, i = blockIdx.x * 8 + t, count = min(8, n - (int)blockIdx.x * 8);
    if (i >= n) return;
    int first[] = {x[i], 1};
    part[t] = first[0];
    for (int step = 1; ; step *= 2) {
        __syncthreads();
        if (step >= count) break;
        if (t % (2 * step) || t + step >= count) continue;
        part[t] += part[t + step];
    }
    x[i] = part[0];
    """
    x = ca.arange(16, dtype="int32")
    kernel("int* x, int n", body)((2,), (8,), (x, 11))
    assert x.tolist() == [28] * 8 + [27] * 3 + [11, 12, 13, 14, 15]


REVERSE = "__shared__ int s[8]; if (t >= 5) return; s[t] = t + 1; __syncthreads(); out[t] = s[4 - t];"


def test_threads_may_return_before_a_barrier_in_a_helper(each_device):
    out = ca.zeros(8, "int32")
    helper = f"__device__ void reverse(int* out, int t) {{ {REVERSE} }}"
    kernel("int* out", "reverse(out, threadIdx.x);", helper)((1,), (8,), (out,))
    assert out.tolist() == [5, 4, 3, 2, 1, 0, 0, 0]


WARP_SUM = """
__device__ float warp_sum(float v) {
    for (int offset = warpSize / 2; offset > 0; offset /= 2) v += __shfl_down_sync(0xffffffff, v, offset);
    return v;
}
"""
BLOCK_SUM = """
static __shared__ float sums[32];
int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
float v = warp_sum(x[blockIdx.x * blockDim.x + threadIdx.x]);
if (lane == 0) sums[warp] = v;
__syncthreads();
v = threadIdx.x < blockDim.x / 32 ? sums[lane] : 0;
if (warp == 0) v = warp_sum(v); else v = -1;
if (threadIdx.x == 0) atomicAdd(total, v);
"""


@pytest.mark.slow
@pytest.mark.not_on_llvmpipe("allows a kernel only 32 work-items")
def test_one_warp_shuffles_while_the_others_wait(each_device):
    total = ca.zeros(1, "float32")
    kernel("const float* x, float* total", BLOCK_SUM, WARP_SUM)(
        (2,), (64,), (ca.arange(128, dtype="float32"), total)
    )
    assert total.item() == 127 * 64


@pytest.mark.not_on_llvmpipe("allows a kernel only 32 work-items")
def test_shuffles_and_votes(each_device):
    body = """
    namespace cg = cooperative_groups;
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    long t = threadIdx.x, *row = out + 6 * t;
    row[0] = __shfl_sync(~0u, t << 40, 3, 16) >> 40;
    row[1] = __shfl_up_sync(~0u, t, 2);
    row[2] = __shfl_xor_sync(~0u, t, 5);
    row[3] = tile.shfl_down(t, 1);
    if (t % 2) row[4] = __ballot_sync(0xaaaaaaaa, t % 32 < 4);
    row[5] = __syncthreads_count(t < 5) + 100 * __all_sync(~0u, t < 40);
    """
    out, t = ca.zeros((64, 6), "int64"), np.arange(64)
    kernel("long long* out", body, "#include <cooperative_groups.h>")((1,), (64,), (out,))
    columns = [
        t // 16 * 16 + 3,
        t - 2 * (t % 32 >= 2),
        t ^ 5,
        t + (t % 8 < 7),
        t % 2 * 10,
        5 + 100 * (t < 32),
    ]
    assert_same(out, np.stack(columns, 1))


def translated(body, before="", **features):
    code = f"{before} __global__ void k(const float* x, float* total) {{ {body} }}"
    return kernels.translated(
        code, "k", options.parsed(()), dataclasses.replace(Features(), **features), None
    ).text


def test_lockstep_is_only_for_kernels_that_need_it():
    tiles = """
    __shared__ float tile[16];
    int y = threadIdx.y;
    if (blockIdx.y > 9) return;
    for (int k = 0; k < 64; k += 16) {
        if (threadIdx.x < 16) tile[threadIdx.x] = x[k + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < 16; j++) { if (j == threadIdx.x) break; total[threadIdx.x] += tile[j]; }
        __syncthreads();
    }
    if (threadIdx.x) return;
    """
    assert "idle" not in translated(tiles)
    halving = "void f(float* s, int t, int n) { for (int i = n; i; i /= 2) { s[t] += i; __syncthreads(); } }"
    assert "idle" not in translated("int i = threadIdx.x; f(&total[0], i, blockDim.x);", halving)
    on_nvidia = translated(BLOCK_SUM, WARP_SUM, ptx=True, ptx_arch=90)
    assert "idle" not in on_nvidia
    assert "shfl.sync" in on_nvidia
    assert "atom.global.add.f32" in on_nvidia


LEAVE = "if (t > 4) return; __syncthreads();"


@pytest.mark.parametrize(
    ("before", "body"),
    [
        (f"void f(int t) {{ {LEAVE} }} void g(int u) {{ f(u + 1); }}", "g(threadIdx.x);"),
        (f"void f(int t = threadIdx.x) {{ {LEAVE} }}", "f();"),
        (f"struct S {{ int t; void f() {{ {LEAVE} }} }};", "S s = {threadIdx.x}; s.f();"),
        ("void f(int& i) { i = threadIdx.x; }", f"int t; f(t); {LEAVE}"),
        ("void f(int* p) { *p = threadIdx.x; }", f"int a[1]; f(a); int t = a[0]; {LEAVE}"),
        ("struct S { int i; S() : i(threadIdx.x) {} };", f"S s; int t = s.i; {LEAVE}"),
        ("struct S { int i; void f(int j) { i = j; } };", f"S s; s.f(threadIdx.x); int t = s.i; {LEAVE}"),
        ("", f"int t, *p; p = &t; *p = threadIdx.x; {LEAVE}"),
        ("", f"int t; int& r = t; r = threadIdx.x; {LEAVE}"),
        ("", f"int t = 0; for (;; t++) if (x[threadIdx.x] < t) break; {LEAVE}"),
        ("", "int a[] = {threadIdx.x}; for (int t : a) if (t > 4) return; __syncthreads();"),
        ("", f"int t = get_local_id(0); {LEAVE}"),
        ("", f"int t = atomicOr((int*)total, 8); {LEAVE}"),
    ],
)
def test_lockstep_follows_a_threads_index(before, body):
    assert "idle" in translated(body, before)


def test_a_device_without_float64_gets_no_doubles():
    body = "double d = x[0] * 0.5 + M_PI + DBL_EPSILON; total[0] = abs(complex<double>(erfinv(d), sqrt(2)))"
    assert "double" not in translated(body + ";", fp64=False).replace("double>", "")


def test_atomics(each_device):
    body = """
    __shared__ float partial;
    int t = threadIdx.x;
    if (t == 0) partial = 0;
    __syncthreads();
    atomicAdd(&partial, t);
    atomicMax(&floats[1], -1.5f * t);
    atomicAdd(&counts[0], 1);
    atomicMin(counts + 1, t + 3);
    atomicInc((unsigned*)&counts[2], 4);
    __syncthreads();
    if (t == 0) atomicAdd(floats, partial);
    """
    floats, counts = ca.array([0.5, -9], "float32"), ca.array([0, 99, 0], "int32")
    kernel("float* floats, int* counts", body)((2,), (6,), (floats, counts))
    assert (floats.tolist(), counts.tolist()) == ([30.5, 0], [12, 3, 2])


def test_a_write_through_a_cast_is_not_lost():
    x = ca.array(host := sample(4))
    before = x + 1
    kernel("const float* x", "((float*)x)[threadIdx.x] = 7;")((1,), (4,), (x,))
    assert_same(before, host + 1)
    assert (x * 1).tolist() == [7] * 4


def test_headers_are_found_through_options(tmp_path):
    (tmp_path / "twice.cuh").write_text("#pragma once\n__device__ int twice(int n) { return FACTOR * n; }")
    code = '#include "twice.cuh"\n#include <twice.cuh>\n__global__ void k(int* x) { *x = twice(*x); }'
    x = ca.array([21], "int32")
    RawKernel(code, "k", ("-std=c++14", f"-I{tmp_path}", "-DFACTOR=2"))((1,), (1,), (x,))
    assert x.item() == 42


@pytest.mark.parametrize(
    ("before", "body", "message"),
    [
        ("#include <curand_kernel.h>", "", r"curand_kernel.h is not built in.*\ncode, line 1"),
        ("", "x[0] = tex1D<float>(x, 1);", r"textures.*\ncode, line 3: x\[0\] = tex1D"),
        ("", 'asm("trap;");', "inline assembly is not supported"),
        ("", "k<<<1, 1>>>(x);", "dynamic parallelism"),
        ("__device__ int count = 0;", "count++;", r"`count` is outside functions.*\ncode, line 1"),
        ("", "__shared__ float s[4]; float* p = x; p = s;", "both to shared memory and to global memory"),
        ("", "volatile __shared__ float s[4]; s[0] += s[1];", "`volatile` shared memory"),
        ("", "x[0] = x[1] > 0 ? __shfl_sync(1, x[2], 0) : 0;", "`__shfl_sync` needs a statement of its own"),
        ("", "x[0] = 1\nx[1] = 2;", r"syntax error.*\ncode, line 3: x\[0\] = 1"),
    ],
)
def test_errors_name_the_construct_and_the_line(device, before, body, message):
    # NVIDIA's own warps can do some of these.
    with variant(device, ptx=False, ptx_arch=0), pytest.raises(ca.CompileError, match=message):
        kernel("float* x", body, before).compile()


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (TypeError, lambda k, x: k((1,), (1,), (x,))),
        (TypeError, lambda k, x: k(1, 1, (x, 1))),
        (TypeError, lambda k, x: k((1,), (1,), (x, 1.5))),
        (TypeError, lambda k, x: k((1,), (1,), (np.zeros(1, "float32"), 1))),
        (TypeError, lambda k, x: k((1,), (1,), (x.astype("float16"), 1))),
        (ValueError, lambda k, x: k((1,), (2048,), (x, 1))),
        (ValueError, lambda k, x: k((1,), (1,), (ca.broadcast_to(x, 1), 1))),
        (ca.CompileError, lambda k, x: RawKernel(k.code, "other")((1,), (1,), (x, 1))),
    ],
)
def test_bad_calls_change_nothing(error, call):
    x = ca.ones(1, "float32")
    with pytest.raises(error):
        call(kernel("float* x, int n", "x[0] = n + 1;"), x)
    assert x.item() == 1
