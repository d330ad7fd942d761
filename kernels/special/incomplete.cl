// The regularised incomplete gamma and beta functions. common.cl says how they are written.
//
// Each lane computes the tail that converges, and takes it from 1 only where that loses few digits.
// Continued fractions are summed as series, by Steed's method.

// a^a exp(-a) / gamma(a + 1), which falls from 1 to 1 / sqrt(2 pi a).
inline $T poisson_peak_$T($T a) {
    const $I is_small = a < 8;
    $T divisor = ($T)(1), scale, below = 2.5066282746310007$F * sqrt(a), exponent = -stirling_rest_$T(a);
    if (any_lane_$T(is_small)) {
        const $T part = gamma_parts_$T(is_small ? a : ($T)(1), &divisor, &scale);
        below = is_small ? part * (a / divisor) : below;
        exponent = is_small ? fma(a, log(a), -a) : exponent;
    }
    return exp(exponent) / below;
}

// Temme's uniform expansion, by the backward recurrence of Gil, Segura and Temme. `inverse` is 1 / a.
inline $T temme_sum_$T($T eta, $T inverse, const $S *terms, int count) {
    $T next = ($T)(0), after = ($T)(0), sum = ($T)(0);
#pragma unroll
    for (int m = count - 1; m >= 0; m--) {
        const $T term = fma(($S)(m + 2) * inverse, after, ($T)(terms[m]));
        sum = fma(sum, eta, term);
        after = next;
        next = term;
    }
    return sum;
}

// P(a, x) over x^a exp(-x) / gamma(a + 1).
inline $T gamma_series_$T($T a, $T x, $I active) {
    $T term = ($T)(1), sum = ($T)(1);
    for (int n = 1; n < 300 && any_lane_$T(active); n++) {
        term *= x / (a + ($S)n);
        sum = active ? sum + term : sum;
        active = active && term > sum * (${LIMIT}_EPSILON / 4);
    }
    return sum;
}

// Q(a, x) over x^a exp(-x) / gamma(a): Legendre's fraction.
inline $T gamma_fraction_$T($T a, $T x, $I active) {
    const $T first = (x - a) + 1;
    $T inverse = 1 / first, term = inverse, sum = term;
    for (int n = 1; n < 300 && any_lane_$T(active); n++) {
        const $T ratio = ($S)n * ((a - ($S)n) * inverse);
        inverse = 1 / (first + ($S)(2 * n) + ratio);
        term *= -ratio * inverse;
        sum = active ? sum + term : sum;
        active = active && fabs(term) > sum * (${LIMIT}_EPSILON / 8);
    }
    return sum;
}

// Q(a, x) for a and x below 1, where P may be nearly 1.
inline $T small_gammaincc_$T($T a, $T x) {
    const $T of_gamma = a * fit_rgamma_$T(a), of_power = expm1(a * log(x));
    const $T excess = fma(of_power, of_gamma, of_power + of_gamma);  // x^a / gamma(a + 1) - 1
    $T sum = ($T)(0);
    for (int n = $BITS == 32 ? 11 : 18; n > 0; n--) sum = (sum + 1 / (a + ($S)n)) * x * (-1 / ($S)n);
    return -fma(a * sum, 1 + excess, excess);
}

inline $T incomplete_gamma_$T($T a, $T x, int is_upper) {
    const $T exponent = deviance_$T(a, x - a, x, ($T)(1)), decay = exp(-exponent), peak = poisson_peak_$T(a);
    const $I is_usual = a > 0 && a < INFINITY && x > 0 && x < INFINITY, counts = is_usual && decay > 0;
    const $I is_central = counts && a >= 16 && x >= 0.5f * a && x <= 2 * a;
    const $I is_small = counts && x < (is_upper ? 1.0f : 0.0f) && a < 1;
    const $I is_left = x < (is_upper ? a : a < 16 ? a + 5 : a), is_plain = counts && !is_central && !is_small;
    const $T left = gamma_series_$T(a, x, is_plain && is_left), right = gamma_fraction_$T(a, x, is_plain && !is_left);
    $T tail = peak * (is_left ? left : a * right);
    if (any_lane_$T(is_central)) {
        const $T inverse = 1 / a, root = sqrt(exponent), size = root * sqrt(2 * inverse);
        const $T rest = peak * fit_temme_$T(is_left ? -size : size, inverse);
        tail = is_central ? 0.5f * positive_erfcx_$T(root) + (is_left ? -rest : rest) : tail;
    }
    tail = counts ? tail * decay : ($T)(0);
    const $I is_lower_tail = is_usual ? is_left : x < a;
    $T result = (is_upper ? !is_lower_tail : is_lower_tail) ? tail : 1 - tail;
    if (any_lane_$T(is_small)) result = is_small ? small_gammaincc_$T(a, x) : result;
    return a >= 0 && x >= 0 && (is_usual || a != x) ? at_most_$T(result, 1) : ($T)(NAN);
}

inline $T special_gammainc_$T($T a, $T x) {
    return incomplete_gamma_$T(a, x, 0);
}

inline $T special_gammaincc_$T($T a, $T x) {
    return incomplete_gamma_$T(a, x, 1);
}

