// Sums of products in vectors of reals. A complex number takes two lanes, and its products two sums: those
// of like parts and those of unlike parts.
typedef struct { $V like, unlike; } products;

static inline void clear(products *sums) {
    sums->like = sums->unlike = 0;
}

static inline void add_product(products *sums, const $V a, const $V b) {
    sums->like = multiply_add(a, b, sums->like);
#if $PARTS == 2
    sums->unlike = multiply_add(a, b$SWAPPED, sums->unlike);
#endif
}

static inline $V numbers_of(const products *sums) {
    const $V like = sums->like, unlike = sums->unlike;
    return $PARTS == 1 ? like : $IS_IMAGINARY ? unlike + unlike$SWAPPED : like - like$SWAPPED;
}

static inline $V conjugated(const $V a) {
    return $IS_IMAGINARY ? -a : a;
}

// Kahan's summation. An infinite total would make the error NaN, and with it the sum.
static inline void add_compensated($V *total, $V *error, const $V term) {
    const $V corrected = term - *error, sum = *total + corrected, lost = sum - *total - corrected;
    *error = lost - lost == 0 ? lost : ($V)(0);
    *total = sum;
}
