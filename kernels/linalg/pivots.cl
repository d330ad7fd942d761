// LAPACK's pivots say with which row each row is exchanged in turn. The factorisations know where rows came from.

// A row that is still among the top ones when its place is taken moves to where that pivot was.
INLINE void find_pivots(int *sources, int width) {
    for (int j = 0; j < width; j++) {
        for (int later = j + 1; later < width; later++) {
            if (sources[later] == j) sources[later] = sources[j];
        }
    }
}

// For the panel of `width` columns from `first` on, out of its moves.
GROUP_KERNEL void record_pivots(
        global const int *all_moves, global int *pivots, const long count, const int rank, const int first,
        const int width) {
    const long matrix = get_global_id(0);
    if (matrix >= count) return;
    int sources[$SIZE];
    for (int j = 0; j < $SIZE; j++) sources[j] = j < width ? all_moves[matrix * 2 * $SIZE + j] : -1;
    find_pivots(sources, $SIZE);
    for (int j = 0; j < width; j++) pivots[matrix * rank + first + j] = first + sources[j];
}
