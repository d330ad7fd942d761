// Random numbers. codegen/writer/helpers.py explains the placeholders.
//
// Each is a pure function of an element's `place` and a `key`. One that needs more than 64 bits goes on to the
// next keys. Every loop is bounded, so that it ends for any argument; for a valid one, 256 rejections in a
// row are less likely than 1e-25. What a seed gives is a promise: change no more than last bits here.
// They take vectors, whose lanes go round until all are done, and get what each would get alone.

// Philox2x32-10 (Salmon et al., 2011). The first word is the low half, of the counter and of the result.
inline $T random_bits_$T($T place, uint$N key) {
#if $N + 0  // A CPU multiplies the low halves of wide lanes, and would shuffle narrow ones at every turn.
    $T first = place, second = place >> 32;
    #pragma unroll
    for (uint turn = 0; turn < 10; turn++) {
        const $T product = (first & 0xffffffffUL) * 0xd256d193UL;
        first = (product >> 32) ^ (convert_$T(key) + turn * 0x9e3779b9UL) ^ second;
        second = product;
    }
    return second << 32 | (first & 0xffffffffUL);
#else
    uint first = place, second = place >> 32;
    #pragma unroll
    for (uint turn = 0; turn < 10; turn++) {
        const ulong product = first * 0xd256d193UL;
        first = (uint)(product >> 32) ^ (key + turn * 0x9e3779b9u) ^ second;
        second = product;
    }
    return (ulong)second << 32 | first;
#endif
}

// `mul_hi`, which a CPU's driver would take lane by lane.
inline $T high_product_$T($T a, $T b) {
#if $N + 0
    const $T a0 = a & 0xffffffffUL, a1 = a >> 32, b0 = b & 0xffffffffUL, b1 = b >> 32;
    const $T lower = a1 * b0 + (a0 * b0 >> 32), upper = a0 * b1 + (lower & 0xffffffffUL);
    return a1 * b1 + (lower >> 32) + (upper >> 32);
#else
    return mul_hi(a, b);
#endif
}

// An integer from 0 to `top`, inclusive, without bias (Lemire, 2019).
inline __attribute__((always_inline)) $T random_integer_$T($T place, uint$N key, $T top) {
    const $T count = top + 1UL;
    $T bits = random_bits_$T(place, key);
    if (any_lane_$I(bits * count < count)) {
        const $T surplus = -count % max(count, ($T)(1));
        for (uint attempt = 1; attempt < 256 && any_lane_$I(bits * count < surplus); attempt++)
            bits = bits * count < surplus ? random_bits_$T(place, key + attempt) : bits;
    }
    return count == 0UL ? bits : high_product_$T(bits, count);
}

// In [0, 1). Nothing is rounded, so all devices agree.
inline $T random_uniform_$T(ulong$N place, uint$N key) {
    const $U digits = convert_$U(random_bits_ulong$N(place, key) >> (64 - ${LIMIT}_MANT_DIG));
    return convert_$T(digits) * (${LIMIT}_EPSILON / 2);
}

// In (0, 1), and finely spaced near 0, where a logarithm makes a tail of it.
inline $T random_open_$T(ulong$N place, uint$N key) {
    const $T fraction = convert_$T(random_bits_ulong$N(place, key) | 1UL) * 0x1p-64$F;
    return fmin(fraction, ($T)(1 - ${LIMIT}_EPSILON / 2));
}

// Box and Muller's method, with the angle in half a circle, where the sine's series needs no reduction.
// In 64 bits it takes two keys.
inline $T random_normal_$T(ulong$N place, uint$N key) {
    const ulong$N bits = random_bits_ulong$N(place, key);
#if $BITS == 32
    const $T fraction = convert_$T(convert_uint$N(bits >> 32) | 1u) * 0x1p-32f;
    const $T t = convert_$T(as_int$N(convert_uint$N(bits) | 1u)) * 0x1p-31f, s = t * t;
#ifdef __NV_CL_C_VERSION  // Its native functions are good to 2^-22, which near 1 is too little for a logarithm.
    const $T gap = 1 - fraction, series = gap * fma(gap, fma(gap, fma(gap, ($T)(0.5f), ($T)(2 / 3.0f)), ($T)(1)), ($T)(2));
    const $T high = fma(s, fma(s, fma(s, ($T)(-3.5988432e-6f), ($T)(1.6044118e-4f)), ($T)(-4.6817541e-3f)), ($T)(0.079692626f));
    const $T radius = native_sqrt(gap < 0x1p-5f ? series : -1.3862944f * native_log2(fraction));
    return radius * t * fma(s, fma(s, high, ($T)(-0.6459641f)), ($T)(1.5707963f));
#endif
    const $T rest = 0.079692626f + s * (-4.6817541e-3f + s * (1.6044118e-4f - s * 3.5988432e-6f));
    const $T sine = t * (1.5707963f + s * (-0.6459641f + s * rest));
#else
    const $T fraction = random_open_$T(place, key + 1u);
    const $T angle = convert_$T(as_long$N(bits | 1UL)) * (0x1p-64 * 3.141592653589793), s = angle * angle;
    const $T high = 1 / 355687428096000.0 + s * (-1 / 121645100408832000.0 + s * (1 / 51090942171709440000.0));
    const $T middle = -1 / 39916800.0 + s * (1 / 6227020800.0 + s * (-1 / 1307674368000.0 + s * high));
    const $T low = -1 / 6.0 + s * (1 / 120.0 + s * (-1 / 5040.0 + s * (1 / 362880.0 + s * middle)));
    const $T sine = angle + angle * s * low;
#endif
    return sqrt(-2.0$F * log(fraction)) * sine;
}

