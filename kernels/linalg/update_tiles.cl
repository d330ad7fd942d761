// As update_vectors.cl, for GPUs. A group takes a tile, and holds its share of both factors in local memory.
#define DOWN ($TALL / 2)  // work-items along the rows

GROUP_KERNEL void subtract_panel(
        global Number *matrices, const long stride, const int leading,
        const long target, const long left, const long right, const int rows, const long columns, const int depth) {
    local Number lefts[$SIZE][$TALL], rights[$WIDE][$SIZE + 1];
    const uint tiles_down = (rows + $TALL - 1) / $TALL, tiles_across = (columns + $WIDE - 1) / $WIDE;
    const uint tile = get_group_id(0), strip = tile / tiles_down;
    const int row = tile % tiles_down * $TALL, height = min(rows - row, $TALL);
    const long column = (long)(strip % tiles_across) * $WIDE;
    const int width = min(columns - column, (long)$WIDE);
    const int me = get_local_id(0), i = me % DOWN, c = me / DOWN * 4;
    const int along = $ADJOINT ? leading : 1, across = $ADJOINT ? 1 : leading;
    global Number *a = matrices + strip / tiles_across * stride, *own = a + target + column * leading + row;
    global const Number *from_left = a + left + row, *from_right = a + right + column * across;

    // Every load is asked for before any is used, so that the waits overlap.
    Number totals[4][2], new_lefts[$SIZE * $TALL / $LOCAL], new_rights[$SIZE * $WIDE / $LOCAL];
    #pragma unroll
    for (int k = 0; k < $SIZE * $TALL / $LOCAL; k++) {
        const int at = k * $LOCAL + me;
        new_lefts[k] = from_left[min(at / $TALL, depth - 1) * leading + min(at % $TALL, height - 1)];
    }
    #pragma unroll
    for (int k = 0; k < $SIZE * $WIDE / $LOCAL; k++) {
        const int at = k * $LOCAL + me, q = $ADJOINT ? at / $WIDE : at % $SIZE, j = $ADJOINT ? at % $WIDE : at / $SIZE;
        new_rights[k] = from_right[min(q, depth - 1) * along + min(j, width - 1) * across];
    }
    #pragma unroll
    for (int k = 0; k < 8; k++) {
        const int y = i + k % 2 * DOWN, x = c + k / 2;
        totals[k / 2][k % 2] = y < height && x < width ? own[x * leading + y] : ZERO;
    }
    #pragma unroll
    for (int k = 0; k < $SIZE * $TALL / $LOCAL; k++) {
        const int at = k * $LOCAL + me;
        lefts[at / $TALL][at % $TALL] = new_lefts[k];
    }
    #pragma unroll
    for (int k = 0; k < $SIZE * $WIDE / $LOCAL; k++) {
        const int at = k * $LOCAL + me, q = $ADJOINT ? at / $WIDE : at % $SIZE, j = $ADJOINT ? at % $WIDE : at / $SIZE;
        rights[j][q] = $ADJOINT ? conjugate(new_rights[k]) : new_rights[k];
    }
    BARRIER();
    if (i >= height || c >= width) return;

    #pragma unroll 4
    for (int q = 0; q < depth; q++) {
        const Number high = lefts[q][i], low = lefts[q][i + DOWN];
        #pragma unroll
        for (int k = 0; k < 4; k++) {
            const Number factor = rights[c + k][q];
            totals[k][0] = MINUS_PRODUCT(totals[k][0], high, factor);
            totals[k][1] = MINUS_PRODUCT(totals[k][1], low, factor);
        }
    }
    #pragma unroll
    for (int k = 0; k < 8; k++) {
        const int y = i + k % 2 * DOWN, x = c + k / 2;
        if (y < height && x < width) own[x * leading + y] = totals[k / 2][k % 2];
    }
}
