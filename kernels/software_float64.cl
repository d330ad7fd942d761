// IEEE 754 doubles for devices that lack them, rounded to nearest. $T is ulong, and has the bits.
// codegen/writer/helpers.py explains the placeholders.

inline $T soft_sign_bit_$T($T a) {
    return a & 1UL << 63;
}

inline $T soft_fabs_$T($T a) {
    return a & ~0UL >> 1;
}

inline $T soft_negative_$T($T a) {
    return a ^ 1UL << 63;
}

inline $T soft_copysign_$T($T a, $T b) {
    return soft_fabs_$T(a) | soft_sign_bit_$T(b);
}

inline int soft_isnan_$T($T a) {
    return soft_fabs_$T(a) > 0x7ffUL << 52;
}

inline int soft_isinf_$T($T a) {
    return soft_fabs_$T(a) == 0x7ffUL << 52;
}

inline int soft_isfinite_$T($T a) {
    return soft_fabs_$T(a) < 0x7ffUL << 52;
}

inline int soft_is_zero_$T($T a) {
    return a << 1 == 0;
}

// Finite and not zero.
inline int soft_is_usual_$T($T a) {
    return soft_fabs_$T(a) - 1 < (0x7ffUL << 52) - 1;
}

// Integers in the order of the values.
inline long soft_rank_$T($T a) {
    return a >> 63 ? -(long)soft_fabs_$T(a) : (long)a;
}

inline int soft_equal_$T($T a, $T b) {
    return (a == b && !soft_isnan_$T(a)) || soft_is_zero_$T(a | b);
}

inline int soft_less_$T($T a, $T b) {
    return !soft_isnan_$T(a) && !soft_isnan_$T(b) && soft_rank_$T(a) < soft_rank_$T(b);
}

inline int soft_less_equal_$T($T a, $T b) {
    return !soft_isnan_$T(a) && !soft_isnan_$T(b) && soft_rank_$T(a) <= soft_rank_$T(b);
}

// The NaN that an operation gives: an operand's, or a new one.
inline $T soft_nan_$T($T a, $T b) {
    return (soft_isnan_$T(a) ? a : soft_isnan_$T(b) ? b : 0x7ffUL << 52) | 1UL << 51;
}

// A shift to the right, whose last bit tells whether any were lost.
inline $T soft_sticky_$T($T digits, int places) {
    const $T kept = digits >> min(places, 63);
    return kept | (kept << min(places, 63) != digits);
}

// `digits` has its leading 1 in bit 62. `exponent` is the biased one less 1, which that bit then adds.
inline $T soft_rounded_$T($T sign, int exponent, $T digits) {
    if (exponent > 0x7fd) return sign | 0x7ffUL << 52;
    if (exponent < 0) digits = soft_sticky_$T(digits, -exponent);
    return sign | (($T)max(exponent, 0) << 52) + ((digits + 0x1ff + (digits >> 10 & 1)) >> 10);
}

// The 53 digits of a usual number, with a leading 1 even if it is subnormal, and their biased exponent.
inline $T soft_unpacked_$T($T a, int *exponent) {
    *exponent = a >> 52 & 0x7ff;
    if (*exponent) return a & ~0UL >> 12 | 1UL << 52;
    const int short_by = (int)clz(soft_fabs_$T(a)) - 11;
    *exponent = 1 - short_by;
    return soft_fabs_$T(a) << short_by;
}

inline $T soft_add_$T($T first, $T second) {
    const int swaps = soft_fabs_$T(first) < soft_fabs_$T(second), cancels = (first ^ second) >> 63;
    const $T a = swaps ? second : first, x = soft_fabs_$T(a), y = soft_fabs_$T(swaps ? first : second);
    if (!soft_isfinite_$T(x)) return soft_isnan_$T(x) || (x == y && cancels) ? soft_nan_$T(first, second) : a;
    const int high = max((int)(x >> 52), 1), low = max((int)(y >> 52), 1);
    const $T larger = (x - (($T)(high - 1) << 52)) << 9;
    const $T smaller = soft_sticky_$T((y - (($T)(low - 1) << 52)) << 9, high - low);
    const $T digits = cancels ? larger - smaller : larger + smaller;
    if (!digits) return soft_sign_bit_$T(first & second);
    const int short_by = (int)clz(digits) - 1;
    return soft_rounded_$T(soft_sign_bit_$T(a), high - short_by, digits << short_by);
}

