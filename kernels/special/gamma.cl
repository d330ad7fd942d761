// The gamma and beta functions, their logarithms, and psi. common.cl says how they are written.

inline $I is_pole_$T($T x) {
    return x <= 0 && x == floor(x);
}

// log(gamma(x)) less Stirling's formula, for x from 8 up.
inline $T stirling_rest_$T($T x) {
    const $T inverse = 1 / x;
    return inverse * fit_stirling_$T(inverse * inverse);
}

// gamma(x) is the result times `scale` over `divisor`, for x from 0 up. No part overflows before 1 / gamma(x)
// underflows. The recurrence reaches as far as the factorials are exact.
inline $T gamma_parts_$T($T x, $T *divisor, $T *scale) {
    const $I is_large = x >= ($BITS == 32 ? 15 : 24);
    const $T fraction = x - floor(x);
    $T product = ($T)(1);
    for ($T factor = is_large ? ($T)(0) : x - 1; any_lane_$T(factor >= 1); factor -= 1)
        product = factor >= 1 ? product * factor : product;
    const $T reciprocal = fma(fraction, fit_rgamma_$T(fraction), ($T)(1));
    *divisor = is_large ? ($T)(1) : x < 1 ? x * reciprocal : reciprocal;
    *scale = is_large ? ($T)(0x1p64f) * ($BITS == 32 ? 1.0f : 0x1p64f) : ($T)(1);
    if (!any_lane_$T(is_large)) return product;

    // (x / e)^x, as a power of two whose exponent has two parts.
    const $S log2_e = 1.4426950408889634$F, log2_e_low = $BITS == 32 ? 1.925963e-08f : 2.0355273740931033e-17$F;
    const $T z = at_most_$T(x, $BITS == 32 ? 44 : 186), term = rounding_term_$T();
    $T log_low;
    const $T log_high = long_log2_$T(z, &log_low), each = log_high - log2_e;
    const $T each_low = ((log_high - each) - log2_e) + (log_low - log2_e_low);
    const $T y = z * each, y_low = fma(z, each_low, fma(z, each, -y)), pushed = y + term;
    const $T power = long_exp2_$T(y - (pushed - term), y_low) * two_to_$T(pushed - 2 * $BITS);
    const $T rest = stirling_rest_$T(z), excess = rest * fma(rest, ($T)(0.5f), ($T)(1));
    const $T cubic = rest * rest * rest * (1.0$F / 6 + rest * (1.0$F / 24 + rest * (1.0$F / 120)));
    const $T stirling = power * sqrt(6.283185307179586$F / z);
    return is_large ? fma(stirling, excess + cubic, stirling) : product;
}

// Euler's reflection: gamma(x) gamma(-x), for a negative x.
inline $T reflection_$T($T x) {
    return -3.141592653589793$F / (x * exact_sinpi_$T(x));
}

// Close to 0, gamma is 1 / x, and the reflection would overflow.
inline $T special_gamma_$T($T x) {
    $T divisor, scale;
    const $T part = gamma_parts_$T(fabs(x), &divisor, &scale), result = copysign(part / divisor * scale, x);
    const $I is_reflected = x < -0x1p-60f;
    if (!any_lane_$T(is_reflected)) return result;
    const $T reflected = reflection_$T(x) * divisor / part / scale;
    return is_reflected ? (is_pole_$T(x) ? ($T)(NAN) : reflected) : result;
}

inline $T special_rgamma_$T($T x) {
    $T divisor, scale;
    const $T part = gamma_parts_$T(fabs(x), &divisor, &scale), result = copysign(divisor / part / scale, x);
    const $I is_reflected = x < -0x1p-60f;
    if (!any_lane_$T(is_reflected)) return result;
    const $T reflected = part / (reflection_$T(x) * divisor) * scale;
    return is_reflected ? (is_pole_$T(x) ? ($T)(0) : reflected) : result;
}

inline $T special_gammasgn_$T($T x) {
    const $T halved = 0.5f * floor(x), negative = halved == floor(halved) ? ($T)(1) : ($T)(-1);
    return x != x || (x < 0 && is_pole_$T(x)) ? ($T)(NAN) : x < 0 ? negative : copysign(($T)(1), x);
}

// For x above -0.25. Below 8, the recurrence takes it near 2, so the zeros at 1 and 2 keep their digits.
inline $T direct_gammaln_$T($T x) {
    const $I is_large = x >= 8;
    const $T whole = floor(x + 0.75f), fraction = x - whole;
    $T product = whole < 1 ? fabs(fma(x, x, x)) : whole < 2 || is_large ? x : ($T)(1);
    for ($T factor = is_large ? ($T)(0) : x - 1; any_lane_$T(factor >= 1.25f); factor -= 1)
        product = factor >= 1.25f ? product * factor : product;
    const $T logarithm = log(product);
    const $T near = fma(fraction, fit_gammaln_$T(fraction), whole < 2 ? -logarithm : logarithm);
    if (!any_lane_$T(is_large)) return near;
    return is_large ? fma(x - 0.5f, logarithm - 1, stirling_rest_$T(x) + 0.41893853320467274$F) : near;
}

