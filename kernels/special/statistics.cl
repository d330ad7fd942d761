// Logistic functions, entropies, losses and the Box-Cox transforms. common.cl says how they are written.

inline $T special_expit_$T($T x) {
    const $T decay = exp(-fabs(x));
    return (x < 0 ? decay : ($T)(1)) / (1 + decay);
}

inline $T special_log_expit_$T($T x) {
    return (x < 0 ? x : ($T)(-0.0f)) - log1p(exp(-fabs(x)));
}

inline $T special_logit_$T($T p) {
    const $T least = p < 0.5f ? p : 1 - p;
    const $I is_tiny = least < 0x1p-100f;
    $T size = log1p((1 - 2 * least) / least);
    if (any_lane_$T(is_tiny)) size = is_tiny ? -log(least) : size;
    return p < 0.5f ? -size : size;
}

inline $T special_exprel_$T($T x) {
    const $T usual = fabs(x) < ${LIMIT}_EPSILON / 2 ? ($T)(1) : expm1(x) / x;
    if (!any_lane_$T(x > 80)) return usual;
    const $T root = exp(0.5f * x);  // exp(x) overflows before the result does
    return x == INFINITY ? x : x > 80 ? root / x * root : usual;
}

inline $T special_xlogy_$T($T x, $T y) {
    return x == 0 && y == y ? ($T)(0) : x * log(y);
}

inline $T special_xlog1py_$T($T x, $T y) {
    return x == 0 && y == y ? ($T)(0) : x * wide_log1p_$T(y);
}

// x times a logarithm of y, for complex numbers.
inline $T complex_xlog_$T($T x, $T y, $T logarithm) {
    return x.x == 0 && x.y == 0 && !complex_isnan_$T(y) ? ($T)(0) : complex_multiply_$T(x, logarithm);
}

inline $T special_entr_$T($T x) {
    return x < 0 ? ($T)(-INFINITY) : x == 0 ? ($T)(0) : -x * log(x);
}

// The logarithm of the larger over the smaller is log1p of a positive number, in which nothing cancels.
inline $T special_rel_entr_$T($T x, $T y) {
    const $T excess = fabs(x - y) / (x < y ? x : y);
    const $I is_usual = x > 0 && y > 0, is_extreme = is_usual && !(excess < 0x1p100f);
    $T logarithm = copysign(log1p(excess), x - y);
    if (any_lane_$T(is_extreme)) logarithm = is_extreme ? log(x) - log(y) : logarithm;
    return is_usual ? x * logarithm : x != x || y != y ? x + y : x == 0 && y >= 0 ? ($T)(0) : ($T)(INFINITY);
}

inline $T special_kl_div_$T($T x, $T y) {
    const $T edge = x != x || y != y ? x + y : x == 0 && y >= 0 ? y : ($T)(INFINITY);
    return x > 0 && y > 0 ? deviance_$T(x, y - x, y, ($T)(1)) : edge;
}

inline $T special_huber_$T($T delta, $T r) {
    const $T size = fabs(r);
    return delta < 0 ? ($T)(INFINITY) : size <= delta ? 0.5f * r * r : delta * (size - 0.5f * delta);
}

inline $T special_pseudo_huber_$T($T delta, $T r) {
    const $T ratio = fabs(r) / delta, bent = r * (r / (1 + sqrt(fma(ratio, ratio, ($T)(1)))));
    return delta < 0 ? ($T)(INFINITY) : delta == 0 || r == 0 ? ($T)(0) : ratio > 0x1p60f ? delta * fabs(r) : bent;
}

// ((x + x_low)^lambda - 1) / lambda. The exponent has two parts, since its rounding error would grow with it.
inline $T box_cox_$T($T x, $T x_low, $T lambda) {
    const $S ln2 = 0.6931471805599453$F, ln2_low = $BITS == 32 ? -1.9046542e-09f : 2.3190468138462996e-17$F;
    $T binary_low;
    const $T binary = long_log2_$T(x, &binary_low), rough = binary * ln2;
    const $T rest = fma(binary, ($T)(ln2), -rough) + fma(binary, ($T)(ln2_low), binary_low * ln2) + x_low / x;
    const $T edge = x == 0 ? ($T)(-INFINITY) : x < 0 ? ($T)(NAN) : x;
    const $T high = x > 0 && x < INFINITY ? rough + rest : edge, t = lambda * high;
    const $T t_low = fabs(t) < 4096 ? fma(lambda, high, -t) + lambda * ((rough - high) + rest) : ($T)(0);
    const $T power = expm1(t);
    $T result = fma(power + 1, t_low, power) / lambda;
    if (any_lane_$T(t > 80)) {
        const $T root = exp(0.5f * t);
        result = t > 80 ? root / lambda * (1 + t_low) * root : result;
    }
    return lambda == 0 || fabs(t) < ${LIMIT}_EPSILON / 2 ? high : result;
}

inline $T special_boxcox_$T($T x, $T lambda) {
    return box_cox_$T(x, ($T)(0), lambda);
}

inline $T special_boxcox1p_$T($T x, $T lambda) {
    return box_cox_$T(1 + x, sum_error_$T(($T)(1), x), lambda);
}

// The logarithm of the inverse transform: log(1 + lambda y) / lambda.
inline $T box_cox_exponent_$T($T y, $T lambda) {
    const $T product = lambda * y, low = fma(lambda, y, -product);
    const $I is_huge = product > 0x1p100f;
    $T logarithm = log1p(product) + (product > -1 ? low / (1 + product) : ($T)(0));
    if (any_lane_$T(is_huge)) logarithm = is_huge ? log(fabs(lambda)) + log(fabs(y)) : logarithm;
    return lambda == 0 || fabs(product) < ${LIMIT}_EPSILON / 2 ? y : logarithm / lambda;
}
