// As triangular_rows.cl, for CPUs and for tiny matrices. A work-item takes $VECTORS vectors of right-hand sides
// through all n <= $SIZE rows. Beyond the last column, a vector repeats the first.
GROUP_KERNEL void solve_triangular(
        global const Number *matrices, global Number *sides, const long count, const int n, const long columns,
        const long corner, const int direction, const long offset, const long stride,
        const long down, const long across, const long side_offset, const long side_down, const long side_stride) {
    const long strips = (columns + $VECTORS * $LANES - 1) / ($VECTORS * $LANES), matrix = get_global_id(0) / strips;
    const long column = get_global_id(0) % strips * ($VECTORS * $LANES), width = columns - column;
    if (matrix >= count) return;
    global const Number *a = matrices + offset + matrix * stride + corner * (down + across);
    global Number *x = sides + side_offset + matrix * side_stride + corner * side_down + column;
    const long step = direction * across;

    Lanes known[$SIZE][$VECTORS];
    for (int i = 0; i < n; i++, a += direction * down, x += direction * side_down) {
        Lanes totals[$VECTORS];
        #pragma unroll
        for (int v = 0; v < $VECTORS; v++) {
            const int start = v * $LANES < width ? v * $LANES : 0;
            totals[v] = gather(x + start, 1, width - start);
        }
        for (int j = 0; j < i; j++) {
            const Number factor = a[j * step];
            #pragma unroll
            for (int v = 0; v < $VECTORS; v++) totals[v] = MINUS_PRODUCT(totals[v], known[j][v], factor);
        }
        #pragma unroll
        for (int v = 0; v < $VECTORS; v++) {
            known[i][v] = $IS_UNIT ? totals[v] : QUOTIENT(totals[v], a[i * step]);
            if (v * $LANES < width) scatter(known[i][v], x + v * $LANES, 1, width - v * $LANES);
        }
    }
}