// Marsaglia and Tsang's method (2000). A shape below 1 is reached from the one that is 1 greater.
inline $T random_gamma_$T(ulong$N place, uint$N key, $T shape) {
    const $T d = (shape < 1 ? shape + 1 : shape) - 1 / 3.0$F, c = 1 / (3 * sqrt(d));
    $T factor = 1, result = shape;
    if (any_lane_$I(shape < 1)) factor = shape < 1 ? exp(log(random_open_$T(place, key)) / shape) : factor;
    $I is_due = shape > 0 && shape < INFINITY;
    for (uint attempt = 0; attempt < 256 && any_lane_$I(is_due); attempt++, key += 3u) {
        const $T x = random_normal_$T(place, key + 1u), u = random_open_$T(place, key + 3u), y = c * x;
        const $I is_candidate = is_due && y > -1;
        $I accepts = is_candidate && u < 1 - 0.0331$F * x * x * x * x;
        if (any_lane_$I(is_candidate && !accepts)) {
            const $T growth = y * (3 + y * (3 + y));  // (1 + y)^3 - 1, without the cancellation
            accepts |= is_candidate && log(u) < x * x / 2 + d * (3 * log1p(y) - growth);
        }
        result = accepts ? d * (1 + y) * (1 + y) * (1 + y) * factor : result;
        is_due &= ~accepts;
    }
    return result;
}

// The logarithm of Poisson's probability of `k`, which is `excess` above the mean, over `divisor`.
// Stirling's series is arranged so that the large terms cancel before they are rounded.
inline $T log_poisson_$T($T k, $T mean, $T excess, $T divisor) {
    const $I is_small = k < 16;
    $T rest = 0, factorial = 1;
    if (any_lane_$I(!is_small)) {
        const $T r = 1 / k, series = r * (1 / 12.0$F - r * r * (1 / 360.0$F - r * r * (1 / 1260.0$F)));
        rest = excess - k * log1p(excess / mean) - series;
        factorial = sqrt(6.283185307179586$F * k);
    }
    if (any_lane_$I(is_small)) {
        $T product = 1;
        for ($S i = 2; i < 16; i++) product = i <= k ? product * i : product;
        rest = is_small ? k * log(mean) - mean : rest;
        factorial = is_small ? product : factorial;
    }
    return rest - log(factorial * divisor);
}

// Inversion, for the lanes that are due; others get 0. The probability of 0 is `first`, and that of k + 1 is
// (n - k * fall) * rate / (k + 1) times that of k. Both sides are scaled by k! / 8^k, which saves the division.
inline $T inverted_$T(ulong$N place, uint$N key, $I is_due, $T first, $T n, $S fall, $T rate) {
    $T found = 0;
    // Rounding may leave `u` beyond the total.
    for (uint attempt = 0; attempt < 256 && any_lane_$I(is_due); attempt++) {
        $T u = random_uniform_$T(place, key + attempt), mass = first;
        for ($S k = 0; k < 64 && any_lane_$I(is_due); k++) {
            const $I stops = is_due && u < mass;
            found = stops ? ($T)(k) : found;
            is_due &= ~stops;
            u = (u - mass) * ((k + 1) * 0.125$F);
            mass *= (n - k * fall) * (rate * 0.125$F);
        }
    }
    return found;
}

