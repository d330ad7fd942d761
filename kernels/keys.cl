// The key of a real number, from its bits: an unsigned integer in the order of the values, with every NaN last.
// $INFINITY is that float's bits, or 0 for integers.

typedef $KEY order_key;

static inline order_key key_of(const order_key bits) {
    const order_key top = (order_key)1 << (8 * sizeof bits - 1), magnitude = bits & ~top;
    if (!$INFINITY) return $IS_SIGNED ? bits ^ top : bits;
    const order_key ordered = bits >= top + $MERGES_ZEROS ? ~bits : bits | top;
    return magnitude > $INFINITY ? (order_key)-1 : ordered;
}

static inline order_key bits_of(const order_key key) {
    const order_key top = (order_key)1 << (8 * sizeof key - 1);
    return !$INFINITY ? ($IS_SIGNED ? key ^ top : key) : key >= top ? key ^ top : (order_key)~key;
}
