// Complex numbers: x is the real part and y the imaginary. codegen/writer/helpers.py explains the placeholders.

inline int complex_isnan_$T($T a) {
    return a.x != a.x || a.y != a.y;
}

inline int complex_less_$T($T a, $T b) {
    return (a.x < b.x && a.y == a.y && b.y == b.y) || (a.x == b.x && a.y < b.y);
}

inline int complex_less_equal_$T($T a, $T b) {
    return (a.x < b.x && a.y == a.y && b.y == b.y) || (a.x == b.x && a.y <= b.y);
}

inline int complex_greater_$T($T a, $T b) {
    return complex_less_$T(b, a);
}

inline int complex_greater_equal_$T($T a, $T b) {
    return complex_less_equal_$T(b, a);
}

// Intel's CPU compiler knows the usual spelling, and drops its terms with a zero, though 0 * inf is NaN.
inline $T complex_multiply_$T($T a, $T b) {
    return a.xx * b + a.yy * ($T)(-b.y, b.x);
}

// Smith's method: dividing by the larger part first keeps the squares from overflowing.
inline $T complex_divide_$T($T a, $T b) {
    if (b.x == 0 && b.y == 0) return a / fabs(b.x);
    if (fabs(b.x) >= fabs(b.y)) {
        const $S ratio = quotient_$S(b.y, b.x);
        return ($T)(a.x + a.y * ratio, a.y - a.x * ratio) * quotient_$S(1, b.x + b.y * ratio);
    }
    const $S ratio = quotient_$S(b.x, b.y);
    return ($T)(a.x * ratio + a.y, a.y * ratio - a.x) * quotient_$S(1, b.y + b.x * ratio);
}

inline $S complex_absolute_$T($T a) {
    const $S square = a.x * a.x + a.y * a.y;
    if (square < INFINITY && square > ${LIMIT}_MIN / ${LIMIT}_EPSILON) return root_$S(square);
    if (a.x == 0 && a.y == 0) return 0;
    return whole_hypot_$S(a.x, a.y);
}

inline $T complex_reciprocal_$T($T a) {
    if (fabs(a.y) <= fabs(a.x)) {
        const $S ratio = a.y / a.x;
        return ($T)(1, -ratio) / (a.x + a.y * ratio);
    }
    const $S ratio = a.x / a.y;
    return ($T)(ratio, -1) / (a.x * ratio + a.y);
}

// A power of two whose square brings `a` to where its modulus neither overflows nor loses bits.
inline $S complex_rescaling_$T($T a) {
    const $S size = fmax(fabs(a.x), fabs(a.y));
    return size > ${LIMIT}_MAX / 4 ? 0.5$F : size < ${LIMIT}_MIN / ${LIMIT}_EPSILON ? 1 / ${LIMIT}_EPSILON : 1;
}

inline $T complex_sign_$T($T a) {
    if (isinf(a.x)) return isinf(a.y) ? ($T)(NAN) : ($T)(copysign(1.0$F, a.x), 0);
    if (isinf(a.y)) return ($T)(0, copysign(1.0$F, a.y));
    if (a.x == 0 && a.y == 0) return ($T)(0);
    const $S scale = complex_rescaling_$T(a);
    const $T scaled = a * scale;
    return scaled / complex_absolute_$T(scaled);
}

// The larger part of the root is a sum without cancellation, and the smaller follows from it.
inline $T complex_sqrt_$T($T a) {
    if (isinf(a.y)) return ($T)(INFINITY, a.y);
    if (a.x == 0 && a.y == 0) return ($T)(0, a.y);
    const $S scale = complex_rescaling_$T(a);
    const $T scaled = a * (scale * scale);
    const $S larger = root_$S((fabs(scaled.x) + complex_absolute_$T(scaled)) * 0.5f) * exact_inverse_$S(scale);
    const $S smaller = quotient_$S(fabs(a.y), 2 * larger);
    return a.x >= 0 ? ($T)(larger, copysign(smaller, a.y)) : ($T)(smaller, copysign(larger, a.y));
}