// Inversion for a small mean; else Hoermann's transformed rejection (PTRS, 1993).
inline long$N random_poisson_$T(ulong$N place, uint$N key, $T given) {
    $I is_due = given >= 10 && given < 0x1p63$F;
    const $I is_small = given > 0 && given < 10;
    const $T mean = is_due ? given : ($T)(0), whole = floor(mean), part = mean - whole;
    $T found = 0;  // above `whole`
    if (any_lane_$I(is_small)) found = inverted_$T(place, key, is_small, exp(-given), ($T)(1), 0, given);
    if (any_lane_$I(is_due)) {
        const $T b = 0.931$F + 2.53$F * sqrt(mean), a = 0.02483$F * b - 0.059$F;
        const $T height = 1.1239$F + 1.1328$F / (b - 3.4$F), sure = 0.9277$F - 3.6224$F / (b - 2);
        for (uint attempt = 0; attempt < 256 && any_lane_$I(is_due); attempt++, key += 2u) {
            const $T u = random_open_$T(place, key) - 0.5$F, v = random_open_$T(place, key + 1u);
            const $T edge = 0.5$F - fabs(u), step = floor((2 * a / edge + b) * u + part + 0.43$F);
            const $I is_candidate = is_due && step >= -mean && mean + step < 0x1p63$F;
            $I accepts = is_candidate && edge >= 0.07$F && v <= sure;
            if (any_lane_$I(is_candidate && !accepts)) {
                const $T hat = v * height * edge * edge / (a + b * edge * edge);
                const $T k = is_candidate ? whole + step : whole;
                accepts |= is_candidate && log_poisson_$T(k, mean, step - part, hat) >= 0;
            }
            found = accepts ? step : found;
            is_due &= ~accepts;
        }
    }
    return convert_long$N(given >= 0x1p63$F) != 0 ? (long$N)(LONG_MAX) : convert_long$N(whole) + convert_long$N(found);
}

// But for a constant, the logarithm of the probability of `good` successes and `bad` failures in `n` trials,
// over `divisor`: that of two Poisson counts.
inline $T log_binomial_$T($T good, $T bad, $T n, $T mean, $T excess, $T divisor) {
    return log_poisson_$T(good, mean, excess, divisor) + log_poisson_$T(bad, n - mean, -excess, ($T)(1));
}

// For p up to a half: inversion for a small mean; else Hoermann's transformed rejection (BTRS, 1993).
inline long$N rare_successes_$T(ulong$N place, uint$N key, long$N trials, $T p) {
    const $T n = convert_$T(trials), given = p > 0 && n > 0 ? n * p : ($T)(0);
    $I is_due = given >= 10;
    const $I is_small = given > 0 && given < 10;
    const $T mean = is_due ? given : ($T)(0), whole = floor(mean), part = mean - whole;
    $T found = 0;  // above `whole`
    if (any_lane_$I(is_small)) found = inverted_$T(place, key, is_small, exp(n * log1p(-p)), n, 1, p / (1 - p));
    if (any_lane_$I(is_due)) {
        const $T room = convert_$T(trials - convert_long$N(whole)), spread = sqrt(mean * (1 - p));
        const $T b = 1.15$F + 2.53$F * spread, a = 0.0248$F * b + 0.01$F * p - 0.0873$F;
        const $T height = (2.83$F + 5.1$F / b) * spread, sure = 0.92$F - 4.2$F / b, mode = floor(part + p);
        const $T peak = log_binomial_$T(whole + mode, room - mode, n, mean, mode - part, ($T)(1));
        for (uint attempt = 0; attempt < 256 && any_lane_$I(is_due); attempt++, key += 2u) {
            const $T u = random_open_$T(place, key) - 0.5$F, v = random_open_$T(place, key + 1u);
            const $T edge = 0.5$F - fabs(u), any_step = floor((2 * a / edge + b) * u + part + 0.5$F);
            const $I is_candidate = is_due && any_step >= -mean && any_step <= room && mean + any_step < 0x1p63$F;
            const $T step = is_candidate ? any_step : mode;
            $I accepts = is_candidate && edge >= 0.07$F && v <= sure;
            if (any_lane_$I(is_candidate && !accepts)) {
                const $T hat = v * height * edge * edge / (a + b * edge * edge);
                const $T weight = log_binomial_$T(whole + step, room - step, n, mean, step - part, hat);
                accepts |= is_candidate && weight >= peak;
            }
            found = accepts ? step : found;
            is_due &= ~accepts;
        }
    }
    return min(convert_long$N(whole) + convert_long$N(found), max(trials, (long$N)(0)));
}