inline $T soft_subtract_$T($T a, $T b) {
    return soft_add_$T(a, soft_negative_$T(b));
}

inline $T soft_multiply_$T($T a, $T b) {
    const $T sign = soft_sign_bit_$T(a ^ b);
    if (!(soft_is_usual_$T(a) && soft_is_usual_$T(b))) {
        if (soft_isfinite_$T(a) && soft_isfinite_$T(b)) return sign;
        const int is_nan = soft_isnan_$T(a) || soft_isnan_$T(b) || soft_is_zero_$T(a) || soft_is_zero_$T(b);
        return is_nan ? soft_nan_$T(a, b) : sign | 0x7ffUL << 52;
    }
    int first, second;
    const $T x = soft_unpacked_$T(a, &first) << 10, y = soft_unpacked_$T(b, &second) << 11;
    const $T digits = mul_hi(x, y) | (x * y != 0);
    const int short_by = !(digits >> 62);
    return soft_rounded_$T(sign, first + second - 1023 - short_by, digits << short_by);
}

// Floats guess 19 digits at a time. The rest is exact, since it is small enough to survive wrapping.
inline $T soft_divide_$T($T a, $T b) {
    const $T sign = soft_sign_bit_$T(a ^ b);
    if (!(soft_is_usual_$T(a) && soft_is_usual_$T(b))) {
        if (soft_isnan_$T(a) || soft_isnan_$T(b) || soft_is_zero_$T(a ^ b)) return soft_nan_$T(a, b);
        return soft_isinf_$T(a) || soft_is_zero_$T(b) ? sign | 0x7ffUL << 52 : sign;
    }
    int first, second;
    const $T x = soft_unpacked_$T(a, &first), y = soft_unpacked_$T(b, &second);
    const float inverse = 0x1p19f / (float)(long)y;
    $T rest = x << (x < y), digits = 0;
    for (int turn = 0; turn < 3; turn++) {
        const $T guess = (long)(int)((float)(long)rest * inverse);
        digits = (digits << 19) + guess;
        rest = (rest << 19) - guess * y;
    }
    for (; rest >> 63; digits--) rest += y;
    for (; rest >= y; digits++) rest -= y;
    return soft_rounded_$T(sign, first - second + 1022 - (x < y), digits << 5 | (rest != 0));
}

// As division: 27 digits by a float's root, and twice 14 more by a step of Newton's method.
inline $T soft_sqrt_$T($T a) {
    if (a >> 63 || !soft_is_usual_$T(a)) return soft_is_zero_$T(a) || a == 0x7ffUL << 52 ? a : soft_nan_$T(a, a);
    int exponent;
    $T x = soft_unpacked_$T(a, &exponent);
    x <<= ~exponent & 1;
    $T root = (int)sqrt((float)(long)x), rest = x - root * root;
    for (int turn = 0; turn < 2; turn++) {
        const $T guess = (long)(int)((float)(long)rest * 0x1p13f / (float)(long)root);
        rest = (rest << 28) - guess * ((root << 15) + guess);
        root = (root << 14) + guess;
    }
    for (; rest >> 63; root--) rest += 2 * root - 1;
    for (; rest > 2 * root; root++) rest -= 2 * root + 1;
    return soft_rounded_$T(0, (exponent + 1021) >> 1, root << 8 | (rest != 0));
}

inline $T soft_trunc_$T($T a) {
    const int whole = (int)(a >> 52 & 0x7ff) - 1023;
    return whole < 0 ? soft_sign_bit_$T(a) : a & ~(~0UL >> 12 >> min(whole, 52));
}

inline $T soft_floor_$T($T a) {
    const $T whole = soft_trunc_$T(a);
    return a >> 63 && whole != a ? soft_add_$T(whole, 0xbffUL << 52) : whole;
}

