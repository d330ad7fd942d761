// Takes the $SIZE unknowns from row `left` on out of `rows` equations from row `top` on. It is for few right-hand
// sides, where the matrix product's launch would cost more than its work. A group takes $ROWS rows of one column.
GROUP_KERNEL void subtract_unknowns(
        global const Number *matrices, global Number *sides, const long columns, const long top, const long rows,
        const long left, const long offset, const long stride, const long down, const long across,
        const long side_offset, const long side_down, const long side_stride) {
    const uint strips = (rows + $ROWS - 1) / $ROWS, task = (uint)get_group_id(0) / strips;
    const long matrix = task / (uint)columns, row = top + (long)((uint)get_group_id(0) % strips) * $ROWS;
    const int height = LEAST(top + rows - row, (long)$ROWS);
    const bool lies_by_columns = abs(down) < abs(across);
    global const Number *a = matrices + offset + matrix * stride + row * down + left * across;
    global Number *x = sides + side_offset + matrix * side_stride + task % (uint)columns;
#if $LOCAL > 1
#define PARTS ($LOCAL / $ROWS)
#define TERMS (($SIZE + PARTS - 1) / PARTS)
#define EXISTS(k) ($SIZE % PARTS == 0 || (k) * PARTS + part < $SIZE)
    local Number known[$SIZE], sums[$ROWS][PARTS + 1];
    const int me = get_local_id(0);
    const int i = lies_by_columns ? me % $ROWS : me / PARTS, part = lies_by_columns ? me / $ROWS : me % PARTS;
    // Every load is asked for before any is used, so that the waits overlap.
    Number factors[TERMS];
    a += min(i, height - 1) * down + part * across;
    #pragma unroll
    for (int k = 0; k < TERMS; k++) factors[k] = EXISTS(k) ? a[k * PARTS * across] : ZERO;
    const Number old = me < height ? x[(row + me) * side_down] : ZERO;
    for (int k = me; k < $SIZE; k += $LOCAL) known[k] = x[(left + k) * side_down];
    BARRIER();
    Number total = ZERO;
    #pragma unroll
    for (int k = 0; k < TERMS; k++) {
        if (EXISTS(k)) total = MINUS_PRODUCT(total, factors[k], known[k * PARTS + part]);
    }
    sums[i][part] = total;
    BARRIER();
    if (me >= height) return;
    total = ZERO;
    for (int p = 0; p < PARTS; p++) total += sums[me][p];
    x[(row + me) * side_down] = old + total;
#else
    Number known[$SIZE], sums[$ROWS];
    for (int k = 0; k < $SIZE; k++) known[k] = x[(left + k) * side_down];
    for (int i = 0; i < $ROWS; i++) sums[i] = ZERO;
    if (lies_by_columns) {
        for (int k = 0; k < $SIZE; k += 4) {
            for (int i = 0; i < height; i += $LANES) {
                Lanes total = LOAD(sums + i);
                #pragma unroll
                for (int q = k; q < k + 4; q++)
                    total = MINUS_PRODUCT(total, gather(a + q * across + i * down, down, height - i), known[q]);
                STORE(total, sums + i);
            }
        }
    } else {
        for (int i = 0; i < height; i++) {
            Lanes total = 0;
            for (int k = 0; k < $SIZE; k += $LANES)
                total = MINUS_PRODUCT(total, gather(a + i * down + k * across, across, $LANES), LOAD(known + k));
            Number each[$LANES];
            STORE(total, each);
            for (int lane = 0; lane < $LANES; lane++) sums[i] += each[lane];
        }
    }
    for (int i = 0; i < height; i++) x[(row + i) * side_down] += sums[i];
#endif
}
