// Index arithmetic. codegen/helpers.py explains the placeholders.

// n / d for 0 <= n < 2^31, with the multiplier and the shift that codegen/indexing.py finds for d.
inline $T quick_divide_$T($T n, $U multiplier, $U shift) {
    return (mul_hi(($U)n, multiplier) + ($U)n) >> shift;
}