inline long$N random_binomial_$T(ulong$N place, uint$N key, long$N n, $T p) {
    const long$N rare = rare_successes_$T(place, key, n, p > 0.5$F ? 1 - p : p);
    return convert_long$N(p > 0.5$F) != 0 ? n - rare : rare;
}

// Stadlober's ratio of uniforms (1990). The probabilities are those of two binomials with a given sum.
inline long$N random_hypergeometric_$T(ulong$N place, uint$N key, long$N good, long$N bad, long$N taken) {
    const long$N total = good + bad;
    // By symmetry, count the rarer kind in the smaller part, so that no mean is a difference of large numbers.
    const long$N few = min(good, bad), n = min(taken, total - taken), most = min(few, n);
    const $T size = convert_$T(total), many = convert_$T(total - few), share = convert_$T(n) / size;
    $I is_due = convert_$I(most > 0);
    const $T mean = is_due ? convert_$T(few) * share : ($T)(0), others = convert_$T(n) - mean;
    const $T variance = mean * (1 - share) * many / convert_$T(total - 1), part = mean - floor(mean);
    const $T width = 1.7155277699214135$F * sqrt(variance + 0.5$F) + 0.8989161620588988$F;
    const long$N mode = (n + 1) * (few + 1) / max(total + 2, (long$N)(1)), whole = convert_long$N(mean);
    long$N found = 0;
    $T peak = 0;
    for (uint attempt = 0; attempt <= 256 && any_lane_$I(is_due); attempt++, key += 2u) {
        $T u = 1, step = convert_$T(mode - whole);  // the first only finds the peak
        if (attempt) {
            u = random_open_$T(place, key);
            step = floor(part + 0.5$F + width * (random_open_$T(place, key + 1u) - 0.5$F) / u);
        }
        const long$N any_k = whole + convert_long$N(fabs(step) < 0x1p40$F ? step : ($T)(0x1p40$F));
        const $I is_candidate = is_due && convert_$I(any_k >= 0 && any_k <= most);
        if (!any_lane_$I(is_candidate)) continue;
        const long$N k = convert_long$N(is_candidate) != 0 ? any_k : whole;
        const $T excess = step - part, one = 1;
        const $T weight = log_binomial_$T(convert_$T(k), convert_$T(few - k), convert_$T(few), mean, excess, one)
            + log_binomial_$T(convert_$T(n - k), convert_$T(total - few - n + k), many, others, -excess, u * u);
        if (attempt) {
            found = convert_long$N(is_candidate) != 0 ? k : found;
            is_due &= ~(is_candidate && weight >= peak);
        } else {
            peak = weight;
        }
    }
    const long$N rare = n < taken ? few - found : found;
    return few < good ? taken - rare : rare;
}

// Devroye's rejection from a Pareto distribution (1986), which is cut off where a long ends.
inline long$N random_zipf_$T(ulong$N place, uint$N key, $T a) {
    const $T power = a - 1, reach = -expm1(-43.668$F * power), first = -expm1(-0.6931471805599453$F * power);
    $I is_due = a > 1 && a < 100;
    $T found = 1;
    for (uint attempt = 0; attempt < 256 && any_lane_$I(is_due); attempt++, key += 2u) {
        const $T x = floor(exp(-log1p(-reach * random_open_$T(place, key)) / power));
        const $T mass = -expm1(-power * log1p(1 / x));
        const $I accepts = is_due && x < 0x1p63$F && random_open_$T(place, key + 1u) * x * mass <= first;
        found = accepts ? x : found;
        is_due &= ~accepts;
    }
    return convert_long$N(found);
}

// Best and Fisher's rejection from a wrapped Cauchy distribution (1979). In tangents of the half angle,
// it is accurate for any concentration.
inline $T random_vonmises_$T(ulong$N place, uint$N key, $T kappa) {
    const $T least = 0.5$F + 0.25$F / (hypot(kappa, ($T)(0.5$F)) + kappa), scale = sqrt(least / (least + 2 * kappa));
    $I is_due = kappa >= 0 && kappa < ${LIMIT}_MAX / 4;
    $T found = kappa >= 0 ? ($T)(0) : ($T)(NAN);
    for (uint attempt = 0; attempt < 256 && any_lane_$I(is_due); attempt++, key += 2u) {
        const $T w = scale * tan(3.141592653589793$F * (random_open_$T(place, key) - 0.5$F));
        const $T y = least + 2 * kappa * (w * w / (1 + w * w));
        const $I accepts = is_due && random_open_$T(place, key + 1u) <= y * exp(1 - y);
        found = accepts ? w : found;
        is_due &= ~accepts;
    }
    return 2 * atan(found);
}
