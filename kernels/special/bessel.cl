// Bessel functions of orders 0 and 1, and the exponential integrals. common.cl says how they are written.

// (p cos(x) + q sin(x)) / sqrt(pi x). The phase's multiple of pi / 4 is in p and q, so a large x loses nothing.
inline $T bessel_wave_$T($T x, $T p, $T q) {
#if $BITS == 32 && ${N}0
    const $T cosine = vector_cos_float$N(x), sine = vector_sin_float$N(x);
#else
    const $T cosine = cos(x), sine = sin(x);
#endif
    return fma(p, cosine, q * sine) * (0.5641895835477563$F / sqrt(x));
}

// J or Y of an order, for x from 4 up.
inline $T far_bessel_$T($T x, int order, int is_y) {
    const $T inverse = 1 / x, p = order ? fit_hankel_p1_$T(inverse) : fit_hankel_p0_$T(inverse);
    const $T q = inverse * (order ? fit_hankel_q1_$T(inverse) : fit_hankel_q0_$T(inverse));
    const int quarters = order + is_y;
    const $T sum = p + q, difference = q - p;
    return bessel_wave_$T(x, quarters == 0 ? sum : quarters == 1 ? difference : -sum,
                          quarters == 0 ? -difference : quarters == 1 ? sum : difference);
}

inline $T near_j0_$T($T x) {
    return fma(x * x, fit_j0_near_$T(x * x), ($T)(1));
}

inline $T special_j0_$T($T x) {
    const $I is_far = fabs(x) > 4;
    const $T near = near_j0_$T(x);
    return any_lane_$T(is_far) ? (is_far ? far_bessel_$T(fabs(x), 0, 0) : near) : near;
}

inline $T special_j1_$T($T x) {
    const $I is_far = fabs(x) > 4;
    const $T near = x * fit_j1_near_$T(x * x);
    return any_lane_$T(is_far) ? (is_far ? far_bessel_$T(fabs(x), 1, 0) * copysign(($T)(1), x) : near) : near;
}

inline $T special_y0_$T($T x) {
    $T result = x;
    if (any_lane_$T(x <= 4)) result = fma(0.6366197723675814$F * log(x), near_j0_$T(x), fit_y0_near_$T(x * x));
    return any_lane_$T(x > 4) ? (x > 4 ? far_bessel_$T(x, 0, 1) : result) : result;
}

inline $T special_y1_$T($T x) {
    $T result = x;
    if (any_lane_$T(x <= 4)) {
        const $T rest = fma(0.6366197723675814$F * log(x), fit_j1_near_$T(x * x), fit_y1_near_$T(x * x));
        result = x == 0 ? ($T)(-INFINITY) : fma(x, rest, -0.6366197723675814$F / x);
    }
    return any_lane_$T(x > 4) ? (x > 4 ? far_bessel_$T(x, 1, 1) : result) : result;
}

inline $T near_bessel_i_$T($T x, int order) {
    return order ? x * fit_i1_near_$T(x * x) : fma(x * x, fit_i0_near_$T(x * x), ($T)(1));
}

// I of an order. If it is scaled, times exp(-|x|).
inline $T bessel_i_$T($T x, int order, int is_scaled) {
    const $T size = fabs(x);
    $T result = near_bessel_i_$T(size, order);
    if (is_scaled && any_lane_$T(size <= 8)) result *= exp(-size);
    if (any_lane_$T(size > 8)) {
        const $T inverse = 1 / size, scaled = (order ? fit_i1_far_$T(inverse) : fit_i0_far_$T(inverse)) / sqrt(size);
        const $T root = is_scaled ? ($T)(1) : exp(0.5f * size);  // exp(x) overflows before the result does
        result = size > 8 ? scaled * root * root : result;
    }
    return order ? copysign(result, x) : result;
}

// K of an order. If it is scaled, times exp(x).
inline $T bessel_k_$T($T x, int order, int is_scaled) {
    const $T inverse = 1 / sqrt(x);
    $T result = inverse * (order ? fit_k1_far_$T(inverse) : fit_k0_far_$T(inverse));
    if (any_lane_$T(x < 1)) {
        const $T product = log(x) * near_bessel_i_$T(x, order);
        const $T near = order ? 1 / x + fma(x, fit_k1_near_$T(x * x), product) : fit_k0_near_$T(x * x) - product;
        result = x == 0 ? ($T)(INFINITY) : x < 1 ? near : result;
    }
    const $I needs_factor = is_scaled ? x < 1 : x >= 1;
    return any_lane_$T(needs_factor) ? (needs_factor ? result * exp(is_scaled ? x : -x) : result) : result;
}

inline $T special_exp1_$T($T x) {
    $T result = x;
    if (any_lane_$T(x < 1)) result = fit_exp1_near_$T(x) - log(x);
    if (!any_lane_$T(x >= 1)) return result;
    return x >= 1 ? fit_exp1_far_$T(1 / sqrt(x)) / (x + 1) * exp(-x) : result;
}

// Up to 6 it is written about its zero, which so keeps its digits.
inline $T special_expi_$T($T x) {
    const $S root = 0.3725074107813666$F, root_low = $BITS == 32 ? -1.23810935e-08f : 1.3140183414386028e-17$F;
    const $I is_tiny = x >= 0 && x < 0.18f;
    const $T offset = (x - root) - root_low;
    $T logarithm = log1p(offset / root), result = x;
    if (any_lane_$T(is_tiny)) logarithm = is_tiny ? log(x) + 0.9874983466453419$F : logarithm;
    if (any_lane_$T(x < 6)) result = x < 6 ? fma(offset, fit_expi_near_$T(x), logarithm) : x;
    if (any_lane_$T(x >= 6)) {
        const $T inverse = 1 / x, half_power = exp(0.5f * x);
        const $T high = x < 40 ? fit_expi_high_$T(inverse) : fit_expi_far_$T(inverse);
        const $T scaled = x < 16 ? fit_expi_low_$T(inverse) : high;
        result = x >= 6 && x < INFINITY ? scaled * half_power / x * half_power : result;
    }
    return any_lane_$T(x < 0) ? (x < 0 ? -special_exp1_$T(-x) : result) : result;
}