inline $T soft_ceil_$T($T a) {
    return soft_negative_$T(soft_floor_$T(soft_negative_$T(a)));
}

// Adding 2^52 pushes the fraction out.
inline $T soft_rint_$T($T a) {
    const $T size = soft_fabs_$T(a), push = 0x433UL << 52;
    return size < push ? soft_subtract_$T(soft_add_$T(size, push), push) | soft_sign_bit_$T(a) : a;
}

inline $T soft_ldexp_$T($T a, long power) {
    if (!soft_is_usual_$T(a)) return a;
    int exponent;
    const $T digits = soft_unpacked_$T(a, &exponent) << 10;
    return soft_rounded_$T(soft_sign_bit_$T(a), exponent - 1 + (int)clamp(power, -4096L, 4096L), digits);
}

inline int soft_exponent_$T($T a) {
    int exponent = 1022;
    if (soft_is_usual_$T(a)) soft_unpacked_$T(a, &exponent);
    return exponent - 1022;
}

inline $T soft_nextafter_$T($T a, $T b) {
    if (soft_isnan_$T(a) || soft_isnan_$T(b)) return soft_nan_$T(a, b);
    if (soft_equal_$T(a, b)) return b;
    if (soft_is_zero_$T(a)) return soft_sign_bit_$T(b) | 1;
    return soft_less_$T(a, b) == (int)(a >> 63) ? a - 1 : a + 1;
}

inline $T soft_fmod_$T($T a, $T b) {
    if (!soft_isfinite_$T(a) || soft_isnan_$T(b) || soft_is_zero_$T(b)) return soft_nan_$T(a, b);
    if (soft_fabs_$T(a) < soft_fabs_$T(b)) return a;
    int high, low;
    const $T y = soft_unpacked_$T(b, &low);
    $T rest = soft_unpacked_$T(a, &high) % y;
    for (int left = high - low; left > 0; left -= 11) rest = (rest << min(left, 11)) % y;
    const int short_by = (int)clz(rest) - 1;
    return rest ? soft_rounded_$T(soft_sign_bit_$T(a), low + 9 - short_by, rest << short_by) : soft_sign_bit_$T(a);
}

inline $T soft_remainder_$T($T a, $T b) {
    const $T rest = soft_fmod_$T(a, b);
    if (soft_is_zero_$T(rest)) return soft_sign_bit_$T(b);
    return (rest ^ b) >> 63 ? soft_add_$T(rest, b) : rest;
}

// As float_floor_divide.
inline $T soft_floor_divide_$T($T a, $T b) {
    const $T rest = soft_is_zero_$T(b) ? 0 : soft_fmod_$T(a, b), one = 0x3ffUL << 52;
    $T quotient = soft_divide_$T(soft_subtract_$T(a, rest), b);
    if (!soft_is_zero_$T(rest) && (rest ^ b) >> 63) quotient = soft_subtract_$T(quotient, one);
    if (soft_is_zero_$T(quotient)) return soft_sign_bit_$T(a ^ b);
    const $T below = soft_floor_$T(quotient);
    return soft_less_$T(0x3feUL << 52, soft_subtract_$T(quotient, below)) ? soft_add_$T(below, one) : below;
}

// Scaled, so that the squares neither overflow nor vanish.
inline $T soft_hypot_$T($T a, $T b) {
    if (soft_isinf_$T(a) || soft_isinf_$T(b)) return 0x7ffUL << 52;
    const int scale = soft_exponent_$T(max(soft_fabs_$T(a), soft_fabs_$T(b)));
    const $T x = soft_ldexp_$T(a, -scale), y = soft_ldexp_$T(b, -scale);
    return soft_ldexp_$T(soft_sqrt_$T(soft_add_$T(soft_multiply_$T(x, x), soft_multiply_$T(y, y))), scale);
}

inline $T soft_from_unsigned_$T($T number) {
    if (!number) return 0;
    const int short_by = (int)clz(number) - 1;
    return soft_rounded_$T(0, 1084 - short_by, short_by < 0 ? soft_sticky_$T(number, 1) : number << short_by);
}

