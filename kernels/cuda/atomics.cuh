// Atomic operations. OpenCL 1.2 has atomics on integers only, so floats get a loop of compare-and-swap.

#define NATIVE(T, prefix) \
    T atomicAdd(T* p, T x) { return prefix##_add(p, x); } \
    T atomicSub(T* p, T x) { return prefix##_sub(p, x); } \
    T atomicExch(T* p, T x) { return prefix##_xchg(p, x); } \
    T atomicCAS(T* p, T expected, T x) { return prefix##_cmpxchg(p, expected, x); } \
    T atomicMin(T* p, T x) { return prefix##_min(p, x); } \
    T atomicMax(T* p, T x) { return prefix##_max(p, x); } \
    T atomicAnd(T* p, T x) { return prefix##_and(p, x); } \
    T atomicOr(T* p, T x) { return prefix##_or(p, x); } \
    T atomicXor(T* p, T x) { return prefix##_xor(p, x); }
NATIVE(int, atomic) NATIVE(uint, atomic) NATIVE(long, atom) NATIVE(ulong, atom)

// The first round guesses 0, and so is the read. Bits are compared, since a NaN equals nothing.
#define SWAPPING(T, result) { \
    typedef typename conditional<sizeof(T) == 4, uint, ulong>::type Word; \
    Word seen = 0, expected; \
    T old; \
    do { \
        expected = seen; \
        old = __bits_as<T>(expected); \
        seen = atomicCAS((Word*)p, expected, __bits_as<Word, T>(result)); \
    } while (seen != expected); \
    return old; \
}
#define OF_FLOATS(T, instruction, written, read) \
    T __atomic_sum(T* p, T x) SWAPPING(T, old + x) \
    T atomicAdd(T* p, T x) { \
        T old; \
        if constexpr (__PTX && __is_global(p)) asm volatile(instruction : written(old) : "l"(p), read(x) : "memory"); \
        else old = __atomic_sum(p, x); \
        return old; \
    } \
    T atomicSub(T* p, T x) { return atomicAdd(p, -x); } \
    T atomicExch(T* p, T x) SWAPPING(T, x) \
    T atomicMin(T* p, T x) SWAPPING(T, fmin(old, x)) \
    T atomicMax(T* p, T x) SWAPPING(T, fmax(old, x))
OF_FLOATS(float, "atom.global.add.f32 %0, [%1], %2;", "=f", "f")
OF_FLOATS(double, "atom.global.add.f64 %0, [%1], %2;", "=d", "d")
uint atomicInc(uint* p, uint limit) SWAPPING(uint, old >= limit ? 0 : old + 1)
uint atomicDec(uint* p, uint limit) SWAPPING(uint, old == 0 || old > limit ? limit : old - 1)

// Each part is added atomically, which is all that a sum needs.
template <typename T> complex<T> atomicAdd(complex<T>* p, complex<typename complex<T>::value_type> z) {
    return {atomicAdd(&p->real, z.real), atomicAdd(&p->imag, z.imag)};
}
template <typename T, typename U> T atomicAdd_block(T* p, U x) { return atomicAdd(p, x); }
template <typename T, typename U> T atomicAdd_system(T* p, U x) { return atomicAdd(p, x); }
