// Random numbers. codegen/writer/helpers.py explains the placeholders.
//
// Each is a pure function of an element's `place` and a `key`. One that needs more than 64 bits goes on to the
// next keys. Every loop is bounded, so that it ends for any argument; for a valid one, 256 rejections in a
// row are less likely than 1e-25. What a seed gives is a promise: change no arithmetic here.

// Philox2x32-10 (Salmon et al., 2011). The first word is the low half, of the counter and of the result.
inline $T random_bits_$T($T place, uint$N key) {
    uint$N first = convert_uint$N(place), second = convert_uint$N(place >> 32);
    #pragma unroll
    for (uint turn = 0; turn < 10; turn++) {
        const $T product = convert_$T(first) * 0xd256d193UL;
        first = convert_uint$N(product >> 32) ^ (key + turn * 0x9e3779b9u) ^ second;
        second = convert_uint$N(product);
    }
    return convert_$T(second) << 32 | convert_$T(first);
}

// An integer from 0 to `top`, inclusive, without bias (Lemire, 2019).
inline $T random_integer_$T(ulong place, uint key, ulong top) {
    const ulong count = top + 1;
    ulong bits = random_bits_ulong(place, key);
    if (count == 0) return bits;
    if (bits * count < count) {
        const ulong surplus = (0 - count) % count;
        for (uint attempt = 1; attempt < 256 && bits * count < surplus; attempt++)
            bits = random_bits_ulong(place, key + attempt);
    }
    return mul_hi(bits, count);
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

// Box and Muller's method, with the angle in half a circle. In 64 bits it takes two keys.
inline $T random_normal_$T(ulong$N place, uint$N key) {
    const ulong$N bits = random_bits_ulong$N(place, key);
#if $BITS == 32
    const $T fraction = convert_$T(convert_uint$N(bits >> 32) | 1u) * 0x1p-32f;
    const $T t = convert_$T(as_int$N(convert_uint$N(bits) | 1u)) * 0x1p-31f, s = t * t;
    // The series of sin(t pi / 2), which needs no reduction of its argument.
    const $T rest = 0.079692626f + s * (-4.6817541e-3f + s * (1.6044118e-4f - s * 3.5988432e-6f));
    const $T sine = t * (1.5707963f + s * (-0.6459641f + s * rest));
#else
    const $T fraction = random_open_$T(place, key + 1u);
    const $T sine = sin(convert_$T(as_long$N(bits | 1UL)) * (0x1p-64$F * 3.141592653589793$F));
#endif
    return sqrt(-2.0$F * log(fraction)) * sine;
}

// Marsaglia and Tsang's method (2000). A shape below 1 is reached from the one that is 1 greater.
inline $T random_gamma_$T(ulong place, uint key, $T shape) {
    if (!(shape > 0 && shape < INFINITY)) return shape;
    const $T d = (shape < 1 ? shape + 1 : shape) - 1 / 3.0$F, c = 1 / (3 * sqrt(d));
    const $T factor = shape < 1 ? exp(log(random_open_$T(place, key)) / shape) : 1;
    for (uint attempt = 0; attempt < 256; attempt++, key += 3) {
        const $T x = random_normal_$T(place, key + 1), u = random_open_$T(place, key + 3), y = c * x;
        if (y <= -1) continue;
        const $T growth = y * (3 + y * (3 + y));  // (1 + y)^3 - 1, without the cancellation
        if (u < 1 - 0.0331$F * x * x * x * x || log(u) < x * x / 2 + d * (3 * log1p(y) - growth))
            return d * (1 + y) * (1 + y) * (1 + y) * factor;
    }
    return shape;
}

// The logarithm of Poisson's probability of `count`, which is `excess` above the mean. Stirling's series is
// arranged so that the large terms cancel before they are rounded.
inline $T log_poisson_$T(long count, $T mean, $T excess) {
    const $T k = count;
    if (count < 16) {
        $T factorial = 1;
        for (int i = 2; i <= count; i++) factorial *= i;
        return k * log(mean) - mean - log(factorial);
    }
    const $T series = (1 / 12.0$F - (1 / 360.0$F - 1 / (1260 * k * k)) / (k * k)) / k;
    return excess - k * log1p(excess / mean) - log(6.283185307179586$F * k) / 2 - series;
}

// Inversion for a small mean; else Hoermann's transformed rejection (PTRS, 1993).
inline long random_poisson_$T(ulong place, uint key, $T mean) {
    if (!(mean > 0)) return 0;
    if (mean >= 0x1p63$F) return LONG_MAX;
    if (mean < 10) {
        for (uint attempt = 0; attempt < 256; attempt++) {  // rounding may leave `u` beyond the total
            $T u = random_uniform_$T(place, key++), mass = exp(-mean);
            for (int k = 0; k < 64; k++) {
                if (u < mass) return k;
                u -= mass;
                mass *= mean / (k + 1);
            }
        }
        return 0;
    }
    const long whole = (long)mean;
    const $T part = mean - floor(mean), b = 0.931$F + 2.53$F * sqrt(mean), a = 0.02483$F * b - 0.059$F;
    const $T height = 1.1239$F + 1.1328$F / (b - 3.4$F), sure = 0.9277$F - 3.6224$F / (b - 2);
    for (uint attempt = 0; attempt < 256; attempt++, key += 2) {
        const $T u = random_open_$T(place, key) - 0.5$F, v = random_open_$T(place, key + 1);
        const $T edge = 0.5$F - fabs(u), step = floor((2 * a / edge + b) * u + part + 0.43$F);
        if (!(step >= -mean && mean + step < 0x1p63$F)) continue;
        const long k = whole + (long)step;
        if (edge >= 0.07$F && v <= sure) return k;
        if (log(v * height / (a / (edge * edge) + b)) <= log_poisson_$T(k, mean, step - part)) return k;
    }
    return whole;
}

// But for a constant, the logarithm of the probability of k successes in n: that of two Poisson counts.
inline $T log_binomial_$T(long k, long n, $T mean) {
    const $T excess = (k - (long)mean) - (mean - floor(mean));
    return log_poisson_$T(k, mean, excess) + log_poisson_$T(n - k, n - mean, -excess);
}

// For p up to a half: inversion for a small mean; else Hoermann's transformed rejection (BTRS, 1993).
inline long rare_successes_$T(ulong place, uint key, long n, $T p) {
    if (!(p > 0 && n > 0)) return 0;
    const $T mean = n * p;
    if (mean < 10) {
        for (uint attempt = 0; attempt < 256; attempt++) {
            $T u = random_uniform_$T(place, key++), mass = exp(n * log1p(-p));
            for (int k = 0; k < 64 && k <= n; k++) {
                if (u < mass) return k;
                u -= mass;
                mass *= (n - k) * p / ((k + 1) * (1 - p));
            }
        }
        return 0;
    }
    const long whole = (long)mean;
    const $T part = mean - floor(mean), spread = sqrt(mean * (1 - p));
    const $T b = 1.15$F + 2.53$F * spread, a = 0.0248$F * b + 0.01$F * p - 0.0873$F;
    const $T height = (2.83$F + 5.1$F / b) * spread, sure = 0.92$F - 4.2$F / b;
    for (uint attempt = 0; attempt < 256; attempt++, key += 2) {
        const $T u = random_open_$T(place, key) - 0.5$F, v = random_open_$T(place, key + 1);
        const $T edge = 0.5$F - fabs(u), step = floor((2 * a / edge + b) * u + part + 0.5$F);
        if (!(step >= -mean && step <= n - whole && mean + step < 0x1p63$F)) continue;
        const long k = min(whole + (long)step, n);
        if (edge >= 0.07$F && v <= sure) return k;
        const $T peak = log_binomial_$T(whole + (long)(part + p), n, mean);
        if (log(v * height / (a / (edge * edge) + b)) <= log_binomial_$T(k, n, mean) - peak) return k;
    }
    return whole;
}

inline long random_binomial_$T(ulong place, uint key, long n, $T p) {
    const long rare = rare_successes_$T(place, key, n, p > 0.5$F ? 1 - p : p);
    return p > 0.5$F ? n - rare : rare;
}

// Stadlober's ratio of uniforms (1990). The probabilities are those of two binomials with a given sum.
inline long random_hypergeometric_$T(ulong place, uint key, long good, long bad, long taken) {
    const long total = good + bad;
    // By symmetry, count the rarer kind in the smaller part, so that no mean is a difference of large numbers.
    const long few = min(good, bad), n = min(taken, total - taken), most = min(few, n);
    long k = 0;
    if (most > 0) {
        const $T share = ($T)n / total, mean = few * share, others = n - mean;
        const $T variance = mean * (1 - share) * (total - few) / (total - 1);
        const $T width = 1.7155277699214135$F * sqrt(variance + 0.5$F) + 0.8989161620588988$F;
        const long mode = (n + 1) * (few + 1) / (total + 2), whole = (long)mean;
        $T peak = 0;
        for (uint attempt = 0; attempt <= 256; attempt++, key += 2) {  // the first only finds the peak
            const $T u = random_open_$T(place, key), v = random_open_$T(place, key + 1) - 0.5$F;
            const $T step = attempt ? floor(mean - whole + 0.5$F + width * v / u) : mode - whole;
            if (!(fabs(step) < 0x1p40$F) || whole + (long)step < 0 || whole + (long)step > most) continue;
            k = whole + (long)step;
            const $T excess = step - (mean - whole);
            const $T weight = log_binomial_$T(k, few, mean) + log_poisson_$T(n - k, others, -excess)
                + log_poisson_$T(total - few - n + k, total - few - others, excess);
            if (!attempt) peak = weight;
            else if (2 * log(u) <= weight - peak) break;
        }
    }
    const long rare = n < taken ? few - k : k;
    return few < good ? taken - rare : rare;
}

// Devroye's rejection from a Pareto distribution (1986), which is cut off where a long ends.
inline long random_zipf_$T(ulong place, uint key, $T a) {
    if (!(a > 1 && a < 100)) return 1;
    const $T power = a - 1, reach = -expm1(-43.668$F * power), first = -expm1(-0.6931471805599453$F * power);
    for (uint attempt = 0; attempt < 256; attempt++, key += 2) {
        const $T x = floor(exp(-log1p(-reach * random_open_$T(place, key)) / power));
        const $T mass = -expm1(-power * log1p(1 / x));
        if (x < 0x1p63$F && random_open_$T(place, key + 1) * x * mass <= first) return (long)x;
    }
    return 1;
}

// Best and Fisher's rejection from a wrapped Cauchy distribution (1979). In tangents of the half angle,
// it is accurate for any concentration.
inline $T random_vonmises_$T(ulong place, uint key, $T kappa) {
    if (!(kappa >= 0 && kappa < ${LIMIT}_MAX / 4)) return kappa > 0 ? 0 : NAN;
    const $T least = 0.5$F + 0.25$F / (hypot(kappa, 0.5$F) + kappa), scale = sqrt(least / (least + 2 * kappa));
    for (uint attempt = 0; attempt < 256; attempt++, key += 2) {
        const $T w = scale * tan(3.141592653589793$F * (random_open_$T(place, key) - 0.5$F));
        const $T y = least + 2 * kappa * (w * w / (1 + w * w));
        if (random_open_$T(place, key + 1) <= y * exp(1 - y)) return 2 * atan(w);
    }
    return 0;
}
