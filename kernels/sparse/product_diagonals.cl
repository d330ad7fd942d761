// The product of a DIA matrix with a dense [columns][width] array. `data` is [diagonals][length], and only
// its first `columns` count. A work-item takes $CHUNK consecutive elements of the flattened result.
kernel void multiply_diagonals(
        global const long *offsets, global const $DATA *data, global const $VALUE *x, global $VALUE *y,
        const $INDEX diagonals, const $INDEX length, const $INDEX rows, const $INDEX columns,
        const $INDEX given_width) {
    const index_t width = $WIDTH, first = (index_t)get_global_id(0) * $CHUNK;
    const index_t count = min((index_t)$CHUNK, rows * width - first);
    if (count <= 0) return;
    value_t totals[$CHUNK];
    for (int i = 0; i < $CHUNK; i++) totals[i] = 0;
    for (index_t d = 0; d < diagonals; d++) {
        // Where in `x` the chunk starts. An offset may lie far outside the matrix.
        const index_t shift = first + (index_t)clamp(offsets[d], (long)-rows, (long)columns) * width;
        global const $DATA *diagonal = data + d * length;
#if $CHUNK > 1
        const long to = min(count, columns * width - shift);
        for (long i = max((index_t)0, -shift); i < to; i++) {
            totals[i] = plus(totals[i], times(widened(diagonal[(shift + i) / width]), x[shift + i]));
        }
#else
        if (shift >= 0 && shift < columns * width) {
            totals[0] = plus(totals[0], times(widened(diagonal[shift / width]), x[shift]));
        }
#endif
    }
    for (int i = 0; i < $CHUNK; i++) {
        if (i < count) y[first + i] = totals[i];
    }
}
