// What the threads of a block or of a warp do together. On NVIDIA's GPUs (__PTX) a warp is real. Elsewhere its
// threads use shared memory, and clarray/custom/cuda/layers/lockstep.py brings the whole block to each barrier.

const int __BOTH_FENCES = __opencl<int>("(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)");
void __threadfence_block() { __opencl<void>("mem_fence", __BOTH_FENCES); }
void __threadfence() {
    if constexpr (__PTX) asm volatile("membar.gl;" ::: "memory");
    else __threadfence_block();
}
void __syncthreads() { __barrier(); }
unsigned __thread_rank() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
unsigned __thread_count() { return blockDim.x * blockDim.y * blockDim.z; }

int __syncthreads_count(int predicate) {
    __shared__ int count;
    atomicExch(&count, 0);
    __syncthreads();
    if (predicate) atomicAdd(&count, 1);
    __syncthreads();
    int total = count;
    __syncthreads();
    return total;
}
int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }

// Whether a loop in lockstep goes on. Every thread calls it, idle or not.
bool __block_any(bool predicate) {
    __shared__ int found;
    if (__thread_rank() == 0) found = 0;
    __barrier();
    if (predicate) atomicOr(&found, 1);
    __barrier();
    bool result = found;
    __barrier();
    return result;
}

void __syncwarp(unsigned mask = 0xffffffff) {
    if constexpr (__PTX) asm volatile("bar.warp.sync %0;" :: "r"(mask) : "memory");
    else __barrier();
}

// The value that another lane of the warp has.
__shared__ unsigned long __lanes[__MOST_THREADS];
template <typename T> T __from_lane(unsigned mask, T x, unsigned lane) {
    static_assert(sizeof(T) <= 8, "a shuffle takes at most 8 bytes");
    if constexpr (__PTX) {
        uint2 words = __repacked<uint2>(x);
        unsigned low = words.x, high = words.y;
        asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, %2;" : "+r"(low) : "r"(lane), "r"(mask));
        if constexpr (sizeof(T) > 4) asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, %2;" : "+r"(high) : "r"(lane), "r"(mask));
        return __repacked<T>(make_uint2(low, high));
    } else {
        const unsigned own = __thread_rank(), other = (own & ~31) + lane;
        __lanes[own] = __repacked<unsigned long>(x);
        __syncwarp();
        const T result = __repacked<T>(__lanes[other < __thread_count() ? other : own]);
        __syncwarp();
        return result;
    }
}
unsigned __lane() { return __thread_rank() & 31; }
#define SHUFFLE(name, source) \
    template <typename T> T name##_sync(unsigned mask, T x, unsigned n, int width = 32) { \
        const unsigned lane = __lane(), first = lane & -width; \
        return __from_lane(mask, x, source); \
    } \
    template <typename T> T name(T x, unsigned n, int width = 32) { return name##_sync(__activemask(), x, n, width); }
SHUFFLE(__shfl, first + (n & (width - 1)))
SHUFFLE(__shfl_up, lane - first >= n ? lane - n : lane)
SHUFFLE(__shfl_down, lane - first + n < width ? lane + n : lane)
SHUFFLE(__shfl_xor, (lane ^ n) < first + width ? lane ^ n : lane)

unsigned __ballot_sync(unsigned mask, int predicate) {
    unsigned result;
    if constexpr (__PTX) {
        asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
                     : "=r"(result) : "r"(predicate), "r"(mask));
    } else {
        __shared__ unsigned votes[(__MOST_THREADS + 31) / 32];
        unsigned* own = &votes[__thread_rank() / 32];
        atomicExch(own, 0);
        __syncwarp();
        if (predicate) atomicOr(own, 1u << __lane());
        __syncwarp();
        result = *own & mask;
        __syncwarp();
    }
    return result;
}
unsigned __activemask() {
    unsigned result;
    if constexpr (__PTX) asm volatile("activemask.b32 %0;" : "=r"(result));
    else result = __ballot_sync(0xffffffff, 1);
    return result;
}
int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }

namespace cooperative_groups {
struct thread_block {
    void sync() const { __syncthreads(); }
    unsigned thread_rank() const { return __thread_rank(); }
    unsigned size() const { return __thread_count(); }
    unsigned num_threads() const { return size(); }
    dim3 group_index() const { return blockIdx; }
    dim3 thread_index() const { return threadIdx; }
    dim3 group_dim() const { return blockDim; }
};
template <unsigned N> struct thread_block_tile {
    static_assert(N <= 32, "a tile has at most 32 threads");
    unsigned _mask() const { return 0xffffffff >> (32 - N) << (__lane() & -N); }
    void sync() const { __syncwarp(_mask()); }
    unsigned thread_rank() const { return __thread_rank() % N; }
    static constexpr unsigned size() { return N; }
    static constexpr unsigned num_threads() { return N; }
    unsigned meta_group_rank() const { return __thread_rank() / N; }
    unsigned meta_group_size() const { return (__thread_count() + N - 1) / N; }
    template <typename T> T shfl(T x, unsigned n) const { return __shfl_sync(_mask(), x, n, N); }
    template <typename T> T shfl_up(T x, unsigned n) const { return __shfl_up_sync(_mask(), x, n, N); }
    template <typename T> T shfl_down(T x, unsigned n) const { return __shfl_down_sync(_mask(), x, n, N); }
    template <typename T> T shfl_xor(T x, unsigned n) const { return __shfl_xor_sync(_mask(), x, n, N); }
    unsigned ballot(int predicate) const { return __ballot_sync(_mask(), predicate) >> (__lane() & -N); }
    int any(int predicate) const { return __any_sync(_mask(), predicate); }
    int all(int predicate) const { return __all_sync(_mask(), predicate); }
};
thread_block this_thread_block() { return {}; }
template <unsigned N> thread_block_tile<N> tiled_partition(thread_block whole) { return {}; }
template <typename Group> void sync(const Group& group) { group.sync(); }
}
