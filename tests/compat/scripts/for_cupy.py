import cupy as cp
import numpy as np
from cupyx.profiler import benchmark

SOURCE = """
extern "C" __global__ void add_pairs(const float* x, float* y) {
    __shared__ float pair[2];
    int i = blockDim.x * blockIdx.x + threadIdx.x;
    pair[threadIdx.x] = x[i];
    __syncthreads();
    y[i] = min(max(pair[0] + pair[1], 3), 9);
}
"""

host = np.arange(4, dtype=np.float32)
start, end = cp.cuda.Event(), cp.cuda.Event()
with cp.cuda.Device(cp.cuda.runtime.getDevice()) as device:
    start.record()
    x = cp.asarray(host)
    x *= 2
    y = cp.empty_like(x)
    cp.RawKernel(SOURCE, "add_pairs")((2,), (2,), (x, y))
    end.record()
cp.cuda.Stream.null.synchronize()
assert cp.cuda.get_elapsed_time(start, end) > 0
assert x.device.id == device.id
assert cp.get_array_module(x) is cp
assert cp.get_default_memory_pool().used_bytes() >= 2 * x.nbytes
print(host, cp.asnumpy(y), x.sum().get(), benchmark(cp.sum, (x,), n_repeat=2, n_warmup=0).gpu_times.shape)
