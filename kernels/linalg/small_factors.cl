// Writes the factors of small matrices, row by row, and their pivots.
GROUP_KERNEL void small_factors(
        global const Number *matrices, global Number *factors, global int *pivots, const long count, const int n,
        const long offset, const long stride, const long down, const long across) {
    local Factors all[SUBGROUPS];
    local Factors *own = all + get_local_id(0) / $SUBGROUP;
    const int me = get_local_id(0) % $SUBGROUP;
    const long matrix = get_global_id(0) / $SUBGROUP;
    fetch(own, matrices + offset + min(matrix, count - 1) * stride, down, across, n, me, $SUBGROUP);
    factor(own, n, me, $SUBGROUP);
    if (matrix >= count) return;
    for (int c = me; c < n; c += $SUBGROUP) {
        for (int i = 0; i < n; i++) factors[(matrix * n + i) * n + c] = own->a[AT(i, c)];
    }
    if (me) return;
    int sources[$SIZE];
    for (int j = 0; j < n; j++) sources[j] = own->order[j];
    find_pivots(sources, n);
    for (int j = 0; j < n; j++) pivots[matrix * n + j] = sources[j];
}
