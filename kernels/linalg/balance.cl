// Equilibration by powers of two, which is exact. It serves only the rare matrices whose elimination could leave
// the range of single precision. They lie in $SPACE memory.

// The exponent of the largest part, or NO_EXPONENT for what no scaling changes.
#define NO_EXPONENT (-4096)
INLINE int exponent_of(Number a) {
    const Real size = largest_part(a);
    return size != 0 && isfinite(size) ? ilogb(size) : NO_EXPONENT;
}

// The shift that takes the largest entry of a row to 2^top.
INLINE int row_shift($SPACE const Number *row, int leading, int n, int top) {
    int most = NO_EXPONENT;
    for (int c = 0; c < n; c++) most = max(most, exponent_of(row[c * (long)leading]));
    return most == NO_EXPONENT ? 0 : top - most;
}

// Applies the rows' shifts to a column, with the further one that takes it to 2^top, which is returned.
// Both are applied at once, since an entry could underflow between them.
INLINE int balance_column($SPACE Number *column, $SPACE const int *row_shifts, int n, int top) {
    int most = NO_EXPONENT;
    for (int i = 0; i < n; i++) most = max(most, exponent_of(column[i]) + row_shifts[i]);
    const int shift = most < NO_EXPONENT / 2 ? 0 : top - most;
    for (int i = 0; i < n; i++) column[i] = shifted(column[i], row_shifts[i] + shift);
    return shift;
}
