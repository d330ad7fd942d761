// The transcendental functions of complex numbers, with the branch cuts and special values of C99's
// Annex G, as in NumPy. codegen/writer/helpers.py explains the placeholders.

inline $T complex_times_i_$T($T a) {
    return ($T)(-a.y, a.x);
}

inline $T complex_over_i_$T($T a) {
    return ($T)(a.y, -a.x);
}

// a * exp(x) / divisor, which can be finite where exp(x) is not.
inline $T complex_grown_$T($T a, $S x, $S divisor) {
    if (x < ($BITS == 32 ? 88 : 709)) return a * (exp(x) / divisor);
    const $S root = exp(x / 4);
    return a * (root / divisor) * root * root * root;
}

inline $T complex_exp_$T($T a) {
    if (a.y == 0) return ($T)(exp(a.x), a.y);
    if (isinf(a.x) && !isfinite(a.y)) return a.x < 0 ? ($T)(0, copysign(0.0$F, a.y)) : ($T)(a.x, NAN);
    $S cosine;
    const $S sine = sincos(a.y, &cosine);
    return a.x == 0 ? ($T)(cosine, sine) : complex_grown_$T(($T)(cosine, sine), a.x, 1);
}

inline $T complex_exp2_$T($T a) {
    if (a.y == 0) return ($T)(whole_exp2_$S(a.x), a.y);
    return complex_exp_$T(a * 0.6931471805599453$F);
}

// cos(y) - 1 is -2 sin(y / 2)^2, which does not cancel.
inline $T complex_expm1_$T($T a) {
    const $S sine = sin(a.y / 2);
    return ($T)(expm1(a.x) * cos(a.y) - 2 * sine * sine, exp(a.x) * sin(a.y));
}

inline $S complex_log_modulus_$T($T a) {
    const $S larger = maxmag(a.x, a.y), smaller = minmag(a.x, a.y);
    if (fabs(larger) > 0.5$F && fabs(larger) < 2 && !complex_isnan_$T(a))
        return log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2;
    const $S scale = complex_rescaling_$T(a);
    const $S logarithm = log(complex_absolute_$T(a * scale));
    return scale == 1 ? logarithm : logarithm - log(scale);
}

inline $T complex_log_$T($T a) {
    return ($T)(complex_log_modulus_$T(a), atan2(a.y, a.x));
}

inline $T complex_log2_$T($T a) {
    const $T general = complex_log_$T(a) * 1.4426950408889634$F;
    return a.y == 0 ? ($T)(whole_log2_$S(fabs(a.x)), general.y) : general;
}

inline $T complex_log10_$T($T a) {
    const $T general = complex_log_$T(a) * 0.4342944819032518$F;
    return a.y == 0 ? ($T)(whole_log10_$S(fabs(a.x)), general.y) : general;
}

inline $T complex_log1p_$T($T a) {
    const $T shifted = ($T)(a.x + 1, a.y);
    if (!(fabs(a.x) < 0.5$F && fabs(a.y) < 0.5$F)) return complex_log_$T(shifted);
    return ($T)(log1p(a.x * (2 + a.x) + a.y * a.y) / 2, atan2(shifted.y, shifted.x));
}

// Whole exponents below 100 are multiplied out, so that 1j ** 2 is exactly -1.
inline $T complex_power_$T($T a, $T b) {
    if (b.x == 0 && b.y == 0) return ($T)(1, 0);
    if (a.x == 0 && a.y == 0) return b.x > 0 ? ($T)(0) : ($T)(NAN);
    if (b.y != 0 || !(fabs(b.x) < 100) || b.x != trunc(b.x)) {
        const $T general = complex_exp_$T(complex_multiply_$T(b, complex_log_$T(a)));
        const int is_real = a.x > 0 && a.y == 0 && b.y == 0 && general.y == 0;
        return is_real ? ($T)(float_power_$S(a.x, b.x), general.y) : general;
    }
    // Starting from 1 would turn an infinite part into NaN.
    if (b.x == 1) return a;
    if (b.x == 2) return complex_multiply_$T(a, a);
    if (b.x == 3) return complex_multiply_$T(a, complex_multiply_$T(a, a));
    $T product = ($T)(1, 0);
    for (int bits = (int)fabs(b.x); bits; bits >>= 1) {
        if (bits & 1) product = complex_multiply_$T(product, a);
        a = complex_multiply_$T(a, a);
    }
    return b.x < 0 ? complex_divide_$T(($T)(1, 0), product) : product;
}

// The factors times sinh(x) and cosh(x). Beyond 20 both functions are exp(|x|) / 2 in size.
inline $T complex_hyperbola_$T($T factors, $S x) {
    if (!(fabs(x) > 20)) return factors * ($T)(sinh(x), cosh(x));
    return complex_grown_$T(($T)(x < 0 ? -factors.x : factors.x, factors.y), fabs(x), 2);
}

