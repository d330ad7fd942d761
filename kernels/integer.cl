// Integer operations where C traps, truncates or is undefined and NumPy is not.
// codegen/writer/helpers.py explains the placeholders.

inline $T signed_absolute_$T($T a) {
    return as_$T(abs(a));
}

// The divisors 0 and -1 never reach the hardware: 0 traps, and so does the lowest value over -1.
inline $T signed_floor_divide_$T($T a, $T b) {
    if (b == 0) return 0;
    if (b == -1) return ($T)(0 - ($U)a);
    const $T quotient = a / b;
    return quotient - (quotient * b != a && (a ^ b) < 0);
}

inline $T signed_fmod_$T($T a, $T b) {
    return b == 0 || b == -1 ? 0 : a % b;
}

inline $T signed_remainder_$T($T a, $T b) {
    const $T rest = signed_fmod_$T(a, b);
    return rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
}

// Adding 0u keeps a narrow type from being promoted to a signed int, which could overflow.
inline $T integer_power_$T($T a, $T b) {
    $U base = a, result = 1;
    for ($U exponent = b; exponent; exponent >>= 1) {
        if (exponent & 1) result = (result + 0u) * base;
        base = (base + 0u) * base;
    }
    return result;
}

inline $T integer_gcd_$T($T a, $T b) {
    $U x = abs(a), y = abs(b);
    while (y) {
        const $U rest = x % y;
        x = y;
        y = rest;
    }
    return x;
}

inline $T integer_lcm_$T($T a, $T b) {
    const $U divisor = integer_gcd_$T(a, b);
    return divisor ? (abs(a) / divisor + 0u) * abs(b) : 0;
}

// OpenCL takes a shift count modulo the width. In NumPy a larger count shifts everything out.
inline $T shift_left_$T($T a, $T b) {
    const $U shifted = as_$U(a) << as_$U(b);
    return as_$U(b) < ($U)($BITS) ? as_$T(shifted) : ($T)(0);
}

inline $T signed_shift_right_$T($T a, $T b) {
    return as_$U(b) < ($U)($BITS) ? ($T)(a >> b) : ($T)(a >> ($BITS - 1));
}

inline $T unsigned_shift_right_$T($T a, $T b) {
    return b < ($T)($BITS) ? ($T)(a >> b) : ($T)(0);
}

// A CPU divides vectors of floats only. Half a step keeps the quotient clear of whole numbers by more than its
// rounding error, so its floor is exact. A divisor that all work-items share is inverted once.
inline $T vector_floor_divide_$T($T a, $T b) {
    const $T divisor = b == ($T)(0) ? ($T)(1) : b;
#if $BITS <= 16
    const float$N x = convert_float$N(a), y = convert_float$N(divisor);
    const $T quotient = convert_$T(convert_int$N(floor((x + (y < 0 ? -0.5f : 0.5f)) * (1 / y))));
#else
    const double shifter = 0x1.8p52;  // a whole number that is added to it lies in its low bits
#if $BITS == 32
    const double$N x = convert_double$N(a), y = convert_double$N(divisor);
#else
    const bool is_signed = ($S)-1 < 0;
    const $U bias = ($U)(is_signed ? 1UL << 46 : 0);
    if (any((as_$U(a) + bias | as_$U(b) + bias) >> 47 != ($U)(0))) {
        $S each[$N], by[$N];
        vstore$N(a, 0, each);
        vstore$N(b, 0, by);
        for (int i = 0; i < $N; i++) {
            each[i] = is_signed ? signed_floor_divide_long(each[i], by[i]) : by[i] ? each[i] / by[i] : 0;
        }
        return vload$N(0, each);
    }
    const double$N x = as_double$N(as_$U(a) + as_ulong(shifter)) - shifter;
    const double$N y = as_double$N(as_$U(divisor) + as_ulong(shifter)) - shifter;
#endif
    const double$N whole = floor((x + (y < 0 ? -0.5 : 0.5)) * (1 / y));
    const $T quotient = convert_$T(as_long$N(whole + shifter) - as_long(shifter));
#endif
    return b == ($T)(0) ? ($T)(0) : quotient;
}

inline $T vector_remainder_$T($T a, $T b) {
    return b == ($T)(0) ? ($T)(0) : as_$T(as_$U(a) - as_$U(vector_floor_divide_$T(a, b)) * as_$U(b));
}
