// A work-group takes a run of values, and counts them in local memory. `counts` is [group][bin].
kernel void count_values(
        global const $VALUE *values, global const $EDGE *edges, global uint *counts, const long size,
        const long run, const int bins) {
    local uint counted[$BINS];
    const int me = get_local_id(0), apart = get_local_size(0);
    for (int bin = me; bin < bins; bin += apart) counted[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const long end = min(size, ((long)get_group_id(0) + 1) * run);
    for (long i = get_group_id(0) * run + me; i < end; i += 4 * apart) {
        $VALUE four[4];
        uint found[4];
        for (int k = 0; k < 4; k++) four[k] = values[min(i + k * apart, end - 1)];
        find_bins(found, four, 4, edges, bins);
        for (int k = 0; k < 4; k++) {
            if (i + k * apart < end && found[k] < bins) atomic_inc(&counted[found[k]]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = me; bin < bins; bin += apart) counts[get_group_id(0) * bins + bin] = counted[bin];
}
