// Factors small matrices and solves with them in one launch.
// If it `inverts`, the right-hand sides are the identity's columns, and `sides` is not read.
// An outcome has the bits of `blocking.SINGULAR` and `blocking.DOUBTFUL`.
GROUP_KERNEL void solve_small(
        global const Number *matrices, global const Number *sides, global Number *solutions, global uchar *outcomes,
        const long count, const int n, const long columns, const int inverts,
        const long offset, const long stride, const long down, const long across,
        const long side_offset, const long side_stride, const long side_down, const long side_across) {
    local Factors all[SUBGROUPS];
    local Factors *own = all + get_local_id(0) / $SUBGROUP;
    const int me = get_local_id(0) % $SUBGROUP;
    const long matrix = get_global_id(0) / $SUBGROUP;
    const bool exists = matrix < count;
    fetch(own, matrices + offset + min(matrix, count - 1) * stride, down, across, n, me, $SUBGROUP);
    factor(own, n, me, $SUBGROUP);
    int outcome = 0;
    for (int j = me; j < n; j += $SUBGROUP) {
        const Real size = size_of(own->a[AT(j, j)]);
        outcome |= (size == 0 ? $SINGULAR : 0) | (is_safe(size) ? 0 : $DOUBTFUL);
    }
    for (long c = me * $LANES; exists && c < columns; c += $SUBGROUP * $LANES) {
        global const Number *side = sides + side_offset + matrix * side_stride + c * side_across;
        Lanes x[$SIZE], given = 0;
        for (int i = 0; i < n; i++) {
            const int row = own->order[i];
            Number unit[$LANES];
            for (int lane = 0; lane < $LANES; lane++) unit[lane] = row == (int)c + lane ? ONE : ZERO;
            x[i] = inverts ? LOAD(unit) : gather(side + row * side_down, side_across, columns - c);
            given += ABS(x[i]);
        }
        substitute_forward(own->a, x, n, true);
        substitute_backward(own->a, x, n);
        for (int i = 0; i < n; i++) scatter(x[i], solutions + (matrix * n + i) * columns + c, 1, columns - c);
        // An overflow anywhere in the substitution reaches the first unknown, which is found last.
        Number sizes[$LANES], firsts[$LANES];
        STORE(given, sizes);
        STORE(x[0], firsts);
        for (int lane = 0; IS_SINGLE && lane < $LANES && lane < columns - c; lane++) {
            const Real size = size_of(sizes[lane]);
            if ((size != 0 && size < TINY) || !(size_of(firsts[lane]) < INFINITY)) outcome |= $DOUBTFUL;
        }
    }
#if $SUBGROUP > 1
    own->multipliers[me] = from_real(outcome);  // they are free now
    BARRIER();
    for (int other = 1; me == 0 && other < $SUBGROUP; other++) outcome |= (int)real_part(own->multipliers[other]);
#endif
    if (exists && me == 0) outcomes[matrix] = outcome;
}
