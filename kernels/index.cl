// Finding and fetching elements. codegen/writer/helpers.py explains the placeholders.

// n / d for 0 <= n < 2^31, with the multiplier and the shift that codegen/fused/space.py finds for d.
// PoCL's `mul_hi` takes four multiplications.
inline $T quick_divide_$T($T n, $U multiplier, $U shift) {
    return (($U)((ulong)($U)n * multiplier >> 32) + ($U)n) >> shift;
}

// An image holds float16 as its bits, since PoCL's one-channel half images silently give zeros.
inline $T half_from_bits_$T(ushort bits) {
    return vload_half(0, (const half *)&bits);
}

inline ushort half_to_bits_$T($T value) {
    ushort bits;
    vstore_half(value, 0, (half *)&bits);
    return bits;
}
