// The outcomes of large solutions, by the tests of small_solve.cl. `parts` work-groups share a matrix, and each
// writes an outcome. The solutions follow the `n` columns of the factors. If it `inverts`, `sides` is not read.
GROUP_KERNEL void find_outcomes(
        global const Number *matrices, global const Number *sides, global uchar *outcomes,
        const long stride, const int leading, const int n, const long columns, const int parts, const int inverts,
        const long side_offset, const long side_stride, const long side_down, const long side_across) {
    local int found;
    const long matrix = get_group_id(0) / parts;
    const int first = get_group_id(0) % parts * $LOCAL + get_local_id(0);
    global const Number *a = matrices + matrix * stride;
    if (get_local_id(0) == 0) found = 0;
    BARRIER();
    int outcome = 0;
    for (int j = first; j < n; j += parts * $LOCAL) {
        const Real size = size_of(a[j * (leading + 1L)]);
        outcome |= (size == 0 ? $SINGULAR : 0) | (is_safe(size) ? 0 : $DOUBTFUL);
    }
    for (long c = first; IS_SINGLE && c < columns; c += parts * $LOCAL) {
        global const Number *side = sides + side_offset + matrix * side_stride + c * side_across;
        // The first entries nearly always show that a right-hand side is not tiny.
        Real given = inverts;
        for (int i = 0; i < n && given < TINY; i += 8) {
            #pragma unroll
            for (int k = 0; k < 8; k++) given += i + k < n ? size_of(side[(i + k) * side_down]) : 0;
        }
        if ((given != 0 && given < TINY) || !(size_of(a[(n + c) * leading]) < INFINITY)) outcome |= $DOUBTFUL;
    }
    if (outcome) atomic_or(&found, outcome);
    BARRIER();
    if (get_local_id(0) == 0) outcomes[get_group_id(0)] = found;
}