// x^a (1 - x)^b / (a beta(a, b)) over I_x(a, b): the fraction of DiDonato and Morris. `gap` is a - (a + b) x.
inline $T beta_fraction_$T($T a, $T b, $T x, $T gap, $I active) {
    $T step = 1 / (a + 1), sum = (gap + 1) * step, term = ($T)(0), inverse = ($T)(0);
    for (int n = 1; n < 30000 && any_lane_$T(active); n++) {
        const $S m = n;
        const $T next = 1 / (a + (2 * m + 1)), shared = m * ((b - m) * x * step);
        const $T above = shared * ((a + b + (m - 1)) * x), below = m + shared + (a + m) * next * (gap + 1 + m * (2 - x));
        const $T ratio = above * ((a + (m - 1)) * step) * inverse;
        inverse = 1 / (below + ratio);
        term = (n == 1 ? above * step : -ratio * term) * inverse;
        sum = active ? sum + term : sum;
        active = active && fabs(term) > sum * (${LIMIT}_EPSILON / 8);
        step = next;
    }
    return sum;
}

// 1 - I_x(a, b) for a small a and b x below 1, where I may be nearly 1. Every term has the factor a.
inline $T small_betaincc_$T($T a, $T b, $T x, $I active) {
    // gamma(a + b) / gamma(b), by Stirling's series at b + 10.
    $T growth = ($T)(0);
    for (int k = 0; k < 10; k++) growth = fma(a / (b + ($S)k), 1 + growth, growth);
    const $S bernoulli[] = {
        1.0$F / 12, -1.0$F / 360, 1.0$F / 1260, -1.0$F / 1680, 1.0$F / 1188, -691.0$F / 360360, 1.0$F / 156};
    const $T shifted = b + 10, inverse = 1 / shifted, q = shifted / (shifted + a);
    $T rest = ($T)(0), power = inverse, geometric = ($T)(1);
    for (int k = 0; k < 7; k++) {
        rest += bernoulli[k] * power * geometric;
        power *= inverse * inverse;
        geometric = 1 + q * (1 + q * geometric);
    }
    const $T of_b = (shifted - 0.5f) * log1p(a * inverse) - rest * a * inverse * q - wide_log1p_$T(growth);
    const $T excess = expm1(fma(a, log(x * (shifted + a)) - 1, of_b) + log1p(a * fit_rgamma_$T(a)));

    $T term = ($T)(1), sum = ($T)(0);
    for (int n = 1; n < 300 && any_lane_$T(active); n++) {
        term *= (($S)n - b) * x / ($S)n;
        sum = active ? sum + term / (a + ($S)n) : sum;
        active = active && fabs(term) > ${LIMIT}_EPSILON / 4;
    }
    return -fma(a * sum, 1 + excess, excess);
}

// I_x(a, b) by the saddle point, after Lugannani and Rice. It is for huge a and b, near the mean, where the fraction
// is slow. `w` is the distance from the mean in standard deviations.
inline $T central_betainc_$T($T a, $T b, $T w, $T exponent) {
    const $T p = a / (a + b), q = b / (a + b), of_a = sqrt(q) / sqrt(a), of_b = sqrt(p) / sqrt(b);
    const $T slope = 0.5f * w * (q * of_a * of_a + p * of_b * of_b) - (q * of_a - p * of_b) * (2.0$F / 3);
    const $T correction = slope * (0.375f * slope * w - 0.5f) * 0.3989422804014327$F * exp(-exponent);
    return special_ndtr_$T(copysign(sqrt(2 * exponent), w)) + correction;
}

inline $T incomplete_beta_$T($T a, $T b, $T x, int is_upper) {
    const $T sum = a + b, y = 1 - x, gap = fma(-sum, x, a) - sum_error_$T(a, b) * x;
    const $T exponent = deviance_$T(a, -gap, x, sum) + deviance_$T(b, gap, y, sum), decay = exp(-exponent);
    const $I is_usual = a > 0 && b > 0 && sum < INFINITY && x > 0 && x < 1, counts = is_usual && decay > 0;
    const $I swaps = gap + 0.75f < 1.5f * x, takes_rest = is_upper ? !swaps : swaps;
    const $T first = swaps ? b : a, second = swaps ? a : b, z = swaps ? y : x;
    const $S huge = $BITS == 32 ? 1e5f : 1e10f;
    const $I is_central = counts && a > huge && b > huge && exponent < 8;
    const $I is_small = counts && takes_rest && first < 0.25f;

    const $T fraction = beta_fraction_$T(first, second, z, swaps ? -gap : gap, counts && !is_central && !is_small);
    const $T peak = poisson_peak_$T(a) / poisson_peak_$T(sum) * poisson_peak_$T(b) * (second / sum);
    const $T tail = counts ? peak / fraction * decay : ($T)(0);
    $T result = takes_rest ? 1 - tail : tail;
    if (any_lane_$T(is_small)) result = is_small ? small_betaincc_$T(first, second, z, is_small) : result;
    if (any_lane_$T(is_central)) {
        const $T w = gap / sqrt(a * (b / sum));
        const $T central = central_betainc_$T(is_upper ? b : a, is_upper ? a : b, is_upper ? w : -w, exponent);
        result = is_central ? central : result;
    }
    // In the limits, all the weight lies at one end.
    const $T limit = x == 1 || (x > 0 && (a == 0 || b == INFINITY || (b > 0 && x * b > y * a))) ? ($T)(1) : ($T)(0);
    const $I is_valid = a >= 0 && b >= 0 && x >= 0 && x <= 1 && !(a == b && (a == 0 || a == INFINITY));
    return is_usual ? at_most_$T(result, 1) : is_valid ? (is_upper ? 1 - limit : limit) : ($T)(NAN);
}

inline $T special_betainc_$T($T a, $T b, $T x) {
    return incomplete_beta_$T(a, b, x, 0);
}

inline $T special_betaincc_$T($T a, $T b, $T x) {
    return incomplete_beta_$T(a, b, x, 1);
}
