// For each point, which of the `intervals` between the breaks holds it. The first and the last reach on without
// end. The breaks rise or fall, and each belongs to the interval that starts there.
// A work-item takes $ITEMS points, so that a CPU overlaps their searches.
kernel void locate(
        global const $REAL *breaks, global const $REAL *points, global int *found, const long first_break,
        const long first_point, const int intervals, const $INDEX count, const $INDEX stride) {
    const $INDEX first = get_global_id(0) * $ITEMS;
    if (first >= count) return;
    breaks += first_break;
    const $REAL start = breaks[0], end = breaks[intervals], sign = end < start ? -1 : 1;
    const $REAL density = intervals / (end - start);
    $REAL x[$ITEMS];
    int low[$ITEMS], misses = 0;
    // Even spacing is usual, and then a guess is right.
    #pragma unroll
    for (int i = 0; i < $ITEMS; i++) {
        const $REAL point = points[first_point + min(first + i, count - 1) * stride];
        const $REAL guess = (point - start) * density;
        x[i] = sign * point;
        low[i] = guess > 0 ? (guess < intervals ? min((int)guess, intervals - 1) : intervals - 1) : 0;
        misses |= (low[i] > 0) & (x[i] < sign * breaks[low[i]]);
        misses |= (low[i] < intervals - 1) & (x[i] >= sign * breaks[low[i] + 1]);
    }
    if (misses) {
        #pragma unroll
        for (int i = 0; i < $ITEMS; i++) low[i] = 0;
        for (int left = intervals; left > 1; left -= left / 2) {
            // A comparison would become a branch, which is mispredicted. Of the negative numbers,
            // only -0.0 loses its sign with its lowest set bit.
            #pragma unroll
            for (int i = 0; i < $ITEMS; i++) {
                const $BITS beyond = as_$BITS(x[i] - sign * breaks[low[i] + left / 2]);
                low[i] += left / 2 & (int)((beyond & (beyond - 1)) >> (8 * sizeof beyond - 1)) - 1;
            }
        }
    }
    #pragma unroll
    for (int i = 0; i < $ITEMS; i++) {
        if (first + i < count) found[first + i] = low[i];
    }
}
