// bfloat16, which is the upper half of a float. codegen/writer/helpers.py explains the placeholders.

// The nearest one, ties to even. A carry would turn some NaNs into zeros.
inline $T round_to_bfloat_$T($T x) {
    const $U bits = as_$U(x), nearest = bits + 0x7fffu + (bits >> 16 & 1u);
    return as_$T((x != x ? bits | 0x400000u : nearest) & 0xffff0000u);
}

inline $T bfloat_from_bits_$T(ushort$N bits) {
    return as_$T(convert_$U(bits) << 16);
}

inline ushort$N bfloat_to_bits_$T($T x) {
    return convert_ushort$N(as_$U(x) >> 16);
}

inline $T load_bfloat_$T(global const ushort *at) {
    ushort$N bits;
    for (int lane = 0; lane < vec_step($T); lane++) ((ushort *)&bits)[lane] = at[lane];
    return bfloat_from_bits_$T(bits);
}

inline $T loada_bfloat_$T(global const ushort *at) {
    return bfloat_from_bits_$T(*(global const ushort$N *)at);
}

inline void store_bfloat_$T($T x, global ushort *at) {
    const ushort$N bits = bfloat_to_bits_$T(x);
    for (int lane = 0; lane < vec_step($T); lane++) at[lane] = ((const ushort *)&bits)[lane];
}

inline void storea_bfloat_$T($T x, global ushort *at) {
    *(global ushort$N *)at = bfloat_to_bits_$T(x);
}

inline $T next_bfloat_$T($T a, $T b) {
    if (a != a || b != b) return NAN;
    if (a == b) return b;
    if (a == 0) return as_float(as_uint(b) & 0x80000000u | 0x10000u);
    return as_float(as_int(a) + ((a < b) == (a > 0) ? 0x10000 : -0x10000));
}
