// The permutation of n rows that `rank` exchanges make: the row that comes to each place, or if it `inverts`,
// the place of each row. A pivot that is no row exchanges nothing.
GROUP_KERNEL void permutation(
        global const int *all_pivots, global int *orders, const long count, const int n, const int rank,
        const int inverts) {
#if $LOCAL == 1
    global const int *pivots = all_pivots + get_global_id(0) * rank;
    global int *order = orders + get_global_id(0) * n;
    for (int i = 0; i < n; i++) order[i] = i;
    for (int step = 0; step < rank; step++) {
        const int j = inverts ? rank - 1 - step : step, other = (uint)pivots[j] < (uint)n ? pivots[j] : j;
        const int risen = order[other];
        order[other] = order[j];
        order[j] = risen;
    }
#else
    // Each work-item follows one row through all exchanges.
    const long matrix = get_global_id(0) / n;
    if (matrix >= count) return;
    global const int *pivots = all_pivots + matrix * rank;
    int row = get_global_id(0) % n;
    #pragma unroll 8
    for (int step = 0; step < rank; step++) {
        const int j = inverts ? step : rank - 1 - step, other = (uint)pivots[j] < (uint)n ? pivots[j] : j;
        row = row == j ? other : row == other ? j : row;
    }
    orders[get_global_id(0)] = row;
#endif
}
