// Powers, roots and logarithms that are exact where the true result is a whole number. OpenCL lets the driver's
// miss by some ULPs, and NVIDIA's do. A result that is within half an ULP before its last rounding cannot miss,
// so most of these carry a low part beside each large term. codegen/writer/helpers.py explains the placeholders.

// Adding it rounds a number to a whole one, which is then also in the last bits of the sum.
inline $T rounding_term_$T(void) {
    return ($T)(1.5f / ${LIMIT}_EPSILON);
}

// Two to the whole number that `rounding_term` has been added to. The result must be a normal number.
inline $T two_to_$T($T pushed) {
    return as_$T((as_$U(pushed) << (${LIMIT}_MANT_DIG - 1)) + as_$U(($T)(1)));
}

// Splits a positive, finite number into a power of two and a mantissa within a factor of sqrt(2) of 1.
// Returns the mantissa less 1.
inline $T reduced_$T($T a, $T *exponent) {
    const $U bits = as_$U(a < ${LIMIT}_MIN ? a * 0x1p60f : a), one = as_$U(($T)(1));
    const $U biased = (bits + (one - as_$U(($T)(0.70710678f)))) >> (${LIMIT}_MANT_DIG - 1);
    const $T bias = rounding_term_$T() + (a < ${LIMIT}_MIN ? ($T)(${LIMIT}_MAX_EXP + 59) : ($T)(${LIMIT}_MAX_EXP - 1));
    *exponent = as_$T(as_$U(rounding_term_$T()) + biased) - bias;
    return as_$T(bits + one - (biased << (${LIMIT}_MANT_DIG - 1))) - 1;
}

// The logarithm to the base in which those of e and 2 are given, in two parts each. With s = u / (u + 2),
// the natural logarithm of 1 + u is u - u^2 / 2 + s (u^2 / 2 + 2 s^2 / 3 + 2 s^4 / 5 + ...).
inline $T logarithm_$T($T a, $S of_e, $S of_e_low, $S of_two, $S of_two_low) {
    $T exponent, series = ($T)(2.0$F / ($BITS == 32 ? 9 : 21));
    const $T u = reduced_$T(a, &exponent), s = u / (u + 2), square = s * s, halved = 0.5f * u;
#pragma unroll
    for (int n = $BITS == 32 ? 7 : 19; n > 1; n -= 2) series = fma(series, square, ($T)(2.0$F / n));
    const $T high = fma(-halved, u, u), low = fma(-halved, u, u - high);
    const $T small = fma(low, ($T)(of_e), fma(high, ($T)(of_e_low), exponent * of_two_low));
    const $T rest = fma(s * of_e, fma(series, square, halved * u), small);
    const $T result = fma(exponent, ($T)(of_two), fma(high, ($T)(of_e), rest));
    return a > 0 && a < INFINITY ? result : a == 0 ? ($T)(-INFINITY) : a < 0 ? ($T)(NAN) : a;
}

inline $T whole_log2_$T($T a) {
    return logarithm_$T(a, 1.4426950408889634$F, $BITS == 32 ? 1.925963e-08f : 2.0355273740931033e-17$F, 1, 0);
}

inline $T whole_log10_$T($T a) {
    const $S of_e_low = $BITS == 32 ? -1.010305e-08f : 1.098319650216765e-17$F;
    const $S of_two_low = $BITS == 32 ? -1.4320989e-08f : -2.8037281277851704e-18$F;
    return logarithm_$T(a, 0.4342944819032518$F, of_e_low, 0.3010299956639812$F, of_two_low);
}

