// Real functions that OpenCL lacks or defines otherwise. codegen/writer/helpers.py explains the placeholders.

// The nearest float16, ties to even. Adding a power of two pushes out the bits that a half has no room for.
inline $T round_to_half_$T($T x) {
    const $T size = fabs(x);
    const $T binade = as_$T(as_$U(size) & as_$U(($T)(INFINITY)));
    const $T least = ($T)(0x1p-14f);
    const $T push = (binade > least ? binade : least) * ($S)($BITS == 32 ? 0x1p13f : 0x1p42f);
    const $T rounded = size >= ($T)(65520) ? ($T)(INFINITY) : (size + push) - push;
    return copysign(rounded, x);
}

inline $T next_half_$T($T a, $T b) {
    if (a != a || b != b) return NAN;
    if (a == b) return b;
    if (a == 0) return copysign(0x1p-24f, b);
    ushort bits;
    vstore_half(a, 0, (half *)&bits);
    bits += (a < b) == (a > 0) ? 1 : -1;
    return vload_half(0, (const half *)&bits);
}

inline ulong wrap_to_ulong_$T($T x) {
    return x < 0 ? (ulong)(long)x : (ulong)x;
}

// Drivers find fmod a bit at a time. But any division misses a small quotient by 1 at most, and the rest is exact.
inline $T float_fmod_$T($T a, $T b) {
    const $T x = fabs(a), y = fabs(b), rough = floor(x / y);
    if (!(rough < 0.125f / ${LIMIT}_EPSILON && y > 0x1p-100f && y < 0x1p100f)) return fmod(a, b);
    const $T rest = fma(-rough, y, x);
    return copysign(fma(-(rough + (rest >= y) - (rest < 0)), y, x), a);
}

// Python's remainder: it takes the sign of the divisor.
inline $T float_remainder_$T($T a, $T b) {
    const $T rest = float_fmod_$T(a, b);
    if (rest == 0) return copysign(rest, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

// The quotient that belongs to float_remainder. floor(a / b) can be one too high.
inline $T float_floor_divide_$T($T a, $T b) {
    if (b == 0) return quotient_$T(a, b);
    const $T rest = float_fmod_$T(a, b);
    $T quotient = quotient_$T(a - rest, b);
    if (rest != 0 && (rest < 0) != (b < 0)) quotient -= 1;
    if (quotient == 0) return copysign(($T)0, a) * copysign(($T)1, b);
    const $T below = floor(quotient);
    return quotient - below > 0.5f ? below + 1 : below;
}

// Equal operands are apart because the gap between two equal infinities is NaN.
inline $T logaddexp_$T($T a, $T b) {
    const $T sum = (a > b ? a : b) + log1p(exp(-fabs(a - b)));
    return a == b ? a + 0.6931471805599453$F : sum;
}

inline $T logaddexp2_$T($T a, $T b) {
    const $T sum = (a > b ? a : b) + log1p(exp2(-fabs(a - b))) * 1.4426950408889634$F;
    return a == b ? a + 1.0$F : sum;
}

// A power whose exponent is the same in every lane. The common ones are far cheaper without pow.
inline $T scalar_power_$T($T a, $T b) {
    const $S exponent = *(const $S *)&b;
    if (exponent == 1) return a;
    if (exponent == 3) return a * a * a;
    if (exponent == 4) return (a * a) * (a * a);
    if (fabs(exponent) == 1.5f || exponent == -0.5f) {
        const $T base = a == ($T)(-INFINITY) || a == ($T)(0) ? fabs(a) : a, root = root_$T(base);  // as in pow
        if (exponent > 0) return base * root;
        const $T inverse = quotient_$T(($T)(1), root);
        return exponent == -0.5f ? inverse : inverse * inverse * inverse;
    }
    return float_power_$T(a, b);
}

// Whether it is a power of two, of either sign, and far from the ends of the type's range.
inline int has_exact_inverse_$T($T a) {
    const $T size = fabs(a);
    return size > 0x1p-100f && size < 0x1p100f && (as_$U(size) & ~as_$U(($T)(INFINITY))) == 0;
}

inline $T exact_inverse_$T($T a) {
    return as_$T(2 * as_$U(($T)(1)) - as_$U(a));
}

inline $T frexp_mantissa_$T($T a) {
    int exponent;
    return isfinite(a) && a != 0 ? frexp(a, &exponent) : a;
}

inline int frexp_exponent_$T($T a) {
    return isfinite(a) && a != 0 ? ilogb(a) + 1 : 0;
}
