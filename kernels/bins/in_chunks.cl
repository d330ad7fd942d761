// A CPU's work-item adds up a chunk of values, in order, in a row of totals of its own. A row has `room` for
// the bins, for what is in none, and for a gap that keeps the cores out of each other's cache lines.
#define BLOCK 256

kernel void total_by_bin(
        global const $VALUE *values, global const $EDGE *edges, global const $WEIGHT *weights,
        global $TOTAL *rows, const long size, const long chunk, const long bins, const long room) {
    global $TOTAL *row = rows + get_global_id(0) * room;
    for (long bin = 0; bin < room; bin++) row[bin] = 0;
    const long end = min(size, ((long)get_global_id(0) + 1) * chunk);
    for (long first = get_global_id(0) * chunk; first < end; first += BLOCK) {
        const int count = min((long)BLOCK, end - first);
        $VALUE block[BLOCK];
        uint found[BLOCK];
        for (int i = 0; i < count; i++) block[i] = values[first + i];
        find_bins(found, block, count, edges, bins);
#define ADD(n) \
    uint bin[n]; \
    EACH(n) bin[k] = found[i + k]; \
    EACH(n) row[bin[k]] += $TERM;
        IN_BATCHES(0, count, ADD)
    }
}
