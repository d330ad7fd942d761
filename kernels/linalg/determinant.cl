// A product of pivots as a fraction and a power of two, so that no partial product overflows.
typedef struct {
    Number fraction;
    int exponent;
    bool is_zero;
} Product;

INLINE Number without_exponent(Number a, int *exponents) {
    const Real size = largest_part(a);
    const int exponent = size != 0 && isfinite(size) ? ilogb(size) : 0;
    *exponents += exponent;
    return shifted(a, -exponent);
}

// `shift` is the power of two by which balancing has multiplied the determinant.
INLINE void begin(Product *product, int exchanges, int shift) {
    product->fraction = exchanges & 1 ? -ONE : ONE;
    product->exponent = -shift;
    product->is_zero = false;
}

// Only numbers far from 1 are split, since that is slow.
INLINE void extend(Product *product, Number pivot) {
    const Real size = size_of(pivot);
    product->is_zero |= size == 0;
    if (!(size > 0x1p-40f && size < 0x1p40f)) pivot = without_exponent(pivot, &product->exponent);
    product->fraction = times(product->fraction, pivot);
    if (!(size_of(product->fraction) > 0x1p-40f && size_of(product->fraction) < 0x1p40f)) {
        product->fraction = without_exponent(product->fraction, &product->exponent);
    }
}

// Writes the determinant; or, if it `splits`, its sign and the logarithm of its modulus.
INLINE void write_determinant(const Product *product, int splits, global Number *value, global Real *logarithm) {
    const Real size = modulus(product->fraction);
#if $IS_COMPLEX
    const Number sign = product->fraction / size;
#else
    const Number sign = product->fraction < 0 ? -1 : 1;
#endif
    *value = product->is_zero ? ZERO : splits ? sign : shifted(product->fraction, product->exponent);
    if (!splits) return;
    const int near = clamp(product->exponent, -60, 60);  // this much goes inside, where nothing cancels
    *logarithm = product->is_zero ? -INFINITY : log(ldexp(size, near)) + (product->exponent - near) * log((Real)2);
}
