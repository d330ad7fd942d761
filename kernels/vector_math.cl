// Trigonometric functions of float32 vectors, for CPUs. codegen/writer/helpers.py explains the placeholders.
//
// PoCL's own take up to four times as long. These use no fused multiply-add, which not every CPU has. Each
// polynomial is a minimax fit of the relative error.

// sin(a + ahead * pi / 2), for a from 0 to 4096. Four parts of pi / 2 have 12 bits, so their multiples are exact.
inline $T near_sin_$T($T a, uint ahead) {
    const $T pushed = a * 0.63661975f + 0x1.8p23f, n = pushed - 0x1.8p23f;  // n is also in its last bits
    const $T rough = ((a - n * 0x1.922p0f) + n * 0x1.2aep-18f) + n * 0x1.deap-31f;
    const $T r = (rough - n * 0x1.184p-44f) - n * 0x1.a62634p-58f, s = r * r;
    const $T sine = r + r * s * (-0.16666654f + s * (8.332106e-3f - s * 1.9507846e-4f));
    const $T cosine = 1 + s * (-0.5f + s * (0.041666646f + s * (-1.3887308e-3f + s * 2.4432104e-5f)));
    const $U quarter = as_$U(pushed) + ahead;
    return as_$T(as_$U(as_$I(quarter << 31) < 0 ? cosine : sine) ^ (quarter >> 1) << 31);
}

inline $I angles_from_$T($T a, float limit) {
    return as_$I(fabs(a)) >= as_int(limit);
}

// One lane of 2^23 or more, or not finite, spoils the smaller lanes of PoCL's sin, cos and tan.
// So the two kinds never share a call that is used for the smaller.
inline $T vector_tan_$T($T a) {
    const $I far = angles_from_$T(a, 0x1p23f);
    if (!any(far)) return tan(a);
    return far ? tan(a) : tan(far ? ($T)(0) : a);
}

inline $T vector_sin_$T($T a) {
    const $T near = as_$T(as_$U(near_sin_$T(fabs(a), 0)) ^ (as_$U(a) & 0x80000000u));
    const $I beyond = angles_from_$T(a, 4096), far = angles_from_$T(a, 0x1p23f);
    if (!any(beyond)) return near;
    const $T middling = beyond ? sin(far ? ($T)(0) : a) : near;
    if (!any(far)) return middling;
    return far ? sin(a) : middling;
}

inline $T vector_cos_$T($T a) {
    const $T near = near_sin_$T(fabs(a), 1);
    const $I beyond = angles_from_$T(a, 4096), far = angles_from_$T(a, 0x1p23f);
    if (!any(beyond)) return near;
    const $T middling = beyond ? cos(far ? ($T)(0) : a) : near;
    if (!any(far)) return middling;
    return far ? cos(a) : middling;
}

// Above a half, it is pi / 2 - 2 asin(sqrt((1 - a) / 2)).
inline $T vector_asin_$T($T a) {
    const $T size = fabs(a);
    const $I is_steep = size > 0.5f;
    const $T s = is_steep ? (1 - size) * 0.5f : size * size, r = is_steep ? sqrt(s) : size;
    const $T rest = 0.07495252f + s * (0.04547604f + s * (0.024152093f + s * 0.042211797f));
    const $T excess = r * s * (0.16666754f + s * rest);
    return copysign(is_steep ? (1.5707964f - 2 * r) - (2 * excess + 4.371139e-8f) : r + excess, a);
}
