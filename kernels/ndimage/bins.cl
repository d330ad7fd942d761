// A CPU's reduction by bin number. Each work-item combines a chunk of values, in order, into a row of its own.

static inline $TOTAL combine(const $TOTAL a, const $TOTAL b) {
    return $COMBINED;
}

kernel void reduce_bins(
        global const int *numbers, global const $VALUE *values, global $TOTAL *rows,
        const long size, const long chunk, const long bins) {
    global $TOTAL *row = rows + get_global_id(0) * bins;
    for (long bin = 0; bin < bins; bin++) row[bin] = $IDENTITY;
    const long start = get_global_id(0) * chunk, end = min(size, start + chunk);
    for (long at = start; at < end; at++) row[numbers[at]] = combine(row[numbers[at]], ($TOTAL)$TERM);
}
