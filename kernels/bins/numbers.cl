// The bins of a block of values. A value that is in none gets the number `bins`.
// Without edges, the values are integers and are the bins' numbers themselves.

#if !$HAS_EDGES
static inline void find_bins(
        uint *found, const $VALUE *values, const int size, global const $EDGE *edges, const uint bins) {
    for (int i = 0; i < size; i++) found[i] = (ulong)values[i] < bins ? values[i] : bins;
}
#else
// A bin includes its lower edge, and the last its upper one too.
static inline void find_bins(
        uint *found, const $VALUE *values, const int size, global const $EDGE *edges, const uint bins) {
    const $EDGE first = edges[0], last = edges[bins];
    const $REAL density = bins / (($REAL)last - ($REAL)first), top = bins - 1;
    // Even spacing is usual, and then a guess is right.
    for (int i = 0; i < size; i++) {
        const $REAL guess = (($REAL)values[i] - ($REAL)first) * density, positive = guess > 0 ? guess : 0;
        const uint bin = (int)(positive < top ? positive : top);
        found[i] = bin < bins ? bin : bins - 1;
    }
    int misses = 0;
    for (int i = 0; i < size; i++) {
        const $EDGE value = values[i];
        const size_t bin = found[i];
        misses |= ((bin > 0) & (value < edges[bin])) | ((bin < bins - 1) & (value >= edges[bin + 1]));
    }
    if (misses) {
        for (int i = 0; i < size; i++) found[i] = 0;
        for (uint left = bins; left > 1; left -= left / 2) {
            const size_t gap = left / 2;
            for (int i = 0; i < size; i++) found[i] += gap & -(size_t)(edges[found[i] + gap] <= ($EDGE)values[i]);
        }
    }
    for (int i = 0; i < size; i++) {
        const $EDGE value = values[i];
        found[i] = (value >= first) & (value <= last) ? found[i] : bins;
    }
}
#endif