// A third of the bits is a guess at the inverse root. Two steps of the third order refine it without a division,
// and one of Newton's method works on the exact residual, which for a tiny number would underflow.
inline $T whole_cbrt_$T($T a) {
    const $T size = fabs(a), x = size < 0x1p-60f ? size * 0x1p90f : size;
    $U third = (as_$U(x) >> 2) + (as_$U(x) >> 4);
    third += third >> 4;
    third += third >> 8;
    third += third >> 16;
    $T inverse = as_$T(as_$U(($T)(0.97f)) + as_$U(($T)(1)) / 3 - third);
#pragma unroll
    for (int step = 0; step < 2; step++) {
        const $T miss = fma(-x * inverse, inverse * inverse, ($T)(1));
        inverse = fma(inverse * miss, fma(miss, ($T)(2.0$F / 9), ($T)(1.0$F / 3)), inverse);
    }
    const $T slope = inverse * inverse, rough = x * slope, square = rough * rough;
    const $T residual = fma(-fma(rough, rough, -square), rough, fma(-square, rough, x));
    const $T root = fma(residual, slope * (1.0$F / 3), rough);
    return size > 0 && size < INFINITY ? copysign(size < 0x1p-60f ? root * 0x1p-30f : root, a) : a;
}

// Scaled to about 1, and with a step of Newton's method on the exact residual.
inline $T whole_hypot_$T($T a, $T b) {
    const $U first = as_$U(fabs(a)), second = as_$U(fabs(b)), infinity = as_$U(($T)(INFINITY));
    const $U larger = max(first, second), smaller = min(first, second);
    const $T unit = as_$T(clamp(larger & infinity, as_$U(($T)(${LIMIT}_MIN)), as_$U(($T)(1 / ${LIMIT}_MIN))));
    const $T x = as_$T(larger) * exact_inverse_$T(unit), y = as_$T(smaller) * exact_inverse_$T(unit);
    const $T xx = x * x, yy = y * y, square = xx + yy;
    const $T square_low = ((xx - square) + yy) + (fma(x, x, -xx) + fma(y, y, -yy));
    const $T inverse = rsqrt(square), rough = square * inverse;
    const $T root = fma(fma(-rough, rough, square) + square_low, 0.5f * inverse, rough) * unit;
    return root == root ? root : as_$T(smaller == infinity ? smaller : larger);
}

// The binary logarithm of a positive, finite number, in two parts. With s = (m - 1) / (m + 1), the natural
// logarithm of the mantissa m is 2 (s + s^3 / 3 + s^5 / 5 + ...).
inline $T long_log2_$T($T a, $T *low) {
    const $S third = 0.3333333333333333$F, third_low = $BITS == 32 ? -9.934108e-09f : 1.850371707708594e-17$F;
    const $S factor = 2.8853900817779268$F, factor_low = $BITS == 32 ? 3.851926e-08f : 4.0710547481862066e-17$F;
    $T exponent;
    const $T u = reduced_$T(a, &exponent), inverse = 1 / (u + 2);
    const $T s = u * inverse, s_low = fma(-s, u, fma(s, ($T)(-2), u)) * inverse;
    const $T square = s * s, cube = square * s, cube_low = fma(fma(s, s, -square), s, fma(square, s, -cube));
    $T series = ($T)(1.0$F / ($BITS == 32 ? 11 : 23));
#pragma unroll
    for (int n = $BITS == 32 ? 9 : 21; n > 3; n -= 2) series = fma(series, square, ($T)(1.0$F / n));
    const $T tail = fma(cube, fma(series, square, ($T)(third_low)), cube_low * third);
    const $T rest = fma(cube, ($T)(third), tail), sum = s + rest;
    const $T sum_low = ((s - sum) + rest) + (fma(cube, ($T)(third), -rest) + tail) + fma(s_low, square, s_low);
    const $T part = sum * factor;
    const $T part_low = fma(sum_low, ($T)(factor), fma(sum, ($T)(factor_low), fma(sum, ($T)(factor), -part)));
    const $T high = exponent + part;
    *low = ((exponent - high) + part) + part_low;
    return high;
}

