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
    return a >> (as_$U(b) < ($U)($BITS) ? b : ($T)($BITS - 1));
}

inline $T unsigned_shift_right_$T($T a, $T b) {
    return b < ($T)($BITS) ? ($T)(a >> b) : ($T)(0);
}
