// The permutation of n rows that `rank` exchanges make: the row that comes to each index, or if it `inverts`,
// the index of each row. A pivot that is no row exchanges nothing.
#define AHEAD 32  // the pivots that are loaded together, so that the waits overlap

// Where `row` is after row `j` has been exchanged with its pivot.
INLINE int exchanged(const int row, const int j, const int pivot, const int n) {
    const int other = (uint)pivot < (uint)n ? pivot : j;
    return row == j ? other : row == other ? j : row;
}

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
    const int direction = inverts ? 1 : -1;
    int j = inverts ? 0 : rank - 1, left = rank;
    for (; left >= AHEAD; left -= AHEAD) {
        int loaded[AHEAD];
        #pragma unroll
        for (int k = 0; k < AHEAD; k++) loaded[k] = pivots[j + k * direction];
        #pragma unroll
        for (int k = 0; k < AHEAD; k++, j += direction) row = exchanged(row, j, loaded[k], n);
    }
    for (; left > 0; left--, j += direction) row = exchanged(row, j, pivots[j], n);
    orders[get_global_id(0)] = row;
#endif
}