// Two to a number of at most a half, which has two parts: Taylor's series.
inline $T long_exp2_$T($T f, $T low) {
    const $S ln2 = 0.6931471805599453$F, ln2_low = $BITS == 32 ? -1.9046542e-09f : 2.3190468138462996e-17$F;
#if $BITS == 64
    $T series = ($T)(1.3691488853904128e-12);
    series = fma(series, f, ($T)(2.5678435993488206e-11));
    series = fma(series, f, ($T)(4.4455382718708116e-10));
    series = fma(series, f, ($T)(7.054911620801123e-09));
    series = fma(series, f, ($T)(1.01780860092397e-07));
    series = fma(series, f, ($T)(1.321548679014431e-06));
    series = fma(series, f, ($T)(1.5252733804059841e-05));
#else
    $T series = ($T)(1.5252734e-05f);
#endif
    series = fma(series, f, ($T)(0.0001540353039338161$F));
    series = fma(series, f, ($T)(0.0013333558146428443$F));
    series = fma(series, f, ($T)(0.009618129107628477$F));
    series = fma(series, f, ($T)(0.05550410866482158$F));
    series = fma(series, f, ($T)(0.24022650695910072$F));
    const $T head = fma(f, ($T)(ln2), ($T)(1));
    const $T tail = fma(f, fma(series, f, ($T)(ln2_low)), fma(f, ($T)(ln2), 1 - head));
    return head + fma(low * ln2, head + tail, tail);
}

// In float32 a test of the driver's result costs more than this series, which is exactly 1 for a whole number.
// Its scale is applied in two steps, for the ends of the range.
inline $T whole_exp2_$T($T a) {
#if $BITS == 64
    const $T term = rounding_term_$T(), pushed = a + term, rough = exp2(a);
    return pushed - term == a && as_$U(pushed) - as_$U(term) < DBL_MAX_EXP ? two_to_$T(pushed) : rough;
#else
    const $T held = 192 < a ? ($T)(192) : a, y = -192 > held ? ($T)(-192) : held;
    const $T pushed = y + rounding_term_$T(), f = y - (pushed - rounding_term_$T());
    $T series = fma(f, ($T)(0.00015324315f), ($T)(0.0013390959f));
    series = fma(series, f, ($T)(0.009618518f));
    series = fma(series, f, ($T)(0.055503596f));
    series = fma(series, f, ($T)(0.24022648f));
    series = fma(fma(series, f, ($T)(0.69314718f)), f, ($T)(1));
    const $U first = as_$U(pushed) >> 1;
    return series * two_to_$T(as_$T(first)) * two_to_$T(as_$T(as_$U(pushed) - first));
#endif
}

// The rules of C's pow for a base that is not positive and finite. `power` is that of a finite base's size.
inline $T signed_power_$T($T a, $T b, $T power) {
    const $T size = fabs(a), extreme = (size > 1) == (b > 0) ? ($T)(INFINITY) : ($T)(0);
    const $T limit = size == 0 || size == INFINITY || fabs(b) == INFINITY ? extreme : power;
    const $T is_whole = b == trunc(b) ? ($T)(1) : ($T)(0), halved = 0.5f * b;
    const $T value = is_whole != 0 && halved != trunc(halved) ? copysign(limit, a) : limit;
    const $T real = (a < 0 && size < INFINITY && is_whole == 0) || a != a || b != b ? ($T)(NAN) : value;
    return b == 0 || a == 1 || (a == -1 && fabs(b) == INFINITY) ? ($T)(1) : real;
}

inline $T float_power_$T($T a, $T b) {
    $T log_low;
    const $T log_high = long_log2_$T(fabs(a), &log_low), term = rounding_term_$T();
    const $T y = b * log_high, y_low = fma(b, log_low, fma(b, log_high, -y));
    const $T pushed = y + term, fraction = long_exp2_$T(y - (pushed - term), y_low);
    // Its sign is clear already. But unless it goes through an integer, llvmpipe returns it for every base.
    const $T plain = as_$T(as_$U(fraction * two_to_$T(pushed)) << 1 >> 1);
    if (all(a > 0 && a < INFINITY && fabs(y) < ${LIMIT}_MAX_EXP - 3 ? ($I)(-1) : ($I)(0))) return plain;
    // Near the ends of the range, the scale is applied in two steps.
    const $T first = 0.5f * y + term, scaled = fraction * two_to_$T(first) * two_to_$T(pushed - first + term);
    const $T beyond = y > 0 ? ($T)(INFINITY) : ($T)(0);
    return signed_power_$T(a, b, fabs(y) < 1.5f * ${LIMIT}_MAX_EXP ? scaled : beyond);
}