inline $T soft_from_signed_$T(long number) {
    // No test of the sign, which Mesa 22 gets wrong for a widened int32.
    return soft_sign_bit_$T(number) | soft_from_unsigned_$T(min(($T)number, 0 - ($T)number));
}

inline $T soft_from_single_$T(float number) {
    const uint bits = as_uint(number), size = bits & 0x7fffffffu;
    const $T sign = ($T)(bits >> 31) << 63;
    if (size >> 23 == 0) return sign | (size ? soft_from_unsigned_$T(size) - (149UL << 52) : 0);
    return sign | (($T)size << 29) + ((size >> 23 == 0xff ? 0x700UL : 0x380UL) << 52);
}

// A result that is rounded `to_odd` can be rounded again, to fewer digits, without harm.
inline float soft_to_single_$T($T a, int to_odd) {
    const uint sign = (uint)(a >> 63) << 31;
    const int exponent = (int)(a >> 52 & 0x7ff) - 897;
    if (soft_isnan_$T(a)) return as_float(sign | 0x7fc00000u | (uint)(a >> 29) & 0x3fffffu);
    if (exponent > 253) return as_float(sign | 0x7f800000u);
    const uint digits = soft_sticky_$T(a & ~0UL >> 12 | ($T)!soft_is_zero_$T(a) << 52, 27 - min(exponent, 0));
    const uint rounded = to_odd ? digits >> 2 | ((digits & 3) != 0) : (digits + 1 + (digits >> 2 & 1)) >> 2;
    return as_float(sign | ((uint)max(exponent, 0) << 23) + rounded);
}

// The bits of its whole part, as a long or as a ulong.
inline $T soft_to_integer_$T($T a) {
    const int whole = (int)(a >> 52 & 0x7ff) - 1023;
    if (whole > 63) return 1UL << 63;
    const $T size = whole < 0 ? 0 : (a << 11 | 1UL << 63) >> (63 - whole);
    return a >> 63 ? 0 - size : size;
}

// Complex numbers, by the same steps as complex.cl. Here $T is ulong2.

inline int soft_complex_isnan_$T($T a) {
    return soft_isnan_$S(a.x) || soft_isnan_$S(a.y);
}

inline int soft_complex_less_$T($T a, $T b) {
    if (soft_equal_$S(a.x, b.x)) return soft_less_$S(a.y, b.y);
    return soft_less_$S(a.x, b.x) && !soft_isnan_$S(a.y) && !soft_isnan_$S(b.y);
}

inline int soft_complex_equal_$T($T a, $T b) {
    return soft_equal_$S(a.x, b.x) && soft_equal_$S(a.y, b.y);
}

inline int soft_complex_less_equal_$T($T a, $T b) {
    return soft_complex_less_$T(a, b) || soft_complex_equal_$T(a, b);
}

inline $T soft_complex_multiply_$T($T a, $T b) {
    const $S real = soft_subtract_$S(soft_multiply_$S(a.x, b.x), soft_multiply_$S(a.y, b.y));
    return ($T)(real, soft_add_$S(soft_multiply_$S(a.x, b.y), soft_multiply_$S(a.y, b.x)));
}

inline $T soft_complex_divide_$T($T a, $T b) {
    if (soft_is_zero_$S(b.x | b.y)) return ($T)(soft_divide_$S(a.x, 0), soft_divide_$S(a.y, 0));
    const int is_steep = !soft_less_equal_$S(soft_fabs_$S(b.y), soft_fabs_$S(b.x));
    const $S large = is_steep ? b.y : b.x, small = is_steep ? b.x : b.y, ratio = soft_divide_$S(small, large);
    const $S scale = soft_divide_$S(0x3ffUL << 52, soft_add_$S(large, soft_multiply_$S(small, ratio)));
    const $S x = soft_multiply_$S(a.x, ratio), y = soft_multiply_$S(a.y, ratio);
    const $S real = soft_add_$S(is_steep ? x : a.x, is_steep ? a.y : y);
    const $S imag = soft_subtract_$S(is_steep ? y : a.y, is_steep ? a.x : x);
    return ($T)(soft_multiply_$S(real, scale), soft_multiply_$S(imag, scale));
}
