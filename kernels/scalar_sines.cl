// The sine and cosine of one float32, for all but a CPU's vectors. codegen/writer/helpers.py explains the placeholders.
//
// NVIDIA's own take more instructions, and a stack for huge angles. The polynomials are those of vector_math.cl.

// 32 bits of 2 / pi, from bit `first` on. Bit 32 is the first after the point.
inline $T quarters_per_radian_$T($T first) {
    const $T word = first >> 5, shift = first & 31;
    const $T high = word < 1 ? 0 : word < 2 ? 0xa2f9836eu : word < 3 ? 0x4e441529u : word < 4 ? 0xfc2757d1u :
        word < 5 ? 0xf534ddc0u : word < 6 ? 0xdb629599u : 0x3c439041u;
    const $T low = word < 1 ? 0xa2f9836eu : word < 2 ? 0x4e441529u : word < 3 ? 0xfc2757d1u : word < 4 ? 0xf534ddc0u :
        word < 5 ? 0xdb629599u : word < 6 ? 0x3c439041u : 0xfe5163abu;
    return high << shift | low >> 1 >> (31 - shift);
}

// A large angle less the nearest multiple of pi / 2, whose number goes to `quarter` (Payne and Hanek).
inline $T far_reduced_$T($T a, uint *quarter) {
    const uint first = (as_uint(a) >> 23) - 120, digits = as_uint(a) & 0x7fffffu | 0x800000u;
    const ulong window = upsample(quarters_per_radian_uint(first), quarters_per_radian_uint(first + 32));
    const ulong quarters = window * digits + mul_hi(digits, quarters_per_radian_uint(first + 64));
    *quarter = (quarters + (1UL << 61)) >> 62;
    return (long)(quarters << 2) * 0x1.921fb6p-64f + (a - a);
}

// sin(a + ahead * pi / 2), for an a that is not negative.
inline $T positive_sin_$T($T a, uint ahead) {
    const $T pushed = fma(a, 0.63661975f, 0x1.8p23f), n = pushed - 0x1.8p23f;  // n is also in its last bits
    $T r = fma(n, 0x1.ee59dap-50f, fma(n, 0x1.777a5cp-25f, fma(n, -0x1.921fb6p0f, a)));
    uint quarter = as_uint(pushed);
    if (!(a < 0x1p16f)) r = far_reduced_$T(a, &quarter);
    const $T s = r * r;
    const $T cosine = fma(s, fma(s, fma(s, fma(s, 2.4432104e-5f, -1.3887308e-3f), 0.041666646f), -0.5f), 1.0f);
    // Not in one step, in which Mesa gives the other zero.
    const $T sine = r + r * s * fma(s, fma(s, -1.9507846e-4f, 8.332106e-3f), -0.16666654f);
    quarter += ahead;
    return as_$T(as_uint(quarter & 1 ? cosine : sine) ^ (quarter << 30 & 0x80000000u));
}

inline $T scalar_sin_$T($T a) {
    return as_$T(as_uint(positive_sin_$T(fabs(a), 0)) ^ (as_uint(a) & 0x80000000u));
}

inline $T scalar_cos_$T($T a) {
    return positive_sin_$T(fabs(a), 1);
}