inline $T special_gammaln_$T($T x) {
    const $I is_reflected = x <= -0.25f;
    const $T direct = direct_gammaln_$T(is_reflected ? -x : x);
    if (!any_lane_$T(is_reflected)) return direct;
    const $T reflected = is_pole_$T(x) ? fabs(x) * INFINITY : log(fabs(reflection_$T(x))) - direct;
    return x == -INFINITY ? x : is_reflected ? reflected : direct;
}

inline $T special_loggamma_$T($T x) {
    return direct_gammaln_$T(x < 0 ? ($T)(NAN) : x);
}

inline $T special_psi_$T($T x) {
    const $S root = 0.46163214496836236$F, root_low = $BITS == 32 ? 1.243815e-08f : -1.5522348162858677e-17$F;
    const $I is_reflected = x < 0;
    const $T z = is_reflected ? 1 - x : x, fraction = z - floor(z);
    const $I is_large = z >= 8;
    // The recurrence's sum of reciprocals is kept as one quotient.
    $T above = z < 1 ? ($T)(-1) : ($T)(0), below = z < 1 ? z : ($T)(1);
    for ($T step = is_large ? ($T)(0) : z - 1; any_lane_$T(step >= 1); step -= 1) {
        above = step >= 1 ? fma(above, step, below) : above;
        below = step >= 1 ? below * step : below;
    }
    $T result = ((fraction - root) - root_low) * fit_psi_near_$T(fraction) / (1 + fraction) + above / below;
    if (any_lane_$T(is_large)) {
        const $T inverse = 1 / z, rest = inverse * fma(inverse, fit_psi_far_$T(inverse * inverse), ($T)(0.5f));
        result = is_large ? log(z) - rest : result;
    }
    if (!any_lane_$T(is_reflected)) return result;
    const $T offset = x - rint(x), cotangent = near_sinpi_$T(0.5f - fabs(offset)) / near_sinpi_$T(offset);
    return is_reflected ? (is_pole_$T(x) ? ($T)(NAN) : result - 3.141592653589793$F * cotangent) : result;
}

// log |beta(a, b)| for a <= b, off the poles. Stirling's formula cancels the large terms beforehand.
inline $T ordered_betaln_$T($T a, $T b) {
    const $T sum = a + b;
    const $I is_plain = !(b >= 8 && sum >= 8);
    $T result = special_gammaln_$T(a);
    if (any_lane_$T(!is_plain)) {
        const $T ratio = a / b, rest = stirling_rest_$T(b) - stirling_rest_$T(sum), growth = log1p(ratio);
        const $T shared = rest - (b - 0.5f) * growth, logarithm = log(a >= 8 ? a / sum : sum);
        const $T one = result + fma(-a, logarithm, shared + a);
        const $T both = fma(a, logarithm, shared) - 0.5f * log(a) + (stirling_rest_$T(a) + 0.9189385332046728$F);
        result = is_plain ? result : b == INFINITY ? (a == b ? ($T)(NAN) : -a * b) : a >= 8 ? both : one;
    }
    if (!any_lane_$T(is_plain)) return result;
    return is_plain ? result + (special_gammaln_$T(b) - special_gammaln_$T(sum)) : result;
}

// Orders the arguments, and returns a factor for the sign. The pole of a whole a up to 0 cancels that of a + b.
inline $T arranged_for_beta_$T($T *a, $T *b) {
    const $I swaps = is_pole_$T(*b) && !is_pole_$T(*a);
    const $T first = swaps ? *b : *a, other = swaps ? *a : *b, halved = 0.5f * other, mirrored = 1 - first - other;
    const $I cancels = is_pole_$T(first) && other == floor(other) && mirrored > 0 && mirrored < INFINITY;
    const $T moved = cancels ? mirrored : first;
    *a = moved < other ? moved : other;
    *b = moved < other ? other : moved;
    return cancels && halved != floor(halved) ? ($T)(-1) : ($T)(1);
}

inline $T special_betaln_$T($T a, $T b) {
    arranged_for_beta_$T(&a, &b);
    return is_pole_$T(a) || is_pole_$T(b) ? ($T)(INFINITY) : ordered_betaln_$T(a, b);
}

inline $T special_beta_$T($T a, $T b) {
    const $T sign = arranged_for_beta_$T(&a, &b), sum = a + b;
    const $I is_extreme = !(fabs(a) + fabs(b) < ($BITS == 32 ? 30 : 160));
    // The logarithm stands for psi, in the correction for the sum's rounding.
    const $T correction = 1 - sum_error_$T(a, b) * log(sum > 1 ? sum : ($T)(1));
    $T result = special_gamma_$T(b) * special_rgamma_$T(sum) * special_gamma_$T(a) * correction;
    if (any_lane_$T(is_extreme)) {
        const $T of_sum = is_pole_$T(sum) ? ($T)(1) : special_gammasgn_$T(sum);
        const $T signs = special_gammasgn_$T(a) * special_gammasgn_$T(b) * of_sum;
        result = is_extreme ? signs * exp(ordered_betaln_$T(a, b)) : result;
    }
    return sign * (is_pole_$T(a) || is_pole_$T(b) ? ($T)(INFINITY) : result);
}
