// Solves in place with n <= $LOCAL rows of triangles, from row `corner` on. The `direction` is 1, or -1 for upwards.
// A group takes $TAKEN columns of one matrix's right-hand sides, and each work-item holds a row of those.
#define AHEAD 16  // the elements of a row that are loaded together, so that the waits overlap
// With one column there are registers to spare, so the next elements load while these are used.
#define PREFETCHES ($TAKEN == 1)

INLINE void load_factors(Number *factors, global const Number *a, const long step, const int first, const int row) {
    #pragma unroll
    for (int k = 0; k < AHEAD; k++) factors[k] = first + k < row ? a[(first + k) * step] : ZERO;
}

GROUP_KERNEL void solve_triangular(
        global const Number *matrices, global Number *sides, const long count, const int n, const long columns,
        const long corner, const int direction, const long offset, const long stride,
        const long down, const long across, const long side_offset, const long side_down, const long side_stride) {
    local Number known[2][$TAKEN];
    const uint strips = (columns + $TAKEN - 1) / $TAKEN, matrix = (uint)get_group_id(0) / strips;
    const long column = (long)((uint)get_group_id(0) % strips) * $TAKEN;
    const int me = get_local_id(0), row = min(me, n - 1), width = me < n ? min(columns - column, (long)$TAKEN) : 0;
    global const Number *a = matrices + offset + matrix * stride + (corner + row * direction) * down + corner * across;
    global Number *x = sides + side_offset + matrix * side_stride + (corner + row * direction) * side_down + column;
    const long step = direction * across;

    Number own[$TAKEN], next[AHEAD];
    if (PREFETCHES) load_factors(next, a, step, 0, row);
    #pragma unroll
    for (int c = 0; c < $TAKEN; c++) own[c] = c < width ? x[c] : ZERO;
#if !$IS_UNIT
    // An extreme diagonal element is scaled until it has an inverse.
    const Number given = a[row * step];
    const Real scale = has_inverse(given) ? 1 : size_of(given) < 1 ? 0x1p60f : 0x1p-60f;
    const Number diagonal = given * scale, inverse = QUOTIENT(ONE, diagonal);
#endif

    for (int first = 0; first < n; first += AHEAD) {
        Number factors[AHEAD];
#if PREFETCHES
        #pragma unroll
        for (int k = 0; k < AHEAD; k++) factors[k] = next[k];
        load_factors(next, a, step, first + AHEAD, row);
#else
        load_factors(factors, a, step, first, row);
#endif
        #pragma unroll
        for (int k = 0; k < AHEAD; k++) {
            if (me == first + k) {
                #pragma unroll
                for (int c = 0; c < $TAKEN; c++) {
#if !$IS_UNIT
                    const Number scaled = own[c] * scale, refined = quick_quotient(scaled, diagonal, inverse);
                    own[c] = size_of(refined) < INFINITY ? refined : times(scaled, inverse);
#endif
                    known[k & 1][c] = own[c];
                }
            }
            BARRIER();
            if (first + k < row) {
                #pragma unroll
                for (int c = 0; c < $TAKEN; c++) own[c] = MINUS_PRODUCT(own[c], known[k & 1][c], factors[k]);
            }
        }
    }
    #pragma unroll
    for (int c = 0; c < $TAKEN; c++) {
        if (c < width) x[c] = own[c];
    }
}