inline $T complex_sinh_$T($T a) {
    if (a.y == 0) return ($T)(sinh(a.x), a.y);
    if (!isfinite(a.y) && (a.x == 0 || isinf(a.x))) return ($T)(a.x == 0 ? a.x : INFINITY, NAN);
    return complex_hyperbola_$T(($T)(cos(a.y), sin(a.y)), a.x);
}

inline $T complex_cosh_$T($T a) {
    if (a.y == 0) return ($T)(cosh(a.x), a.y * copysign(1.0$F, a.x));
    if (!isfinite(a.y) && a.x == 0) return ($T)(NAN, 0);
    if (!isfinite(a.y) && isinf(a.x)) return ($T)(INFINITY, NAN);
    return complex_hyperbola_$T(($T)(sin(a.y), cos(a.y)), a.x).yx;
}

inline $T complex_tanh_$T($T a) {
    if (a.y == 0) return ($T)(tanh(a.x), a.y);
    if (!isfinite(a.y)) {
        if (isinf(a.x)) return ($T)(copysign(1.0$F, a.x), copysign(0.0$F, a.y));
        return ($T)(a.x == 0 ? a.x : NAN, NAN);
    }
    const $S sine = sin(a.y), cosine = cos(a.y);
    if (fabs(a.x) > 20) {
        const $S decay = 2 * exp(-fabs(a.x));
        return ($T)(copysign(1.0$F, a.x), sine * cosine * decay * decay);
    }
    const $S rise = sinh(a.x);
    return ($T)(rise * cosh(a.x), sine * cosine) / (rise * rise + cosine * cosine);
}

inline $T complex_sin_$T($T a) {
    return complex_over_i_$T(complex_sinh_$T(complex_times_i_$T(a)));
}

inline $T complex_cos_$T($T a) {
    return complex_cosh_$T(complex_times_i_$T(a));
}

inline $T complex_tan_$T($T a) {
    return complex_over_i_$T(complex_tanh_$T(complex_times_i_$T(a)));
}

// Whether 1 is lost beside the square of `a`, which itself might overflow.
inline int complex_is_far_$T($T a) {
    return fmax(fabs(a.x), fabs(a.y)) > 1 / ${LIMIT}_EPSILON;
}

// Kahan's form, from the roots of 1 - a and 1 + a, is accurate next to the branch points too.
inline $T complex_arcsin_$T($T a) {
    const $T b = fabs(a);
    if (complex_is_far_$T(a))
        return copysign(($T)(atan2(b.x, b.y), complex_log_modulus_$T(b) + 0.6931471805599453$F), a);
    if (a.x == 0) return ($T)(a.x, asinh(a.y));
    const $T below = complex_sqrt_$T(($T)(1 - b.x, -b.y)), above = complex_sqrt_$T(($T)(1 + b.x, b.y));
    const $S angle = atan2(b.x, below.x * above.x - below.y * above.y);
    return copysign(($T)(angle, asinh(below.x * above.y - below.y * above.x)), a);
}

inline $T complex_arccos_$T($T a) {
    if (complex_is_far_$T(a))
        return ($T)(atan2(fabs(a.y), a.x), copysign(complex_log_modulus_$T(a) + 0.6931471805599453$F, -a.y));
    if (a.x == 0) return ($T)(1.5707963267948966$F, -asinh(a.y));
    const $T below = complex_sqrt_$T(($T)(1 - a.x, -a.y)), above = complex_sqrt_$T(($T)(1 + a.x, a.y));
    const $S height = asinh(above.x * below.y - above.y * below.x);
    return ($T)(2 * atan2(below.x, above.x), copysign(height, -a.y));
}

inline $T complex_arctanh_$T($T a) {
    const $T b = fabs(a);
    const $S right_angle = a.y == a.y ? 1.5707963267948966$F : NAN;
    if (isinf(a.x) || isinf(a.y)) return copysign(($T)(0, right_angle), a);
    if (a.x == 0) return ($T)(a.x, atan(a.y));
    if (complex_isnan_$T(a)) return ($T)(NAN);
    if (complex_is_far_$T(a)) return copysign(($T)(complex_reciprocal_$T(b / 2).x / 2, right_angle), a);
    // At the pole the square of a small imaginary part would underflow.
    const $S real = b.x == 1 && b.y < ${LIMIT}_EPSILON
        ? (0.6931471805599453$F - log(b.y)) / 2
        : log1p(4 * b.x / ((1 - b.x) * (1 - b.x) + b.y * b.y)) / 4;
    return copysign(($T)(real, atan2(2 * b.y, (1 - b.x) * (1 + b.x) - b.y * b.y) / 2), a);
}

inline $T complex_arcsinh_$T($T a) {
    return complex_arcsin_$T(a.yx).yx;
}

inline $T complex_arccosh_$T($T a) {
    const $T angle = complex_arccos_$T(a);
    return ($T)(fabs(angle.y), copysign(angle.x, a.y));
}

inline $T complex_arctan_$T($T a) {
    return complex_arctanh_$T(a.yx).yx;
}
