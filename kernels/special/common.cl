// What the special functions share. codegen/writer/helpers.py explains the placeholders.
//
// All work on scalars and on vectors. A branch only skips work that no lane needs, and a lane that has converged
// stops changing, so no result depends on its neighbours. Limits are written with `?:`, which keeps a NaN.

// PoCL's `any` has a branch for each lane. The conditions are on ten times the width, or 0 for a scalar.
inline int any_lane_$T($I mask) {
#if ${N}0 == 160
    mask.lo |= mask.hi;
#endif
#if ${N}0 >= 80
    mask.s0123 |= mask.s4567;
#endif
#if ${N}0 >= 40
    mask.s01 |= mask.s23;
#endif
#if ${N}0
    return (mask.s0 | mask.s1) != 0;
#else
    return mask != 0;
#endif
}

inline $T horner_$T($T x, const $S *terms, int count) {
    $T sum = ($T)(terms[0]);
#pragma unroll
    for (int i = 1; i < count; i++) sum = fma(sum, x, ($T)(terms[i]));
    return sum;
}

inline $T at_most_$T($T x, $S limit) {
    return x > limit ? ($T)(limit) : x;
}

inline $I is_normal_$T($T positive) {
    return positive >= ${LIMIT}_MIN && positive < INFINITY;
}

// What rounding drops from a + b.
inline $T sum_error_$T($T a, $T b) {
    const $T sum = a + b, part = sum - a;
    return (a - (sum - part)) + (b - part);
}

// exp(factor x^2), for a factor that is a power of two. The square's rounding error would grow with the exponent.
inline $T gaussian_$T($T x, $S factor) {
    const $T size = at_most_$T(fabs(x), 64), scaled = factor * size, high = scaled * size;
    return exp(high) * (1 + fma(scaled, size, -high));
}

// sin(pi x), for x within a half of 0.
inline $T near_sinpi_$T($T x) {
    return 3.141592653589793$F * x * fit_sinpi_$T(x * x);
}

inline $T exact_sinpi_$T($T x) {
    const $T whole = rint(x), halved = 0.5f * whole, sine = near_sinpi_$T(x - whole);
    return halved == floor(halved) ? sine : -sine;
}

// log(1 + x), where some drivers' own overflows.
inline $T wide_log1p_$T($T x) {
    const $I is_huge = x > 0x1p100f;
    const $T usual = log1p(x);
    return any_lane_$T(is_huge) ? (is_huge ? log(x) : usual) : usual;
}

// gap - a log(m / a), where m = x * scale = a + gap. It is never negative, and nothing cancels near m = a.
inline $T deviance_$T($T a, $T gap, $T x, $T scale) {
    const $T s = 0.5f * gap / fma(($T)(0.5f), gap, a), square = s * s;
    const $T near = s * (gap - a * (2 * square * fit_atanh_$T(square)));
    const $I is_far = !(square <= 0.1111f);
    if (!any_lane_$T(is_far)) return near;
    const $T ratio = x * scale / a;
    const $I is_extreme = is_far && !(is_normal_$T(ratio) && is_normal_$T(x * scale));
    $T logarithm = log(ratio);
    if (any_lane_$T(is_extreme)) logarithm = is_extreme ? log(x) + (log(scale) - log(a)) : logarithm;
    return is_far ? fma(-a, logarithm, gap) : near;
}
