// The error function, its kin and their inverses. common.cl says how they are written.

// For x from 0 up.
inline $T positive_erfcx_$T($T x) {
    const $T held = at_most_$T(x, 0x1p60f), u = held / (held + 4);
    return 0.5f * fma(u, fit_erfcx_$T(u), ($T)(1)) / (x + 0.5f);
}

inline $T special_erf_$T($T x) {
    const $T near = fma(x, fit_erf_near_$T(x * x), x);
    const $I is_far = fabs(x) > 1;
    if (!any_lane_$T(is_far)) return near;
    const $T far = 1 - exp(fit_erf_far_$T(at_most_$T(fabs(x), $BITS == 32 ? 4 : 6)));
    return is_far ? copysign(far, x) : near;
}

inline $T special_erfc_$T($T x) {
    const $T tail = gaussian_$T(x, -1) * positive_erfcx_$T(fabs(x));
    return x < 0 ? 2 - tail : tail;
}

inline $T special_erfcx_$T($T x) {
    const $T mirrored = positive_erfcx_$T(fabs(x));
    if (!any_lane_$T(x < 0)) return mirrored;
    return x < 0 ? 2 * gaussian_$T(x, 1) - mirrored : mirrored;
}

inline $T special_dawsn_$T($T x) {
    const $T size = fabs(x), square = x * x;
    $T product = fit_dawson_low_$T(size);
    if (any_lane_$T(size > 4)) {
        const $T inverse = 1 / size;
        product = size > 8 ? fit_dawson_far_$T(inverse) : size > 4 ? fit_dawson_high_$T(inverse) : product;
    }
    return (size < 2 ? x * fit_dawson_near_$T(square) : product) / (size < 2 ? 1 + square : x);
}

inline $T special_erfi_$T($T x) {
    const $T root = gaussian_$T(x, 0.5f);  // exp(x^2) overflows before the result does
    return fabs(x) == INFINITY ? x : 1.1283791670955126$F * special_dawsn_$T(x) * root * root;
}

inline $T special_ndtr_$T($T x) {
    const $T tail = gaussian_$T(x, -0.5f) * (0.5f * positive_erfcx_$T(fabs(x) * 0.7071067811865476$F));
    return x > 0 ? 1 - tail : tail;
}

inline $T special_log_ndtr_$T($T x) {
    const $T scaled = 0.5f * positive_erfcx_$T(fabs(x) * 0.7071067811865476$F);
    $T result = x;
    if (any_lane_$T(x <= 0)) result = x <= 0 ? fma(-0.5f * x, x, log(scaled)) : result;
    if (any_lane_$T(x > 0)) result = x > 0 ? log1p(-scaled * gaussian_$T(x, -0.5f)) : result;
    return result;
}

// erfinv(x), where `rest` is 1 - x^2, which the caller knows more exactly. The variables are those of M. Giles.
inline $T inverse_erf_$T($T x, $T rest) {
    const $T w = -log(rest), centre = x * fit_erfinv_centre_$T(w);
    if (!any_lane_$T(w > 6.25f)) return centre;
    const $T s = sqrt(w), inverse = 1 / s;
    const $T tail = s * (s > 6 ? fit_erfinv_far_$T(inverse) : fit_erfinv_tail_$T(inverse));
    return w > 6.25f ? copysign(tail, x) : centre;
}

inline $T special_erfinv_$T($T x) {
    return inverse_erf_$T(x, fma(-x, x, ($T)(1)));
}

inline $T special_erfcinv_$T($T q) {
    return inverse_erf_$T(1 - q, q * (2 - q));
}

inline $T special_ndtri_$T($T p) {
    return 1.4142135623730951$F * inverse_erf_$T(2 * p - 1, 4 * p * (1 - p));
}
