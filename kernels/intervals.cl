// For each point, which of the `intervals` between the breaks holds it. The first and the last reach on without
// end. The breaks rise or fall, and each belongs to the interval that starts there.
kernel void locate(
        global const $REAL *breaks, global const $REAL *points, global int *found, const long first_break,
        const long first_point, const int intervals, const $INDEX count, const $INDEX stride) {
    const $INDEX me = get_global_id(0);
    if (me >= count) return;
    breaks += first_break;
    const $REAL start = breaks[0], end = breaks[intervals], sign = end < start ? -1 : 1;
    const $REAL point = points[first_point + me * stride], x = sign * point;
    // Even spacing is usual, and then the guess is right.
    const $REAL guess = (point - start) / (end - start) * intervals;
    int low = guess > 0 ? (guess < intervals ? min((int)guess, intervals - 1) : intervals - 1) : 0;
    if ((low > 0 && x < sign * breaks[low]) || (low < intervals - 1 && x >= sign * breaks[low + 1])) {
        low = 0;
        for (int left = intervals; left > 1;) {
            const int lower = left / 2;
            low += x >= sign * breaks[low + lower] ? lower : 0;
            left -= lower;
        }
    }
    found[me] = low;
}
