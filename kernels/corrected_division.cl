// Takes the place of division.cl for float32, where the driver's own may be some ULPs off.
// codegen/writer/helpers.py explains the placeholders.

// In integers, for results and operands near the ends of the range.
inline $T far_quotient_$T($T a, $T b) {
    const uint sign = (as_uint(a) ^ as_uint(b)) & 0x80000000u, infinity = 0x7f800000u;
    uint bits[2] = {as_uint(a) & 0x7fffffffu, as_uint(b) & 0x7fffffffu};
    if (bits[0] > infinity || bits[1] > infinity) return a + b;
    if (bits[0] == infinity || bits[1] == 0) return bits[0] == 0 || bits[1] == infinity ? NAN : as_float(sign | infinity);
    if (bits[0] == 0 || bits[1] == infinity) return as_float(sign);
    int exponents[2];
    for (int i = 0; i < 2; i++) {
        const int short_by = max((int)clz(bits[i]) - 8, 0);
        exponents[i] = max((int)(bits[i] >> 23), 1) - short_by;
        bits[i] = bits[i] << short_by & 0x7fffffu | 0x800000u;
    }
    const int is_less = bits[0] < bits[1], exponent = exponents[0] - exponents[1] + 127 - is_less;
    if (exponent > 254) return as_float(sign | infinity);
    uint rest = bits[0] << is_less, digits = 0;
    for (int i = 0; i < 26; i++) {
        const uint fits = rest >= bits[1];
        digits = 2 * digits + fits;
        rest = 2 * (rest - fits * bits[1]);
    }
    digits |= rest != 0;
    const int dropped = clamp(3 - exponent, 2, 28);
    const uint rounded = (digits + (1u << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    return as_float(sign | ((uint)max(exponent - 1, 0) << 23) + rounded);
}

// A step of Newton's method leaves one of the two nearest floats, and the exact remainders tell which.
inline $T quotient_$T($T a, $T b) {
    const $T x = fabs(a), y = fabs(b);
    if (!all((x > 0x1p-60f | x == 0) & x < 0x1p60f & y > 0x1p-60f & y < 0x1p60f ? ($I)(-1) : ($I)(0))) {
        $T first = a, second = b;
        for (int lane = 0; lane < vec_step($T); lane++)
            ((float *)&first)[lane] = far_quotient_float(((float *)&first)[lane], ((float *)&second)[lane]);
        return first;
    }
    const $T inverse = 1 / y, rough = x * inverse;
    const $T near = fma(fma(-rough, y, x), inverse, rough), rest = fma(-near, y, x);
    const $T other = as_$T(as_$I(near) + (rest > 0 ? ($I)(1) : ($I)(-1)));
    const $T best = fabs(fma(-other, y, x)) < fabs(rest) ? other : near;
    // Mesa's `fma` can give the other zero.
    return as_$T(as_$U(best) & 0x7fffffffu | (as_$U(a) ^ as_$U(b)) & 0x80000000u);
}

// A step of Newton's method, and then Tuckerman's test of both neighbours.
inline $T root_$T($T a) {
    const $T scale = a < 0x1p-60f ? ($T)(0x1p50f) : a > 0x1p60f ? ($T)(0x1p-20f) : ($T)(1), x = a * scale * scale;
    const $T rough = sqrt(x), near = fma(fma(-rough, rough, x), 0.5f / rough, rough);
    const $T above = as_$T(as_$I(near) + 1), below = as_$T(as_$I(near) - 1);
    const $T best = fma(-near, above, x) > 0 ? above : fma(-near, below, x) <= 0 ? below : near;
    return a > 0 & a < INFINITY ? best * exact_inverse_$T(scale) : a < 0 ? ($T)(NAN) : a;
}
